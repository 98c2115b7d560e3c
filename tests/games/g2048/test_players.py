import functools
import itertools
import math

import numpy as np
import pytest

from evo.nets.handle import handle_class
from evo.rollout.episode import Episode
from games import ConformanceError
from games.core.conformance import check_agent
from games.g2048 import Game2048
from games.g2048.foresight import Foresight
from games.g2048.search import line_sum
from tests.support import plain_2048 as plain
from tests.support.boards import random_boards, recorded
from tests.support.plain_2048 import from_tiles
from tests.support.players import build_player, numpy_pass, play

# Only left and right are legal, death is near, and the heuristic is negative.
TRAP = (2, 2, 512, 65536, 16384, 64, 8192, 128, 32, 32768, 16, 4096, 2048, 256, 1024, 8)


def player_of(agent, **settings):
    return build_player({"game": {"name": "2048"}, "agent": {"name": agent, **settings}})


def genome_of(player, seed=0):
    draws = np.random.default_rng(seed).normal(0, 0.5, player.genes)
    return (draws if "net" in player.parts() else 0 * draws).astype(np.float32)


def at(episode, board, h=0):
    """Return the values of the legal moves on a board, from an agent that has seen others."""
    episode.state = plain.state_of(board, h)
    return {move: episode.values()[move] for move in episode.legal()}


def episode_of(agent, **settings):
    player = player_of(agent, **settings)
    return Episode(player, genome_of(player), 0)


def live_boards(count, most_empty=16):
    """Boards whose sum is below 2¹⁸, as in every real game."""
    boards = (b for b in random_boards(10**6, 2) if sum(b) < 250_000 and b.count(0) <= most_empty)
    return list(itertools.islice(filter(plain.legal, boards), count))


def net_value(player, genome):
    """Value a board as the exported net's description says."""

    @functools.cache
    def outputs(a, b, c, d):
        ranks, tiles = np.array([a, b, c, d]), [rank for rank in (a, b, c, d) if rank]
        gaps, climbs = abs(np.diff(ranks)), np.diff((ranks / 8) ** 3)
        both = (ranks[1:] > 0) & (ranks[:-1] > 0)
        pairs = [x for x, y in itertools.pairwise(tiles) if x == y]
        row = [ranks / 4 - 1, ranks == 0, (ranks / 8) ** 3, both & (gaps == 0), both & (gaps == 1)]
        row += [both * gaps / 3, abs(climbs), min(climbs.clip(0).sum(), (-climbs).clip(0).sum())]
        return numpy_pass(player.net, genome, np.hstack([*row, len(pairs), sum(pairs) / 4]))[0]

    def value(board):
        lines = [[int(math.log2(board[c] or 1)) for c in cs] for cs in plain.ROWS + plain.COLUMNS]
        return sum(
            (outputs(*line) + outputs(*line[::-1]))[int(number % 4 in (1, 2))]
            for number, line in enumerate(lines)
        )

    return value


def test_greedy_values_a_move_by_its_score():
    episode = episode_of("greedy")
    for board in live_boards(50):
        assert at(episode, board) == {m: plain.slide(board, m)[1] for m in plain.legal(board)}


@pytest.mark.slow
@pytest.mark.parametrize(("depth", "boards"), [(1, 100), (2, 40), (3, 20), (4, 5), (5, 3)])
@pytest.mark.parametrize("agent", ["expectimax", "net"])
def test_the_search_gives_the_values_of_a_plain_one(agent, depth, boards):
    episode = episode_of(agent, depth=depth)
    player = episode.player
    value = net_value(player, genome_of(player)) if "net" in player.parts() else plain.heuristic
    for board in [*live_boards(boards, 16 if depth < 4 else 1), TRAP]:
        ours = at(episode, board)
        expected = plain.expectimax(
            board, depth, episode._thinker.policy_state.memory.dead, value, player.agent.blend
        )
        assert ours == pytest.approx(
            expected, rel=1e-5 if "net" in player.parts() else 1e-11, abs=1e-3
        )


