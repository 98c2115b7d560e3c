"""The compiled forward pass of a convolutional net.

All values lie in one buffer. A layer writes a run of channels for each place, padded to whole
panels. The next layer finds its inputs there by two tables: where each place's window starts, and
how far each tap is from that start. So nothing is copied, and a dense layer is one with one place.

For a picture that is mostly zeros, the first layer works the other way round: each input that is
not zero is added to the places that see it. Every place still gets its inputs in order.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.nets.aligned import aligned_zeros
from evo.nets.base import Workspace
from evo.nets.dense.activation import RELU, number_of, squash
from evo.nets.dense.lines import add_to_line, copy_line, raise_line
from evo.nets.dense.panels import COLUMNS, MOST_ROWS, multiply_windows
from evo.nets.dense.rows import pack_layer
from evo.nets.dense.zeros import check_genes, find_nonzero, new_nonzero
from evo.nets.graph import Window
from games.core.contract import Array
from games.jit.kernel import trusted_kernel

INPUTS, OUTPUTS, PLACES, FIRST_TAP, FIRST_START, TARGET = range(6)
"""The columns of `Route.layers`. TARGET is the line of the buffer at which the layer writes."""
_BIAS_ROWS = 1


class Route(NamedTuple):
    """The tables of a net. They are data, so one compilation serves every shape of net."""

    layers: Array
    taps: Array
    """For each layer in turn, the distance of each of its inputs from the start of a window."""
    starts: Array
    """For each layer in turn, where the window of each row and place starts in the buffer."""
    activation: int
    uses: Array
    """uint32 (cells, most, 2): each place of the first layer that sees a cell, and as which tap.

    That is for the first channel. Loops of one length are quicker, so a cell at an edge has spare
    uses. Their places lie past the last, in lines that are yet to be written.
    """


def new_workspace(
    windows: Sequence[Window], matrices: Sequence[tuple[int, int]], activation: str, rows: int
) -> Workspace:
    """Return room for one genome, and for `rows` rows. Its scratch is the buffer: (any, 16).

    Its settings are a `Route`, and the room to search for inputs that are not zero.
    """
    route = _route(tuple(windows), tuple(matrices), activation, rows)
    features = windows[0].channels * windows[0].height * windows[0].width
    packed_rows = sum((inputs + 1) * _panels(outputs) for inputs, outputs in matrices)
    last_target, last_panels = route.layers[-1, TARGET], _panels(matrices[-1][1])
    end = last_target + rows * last_panels
    spare_lines = route.uses.shape[1] * _panels(matrices[0][1])
    values = aligned_zeros(end + spare_lines, COLUMNS)
    return Workspace(
        inputs=values.reshape(-1)[: rows * features].reshape(rows, features),
        outputs=values[last_target:end].reshape(rows, last_panels * COLUMNS),
        next_memory=np.zeros((rows, 0), np.float32),
        weights=aligned_zeros(packed_rows, COLUMNS),
        scratch=values,
        settings=(route, new_nonzero(features)),
    )


@functools.lru_cache(maxsize=16)
def _route(
    windows: tuple[Window, ...], matrices: tuple[tuple[int, int], ...], activation: str, rows: int
) -> Route:
    """Lay the layers out in the buffer, for a batch of so many `rows`, and return their tables.

    `addresses` and `row_size` count single numbers, and `target` counts the buffer's lines of 16.
    """
    # Where each value of the layer before lies, for the first row, and how far apart rows are.
    row_size = windows[0].channels * windows[0].height * windows[0].width
    addresses = np.arange(row_size)
    target = _panels(rows * row_size)
    layers = []
    taps = starts = np.zeros(0, np.int64)
    for number, (inputs, outputs) in enumerate(matrices):
        read = addresses[windows[number].patches()] if number < len(windows) else addresses[None]
        places, width = len(read), COLUMNS * _panels(outputs)
        layers.append((inputs, outputs, places, len(taps), len(starts), target))
        taps = np.append(taps, read[0] - read[0, 0])
        starts = np.append(starts, row_size * np.arange(rows)[:, None] + read[:, 0])
        addresses = (
            COLUMNS * target + np.arange(outputs)[:, None] + width * np.arange(places)
        ).ravel()
        row_size = places * width
        target += rows * places * _panels(outputs)
    return Route(np.array(layers, np.int64), taps, starts, number_of(activation), _uses(windows[0]))


def _uses(window: Window) -> Array:
    """Return the `uses` of a `Route`."""
    patches = window._replace(channels=1).patches()
    order = np.argsort(patches, axis=None, kind="stable")
    cells = patches.ravel()[order]
    turns = np.arange(len(cells)) - np.searchsorted(cells, cells)
    uses = np.zeros((window.height * window.width, turns.max() + 1, 2), np.uint32)
    uses[:, :, 0] = len(patches) + np.arange(uses.shape[1])
    uses[cells, turns] = np.stack(np.divmod(order, window.kernel**2), axis=1)
    return uses


def _panels(count: int) -> int:
    return math.ceil(count / COLUMNS)


@trusted_kernel
def load(work: Workspace, genome: Array) -> None:
    """Pack a genome into the workspace's weights."""
    route, nonzero = work.settings
    check_genes(nonzero, genome[: route.layers[0, INPUTS] * route.layers[0, OUTPUTS]])
    first_gene = packed_row = 0
    for layer in route.layers:
        inputs, outputs = layer[INPUTS], layer[OUTPUTS]
        packed_row += pack_layer(
            work.weights[packed_row:], genome[first_gene:], inputs, outputs, _BIAS_ROWS
        )
        first_gene += (inputs + 1) * outputs


