"""Turns a genome into a list of sums, and runs that. Only nodes that reach an output are in it."""

from typing import NamedTuple

import numpy as np

from evo.nets.aligned import aligned_zeros
from evo.nets.base import Workspace
from evo.nets.dense.activation import tanh
from evo.nets.graph import LIMIT
from evo.nets.topology import layout
from evo.nets.topology.layout import BIAS, Shape, link_at, node_at, slot_of, whole
from evo.nets.topology.sums import ROWS_AT_ONCE, weighted_sum
from games.core.contract import Array
from games.jit.kernel import trusted_kernel

_ALL_FLAGS = layout.ENABLED | layout.DELAYED
_UNUSED, _WAITING = -2, -1


class Program(NamedTuple):
    """A workspace's `settings`. Its arrays are int64, and the terms' weights are `weights`.

    A term's source is BIAS, or a column of the workspace's inputs, or past those a node's slot.
    """

    shape: Shape
    length: Array
    """(1,): how many sums there are."""
    slots: Array
    """The node that each sum is for, in the order of working them out."""
    activations: Array
    ends: Array
    """Where the terms of each sum end."""
    sources: Array
    depths: Array
    """By slot: the longest way to it from an input, or a negative number if it has no sum."""
    links: Array
    """(max_links, 2): the slots at each link's ends, or −1. It is scratch space for `load`."""


def new_workspace(shape: Shape, rows: int) -> Workspace:
    """Make room to run one genome on so many rows.

    Its scratch has a line for the bias, and then one for each other source, with a value for each
    of the rows that run together.
    """
    slots = shape.outputs + shape.max_nodes
    values = aligned_zeros(1 + shape.inputs + shape.carried + slots, ROWS_AT_ONCE)
    values[0] = 1
    program = Program(
        shape=shape,
        length=np.zeros(1, np.int64),
        slots=np.zeros(slots, np.int64),
        activations=np.zeros(slots, np.int64),
        ends=np.zeros(slots, np.int64),
        sources=np.zeros(shape.max_links, np.int64),
        depths=np.zeros(slots, np.int64),
        links=np.zeros((shape.max_links, 2), np.int64),
    )
    return Workspace(
        inputs=np.zeros((rows, shape.inputs + shape.carried), np.float32),
        outputs=np.zeros((rows, shape.outputs), np.float32),
        next_memory=np.zeros((rows, shape.carried), np.float32),
        weights=np.zeros(shape.max_links, np.float32),
        scratch=values,
        settings=program,
    )


@trusted_kernel
def load(work: Workspace, genome: Array) -> None:
    """Write the program of a genome. A link that makes no sense is left out, as is a cycle."""
    program = work.settings
    shape = program.shape
    count = whole(genome[layout.LINK_COUNT], shape.max_links)
    for index in range(count):
        link = link_at(shape, index)
        source = whole(genome[link + layout.SOURCE], layout.IDS)
        target = whole(genome[link + layout.TARGET], layout.IDS)
        flags = whole(genome[link + layout.FLAGS], _ALL_FLAGS)
        source_slot = slot_of(genome, shape, source)
        is_possible = shape.carried > 0 if flags & layout.DELAYED else source_slot >= shape.outputs
        is_live = flags & layout.ENABLED and (
            source <= shape.inputs or (source_slot >= 0 and is_possible)
        )
        program.links[index, 0] = source_slot
        program.links[index, 1] = slot_of(genome, shape, target) if is_live else -1

    _mark_used(program, count)
    program.length[0] = 0
    work.next_memory[:] = 0
    is_growing = True
    while is_growing:
        length = program.length[0]
        for slot in range(shape.outputs, len(program.depths)):
            if program.depths[slot] == _WAITING:
                _add_sum(work, genome, slot, count)
        is_growing = program.length[0] > length
    for slot in range(shape.outputs):
        _add_sum(work, genome, slot, count)


