"""The compiled pass of a glimpse net. It gives the bits of `attention.py`, and is sparse."""

from typing import NamedTuple

import numpy as np

from evo.nets.aligned import aligned_zeros
from evo.nets.base import Workspace
from evo.nets.dense import rows as dense
from evo.nets.dense.panels import COLUMNS
from evo.nets.dense.zeros import Nonzero, find_nonzero, new_nonzero
from evo.nets.graph import Window
from games.core.contract import Array
from games.jit.kernel import trusted_kernel


class Eye(NamedTuple):
    """A workspace's settings. Its weights are those of the channels."""

    layers: Workspace
    """That of the dense layers, whose inputs are the glimpse."""
    places: Array
    """uint32 (inputs, 3): the channel, the row and the column of each input."""
    salience: Array
    """float32 (height, width). It is all zeros between two pictures."""
    side: int
    nonzero: Nonzero


def new_workspace(window: Window, layers: Workspace) -> Workspace:
    """Return room for a glimpse net, around that for its dense layers."""
    shape = window[:3]
    places = np.ascontiguousarray(np.argwhere(np.ones(shape)), np.uint32)
    places.flags.writeable = False  # So all the threads of a GPU share it.
    salience = np.zeros(shape[1:], np.float32)
    return layers._replace(
        inputs=aligned_zeros(len(layers.inputs), len(places) + -len(places) % COLUMNS),
        weights=np.zeros(window.channels, np.float32),
        settings=Eye(layers, places, salience, window.kernel, new_nonzero(len(places))),
    )


@trusted_kernel
def load(work: Workspace, genome: Array) -> None:
    """Take the channels' weights from the start of a genome, and the dense layers from the rest."""
    channels = len(work.weights)
    for channel in range(channels):
        work.weights[channel] = np.float32(1) + genome[channel]
    dense.load(work.settings.layers, genome[channels:])


@trusted_kernel
def forward(work: Workspace, count: int) -> None:
    """Look at each of the first `count` pictures, and run the dense layers on what is seen."""
    eye = work.settings
    for row in range(count):
        found = find_nonzero(eye.nonzero, work.inputs, row, 1, len(eye.places))
        listed = eye.nonzero.indices[:found]
        _look(eye, work.weights, work.inputs[row], listed, eye.layers.inputs[row])
    dense.forward_skipping_zeros(eye.layers, count)


@trusted_kernel
def _look(eye: Eye, weights: Array, picture: Array, listed: Array, seen: Array) -> None:
    """Write the glimpse of a picture, whose inputs that are not zero are `listed`."""
    places, side = eye.places, eye.side
    height, width = eye.salience.shape
    first_row = len(weights) * side * side
    first_column = first_row + height
    rarity = seen[first_column + width :]
    for index in range(len(seen)):
        seen[index] = 0

    for index in listed:
        rarity[places[index, 0]] += np.float32(1)
    for channel in range(len(weights)):
        if rarity[channel]:
            rarity[channel] = np.float32(1) / rarity[channel]

    row, column = _most_salient(eye, weights, rarity, picture, listed)
    seen[first_row + row] = seen[first_column + column] = 1
    for index in listed:
        y, x = places[index, 1] - row + side // 2, places[index, 2] - column + side // 2
        if 0 <= y < side and 0 <= x < side:
            seen[(places[index, 0] * side + y) * side + x] = picture[index]


@trusted_kernel
def _most_salient(
    eye: Eye, weights: Array, rarity: Array, picture: Array, listed: Array
) -> tuple[int, int]:
    """Return the first cell of the highest salience, or the top left one if none is positive."""
    places, salience = eye.places, eye.salience
    width = salience.shape[1]
    for index in listed:
        channel = places[index, 0]
        part = picture[index] * (weights[channel] * rarity[channel])
        salience[places[index, 1], places[index, 2]] += part
    highest, best = np.float32(0), 0
    for index in listed:
        row, column = places[index, 1], places[index, 2]
        value, cell = salience[row, column], row * width + column
        salience[row, column] = 0
        if value > highest or (value == highest and cell < best):
            highest, best = value, cell
    return best // width, best % width
