"""Tetris cell by cell. A board is a set of (column, row), with row 0 at the bottom."""

import itertools

SHAPES = {
    "I": {(0, 0), (1, 0), (2, 0), (3, 0)},
    "O": {(0, 0), (1, 0), (0, 1), (1, 1)},
    "S": {(0, 0), (1, 0), (1, 1), (2, 1)},
    "Z": {(0, 1), (1, 1), (1, 0), (2, 0)},
    "T": {(0, 1), (1, 1), (2, 1), (1, 0)},
    "J": {(0, 1), (1, 1), (2, 1), (2, 0)},
    "L": {(0, 1), (1, 1), (2, 1), (0, 0)},
}


def rotations(cells):
    found = []
    while cells not in found:
        found.append(cells)
        right = max(x for x, _ in cells)
        cells = {(y, right - x) for x, y in cells}
    return found


def placements(board, piece, width, height, strict):
    """Return, for each legal action, the board afterwards, the piece's cells and the full rows."""
    found = {}
    for turn, shape in enumerate(rotations(list(SHAPES.values())[piece])):
        for left in range(width - max(x for x, _ in shape)):
            cells = {(left + x, height + y) for x, y in shape}
            while all(y > 0 and (x, y - 1) not in board for x, y in cells):
                cells = {(x, y - 1) for x, y in cells}
            both = board | cells
            full = {y for _, y in cells if all((x, y) in both for x in range(width))}
            after = {(x, y - sum(row < y for row in full)) for x, y in both if y not in full}
            if all(y < height for _, y in (both if strict else after)):
                found[turn * width + left] = after, cells, full
    return found


def heights_of(board, width):
    return [max((y + 1 for x, y in board if x == column), default=0) for column in range(width)]


def holes_of(board):
    return {(x, below) for x, y in board for below in range(y)} - board


def nine_features(after, cells, full, width, height):
    def is_full(x, y):
        return (x, y) in after or not 0 <= x < width or y < 0

    columns, rows, holes = range(width), range(height), holes_of(after)
    wells = 0
    for x, y in itertools.product(columns, rows):
        if is_full(x - 1, y) and is_full(x + 1, y):
            wells += next(depth for depth in itertools.count() if is_full(x, y - depth))
    differences = {b - a for a, b in itertools.pairwise(heights_of(after, width))}
    return [
        (min(y for _, y in cells) + max(y for _, y in cells)) / 2,
        len(full) * sum(y in full for _, y in cells),
        sum(is_full(x - 1, y) != is_full(x, y) for x in range(width + 1) for y in rows),
        sum(is_full(x, y - 1) != is_full(x, y) for x in columns for y in range(height + 1)),
        len(holes),
        wells,
        sum(any((x, below) not in after for below in range(y)) for x, y in after),
        len({y for _, y in holes}),
        len(differences & {-2, -1, 0, 1, 2}),
    ]
