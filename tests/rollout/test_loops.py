from functools import partial

import numpy as np
import pytest

from evo.nets.dense import lanes
from evo.nets.dense.net import FeedForward, Recurrent
from evo.policies import kinds
from evo.rollout import lane_loop, rollout, row_loop, single_loop
from evo.rollout.episode import Episode
from evo.rollout.faults import _Attempt
from games.core.contract import copy_record
from games.core.errors import InputError
from games.core.random_agent import RandomAgent
from games.jit.kernel import kernel
from games.snake import Snake
from games.snake.window import Window
from tests.support import toys
from tests.support.players import numpy_pass, play, run_net

SEEDS = np.array([*range(14), 2**32 - 1])


def net_player(game, observer, net=FeedForward, hidden=(7, 13)):
    observer = observer(game=game)
    shape = {"inputs": len(observer.features), "outputs": len(observer.outputs)}
    agent = observer.agent(game=game) if observer.agent else None
    return kinds.net_player(observer, net(hidden=hidden, **shape), agent)


def one_step_at_a_time(player, genome, seed):
    game, observer, net, tables = player.game, player.observer, player.net, player.tables
    state, memory = game.new_states(1)[0], observer.new_memory()
    rows, alive = np.zeros((observer.rows, net.sizes[0]), np.float32), True
    game.reset(state, tables, int(seed))
    while alive:
        observer.observe(state, tables, memory, rows)
        values = run_net(net, genome, rows).ravel()
        mask = (
            observer.allowed(state, tables, memory)
            if observer.allowed
            else game.legal(state, tables)
        )
        action = max((a for a in range(len(values)) if mask >> a & 1), key=values.__getitem__)
        rows[:, net.inputs :] = numpy_pass(net, genome, rows)[1][action % len(rows)]
        alive = game.step(state, tables, action)
    out = np.zeros(len(game.stats))
    game.measure(state, tables, out)
    return out


def stepped(player, genome, seed):
    episode, moves, values = Episode(player, genome, seed), [], []
    while episode.alive:
        moves.append(episode.choice())
        values.append(episode.values())
        episode.step(moves[-1])
    for count in (1, len(moves) - 1):  # Many moves at once leave the agent as single ones do.
        again = Episode(player, genome, seed + 1)
        again.restart(seed)
        again.follow(moves[: min(count, len(moves) - 1)])
        np.testing.assert_array_equal(again.values(), values[min(count, len(moves) - 1)])
    return list(episode.stats().values())


@pytest.fixture
def loops_used(monkeypatch):
    """The name of each loop that has been called."""
    used = []

    def watch(module, name):
        loop = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: used.append(name) or loop(*given))

    watch(lane_loop, "lane_loop")
    watch(row_loop, "row_loop")
    watch(single_loop, "single_loop")
    watch(rollout, "play_in_python")
    return used


CASES = {
    "direct": ("lane_loop", Snake(size=6), Window),
    "masked recurrent": ("lane_loop", toys.Stones(), toys.Next, Recurrent),
    "per-move recurrent": ("lane_loop", toys.Stones(), toys.Modest, Recurrent),
    "no biases": ("lane_loop", toys.Stones(), toys.Next, partial(Recurrent, bias=False)),
    "wide": ("row_loop", toys.Stones(), toys.Next, FeedForward, (40, 33)),
    "wide per-move": ("row_loop", toys.Stones(), toys.Modest, Recurrent, (7, 130)),
    "net through decide": ("single_loop", toys.Stones(), toys.Asked),
    "plain Python": ("play_in_python", toys.PlainStones(), toys.PlainNext),
}


@pytest.mark.parametrize("case", CASES)
def test_each_loop_equals_playing_one_step_at_a_time(case, loops_used):
    loop, *parts = CASES[case]
    player = net_player(*parts)
    genomes = np.float32(np.random.default_rng(0).normal(0, 0.4, (6, player.genes)))
    genomes[0] = 0  # Every value ties, and the lowest action must win.
    expected = [[one_step_at_a_time(player, genome, seed) for seed in SEEDS] for genome in genomes]
    np.testing.assert_array_equal(play(player, genomes, SEEDS), expected)
    assert loops_used == [loop]
    assert len(np.unique(expected, axis=0)) >= 4  # A loop that mixed genomes up would show.
    assert [stepped(player, genome, 3) for genome in genomes] == [
        row[3].tolist() for row in expected
    ]


