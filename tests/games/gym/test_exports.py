"""Every export takes what the environment gives."""

import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from safetensors.numpy import load_file, save_file

import evo
from evo import export
from evo.api.keys import plan_from_python
from evo.exports import formats
from games.gym import Gym
from tests.support.environments import Scripted

TINY = {"pop": 4, "episodes": 1, "val.episodes": 1, "test.episodes": 1}
COLOUR = spaces.Box(0, 255, (9, 11, 3), np.uint8)
MIXED = spaces.Dict(
    speed=spaces.Box(40, 50, (2,)),
    gear=spaces.Discrete(3, start=-1),
    more=spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3])]),
)
FAR_OUT = spaces.Box(1e6, 1e6 + 0.1, (2,), np.float64)
CASES = {
    "scaled": (spaces.Box(90, 110, (4,)), {"scale": True}),
    "scaled grid": (spaces.Box(-3, 9, (2, 3)), {"scale": True}),
    "running": (spaces.Discrete(5), {"scale": "running"}),
    "discrete": (spaces.Discrete(5, start=2), {}),
    "tuple": (spaces.Tuple([spaces.Discrete(4), spaces.Discrete(2)]), {}),
    "dict": (MIXED, {"scale": True}),
    "far out": (FAR_OUT, {"scale": True, "mean": [1e6 + 0.05] * 2, "std": [0.03] * 2}),
    "image": (COLOUR, {"name": "image"}),
    "film": (COLOUR, {"name": "image", "grey": True, "shrink": 2, "frames": 3}),
    "channels first": (spaces.Box(0, 1, (2, 7, 8)), {"name": "image", "shrink": 3}),
    "one channel": (spaces.Box(0, 255, (6, 4), np.uint8), {"name": "image", "grey": True}),
}


class Sampling(Scripted):
    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return super().reset(seed=seed)


def policy_for(space, observer, net="feedforward"):
    """Return a random net, whose action is its outputs."""

    class Game(Gym):
        def make(self):
            return Sampling(space, actions=spaces.Box(-np.inf, np.inf, (3,)))

    player = plan_from_python({"game": Game, "observer": observer, "net": net}).config.player
    genome = np.random.default_rng(0).normal(0, 0.3, player.genes)
    scale = np.abs(np.random.default_rng(1).normal(0, 0.3, player.statistics.size)) + 0.5
    return evo.Policy(player, np.float32(genome), statistics=np.float32(scale))


def played(policy, count=6):
    """Return what `forward` takes at each step of an episode, and the outputs that `act` had."""
    space = policy.player.game.observation_space
    space.seed(1)
    seen = [space.sample() for _ in range(count)]
    expected = np.array([policy.act(one) for one in seen])
    if (frames := policy.player.observer.settings.get("frames", 1)) > 1:
        seen = [([seen[0]] * frames + seen[: step + 1])[-frames:] for step in range(count)]
    return seen, expected


def numbers(observation):
    if isinstance(observation, dict | tuple):
        entries = observation.values() if isinstance(observation, dict) else observation
        return np.hstack([np.ravel(numbers(entry)) for entry in entries])
    return np.atleast_1d(observation)


@pytest.mark.parametrize("case", CASES)
def test_forward_python_and_onnx_give_what_act_does(case):
    policy = policy_for(*CASES[case])
    seen, expected = played(policy)
    batch = np.array([numbers(one) for one in seen])
    for name in ("net.py", "net.onnx", "net.safetensors"):
        formats.export(policy, Path(name), 0, None)
    for forward in (policy.forward, runpy.run_path("net.py")["forward"]):
        np.testing.assert_array_equal([forward(one) for one in seen], expected)
        np.testing.assert_array_equal(forward(batch), expected)
        np.testing.assert_array_equal(forward(batch.reshape(len(batch), -1)), expected)
    feed = {"inputs": batch.astype("f8" if case == "far out" else "f4")}
    (outputs,) = onnxruntime.InferenceSession("net.onnx").run(None, feed)
    assert outputs == pytest.approx(expected, abs=1e-5)
    np.testing.assert_array_equal(evo.load("net.safetensors").genome, policy.genome)


def test_a_recurrent_net_scales_its_inputs_and_not_its_memory():
    policy = policy_for(*CASES["scaled"], net="recurrent")
    seen, expected = played(policy)
    formats.export(policy, Path("net.py"), 0, None)
    forward, memory = runpy.run_path("net.py")["forward"], np.zeros(policy.player.net.carried)
    for observation, wanted in zip(seen, expected, strict=True):
        np.testing.assert_array_equal(policy.forward([*observation, *memory]), wanted)
        outputs, memory = forward(observation, memory)
        assert outputs == pytest.approx(wanted, abs=1e-5)


