"""A run between two generations: all that it needs to go on."""

import dataclasses
from pathlib import Path

import numpy as np

from evo.config.tree import Tree
from evo.store import files
from evo.store.history import History
from games.contract import Array

KIND = "checkpoint"
_ALGORITHM = "algorithm."  # In the archive, the names of the algorithm's arrays begin with this.


@dataclasses.dataclass(frozen=True, eq=False)
class Champion:
    """The best genome so far on the validation episodes."""

    genome: Array
    """Shape (genes,)."""
    generation: int
    value: float
    """The value by which it was chosen, as the setting `select` defines it."""
    score: float


@dataclasses.dataclass(frozen=True, eq=False)
class Checkpoint:
    """The state of a run between two generations.

    It is immutable, so that the latest one is whole whenever an interruption comes.
    """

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
        """Write the checkpoint atomically, as an .npz file."""
        meta: Tree = {
            "config": self.config,
            "rules_version": self.rules_version,
            "generations": self.generations,
            "steps": self.steps,
            "val_steps": self.val_steps,
            "seconds": self.seconds,
        }
        arrays = {_ALGORITHM + name: array for name, array in self.algorithm.items()}
        arrays["genomes"] = self.genomes
        arrays["fitness"] = self.fitness
        arrays["history"] = np.frombuffer(self.history.to_csv().encode(), np.uint8)
        if self.champion:
            arrays["champion"] = self.champion.genome
            meta["champion"] = {
                "generation": self.champion.generation,
                "value": self.champion.value,
                "score": self.champion.score,
            }
        files.write_archive(path, files.stamp(KIND, meta), arrays)


def saved_config(path: Path) -> Tree:
    """Return a checkpoint's config, without reading its genomes."""
    with files.damage_reported(path):
        meta, _ = files.read_archive(path, KIND, with_arrays=False)
        return dict(meta["config"])


def load_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint in a file. Raise InputError if that is missing or damaged."""
    meta, arrays = files.read_archive(path, KIND)
    with files.damage_reported(path):
        generations = int(meta["generations"])
        steps = int(meta["steps"])
        val_steps = int(meta["val_steps"])
        seconds = float(meta["seconds"])
        history = History.from_csv(arrays["history"].tobytes().decode())
        if len(history.lines) != generations:
            raise ValueError("its history does not have a row for each generation")
        algorithm = {
            name.removeprefix(_ALGORITHM): array
            for name, array in arrays.items()
            if name.startswith(_ALGORITHM)
        }
        return Checkpoint(
            config=dict(meta["config"]),
            rules_version=meta["rules_version"],
            algorithm=algorithm,
            genomes=arrays["genomes"],
            fitness=arrays["fitness"],
            history=history,
            champion=Champion(arrays["champion"], **meta["champion"]) if generations else None,
            generations=generations,
            steps=steps,
            val_steps=val_steps,
            seconds=seconds,
        )
