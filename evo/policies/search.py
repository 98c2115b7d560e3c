"""A net inside a search: the observer names an agent, which calls the net as it sees fit."""

import dataclasses
import functools
from typing import Any

import numpy as np

from evo.plugins.allowed import Section
from evo.plugins.saved import as_saved
from evo.policies.base import Player, PolicyFunctions, PolicyState, linker
from evo.policies.with_agent import WithAgent
from evo.policies.with_net import WithNet
from games.core.contract import Array, Record
from games.core.errors import InputError
from games.core.look_ahead import LookAhead
from games.jit.kernel import is_plain, link

_AGENT_ROWS = 32  # `games.core.contract.Net` promises an agent so many.
_TRAINED_DEPTH = "trained_depth"


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class SearchPlayer(WithNet, WithAgent):
    """Plays an agent that calls a net. The genome is the net's, and tunes none of the settings."""

    def __post_init__(self) -> None:
        pairing = f"net={self.net.name} cannot work with observer={self.observer.name}"
        direct = [kind.name for kind in self.game.observers if kind.agent is None]
        if self.net.carried:
            remedy = f"observer={' or '.join(direct)}" if direct else "a net without memory"
            raise InputError(f"{pairing}, which runs the net many times for a move. Use {remedy}.")
        if is_plain(self.net.forward) and not is_plain(self.agent.decide):
            other = f", or use observer={' or '.join(direct)}" if direct else ""
            raise InputError(
                f"{pairing}, whose search is compiled. Give the net a `forward` kernel{other}."
            )

    def params(self, genomes: Array) -> Array:
        return self.agent.params(np.zeros((*genomes.shape[:-1], self.agent.genes)))

    @property
    def agent_settings(self) -> dict[str, Any]:
        settings = super().agent_settings
        return {name: value for name, value in settings.items() if name != _TRAINED_DEPTH}

    def after_training(self) -> Player:
        agent = self.agent
        if not isinstance(agent, LookAhead) or agent.trained_depth:
            return self
        settings = agent.settings | {_TRAINED_DEPTH: agent.depth}
        trained = type(agent)(game=self.game, observer=self.observer, **settings)
        return dataclasses.replace(self, agent=trained)

    def sections(self) -> dict[str, Section]:
        sections = super().sections()
        sections["agent"] |= as_saved(self.agent.settings)
        if sections["agent"].get(_TRAINED_DEPTH) is None:
            sections["agent"].pop(_TRAINED_DEPTH, None)
        return {key: sections[key] for key in ("game", "observer", "agent", "net")}

    def new_state(self) -> PolicyState:
        return PolicyState(
            memory=self.agent.new_memory(),
            params=self.params(np.zeros(self.genes)),
            rows=self.new_rows(),
            net=self.net.new_workspace(max(self.observer.rows, _AGENT_ROWS)),
        )

    @functools.cached_property
    def functions(self) -> PolicyFunctions:
        from evo.nets.handle import handle_class  # It imports Numba, which takes a second.

        decide = self.agent.decide
        load_net = self.net.load
        new_handle = handle_class(self.net.forward_pass)

        @link
        def think(state: Record, tables: Record, policy_state: Any, values: Array) -> None:
            net = new_handle(policy_state.net.inputs, policy_state.net.outputs, policy_state.net)
            decide(state, tables, net, policy_state.params, policy_state.memory, values)

        functions = self.agent_functions(think)
        load_agent = functions.load

        @linker(self)
        def load(policy_state: PolicyState, genome: Array, params: Array) -> None:
            load_net(policy_state.net, genome)
            load_agent(policy_state, genome, params)

        return functions._replace(load=load)
