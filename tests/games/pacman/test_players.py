import copy
import math

import numpy as np
import pytest

from games.core.conformance import check_agent
from games.core.contract import copy_record
from games.core.errors import InputError
from games.pacman import PacMan
from games.pacman.levels import NEVER
from games.pacman.rule_agent import Rule
from games.pacman.senses import FEATURES
from games.pacman.state import BLINKY, PINKY
from tests.support.pacman_positions import DOWN, LEFT, RIGHT, UP, Position


def values(at, name, genome=None, **settings):
    return at.seen_by(genome, agent={"name": name, **settings}).values()


def test_rule_heads_for_the_nearest_pellet_by_manhattan_distance():
    at = Position().alone().pacman((3, 5)).keep_food((3, 1), (9, 5))
    assert values(at, "rule")[[LEFT, RIGHT]].tolist() == [-7, -9]


def test_rule_can_draw_its_pellet():
    episode = (
        Position()
        .alone()
        .keep_food((9, 23), (18, 23))
        .seen_by(agent={"name": "rule", "pellet": "random"})
    )
    choices = set()
    for _ in range(20):
        episode.state = episode.state  # It thinks again.
        choices.add(episode.choice())
    assert choices == {LEFT, RIGHT}
    assert check_agent(Rule(game=PacMan(), pellet="random")) is None


@pytest.mark.parametrize(
    ("distance", "scared", "move"), [(4, False, LEFT), (5, False, RIGHT), (5, True, LEFT)]
)
def test_rule_flees_a_dangerous_ghost_within_its_distance(distance, scared, move):
    at = Position().alone().keep_food((11, 23)).ghost(PINKY, (8, 23), RIGHT, scared=scared)
    assert np.nanargmax(values(at, "rule", distance=distance)) == move


def test_utility_is_the_published_sum():
    at = Position().alone().keep_food((9, 23)).ghost(BLINKY, (10, 23), RIGHT)
    at.ghost(PINKY, (18, 23), LEFT, scared=True)
    left = -0.5 * 3 - (100 / (1 + math.exp(2 * 0.3)) - 100 / (1 + math.exp(0.43 * 4.3))) / 2
    right = -0.5 * 5 - (100 / (1 + math.exp(2 * 2.3)) - 100 / (1 + math.exp(0.43 * 2.3))) / 2
    found = values(at, "utility", tiebreak="reverse")
    assert found[[LEFT, RIGHT]] == pytest.approx([left, right - 0.5])


def test_utility_shuffles_four_tie_breaks():
    at = Position().alone().pacman((6, 5)).keep_food((5, 5), (7, 5), (6, 4), (6, 6))
    episode, deals = at.seen_by(agent={"name": "utility"}), set()
    for _ in range(300):
        episode.state = episode.state  # It thinks again.
        deals.add(tuple(episode.values().round(6)))
    assert len(deals) == 24 and all(sorted(deal) == [0.1, 0.2, 0.3, 0.4] for deal in deals)


@pytest.mark.parametrize("curve", ["linear", "exponential", "logarithmic", "logistic"])
def test_each_curve_falls_and_ends_after_four_steps(curve):
    costs = []
    for steps in range(6):
        at = Position().alone().keep_food((12, 23)).ghost(BLINKY, (12 - steps, 23), RIGHT)
        costs.append(-values(at, "utility", curve=curve, tiebreak="reverse")[LEFT])
    assert costs[0] > 1e9 and 100 > costs[1] > costs[2] > costs[3] > costs[4] > costs[5] == 0


def test_a_ghost_that_moves_away_costs_nothing_unless_it_is_about_to_reverse():
    at = Position().alone().keep_food((12, 23)).ghost(BLINKY, (10, 23), LEFT)
    assert values(at, "utility", tiebreak="reverse")[LEFT] == 0
    at.ghosts[BLINKY].reverses = True
    assert values(at, "utility", tiebreak="reverse")[LEFT] < -30


