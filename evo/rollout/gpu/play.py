"""Plays a player's episodes on one GPU."""

import dataclasses
import functools
import threading
import time
import weakref
from collections.abc import Callable
from typing import cast

import numpy as np

from evo.algorithms.recipes.recipe import Genomes, Recipe
from evo.backends.gpu import Gpu
from evo.backends.guard import HangError, run_guarded
from evo.backends.task import TaskError
from evo.policies.base import Player
from evo.rollout.compiled_step import Batch, require_genomes
from evo.rollout.duel import Rivals, rivals_of
from evo.rollout.faults import PlayError, too_slow
from evo.rollout.gpu.breeding import Breeder, padded
from evo.rollout.gpu.check import rival_kinds
from evo.rollout.gpu.grid import Tuning, grid_for
from evo.rollout.gpu.loop import ENDED, Launch, loop_source, shares_genomes
from evo.rollout.gpu.program import FAILED, GpuArray, Program, Room
from evo.rollout.gpu.step import RivalGenomes
from games.core.contract import Array, Record

TUNING = Tuning()

_MEMORY_PARTS = 4  # The parents, the generation and the threads may each take so small a part.
_MOST_EPISODES = 2**30  # In one part. The loop counts its claims in 32 bits.
_MOST_PINNED = 4
_LEAST_PINNED_BYTES, _MOST_PINNED_BYTES = 2**20, 2**29
_LAST_LAUNCH_SECONDS = 2
_NEVER_RETURNS = (
    "A kernel has not returned on the GPU after {:g} seconds, and it keeps the GPU until this "
    "process ends. If one step needs that long, raise backend.timeout, or use device=cpu."
)
_ONLY_HERE = (
    "An episode has failed on the GPU, but not on the CPU. Its kernels may make more arrays than "
    "the GPU has room for, or round otherwise there. Use device=cpu."
)

Replay = Callable[[Player, Genomes, Array], Array]
"""`replay(player, genomes, seeds)` plays on the CPU, and raises PlayError if an episode fails."""


@dataclasses.dataclass
class _Progress:
    """What the guard watches."""

    episodes_left: int
    has_returned: threading.Event = dataclasses.field(default_factory=threading.Event)


