"""The pass for a GPU's threads, run on the CPU."""

import numpy as np
import pytest

from evo.nets import Convolutional, FeedForward, Recurrent

slow = pytest.mark.slow


@pytest.mark.parametrize(
    "net",
    [
        Recurrent(inputs=5, outputs=3, hidden=(6, 7)),
        Convolutional(
            inputs=3 * 7 * 9,
            outputs=2,
            shape=(3, 7, 9),
            channels=(35, 4),
            stride=(2, 1),
            kernel=(3, 2),
        ),
        pytest.param(FeedForward(inputs=70, outputs=33, hidden=(64,), bias=False), marks=slow),
        pytest.param(
            FeedForward(inputs=2, outputs=1, hidden=(3,), activation="sigmoid"), marks=slow
        ),
        pytest.param(FeedForward(inputs=9, outputs=4, hidden=()), marks=slow),
    ],
    ids=lambda net: net.meaning,
)
def test_it_gives_the_bits_of_the_usual_pass(net):
    rng, thread_pass = np.random.default_rng(0), net.thread_pass()
    for size in (0.3, 1e30):  # The second overflows, to infinities and NaN.
        genome = np.float32(rng.normal(0, size, net.genes))
        rows = np.float32(rng.normal(0, size, (4, net.inputs + net.carried)))
        rows[1, ::2] = rows[2] = 0
        work = thread_pass.new_workspace(len(rows))._replace(weights=genome)
        work.inputs[:] = rows
        thread_pass.forward(work, len(rows))
        usual = net.run(genome, rows)
        assert work.outputs.tobytes() == usual.outputs[:, : net.outputs].tobytes()
        assert work.next_memory.tobytes() == usual.next_memory[:, : net.carried].tobytes()


def test_a_subclass_that_runs_in_its_own_way_keeps_that():
    class Own(FeedForward):
        forward = staticmethod(lambda work, count: None)

    assert Own(inputs=2, outputs=1).thread_pass() is None
