import itertools
import math

import numpy as np
import pytest

from evo.rollout.episode import Episode
from games.g2048 import Game2048
from games.g2048.board import RANKS, to_lines
from games.g2048.lines import COUNT, describe
from games.g2048.patterns import Patterns, describe_patterns
from tests.support import plain_2048 as plain
from tests.support.boards import random_boards
from tests.support.players import build_player, numpy_pass

NAMES = Patterns(game=Game2048()).features


def slid(ranks):
    waiting, result = [rank for rank in ranks if rank], []
    while waiting:
        merges = waiting[1:2] == waiting[:1]
        result.append(waiting[0] + merges)
        waiting = waiting[1 + merges :]
    return (*result, *[0] * (4 - len(result)))


def plain_patterns(ranks):
    a, b, c, d = ranks
    p, q, r, s = packed = sorted(ranks, key=lambda rank: rank == 0)
    row = [rank == small for rank in ranks for small in (1, 2)]
    for x, y in itertools.pairwise(ranks):
        row += [x and y and holds for holds in (x > y, x < y, x == y + 1, x == y + 2)]
    for x, y in itertools.pairwise(packed):
        row += [y and x == y, y and x == y + 1, max(y - x, 0) / 3]
    row += [a and a == c, b and b == d, slid(ranks) == ranks, slid(ranks[::-1]) == ranks[::-1]]
    row += [p >= q >= r >= s, q < min(p, r), r < min(q, s)]
    trios = [(p, q, r), (q, r, s), (r, q, p), (s, r, q)]
    return [*row, any(x and x == y == z - 1 for x, y, z in trios)]


def features_of(ranks):
    row, line = np.full(len(NAMES), np.nan, np.float32), int(to_lines(np.array(ranks)))
    describe(line, row)
    describe_patterns(line, row[COUNT:])
    return row


def test_the_features_agree_with_a_plain_version():
    for ranks in itertools.product([0, 1, 2, 3, 4, RANKS - 2, RANKS - 1], repeat=4):
        assert features_of(ranks)[COUNT:].tolist() == np.float32(plain_patterns(ranks)).tolist()


def test_each_name_goes_with_its_feature():
    seen = dict(zip(NAMES[COUNT:], features_of((3, 2, 0, 2))[COUNT:], strict=True))
    assert {name for name, value in seen.items() if value} == {
        "b = 2 (the tile 4)",
        "d = 2 (the tile 4)",
        "a and b are tiles, and a > b",
        "a and b are tiles, and a = b + 1",
        "p and q are tiles, and p = q + 1",
        "q and r are tiles, and q = r",
        "b and d are equal tiles",
        "p ≥ q ≥ r ≥ s",
        "a pair of p, q, r and s merges into the rank of its neighbour",
    }


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 3])
def test_the_net_values_moves_as_its_description_says(depth):
    sections = {"observer": {"name": "patterns"}, "agent": {"name": "net", "depth": depth}}
    player = build_player({"game": {"name": "2048"}, **sections})
    genome = np.random.default_rng(0).normal(size=player.genes).astype(np.float32)
    episode = Episode(player, genome, 0)

    def value(board):
        total = 0
        for number, cells in enumerate(plain.ROWS + plain.COLUMNS):
            ranks = [int(math.log2(board[cell] or 1)) for cell in cells]
            for way in (ranks, ranks[::-1]):
                outputs = numpy_pass(player.net, genome, features_of(way))[0]
                total += outputs[int(number % 4 in (1, 2))]
        return total

    boards = (board for board in random_boards(1000, 2) if sum(board) < 250_000)
    for board in itertools.islice(filter(plain.legal, boards), 30 // depth**2):
        episode.state = plain.state_of(board, 0)
        ours = {move: episode.values()[move] for move in episode.legal()}
        dead = episode._thinker.policy_state.memory.dead
        expected = plain.expectimax(board, depth, dead, value, player.agent.blend)
        assert ours == pytest.approx(expected, rel=1e-4, abs=1e-2)
