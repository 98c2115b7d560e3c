"""Gets an observer's features into a net's inputs.

An observer is promised contiguous rows that are just as wide as its features. A net's inputs may be
wider, and those of one lane are not contiguous.
"""

from games.core.contract import Array, Record
from games.jit.kernel import Function, link
from games.jit.kernel_hash import names_in

_DEPEND_ON_LAYOUT = {
    "as_strided",
    "ascontiguousarray",
    "asfortranarray",
    "ctypes",
    "dot",
    "flags",
    "frombuffer",
    "ravel",
    "reshape",
    "sliding_window_view",
    "strides",
    "vdot",
    "view",
}
"""On an array that is not contiguous, these fail in Numba, or work on a copy."""


def feeder(observe: Function, row_count: int, features: int) -> Function:
    """Build `feed(state, tables, memory, rows, inputs)`, which observes into `rows` and copies."""
    copy_rows = row_copier(row_count, features)

    @link
    def feed(state: Record, tables: Record, memory: Record, rows: Array, inputs: Array) -> None:
        observe(state, tables, memory, rows)
        copy_rows(rows, inputs)

    return feed


def view_feeder(observe: Function, row_count: int, features: int) -> Function:
    """As `feeder`, for a view of the `inputs` that is just as wide as the features.

    An observer that could not tell the difference writes straight into that view. With a
    small net and a cheap game, the copy would take a sixth of the time.
    """
    names = names_in(observe)
    if names is None or names & _DEPEND_ON_LAYOUT:
        return feeder(observe, row_count, features)

    @link
    def feed(state: Record, tables: Record, memory: Record, rows: Array, inputs: Array) -> None:
        observe(state, tables, memory, inputs)

    return feed


def row_copier(row_count: int, features: int) -> Function:
    """Build the kernel `copy_rows(rows, inputs)`."""

    @link
    def copy_rows(rows: Array, inputs: Array) -> None:
        for row in range(row_count):
            for feature in range(features):
                inputs[row, feature] = rows[row, feature]

    return copy_rows
