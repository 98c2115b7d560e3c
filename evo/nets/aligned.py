"""Arrays for vector code, which is slower where a vector lies across two cache lines."""

import math

import numpy as np

from games.core.contract import Array

_LINE = 16  # The numbers in a cache line.


def aligned_zeros(*shape: int) -> Array:
    """Return float32 zeros that start on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + _LINE, np.float32)
    start = -(buffer.ctypes.data // buffer.itemsize) % _LINE
    return buffer[start : start + size].reshape(shape)
