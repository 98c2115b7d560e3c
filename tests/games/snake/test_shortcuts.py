"""The two things that make Snake quicker must change no result."""

import numpy as np
import pytest

import evo
from evo.rollout.rollout import Rollout
from evo.rollout.stats import played_steps
from evo.training.listeners.display import PlainLines
from evo.training.plan import plan_run
from evo.training.train import folder_for, training
from games.core.contract import LANES
from games.snake import Snake, rules
from games.snake.window import Window


class EveryStep(Snake):
    """A user's subclass, which gets no shortcut."""


def measures_of(keys, genomes):
    player = plan_run(keys).config.player
    return player, Rollout(player).play(genomes[:, : player.genes], np.arange(6))


@pytest.fixture(scope="module")
def genomes(small_run):
    """Random nets run small circles. Mutants of a trained one have longer bodies and laps."""
    rng, trained = np.random.default_rng(0), small_run.best.genome
    return np.vstack(
        [rng.normal(0, 0.4, (60, 623)), np.resize(trained, 623) + rng.normal(0, 0.1, (60, 623))]
    )


@pytest.mark.parametrize(("size", "hunger"), [(4, 16), (6, 33), (10, 100), (20, 5000)])
def test_skipping_laps_gives_the_stats_of_playing_them(genomes, size, hunger):
    settings = {"game.size": size, "game.hunger": hunger, "net.hidden": [10] * 4}
    player, skipping = measures_of({"game": "snake"} | settings, genomes)
    _, playing = measures_of({"game": EveryStep, "net.activation": "relu"} | settings, genomes)
    np.testing.assert_array_equal(skipping[..., :-1], playing)
    assert (player.skipped_steps(skipping) > 0) == (hunger > 16)
    assert not skipping[..., -1][skipping[..., rules.STATS.index("died_hunger")] == 0].any()


@pytest.mark.parametrize("keys", [{"net": "recurrent"}, {"observer": "space"}], ids=str)
def test_a_player_that_knows_more_than_the_position_skips_nothing(keys):
    assert not plan_run({"game": "snake"} | keys).config.player.skips_laps


def test_the_rate_on_show_counts_only_the_steps_that_were_played():
    plan = plan_run({"game": "snake", "pop": 50, "generations": 1, "backend": "local"})
    (now,) = training(plan, folder_for(plan))
    played = played_steps(plan.config.player, now.populations[0].measures)
    assert 0 < played == now.steps - now.skipped_steps < now.steps
    shown = PlainLines(plan.config).row(now)[4]
    rate = float(shown.replace(",", "").replace(" M", "e6"))
    assert rate == pytest.approx(played / now.seconds, rel=0.01)


def test_skipped_steps_survive_a_resume_and_islands():
    keys = {"game": "snake", "pop": 20, "islands": 2, "test.episodes": 0}
    whole = evo.train(**keys, generations=4).summary["totals"]
    evo.train(**keys, generations=2, out="run")
    resumed = evo.train(resume="run", generations=4).summary["totals"]
    assert 0 < resumed["skipped_steps"] == whole["skipped_steps"] < whole["steps"]


@pytest.mark.parametrize("size", [4, 9, rules.MAX_SIZE])
def test_the_window_across_lanes_has_the_bits_of_the_plain_one(size):
    game = Snake(size=size, hunger=10_000)
    observer, tables, rng = Window(game=game), game.tables(), np.random.default_rng(size)
    states, row = game.new_states(LANES), np.zeros((1, 25), np.float32)
    inputs = np.zeros((1, 25, LANES), np.float32)
    observer.observe_lanes(states, tables, inputs)  # Lanes that have never played are harmless.
    alive = [False] * LANES
    for _ in range(300):
        for lane, state in enumerate(states):
            if alive[lane]:
                alive[lane] = game.step(state, tables, rng.choice(3, p=[0.1, 0.8, 0.1]))
            else:
                game.reset(state, tables, rng.integers(2**31))
                alive[lane] = True
        observer.observe_lanes(states, tables, inputs)
        for lane, state in enumerate(states):
            observer.observe(state, tables, observer.new_memory(), row)
            assert inputs[0, :, lane].tobytes() == row.tobytes()