class GpuPlay:
    """One player on one GPU. One thread at a time may call it, and none after an error.

    Args:
        gpu: Where it plays.
        player: What plays. Each call may give it further opponents.
        replay: Finds the error of an episode that has failed.
        stopped: Once it is set, no further launch starts.
    """

    def __init__(self, gpu: Gpu, player: Player, replay: Replay, stopped: threading.Event) -> None:
        self._gpu, self._replay, self._stopped = gpu, replay, stopped
        self._most_bytes = gpu.free_bytes() // _MEMORY_PARTS
        self._breeder = Breeder(gpu, player.genes, self._most_bytes)
        self._place_bytes = self._breeder.row_bytes if shares_genomes(player) else 0
        self._program_against = functools.cache(
            lambda rival: Program(gpu, functools.partial(loop_source, player, rival))
        )
        programs = [self._program_against(rival) for rival in rival_kinds(player)]
        self.inexact = sorted({name for program in programs for name in program.inexact})
        """What its kernels use that may round otherwise than on a CPU."""
        self._measures = Room(gpu)
        self._unmeasured = 0 if player.is_trusted else 0xFF  # As on the CPU, a user's start as NaN.
        self._pinned: list[tuple[Array, weakref.ref[Array]]] = []

    def play(
        self, player: Player, genomes: Recipe, seeds: Array, timeout: float
    ) -> tuple[Array, float]:
        """Play each genome on each seed. Return (genomes, seeds, measures), and the seconds."""
        require_genomes(player, genomes)
        kinds = list(rivals_of(player, seeds)) if player.game.is_for_two else [None]
        for rivals in kinds:
            self._program_against(rivals and rivals.player)
        began = time.perf_counter()
        measures = self._new_measures((len(genomes), len(seeds), player.measures))
        progress = _Progress(len(genomes) * len(seeds))
        bytes_each = self._breeder.row_bytes + measures[:1].nbytes
        count = max(min(self._most_bytes // bytes_each, _MOST_EPISODES // max(len(seeds), 1)), 1)

        def play_parts() -> None:
            try:
                for first in range(0, len(genomes) if len(seeds) else 0, count):
                    part = slice(first, first + count)
                    self._play_part(
                        player, genomes.subset(part), seeds, kinds, measures[part], progress
                    )
            finally:
                progress.has_returned.set()

        if player.is_trusted:
            play_parts()
        else:
            try:
                run_guarded(play_parts, lambda: progress.episodes_left, timeout)
            except HangError:
                self._gpu.is_stuck = not progress.has_returned.wait(_LAST_LAUNCH_SECONDS)
                problem = (
                    _NEVER_RETURNS.format(timeout) if self._gpu.is_stuck else too_slow(timeout)
                )
                raise PlayError(problem, frames=[], genome=None, seed=None) from None
            measures[..., player.game.measures :] = 0  # No lap is skipped here.
            for genome, seed in np.argwhere(~np.isfinite(measures).all(axis=-1))[:1]:
                self._blame(player, genomes[genome], seeds[seed])
        return measures, time.perf_counter() - began

    def _play_part(
        self,
        player: Player,
        recipe: Recipe,
        seeds: Array,
        kinds: list[Rivals] | list[None],
        measures: Array,
        progress: _Progress,
    ) -> None:
        genomes = self._breeder.build(recipe)
        for rivals in kinds:
            is_theirs = np.ones(len(seeds), bool) if rivals is None else rivals.pairing >= 0
            out = measures if is_theirs.all() else measures[:, is_theirs].copy()
            if out.size:
                batch = Batch.of(player, recipe, seeds[is_theirs], out)
                failed = self._launch_until_done(batch, genomes, rivals, progress)
                if failed is not None:
                    self._blame(player, recipe[failed.genome], batch.seeds[failed.episode])
            if out is not measures:
                measures[:, is_theirs] = out

    def _launch_until_done(
        self, batch: Batch, genomes: GpuArray, rivals: Rivals | None, progress: _Progress
    ) -> Record | None:
        """Fill in a batch's measures. If an episode raises an error, return its slot."""
        gpu, program = self._gpu, self._program_against(rivals and rivals.player)
        count, seeds, _ = batch.measures.shape
        most_threads = max(self._most_bytes // len(program.signature.own), 1)
        grid = grid_for(gpu, TUNING, count, seeds, self._place_bytes, most_threads)
        measures = GpuArray(self._measures.holding(batch.measures.nbytes), batch.measures.shape)
        gpu.fill(measures.buffer.address, batch.measures.nbytes, self._unmeasured)
        words = program.bind(
            grid.warps * grid.width,
            batch=batch._replace(measures=cast(Array, measures)),
            genomes=genomes,
            counters=program.counters,
            launch=Launch(grid.team, grid.places, int(TUNING.seconds * gpu.cycles_per_second)),
            **{"other.rivals": rivals and _genomes_of(rivals)},
        )
        gpu.set_shared_share(program.function, grid.shared_share)
        left_before, ended = progress.episodes_left, 0
        while ended < count * seeds:
            if self._stopped.is_set():
                raise TaskError("The run has ended.")
            gpu.launch(program.function, grid.warps, grid.width, words, grid.shared_bytes)
            counters = program.wait()
            if counters[FAILED]:
                return program.record_of(int(counters[FAILED]) - 1, "slot")
            ended = int(counters[ENDED])
            progress.episodes_left = left_before - ended
        gpu.read(measures.buffer.address, batch.measures)
        return None

    def _blame(self, player: Player, genome: Array, seed: int) -> None:
        """Raise the error of an episode. The CPU plays it again, and says what went wrong."""
        self._replay(player, genome[None], np.array([seed]))
        raise PlayError(_ONLY_HERE, frames=[], genome=genome, seed=int(seed))

    def _new_measures(self, shape: tuple[int, int, int]) -> Array:
        """Return an array in pinned memory, unless callers still hold several of those."""
        size = 8 * int(np.prod(shape))
        in_use = [one for one in self._pinned if one[1]() is not None]
        free = [one for one in self._pinned if one[1]() is None]
        if len(in_use) == _MOST_PINNED or not _LEAST_PINNED_BYTES <= size <= _MOST_PINNED_BYTES:
            return np.empty(shape)
        memory = free.pop()[0] if free else np.zeros(0)
        if memory.nbytes < size:
            memory = self._gpu.pinned_bytes(size)
        lent = np.frombuffer(memory.data[:size])  # Each view of it keeps it alive.
        self._pinned = [*in_use, *free, (memory, weakref.ref(lent))]
        return lent.reshape(shape)


def _genomes_of(rivals: Rivals) -> RivalGenomes:
    genomes = np.asarray(rivals.genomes, np.float32)
    params = np.asarray(rivals.player.params(genomes), np.float64)
    return RivalGenomes(padded(genomes), params, rivals.pairing[rivals.pairing >= 0])
