"""Checks that a user's net keeps the contract of `Net`."""

from numbers import Integral

import numpy as np

from evo.nets.base import Net
from evo.nets.graph import Node
from games.core.contract import Array
from games.core.declarations import require, require_arguments

_SAMPLE_ROWS = 7
_TOLERANCE = 1e-3  # Sums in another order round differently, but by far less than this.


def check_net_declarations(net: Net) -> None:
    """Raise ConformanceError if something is missing, or the graph has the wrong ends."""
    require(type(net).genes is not Net.genes, net, "it has no `genes`")
    require(type(net).graph is not Net.graph, net, "it has no `graph(genome, inputs, memory)`")
    is_count = isinstance(net.genes, Integral) and net.genes > 0
    require(is_count, net, f"`genes` must be a property that gives a count, not {net.genes!r}")
    require_arguments(net, "graph", "genome, inputs, memory")
    require_arguments(net, "load", "work, genome")
    require_arguments(net, "forward", "work, count")
    has_both = type(net).load is Net.load or type(net).forward is not Net.forward
    require(has_both, net, "it has a `load` of its own, and so needs a `forward` too")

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

    It is tried on `genome` (genes,), or else on a random one near the net's first.
    """
    rng = np.random.default_rng(0)
    if genome is None:
        first = net.first_genome(rng)
        genome = rng.normal(0 if first is None else first, 0.3, net.genes)
    genome = np.asarray(genome, np.float32)
    rows = rng.normal(size=(_SAMPLE_ROWS, net.inputs + net.carried)).astype(np.float32)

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
        net.forward(work, len(rows))  # In play, the workspace is never cleared.
