"""Plays code that is not ours, which may raise or hang, and says in which episode it did."""

import contextlib
import ctypes
import sys
import threading
import time
import traceback
from typing import Any

import numpy as np

from evo.play.player import Player
from evo.plugins.files import is_own_file
from games.contract import Array

_LOOK_SECONDS = 0.1
_COMPILE_SECONDS = 120
_MOST_RETRIES = 16  # More than the episodes that a rollout has under way at once.
_one_at_a_time = threading.Lock()


class PlayError(Exception):
    """A game, observer or agent raised an error or hung, as it played `genome` on `seed`."""

    def __init__(
        self, problem: str, frames: list[Any], genome: Array | None, seed: int | None
    ) -> None:
        super().__init__(problem, frames, genome, seed)
        self.problem, self.frames, self.genome, self.seed = problem, frames, genome, seed

    def __str__(self) -> str:
        """The source lines are looked up here, and not on the worker, which may not have them."""
        calls = traceback.format_list([traceback.FrameSummary(*frame) for frame in self.frames])
        heading = "Traceback (most recent call last):\n" * bool(calls)
        episode = f"\nThe episode's seed was {self.seed}." * (self.seed is not None)
        return f"{heading}{''.join(calls)}{self.problem}{episode}"


def play_guarded(player: Player, genomes: Array, seeds: Array, timeout: float) -> Array:
    """As `player.play`, but raise PlayError if an episode fails, or lasts `timeout` seconds.

    Plain Python plays one episode at a time in a process. Threads would only queue for the
    interpreter, and a game may well seed a generator that is global.
    """
    if player.is_trusted:
        return player.play(genomes, seeds)
    player.check_genomes(genomes)
    with _one_at_a_time if player.plain_parts else contextlib.nullcontext():
        return _Attempt(player, genomes, seeds).finish(timeout)


class _Attempt(threading.Thread):
    """Stats start as NaN, so those that are filled in tell how far it has come."""

    def __init__(self, player: Player, genomes: Array, seeds: Array) -> None:
        super().__init__(name="evo-episodes", daemon=True)
        self.player, self.genomes, self.seeds = player, genomes, seeds
        self.stats = np.full((len(genomes), len(seeds), player.game.measures), np.nan)
        self.error: PlayError | None = None

    def run(self) -> None:
        try:
            self.player.fill(self.genomes, self.seeds, self.stats)
        except _Abandoned:
            pass
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            problem = "".join(traceback.format_exception_only(error)).strip()
            self.error = self._blame(problem, frames, self._culprit())

    def finish(self, timeout: float) -> Array:
        self.start()
        timeout += 0 if self.stats.size else _COMPILE_SECONDS  # An empty batch only gets ready.
        waiting, since = self.stats.size, time.monotonic()
        while self.join(_LOOK_SECONDS) or self.is_alive():  # type: ignore[func-returns-value]
            if (left := len(self._unfinished())) < waiting:
                waiting, since = left, time.monotonic()
            elif time.monotonic() - since > timeout and (frame := self._frame()):
                stack, ident = traceback.extract_stack(frame), ctypes.c_ulong(self.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(_Abandoned))
                problem = f"The game was still at work after {timeout:g} seconds. If it needs "
                problem += "longer for an episode, raise backend.timeout, or lower game.max_steps."
                raise self._blame(problem, stack, self._hanging())
        if self.error:
            raise self.error
        for place in self._unfinished():
            stats = zip(self.player.game.stats, self.stats[tuple(place)], strict=False)
            wrong = ", ".join(f"{name}={value}" for name, value in stats if not np.isfinite(value))
            raise self._blame(
                f"An episode ended with {wrong}. Each stat must be a finite number.", [], [place]
            )
        return self.stats

    def _frame(self) -> Any:
        return sys._current_frames().get(self.ident or 0)

    def _unfinished(self) -> Array:
        return np.argwhere(~np.isfinite(self.stats).all(axis=-1))

    def _hanging(self) -> Array:
        """Of episodes that run side by side, there is no telling which one hangs."""
        suspects, is_alone = self._unfinished(), self.player.plain_parts or self.player.agent
        return suspects[: 1 if is_alone or len(suspects) == 1 else 0]

    def _culprit(self) -> Array:
        """Compiled episodes run side by side, so find the one that fails by itself."""
        suspects = self._unfinished()[: 1 if self.player.plain_parts else _MOST_RETRIES]
        for index, (genome, episode) in enumerate(suspects[:-1]):
            try:
                self.player.play(self.genomes[genome, None], self.seeds[episode, None])
            except Exception:
                return suspects[index:]
        return suspects[-1:]

    def _blame(self, problem: str, stack: Any, places: Any) -> PlayError:
        frames = [
            (frame.filename, frame.lineno, frame.name)
            for frame in stack
            if not is_own_file(frame.filename) and frame.filename != threading.__file__
        ]
        if len(places) == 0:
            return PlayError(problem, frames, None, None)
        genome, episode = places[0]
        return PlayError(problem, frames, np.array(self.genomes[genome]), int(self.seeds[episode]))


class _Abandoned(BaseException):
    """Ends a thread that hangs in Python."""
