"""Records a teacher's games as rows of features with labels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evo.play.choice import best_action
from evo.store.policy import Policy
from games.contract import Array, Lesson, Record, new_record
from games.kernel import Function, link
from games.rng import draw, random_below


class Recording(NamedTuple):
    """A row for each move."""

    games: Array
    """(rows,): which game it is from."""
    features: Array
    """float32 (rows, features)."""
    labels: Array
    """float32 (rows,)."""


def record(
    teacher: Policy,
    lesson: Lesson,
    seeds: Array,
    explore: float,
    moves: int,
    progress: Callable[[int], None],
) -> Recording:
    """Record up to `moves` moves of each episode. A share `explore` of them is made at random."""
    player, pupil = teacher.player, lesson.observer(game=lesson.game)
    game, agent, observer = player.game, player.agent, None if player.agent else player.observer
    thinking = (agent.decide, agent.start_genome, agent.start_episode) if agent else (None,) * 3
    seeing = (observer.observe, observer.allowed) if observer else (None, None)
    play = link(
        _recorder,
        *(game.reset, game.step, game.legal, lesson.prepare, lesson.label, pupil.observe),
        *(*thinking, *seeing, agent is not None, player.net is not None, seeing[1] is not None),
    )
    net, carried = player.new_net(), player.net.carried if player.net else 0
    work = (
        *(
            game.new_states(1)[0],
            player.tables,
            lesson.new_memory(),
            new_record([("rng", np.uint64), ("recorder", np.int8)]),
        ),
        *(np.array(teacher.genome), net, player.params(teacher.genome), player.new_memory()),
        *(np.zeros(len(game.actions)), player.rows_in(net), carried, pupil.new_memory()),
        np.zeros((pupil.rows, len(pupil.features)), np.float32),
    )
    table, tables = np.zeros((moves, len(pupil.features) + 1), np.float32), []
    for seed in seeds.tolist():
        tables.append(table[: play(seed, explore, table, *work)].copy())
        progress(1)
    rows = np.concatenate(tables)
    games = np.repeat(np.arange(len(tables)), [len(part) for part in tables])
    return Recording(games, rows[:, :-1], rows[:, -1])


def _recorder(
    reset: Function,
    step: Function,
    legal: Function,
    prepare: Function,
    label: Function,
    describe: Function,
    decide: Function,
    start_genome: Function,
    start_episode: Function,
    observe: Function,
    allowed: Function,
    has_agent: bool,
    has_net: bool,
    narrowed: bool,
) -> Function:
    """Build the loop that records one episode into `table`, and returns how many rows it wrote."""
    from evo.nets.packed import carry_over, pack, weigh

    def recorder(
        seed: int,
        explore: float,
        table: Array,
        state: Record,
        tables: Record,
        lesson: Record,
        dice: Record,
        genome: Array,
        net: Any,
        params: Array,
        memory: Record,
        values: Array,
        rows: Array,
        carried: int,
        pupil: Record,
        features: Array,
    ) -> int:
        reset(state, tables, seed)
        prepare(state, tables, lesson)
        dice.rng = seed + (1 << 62)
        if has_net:
            net.inputs[:] = 0
            pack(net, genome)
        if has_agent:
            start_genome(memory)
            start_episode(memory, seed)
        for count in range(len(table)):
            if has_agent:
                decide(state, tables, net, params, memory, values)
            else:
                observe(state, tables, memory, rows)
                weigh(net, len(rows), values)
            mask = allowed(state, tables, memory) if narrowed else legal(state, tables)
            action = best_action(values, len(values), mask)
            if draw(dice) < explore * 2.0**32:
                action = random_below(dice, len(values))
                while not legal(state, tables) >> action & 1:
                    action = random_below(dice, len(values))
            if not has_agent:
                carry_over(net, len(rows), carried, action)

            describe(state, tables, pupil, features)
            for index in range(features.shape[1]):
                table[count, index] = features[action, index]
            table[count, -1] = label(state, tables, action)
            if not step(state, tables, action):
                return count + 1
        return len(table)

    return recorder
