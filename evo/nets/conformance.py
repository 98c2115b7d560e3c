"""Checks that a user's net keeps the contract of `Net`."""

from numbers import Integral

import numpy as np

from evo.nets.array_form import takes_arrays
from evo.nets.base import Net, Workspace
from evo.nets.graph import Node
from games.core.contract import Array
from games.core.declarations import require, require_arguments
from games.core.errors import ConformanceError, InputError
from games.jit.kernel import is_plain

_SAMPLE_ROWS = 7
_TOLERANCE = 1e-3  # Sums in another order round differently, but by far less than this.


def check_net_declarations(net: Net) -> None:
    """Raise ConformanceError if something is missing, or the net has the wrong ends."""
    require(type(net).genes is not Net.genes, net, "it has no `genes`")
    has_forward = type(net).forward is not Net.forward
    problem = "it has no `graph(genome, inputs, memory)`, and no `forward(genome, inputs)`"
    require(net.has_graph or has_forward, net, problem)
    is_count = isinstance(net.genes, Integral) and net.genes > 0
    require(is_count, net, f"`genes` must be a property that gives a count, not {net.genes!r}")
    require_arguments(net, "load", "work, genome")
    form = "genome, inputs, memory" if net.carried else "genome, inputs"
    is_array_form = takes_arrays(net.forward, net.has_graph)
    require_arguments(net, "forward", form if is_array_form else "work, count")
    has_both = type(net).load is Net.load or has_forward
    require(has_both, net, "it has a `load` of its own, and so needs a `forward` too")
    if net.has_graph:
        _check_ends_of_graph(net)
    elif is_plain(net.forward):
        _check_repeats(net, *_sample(net))


def _check_ends_of_graph(net: Net) -> None:
    require_arguments(net, "graph", "genome, inputs, memory")
    graph = net.graph_of(np.zeros(net.genes, np.float32))
    fits = isinstance(graph.outputs, Node) and graph.outputs.width == net.outputs
    require(fits, net, f"`graph` must return a node of {net.outputs} outputs")
    if net.carried:
        fits = isinstance(graph.next_memory, Node) and graph.next_memory.width == net.carried
        require(fits, net, f"`graph` must also return the next memory, of {net.carried} values")
    else:
        problem = "`graph` returns a next memory, so `carried` must give its width"
        require(graph.next_memory is None, net, problem)


def check_net(net: Net, genome: Array | None = None) -> None:
    """Raise ConformanceError unless `forward`, which plays, agrees with the exported `graph`.

    It is tried on `genome` (genes,), or else on a random one near the net's first. A net without a
    graph must agree with itself.
    """
    genome, rows = _sample(net, genome)
    if not net.has_graph:
        together = _check_repeats(net, genome, rows)
        alone = np.vstack([_results(net, net.run(genome, row[None]), 1) for row in rows])
        tolerance = _TOLERANCE * np.abs(np.nan_to_num(together)).max(initial=1)
        agrees = np.allclose(alone, together, rtol=0, atol=tolerance, equal_nan=True)
        require(agrees, net, "what `forward` gives for a row must not depend on the other rows")
        return

    graph = net.graph_of(genome)
    expected = graph.compute(rows)
    work = net.run(genome, rows)
    ends = {"outputs": graph.outputs, "next_memory": graph.next_memory}
    for problem in ("`forward` and `graph` give different", "a second `forward` gives other"):
        for name, node in ends.items():
            if node is not None:
                found = getattr(work, name)[: len(rows), : node.width]
                tolerance = _TOLERANCE * max(np.abs(expected[node]).max(), 1)
                agrees = np.allclose(found, expected[node], rtol=0, atol=tolerance)
                require(agrees, net, f"{problem} {name}")
        net.forward_pass(work, len(rows))  # In play, the workspace is never cleared.


def _sample(net: Net, genome: Array | None = None) -> tuple[Array, Array]:
    """Return a genome and rows of inputs to try a net on."""
    rng = np.random.default_rng(0)
    if genome is None:
        first = net.first_genome(rng)
        # A run says what is wrong with a first genome of another shape.
        is_usable = first is not None and np.shape(first) == (net.genes,)
        genome = rng.normal(np.asarray(first) if is_usable else 0, 0.3, net.genes)
    count = _SAMPLE_ROWS + (net.inputs == _SAMPLE_ROWS)  # Swapped axes must not fit by chance.
    rows = rng.normal(size=(count, net.inputs + net.carried))
    return np.asarray(genome, np.float32), rows.astype(np.float32)


def _check_repeats(net: Net, genome: Array, rows: Array) -> Array:
    """Return a net's results. Raise ConformanceError if it fails, or gives others a second time."""
    try:
        with np.errstate(all="ignore"):
            work = net.run(genome, rows)
            first = _results(net, work, len(rows))
            net.forward_pass(work, len(rows))
    except InputError:
        raise
    except Exception as error:
        raise ConformanceError(
            f"{type(net).__name__}: `forward` must take inputs of shape (rows, {net.inputs}) to "
            f"outputs of shape (rows, {net.outputs}). For {len(rows)} rows it raised "
            f"{type(error).__name__}: {error}"
        ) from error
    require(
        np.array_equal(first, _results(net, work, len(rows)), equal_nan=True),
        net,
        "a second `forward` gives other results, so a run could not be repeated. It may draw no "
        "random numbers, and may remember only the values that `carried` declares",
    )
    return first


def _results(net: Net, work: Workspace, count: int) -> Array:
    return np.hstack([work.outputs[:count, : net.outputs], work.next_memory[:count, : net.carried]])
