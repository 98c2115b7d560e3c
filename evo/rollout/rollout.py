"""Plays a player's genomes in this process, by the fastest loop that fits it."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evo.policies.base import Head, Player
from evo.policies.direct import DirectPlayer
from evo.rollout.compiled_step import Batch
from evo.rollout.duel import rivals_of
from evo.rollout.duel_loop import play_duels
from evo.rollout.python_loop import play_in_python
from evo.rollout.single_loop import play_singly
from games.contract import Array, Record, copy_record
from games.two_players import TwoPlayerGame


class _Bench(NamedTuple):
    """What one call plays on. Both can be costly to build, so later calls use them again."""

    head: Head
    state: Record


class Rollout:
    """Its methods may be called from several threads at once."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.stopped = threading.Event()
        """Set it to end the episodes that are played from Python, at their next step."""
        self._shared_benches: list[_Bench] = []
        self._per_thread = threading.local()
        self._watched_states: dict[int, Record] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rollout, (self.player,)

    @property
    def plays_one_at_a_time(self) -> bool:
        """Whether a call has only one episode under way at any moment."""
        if isinstance(self.player.game, TwoPlayerGame):  # They are played opponent by opponent.
            return not self.player.is_compiled
        return bool(self.player.plain_parts) or not isinstance(self.player, DirectPlayer)

    def play(self, genomes: Array, seeds: Array, twins: Array | None = None) -> Array:
        """Play each genome (genomes, genes) on each seed. Return (genomes, seeds, measures).

        In a game of two players, `twins` (any, genes) are opponents beside the player's own.
        """
        measures = np.zeros((len(genomes), len(seeds), self.player.measures))
        self.fill(genomes, seeds, measures, twins)
        return measures

    def fill(
        self, genomes: Array, seeds: Array, measures: Array, twins: Array | None = None
    ) -> None:
        """As `play`, but write into `measures` as each episode ends."""
        player = self.player
        batch = Batch.of(player, genomes, seeds, measures)
        with self._bench() as (head, state):
            if not player.is_compiled:
                play_in_python(player, batch, head, state, self.stopped, twins)
            elif isinstance(player.game, TwoPlayerGame):
                for rivals in rivals_of(player, seeds, twins):
                    play_duels(player, batch, head, state, rivals)
            elif not isinstance(player, DirectPlayer):
                with self._watching(state):
                    play_singly(player, batch, head, state)
            else:
                _play_side_by_side(player, batch, head)

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that our own agents are playing just now."""
        game = self.player.game
        out = np.zeros(game.measures)
        total = 0
        for state in list(self._watched_states.values()):
            game.measure(copy_record(state), self.player.tables, out)
            total += int(out[game.stats.index("steps")])
        return total

    def close_states(self) -> None:
        """Close the states that this thread has played on from Python."""
        benches = self._free_benches()
        while benches:
            self._close(benches.pop())

    def _free_benches(self) -> list[_Bench]:
        """Return the benches that this thread may use.

        A state in Python stays with one thread, for it may hold a GL context or a database handle.
        """
        if not self.player.plain_parts:
            return self._shared_benches
        benches: list[_Bench] = vars(self._per_thread).setdefault("benches", [])
        return benches

    @contextlib.contextmanager
    def _bench(self) -> Iterator[_Bench]:
        """Lend a bench. One that an error has left in some unknown condition is not taken back."""
        free = self._free_benches()
        try:
            bench = free.pop()
        except IndexError:
            bench = _Bench(self.player.new_head(), self.player.game.new_states(1)[0])
        try:
            yield bench
        except BaseException:
            self._close(bench)
            raise
        free.append(bench)

    def _close(self, bench: _Bench) -> None:
        if self.player.game.close_state:
            self.player.game.close_state(bench.state)

    @contextlib.contextmanager
    def _watching(self, state: Record) -> Iterator[None]:
        """Let `steps_under_way` see a state. Only our own games are safe to measure mid-step."""
        if self.player.is_trusted:
            self.player.game.reset(state, self.player.tables, 0)
            self._watched_states[id(state)] = state
        try:
            yield
        finally:
            self._watched_states.pop(id(state), None)


def _play_side_by_side(player: DirectPlayer, batch: Batch, head: Head) -> None:
    from evo.rollout import lane_loop, row_loop  # They import Numba, which takes a second.

    if lane_pass := player.net.lane_pass(player.observer.rows):
        lane_loop.play_in_lanes(player, batch, head, lane_pass)
    else:
        row_loop.play_in_rows(player, batch, head)
