"""A glimpse in numpy. An exported Python file holds its source, so it needs nothing else."""

from typing import Any

import numpy as np


def glimpse(x: "np.ndarray", weights: "np.ndarray", shape: Any, side: int) -> Any:
    """Look at the most salient cell of flat pictures of this `shape` (channels, height, width).

    Return the window around that cell, its row and its column one-hot, and each channel's rarity:
    1 over the number of its cells that are not zero, or 0 without any.
    """
    channels, height, width = shape
    pictures = x.reshape(-1, channels, height, width)
    counts = np.count_nonzero(pictures, axis=(2, 3)).astype(np.float32)
    rarity = (counts > 0) / np.maximum(counts, 1)
    parts = pictures * (weights * rarity)[:, :, None, None]
    salience = np.fmax(parts.cumsum(axis=1)[:, -1], 0)  # `sum` may add in another order.
    row, column = np.divmod(salience.reshape(-1, height * width).argmax(axis=1), width)

    padded = np.pad(pictures, [(0, 0), (0, 0), *[(side // 2, side // 2)] * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), axis=(2, 3))
    window = windows[np.arange(len(pictures)), :, row, column].reshape(-1, channels * side**2)
    place = [row[:, None] == np.arange(height), column[:, None] == np.arange(width)]
    seen = np.hstack([window, *place, rarity])
    return seen.reshape(*x.shape[:-1], seen.shape[1])
