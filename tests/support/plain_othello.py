"""Othello as plainly as it can be written, to hold the bitboards to."""

import itertools

QUARTER = [[100, -25, 10, 5], [-25, -25, 1, 1], [10, 1, 5, 2], [5, 1, 2, 1]]
WAYS = [way for way in itertools.product((-1, 0, 1), repeat=2) if any(way)]
START = {(4, 3): 0, (3, 4): 0, (3, 3): 1, (4, 4): 1}  # The side on each (row, column).


def flips(board, side, cell):
    flipped = []
    for down, across in WAYS:
        run, place = [], (cell[0] + down, cell[1] + across)
        while board.get(place) == 1 - side:
            run.append(place)
            place = (place[0] + down, place[1] + across)
        flipped += run if board.get(place) == side else []
    return flipped


def moves(board, side):
    cells = itertools.product(range(8), repeat=2)
    return [8 * y + x for y, x in cells if (y, x) not in board and flips(board, side, (y, x))]


def played(board, side, action):
    """Return the next board and the next mover, who is None if the game is over."""
    cell = divmod(action, 8)
    after = board | dict.fromkeys([cell, *flips(board, side, cell)], side)
    return after, next((one for one in (1 - side, side) if moves(after, one)), None)


def lead(board, side):
    return sum(1 if owner == side else -1 for owner in board.values())


def weighted(board, side):
    weights = {(y, x): QUARTER[min(y, 7 - y)][min(x, 7 - x)] / 100 for y, x in board}
    return sum(weights[cell] * (1 if owner == side else -1) for cell, owner in board.items())


def minimax(board, mover, side, depth, value, ending):
    """Return a position's worth to `side`. `value` takes a board and its mover."""
    if mover is None:
        return ending(board, side)
    if depth == 0:
        return value(board, mover) * (1 if mover == side else -1)
    children = (played(board, mover, action) for action in moves(board, mover))
    worths = [minimax(*child, side, depth - 1, value, ending) for child in children]
    return max(worths) if mover == side else min(worths)
