"""What evolving costs beside an environment's own steps, on one core. It needs the extra `mujoco`.

python -m experiments.step_cost

The bare loop plays the very actions of the run, which are recorded beforehand. The run's time has
everything from one generation to a later one: the net, the checks, ARS, validation and saving.
"""

import tempfile
import time
from typing import Any, ClassVar

import gymnasium
import numpy as np

import evo
from experiments.timing import pin
from games.core.contract import Record
from games.gym import Gym

_FIRST, _LAST = 10, 20
"""The generations after which the clock starts and stops."""
_ROUNDS = 9
_KEYS: dict[str, Any] = {"experiment": "hopper", "workers": 1, "generations": _LAST + 1}


class Recording(Gym):
    """Keeps each episode's seed and actions."""

    episodes: ClassVar[list[tuple[int, list[Any]]]] = []

    def reset(self, state: Record, tables: Record, seed: int) -> None:
        self.episodes.append((int(seed), []))
        super().reset(state, tables, seed)

    def step(self, state: Record, tables: Record, action: Any) -> bool:
        self.episodes[-1][1].append(self.controls.decode(action))
        return super().step(state, tables, action)


def evolve(**keys: Any) -> float:
    """Return the processor's seconds for the timed generations."""
    began = seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for generation in evo.iterate(**_KEYS, **keys, out=folder, test={"episodes": 0}):
            if generation.index == _FIRST:
                if keys:
                    del Recording.episodes[:-1]
                began = time.process_time()
            if generation.index == _LAST:
                seconds = time.process_time() - began
    return seconds


def bare_loop(environment: Any) -> float:
    """Return the processor's seconds for the recorded episodes."""
    began = time.process_time()
    for seed, actions in Recording.episodes:
        environment.reset(seed=seed)
        for action in actions:
            environment.step(action)
    return time.process_time() - began


def main() -> None:
    pin(0)
    evolve(game={"name": Recording, "id": "Hopper-v5", "info": ["reward_survive"]})
    environment = gymnasium.make("Hopper-v5")
    shares = [bare_loop(environment) / evolve() for _ in range(_ROUNDS)]
    low, median, high = np.quantile(shares, [0, 0.5, 1])
    steps = sum(len(actions) for _, actions in Recording.episodes)
    print(f"Over {steps:,} steps, evolving has {median:.0%} of a bare loop's rate.")
    print(f"The {_ROUNDS} rounds went from {low:.0%} to {high:.0%}.")


if __name__ == "__main__":
    main()
