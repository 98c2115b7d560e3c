"""The two things that make Snake quicker must change no result."""

import numpy as np
import pytest

import evo
from evo.rollout.choice import best_action
from evo.rollout.lane_step import new_vectors
from evo.rollout.rollout import Rollout
from evo.rollout.stats import played_steps
from evo.training.listeners.display import PlainLines
from evo.training.plan import plan_run
from evo.training.train import folder_for, training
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
    (now,) = training(plan, folder_for(plan), is_watched=True)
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


@pytest.mark.parametrize("lanes", [8, 16])
@pytest.mark.parametrize(("size", "hunger"), [(4, 7), (9, 100), (rules.MAX_SIZE, 10_000)])
def test_snakes_in_lanes_see_and_move_as_plain_ones_do(size, hunger, lanes):
    game = Snake(size=size, hunger=hunger)
    observer, tables, rng = Window(game=game), game.tables(), np.random.default_rng(size)
    fields, enter, observe, step, leave = observer.lane_kernels
    vectors, states, plain = new_vectors(fields, lanes), *map(game.new_states, [lanes] * 2)
    inputs, row = np.zeros((1, 25, lanes), np.float32), np.zeros((1, 25), np.float32)

    def restart(lane):
        seed = rng.integers(2**31)
        for state in (states[lane], plain[lane]):
            game.reset(state, tables, seed)

    playing = range(1, lanes)  # A lane that has never played is harmless.
    for lane in playing:
        restart(lane)
        enter(vectors, lane, states[lane], tables)
    moved = 0
    for _ in range(200):
        values = np.float32(rng.choice([np.nan, -np.inf, 0, 1, 2], (1, 3, lanes)))
        observe(vectors, states, inputs)
        unmoved = step(vectors, states, values)
        assert not unmoved & 1
        for lane in playing:
            observer.observe(plain[lane], tables, observer.new_memory(), row)
            assert inputs[0, :, lane].tobytes() == row.tobytes()
            action = best_action(values[0, :, lane], np.ones(3, np.uint8), 3)
            if not unmoved >> lane & 1:
                assert game.step(plain[lane], tables, action)
                moved += 1
                continue
            leave(vectors, lane, states[lane])
            assert states[lane].tobytes() == plain[lane].tobytes()
            game.step(states[lane], tables, action)
            if not game.step(plain[lane], tables, action):
                restart(lane)
            enter(vectors, lane, states[lane], tables)
    assert moved > 100 * len(playing)


def test_a_snake_in_a_lane_goes_round_the_end_of_its_trail():
    keys = {"game.hunger": 3 * rules.RING, "net": "recurrent", "net.hidden": [2]}
    circling = np.zeros((1, 65))
    circling[0, -3] = 1  # The bias of turning left.
    _, ours = measures_of({"game": "snake"} | keys, circling)
    _, plain = measures_of({"game": EveryStep} | keys, circling)
    np.testing.assert_array_equal(ours, plain)
    assert ours[..., rules.STATS.index("steps")].min() > rules.RING
