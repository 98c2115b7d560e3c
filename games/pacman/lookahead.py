"""The observers that add to `senses` how long he can survive in each direction."""

import numpy as np

from games.core.contract import Array, Record, new_record
from games.core.settings import setting
from games.jit.kernel import trusted_kernel
from games.pacman import escape
from games.pacman.ghosts import direction_of
from games.pacman.maze import MAX_TILES
from games.pacman.rules import CLEARED, DIED, advance
from games.pacman.senses import COUNT, FEATURES, Senses, observe_senses
from games.pacman.state import SCENE

HORIZON = 16
MAX_HORIZON = 64
_MOST_STEPS = 2000  # Far more than corridors need. An open room has millions of ways to try.
_FIELDS = [
    ("horizon", np.int64),
    ("rng", np.uint64),  # stands in for the game's generator
    ("scenes", SCENE, MAX_HORIZON + 1),  # the scene at each depth of the search
    ("untried", np.uint8, MAX_HORIZON + 1),  # the moves still to try at each depth, as bits
    ("meals", np.uint8, MAX_HORIZON + 1),  # what he ate to get to each depth, to be put back
    ("food", np.uint8, MAX_TILES),
]


@trusted_kernel
def observe_lookahead(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    """Write the features of `Lookahead` for each move into `rows`, shape (4, at least 25)."""
    observe_senses(state, tables, memory, rows)
    memory.scenes[0] = state.scene
    for tile in range(np.uint32(tables.padded_tiles)):
        memory.food[tile] = state.food[tile]
    for action in range(4):
        move = tables.exits[state.scene.tile] & (1 << action)  # 0 at a wall.
        steps = _survival(tables, memory, move)
        rows[action, COUNT] = steps / memory.horizon
        rows[action, COUNT + 1] = steps == memory.horizon


@trusted_kernel
def _survival(tables: Record, memory: Record, first_moves: int) -> int:
    """Return the most steps that he can survive, up to the horizon, by a depth-first search.

    `first_moves` has a bit for each move that he may begin with. Clearing the level counts as
    surviving all the steps.
    """
    scenes = memory.scenes
    untried = memory.untried
    horizon = memory.horizon
    untried[0] = first_moves
    depth = most = 0
    budget = _MOST_STEPS
    while depth >= 0:
        moves = int(np.int64(untried[depth]))
        if moves == 0 or most == horizon or budget == 0:  # Go back a step, and put its meal back.
            if depth:
                memory.food[scenes[depth].tile] = memory.meals[depth]
            depth -= 1
            continue
        move = moves & -moves  # The lowest bit.
        untried[depth] = moves ^ move
        action = direction_of(move)
        depth += 1
        budget -= 1
        scenes[depth] = scenes[depth - 1]
        scene = scenes[depth]
        memory.meals[depth] = memory.food[tables.next[scene.tile, action]]
        memory.rng = depth
        outcome = advance(scene, memory.food, tables, action, rng=memory, noise=0)
        untried[depth] = 0 if outcome == DIED else tables.onward[scene.tile, action]
        survived = depth - (outcome == DIED)  # A fatal step does not count.
        most = horizon if outcome == CLEARED else max(most, survived)
    return most


class Lookahead(Senses):
    """The features of `Senses`, and how many steps he can survive after each move.

    It finds out by playing ahead on a copy of the game, with no ghost noise and a dummy generator.
    """

    name = "lookahead"
    observe = observe_lookahead

    @property
    def steps_ahead(self) -> int:
        """How many steps it plays ahead."""
        return HORIZON

    @property
    def features(self) -> tuple[str, ...]:
        steps = self.steps_ahead
        survival = f"(how many of the next {steps} steps he can survive, without reversing)"
        added = (f"{survival} / {steps}", f"he can survive all {steps}")
        return FEATURES + added

    @property
    def caveat(self) -> str:
        return "It simulates the ghosts' rules, which the hand-made agents do not."

    def new_memory(self) -> Record:
        memory = new_record([*_FIELDS, *escape.FIELDS])
        memory.horizon = self.steps_ahead
        return memory


class LongLookahead(Lookahead):
    """The features of `Lookahead`, with a horizon of your choice."""

    horizon: int = setting(32, low=1, high=MAX_HORIZON)
    """How many steps it plays ahead."""

    name = "long_lookahead"

    @property
    def steps_ahead(self) -> int:
        return self.horizon
