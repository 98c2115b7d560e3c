"""Our convolutional nets beside onnxruntime, on one core. It needs onnx and onnxruntime.

python -m experiments.conv_speed

Both are called from Python, with the weights loaded, for one picture and for six: that is how many
episodes of a genome we play at once.
"""

from typing import Any

import numpy as np
import onnxruntime

import evo
from evo.exports.onnx_model import to_onnx
from experiments.timing import pin, take_turns

_DEEP = {"name": "conv", "channels": [16, 32], "hidden": [64]}
NETS: dict[str, dict[str, Any]] = {
    "`experiment=snake_grid`": {"experiment": "snake_grid"},
    "Snake 10×10, 16 and 32 maps": {"game": "snake", "game.size": 10, "net": _DEEP},
    "2048, 16 and 32 maps of 2×2": {"game": "2048", "net": _DEEP | {"kernel": 2}},
    "Pac-Man, 16 and 32 maps, stride 2": {"game": "pacman", "net": _DEEP | {"stride": 2}},
}
_CALLS = 300


def compare(policy: evo.Policy, count: int) -> tuple[float, float]:
    """Return how many times as fast we are for `count` rows, and the largest difference."""
    net = policy.player.sight().net
    rows = np.random.default_rng(1).random((count, net.inputs), np.float32)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(policy), options)
    work, forward = net.run(policy.genome, rows), net.forward

    def ours() -> float:
        for _ in range(_CALLS):
            work.inputs[:] = rows
            forward(work, count)
        return _CALLS

    def theirs() -> float:
        for _ in range(_CALLS):
            session.run(None, {"inputs": rows})
        return _CALLS

    rates = take_turns({"ours": ours, "theirs": theirs}, rounds=15)
    (expected,) = session.run(None, {"inputs": rows})
    difference = np.abs(work.outputs[:, : net.outputs] - expected).max() / np.abs(expected).max()
    return float(np.median(rates["ours"] / rates["theirs"])), float(difference)


def main() -> None:
    pin(0)
    print("| Net | Genes | Times as fast, for 1 picture | For 6 | Largest relative difference |")
    print("|---|--:|--:|--:|--:|")
    for name, keys in NETS.items():
        with evo.Problem(**keys) as problem:
            policy = problem.policy(np.random.default_rng(0).normal(0, 0.1, problem.genes))
        (one, first), (six, second) = compare(policy, 1), compare(policy, 6)
        print(f"| {name} | {problem.genes:,} | {one:.2f} | {six:.2f} | {max(first, second):.0e} |")


if __name__ == "__main__":
    main()
