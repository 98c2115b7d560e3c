"""Compiled Snake states, set up by hand or played beside the plain version."""

import random

import numpy as np

from games.snake import Snake, rules
from tests.support.plain_snake import PlainSnake

HEADINGS = {(0, -1): rules.NORTH, (1, 0): rules.EAST, (0, 1): rules.SOUTH, (-1, 0): rules.WEST}


def position(game, body, fruit):
    """Return a state with the snake on `body`, head first."""
    state = game.new_states(1)[0]
    game.reset(state, game.tables(), 0)
    state.grid[state.grid != rules.WALL] = rules.EMPTY
    for behind, cell in enumerate(body):
        state.trail[-behind] = rules.cell_at(*cell)
        state.grid[rules.cell_at(*cell)] = rules.BODY
    state.head, state.length, state.fruit = (
        rules.cell_at(*body[0]),
        len(body),
        rules.cell_at(*fruit),
    )
    state.grid[state.fruit] = rules.FRUIT
    state.heading = HEADINGS[body[0][0] - body[1][0], body[0][1] - body[1][1]]
    return state


def stats_of(game, state):
    out = np.zeros(len(game.stats))
    game.measure(state, game.tables(), out)
    return dict(zip(game.stats, out, strict=True))


def look(observer, state):
    rows = np.zeros((observer.rows, len(observer.features)), np.float32)
    if "memory_of_tests" not in vars(observer):  # It takes far longer to build than to look.
        vars(observer)["memory_of_tests"] = observer.new_memory()
    observer.observe(state, observer.game.tables(), observer.memory_of_tests, rows)
    return rows


def careful_move(plain, chooser):
    """Mostly head for the fruit and stay alive, so that games get long and end in every way."""
    safe = [action for action in range(3) if plain.is_safe(action)]
    if not safe or chooser.random() < 0.01:
        return chooser.randrange(3)
    if chooser.random() < 0.3:
        return chooser.choice(safe)
    return min(safe, key=lambda a: np.abs(np.subtract(plain.target(a), plain.fruit)).sum())


def side_by_side(seed, size, hunger, move=careful_move):
    """Play both versions. Yield (game, state, plain) at the start and after every step."""
    game, plain = Snake(size=size, hunger=hunger), PlainSnake(seed, size, hunger)
    tables, state, chooser = game.tables(), game.new_states(1)[0], random.Random(seed)
    game.reset(state, tables, seed)
    yield game, state, plain
    while plain.ending is None:
        action = move(plain, chooser)
        assert game.step(state, tables, action) == plain.step(action)
        yield game, state, plain
