"""What the games that keep sets in the bits of a number share."""

import numpy as np

from games.jit.kernel import trusted_kernel

_ONE = np.uint64(1)


@trusted_kernel
def count_bits(bits: int | np.uint64) -> int:
    """Return how many of 64 bits are set. LLVM turns this loop into one instruction."""
    word = np.uint64(bits)
    count = 0
    while word != 0:
        word &= word - _ONE
        count += 1
    return count