@trusted_kernel
def _mark_used(program: Program, count: int) -> None:
    """Mark the outputs as waiting for their sums, and each node that leads to one."""
    program.depths[:] = _UNUSED
    program.depths[: program.shape.outputs] = _WAITING
    is_growing = True
    while is_growing:
        is_growing = False
        for index in range(count):
            source, target = program.links[index, 0], program.links[index, 1]
            is_needed = min(source, target) >= 0 and program.depths[target] == _WAITING
            if is_needed and program.depths[source] == _UNUSED:
                program.depths[source] = _WAITING
                is_growing = True


@trusted_kernel
def _add_sum(work: Workspace, genome: Array, slot: int, count: int) -> None:
    """Add a node's sum, unless it is a hidden one that needs a value which has no sum yet."""
    program = work.settings
    shape, number = program.shape, program.length[0]
    term = program.ends[number - 1] if number else 0
    depth = 0
    for index in range(count):
        if program.links[index, 1] != slot:
            continue
        link, source_slot = link_at(shape, index), program.links[index, 0]
        source = whole(genome[link + layout.SOURCE], layout.IDS)
        if source_slot < 0:
            program.sources[term] = BIAS if source == shape.inputs else source
        elif whole(genome[link + layout.FLAGS], _ALL_FLAGS) & layout.DELAYED:
            program.sources[term] = shape.inputs + source_slot
        elif program.depths[source_slot] >= 0:
            program.sources[term] = shape.inputs + shape.carried + source_slot
            depth = max(depth, program.depths[source_slot] + 1)
        elif slot < shape.outputs:
            continue
        else:
            return
        work.weights[term] = genome[link + layout.WEIGHT]
        term += 1
    activation = shape.output
    if slot >= shape.outputs:
        gene = genome[node_at(slot - shape.outputs) + layout.ACTIVATION]
        activation = whole(gene, layout.IDENTITY)
    program.slots[number], program.activations[number] = slot, activation
    program.ends[number], program.depths[slot] = term, depth
    program.length[0] = number + 1


@trusted_kernel
def forward(work: Workspace, count: int) -> None:
    """Compute the first `count` rows of the outputs, and of the next memory."""
    program = work.settings
    shape = program.shape
    columns = shape.inputs + shape.carried
    values = work.scratch[1:]  # The line before these is that of the source BIAS.
    for first in range(0, count, ROWS_AT_ONCE):
        rows = min(count - first, ROWS_AT_ONCE)
        for row in range(rows):
            inputs = work.inputs[first + row]
            for column in range(columns):
                values[column, row] = inputs[column]
        start = 0
        for number in range(program.length[0]):
            slot, end = program.slots[number], program.ends[number]
            node = values[columns + slot]
            weighted_sum(node, values, program.sources[start:end], work.weights[start:], rows)
            start = end
            for row in range(rows):
                node[row] = _activated(node[row], program.activations[number])
                if shape.carried:
                    work.next_memory[first + row, slot] = min(max(node[row], -LIMIT), LIMIT)
        for row in range(rows):
            for output in range(shape.outputs):
                work.outputs[first + row, output] = values[columns + output, row]


@trusted_kernel
def forward_all(work: Workspace, genomes: Array, rows: Array, outputs: Array) -> None:
    """Fill `outputs` (genomes, rows, outputs). A recurrent net takes the rows as its steps."""
    shape = work.settings.shape
    for number in range(len(genomes)):
        load(work, genomes[number])
        for row in range(len(rows)):
            for column in range(shape.inputs):
                work.inputs[0, column] = rows[row, column]
            for slot in range(shape.carried):
                work.inputs[0, shape.inputs + slot] = work.next_memory[0, slot]
            forward(work, 1)
            for output in range(shape.outputs):
                outputs[number, row, output] = work.outputs[0, output]


@trusted_kernel
def _activated(total: np.float32, activation: int) -> float:
    if activation == layout.SIGMOID:
        return 0.5 + 0.5 * tanh(0.5 * layout.STEEPNESS * np.float64(total))
    if activation == layout.TANH:
        return tanh(np.float64(total))
    wide = np.float64(total)
    return max(wide, np.float64(0)) if activation == layout.RELU else wide
