"""A run between two generations: all that it needs to go on."""

import dataclasses
from pathlib import Path

import numpy as np

from evo.config.tree import Tree
from evo.store import files
from evo.store.history import History
from games.contract import Array

KIND = "checkpoint"
_ALGORITHM = "algorithm."
_TOTALS = {"generations": int, "steps": int, "val_steps": int, "seconds": float}


@dataclasses.dataclass(frozen=True, eq=False)
class Champion:
    """The best genome so far on the validation episodes."""

    genome: Array
    generation: int
    value: float
    """What `select` gave it."""
    score: float


@dataclasses.dataclass(frozen=True, eq=False)
class Checkpoint:
    """Immutable, so that the latest one is whole whenever an interruption comes."""

    config: Tree
    rules_version: int
    algorithm: dict[str, Array]
    genomes: Array
    """The last generation (pop, genes). Before the first, the genome to start from, if any."""
    fitness: Array
    """Its fitness (pop,)."""
    history: History = dataclasses.field(default_factory=History)
    champion: Champion | None = None
    generations: int = 0
    steps: int = 0
    val_steps: int = 0
    seconds: float = 0.0

    def save(self, path: Path) -> None:
        meta = {name: getattr(self, name) for name in ("config", "rules_version", *_TOTALS)}
        arrays = {_ALGORITHM + name: array for name, array in self.algorithm.items()}
        arrays.update(genomes=self.genomes, fitness=self.fitness)
        arrays["history"] = np.frombuffer(self.history.to_csv().encode(), np.uint8)
        if self.champion:
            meta["champion"] = dict(vars(self.champion))
            arrays["champion"] = meta["champion"].pop("genome")
        files.write_archive(path, files.stamp(KIND, meta), arrays)


def saved_config(path: Path) -> Tree:
    """Return a checkpoint's config, without reading its genomes."""
    with files.damage_reported(path):
        return dict(files.read_archive(path, KIND, with_arrays=False)[0]["config"])


def load_checkpoint(path: Path) -> Checkpoint:
    meta, arrays = files.read_archive(path, KIND)
    with files.damage_reported(path):
        totals = {name: kind(meta[name]) for name, kind in _TOTALS.items()}
        history = History.from_csv(arrays["history"].tobytes().decode())
        if len(history.lines) != totals["generations"]:
            raise ValueError("its history does not have a row for each generation")
        return Checkpoint(
            dict(meta["config"]),
            meta["rules_version"],
            {k.removeprefix(_ALGORITHM): v for k, v in arrays.items() if k.startswith(_ALGORITHM)},
            arrays["genomes"],
            arrays["fitness"],
            history,
            Champion(arrays["champion"], **meta["champion"]) if history.lines else None,
            **totals,
        )
