"""A net's search ends only in the kind of position that the net has learned to value."""

import numpy as np
import pytest

import evo
from evo.rollout.episode import Episode
from evo.store.opponents import contender
from tests.support.runs import ROOT

CHAMPION = ROOT / "experiments/champions/othello_heuristic.npz"


def opening_values(policy):
    episode = Episode(policy.player, policy.genome, seed=0)
    for _ in range(6):
        episode.step(episode.legal()[0])
    return episode.values()


@pytest.mark.slow
def test_the_shipped_champion_is_no_weaker_at_any_greater_depth():
    depths = {1: 200, 2: 100, 3: 100, 4: 20}
    scores = [
        evo.evaluate(CHAMPION, agent={"depth": d}, episodes=n).score for d, n in depths.items()
    ]
    assert min(scores) >= 0.89


@pytest.mark.parametrize(("trained", "asked", "searched"), [(1, 2, 3), (2, 1, 2), (2, 3, 4)])
def test_a_line_goes_on_until_the_side_has_moved_that_moved_last_in_training(
    trained, asked, searched
):
    keys = {"game": "othello", "pop": 4, "episodes": 2, "generations": 1, "opponent": "random"}
    run = evo.train(**keys, agent={"depth": trained}, val={"episodes": 2}, test={"episodes": 2})
    game, code = run.best.player.game, run.best.player.code
    at = {
        depth: opening_values(contender(f"{run.path}@{depth}", game, code)) for depth in range(1, 5)
    }
    np.testing.assert_array_equal(at[asked], at[searched])
    np.testing.assert_array_equal(at[trained], opening_values(run.best))
    assert not np.array_equal(at[trained], at[trained + 2], equal_nan=True)
