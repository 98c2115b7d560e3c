"""Our evaluation of genomes, for any optimiser."""

import weakref
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from evo.api.keys import plan_from_python
from evo.config.players import PLAYER_SECTIONS
from evo.config.schema import WITHOUT_SEARCH, require_fixed_fitness
from evo.config.tree import nest
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.plugins.saved import as_saved
from evo.store.policy import Policy
from games.core.contract import Array
from games.core.errors import InputError, suggest
from games.core.settings import Configurable, setting

_PLAYER_KEYS = (*PLAYER_SECTIONS, "init", "member", "opponent", "experiment")
_KEYS = (*_PLAYER_KEYS, "episodes", "fitness", "aggregate", "seed", "backend", "device", "workers")


class Scores(NamedTuple):
    """How some genomes did."""

    fitness: Array
    """Each genome's, of shape (genomes,). Higher is better."""
    stats: dict[str, Array]
    """Each of the game's stats by name, of shape (genomes, episodes)."""


class _Draw(Configurable):
    seed: int = setting(low=0, high=2**64 - 1)


class Problem:
    """A game, a net and a fitness, as a function to maximise.

        with evo.Problem(game="snake", episodes=5) as problem:
            fitness = problem.evaluate(np.zeros((100, problem.genes))).fitness

    Its workers start at the first evaluation, and stop with `close` or at the end of the block.

    Args:
        **keys: The keys of `train` that say what plays and how it is scored: `game`, `observer`,
            `agent`, `net`, `init`, `member`, `opponent`, `experiment`, `episodes`, `fitness`,
            `aggregate` and `seed`. Also `backend`, which is "local" by default, `device` and
            `workers`.

    Raises:
        InputError: For a mistake in a key, or a key that is about the search.
    """

    def __init__(self, **keys: Any) -> None:
        for key in nest(keys):
            if key not in _KEYS:
                raise InputError(f"A Problem does not take {key}. {suggest(key, _KEYS)}")
        self._plan = plan_from_python(keys | WITHOUT_SEARCH)
        require_fixed_fitness(self._plan.config)
        self._evaluator: Evaluator | None = None
        self._stack = ExitStack()
        weakref.finalize(self, self._stack.close)

    def __repr__(self) -> str:
        return f"<Problem: {self._plan.config.player.meaning}, {self.genes} genes>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def genes(self) -> int:
        """The length of a genome."""
        return self._plan.config.player.genes

    def evaluate(self, genomes: ArrayLike, seed: int = 0) -> Scores:
        """Have each genome play the same training episodes.

        Args:
            genomes: Of shape (any, genes).
            seed: Picks the episodes: those of a run's generation of that number. Give another one
                each time, or the optimiser will learn these few by heart.

        Returns:
            `fitness` (genomes,), and `stats`, with an array (genomes, episodes) for each name.

        Raises:
            InputError: If the genomes have another shape or are not finite, or a fitness is not.
            PlayError: If your own code raises an error or hangs as it plays.
        """
        config = self._plan.config
        rows = self._checked(genomes, dimensions=2)
        seeds = config.training_seeds(_Draw(seed=seed).seed, config.run.episodes)
        if not len(rows):
            no_stats = {name: np.zeros((0, len(seeds))) for name in config.player.game.stats}
            return Scores(np.zeros(0), no_stats)
        result = config.scored(self._started().evaluate(Request(config.player, rows, seeds)))
        return Scores(result.fitness, dict(result.stats))

    def policy(self, genome: ArrayLike) -> Policy:
        """Give a genome its meaning, so that it can be tested, saved, watched and exported.

        Args:
            genome: Of shape (genes,).

        Returns:
            A policy with a copy of the genome.

        Raises:
            InputError: If the genome has another shape, or is not finite.
        """
        config = self._plan.config
        notes = {"test": {"game": as_saved(config.test_rules)}}
        return Policy(config.player, self._checked(genome, dimensions=1).copy(), notes)

    def close(self) -> None:
        """Stop the workers. A later evaluation would start them again."""
        self._evaluator = None
        self._stack.close()

    def _started(self) -> Evaluator:
        if self._evaluator is None:
            config = self._plan.config
            try:
                backend = self._stack.enter_context(self._plan.launcher())
                evaluator = Evaluator(backend, config.scorer)
                evaluator.prepare(config.player)
                self._evaluator = evaluator
            except BaseException:
                self.close()
                raise
        return self._evaluator

    def _checked(self, values: ArrayLike, dimensions: int) -> Array:
        wanted = f"genomes of shape (any, {self.genes})"
        if dimensions == 1:
            wanted = f"a genome of shape ({self.genes},)"
        try:
            with np.errstate(over="ignore"):
                array = np.ascontiguousarray(values, np.float32)
        except (TypeError, ValueError):
            raise InputError(f"Expected {wanted}, got no array of numbers.") from None
        if array.ndim != dimensions or array.shape[-1] != self.genes:
            raise InputError(f"Expected {wanted}, got {array.shape}.")
        if not np.isfinite(array).all():
            raise InputError("Expected finite genes, got NaN or infinity.")
        return array
