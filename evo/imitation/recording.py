"""Records a teacher's games as rows of features with labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, compiled_step, new_slots
from evo.store.policy import Policy
from games.core.contract import Array, Lesson, Record, new_record
from games.core.moves import move_finder
from games.core.rng import draw, random_below
from games.jit.kernel import Function, link


class Recording(NamedTuple):
    """A row for each move."""

    games: Array
    """(rows,): which game it is from."""
    features: Array
    """float32 (rows, features)."""
    labels: Array
    """float32 (rows,)."""


class _Buffers(NamedTuple):
    """All that the recorder works with, beside the game's state and the teacher's."""

    table: Array
    """float32 (most moves, features + 1): each played move's features, and then its label."""
    features: Array
    """float32 (actions, features): what the pupil sees of each move."""
    pupil_memory: Record
    lesson_memory: Record
    rng: Record
    explore: float


_EXPLORE_STREAM = 1 << 62  # Added to a seed, it keeps these draws apart from all others.


def record(
    teacher: Policy,
    lesson: Lesson,
    seeds: Array,
    *,
    explore: float,
    moves: int,
    progress: Callable[[int], None],
) -> Recording:
    """Record up to `moves` moves of each episode. A share `explore` of them is made at random."""
    player = teacher.player
    pupil = lesson.observer(game=lesson.game)
    buffers = _Buffers(
        table=np.zeros((moves, len(pupil.features) + 1), np.float32),
        features=np.zeros((pupil.rows, len(pupil.features)), np.float32),
        pupil_memory=pupil.new_memory(),
        lesson_memory=lesson.new_memory(),
        # With `rng` alone, Numba would warn that it takes a game's state for this record.
        rng=new_record([("rng", np.uint64), ("recorder", np.int8)]),
        explore=float(explore),
    )
    policy_state = player.new_state()
    state = player.game.new_states(1)[0]
    slot = new_slots(player, 1)[0]
    record_episode = _recorder(player, lesson, pupil.observe)

    tables = []
    for seed in seeds:
        genome = np.array(teacher.genome, np.float32)
        batch = Batch.for_one_genome(player, genome, np.array([seed]))
        count = record_episode(batch, genome, policy_state, state, slot, buffers)
        tables.append(buffers.table[:count].copy())
        progress(1)
    rows = np.concatenate(tables)
    games = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return Recording(games, rows[:, :-1], rows[:, -1])


def _recorder(player: Player, lesson: Lesson, pupil_observe: Function) -> Function:
    """Build the loop that records one episode into the table, and returns its number of moves."""
    begin, _, decide, advance = compiled_step(player)
    load, start, _, remember = player.functions
    find_legal = move_finder(player.game)
    prepare, label = lesson.prepare, lesson.label

    @link
    def record_episode(
        batch: Batch,
        genome: Array,
        policy_state: PolicyState,
        state: Record,
        slot: Record,
        buffers: _Buffers,
    ) -> int:
        seed = int(np.int64(batch.seeds[0]))
        load(policy_state, genome, batch.params[0])
        begin(batch, state, slot, 0, 0)
        prepare(state, batch.tables, buffers.lesson_memory)
        start(policy_state, seed)
        buffers.rng.rng = seed + _EXPLORE_STREAM
        for move in range(len(buffers.table)):
            decide(batch, state, slot, policy_state)
            if draw(buffers.rng) < buffers.explore * 2.0**32:
                find_legal(state, batch.tables, None, slot.legal[:])
                slot.action = random_below(buffers.rng, len(slot.legal))
                while not slot.legal[slot.action]:
                    slot.action = random_below(buffers.rng, len(slot.legal))
            remember(policy_state, slot.action)

            pupil_observe(state, batch.tables, buffers.pupil_memory, buffers.features)
            for feature in range(buffers.features.shape[1]):
                buffers.table[move, feature] = buffers.features[slot.action, feature]
            buffers.table[move, -1] = label(state, batch.tables, slot.action)
            if not advance(batch, state, slot):
                return move + 1
        return len(buffers.table)

    return record_episode
