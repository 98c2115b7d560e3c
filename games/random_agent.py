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


def _draw_continuous(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    values[:] = np.arctanh([(draw(memory) + 0.5) / 2.0**31 - 1 for _ in values])


class RandomAgent(Agent):
    """Plays each legal action with the same chance. Of a continuous one, the tanh is uniform."""

    name = "random"
    decide = draw_values
    start_episode = seed_agent

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.game.continuous:
            vars(self)["decide"] = _draw_continuous
        elif not isinstance(self.game.step, Kernel):  # Numba could not take such a game's state.
            vars(self)["decide"] = draw_values.function

    def new_memory(self) -> Record:
        # With `rng` alone, Numba would warn that it takes a game's state for this record.
        return new_record([("rng", np.uint64), ("agent", np.bool_)])
