"""A saved net that is opened without the user's game. It is run and exported, but not played."""

import bisect
import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

from evo.config import parts
from evo.config.players import PLAYER_SECTIONS
from evo.config.tree import Tree, merge
from evo.nets import NETS
from evo.nets.base import Layer
from evo.plugins.allowed import AllowedCode, Section
from evo.plugins.named import FROM, NeedsCodeError
from evo.policies.scaled import Standardised
from evo.policies.with_net import NET_AGENT, WithNet
from evo.store.interface import FOR_NET, KEY, Interface, bare_interface, read_interface
from games.core.contract import Array, Game, Observer
from games.core.errors import InputError
from games.core.preprocessing import Preprocessing
from games.core.settings import context

_MOST_OUTPUTS = 4096  # How far the sizes of a net are looked for.


class _AbsentGame(Game):
    """Stands for a game of which only the name and the actions are known."""


class _SavedObserver(Observer):
    """Says what an observer has said of itself, but cannot observe."""

    interface: Interface = context()

    @property
    def features(self) -> tuple[str, ...]:
        labels, count = self.interface.preprocessing.labels, self.interface.net.inputs
        return labels if len(labels) == count else tuple(f"observation[{n}]" for n in range(count))

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.interface.net.outputs

    @property
    def usage(self) -> str:
        return self.interface.net.usage

    def _preprocessing(self) -> Preprocessing:
        return self.interface.preprocessing


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class NetOnly(WithNet):
    """A player that has its net, and keeps what its file says of the rest."""

    observer: _SavedObserver
    meta: Tree
    refusal: str
    """Says which code to name."""

    def refuse(self) -> NoReturn:
        """Raise the error for whatever needs the game."""
        raise NeedsCodeError(self.refusal)

    def require_choice(self) -> None:
        """Refuse unless its file says how to get from the net's outputs to an action."""
        if self.observer.interface.net.choice is None:
            self.refuse()

    def under_rules(self, rules: Mapping[str, Any]) -> Self:
        """Return it with other game settings. They are checked once the game is built."""
        return dataclasses.replace(self, meta=merge(self.meta, {"game": dict(rules)}))

    def sections(self) -> dict[str, Section]:
        return {key: dict(one) for key, one in self.meta.items() if key in PLAYER_SECTIONS}

    @property
    def caveats(self) -> list[str]:
        return list(self.meta.get("caveats", []))

    @property
    def statistics(self) -> Array:
        return self.net.scale if isinstance(self.net, Standardised) else super().statistics

    def with_statistics(self, statistics: Array) -> Self:
        if not isinstance(self.net, Standardised):
            return self
        return dataclasses.replace(self, net=Standardised.around(self.net.inner, statistics))

    def part_functions(self) -> NoReturn:
        self.refuse()

    def new_state(self) -> NoReturn:
        self.refuse()

    @property
    def functions(self) -> NoReturn:
        self.refuse()

    @property
    def tables(self) -> NoReturn:
        self.refuse()


def net_only(
    path: Path, meta: Tree, weights: Array | list[Layer], code: AllowedCode, lack: NeedsCodeError
) -> NetOnly:
    """Build the net of a genome file. Raise `lack` if that too needs the missing code.

    Args:
        path: The file.
        meta: What it has beside the genome.
        weights: Its genome, or its layers.
        code: The user's, which may have the class of the net.
        lack: The error that building the whole player has raised.
    """
    has_net = "net" in meta and meta.get("agent", {}).get("name", NET_AGENT) == NET_AGENT
    if not has_net or code.missing_from({"net": meta["net"]}):
        raise lack
    kind, settings = parts.choose("net", meta, NETS, code)
    if not set(kind.asks_observer) <= set(FOR_NET):
        raise lack
    if KEY in meta:
        interface = read_interface(meta[KEY])
    elif sizes := _sizes_of(weights, meta, kind, settings):
        interface = read_interface(bare_interface(*sizes))
        logging.getLogger("evo").warning(
            f"{path} does not name its net's inputs and outputs, so they are only numbered. "
            "With its game, they get their names."
        )
    else:
        raise NeedsCodeError(f"It does not say what its net's inputs and outputs are. {lack}")

    known = interface.net
    game = _AbsentGame()
    vars(game).update(
        name=str(meta["game"]["name"]),
        version=meta["rules_version"],
        actions=known.actions,
        continuous=known.choice == "continuous",
    )
    observer = _SavedObserver(game=game, interface=interface)
    vars(observer).update(name=str(meta["observer"]["name"]), per_move=known.choice == "per_move")
    asked = {name: getattr(known, name) for name in kind.asks_observer}
    net = parts.build(
        "net", meta, NETS, code, inputs=known.inputs, outputs=len(known.outputs), **asked
    )
    return NetOnly(
        game=game,
        observer=observer,
        net=Standardised.around(net) if known.running_scale else net,
        code=code.needed_by({"net": net}),
        meta=dict(meta),
        refusal=f"{path}: {lack}",
    )


def _sizes_of(
    weights: Array | list[Layer], meta: Tree, kind: Any, settings: Tree
) -> tuple[int, int] | None:
    """Return the inputs and the outputs of a net whose file has no interface, if they are sure."""
    observer = meta["observer"]
    # The observers of environments have steps before the net, which depend on the spaces.
    has_steps = observer["name"] in ("flat", "image") or "scale" in observer
    if has_steps or kind.asks_observer or FROM in meta["net"]:
        return None
    if isinstance(weights, list):
        return len(weights[0].weights), len(weights[-1].bias)
    return _only_sizes(weights.size, kind, settings)


def _only_sizes(genes: int, kind: Any, settings: Tree) -> tuple[int, int] | None:
    """Return the inputs and the outputs that give a net so many genes, unless others do too."""
    found: list[tuple[int, int]] = []
    for outputs in range(1, _MOST_OUTPUTS + 1):

        def genes_with(inputs: int, outputs: int = outputs) -> int:
            return int(kind(inputs=inputs, outputs=outputs, **settings).genes)

        try:
            if genes_with(1) > genes:
                return found[0] if found else None
            least = bisect.bisect_left(range(genes + 1), genes, lo=1, key=genes_with)
            found += [(one, outputs) for one in (least, least + 1) if genes_with(one) == genes]
        except InputError:  # The net has a limit, and what lies beyond it is not known.
            break
        if len(found) > 1:
            break
    return None
