"""Finds the inputs that are not zero, so that a first layer can skip the others.

Adding `0 * weight` changes a sum in only two cases. With a weight that is not finite, the sum
becomes NaN, so such a layer skips nothing. And a sum of -0 may become 0, which every activation
gives for both.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evo.nets.dense.panels import COLUMNS, MOST_ROWS
from evo.nets.dense.vector import Vectors
from games.core.contract import Array
from games.jit.kernel import trusted_kernel

FEWEST_INPUTS = 64  # With fewer, the search costs as much as it can save.
_WORD = 64
_PAUSE = 31  # After a search in vain. So dense inputs pay for almost none.
_FOR_EVER = 2**62


class Nonzero(NamedTuple):
    """Room for the search."""

    pause: Array
    """int64 (1,): how many searches to leave out before the next."""
    bits: Array
    """uint64: a bit for each input."""
    indices: Array
    """int64 (inputs,): it begins with the inputs that were found, in order."""


def new_nonzero(inputs: int) -> Nonzero:
    """Make room to search so many inputs."""
    words = -(-inputs // _WORD)
    return Nonzero(np.zeros(1, np.int64), np.zeros(words, np.uint64), np.zeros(inputs, np.int64))


@trusted_kernel
def check_genes(nonzero: Nonzero, genes: Array) -> None:
    """Note whether a first layer with these genes may skip inputs."""
    may_skip = len(nonzero.indices) >= FEWEST_INPUTS
    if may_skip:
        for index in range(len(genes)):
            may_skip &= abs(genes[index]) < np.float32(np.inf)
    nonzero.pause[0] = 0 if may_skip else _FOR_EVER


@trusted_kernel
def find_nonzero(nonzero: Nonzero, values: Array, first: int, rows: int, most: int) -> int:
    """List the inputs that are not zero in any of 1 to 6 `rows` of `values`, from row `first` on.

    Return their number. Return -1 if that is over `most`, or if no search is made. `values` is
    contiguous, and is read in whole vectors, past the end of a row.
    """
    if nonzero.pause[0]:
        nonzero.pause[0] -= 1
        return -1
    inputs, width = len(nonzero.indices), values.shape[1]
    count = 0
    for word in range(len(nonzero.bits)):
        start = word * _WORD
        size = min(inputs - start, _WORD)
        bits = np.uint64(0)
        for shift in range(0, size, COLUMNS):
            found = _nonzero_bits(values, first * width + start + shift, rows, width)
            bits |= found << np.uint64(shift)
        nonzero.bits[word] = bits & (~np.uint64(0) >> np.uint64(_WORD - size))
        count += _bit_count(nonzero.bits[word])
        if count > most:
            nonzero.pause[0] = _PAUSE
            return -1

    listed = np.uint64(0)
    for word in range(len(nonzero.bits)):
        bits = nonzero.bits[word]
        while bits:
            below_lowest = (bits - np.uint64(1)) & ~bits
            nonzero.indices[listed] = word * _WORD + _bit_count(below_lowest)
            listed += np.uint64(1)
            bits &= bits - np.uint64(1)
    return count


@intrinsic  # type: ignore[untyped-decorator]
def _nonzero_bits(typing: Any, values: Any, offset: Any, rows: Any, width: Any) -> Any:
    """Return a bit for each of 16 columns, which is set unless all its rows hold 0 or -0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = Vectors(context, builder, COLUMNS)
        data, (offset, rows, width) = code.data(values, arguments[0]), arguments[1:]
        words = ir.VectorType(ir.IntType(32), COLUMNS)
        union = words(None)
        for row in map(rows.type, range(MOST_ROWS)):  # A row too many reads the first again.
            is_there = builder.icmp_signed("<", row, rows)
            place = builder.add(
                offset, builder.select(is_there, builder.mul(row, width), row.type(0))
            )
            union = builder.or_(union, builder.bitcast(code.load(data, place), words))
        without_sign = builder.shl(union, words([1] * COLUMNS))
        is_set = builder.icmp_unsigned("!=", without_sign, words(None))
        return builder.zext(builder.bitcast(is_set, ir.IntType(COLUMNS)), ir.IntType(64))

    return types.uint64(values, types.intp, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _bit_count(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate
