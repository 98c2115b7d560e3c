import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.nets.dense.net import FeedForward, Recurrent
from evo.nets.graph import ACTIVATIONS
from games.core.errors import InputError
from tests.support.players import numpy_pass, run_net

SIZES = st.integers(1, 50) | st.sampled_from([64, 81, 112])
NETS = st.builds(
    FeedForward,
    inputs=SIZES,
    outputs=SIZES,
    hidden=st.lists(SIZES, max_size=4),
    activation=st.sampled_from(list(ACTIVATIONS)),
    bias=st.booleans(),
)


def sample(net, rows):
    rng = np.random.default_rng(net.genes)
    genome, inputs = rng.normal(0, 0.3, net.genes), rng.normal(size=(rows, net.inputs))
    return genome.astype(np.float32), inputs.astype(np.float32)


def test_the_genome_is_each_row_major_matrix_and_then_its_bias():
    net = FeedForward(inputs=2, outputs=1, hidden=[2])
    genome = np.array([1, -2, 3, -4, 0.5, 0.5, 10, 100, 7])
    graph = net.graph_of(genome)
    values = graph.compute(np.array([1.0, 2.0]))
    hidden, outputs = values[graph.outputs.sources[0]], values[graph.outputs]
    assert (hidden.tolist(), outputs.tolist()) == ([7.5, 0], [82])
    assert FeedForward(inputs=25, outputs=3, hidden=[10] * 4).genes == 623


@given(NETS, st.integers(0, 20))
def test_the_kernel_agrees_with_numpy(net, rows):
    genome, inputs = sample(net, rows)
    exact = numpy_pass(net, genome.astype(float), inputs.astype(float))[0]
    np.testing.assert_allclose(run_net(net, genome, inputs), exact, rtol=2e-5, atol=2e-5)


@given(NETS, st.integers(2, 20))
def test_a_row_has_the_same_bits_in_any_batch(net, rows):
    genome, inputs = sample(net, rows)
    alone = [run_net(net, genome, row[None])[0] for row in inputs]
    np.testing.assert_array_equal(run_net(net, genome, inputs), alone)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_activations_are_exact_to_float32_over_their_whole_range(activation):
    net = FeedForward(inputs=1, outputs=1, hidden=[1], activation=activation)
    inputs = np.float32([*np.linspace(-25, 25, 5001), -1e30, 1e30])[:, None]
    outputs = run_net(net, np.float32([1, 0, 1, 0]), inputs)
    np.testing.assert_allclose(
        outputs, ACTIVATIONS[activation](np.float64(inputs)), atol=1e-7, rtol=0
    )


def test_shapes_are_checked():
    with pytest.raises(InputError, match=r"shape \(3,\), got \(4,\)"):
        run_net(FeedForward(inputs=2, outputs=1, hidden=[]), np.zeros(4), np.zeros((1, 2)))
    with pytest.raises(InputError, match="no memory"):
        Recurrent(inputs=2, outputs=1, hidden=[])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_policy_refuses_inputs_that_are_not_finite(small_run, bad):
    with pytest.raises(InputError, match="finite"):
        small_run.best.forward([0] * 24 + [bad])
