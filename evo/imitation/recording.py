"""Records a teacher's games as rows of features with labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.policies.base import Head, Player
from evo.rollout.compiled_step import Batch, compiled_step, new_seats
from evo.store.policy import Policy
from games.contract import Array, Lesson, Record, new_record
from games.kernel import Function, link
from games.moves import move_finder
from games.rng import draw, random_below


class Recording(NamedTuple):
    """A row for each move."""

    games: Array
    """(rows,): which game it is from."""
    features: Array
    """float32 (rows, features)."""
    labels: Array
    """float32 (rows,)."""


class _Desk(NamedTuple):
    """All that the recorder works with, beside the teacher's own head and state."""

    table: Array
    """float32 (most moves, features + 1): each played move's features, and then its label."""
    features: Array
    """float32 (actions, features): what the pupil sees of each move."""
    pupil_memory: Record
    lesson_memory: Record
    dice: Record
    explore: float


_DICE_STREAM = 1 << 62  # Added to a seed, it sets the dice apart from the game's and an agent's.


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
    desk = _Desk(
        table=np.zeros((moves, len(pupil.features) + 1), np.float32),
        features=np.zeros((pupil.rows, len(pupil.features)), np.float32),
        pupil_memory=pupil.new_memory(),
        lesson_memory=lesson.new_memory(),
        # With `rng` alone, Numba would warn that it takes a game's state for this record.
        dice=new_record([("rng", np.uint64), ("recorder", np.int8)]),
        explore=float(explore),
    )
    head = player.new_head()
    state = player.game.new_states(1)[0]
    seat = new_seats(player, 1)[0]
    record_episode = _recorder(player, lesson, pupil.observe)

    tables = []
    for seed in seeds:
        batch = Batch.for_one_genome(player, teacher.genome, np.array([seed]))
        count = record_episode(batch, head, state, seat, desk)
        tables.append(desk.table[:count].copy())
        progress(1)
    rows = np.concatenate(tables)
    games = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return Recording(games, rows[:, :-1], rows[:, -1])


def _recorder(player: Player, lesson: Lesson, pupil_observe: Function) -> Function:
    """Build the loop that records one episode into the table, and returns its number of moves."""
    begin, _, decide, advance = compiled_step(player)
    load, start, _, remember = player.mind
    find_legal = move_finder(player.game)
    prepare, label = lesson.prepare, lesson.label

    @link
    def record_episode(batch: Batch, head: Head, state: Record, seat: Record, desk: _Desk) -> int:
        seed = int(np.int64(batch.seeds[0]))
        load(head, batch.genomes[0], batch.params[0])
        begin(batch, state, seat, 0, 0)
        prepare(state, batch.tables, desk.lesson_memory)
        start(head, seed)
        desk.dice.rng = seed + _DICE_STREAM
        for move in range(len(desk.table)):
            decide(batch, state, seat, head)
            if draw(desk.dice) < desk.explore * 2.0**32:
                find_legal(state, batch.tables, None, seat.legal[:])
                seat.action = random_below(desk.dice, len(seat.legal))
                while not seat.legal[seat.action]:
                    seat.action = random_below(desk.dice, len(seat.legal))
            remember(head, seat.action)

            pupil_observe(state, batch.tables, desk.pupil_memory, desk.features)
            for feature in range(desk.features.shape[1]):
                desk.table[move, feature] = desk.features[seat.action, feature]
            desk.table[move, -1] = label(state, batch.tables, seat.action)
            if not advance(batch, state, seat):
                return move + 1
        return len(desk.table)

    return record_episode