def test_the_recorded_values_are_met_wherever_the_search_meets_no_dead_board():
    entries, differing = recorded("search-values"), set()
    for depth in range(1, 6):
        episode = episode_of("expectimax", depth=depth)
        for entry in entries:
            board, theirs = tuple(entry["board"]), entry["scores_by_depth"][str(depth)]
            expected = {move: value for move, value in enumerate(theirs) if value is not None}
            if at(episode, board) != pytest.approx(expected, rel=1e-12):
                differing.add(board)
                assert -math.inf in plain.expectimax(board, depth, -math.inf).values()
            value = line_sum(from_tiles(board), episode._thinker.policy_state.memory.values)
            assert value == pytest.approx(entry["heuristic"], rel=1e-12)
    assert len(differing) == 1


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("agent", ["expectimax", "net"])
def test_a_dead_board_ranks_below_every_live_one(agent, depth):
    episode = episode_of(agent, depth=depth)
    for board in live_boards(60):
        at(episode, board)
        dead, live = (
            episode._thinker.policy_state.memory.dead,
            line_sum(from_tiles(board), episode._thinker.policy_state.memory.values),
        )
        assert dead < live
    trap = (*TRAP[:4], 4, *TRAP[5:])  # Left now joins a 4, and lives. Right may die.
    values = at(episode, trap)
    assert values[3] > values[1]
    assert values[3] < 0 or agent == "net"


@pytest.mark.parametrize("blend", [0, 0.9])
def test_a_move_that_surely_dies_ranks_below_every_live_board_whatever_is_blended_in(blend):
    episode = episode_of("expectimax", depth=5, blend=blend)
    doomed = at(episode, (256, 256, 2048, *TRAP[3:]))[3]
    lowest = episode._thinker.policy_state.memory.lowest[
        episode._thinker.policy_state.memory.ranks - 1
    ]
    assert doomed < 8 * lowest


@pytest.mark.parametrize(("empty", "depth"), [(3, 8), (4, 7), (6, 7), (7, 6)])
def test_auto_goes_deeper_on_fuller_boards(empty, depth):
    board = (*TRAP[: 16 - empty], *[0] * empty)
    assert at(episode_of("expectimax"), board) == at(episode_of("expectimax", depth=depth), board)


def test_a_cutoff_saves_work_and_at_1_stops_after_a_spawn_and_a_move():
    board, slides, values = (2, 4, 8, 16, 4, 2, 32, *[0] * 9), [], []
    for cutoff in (0, 0.001, 1):
        episode = episode_of("expectimax", depth=7, cutoff=cutoff)
        values.append(at(episode, board))
        slides.append(episode._thinker.policy_state.memory.slides)
    assert slides[0] > slides[1] > slides[2]
    assert values[2] == pytest.approx(at(episode_of("expectimax", depth=3), board))


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_foresight_gives_the_values_of_a_plain_search(depth):
    episode = episode_of("foresight", depth=depth)
    for h, board in enumerate([*live_boards(12), TRAP, plain.opening(1)]):
        assert at(episode, board, h) == plain.foresight(board, h, depth)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 4])
def test_the_line_net_neither_peeks_nor_remembers(depth):
    player = player_of("net", depth=depth)
    work = player.net.new_workspace(32)
    player.net.load(work, genome_of(player))
    net = handle_class(player.net.forward)(work.inputs, work.outputs, work)
    assert check_agent(player.agent, net) is None


def test_only_foresight_depends_on_the_generator():
    """`check_game` holds every agent that does not confess to the test that this one fails."""

    class Unconfessed(Foresight):
        cheats = False

    assert [agent.name for agent in Game2048.agents if agent.cheats] == ["foresight"]
    with pytest.raises(ConformanceError, match="reads the game's generator"):
        check_agent(Unconfessed(game=Game2048(), depth=1))


@pytest.mark.parametrize(("agent", "depth"), [("net", 1), ("net", 2), ("expectimax", 3)])
def test_no_genome_or_episode_affects_another(agent, depth):
    player, seeds = player_of(agent, depth=depth, cutoff=0.01), np.arange(3)
    genomes = np.random.default_rng(0).normal(0, 0.5, (4, player.genes))
    together = play(player, genomes, seeds)
    for genome, seed in itertools.product(range(4), seeds):
        fresh = player_of(agent, depth=depth, cutoff=0.01)
        assert (play(fresh, genomes[[genome]], seeds[[seed]]) == together[genome, seed]).all()


@pytest.mark.parametrize("size", [0, 1e30, -1e30])
@pytest.mark.parametrize(("agent", "depth"), [("net", 1), ("net", 3), ("expectimax", 2)])
def test_extreme_genomes_play_to_the_end(agent, depth, size):
    player = player_of(agent, depth=depth)
    assert play(player, np.full((1, player.genes), size), np.arange(2))[..., 1].min() > 10


def test_the_board_observer_gives_ranks():
    player = build_player({"game": {"name": "2048"}, "observer": {"name": "board"}})
    episode = Episode(player, genome_of(player), 0)
    at(episode, TRAP)
    assert (2 ** (8 * episode.inputs()[0])).tolist() == list(TRAP)
    assert np.isnan(episode.values()).tolist() == [True, False, True, False]
