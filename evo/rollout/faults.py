"""Plays code that is not ours, which may raise or hang, and says in which episode it did."""

import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from evo.backends.guard import Abandoned, GuardedThread, HangError, run_guarded
from evo.backends.task import CLOSE_SECONDS, TaskError
from evo.plugins.files import is_own_file
from evo.rollout.rehearsal import Rehearsal
from evo.rollout.rollout import Rollout
from games.contract import Array
from games.errors import InputError

_one_at_a_time = threading.Lock()

Frame = tuple[str, int | None, str]
"""A file, a line and a function."""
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


class GuardedRollout:
    """A rollout that raises PlayError if an episode fails, or lasts `timeout` seconds.

    Plain Python plays one episode at a time in a process. Threads would only queue for the
    interpreter, and a game may well seed a generator that is global. It also plays in one and the
    same thread, whichever worker asks, and that thread closes its state.
    """

    def __init__(self, rollout: Rollout) -> None:
        self.rollout = rollout
        self._thread = GuardedThread(at_end=rollout.close_states)
        self._warning: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return GuardedRollout, (self.rollout,)

    def play(
        self, genomes: Array, seeds: Array, timeout: float, twins: Array | None = None
    ) -> Array:
        """As `Rollout.play`."""
        player = self.rollout.player
        if player.is_trusted:
            return self.rollout.play(genomes, seeds, twins)
        player.check_genomes(genomes)
        attempt = _Attempt(self.rollout, genomes, seeds, twins)
        if not player.plain_parts:
            return attempt.finish(timeout, run_guarded)
        with _one_at_a_time:
            return attempt.finish(timeout, self._run_in_thread)

    def rehearse(self, timeout: float) -> str:
        """Rehearse a player with plain Python in it, once. Return a warning, or ""."""
        if not self.rollout.player.plain_parts:
            return ""
        with _one_at_a_time:
            if self._warning is None:
                rehearsal = Rehearsal(self.rollout.player, self.rollout.stopped)
                try:
                    self._run_in_thread(rehearsal.play, lambda: rehearsal.episodes_left, timeout)
                except HangError as hang:
                    frames = _users_frames(hang.stack)
                    problem = _too_slow(timeout)
                    raise PlayError(problem, frames, rehearsal.genome, rehearsal.seed) from None
                self._warning = rehearsal.warning
            return self._warning

    def rest(self) -> None:
        """End the thread for plain Python. Wait for it, if the game has something to close."""
        self._thread.end(CLOSE_SECONDS if self.rollout.player.game.close_state else 0)

    def _run_in_thread(
        self, work: Callable[[], None], remaining: Callable[[], int], timeout: float
    ) -> None:
        if self.rollout.stopped.is_set():
            raise TaskError("The run has ended.")
        self._thread.run(work, remaining, timeout)


def _too_slow(timeout: float) -> str:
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

    def __init__(
        self, rollout: Rollout, genomes: Array, seeds: Array, twins: Array | None = None
    ) -> None:
        self.rollout = rollout
        self.genomes = genomes
        self.seeds = seeds
        self.twins = twins
        self.measures = np.full((len(genomes), len(seeds), rollout.player.measures), np.nan)

    def finish(self, timeout: float, run: Runner) -> Array:
        """Play the batch, and return its measures."""
        try:
            run(self._play, lambda: len(self._unfinished()), timeout)
        except HangError as hang:
            raise self._blame(_too_slow(timeout), hang.stack, self._hanging()) from None
        unfinished = self._unfinished()
        if len(unfinished):
            raise self._not_finite(unfinished[0])
        return self.measures

    def _play(self) -> None:
        try:
            self.rollout.fill(self.genomes, self.seeds, self.measures, self.twins)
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
        if len(suspects) == 1 or (suspects and self.rollout.plays_one_at_a_time):
            return list(suspects[0])
        return None

    def _failing(self, error: BaseException) -> tuple[Sequence[int] | None, BaseException]:
        """Return an episode that raises, with its error. Those side by side are replayed alone."""
        suspects = self._unfinished().tolist()
        if len(suspects) == 1 or self.rollout.plays_one_at_a_time:
            return next(iter(suspects), None), error
        for genome, episode in suspects:
            genomes, seeds = slice(genome, genome + 1), slice(episode, episode + 1)
            measures = self.measures[genomes, seeds]
            try:
                self.rollout.fill(self.genomes[genomes], self.seeds[seeds], measures, self.twins)
            except Exception as own_error:
                return (genome, episode), own_error
        return None, error

    def _not_finite(self, episode: Any) -> PlayError:
        stats = zip(self.rollout.player.game.stats, self.measures[tuple(episode)], strict=False)
        wrong = ", ".join(f"{name}={value}" for name, value in stats if not np.isfinite(value))
        problem = f"An episode ended with {wrong}. Each stat must be a finite number."
        return self._blame(problem, [], episode)

    def _blame(
        self, problem: str, stack: Iterable[traceback.FrameSummary], episode: Sequence[int] | None
    ) -> PlayError:
        frames = _users_frames(stack)
        if episode is None:
            return PlayError(problem, frames, genome=None, seed=None)
        genome, seed = episode
        return PlayError(problem, frames, np.array(self.genomes[genome]), int(self.seeds[seed]))
