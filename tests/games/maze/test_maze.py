"""The maze's walls hold, its senses tell the truth, and it is as deceptive as it claims."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import evo
import games
from evo.training.plan import plan_run
from games.core.replay import opening
from games.maze import Maze, rules, senses

GAME = Maze()
TABLES = GAME.tables()
ON_WALLS = np.vstack([np.linspace(wall[:2], wall[2:], 2000) for wall in rules.WALLS])


def wander(seed):
    rng, state = np.random.default_rng(seed), opening(GAME, TABLES, seed)
    for action in np.repeat(rng.choice([0, 0, 1, 2], 40), rng.integers(1, 14, 40)):
        GAME.step(state, TABLES, action)
    return state


def test_it_keeps_the_contract():
    games.check_game(GAME)
    assert GAME.rules_of_solving["goal"][0].score == 100


@given(st.integers(0, 2**32 - 1))
def test_the_robot_keeps_clear_of_walls_and_senses_them(seed):
    state, rows = wander(seed), np.zeros((1, 10), np.float32)
    offsets = ON_WALLS - (state.x, state.y)
    assert np.hypot(*offsets.T).min() >= rules.RADIUS - 1e-9
    senses.observe(state, TABLES, games.new_record([("unused", "u1")]), rows)

    def seen_from_robot(offset, degrees):
        angle = np.radians(15 * state.heading + degrees)
        return offset @ [np.sin(angle), -np.cos(angle)], offset @ [np.cos(angle), np.sin(angle)]

    for degrees, feature in zip((-90, -45, 0, 45, 90, 180), rows[0], strict=False):
        ahead, aside = seen_from_robot(offsets, degrees)
        is_hit = (ahead > 0) & (np.abs(aside) < 0.03)
        assert feature == 1 or np.abs(ahead[is_hit] - 50 * feature).min() < 0.5
        is_crossed = np.diff(np.sign(aside).reshape(-1, 2000), axis=1) != 0
        crossings = ahead.reshape(-1, 2000)[:, 1:][is_crossed]
        assert 50 * feature < crossings[crossings > 0].min() + 0.1
    ahead, aside = seen_from_robot(np.subtract(rules.GOAL, (state.x, state.y)), 0)
    assert rows[0, 6 + round(np.arctan2(aside, ahead) / (np.pi / 2)) % 4] == 1


def test_the_goal_can_be_reached_but_only_by_first_going_further_from_it():
    x, y = np.indices((101, 101))
    is_wall = np.zeros((101, 101), bool)
    is_wall[tuple(ON_WALLS.round().astype(int).T)] = True
    is_free = ndimage.distance_transform_edt(~is_wall) > rules.RADIUS
    distance = np.hypot(x - rules.GOAL[0], y - rules.GOAL[1])
    start, goal = (tuple(map(int, place)) for place in (rules.START, rules.GOAL))
    for limit, is_joined in ((np.inf, True), (distance[start] + 5, False)):
        rooms, _ = ndimage.label(is_free & (distance < limit))
        assert (rooms[start] == rooms[goal]) == is_joined


def test_the_two_experiments_differ_only_in_the_ranker():
    novelty, fitness = (
        plan_run({"experiment": name}).config.to_tree() for name in ("maze_novelty", "maze_fitness")
    )
    assert novelty | {"algo": None} == fitness | {"algo": None}
    assert (fitness["algo"] | {"name": "novelty"}).items() <= novelty["algo"].items()
    assert novelty["algo"]["behaviour"] == ["x", "y"]


def test_a_run_draws_where_its_robots_ended():
    run = evo.train(experiment="maze_novelty", pop=30, generations=3)
    colours = {colour for _, colour in Image.open(run.path / "ends.png").getcolors(10**6)}
    assert (0x3F, 0xBF, 0x8F) in colours
    assert run.history.archive_size.is_monotonic_increasing
