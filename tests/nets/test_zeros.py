"""A first layer that skips zeros gives the bits of one that does not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo.nets.conv.net import Convolutional
from evo.nets.dense.net import FeedForward, Recurrent
from evo.nets.dense.zeros import find_nonzero, new_nonzero
from evo.nets.graph import ACTIVATIONS

WIDTHS = st.integers(1, 40) | st.just(81)
COMMON = {"outputs": WIDTHS, "activation": st.sampled_from(list(ACTIVATIONS))}
DENSE = COMMON | {"inputs": st.integers(64, 300), "bias": st.booleans()}


@st.composite
def convolutions(draw):
    shape = (draw(st.integers(1, 7)), draw(st.integers(8, 13)), draw(st.integers(8, 13)))
    return Convolutional(
        inputs=int(np.prod(shape)),
        shape=shape,
        channels=[draw(WIDTHS)],
        kernel=[draw(st.integers(1, 5))],
        stride=[draw(st.integers(1, 3))],
        hidden=draw(st.lists(WIDTHS, max_size=1)),
        **{name: draw(values) for name, values in COMMON.items()},
    )


NETS = {
    "linear": st.builds(FeedForward, hidden=st.just([]), **DENSE),
    "dense": st.builds(FeedForward, hidden=st.lists(WIDTHS, min_size=1, max_size=2), **DENSE),
    "recurrent": st.builds(Recurrent, hidden=st.lists(WIDTHS, min_size=1, max_size=2), **DENSE),
    "conv": convolutions(),
}
ODD_GENES = [([0], 0), ([-0.0, 0.0, -1e-30], 1), ([-0.0], 0.5), ([np.inf, -np.inf, np.nan], 0.003)]
"""Values, and the share of the genes that they replace. 1e-30 squared rounds to zero."""
ODD_INPUTS = [[1], [1e-30], [1e-42], [np.nan, np.inf]]


def mixed(rng, usual, odd, share):
    return np.where(rng.random(usual.shape) < share, rng.choice(odd, usual.shape), usual)


def bits(net, genome, rows, pause):
    work = net.new_workspace(len(rows))
    work.inputs[:, : rows.shape[1]] = rows
    net.load(work, np.float32(genome))
    work.settings[-1].pause[0] += pause
    net.forward(work, len(rows))
    return np.hstack([work.outputs[:, : net.outputs], work.next_memory[:, : net.carried]]).view(
        "u4"
    )


@pytest.mark.parametrize("genes", ODD_GENES)
@pytest.mark.parametrize("kind", NETS)
@given(data=st.data(), count=st.integers(1, 14), seed=st.integers(0, 999))
def test_the_bits_are_those_without_skipping(kind, genes, data, count, seed):
    net, rng = data.draw(NETS[kind]), np.random.default_rng(seed)
    genome = mixed(rng, rng.normal(0, 0.3, net.genes), *genes)
    shape = (count, net.inputs + net.carried)
    values = mixed(rng, rng.normal(size=shape), data.draw(st.sampled_from(ODD_INPUTS)), 0.7)
    empty = rng.choice([1, 0.99, 0.97, 0.9, 0], (count, 1), p=[0.1, 0.4, 0.35, 0.1, 0.05])
    rows = mixed(rng, values, [0.0, -0.0], empty)
    np.testing.assert_array_equal(bits(net, genome, rows, 0), bits(net, genome, rows, 1000))


@given(st.integers(1, 200), st.integers(1, 6), st.integers(0, 999))
def test_the_search_finds_the_columns_that_hold_anything(inputs, count, seed):
    rng = np.random.default_rng(seed)
    values = np.float32(mixed(rng, np.ones((24, inputs)), [0.0, -0.0], 0.9))
    expected, nonzero = np.flatnonzero(values[1 : 1 + count].any(axis=0)), new_nonzero(inputs)
    assert find_nonzero(nonzero, values, 1, count, inputs) == len(expected)
    np.testing.assert_array_equal(nonzero.indices[: len(expected)], expected)
    assert find_nonzero(nonzero, values, 1, count, len(expected) - 1) == -1


@pytest.mark.parametrize(
    "net",
    [FeedForward(inputs=400, outputs=2), Convolutional(inputs=400, outputs=2, shape=(4, 10, 10))],
)
def test_the_weights_of_an_empty_input_are_not_read(net):
    rows = np.eye(400)[[355]]
    work = net.run(np.ones(net.genes), rows)
    expected = work.outputs[0, :2].copy()
    work.weights[0] = np.nan
    net.forward(work, 1)
    np.testing.assert_array_equal(work.outputs[0, :2], expected)