def test_what_cannot_be_right_is_refused():
    discrete = policy_for(*CASES["discrete"])
    with pytest.raises(evo.InputError, match="from 2 to 6"):
        discrete.forward(7)
    with pytest.raises(evo.InputError, match=r"shape \(\.\.\., 1\)"):
        discrete.forward(np.eye(5)[0])
    with pytest.raises(evo.InputError, match="varies too little"):
        formats.require_exportable(policy_for(*CASES["far out"]), Path("net.safetensors"))


@pytest.mark.slow
def test_a_pettingzoo_board_is_taken_as_it_is_given():
    player = plan_from_python({"game": "pettingzoo", "net": "conv"}).config.player
    rng = np.random.default_rng(0)
    policy = evo.Policy(player, np.float32(rng.normal(0, 0.3, player.genes)))
    state, rows = player.game.new_states(1)[0], player.new_rows()
    state.observation = rng.integers(2, size=player.game.observation_space.shape, dtype="i1")
    player.observer.observe(state, None, None, rows)
    expected = player.net.run(policy.genome, rows).outputs[0, : player.net.outputs]
    formats.export(policy, Path("net.onnx"), 0, None)
    feed = {"inputs": np.float32([state.observation])}
    (outputs,) = onnxruntime.InferenceSession("net.onnx").run(None, feed)
    np.testing.assert_array_equal(policy.forward(state.observation), expected)
    assert outputs[0] == pytest.approx(expected, abs=1e-4)


def started_from(name, **keys):
    first = next(evo.iterate(game="gym", init=name, **TINY, **keys))
    return evo.Policy(first.best.player, first.genomes[0])


@pytest.mark.parametrize("hidden", [[], [4], [8, 8]])
@pytest.mark.parametrize(("made", "read"), [("running", False), (True, False), (True, True)])
def test_a_scaled_net_that_pytorch_has_saved_again_starts_the_same(made, read, hidden):
    net = {"activation": "tanh", "bias": bool(hidden) or not read}
    keys = {"game": "gym", "observer.scale": made, "generations": 3, "val.every": 1}
    evo.train(**TINY, **keys, net=net | {"hidden": hidden}, out="run")
    assert export.main(["run", "top=1", "out=net.safetensors"]) == 0
    policy = evo.load("net_1.safetensors")
    save_file(load_file("net_1.safetensors"), "again.safetensors")  # PyTorch drops our metadata.
    start = started_from("again.safetensors", net=net, observer={"scale": read})
    rows = np.random.default_rng(0).normal(0, 0.1, (20, 4))
    assert start.meta["net"]["hidden"] == hidden
    assert start.forward(rows) == pytest.approx(policy.forward(rows), abs=1e-4)


@pytest.mark.parametrize(
    ("names", "given", "activated"),
    [
        (["0", "1", "3"], None, [False, True]),  # The scaling layer has been trained further.
        (["net.0", "net.2", "net.3"], None, [True, False]),
        (["layers.0", "layers.1", "layers.2"], None, [True, True]),  # A ModuleList.
        (["0", "1", "3"], [4, 4], [True, True]),
        (["0", "1"], [], [False]),
        (["0", "1"], [4], [True]),
        (["0", "1"], None, None),
    ],
)
def test_the_numbers_of_the_layers_say_where_activations_are(names, given, activated):
    rng = np.random.default_rng(0)
    matrices = [np.float32(rng.normal(size=(4 if one != names[-1] else 2, 4))) for one in names]
    save_file({f"{n}.weight": one for n, one in zip(names, matrices, strict=True)}, "a.safetensors")
    net = {"activation": "tanh"} | ({} if given is None else {"hidden": given})
    if activated is None:
        with pytest.raises(evo.InputError, match=r"net.hidden=\[4\] if one does"):
            started_from("a.safetensors", net=net)
        return
    expected = rows = rng.normal(size=(5, 4))
    for matrix, has_activation in zip(matrices, [*activated, False], strict=True):
        expected = np.tanh(expected @ matrix.T) if has_activation else expected @ matrix.T
    assert started_from("a.safetensors", net=net).forward(rows) == pytest.approx(expected, abs=1e-4)