@pytest.mark.parametrize("case", ["direct", "per-move recurrent"])
def test_8_and_16_lanes_play_alike(case, monkeypatch):
    player = net_player(*CASES[case][1:])
    genomes = np.float32(np.random.default_rng(0).normal(0, 0.4, (40, player.genes)))
    results = []
    for width in (8, 16):
        monkeypatch.setattr(lanes, "lanes_for", lambda genes, width=width: width)
        results.append(play(player, genomes, SEEDS))
    np.testing.assert_array_equal(*results)


def wipe_by_index(rows):
    rows[:, :] = 0


def wipe_by_reshape(rows):
    rows.reshape(-1)[:] = 0


def wipe_by_ravel(rows):
    rows.ravel()[:] = 0


@pytest.mark.parametrize("wipe", [wipe_by_index, wipe_by_reshape, wipe_by_ravel])
def test_a_users_observer_plays_in_lanes_on_rows_that_hold_just_its_features(wipe, loops_used):
    observe, wipe = Window.observe, kernel(wipe)

    def careless(state, tables, memory, rows):
        rows[0, 0] = 1
        wipe(rows)
        if rows[0, 0] != 0 or rows.shape != (1, 25):
            raise ValueError("These are not the rows that were promised.")
        observe(state, tables, memory, rows)

    kind = type("Careless", (Window,), {"observe": kernel(careless)})
    ours, theirs = (net_player(Snake(size=6), of, Recurrent) for of in (Window, kind))
    genomes = np.float32(np.random.default_rng(0).normal(0, 0.4, (6, ours.genes)))
    np.testing.assert_array_equal(play(theirs, genomes, SEEDS), play(ours, genomes, SEEDS))
    assert loops_used == ["lane_loop"] * 2


def test_a_hang_is_blamed_only_on_an_episode_that_ran_alone():
    players = net_player(toys.Stones(), toys.Next), net_player(toys.PlainStones(), toys.PlainNext)
    compiled, plain = (_Attempt(None, one, np.zeros((2, one.genes)), SEEDS) for one in players)
    assert (compiled._hanging(), plain._hanging()) == (None, [0, 0])


@pytest.mark.slow
def test_a_search_over_copied_states_finds_the_best_score():
    game = toys.Stones()
    tables, state = game.tables(), game.new_states(1)[0]

    def most(state):
        children = {a: copy_record(state) for a in range(3) if game.legal(state, tables) >> a & 1}
        return max(most(c) if game.step(c, tables, a) else c.score for a, c in children.items())

    # A gene of −2 turns the discount from 1 to 0, which is greedy play.
    searched, greedy = play(
        kinds.agent_player(toys.Search(game=game)), np.array([[0], [-2]]), SEEDS
    )
    for seed, score in zip(SEEDS, searched[:, 0], strict=True):
        game.reset(state, tables, seed)
        assert score == most(state)
    assert greedy[:, 0].sum() < searched[:, 0].sum()


@pytest.mark.parametrize("game", [Snake(), toys.PlainStones()])
def test_the_random_agent_is_legal_and_depends_on_the_episode_alone(game):
    player, nothing = kinds.agent_player(RandomAgent(game=game)), np.zeros((1, 0))
    together = play(player, nothing, SEEDS)
    np.testing.assert_array_equal(together[:, ::-1], play(player, nothing, SEEDS[::-1]))
    assert together[..., 0].min() > -500  # The toy takes 1,000 for an illegal move.
    assert len(set(together[0, :, 1])) > 1
    assert stepped(player, nothing[0], 3) == together[0, 3].tolist()


def test_a_genome_of_the_wrong_length_never_reaches_compiled_code():
    with pytest.raises(InputError, match=r"got \(1, 3\)"):
        play(net_player(Snake(), Window), np.zeros((1, 3)), SEEDS)
