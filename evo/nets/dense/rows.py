"""The forward pass for one genome: its weights are packed into panels, and run on many rows."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from evo.nets.aligned import aligned_zeros
from evo.nets.base import Workspace
from evo.nets.dense.activation import RELU, number_of, squash
from evo.nets.dense.lines import copy_line
from evo.nets.dense.panels import COLUMNS, MOST_ROWS, multiply_listed, multiply_rows
from evo.nets.dense.zeros import Nonzero, check_genes, find_nonzero, new_nonzero
from games.core.contract import Array
from games.jit.kernel import trusted_kernel


class Shape(NamedTuple):
    """The workspace's settings. They are data, so one compilation serves every shape of net."""

    sizes: Array
    """(layers + 1,): the width of the inputs, and of each layer."""
    activation: int
    bias_rows: int
    """1 if the genome holds biases. Otherwise 0, and their packed rows stay zero."""
    nonzero: Nonzero


def new_workspace(sizes: tuple[int, ...], activation: str, has_bias: bool, rows: int) -> Workspace:
    """Return room for one genome, and for `rows` rows.

    Its weights are (any, 16): for each layer and each panel of 16 outputs, a row for each input and
    one for the bias. Its scratch is (layers + 1, rows, width), with the values of every layer.
    """
    packed_rows = sum(
        (inputs + 1) * math.ceil(outputs / COLUMNS) for inputs, outputs in itertools.pairwise(sizes)
    )
    width = math.ceil(max(sizes) / COLUMNS) * COLUMNS
    values = aligned_zeros(len(sizes), rows, width)
    return Workspace(
        inputs=values[0],
        outputs=values[-1],
        next_memory=values[1],
        weights=aligned_zeros(packed_rows, COLUMNS),
        scratch=values,
        settings=Shape(
            np.array(sizes), number_of(activation), int(has_bias), new_nonzero(sizes[0])
        ),
    )


@trusted_kernel
def load(work: Workspace, genome: Array) -> None:
    """Pack a genome into the workspace's weights."""
    sizes, _, bias_rows, nonzero = work.settings
    check_genes(nonzero, genome[: sizes[0] * sizes[1]])
    layer_start = 0
    packed_row = 0
    for layer in range(len(sizes) - 1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        packed = work.weights[packed_row:]
        packed_row += pack_layer(packed, genome[layer_start:], inputs, outputs, bias_rows)
        layer_start += (inputs + bias_rows) * outputs


@trusted_kernel
def pack_layer(packed: Array, genes: Array, inputs: int, outputs: int, bias_rows: int) -> int:
    """Pack the layer that `genes` begins with. Return how many rows of `packed` it takes."""
    packed_row = 0
    for first_column in range(0, outputs, COLUMNS):
        columns = min(COLUMNS, outputs - first_column)
        for index in range(inputs + bias_rows):
            first_gene = index * outputs + first_column
            if columns == COLUMNS:
                copy_line(packed, packed_row + index, genes, first_gene)
                continue
            row = genes[first_gene:]
            for column in range(columns):
                packed[packed_row + index, column] = row[column]
        packed_row += inputs + 1
    return packed_row


@trusted_kernel
def forward(work: Workspace, count: int) -> None:
    """Compute the first `count` rows of every layer from those of the inputs."""
    _forward(work, count, False)


@trusted_kernel
def forward_skipping_zeros(work: Workspace, count: int) -> None:
    """As `forward`, with the same bits. A small net is a little slower with this code in it."""
    _forward(work, count, True)


@trusted_kernel
def _forward(work: Workspace, count: int, skips_zeros: bool) -> None:
    sizes, activation, _, nonzero = work.settings
    last = len(sizes) - 2
    start = 0
    for layer in range(last + 1):
        inputs = sizes[layer]
        panels = (sizes[layer + 1] + COLUMNS - 1) // COLUMNS
        source, target = work.scratch[layer], work.scratch[layer + 1]
        floor = np.float32(0 if layer < last and activation == RELU else -np.inf)
        weights = work.weights[start:]
        extents = (inputs, panels, source.shape[1])
        may_skip = skips_zeros and layer == 0
        for row in range(0, count, MOST_ROWS):
            rows = min(count - row, MOST_ROWS)
            found = find_nonzero(nonzero, source, row, rows, inputs // 2) if may_skip else -1
            if found >= 0:
                listed = nonzero.indices
                multiply_listed(
                    weights, source[row], target[row], rows, extents, floor, listed, found
                )
                # No activation follows an output, to hide a -0 that a skipped input would make 0.
                if layer < last or not _has_minus_zero(target[row:], rows, sizes[1]):
                    continue
            multiply_rows(weights, source[row], target[row], rows, extents, floor)
        start += panels * (inputs + 1)
        if layer < last and activation != RELU:
            squash(target, count, panels * COLUMNS, activation)


@trusted_kernel
def _has_minus_zero(values: Array, rows: int, columns: int) -> bool:
    for row in range(rows):
        for column in range(columns):
            if values[row, column] == 0 and math.copysign(1, values[row, column]) < 0:
                return True
    return False
