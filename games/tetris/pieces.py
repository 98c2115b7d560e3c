"""The pieces, the table of their placements, and the fields of a state.

A column of the board is a uint32, with bit 0 for its lowest cell. All placements of a piece are
worked out side by side, in blocks of 16. So an array for each action has the shape (blocks, 16).
"""

import functools

import numpy as np

from games.core.contract import Array, Record, new_record

STATS = ("score", "steps", "tetrises", "mean_height")
FEATURES = (
    "landing height",
    "eroded cells",
    "row transitions",
    "column transitions",
    "holes",
    "wells",
    "hole depth",
    "rows with holes",
    "diversity",
)
MOST_WIDTH = 16
MOST_HEIGHT = 27  # A piece may stick out by 4 rows, and a column has 32 bits.
ROTATIONS, BLOCK, BLOCKS = 4, 16, 4

PIECES = {
    "I": ["####"],
    "O": ["##", "##"],
    "S": [".##", "##."],
    "Z": ["##.", ".##"],
    "T": ["###", ".#."],
    "J": ["###", "..#"],
    "L": ["###", "#.."],
}
"""Each in its rotation 0. The next is turned a quarter clockwise."""
KINDS = len(PIECES)
_FAR = 64  # As a piece's lowest cell in a column that it does not touch.

_FOR_EACH_ACTION = (BLOCKS, BLOCK)
STATE_FIELDS = [
    ("columns", np.uint32, MOST_WIDTH),
    ("newest", np.uint32, MOST_WIDTH),  # what is left of the last piece, for the picture
    ("landing", np.uint32, _FOR_EACH_ACTION),  # the row that the piece's lowest cell would come to
    ("full_rows", np.uint32, _FOR_EACH_ACTION),  # the rows that would then be full
    ("fits", np.uint32, _FOR_EACH_ACTION),  # 1 if that is legal
    ("rng", np.uint64),
    ("piece", np.int64),
    ("lines", np.int64),
    ("steps", np.int64),
    ("tetrises", np.int64),
    ("height_sum", np.int64),  # of the pile, after each step
]
_TABLE_FIELDS = [
    ("columns", np.uint32, (KINDS, BLOCKS * BLOCK, MOST_WIDTH)),  # each placement, on the floor
    ("cells", np.uint32, (KINDS, BLOCKS, MOST_WIDTH, BLOCK)),  # the same, by blocks
    ("bottoms", np.uint32, (KINDS, BLOCKS, MOST_WIDTH, BLOCK)),  # the lowest of them
    ("heights", np.uint32, (KINDS, *_FOR_EACH_ACTION)),  # or _FAR, if there is no such placement
    ("blocks", np.int64, KINDS),  # how many its actions take up
    ("width", np.int64),
    ("height", np.int64),
    ("is_strict", np.int64),
]


def rotations_of(rows: list[str]) -> list[Array]:
    """Return a piece's different rotations, each as bool (columns, rows from the bottom)."""
    picture = np.array([[cell == "#" for cell in row] for row in rows])
    turned = (np.rot90(picture, -turns)[::-1].T for turns in range(ROTATIONS))
    return list({str(one): one for one in turned}.values())


@functools.lru_cache(maxsize=32)
def build_tables(width: int, height: int, is_strict: bool) -> Record:
    """Return the record of _TABLE_FIELDS."""
    tables = new_record(_TABLE_FIELDS)
    tables.width, tables.height, tables.is_strict = width, height, is_strict
    tables.bottoms[:], tables.heights[:] = _FAR, _FAR
    for piece, rotations in enumerate(map(rotations_of, PIECES.values())):
        for rotation, cells in enumerate(rotations):
            across, up = cells.shape
            for left in range(width - across + 1):
                block, lane = divmod(rotation * width + left, BLOCK)
                tables.cells[piece, block, left : left + across, lane] = cells @ 2 ** np.arange(up)
                tables.bottoms[piece, block, left : left + across, lane] = cells.argmax(axis=1)
                tables.heights[piece, block, lane] = up
                tables.blocks[piece] = block + 1
    tables.columns[:] = tables.cells.swapaxes(2, 3).reshape(tables.columns.shape)
    return tables


def new_memory() -> Record:
    """Return room for the boards after a block of placements, and for their features."""
    after = ("after", np.uint32, (MOST_WIDTH + 2, BLOCK))
    return new_record([after, ("features", np.float32, (2 * MOST_WIDTH + 1, BLOCK))])
