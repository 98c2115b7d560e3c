"""A toy game with every kind of part that the contract has to take.

Take 1 to 3 of 12 stones, each worth a random amount, but never the same number twice running.
The last stone of each handful is scored.
"""

import random

import numpy as np

from games import Agent, Game, Observer, kernel, new_record, setting
from games.core.rng import random_below

STONES = 12
FIELDS = [
    ("rng", "u8"),
    ("taken", "i8"),
    ("last", "i8"),
    ("score", "i8"),
    ("steps", "i8"),
    ("worth", "i8", 16),
]


@kernel
def reset(state, tables, seed):
    state.rng, state.taken, state.last, state.score, state.steps = seed, 0, -1, 0, 0
    for stone in range(16):
        state.worth[stone] = random_below(state, 19) - 9


@kernel
def legal(state, tables):
    return 7 if state.last < 0 else 7 & ~(1 << state.last)


@kernel
def step(state, tables, action):
    state.score += state.worth[state.taken + action] - 1000 * (action == state.last)
    state.taken += action + 1
    state.last = action
    state.steps += 1
    return state.taken < STONES


@kernel
def measure(state, tables, out):
    out[0], out[1] = state.score, state.steps


@kernel
def observe_next(state, tables, memory, rows):
    for action in range(3):
        rows[0, action] = state.worth[state.taken + action]


@kernel
def observe_each(state, tables, memory, rows):
    for action in range(3):
        rows[action, 0] = state.worth[state.taken + action]
        rows[action, 1] = action


@kernel
def never_three(state, tables, memory):
    return legal(state, tables) & 3


@kernel
def best_total(stack, tables, level, depth, discount, action):
    stack[level + 1] = stack[level]
    child = stack[level + 1]
    alive = step(child, tables, action)
    gain, best = child.score - stack[level].score, -np.inf
    if not alive or level + 1 == depth:
        return float(gain)
    for reply in range(3):
        if legal(child, tables) >> reply & 1:
            best = max(best, best_total(stack, tables, level + 1, depth, discount, reply))
    return gain + discount * best


@kernel
def search(state, tables, net, params, memory, values):
    memory.stack[0] = state
    for action in range(3):
        values[action] = best_total(memory.stack, tables, 0, memory.depth, params[0], action)


@kernel
def ask_net(state, tables, net, params, memory, values):
    observe_each(state, tables, memory, net.inputs)
    net.forward(3)
    for action in range(3):
        values[action] = net.outputs[action, 0]


class Next(Observer):
    name, features, observe = "next", ("one", "two", "three"), observe_next


class Each(Observer):
    name, features, observe, per_move = "each", ("worth", "move"), observe_each, True


class Modest(Each):
    name, allowed = "modest", never_three


class AskNet(Agent):
    decide = ask_net


class Asked(Each):
    name, agent = "asked", AskNet


class Search(Agent):
    depth: int = setting(12, low=1, high=12)
    discount: float = setting(1.0, tune=0.5)
    name, decide = "search", search

    def new_memory(self):
        memory = new_record([("depth", "i8"), ("stack", np.dtype(FIELDS, align=True), 13)])
        memory.depth = self.depth
        return memory


class Stones(Game):
    name, actions, state_fields = "stones", ("one", "two", "three"), FIELDS
    observers, agents = (Next, Each, Modest, Asked), (Search,)
    reset, step, legal, measure = reset, step, legal, measure


class PlainNext(Next):
    def observe(self, state, tables, memory, rows):
        rows[0, :3] = state.worth[state.taken : state.taken + 3]


class PlainStones(Game):
    """The same kind of game, with no kernel and no record."""

    name, actions, observers = "plain_stones", Stones.actions, (PlainNext,)

    def reset(self, state, tables, seed):
        state.rng = random.Random(seed)
        state.worth = [state.rng.randint(-9, 9) for _ in range(16)]
        state.taken, state.last, state.score, state.steps = 0, -1, 0, 0

    def step(self, state, tables, action):
        return step.function(state, tables, action)

    def legal(self, state, tables):
        return legal.function(state, tables)

    def measure(self, state, tables, out):
        out[:] = state.score, state.steps
