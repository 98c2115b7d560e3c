"""What an algorithm judges by beside the fitness: a run's objectives, or its behaviours."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evo.algorithms.base import Algorithm
from evo.algorithms.rankers.pareto import FEWEST_OBJECTIVES, MOST_OBJECTIVES
from evo.algorithms.recipes.recipe import Genomes
from evo.config.objective import Objective, read_objective
from evo.config.tree import is_set
from evo.nets.base import Net
from evo.plugins.named import names_code
from evo.policies.base import Player
from evo.rollout.stats import StatTable
from games.core.contract import Array, Stats
from games.core.errors import InputError, shortened
from games.core.settings import UnknownSettingError, items_of
from games.jit.hashing import digest

_SIZES_OF_NEAT = ("nodes", "links")


@dataclasses.dataclass(frozen=True)
class Criteria:
    """Several functions of a player's stats. Most runs have none."""

    player: Player
    items: tuple[Objective, ...] = ()

    def __len__(self) -> int:
        return len(self.items)

    @property
    def names(self) -> list[str]:
        """The words that named each."""
        return [item.text for item in self.items]

    @property
    def source_hash(self) -> str | None:
        """A fingerprint of them all, if any is the user's own code."""
        if not any(item.source_hash for item in self.items):
            return None
        hashes = [(item.source_hash or digest(item.text)).split(".") for item in self.items]
        # A fingerprint is a hash of the meaning, a dot, and a hash of the source.
        return ".".join(digest(" ".join(parts[end] for parts in hashes)) for end in (0, -1))

    def __call__(self, genomes: Genomes, stats: Stats, checked: bool = True) -> Array:
        """Return their values (genomes, episodes, criteria). If `checked`, they must be finite."""
        of_genomes = _of_genomes(self.player, genomes, stats)
        shape = stats["score"].shape
        columns = {name: np.broadcast_to(one[:, None], shape) for name, one in of_genomes.items()}
        columns |= stats
        table = StatTable(list(columns), np.stack(list(columns.values()), axis=-1))
        return np.stack(
            [item(table) if checked else item.unchecked(table) for item in self.items], axis=-1
        )


def read_objectives(value: Any, player: Player, algorithm: type[Algorithm]) -> Criteria:
    """Read the key `objectives`, and refuse it unless it suits the algorithm."""
    items = listed(value)
    if not algorithm.has_objectives:
        if not items:
            return Criteria(player)
        raise UnknownSettingError(
            f"algo={algorithm.name} has one fitness, and takes no objectives. Give objectives=[], "
            "or use algo=nsga2, with net=neat for NEAT's operators.",
            ["objectives"],
        )
    if not FEWEST_OBJECTIVES <= len(items) <= MOST_OBJECTIVES:
        raise InputError(
            f"algo={algorithm.name} needs {FEWEST_OBJECTIVES} to {MOST_OBJECTIVES} objectives, and "
            f"has {len(items)}. Write them as in objectives=[score,-steps]."
        )
    return _read("objectives", items, player)


def read_behaviours(
    algorithm: type[Algorithm], settings: Mapping[str, Any], player: Player
) -> Criteria:
    """Read the stats and formulas that an algorithm takes for behaviours."""
    key, texts = f"algo.{algorithm.behaviour_key}", algorithm.behaviours_of(settings)
    if code := next(filter(names_code, texts), None):
        raise InputError(f"{key} takes stats and formulas, and not {shortened(code)}.")
    return _read(key, texts, player)


def listed(value: Any) -> list[Any]:
    """Return the items of the key `objectives`, however it is written."""
    return items_of(value) if is_set(value) else []


def as_list(names: Sequence[str]) -> str:
    """Return names as they are typed for the key `objectives`."""
    return f"[{','.join(names)}]"


def _read(key: str, values: Sequence[Any], player: Player) -> Criteria:
    sample = dict.fromkeys(player.game.stats, np.ones((1, 1)))
    further = list(_of_genomes(player, np.zeros((1, player.genes), np.float32), sample))
    items: list[Objective] = []
    for value in values:
        try:
            item = read_objective(key, value, player.game, further=further)
        except InputError as error:
            if any(name in str(value) and name not in further for name in _SIZES_OF_NEAT):
                error.add_note("Only a net whose wiring evolves has links and nodes. Add net=neat.")
            if str(value).count("(") != str(value).count(")"):
                error.add_note("In a file's list, put quotes around a formula that has a comma.")
            raise
        if item.is_constant:
            raise InputError(f"{key}: {item.text} is a constant, which ranks nothing. Use a stat.")
        if item.text in [other.text for other in items]:
            raise InputError(f"{key} has {shortened(item.text)} twice. Give each once.")
        items.append(item)
    return Criteria(player, tuple(items))


def _of_genomes(player: Player, genomes: Genomes, stats: Stats) -> dict[str, Array]:
    """Return the measures (genomes,) that belong to no one episode: traits, and the net's sizes."""
    net = player.sight().net if "net" in player.parts() else None
    sizes = net.sizes_of(genomes[:]) if net and type(net).sizes_of is not Net.sizes_of else {}
    return sizes | player.game.traits(stats)
