"""The agent that every game has: a legal move at random."""

import numpy as np

from games.contract import Agent, Array, Net, Record, new_record
from games.kernel import Kernel, kernel
from games.rng import draw, seed_agent


@kernel
def draw_values(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    for action in range(len(values)):
        values[action] = draw(memory) / 2.0**32


class RandomAgent(Agent):
    """Plays each legal action with the same chance."""

    name = "random"
    decide = draw_values
    start_episode = seed_agent

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.game.step, Kernel):  # Numba could not take such a game's state.
            vars(self)["decide"] = draw_values.function

    def new_memory(self) -> Record:
        # With `rng` alone, Numba would warn that it takes a game's state for this record.
        return new_record([("rng", np.uint64), ("agent", np.bool_)])
