"""Plays and scores a player's episodes on a worker, by the fastest loop that fits it."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from evo.algorithms.recipes.nodes import HeldSurvivors
from evo.algorithms.recipes.recipe import Genomes, Recipe
from evo.backends.task import TaskError, WorkerContext
from evo.backends.threads import in_threads
from evo.policies.base import Player, PolicyState
from evo.policies.direct import DirectPlayer
from evo.rollout import batches
from evo.rollout.batches import Episodes, Played
from evo.rollout.compiled_step import Batch
from evo.rollout.faults import Guard
from evo.rollout.python_loop import play_in_python
from evo.rollout.stats import StatTable
from evo.rollout.sums import Sums
from games.core.contract import Array, Record, Stats, copy_record

if TYPE_CHECKING:  # The loops import Numba, which takes a second.
    from evo.rollout.gpu.rollout import GpuRollout
    from evo.rollout.queue import Loop, Queue

_COMPILE_SECONDS = 120
_making_gpu_rollout = threading.Lock()


class EpisodeFitness(Protocol):
    """From stats to a number for each episode: (genomes, episodes)."""

    def unchecked(self, stats: Stats) -> Array:
        """Return the numbers, NaN and infinity included."""

    def checked(self, values: Array, stats: Stats) -> Array:
        """Return what `unchecked` gave for these stats. Raise InputError unless it is finite."""


class _Buffers(NamedTuple):
    """What one thread plays on. They can be costly to build, so later calls use them again."""

    policy_state: PolicyState
    state: Record
    loop: "Loop | None"
    """For a compiled game of one player."""


class Rollout:
    """A backend's task, whose batches are ranges of `Episodes`. Several threads may call it.

    Args:
        player: What plays.
        scorer: A fitness function that looks at each episode alone, to be worked out here.
    """

    def __init__(self, player: Player, scorer: EpisodeFitness | None = None) -> None:
        self.player = player
        self._scorer = scorer
        self._stopped = threading.Event()
        self._guard = Guard(self._stopped, self._close_states)
        self._survivors = HeldSurvivors()
        self._shared_buffers: list[_Buffers] = []
        self._per_thread = threading.local()
        self._queues: dict[int, Queue] = {}
        self._watched_states: dict[int, Record] = {}
        self._on_gpus: GpuRollout | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.player, self._scorer)

    def prepare(self, context: WorkerContext) -> str:
        """Build the tables, and compile all that episodes call. Return a warning, or "".

        Playing no episodes compiles a loop, or loads it. The loop in Python needs a rehearsal.
        """
        no_genomes = np.zeros((0, self.player.genes))
        patient = WorkerContext(context.timeout + _COMPILE_SECONDS)
        self._play_safely(self.player, no_genomes, np.zeros(0), patient)
        if context.gpu is None:
            return self._guard.rehearse(self.player, context.timeout)
        self._gpus(context).play(self.player, Recipe.of(no_genomes), np.zeros(0), context)
        return self._gpus(context).take_warning()

    def run(self, batch: range, context: WorkerContext) -> Played:
        """Return the results of the episodes, as they are dealt. They use all the given cores."""
        genomes = self._survivors.completed(context.shared.genomes, context.shared.run)
        play = self._play_safely if context.gpu is None else self._gpus(context).play
        if context.gpu is None:
            genomes.parents.stored(context.cores)
        work: Episodes = context.shared._replace(genomes=genomes)
        player = self.player
        if work.statistics is not None:
            player = player.with_statistics(work.statistics)
        if work.opponents:
            player = player.also_facing(work.opponents)
        parts = [
            play(player, genomes.subset(work.order[rows]), work.seeds[seeds], context)
            for rows, seeds in batches.rectangles(batch, len(work.seeds))
        ]
        flat = [part.reshape(-1, player.measures) for part in parts]
        measures = flat[0] if len(flat) == 1 else np.concatenate(flat)
        return Played(
            measures=Sums.of(player.game, parts[0]) if work.wants_sums else measures,
            values=self._values(measures, checks=work.wants_sums),
            steps=int(measures[:, player.game.stats.index("steps")].sum()),
            skipped_steps=player.skipped_steps(measures) if context.gpu is None else 0,
            warning=self._on_gpus.take_warning() if self._on_gpus else "",
        )

    def _gpus(self, context: WorkerContext) -> "GpuRollout":
        from evo.rollout.gpu.rollout import GpuRollout

        patient = WorkerContext(context.timeout + _COMPILE_SECONDS)
        on_cpu = functools.partial(self._play_safely, context=patient)
        with _making_gpu_rollout:
            self._on_gpus = self._on_gpus or GpuRollout(self.player, on_cpu, self._stopped)
        return self._on_gpus

    def _values(self, measures: Array, checks: bool) -> Array | None:
        """Score some episodes. It `checks` them if the driver will lack the stats for that."""
        if self._scorer is None:
            return None
        # numpy takes short cuts for a single number, which can round differently. So it gets two.
        rows = measures if len(measures) > 1 else np.repeat(measures, 2, axis=0)
        stats = StatTable(self.player.game.stats, rows[None])
        values = self._scorer.unchecked(stats)
        return (self._scorer.checked(values, stats) if checks else values)[0, : len(measures)]

    def rest(self) -> None:
        """Close the game's state, and free a GPU's memory. A later batch takes them again."""
        if self._on_gpus:
            self._on_gpus.rest()
        self._guard.rest(waits=self.player.game.close_state is not None)

    def close(self) -> None:
        """Begin no more episodes, stop those in Python, and close the game's state."""
        self._stopped.set()
        for queue in list(self._queues.values()):
            queue.clear()
        self.rest()

    def play(self, genomes: Array, seeds: Array) -> Array:
        """Play each genome on each seed, in this thread. Return (genomes, seeds, measures)."""
        measures = np.zeros((len(genomes), len(seeds), self.player.measures))
        self._fill(self.player, 1, genomes, seeds, measures)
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

    def _play_safely(
        self, player: Player, genomes: Genomes, seeds: Array, context: WorkerContext
    ) -> Array:
        """As `play`, on the given cores, and under the guard unless the player is trusted."""
        fill = functools.partial(self._fill, player, context.cores)
        if not player.is_trusted:
            return self._guard.play(fill, player, genomes, seeds, context.timeout)
        measures = np.zeros((len(genomes), len(seeds), player.measures))
        fill(genomes, seeds, measures)
        return measures

    def _fill(
        self, player: Player, cores: int, genomes: Genomes, seeds: Array, measures: Array
    ) -> None:
        """Play, and write into `measures` as each episode ends."""
        batch = Batch.of(player, genomes, seeds, measures)
        if player.is_compiled:
            self._play_in_threads(player, cores, Recipe.of(genomes), batch)
            return
        with self._borrowed_buffers() as (policy_state, state, _):
            player.put_statistics(policy_state)
            play_in_python(player, genomes, batch, policy_state, state, self._stopped)

    def _play_in_threads(self, player: Player, cores: int, genomes: Recipe, batch: Batch) -> None:
        """Have each thread call a compiled loop once. They share out the episodes in there."""
        from evo.rollout.duel_loop import play_duels
        from evo.rollout.queue import Queue

        threads = max(min(cores, len(genomes) * len(batch.seeds)), 1)
        queue = Queue.of(genomes, len(batch.seeds), threads, passes=len(player.opponents) + 1)

        def play(_: int) -> None:
            with self._borrowed_buffers() as (policy_state, state, loop):
                player.put_statistics(policy_state)
                try:
                    if loop is None:
                        play_duels(player, batch, queue, policy_state, state)
                    else:
                        with self._watching(state):
                            loop(batch, queue)
                except BaseException:
                    queue.clear()
                    raise

        self._queues[id(queue)] = queue
        try:
            in_threads(threads, play)
        finally:
            del self._queues[id(queue)]
        if self._stopped.is_set():
            raise TaskError("The run has ended.")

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
            buffers = _new_buffers(self.player)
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
        if self.player.is_trusted and not isinstance(self.player, DirectPlayer):
            self.player.game.reset(state, self.player.tables, 0)
            self._watched_states[id(state)] = state
        try:
            yield
        finally:
            self._watched_states.pop(id(state), None)


def _new_buffers(player: Player) -> _Buffers:
    """Make a thread's buffers, and pick its loop."""
    policy_state, state = player.new_state(), player.game.new_states(1)[0]
    if not player.is_compiled or player.game.is_for_two:
        return _Buffers(policy_state, state, None)
    from evo.rollout.lane_loop import lane_loop
    from evo.rollout.row_loop import row_loop
    from evo.rollout.single_loop import single_loop

    if not isinstance(player, DirectPlayer):
        loop = single_loop(player, policy_state, state)
    elif lane_pass := player.bare_net.lane_pass(player.observer.rows):
        loop = lane_loop(player, policy_state, lane_pass)
    else:
        loop = row_loop(player, policy_state)
    return _Buffers(policy_state, state, loop)
