"""Plays one player's genomes on the workers of a backend."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.backends.scheduler import MOST_LOSSES, Backend, DeadlyPieceError
from evo.policies.base import Player
from evo.rollout.batches import Cut, cut
from evo.rollout.faults import GuardedRollout, PlayError
from evo.rollout.rollout import Rollout
from evo.rollout.trial import try_out
from games.contract import Array

_COMPILE_SECONDS = 120
_SEEDS_SHOWN = 8


class Episodes(NamedTuple):
    """A piece of work: every genome (genomes, genes) on every seed."""

    genomes: Array
    seeds: Array


class PlayTask:
    """The task of playing episodes, as a backend runs it."""

    def __init__(self, player: Player) -> None:
        self.rollout = Rollout(player)
        self._guarded = GuardedRollout(self.rollout)

    def prepare(self, timeout: float) -> str:
        """Build the tables, and compile all that episodes call. Return a warning, or "".

        Playing no episodes compiles a loop, or loads it. The loop in Python needs a rehearsal.
        """
        nothing = Episodes(np.zeros((0, self.rollout.player.genes)), np.zeros(0))
        self.run(nothing, timeout + _COMPILE_SECONDS)
        return self._guarded.rehearse(timeout)

    def run(self, piece: Episodes, timeout: float) -> Array:
        """Return the measures of the episodes: (genomes, seeds, measures)."""
        return self._guarded.play(piece.genomes, piece.seeds, timeout)

    def rest(self) -> None:
        """Close the game's state. A later piece makes another."""
        self._guarded.rest()

    def close(self) -> None:
        """Stop the episodes that are played from Python, and close the game's state."""
        self.rollout.stopped.set()
        self.rest()


class Arena:
    """A player on a backend. Making one first tries out any new kernels of the user's."""

    def __init__(self, backend: Backend, player: Player) -> None:
        try_out(player)
        self.backend = backend
        self.player = player
        self._task = PlayTask(player)
        self._seconds: dict[tuple[int, int], float] = {}
        """How long the last call took, by its numbers of genomes and seeds."""

    def prepare(self) -> None:
        """Have every worker compile the player or load it, so that the first call is quick."""
        self.backend.prepare(self._task)

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that are being played in this process."""
        return self._task.rollout.steps_under_way()

    def play(
        self,
        genomes: Array,
        seeds: Array,
        progress: Callable[[int], None] | None = None,
        on_batch: Callable[[Cut, Array], None] | None = None,
    ) -> Array:
        """Play each genome (genomes, genes) on each seed. Return (genomes, seeds, measures).

        `progress` is told the number of episodes in each batch that ends, and 0 while none does.
        `on_batch` is given that batch's place in the result, and its measures.
        """
        began = time.perf_counter()
        shape = (len(genomes), len(seeds))
        workers = len(self.backend.wait_for_workers())
        calls = self.backend.affordable_calls(self._seconds.get(shape, math.inf))
        cuts = list(cut(genomes, len(seeds), workers, calls, fine=progress is not None))
        pieces = (Episodes(genomes[one.genomes], seeds[one.seeds]) for one in cuts)

        measures = np.empty((len(genomes), len(seeds), self.player.game.measures))
        on_wait = (lambda: progress(0)) if progress else None
        try:
            for number, result in self.backend.run(self._task, pieces, on_wait):
                measures[cuts[number]] = result
                if on_batch:
                    on_batch(cuts[number], result)
                if progress:
                    progress(result.shape[0] * result.shape[1])
        except DeadlyPieceError as error:
            raise _deadly(error.piece, str(error)) from None
        self._seconds[shape] = time.perf_counter() - began
        return measures


def _deadly(piece: Episodes, cause: str) -> PlayError:
    seeds = ", ".join(str(seed) for seed in piece.seeds[:_SEEDS_SHOWN])
    problem = (
        f"{MOST_LOSSES} workers died on one batch, with seeds {seeds}: {cause}. "
        "The game may crash its process, or run out of memory. Try backend=local."
    )
    genome = piece.genomes[0] if len(piece.genomes) == 1 else None
    return PlayError(problem, frames=[], genome=genome, seed=None)