def test_learning_adds_the_deaths_over_the_ghosts_distance():
    at, deaths = Position().ghost(BLINKY, (6, 23), RIGHT), np.zeros((31, 28), np.float32)
    deaths[23, 12] = 14
    change = values(at, "learning", deaths.ravel()) - values(at, "utility")
    assert change[[LEFT, RIGHT]] == pytest.approx([-14 / (1 + 6), 0])


def test_senses_in_a_corridor_between_a_ghost_and_an_energizer():
    at = Position().alone((16, 23)).ghost(BLINKY, (10, 23), RIGHT)
    at.ghost(PINKY, (19, 23), LEFT, scared=True).scene.scared_until = 90
    rows = at.seen_by().inputs()
    assert not rows[[UP, DOWN]].any()

    def seen(words):
        (column,) = (n for n, feature in enumerate(FEATURES) if feature.startswith(words))
        return rows[[LEFT, RIGHT], column].tolist()

    assert seen("the move turns back") == [0, 1]
    assert seen("the move gets closer to the nearest pellet") == [0, 1]
    assert seen("near(steps for a dangerous") == pytest.approx([4 / 6, 4 / 8])
    assert seen("near(steps to an energizer that") == pytest.approx([0, 4 / 6])
    assert seen("near(distance from the next tile to a scared") == pytest.approx([4 / 11, 4 / 9])
    assert seen("the move gets closer to the nearest scared") == [0, 1]
    assert seen("seconds that the ghosts stay") == [0.5, 0.5]
    assert seen("(the most steps") == [1, 1]  # To the left, he turns off just in time.
    rows = at.ghost(BLINKY, (11, 23), RIGHT).seen_by().inputs()
    assert seen("(the most steps") == [0, 1] and seen("a ghost could be on") == [1, 0]


def survival(at, action, steps):
    """Try every way on, with the real rules."""
    branch = copy.copy(at)
    branch.state = copy_record(at.state)
    branch.scene = branch.state.scene
    branch.step(action)
    if branch.state.deaths > at.state.deaths or steps == 1:
        return int(branch.state.deaths == at.state.deaths)
    onward, most = int(at.tables.onward[branch.scene.tile, action]), 0
    for move in range(4):
        if onward >> move & 1 and most < steps - 1:
            most = max(most, survival(branch, move, steps - 1))
    return 1 + most


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "horizon"),
    [
        ({"name": "lookahead"}, 16),
        ({"name": "long_lookahead"}, 32),
        ({"name": "long_lookahead", "horizon": 20}, 20),
    ],
)
def test_lookahead_counts_the_steps_that_the_real_rules_let_him_survive(section, horizon):
    at, seen = Position(level=17), set()  # No ghost is scared here, so none draws a turn.
    player = at.seen_by(agent={"name": "utility"})
    observer = at.seen_by(observer=section)
    while player.alive and at.scene.left > 20:
        counts = np.round(observer.inputs()[:, -2] * horizon)
        for action in player.legal():
            assert counts[action] == survival(at, action, horizon)
        seen |= set(counts)
        player.step(player.choice())
    assert {0, 1, 2, 3, horizon} <= seen


def test_the_longest_horizon_fits_and_a_longer_one_is_refused():
    at = Position(level=17)
    at.ghosts["due"] = NEVER
    observer = at.seen_by(observer={"name": "long_lookahead", "horizon": 64})
    assert all(observer.inputs()[action, -2:].tolist() == [1, 1] for action in observer.legal())
    with pytest.raises(InputError, match="at most 64"):
        at.seen_by(observer={"name": "long_lookahead", "horizon": 65})


def test_lookahead_gives_up_in_an_open_room_where_no_way_survives():
    rows = ["P" + " " * 29 + "_", *["_" * 31] * 29, "G" + "_" * 29 + "."]
    at = Position(maze="\n".join(["room", *rows])).pacman((10, 10))
    at.ghosts["due"], at.scene.starves_at = NEVER, 16 * 8
    assert (at.seen_by(observer={"name": "lookahead"}).inputs()[:, -2] * 16 == 15).all()
