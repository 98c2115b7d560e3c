"""The checked config of a run. `conf/config.yaml` explains each key and gives its default."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from evo.algorithms import ALGORITHMS
from evo.algorithms.base import Algorithm
from evo.config import parts
from evo.config.memory import require_memory
from evo.config.objective import Objective, read_objective
from evo.config.tree import Tree, flatten
from evo.play.launch import BACKENDS, BackendSettings
from evo.play.player import Player
from evo.play.seeds import MAX_EPISODES
from games.contract import Array
from games.errors import InputError, require_extra, suggest
from games.settings import Configurable, setting

MAX_WORKERS = 1024


class Settings(Configurable):
    """The top-level keys that hold one plain value."""

    init: str | None
    pop: int = setting(low=1)
    episodes: int = setting(low=1, high=MAX_EPISODES)
    aggregate: Literal["mean", "median", "min"]
    seed: int = setting(low=0, high=2**64 - 1)
    generations: int | None = setting(low=1)
    minutes: float | None = setting(above=0)
    steps: int | None = setting(low=1)
    workers: int | Literal["auto"] = setting(low=1, high=MAX_WORKERS)
    tensorboard: bool
    out: str | None
    resume: str | None


class Validation(Configurable):
    episodes: int = setting(low=1, high=MAX_EPISODES)
    every: int = setting(low=1)


class Test(Configurable):
    episodes: int = setting(low=1, high=MAX_EPISODES)


_OTHER_KEYS = ("fitness", "select", "val", "test", "algo", "backend", "experiment", "sources")


@dataclasses.dataclass(frozen=True)
class Config:
    """Everything that decides a run."""

    run: Settings
    player: Player
    algorithm: type[Algorithm]
    algorithm_settings: dict[str, Any]
    fitness: Objective
    select: Objective
    val: Validation
    test: Test
    test_rules: dict[str, Any]
    backend: BackendSettings
    sources: dict[str, str]
    """For each key that names a user's code or file, the hash of its content."""

    def new_algorithm(self, start: Array | None = None) -> Algorithm:
        size = {"genes": self.player.genes, "pop": self.run.pop, "seed": self.run.seed}
        return self.algorithm(**size, **self.algorithm_settings, start=start)

    def aggregate(self, values: Array) -> Array:
        """Reduce fitness per episode (genomes, episodes) to fitness per genome."""
        with np.errstate(over="ignore"):
            reduced: Array = getattr(np, self.run.aggregate)(values, axis=1)
        if not np.isfinite(reduced).all():
            raise InputError(f"fitness={self.fitness.text} is too large to average. Scale it down.")
        return reduced

    def is_spent(self, generations: int, seconds: float, steps: int) -> bool:
        """Whether a run that has come this far is over."""
        return self.share_spent(generations, seconds, steps) >= 1

    def share_spent(self, generations: int, seconds: float, steps: int) -> float:
        """Return how much of the nearest limit is used up."""
        run = self.run
        limits = ((generations, run.generations), (seconds / 60, run.minutes), (steps, run.steps))
        return max(used / limit for used, limit in limits if limit is not None)

    def to_tree(self) -> Tree:
        """Return the config as it is saved. The folder and the backend's settings are left out."""
        return {
            **parts.describe_player(self.player),
            "algo": parts.describe_kind(self.algorithm) | parts.plain(self.algorithm_settings),
            "fitness": self.fitness.text,
            "select": self.select.text,
            **{k: value for k, value in self.run.settings.items() if k not in ("out", "resume")},
            "val": self.val.settings,
            "test": {**self.test.settings, "game": parts.plain(self.test_rules)},
            "backend": {"name": self.backend.name},
            "sources": self.sources,
        }


def check_config(tree: Tree) -> Config:
    """Check a composed config, and build its parts."""
    refuse_unknown(tree, [*parts.PLAYER_SECTIONS, *Settings.setting_fields(), *_OTHER_KEYS])
    run = Settings(**{key: tree[key] for key in Settings.setting_fields()})
    if run.generations is None and run.minutes is None and run.steps is None:
        raise InputError("The run would never end. Give generations, minutes or steps.")
    if run.tensorboard:
        require_extra("tensorboardX", "tensorboard=true")
    player = parts.build_player(tree)
    if player.agent and not player.genes:
        command = f"python -m evo.eval game={player.game.name} agent={player.agent.name}"
        raise InputError(f"agent={player.agent.name} has nothing to evolve. Try: {command}")

    fitness = read_objective("fitness", tree["fitness"], player.game)
    select = read_objective("select", tree["select"], player.game, {"fitness": fitness})
    test = section(tree, "test")
    rules = section(test, "game", "test.")
    test.pop("game", None)
    tested = parts.with_rules(player, rules, "test.game.").game.settings
    config = Config(
        run,
        player,
        *parts.choose("algo", tree, ALGORITHMS),
        fitness,
        select,
        Validation(**Validation.check(section(tree, "val"), "val.")),
        Test(**Test.check(test, "test.")),
        {key: tested[key] for key in rules},
        parts.build("backend", tree, BACKENDS),
        {part.key: part.source_hash for part in (fitness, select) if part.source_hash},
    )
    sample = dict.fromkeys(player.game.stats, np.ones((1, 1)))
    stats = [*sample, *player.game.traits(sample)]
    if bool(player.agent and player.agent.learns_map) == config.algorithm.searches:
        raise InputError(
            f"algo={config.algorithm.name} does not fit. algo=tally trains an agent that learns a "
            "map, such as Pac-Man's agent=learning. For any other, use a search, such as algo=ga."
        )
    config.algorithm.check_methods()
    config.algorithm.check_pop(run.pop)
    config.algorithm.check_fit(config.algorithm_settings, player.genes, stats)
    require_memory(run.pop, run.episodes, player)
    return config


def refuse_unknown(tree: Tree, known: Iterable[str]) -> None:
    """Refuse a top-level key that is not known. One that belongs in a section is pointed there."""
    known = list(known)
    for key in tree:
        if key not in known:
            nested = [name for name in flatten(tree) if name.endswith(f".{key}")]
            shown = [name for name in known if name != "sources"]
            advice = f"Did you mean {nested[0]}?" if nested else suggest(key, shown)
            raise InputError(f"{key} is not a setting. {advice}")


def section(tree: Tree, key: str, prefix: str = "") -> Tree:
    """Return a copy of the settings under `key`."""
    found = tree.get(key) or {}
    if not isinstance(found, dict):
        raise InputError(f"{prefix}{key}={found} is not valid. Write {prefix}{key}.KEY=VALUE.")
    return dict(found)
