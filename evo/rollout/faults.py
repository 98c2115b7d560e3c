"""Plays code that is not ours, which may raise or hang, and says in which episode it did."""

import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from evo.algorithms.recipes.recipe import Genomes
from evo.backends.guard import Abandoned, GuardedThread, HangError, run_guarded
from evo.backends.task import CLOSE_SECONDS, TaskError
from evo.plugins.files import is_own_file
from evo.policies.base import Player
from evo.policies.direct import DirectPlayer
from evo.rollout.compiled_step import require_genomes
from evo.rollout.rehearsal import Rehearsal
from games.core.contract import Array
from games.core.errors import InputError

_one_at_a_time = threading.Lock()

Frame = tuple[str, int | None, str]
"""A file, a line and a function."""
Fill = Callable[[Genomes, Array, Array], None]
"""`fill(genomes, seeds, measures)` plays, and writes each episode's measures as it ends."""
Runner = Callable[[Callable[[], None], Callable[[], int], float], None]
"""`run_guarded`, or a function like it."""


class PlayError(TaskError):
    """A game, observer, agent or net raised an error or hung.

    Args:
        problem: What went wrong.
        frames: The calls that led there, each as its file, line and function.
        genome: The genome that was playing, of shape (genes,), or None if that is not known.
        seed: The seed of the episode, or None if that is not known.
    """

    def __init__(
        self, problem: str, frames: list[Frame], genome: Array | None, seed: int | None
    ) -> None:
        super().__init__(problem, frames, genome, seed)
        self.problem = problem
        self.frames = frames
        self.genome = genome
        self.seed = seed
        self.statistics: Array | None = None
        """Those that the genome was playing with."""

    def __str__(self) -> str:
        """Return the traceback. Its lines are looked up here, for a worker may not have them."""
        text = self.problem
        if self.frames:
            calls = [traceback.FrameSummary(file, line, name) for file, line, name in self.frames]
            lines = "".join(traceback.format_list(calls))
            text = f"Traceback (most recent call last):\n{lines}{text}"
        if self.seed is not None:
            text += f"\nThe episode's seed was {self.seed}."
        return text


class Guard:
    """Raises PlayError if an episode fails, or lasts `timeout` seconds.

    Plain Python plays one episode at a time in a process. Threads would only queue for the
    interpreter, and a game may well seed a generator that is global. It also plays in one and the
    same thread, whichever worker asks, and that thread calls `close_states` last.
    """

    def __init__(self, stopped: threading.Event, close_states: Callable[[], None]) -> None:
        self._stopped = stopped
        self._thread = GuardedThread(at_end=close_states)
        self._warning: str | None = None

    def play(
        self, fill: Fill, player: Player, genomes: Genomes, seeds: Array, timeout: float
    ) -> Array:
        """Have `fill` play each genome on each seed. Return (genomes, seeds, measures)."""
        require_genomes(player, genomes)
        attempt = _Attempt(fill, player, genomes, seeds)
        if not player.plain_parts:
            return attempt.finish(timeout, run_guarded)
        with _one_at_a_time:
            return attempt.finish(timeout, self._run_in_thread)

    def rehearse(self, player: Player, timeout: float) -> str:
        """Rehearse a player with plain Python in it, once. Return a warning, or ""."""
        if not player.plain_parts:
            return ""
        with _one_at_a_time:
            if self._warning is None:
                rehearsal = Rehearsal(player, self._stopped)
                try:
                    self._run_in_thread(rehearsal.play, lambda: rehearsal.episodes_left, timeout)
                except HangError as hang:
                    frames = _users_frames(hang.stack)
                    problem = too_slow(timeout)
                    raise PlayError(problem, frames, rehearsal.genome, rehearsal.seed) from None
                self._warning = rehearsal.warning
            return self._warning

    def rest(self, waits: bool) -> None:
        """End the thread for plain Python."""
        self._thread.end(CLOSE_SECONDS if waits else 0)

    def _run_in_thread(
        self, work: Callable[[], None], remaining: Callable[[], int], timeout: float
    ) -> None:
        if self._stopped.is_set():
            raise TaskError("The run has ended.")
        self._thread.run(work, remaining, timeout)


