"""Plays and scores a player's episodes on a worker, by the fastest loop that fits it."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evo.backends.task import THREAD_CALL_SECONDS, WorkerContext
from evo.backends.worker import in_threads
from evo.policies.base import Player, PolicyState
from evo.policies.direct import DirectPlayer
from evo.rollout import batches
from evo.rollout.batches import Episodes, Played
from evo.rollout.compiled_step import Batch
from evo.rollout.duel import rivals_of
from evo.rollout.duel_loop import play_duels
from evo.rollout.faults import Guard
from evo.rollout.python_loop import play_in_python
from evo.rollout.single_loop import play_singly
from evo.rollout.stats import StatTable
from games.core.contract import Array, FitnessFunction, Record, copy_record

_COMPILE_SECONDS = 120
_GENE_BYTES = 4
_BATCH_BYTES = 8 * 2**20  # A batch's genomes are copied, and this keeps the copy small.


class _Buffers(NamedTuple):
    """What one call plays on. Both can be costly to build, so later calls use them again."""

    policy_state: PolicyState
    state: Record


class Rollout:
    """A backend's task, whose batches are ranges of `Episodes`. Several threads may call it.

    Args:
        player: What plays.
        scorer: A fitness function that looks at each episode alone, to be worked out here.
    """

    def __init__(self, player: Player, scorer: FitnessFunction | None = None) -> None:
        self.player = player
        self._scorer = scorer
        self._stopped = threading.Event()
        self._guard = Guard(self._stopped, self._close_states)
        self._shared_buffers: list[_Buffers] = []
        self._per_thread = threading.local()
        self._watched_states: dict[int, Record] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rollout, (self.player, self._scorer)

    def prepare(self, timeout: float) -> str:
        """Build the tables, and compile all that episodes call. Return a warning, or "".

        Playing no episodes compiles a loop, or loads it. The loop in Python needs a rehearsal.
        """
        no_genomes = np.zeros((0, self.player.genes))
        self._play_safely(self.player, no_genomes, np.zeros(0), timeout + _COMPILE_SECONDS)
        return self._guard.rehearse(self.player, timeout)

    def run(self, batch: range, context: WorkerContext) -> Played:
        """Return the results of the episodes, as they are dealt. They use all the given cores."""
        work: Episodes = context.shared
        player = self.player
        if work.statistics is not None:
            player = player.with_statistics(work.statistics)
        if work.opponents:
            player = player.also_facing(work.opponents)
        order = batches.dealing_order(len(work.genomes))
        measures = np.empty((len(batch), player.measures))

        def play(part: range) -> None:
            rows, columns = batches.genomes_and_seeds(part, len(work.seeds))
            genomes, seeds = work.genomes[order[rows]], work.seeds[columns]
            result = self._play_safely(player, genomes, seeds, context.timeout)
            first = part.start - batch.start
            measures[first : first + len(part)] = result.reshape(len(part), -1)

        in_threads(context.cores, play, _parts_of(batch, work, context.cores))
        if self._scorer is None:
            return Played(measures, None)
        # numpy takes short cuts for a single number, which can round differently. So it gets two.
        rows = measures if len(batch) > 1 else np.repeat(measures, 2, axis=0)
        values = self._scorer(StatTable(player.game.stats, rows[None]))
        return Played(measures, values[0, : len(batch)])

    def rest(self) -> None:
        """Close the game's state. A later batch makes another."""
        self._guard.rest(waits=self.player.game.close_state is not None)

    def close(self) -> None:
        """Stop the episodes that are played from Python, and close the game's state."""
        self._stopped.set()
        self.rest()

    def play(self, genomes: Array, seeds: Array) -> Array:
        """Play each genome on each seed, in this thread. Return (genomes, seeds, measures)."""
        measures = np.zeros((len(genomes), len(seeds), self.player.measures))
        self._fill(self.player, genomes, seeds, measures)
        return measures

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that our own agents are playing just now."""
        game = self.player.game
        out = np.zeros(game.measures)
        total = 0
        for state in list(self._watched_states.values()):
            game.measure(copy_record(state), self.player.tables, out)
            total += int(out[game.stats.index("steps")])
        return total

    def _play_safely(self, player: Player, genomes: Array, seeds: Array, timeout: float) -> Array:
        """As `play`, under the guard unless the player is trusted."""
        fill = functools.partial(self._fill, player)
        if not player.is_trusted:
            return self._guard.play(fill, player, genomes, seeds, timeout)
        measures = np.zeros((len(genomes), len(seeds), player.measures))
        fill(genomes, seeds, measures)
        return measures

    def _fill(self, player: Player, genomes: Array, seeds: Array, measures: Array) -> None:
        """Pick the loop, which writes into `measures` as each episode ends."""
        batch = Batch.of(player, genomes, seeds, measures)
        with self._borrowed_buffers() as (policy_state, state):
            if player.statistics.size:  # Its state holds those, and they change.
                policy_state = player.new_state()
            if not player.is_compiled:
                play_in_python(player, batch, policy_state, state, self._stopped)
            elif player.game.is_for_two:
                for rivals in rivals_of(player, seeds):
                    play_duels(player, batch, policy_state, state, rivals)
            elif isinstance(player, DirectPlayer):
                _play_side_by_side(player, batch, policy_state)
            else:
                with self._watching(state):
                    play_singly(player, batch, policy_state, state)

    def _free_buffers(self) -> list[_Buffers]:
        """Return the buffers that this thread may use.

        A state in Python stays with one thread, for it may hold a GL context or a database handle.
        """
        if not self.player.plain_parts:
            return self._shared_buffers
        buffers: list[_Buffers] = vars(self._per_thread).setdefault("buffers", [])
        return buffers

    @contextlib.contextmanager
    def _borrowed_buffers(self) -> Iterator[_Buffers]:
        """Borrow pooled buffers. After an error they are discarded."""
        free = self._free_buffers()
        try:
            buffers = free.pop()
        except IndexError:
            buffers = _Buffers(self.player.new_state(), self.player.game.new_states(1)[0])
        try:
            yield buffers
        except BaseException:
            self._close(buffers)
            raise
        free.append(buffers)

    def _close_states(self) -> None:
        """Close the states that this thread has played on from Python."""
        buffers = self._free_buffers()
        while buffers:
            self._close(buffers.pop())

    def _close(self, buffers: _Buffers) -> None:
        if self.player.game.close_state:
            self.player.game.close_state(buffers.state)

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


def _play_side_by_side(player: DirectPlayer, batch: Batch, policy_state: PolicyState) -> None:
    from evo.rollout import lane_loop, row_loop  # They import Numba, which takes a second.

    if lane_pass := player.net.lane_pass(player.observer.rows):
        lane_loop.play_in_lanes(player, batch, policy_state, lane_pass)
    else:
        row_loop.play_in_rows(player, batch, policy_state)


def _parts_of(batch: range, work: Episodes, cores: int) -> list[range]:
    """Cut a batch for the threads of one worker."""
    if not batch:
        return []
    seconds = work.core_seconds * len(batch) / len(work.numbers) / cores
    calls = batches.affordable_calls(seconds, cores, THREAD_CALL_SECONDS)
    most_genomes = max(_BATCH_BYTES // max(_GENE_BYTES * work.genomes.shape[1], 1), 1)
    return list(batches.cut(batch, len(work.seeds), cores, calls, most_genomes * len(work.seeds)))
