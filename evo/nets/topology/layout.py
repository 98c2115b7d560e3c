"""How one flat row holds a net's nodes and links.

    The number of hidden nodes, and that of links.
    For each hidden node: its id and its activation.
    For each link: its source, its target, its weight and its flags.

Both tables have a fixed capacity, and are zero past their counts. Nodes are sorted by id, and links
by their innovation number. The inputs have the ids from 0, the bias has the next, and the outputs
follow. Every number but a weight is whole, and below 2²⁴, so float32 holds it exactly.

A node goes by four numbers:

    id      Its name in the genome, which it keeps for ever.
    slot    Its place among the outputs and then the hidden nodes. That is also its place in memory.
    source  In a `Program`: the inputs, then each slot's value from the step before, then each slot.
    node    In a `Diagram`: the inputs, the bias, and then each slot.
"""

from typing import NamedTuple

import numpy as np

from games.core.contract import Array
from games.jit.kernel import trusted_kernel

NODE_COUNT, LINK_COUNT = range(2)
HEADER = 2
ID, ACTIVATION = range(2)
NODE_WIDTH = 2
SOURCE, TARGET, WEIGHT, FLAGS = range(4)
LINK_WIDTH = 4
ENABLED, DELAYED = 1, 2
"""The flags. A delayed link carries its source's value from the step before."""
IDS = 2**24
BIAS = -1
"""In a `Program`, the source of a term that is a constant."""
ACTIVATIONS = ("sigmoid", "tanh", "relu", "identity")
SIGMOID, TANH, RELU, IDENTITY = range(4)
STEEPNESS = 4.9
"""The sigmoid is the paper's: 1 / (1 + exp(−4.9 x))."""


class Shape(NamedTuple):
    """What all genomes of a run have in common."""

    inputs: int
    outputs: int
    max_nodes: int
    """The capacity for hidden nodes."""
    max_links: int
    output: int
    """The activation of the outputs."""
    carried: int
    """0, or in a recurrent net a place for each output and each hidden node."""


def tables_of(genomes: Array, shape: Shape) -> tuple[Array, Array]:
    """Return views of the nodes (..., max_nodes, 2) and the links (..., max_links, 4)."""
    split, rows = HEADER + NODE_WIDTH * shape.max_nodes, genomes.shape[:-1]
    nodes = genomes[..., HEADER:split].reshape(*rows, shape.max_nodes, NODE_WIDTH)
    return nodes, genomes[..., split:].reshape(*rows, shape.max_links, LINK_WIDTH)


@trusted_kernel
def node_at(index: int) -> int:
    """Return where a hidden node begins in a genome."""
    return HEADER + NODE_WIDTH * index


@trusted_kernel
def link_at(shape: Shape, index: int) -> int:
    """Return where a link begins in a genome."""
    return HEADER + NODE_WIDTH * shape.max_nodes + LINK_WIDTH * index


@trusted_kernel
def whole(value: float, most: int) -> int:
    """Return a gene as a number from 0 to `most`. So no genome can lead out of an array."""
    return int(min(value, most)) if value > 0 else 0


@trusted_kernel
def innovation(genome: Array, link: int) -> int:
    """Return the innovation number of the link that begins at a place."""
    source, target = int(genome[link + SOURCE]), int(genome[link + TARGET])
    return innovation_of(source, target, int(genome[link + FLAGS]))


@trusted_kernel
def innovation_of(source: int, target: int, flags: int) -> int:
    """Return a link's innovation number.

    It follows from the link's ends, so the same innovation has the same number wherever and
    whenever it arises, also in another population.
    """
    return int(2 * (np.int64(source) * IDS + target) + (flags & DELAYED) // DELAYED)


@trusted_kernel
def slot_of(genome: Array, shape: Shape, node: int) -> int:
    """Return a node's place among the outputs and then the hidden nodes, or else −1."""
    first_output = shape.inputs + 1
    if node < first_output + shape.outputs:
        return max(node - first_output, -1)
    low, high = 0, whole(genome[NODE_COUNT], shape.max_nodes)
    while low < high:
        middle = (low + high) // 2
        if genome[node_at(middle) + ID] == node:
            return shape.outputs + middle
        if genome[node_at(middle) + ID] < node:
            low = middle + 1
        else:
            high = middle
    return -1
