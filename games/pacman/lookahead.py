"""The `lookahead` observer: `senses`, and how long he can survive in each direction."""

import numpy as np

from games.contract import Array, Record, new_record
from games.kernel import kernel
from games.pacman import escape
from games.pacman.ghosts import direction_of
from games.pacman.maze import MAX_TILES
from games.pacman.rules import CLEARED, DIED, advance
from games.pacman.senses import COUNT, FEATURES, Senses, observe_senses
from games.pacman.state import SCENE

HORIZON = 16
_MOST_STEPS = 2000  # Far more than corridors need. An open room has millions of ways to try.
_FIELDS = [
    ("rng", np.uint64),  # stands in for the game's generator
    ("scenes", SCENE, HORIZON + 1),
    ("untried", np.uint8, HORIZON + 1),
    ("meals", np.uint8, HORIZON + 1),
    ("food", np.uint8, MAX_TILES),
]


@kernel
def observe_lookahead(state: Record, tables: Record, memory: Record, rows: Array) -> None:
    observe_senses(state, tables, memory, rows)
    memory.scenes[0] = state.scene
    for tile in range(np.uint32(tables.padded_tiles)):
        memory.food[tile] = state.food[tile]
    for action in range(4):
        steps = _survival(tables, memory, tables.exits[state.scene.tile] & 1 << action)
        rows[action, COUNT], rows[action, COUNT + 1] = steps / HORIZON, steps == HORIZON


@kernel
def _survival(tables: Record, memory: Record, first_moves: int) -> int:
    """Search depth-first for the most steps that he survives. Clearing the level counts as all."""
    scenes, untried = memory.scenes, memory.untried
    untried[0], depth, most, budget = first_moves, 0, 0, _MOST_STEPS
    while depth >= 0:
        moves = int(np.int64(untried[depth]))
        if moves == 0 or most == HORIZON or budget == 0:
            if depth:
                memory.food[scenes[depth].tile] = memory.meals[depth]
            depth -= 1
            continue
        move = moves & -moves
        untried[depth], action = moves ^ move, direction_of(move)
        depth, budget = depth + 1, budget - 1
        scenes[depth] = scenes[depth - 1]
        scene = scenes[depth]
        memory.meals[depth], memory.rng = memory.food[tables.next[scene.tile, action]], depth
        outcome = advance(scene, memory.food, tables, action, memory, 0)
        untried[depth] = 0 if outcome == DIED else tables.onward[scene.tile, action]
        most = HORIZON if outcome == CLEARED else max(most, depth - (outcome == DIED))
    return most


class Lookahead(Senses):
    """Plays on, on a copy of the game with no ghost noise and a dummy generator."""

    name = "lookahead"
    observe = observe_lookahead

    @property
    def features(self) -> tuple[str, ...]:
        survival = f"(how many of the next {HORIZON} steps he can survive, without reversing)"
        return *FEATURES, f"{survival} / {HORIZON}", f"he can survive all {HORIZON}"

    @property
    def caveat(self) -> str:
        return "It simulates the ghosts' rules, which the hand-made agents do not."

    def new_memory(self) -> Record:
        return new_record([*_FIELDS, *escape.FIELDS])
