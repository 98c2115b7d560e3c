"""What the kinds of player share whose moves come from an agent's `decide`."""

import dataclasses
from typing import Any

from evo.policies.base import Player, PolicyFunctions, PolicyState, linker
from games.core.contract import Agent, Array, keep_memory
from games.core.settings import Configurable
from games.jit.kernel import Function


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class WithAgent(Player):
    """A player that asks an agent for the value of each action."""

    agent: Agent

    @property
    def remembers(self) -> bool:
        return self.agent.start_episode is not keep_memory

    @property
    def agent_settings(self) -> dict[str, Any]:
        return {"agent": self.agent.name} | self.agent.settings

    def parts(self) -> dict[str, Configurable]:
        return super().parts() | {"agent": self.agent}

    def part_functions(self) -> dict[str, Any]:
        names = ("decide", "start_genome", "start_episode")
        return super().part_functions() | {name: getattr(self.agent, name) for name in names}

    def agent_functions(self, think: Function) -> PolicyFunctions:
        """Return a policy that keeps the agent's constants and memory, and thinks with `think`."""
        start_genome = self._hook(self.agent.start_genome)
        start_episode = self._hook(self.agent.start_episode)

        @linker(self)
        def load(policy_state: PolicyState, genome: Array, params: Array) -> None:
            for index in range(len(params)):
                policy_state.params[index] = params[index]
            start_genome(policy_state.memory)

        @linker(self)
        def start(policy_state: PolicyState, seed: int) -> None:
            start_episode(policy_state.memory, seed)

        @linker(self)
        def remember(policy_state: PolicyState, action: int) -> None:
            pass

        return PolicyFunctions(load, start, think, remember)

    def _hook(self, hook: Function) -> Function:
        """In Python, skip the kernel that does nothing: it could not take a dict as the memory."""
        return keep_memory.function if self.plain_parts and hook is keep_memory else hook
