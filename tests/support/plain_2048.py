"""2048 and its search players in slow, plain Python. A board is a tuple of 16 tile values."""

import itertools
import math

import numpy as np

from games.g2048 import Game2048
from games.g2048.board import CELL_BITS, to_tiles

ROWS = [range(4 * row, 4 * row + 4) for row in range(4)]
COLUMNS = [range(column, 16, 4) for column in range(4)]
FROM_THE_WALL = [COLUMNS, [r[::-1] for r in ROWS], [c[::-1] for c in COLUMNS], ROWS]


def from_tiles(tiles):
    """Return the packed board with these 16 tile values, row by row."""
    ranks = np.log2(np.maximum(np.ravel(tiles), 1)).astype(np.int64).reshape(2, 8)
    return tuple((ranks << CELL_BITS * np.arange(8)).sum(axis=1).tolist())


def slide(board, move):
    after, score = [0] * 16, 0
    for cells in FROM_THE_WALL[move]:
        tiles, merged = [board[cell] for cell in cells if board[cell]], []
        while tiles:
            tile = tiles.pop(0)
            if tiles and tiles[0] == tile:
                tile += tiles.pop(0)
                score += tile
            merged.append(tile)
        for cell, tile in zip(cells, merged, strict=False):
            after[cell] = tile
    return tuple(after), score


def legal(board):
    return [move for move in range(4) if slide(board, move)[0] != board]


def mulberry32(seed):
    while True:
        seed = (seed + 0x6D2B79F5) % 2**32
        t = (seed ^ (seed >> 15)) * (seed | 1) % 2**32
        t = ((t + (t ^ (t >> 7)) * (t | 61)) % 2**32) ^ t
        yield t ^ (t >> 14)


def put(board, cell, tile):
    return (*board[:cell], tile, *board[cell + 1 :])


def empties(board):
    return [cell for cell in range(16) if not board[cell]]


def spawn(board, draws):
    cell = empties(board)[next(draws) * len(empties(board)) // 2**32]
    return put(board, cell, 2 if next(draws) / 2**32 < 0.9 else 4)


def opening(seed):
    draws = mulberry32(seed)
    return spawn(spawn((0,) * 16, draws), draws)


def play(board, h, move):
    """Return the next board, the next hash and the score."""
    h = (h * 0x9E3779B1 + move) % 2**32
    h ^= h >> 16
    slid, score = slide(board, move)
    return spawn(slid, mulberry32(h)), h, score


def heuristic(board):
    total = 0
    for cells in ROWS + COLUMNS:
        ranks = [math.log2(board[cell] or 1) for cell in cells]
        runs = [len(list(run)) for _, run in itertools.groupby(filter(None, ranks))]
        steps = [b**4 - a**4 for a, b in itertools.pairwise(ranks)]
        rise, fall = sum(s for s in steps if s > 0), -sum(s for s in steps if s < 0)
        total += 200000 + 270 * ranks.count(0) + 700 * sum(run for run in runs if run > 1)
        total -= 47 * min(rise, fall) + 11 * sum(rank**3.5 for rank in ranks)
    return total


def expectimax(board, depth, dead, value=heuristic, blend=0):
    def after_slide(board, plies):
        if plies == 0:
            return value(board)
        outcomes = itertools.product(empties(board), [(2, 0.9), (4, 0.1)])
        total = sum(p * to_move(put(board, cell, tile), plies - 1) for cell, (tile, p) in outcomes)
        own = blend if plies > 1 else 0
        return (1 - own) * total / len(empties(board)) + (own and own * value(board))

    def to_move(board, plies):
        if not legal(board):
            return dead
        if plies == 0:
            return value(board)
        return max(after_slide(slide(board, move)[0], plies - 1) for move in legal(board))

    return {move: after_slide(slide(board, move)[0], depth - 1) for move in legal(board)}


def foresight(board, h, depth):
    def value(board):
        totals = []
        for lines, order, turn in itertools.product((ROWS, COLUMNS), (1, -1), (1, -1)):
            total = 0
            for number, cells in enumerate(lines[::order]):
                for cell in cells[:: turn * (-1) ** number]:
                    total = total / 2 + board[cell]
            totals.append(total)
        return max(totals) / (1 if legal(board) else 10)

    def best(board, h, moves):
        if moves == 0 or not legal(board):
            return value(board)
        return max(best(*play(board, h, move)[:2], moves - 1) for move in legal(board))

    return {move: best(*play(board, h, move)[:2], depth) for move in legal(board)}


def state_of(board, h=0):
    """Return the compiled game's state for a board."""
    state = Game2048().new_states(1)[0]
    (state.upper, state.lower), state.rng = from_tiles(board), h
    return state


def board_in(state):
    return tuple(to_tiles((state.upper, state.lower)).ravel().tolist())
