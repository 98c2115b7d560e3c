"""Changes one genome's tables, and keeps them sorted. The callers check that there is room."""

import numpy as np

from evo.nets.topology import layout
from evo.nets.topology.layout import LINK_WIDTH, NODE_WIDTH, Shape, innovation, link_at, node_at
from games.core.contract import Array
from games.jit.kernel import trusted_kernel


@trusted_kernel
def count_nodes(genome: Array, shape: Shape) -> int:
    """Return the number of hidden nodes."""
    return layout.whole(genome[layout.NODE_COUNT], shape.max_nodes)


@trusted_kernel
def count_links(genome: Array, shape: Shape) -> int:
    """Return the number of links, disabled ones included."""
    return layout.whole(genome[layout.LINK_COUNT], shape.max_links)


@trusted_kernel
def insert_link(
    genome: Array, shape: Shape, source: int, target: int, weight: float, delay: int
) -> bool:
    """Add an enabled link, and return whether it is new. `delay` is DELAYED or 0."""
    count = count_links(genome, shape)
    number = layout.innovation_of(source, target, delay)
    index = 0
    while index < count and innovation(genome, link_at(shape, index)) < number:
        index += 1
    link = link_at(shape, index)
    if index < count and innovation(genome, link) == number:
        return False
    _open_gap(genome, link, link_at(shape, count), LINK_WIDTH)
    genome[link + layout.SOURCE], genome[link + layout.TARGET] = source, target
    genome[link + layout.WEIGHT], genome[link + layout.FLAGS] = weight, layout.ENABLED | delay
    genome[layout.LINK_COUNT] = count + 1
    return True


@trusted_kernel
def remove_link(genome: Array, shape: Shape, index: int) -> None:
    """Remove the link with this index."""
    count = count_links(genome, shape)
    _close_gap(genome, link_at(shape, index), link_at(shape, count), LINK_WIDTH)
    genome[layout.LINK_COUNT] = count - 1


@trusted_kernel
def insert_node(genome: Array, shape: Shape, number: int, activation: int) -> int:
    """Add a hidden node on the link with this innovation number, and return its id.

    The id is a hash of that number, so all genomes that split a link give its node the same one.
    """
    first = shape.inputs + 1 + shape.outputs
    hashed = np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(24)
    node = first + int(np.int64(hashed)) % (layout.IDS - first)
    while layout.slot_of(genome, shape, node) >= 0:  # This genome has split the link before.
        node = first + (node - first + 1) % (layout.IDS - first)
    count, index = count_nodes(genome, shape), 0
    while index < count and genome[node_at(index) + layout.ID] < node:
        index += 1
    _open_gap(genome, node_at(index), node_at(count), NODE_WIDTH)
    genome[node_at(index) + layout.ID] = node
    genome[node_at(index) + layout.ACTIVATION] = activation
    genome[layout.NODE_COUNT] = count + 1
    return node


@trusted_kernel
def remove_node(genome: Array, shape: Shape, index: int) -> None:
    """Remove the hidden node with this index, and its links."""
    count, node = count_nodes(genome, shape), genome[node_at(index) + layout.ID]
    _close_gap(genome, node_at(index), node_at(count), NODE_WIDTH)
    genome[layout.NODE_COUNT] = count - 1
    for other in range(count_links(genome, shape) - 1, -1, -1):
        link = link_at(shape, other)
        if genome[link + layout.SOURCE] == node or genome[link + layout.TARGET] == node:
            remove_link(genome, shape, other)


@trusted_kernel
def leads_to(genome: Array, shape: Shape, start: int, end: int, is_reached: Array) -> bool:
    """Return whether links without a delay lead from one slot to another.

    Disabled ones count, since a child may enable them. `is_reached` (slots,) is scratch space.
    """
    is_reached[:] = False
    is_reached[start] = is_growing = True
    while is_growing and not is_reached[end]:
        is_growing = False
        for index in range(count_links(genome, shape)):
            link = link_at(shape, index)
            source = layout.slot_of(genome, shape, int(genome[link + layout.SOURCE]))
            is_delayed = int(genome[link + layout.FLAGS]) & layout.DELAYED
            if source >= 0 and is_reached[source] and not is_delayed:
                target = layout.slot_of(genome, shape, int(genome[link + layout.TARGET]))
                if target >= 0 and not is_reached[target]:
                    is_reached[target] = is_growing = True
    return bool(is_reached[end])


@trusted_kernel
def _open_gap(genome: Array, start: int, end: int, width: int) -> None:
    for place in range(end - 1, start - 1, -1):
        genome[place + width] = genome[place]


@trusted_kernel
def _close_gap(genome: Array, start: int, end: int, width: int) -> None:
    for place in range(start, end):
        genome[place] = genome[place + width] if place + width < end else 0
