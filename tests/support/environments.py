"""Small Gymnasium environments that return what a test tells them to."""

import os
import threading
import time
import uuid
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

from games.gym import Gym

FOUR = spaces.Box(-1, 1, (4,))
TWO = spaces.Discrete(2)


class Scripted(gymnasium.Env):
    """Always gives the same observation and info. An episode has three steps."""

    def __init__(self, space=FOUR, seen=(0, 0, 0, 0), actions=TWO, info=(), reward=lambda _: 1.0):
        self.observation_space, self.action_space = space, actions
        self.seen, self.info, self.reward = seen, dict(info), reward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.seen, self.info

    def step(self, action):
        self.steps += 1
        return self.seen, self.reward(action), self.steps == 3, False, self.info


class Logged(Scripted):
    """Writes each call, with its process and thread, to a file of its own in `folder`."""

    def __init__(self, folder, trouble=None):
        super().__init__()
        self.file, self.trouble = Path(folder) / f"{uuid.uuid4()}.log", trouble
        self.note("make")

    def note(self, call):
        with self.file.open("a") as file:
            print(call, f"{os.getpid()}/{threading.get_native_id()}", file=file)

    def reset(self, *, seed=None, options=None):
        self.note("reset")
        self.is_real = seed > 100  # A rehearsal has low seeds.
        return super().reset(seed=seed)

    def step(self, action):
        self.note("step")
        if self.is_real and self.trouble == "error":
            raise RuntimeError("The simulator broke.")
        while self.is_real and self.trouble == "hang":
            time.sleep(0.01)
        if self.is_real and self.trouble == "endless":
            time.sleep(0.01)
            self.steps = 0
        return super().step(action)

    def close(self):
        self.note("close")


def game_of(make):
    """Return the game whose environments `make()` makes."""
    return type("Made", (Gym,), {"make": lambda self: make()})


def assert_each_closed_in_its_thread(folder):
    """Check the files of `Logged`, and return how many there are."""
    logs = [np.loadtxt(file, str, ndmin=2) for file in Path(folder).glob("*.log")]
    for log in logs:
        calls, threads = log.T.tolist()
        assert (calls[-1], calls.count("close"), len(set(threads))) == ("close", 1, 1)
    assert logs
    return len(logs)
