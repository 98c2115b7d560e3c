"""The agent that every game has: a legal move at random."""

import numpy as np

from games.contract import Agent, Array, Net, Record, new_record
from games.kernel import kernel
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

    def new_memory(self) -> Record:
        return new_record([("rng", np.uint64)])
