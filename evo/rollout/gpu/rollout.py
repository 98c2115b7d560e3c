"""A player's episodes on a worker's GPUs, with a few of them played again on its CPU.

That shows whether the two agree, and which of them is faster.
"""

import threading
import time

import numpy as np

from evo.algorithms.recipes.recipe import Recipe
from evo.backends.cores import usable_cores
from evo.backends.gpu import GpuError, gpu_numbered
from evo.backends.task import WorkerContext
from evo.backends.threads import in_background
from evo.policies.base import Player
from evo.rollout.gpu.play import GpuPlay, Replay
from games.core.contract import Array

_JUDGED_AFTER_SECONDS = 2.0
_SAMPLE_SECONDS = 0.02
_SCALING = 0.7  # The share of their cores' speed that 16 threads have been measured to reach.


class GpuRollout:
    """Several threads may call it. `on_cpu` plays on one core."""

    def __init__(self, player: Player, on_cpu: Replay, stopped: threading.Event) -> None:
        self._player, self._on_cpu, self._stopped = player, on_cpu, stopped
        self._idle: dict[int, GpuPlay] = {}
        """By the number of its GPU."""
        self._seconds = self._steps = 0.0
        self._most_episodes = 0
        self._has_warned_of_bytes = False
        self._warnings: list[str] = []

    def play(self, player: Player, genomes: Recipe, seeds: Array, context: WorkerContext) -> Array:
        """Play each genome on each seed. Return (genomes, seeds, measures)."""
        assert context.gpu is not None
        on_gpu = self._idle.pop(context.gpu, None) or self._load(context.gpu)
        # The next survivors will need the CPU's copy.
        in_background(lambda: genomes.parents.stored(usable_cores()))
        measures, seconds = on_gpu.play(player, genomes, seeds, context.timeout)
        self._idle[context.gpu] = on_gpu
        if measures.size and self._seconds < _JUDGED_AFTER_SECONDS:
            is_first = not self._most_episodes
            self._seconds += seconds
            self._steps += _steps_in(player, measures)
            self._most_episodes = max(self._most_episodes, len(genomes) * len(seeds))
            if self._seconds >= _JUDGED_AFTER_SECONDS:
                self._compare_speeds(self._play_sample(player, genomes, seeds, measures))
            elif is_first:
                self._play_sample(player, genomes, seeds, measures)
        return measures

    def take_warning(self) -> str:
        """Return what the user has yet to be told, or ""."""
        warnings, self._warnings = self._warnings, []
        return " ".join(warnings)

    def rest(self) -> None:
        """Free the GPUs' memory."""
        self._idle.clear()

    def _load(self, number: int) -> GpuPlay:
        on_gpu = GpuPlay(gpu_numbered(number), self._player, self._on_cpu, self._stopped)
        if on_gpu.inexact:
            functions = [name for name in on_gpu.inexact if name != "fastmath"]
            remedies = [f"games.maths.{name}" for name in functions]
            remedies += ["no fastmath"] * (len(functions) < len(on_gpu.inexact))
            self._warn_of_bytes(
                f"Your kernels use {', '.join(on_gpu.inexact)}, which a GPU may round otherwise.",
                f"For the same bytes on both, use {', '.join(remedies)}.",
            )
        return on_gpu

    def _play_sample(self, player: Player, genomes: Recipe, seeds: Array, measures: Array) -> float:
        """Check ever more of the episodes, until that takes a moment. Return a core's steps/s."""
        count = 1
        while True:
            rows = np.linspace(0, len(genomes) - 1, min(count, len(genomes)), dtype=int)
            columns = slice(max(count // len(genomes), 1))
            sample = genomes[rows]
            began = time.perf_counter()
            on_cpu = self._on_cpu(player, sample, seeds[columns])
            seconds = time.perf_counter() - began
            stats = slice(player.game.measures)
            if not np.array_equal(on_cpu[..., stats], measures[rows, columns, stats]):
                self._disagree()
            if seconds > _SAMPLE_SECONDS or on_cpu.shape == measures.shape:
                return _steps_in(player, on_cpu) / seconds
            count *= 4

    def _disagree(self) -> None:
        if self._player.is_trusted:
            raise GpuError(
                "An episode has ended otherwise on the GPU than on the CPU. That is a fault of "
                "evo-games or of the GPU. Please report it, and use device=cpu."
            )
        self._warn_of_bytes(
            "An episode of your kernels has ended otherwise on the GPU.",
            "Look for a shift by 64 bits or more, a NaN or a huge number that is made an int, or a "
            "net that writes to its weights.",
        )

    def _warn_of_bytes(self, cause: str, remedy: str) -> None:
        if not self._has_warned_of_bytes:
            self._has_warned_of_bytes = True
            self._warnings.append(f"{cause} So device=cpu may give other results. {remedy}")

    def _compare_speeds(self, core_rate: float) -> None:
        cores, gpu_rate = min(usable_cores(), self._most_episodes), self._steps / self._seconds
        if core_rate * max(_SCALING * cores, 1) > gpu_rate:
            self._warnings.append(
                f"device=cpu would probably be faster. The GPU has played {gpu_rate:,.0f} steps a "
                f"second, and one of its machine's {usable_cores()} cores plays {core_rate:,.0f}."
            )


def _steps_in(player: Player, measures: Array) -> float:
    return float(measures[..., player.game.stats.index("steps")].sum())
