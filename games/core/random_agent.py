"""The agent that every game has: a legal move at random."""

import numpy as np

from games.core.contract import Agent, Array, Net, Record, new_record
from games.core.rng import draw, seed_agent
from games.jit.kernel import Kernel, trusted_kernel


@trusted_kernel
def draw_values(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    """Give each action a random value from 0 to 1, so that each legal one is as likely to win."""
    for action in range(len(values)):
        values[action] = draw(memory) / 2.0**32


def _draw_continuous(
    state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
) -> None:
    """Give each output a random value whose tanh is uniform between −1 and 1."""
    uniform = [(draw(memory) + 0.5) / 2.0**31 - 1 for _ in values]
    values[:] = np.arctanh(uniform)


class RandomAgent(Agent):
    """Plays each legal action with the same chance.

    In a continuous game, it gives outputs whose tanh is uniform between −1 and 1.
    """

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
        """Build the record that holds the agent's own generator."""
        # The field `agent` is never read. With `rng` alone, Numba would warn that it converts a
        # game's state to this record.
        return new_record([("rng", np.uint64), ("agent", np.bool_)])
