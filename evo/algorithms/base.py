"""What all algorithms share: the ask/tell cycle, their randomness and their saved state."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from evo.algorithms.ranking import best_first
from games.contract import Array, Stats
from games.errors import InputError
from games.settings import Configurable, Part, context, setting


class _Size(Configurable):
    genes: int = setting(low=1)
    pop: int = setting(low=1)
    seed: int = setting(low=0)


class Algorithm(Part):
    """Proposes genomes, and learns from their fitness, which it maximises.

        for _ in range(100):
            genomes = algorithm.ask()
            algorithm.tell(-(genomes**2).sum(axis=1))

    A subclass writes `initial_state`, `propose`, `update` and `candidates`. It keeps all that it
    learns in `state`, as plain arrays, and draws only from the generator that it is handed. Then a
    checkpoint needs nothing else.
    """

    genes: int = context()
    pop: int = context()
    seed: int = context(0)
    start: Array | None = context(None)
    """A genome (genes,) to search around. Without one, the search starts around zero."""

    fewest: ClassVar[int] = 2
    """The smallest population that it can work with."""
    searches: ClassVar[bool] = True
    """Whether it looks for fitter genomes, as all do but the tally."""

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(_Size.check({"genes": self.genes, "pop": self.pop, "seed": self.seed}))
        self.check_methods()
        self.check_pop(self.pop)
        self.check_fit(self.settings, self.genes, None)
        if self.start is not None and not np.isfinite(self.start).all():
            raise InputError("Expected a finite start, got NaN or infinity.")
        if self.start is not None and np.shape(self.start) != (self.genes,):
            raise InputError(
                f"Expected start of shape ({self.genes},), got {np.shape(self.start)}."
            )
        self.state: dict[str, Array] = {"generation": np.array(0), **self.initial_state()}
        self._asked: Array | None = None
        self._check_state()

    @classmethod
    def check_methods(cls) -> None:
        for name in ("initial_state", "propose", "update", "candidates"):
            if getattr(cls, name) is getattr(Algorithm, name):
                raise InputError(f"algo={cls.name} has no method `{name}`. Write it.")

    def _check_state(self) -> None:
        for name, value in self.state.items():
            if np.asarray(value).dtype.kind not in "biufc":
                raise InputError(
                    f"algo={self.name} keeps {type(value).__name__} in state[{name!r}]. Only "
                    "numbers and arrays of them can be saved."
                )

    @classmethod
    def check_pop(cls, pop: int) -> None:
        if pop < cls.fewest:
            raise InputError(
                f"pop={pop} is not valid. algo={cls.name} needs at least {cls.fewest}."
            )

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        """Raise InputError if the settings do not suit this genome, or these stats if known."""

    @property
    def shortlist(self) -> int:
        """How many genomes to validate: few enough to cost a small share of the run."""
        return min(max(self.pop // 200, 1), 5)

    @property
    def generation(self) -> int:
        """How many generations have been told."""
        return int(self.state["generation"])

    def ask(self) -> Array:
        """Return this generation's genomes: float32, (pop, genes), read-only."""
        if self._asked is None:
            genomes = self.propose(np.random.default_rng([self.seed, 0, self.generation]))
            if np.shape(genomes) != (self.pop, self.genes):
                raise InputError(
                    f"algo={self.name} must propose an array of shape (pop, genes), here "
                    f"{(self.pop, self.genes)}, but gave {np.shape(genomes)}."
                )
            if not np.isfinite(genomes).all():
                raise InputError(
                    f"algo={self.name} has diverged to NaN or infinity. Lower its steps."
                )
            self._asked = np.asarray(genomes, np.float32).view()
            self._asked.flags.writeable = False
        return self._asked

    def tell(self, fitness: ArrayLike, stats: Stats | None = None) -> None:
        """Take the fitness (pop,) of the genomes from `ask`, and their stats (pop, episodes)."""
        values = np.asarray(fitness, np.float64)
        if self._asked is None:
            raise InputError("Call ask() before each tell().")
        if values.shape != (self.pop,):
            raise InputError(f"Expected fitness of shape ({self.pop},), got {values.shape}.")
        if not np.isfinite(values).all():
            raise InputError("Expected finite fitness, got NaN or infinity.")
        generation = self.generation
        rng = np.random.default_rng([self.seed, 1, generation])
        self.update(self._asked, values, stats or {}, rng)
        self.state["generation"] = np.array(generation + 1)
        self._asked = None
        self._check_state()

    def initial_state(self) -> dict[str, Array]:
        """Return the state before the first generation."""
        raise NotImplementedError

    def propose(self, rng: Generator) -> Array:
        """Return genomes (pop, genes), without changing `state`."""
        raise NotImplementedError

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        """Learn from a generation, by changing `state`."""
        raise NotImplementedError

    def candidates(self) -> Array:
        """Return the few genomes (any, genes) that are worth validating now."""
        raise NotImplementedError

    def diagnostics(self) -> dict[str, float]:
        """Return figures about the last `tell`, for the history."""
        return {}


class PopulationAlgorithm(Algorithm):
    """An algorithm whose state is a list of genomes that play again, the fittest first."""

    init_sigma: float = setting(0.4, above=0, high=1e6)

    def initial_state(self) -> dict[str, Array]:
        known = np.zeros((0, self.genes)) if self.start is None else np.array([self.start])
        return {"survivors": known.astype(np.float32), "fitness": np.zeros(len(known))}

    def keep(self, count: int, genomes: Array, fitness: Array, rng: Generator) -> None:
        """Make the `count` fittest genomes the survivors."""
        kept = best_first(fitness, rng)[:count]
        self.state.update(survivors=genomes[kept], fitness=fitness[kept])

    def candidates(self) -> Array:
        return self.state["survivors"][: self.shortlist]


class DistributionAlgorithm(Algorithm):
    """An algorithm that samples around a mean. The mean is its one candidate."""

    init_sigma: float = setting(0.3, low=0, high=1e6)

    def initial_state(self) -> dict[str, Array]:
        # Not zeros: there, no weight of a deep net has any effect by itself.
        drawn = np.random.default_rng([self.seed, 3]).normal(0, self.init_sigma, self.genes)
        return {"mean": drawn if self.start is None else np.array(self.start, np.float64)}

    def candidates(self) -> Array:
        return self.state["mean"][None].astype(np.float32)


def gaussian(rng: Generator, sigma: float, *shape: int) -> Array:
    """Return float32 draws from N(0, sigma²)."""
    draws = rng.standard_normal(shape, np.float32)
    draws *= np.float32(sigma)
    return draws
