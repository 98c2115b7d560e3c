"""A Gymnasium observation as one row of numbers, scaled if asked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.contract import Array, Observer, Record
from games.errors import InputError
from games.gym.checks import checked_numbers, observation_check
from games.moves import legal_moves
from games.random_agent import RandomAgent
from games.settings import setting

_SAMPLE_STEPS, _SAMPLE_EPISODES = 5000, 100


class Flat(Observer):
    """The observation as `gymnasium.spaces.flatten` gives it: a discrete one is one-hot.

    With `scale`, each entry becomes (x − mean) / std. Both are measured once, in random play on
    training seeds. From then on they are settings, and are saved as all settings are.
    """

    scale: bool = False
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = setting((), above=0)

    name = "flat"

    def __post_init__(self) -> None:
        super().__post_init__()
        from gymnasium import spaces

        space = self.game.observation_space
        if not space.is_np_flattenable:
            raise InputError(f"The observation space {space} has no fixed size. Wrap it in one.")
        self._size, self._is_box = spaces.flatdim(space), isinstance(space, spaces.Box)
        self._shape, self._check = space.shape, observation_check(space)
        if self.scale and not (self.mean or self.std):
            self.mean, self.std = self._measure()
        if self.scale and len(self.mean) == len(self.std) != self._size:
            raise InputError(
                f"observer.mean and observer.std are for {len(self.mean)} inputs, but the "
                f"environment has {self._size}. A saved genome keeps the scaling that it was "
                "evolved with: if the environment has changed since, start a new run."
            )
        if {len(self.mean), len(self.std)} != {self._size if self.scale else 0}:
            raise InputError(
                f"observer.mean and observer.std need observer.scale=true, and {self._size} "
                "numbers each. A saved genome keeps the scaling that it was evolved with."
            )
        self._mean, self._std = np.array(self.mean), np.array(self.std)

    @property
    def features(self) -> tuple[str, ...]:
        names = [f"observation[{index}]" for index in range(self._size)]
        scaled = zip(names, self.mean, self.std, strict=False)
        return tuple([f"({name} - {mean}) / {std}" for name, mean, std in scaled] or names)

    @property
    def usage(self) -> str:
        return str(self.game.controls.usage)

    def observe(self, state: Record, tables: Record, memory: Record, rows: Array) -> None:
        rows[0] = self._inputs(state.observation)

    def act(self, forward: Callable[[Array], Array], observation: Any) -> Any:
        outputs = forward(self._inputs(observation)).astype(np.float64)
        return self.game.controls.decode(outputs if self.game.continuous else outputs.argmax())

    def _inputs(self, observation: Any) -> Array:
        flat = self._flatten(observation)
        return (flat - self._mean) / self._std if self.scale else flat

    def _flatten(self, observation: Any) -> Array:
        if self._is_box:
            return checked_numbers(observation, self._shape, "observation").ravel()
        from gymnasium import spaces

        self._check(observation)
        return np.asarray(spaces.flatten(self.game.observation_space, observation))

    def _measure(self) -> tuple[tuple[float, ...], ...]:
        """Return the mean and the standard deviation of each input, in random play."""
        state = self.game.new_states(1)[0]
        try:
            return self._measure_on(state)
        finally:
            self.game.close_state(state)

    def _measure_on(self, state: Record) -> tuple[tuple[float, ...], ...]:
        game = self.game
        agent: Any = RandomAgent(game=game)
        memory = agent.new_memory()
        values = np.zeros(len(game.actions))
        count, mean, squares = 0, np.zeros(self._size), np.zeros(self._size)
        for seed in range(_SAMPLE_EPISODES):
            game.reset(state, None, seed)
            agent.start_episode(memory, seed)
            alive = True
            while alive and count < _SAMPLE_STEPS:  # Welford's running variance
                count += 1
                seen = self._flatten(state.observation)
                change = seen - mean
                mean += change / count
                squares += change * (seen - mean)
                agent.decide(state, None, None, None, memory, values)
                choice = np.argmax(values * legal_moves(game, state, None))
                alive = game.step(state, None, values if game.continuous else choice)
        std = np.sqrt(squares / count)
        columns = (mean, np.where(std > 1e-6, std, 1))
        return tuple(tuple(float(f"{value:.5g}") for value in column) for column in columns)