def too_slow(timeout: float) -> str:
    """Return the words for episodes of which none has ended for so long."""
    return (
        f"The game was still at work after {timeout:g} seconds. If it needs longer for an "
        "episode, raise backend.timeout, or lower game.max_steps."
    )


def _users_frames(stack: Iterable[traceback.FrameSummary]) -> list[Frame]:
    return [
        (frame.filename, frame.lineno, frame.name)
        for frame in stack
        if not is_own_file(frame.filename) and frame.filename != threading.__file__
    ]


class _Attempt:
    """One batch. Its measures start as NaN, so those that are filled in show its progress."""

    def __init__(self, fill: Fill, player: Player, genomes: Genomes, seeds: Array) -> None:
        self.fill = fill
        self.player = player
        self.genomes = genomes
        self.seeds = seeds
        self.measures = np.full((len(genomes), len(seeds), player.measures), np.nan)

    @property
    def _plays_in_order(self) -> bool:
        """Whether a thread plays its episodes one after the other, by genome and seed."""
        shares_passes = isinstance(self.player, DirectPlayer) or self.player.game.is_for_two
        return not (self.player.is_compiled and shares_passes)

    def finish(self, timeout: float, run: Runner) -> Array:
        """Play the batch, and return its measures."""
        try:
            run(self._play, lambda: len(self._unfinished()), timeout)
        except HangError as hang:
            raise self._blame(too_slow(timeout), hang.stack, self._hanging()) from None
        unfinished = self._unfinished()
        if len(unfinished):
            raise self._not_finite(unfinished[0])
        return self.measures

    def _play(self) -> None:
        try:
            self.fill(self.genomes, self.seeds, self.measures)
        except Abandoned:
            raise
        except BaseException as error:
            episode, cause = self._failing(error)
            stack = traceback.extract_tb(cause.__traceback__)
            problem = "".join(traceback.format_exception_only(cause)).strip()
            if isinstance(cause, InputError):  # Its words say all.
                problem = str(cause)
            raise self._blame(problem, stack, episode) from None

    def _unfinished(self) -> Array:
        """Return the genome's and the seed's index of each episode with no result: (any, 2)."""
        return np.argwhere(~np.isfinite(self.measures).all(axis=-1))

    def _hanging(self) -> Sequence[int] | None:
        """Return the episode that hangs. Of several that run side by side, there is no telling."""
        suspects = self._unfinished().tolist()
        if len(suspects) == 1 or (suspects and self._plays_in_order):
            return list(suspects[0])
        return None

    def _failing(self, error: BaseException) -> tuple[Sequence[int] | None, BaseException]:
        """Return an episode that raises, with its error. Those side by side are replayed alone."""
        suspects = self._unfinished().tolist()
        if len(suspects) == 1 or not self.player.is_compiled:
            return next(iter(suspects), None), error
        for genome, episode in suspects:
            genomes, seeds = slice(genome, genome + 1), slice(episode, episode + 1)
            measures = self.measures[genomes, seeds]
            try:
                self.fill(self.genomes[genomes], self.seeds[seeds], measures)
            except Exception as own_error:
                return (genome, episode), own_error
        return None, error

    def _not_finite(self, episode: Any) -> PlayError:
        stats = zip(self.player.game.stats, self.measures[tuple(episode)], strict=False)
        wrong = ", ".join(f"{name}={value}" for name, value in stats if not np.isfinite(value))
        problem = f"An episode ended with {wrong}. Each stat must be a finite number."
        if not wrong:  # It is in the sums for a running scale.
            problem = "The observer has written a feature that is not finite."
        return self._blame(problem, [], episode)

    def _blame(
        self, problem: str, stack: Iterable[traceback.FrameSummary], episode: Sequence[int] | None
    ) -> PlayError:
        frames = _users_frames(stack)
        if episode is None:
            return PlayError(problem, frames, genome=None, seed=None)
        genome, seed = episode
        error = PlayError(problem, frames, np.array(self.genomes[genome]), int(self.seeds[seed]))
        error.statistics = self.player.statistics
        return error