@trusted_kernel
def forward(work: Workspace, count: int) -> None:
    """Compute the first `count` rows of every layer from those of the inputs."""
    layers, all_taps, all_starts, activation, _ = work.settings[0]
    packed_row = 0
    for number in range(len(layers)):
        layer, is_hidden = layers[number], number + 1 < len(layers)
        panels = (layer[OUTPUTS] + COLUMNS - 1) // COLUMNS
        floor = np.float32(0 if is_hidden and activation == RELU else -np.inf)
        weights, target = work.weights[packed_row:], work.scratch[layer[TARGET] :]
        taps, starts = all_taps[layer[FIRST_TAP] :], all_starts[layer[FIRST_START] :]
        extents = (layer[INPUTS], panels, panels * COLUMNS)
        total = count * layer[PLACES]
        done = _convolve_sparse(work, count, floor) * layer[PLACES] if number == 0 else 0
        for first in range(done, total, MOST_ROWS):
            rows = min(total - first, MOST_ROWS)
            into = target[first * panels :]
            multiply_windows(
                weights, work.scratch, into, rows, extents, floor, starts[first:], taps
            )
        packed_row += panels * (layer[INPUTS] + 1)
        if is_hidden and activation != RELU:
            squash(target, total * panels, COLUMNS, activation)


@trusted_kernel
def _convolve_sparse(work: Workspace, count: int, floor: np.float32) -> int:
    """Compute the first layer of the rows before the first that is not sparse. Return how many."""
    route, nonzero = work.settings
    layer = route.layers[0]
    taps, places = layer[INPUTS], layer[PLACES]
    panels = (layer[OUTPUTS] + COLUMNS - 1) // COLUMNS
    # As measured, an input costs about 32 multiply-adds of the usual way, and 4 for each use.
    most = places * taps // (32 + 4 * route.uses.shape[1])
    cells = np.uint32(len(route.uses))
    taps_of_channel = taps * cells // len(nonzero.indices)
    for row in range(count):
        found = find_nonzero(nonzero, work.inputs, row, 1, most)
        if found < 0:
            return row
        for panel in range(panels):
            sums = work.scratch[layer[TARGET] + row * places * panels + panel :]
            weights = work.weights[panel * (taps + 1) :]
            for place in range(places):
                copy_line(sums, place * panels, weights, taps * COLUMNS)
            for number in range(found):
                index = np.uint32(nonzero.indices[number])
                value, uses = work.inputs[row, index], route.uses[index % cells]
                first_tap = index // cells * taps_of_channel
                for use in range(len(uses)):
                    place, tap = uses[use, 0], first_tap + uses[use, 1]
                    add_to_line(sums, place * panels, weights, tap, value)
            for place in range(places):
                raise_line(sums, place * panels, floor)
    return count
