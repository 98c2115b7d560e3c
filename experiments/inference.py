"""The time of one call of a trained net, by each interface. It needs onnx and onnxruntime.

python -m experiments.inference

`Policy.forward`, `Policy.act`, onnxruntime and an exported Python file take turns on one core.
A second table says what skipping zeros gains in play.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It is read when numpy is imported.

import copy
import dataclasses
import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from gymnasium import Env, spaces

import evo
from evo.exports.onnx_model import to_onnx
from evo.exports.python_module import to_python
from evo.nets.base import Workspace
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import training_seeds
from evo.training.plan import plan_run
from experiments.tables import print_header, print_row, typed
from experiments.timing import pin, take_turns
from games.core.contract import Array
from games.gym import Gym
from games.jit.kernel import link

_TURN_SECONDS = 0.02
_BATCH = 1000


class HumanoidSpaces(Gym):
    """The 348 inputs and 17 outputs of Humanoid-v5, without MuJoCo. It is never played."""

    def make(self) -> Any:
        environment: Any = Env()
        environment.observation_space = spaces.Box(-np.inf, np.inf, (348,), np.float64)
        environment.action_space = spaces.Box(-0.4, 0.4, (17,), np.float32)
        return environment


_HUMANOID = {"game": HumanoidSpaces, "net.hidden": [256, 256]}
_SCALE = {"scale": True, "mean": [0.5] * 348, "std": [0.3] * 348}
_DEEP = {"name": "conv", "channels": [16, 32], "hidden": [64]}
NETS: dict[str, dict[str, Any]] = {
    "Humanoid's spaces, 256×256": _HUMANOID | {"observer.scale": False},
    "The same, `observer.scale=true`": _HUMANOID | {"observer": _SCALE},
    "CartPole": {"game": "gym"},
    "FrozenLake, one-hot": {"game": "gym", "game.id": "FrozenLake-v1"},
    "Classic Snake": {"game": "snake"},
    "Snake, NEAT": {"game": "snake", "algo": "neat"},
    "Snake 10×10, 16 and 32 maps": {"game": "snake", "game.size": 10, "net": _DEEP},
    "2048, 4-tuples": {"game": "2048", "net": "tuples", "net.length": 4},
}
BOARDS: list[dict[str, Any]] = [
    {"game": game, "observer": "grid", "net": net}
    for game in ("snake", "2048", "pacman")
    for net in ("feedforward", "conv")
]


def policy_of(keys: dict[str, Any]) -> evo.Policy:
    """Return a policy with random weights. NEAT's wiring must be evolved."""
    if keys.get("algo") == "neat":
        *_, last = evo.iterate(**keys, pop=100, generations=30, backend="local")
        return last.best
    with evo.Problem(**keys) as problem:
        return problem.policy(np.random.default_rng(0).normal(0, 0.1, problem.genes))


def calls_of(policy: evo.Policy, rows: Array) -> dict[str, Callable[[], object]]:
    """Return a call for each interface that can take these rows."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(policy), options)
    module: dict[str, Any] = {}
    exec(to_python(policy), module)
    given = rows[0] if len(rows) == 1 else rows
    calls: dict[str, Callable[[], object]] = {
        "forward": functools.partial(policy.forward, given),
        "onnxruntime": functools.partial(session.run, None, {"inputs": rows}),
        "python": functools.partial(module["forward"], given),
    }
    if isinstance(game := policy.player.game, Gym) and len(rows) == 1:
        calls["act"] = functools.partial(policy.act, game.observation_space.sample())
    return calls


def repeat(call: Callable[[], object]) -> float:
    """Call for one turn, and return how often."""
    count, end = 0, time.perf_counter() + _TURN_SECONDS
    while time.perf_counter() < end:
        call()
        count += 1
    return count


def print_calls() -> None:
    columns = {
        "forward": "`forward`, µs",
        "onnxruntime": "onnxruntime",
        "python": "Exported `.py`",
        "act": "`act`",
    }
    print_header("Net", "Rows", *columns.values(), "`forward` / onnxruntime")
    for name, keys in NETS.items():
        policy = policy_of(keys)
        for count in (1, _BATCH):
            # Whole numbers suit every net, and none is 0, which a net could skip.
            shape = (count, *policy.preprocessing.shape)
            rows = np.random.default_rng(1).integers(1, 4, shape).astype(np.float32)
            calls = calls_of(policy, rows)
            rates = take_turns({key: functools.partial(repeat, calls[key]) for key in calls}, 9)
            times = {key: f"{1e6 / np.median(rate):,.1f}" for key, rate in rates.items()}
            ratio = np.median(rates["onnxruntime"] / rates["forward"])
            print_row(name, f"{count:,}", *(times.get(key, "–") for key in columns), f"{ratio:.2f}")


def without_skipping(player: Any) -> Any:
    """Return the same player, with a net that never looks for zeros."""
    net, load = copy.copy(player.net), player.net.load

    @link
    def load_and_pause(work: Workspace, genome: Array) -> None:
        load(work, genome)
        work.settings[-1].pause[0] = 2**62

    net.__class__ = type("WithoutSkipping", (type(net),), {"load": load_and_pause})
    return dataclasses.replace(player, net=net)


def print_boards() -> None:
    print_header("Run", "Times as fast as without skipping")
    for keys in BOARDS:
        config = plan_run(keys).config
        player, seeds = config.player, training_seeds(0, 0, config.run.episodes)
        genomes = np.random.default_rng(0).normal(0, 0.1, (20, player.genes)).astype(np.float32)
        turns = {
            name: functools.partial(repeat, functools.partial(Rollout(one).play, genomes, seeds))
            for name, one in {"with": player, "without": without_skipping(player)}.items()
        }
        rates = take_turns(turns, 15)
        print_row(typed(keys), f"{np.median(rates['with'] / rates['without']):.2f}")


def main() -> None:
    pin(0)
    print_calls()
    print_boards()


if __name__ == "__main__":
    main()
