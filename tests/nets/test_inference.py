"""`Policy.forward` and an exported Python file give the bits of the net that plays."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.config.tree import nest
from evo.exports.numpy_layers import Dense
from evo.exports.python_module import to_python
from evo.nets.dense.net import FeedForward
from tests.support.players import build_player, run_net

PLAYERS = {
    "dense": {"game": "snake", "observer": "grid", "net.hidden": [70, 20]},
    "recurrent": {"game": "snake", "net": {"name": "recurrent", "activation": "relu"}},
    "conv": {"game": "snake", "game.size": 10, "net": {"name": "conv", "channels": [16, 32]}},
    "tuples": {"game": "2048", "net": "tuples"},
}


def policy_of(kind):
    player = build_player(nest(PLAYERS[kind]))
    return evo.Policy(player, np.float32(np.random.default_rng(0).normal(size=player.genes)))


def rows_for(policy, count):
    net, rng = policy.player.net, np.random.default_rng(count)
    shape = (count, net.inputs + net.carried)
    return np.float32(rng.normal(0, 3, shape) * (rng.random(shape) < rng.random((count, 1)) ** 3))


@pytest.mark.parametrize("kind", PLAYERS)
def test_forward_gives_the_same_bits_for_any_batch(kind):
    policy = policy_of(kind)
    for count in (13, 0, 1, 6, 5):
        rows = rows_for(policy, count)
        expected = run_net(policy.player.net, policy.genome, rows).tobytes()
        assert policy.forward(rows).tobytes() == expected
        assert policy.forward(np.asfortranarray(rows, np.float64)).tobytes() == expected


@pytest.mark.parametrize("kind", PLAYERS)
def test_threads_may_share_a_policy_and_its_export(kind):
    policy, module = policy_of(kind), {}
    exec(to_python(policy), module)
    inputs = policy.player.net.inputs

    def exported(rows):
        if kind == "recurrent":
            return module["forward"](rows[:, :inputs], rows[:, inputs:])[0]
        return module["forward"](rows)

    batches = [rows_for(policy, count) for count in range(20)]
    expected = np.vstack([run_net(policy.player.net, policy.genome, rows) for rows in batches])
    with ThreadPoolExecutor(4) as pool:
        for forward in (policy.forward, exported):
            np.testing.assert_array_equal(np.vstack(list(pool.map(forward, batches))), expected)


@given(st.integers(1, 40) | st.integers(310, 700), st.integers(1, 70), st.integers(1, 30))
def test_an_exported_layer_has_the_agents_bits(inputs, outputs, count):
    net, rng = FeedForward(inputs=inputs, outputs=outputs, hidden=[]), np.random.default_rng(count)
    genome = np.float32(rng.normal(0, 10, net.genes))
    rows = np.float32(rng.normal(size=(count, inputs)))
    np.testing.assert_array_equal(Dense(*net.layers(genome)[0])(rows), run_net(net, genome, rows))


def test_an_exported_layer_does_without_a_blas_that_adds_in_another_order(monkeypatch):
    for name in ("in_pairs", "in_parts", "in_dozens"):
        monkeypatch.setattr(Dense, name, lambda self, x: x @ self.matrix[1:] + self.matrix[0])
    rng = np.random.default_rng(0)
    layer = Dense(np.float32(rng.normal(size=(30, 5))), np.float32(rng.normal(size=5)))
    assert layer.for_few == layer.for_many == layer.one_by_one


def test_a_loaded_genome_cannot_change_unnoticed():
    policy = policy_of("recurrent")
    rows, given = rows_for(policy, 3), policy.genome
    expected, fingerprint = policy.forward(rows), policy.fingerprint
    with pytest.raises(ValueError, match="read-only"):
        policy.genome[0] = 1
    given[:] = 0
    assert policy.fingerprint == fingerprint
    for same in (policy, copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        np.testing.assert_array_equal(same.forward(rows), expected)


def test_an_input_that_is_too_large_is_refused_in_any_row():
    policy = policy_of("recurrent")
    rows = np.float64(rows_for(policy, 9))
    expected = policy.forward(rows[:8])
    rows[8, -1] = 1e39
    with pytest.raises(evo.InputError, match="finite"):
        policy.forward(rows)
    np.testing.assert_array_equal(policy.forward(rows[:8]), expected)
