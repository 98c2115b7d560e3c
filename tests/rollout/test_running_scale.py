"""`observer.scale=running` in the compiled loops. Gymnasium's own tests have it from Python."""

import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import evo
from evo import export
from evo.evaluation.running_scale import scale_after
from evo.policies.base import Individual
from evo.rollout.episode import Episode
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import training_seeds
from evo.viewer.net_view import describe_net
from tests.support.players import build_player
from tests.support.runs import TINY, outcome, python

KEYS = TINY | {"observer.scale": "running", "algo": "ars"}
SNAKE = {"name": "snake", "size": 6}
SEEDS = np.arange(7)
slow = pytest.mark.slow


def scaled(game, observer=None, net=None):
    section = {"scale": "running"} | ({"name": observer} if observer else {})
    return build_player({"game": game, "observer": section, "net": net or {}})


def under_a_scale(player, seed=0):
    """Return the player with random statistics, and some genomes for it."""
    rng, inputs = np.random.default_rng(seed), player.net.inputs
    scale = np.concatenate([rng.normal(0, 0.3, inputs), rng.uniform(0.5, 2, inputs), [100]])
    genomes = rng.normal(0, 0.5, (3, player.genes)).astype(np.float32)
    return player.with_statistics(scale.astype(np.float32)), genomes


def step_by_step(player, genome, seed):
    """Return an episode's stats, and the rows of features that should count."""
    episode, seen = Episode(player, genome, seed), []
    game = player.game
    while episode.alive:
        if game.side_to_move(episode.state, player.tables) == (seed % 2 if game.is_for_two else 0):
            rows = episode.inputs()[:, : player.net.inputs]
            seen += list(rows[episode.legal()] if player.observer.per_move else rows)
        episode.step(episode.choice())
    return list(episode.stats().values()), np.array(seen)


def assert_gathers_what_it_sees(player, genomes, measures):
    first, inputs = player.game.measures, player.net.inputs
    for genome, results in zip(genomes, measures, strict=True):
        for seed, result in zip(SEEDS.tolist(), results, strict=False):
            stats, seen = step_by_step(player, genome, seed)
            distances = (seen - player.statistics[:inputs]).astype(float)
            sums = [*distances.sum(axis=0), *(distances**2).sum(axis=0), len(seen)]
            assert result[: len(stats)].tolist() == stats
            assert result[first:].tolist() == sums


@pytest.mark.parametrize(
    ("game", "observer", "net"),
    [
        pytest.param(SNAKE, None, {}, id="lane kernels"),
        pytest.param(SNAKE, "rays", {"name": "recurrent", "hidden": [4]}, id="lanes", marks=slow),
        pytest.param(SNAKE, None, {"hidden": [64]}, id="rows", marks=slow),
        pytest.param({"name": "2048"}, "tiles", {"hidden": [4]}, id="per move", marks=slow),
        pytest.param({"name": "2048"}, "lines", {}, id="search", marks=slow),
    ],
)
def test_each_loop_plays_as_single_steps_do_and_gathers_what_is_seen(game, observer, net):
    player, genomes = under_a_scale(scaled(game, observer, net))
    assert player.is_compiled
    assert_gathers_what_it_sees(player, genomes, Rollout(player).play(genomes, SEEDS))


@slow
def test_in_a_game_of_two_only_its_own_moves_count_and_a_rival_keeps_its_scale():
    player, genomes = under_a_scale(scaled({"name": "othello"}))
    rival, others = under_a_scale(player, seed=1)
    player = player.also_facing([Individual(others[0], rival.statistics)])
    assert_gathers_what_it_sees(player, genomes[:1], Rollout(player).play(genomes[:1], SEEDS[:2]))


class Linear(evo.Net):
    genes = 75

    def forward(self, genome, inputs):
        return inputs @ genome.reshape(25, 3)


@pytest.mark.parametrize("net", ["feedforward", Linear])
def test_the_scale_is_that_of_all_training_steps_so_far(net):
    generations = evo.iterate(**KEYS | {"pop": 4}, net=net, generations=3)
    seen = np.zeros((0, 25))
    for generation in generations:
        mean, deviation, count = np.split(generation.statistics, [25, 50])
        assert count == len(seen)
        if len(seen):
            assert mean == pytest.approx(seen.mean(axis=0), abs=1e-5)
            assert deviation == pytest.approx(seen.std(axis=0), abs=1e-5)
        player = generation.best.player.with_statistics(generation.statistics)
        seeds = training_seeds(generation.run.config["seed"], generation.index, 2, 32)
        for genome in generation.genomes:
            seen = np.vstack([seen, *(step_by_step(player, genome, int(one))[1] for one in seeds)])
    assert generation.index == 2


def test_no_rows_leave_the_scale_as_it_is():
    assert scale_after(np.array([0, 1, 0], np.float32), 0, np.zeros(2)).tolist() == [0, 1, 0]


def test_it_resumes_and_evaluates_to_the_same_bytes_on_any_number_of_workers():
    unbroken = evo.train(**KEYS, generations=6, workers=2)
    evo.train(**KEYS, generations=3, workers=1, out="run")
    resumed = evo.train(resume="run", generations=6)
    assert outcome(resumed) == outcome(unbroken)
    assert resumed.config["observer"] == {"name": "window", "scale": "running"}
    assert evo.evaluate(resumed, episodes=6).score == resumed.summary["test"]["score"]
    with pytest.raises(evo.InputError, match=r"observer\.scale"):
        evo.train(resume="run", generations=7, observer={"scale": False})


def test_the_last_generations_fittest_are_exported_with_the_scale_that_they_played_with():
    seen = []
    keys = KEYS | {"generations": 3, "select": "0 * score", "val.every": 1}  # The first stays best.
    run = evo.train(**keys, out="run", callback=lambda one: seen.append(one.statistics.copy()))
    assert export.main(["run", "top=1", "out=fittest.npz"]) == 0
    (path,) = Path().glob("fittest*.npz")
    assert not np.array_equal(run.best.statistics, seen[-1])
    assert np.array_equal(evo.load(path).statistics, seen[-1])


def test_forward_the_viewer_and_the_exports_apply_the_scale():
    player, genomes = under_a_scale(scaled(SNAKE))
    policy = evo.Policy(player, genomes[0])
    episode = Episode(player, policy.genome, 0)
    rows = episode.inputs()
    mean, deviation = player.statistics[:-1].reshape(2, -1)
    plain = evo.Policy(build_player({"game": SNAKE}), policy.genome)
    expected = pytest.approx(plain.forward((rows - mean) / deviation), abs=1e-3)
    assert policy.forward(rows) == expected
    assert np.array([describe_net(policy, episode)["rows"][0]["layers"][-1]]) == expected

    policy.save("genome.npz")
    for suffix in ("py", "onnx", "safetensors"):
        assert export.main(["genome.npz", f"out=net.{suffix}"]) == 0
    assert runpy.run_path("net.py")["forward"](rows) == expected
    assert onnxruntime.InferenceSession("net.onnx").run(None, {"inputs": rows})[0] == expected
    assert evo.load("net.safetensors").forward(rows) == expected


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"game": "2048", "net": "tuples"}, "does not fit net=tuples"),
        ({"net": "glimpse"}, "needs an empty cell to be 0"),
        ({"observer.scale": True}, "give observer.scale=running"),
        ({"observer.scale": "runing"}, "true or false, or running"),
        ({"islands": 2, "algo": "ga"}, "in its own way"),
    ],
)
def test_it_is_refused_where_it_makes_no_sense(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**{"observer.scale": "running"} | keys, generations=1)


def test_a_gpu_refuses_it_by_name(gpu):
    with pytest.raises(evo.InputError, match=r"device=gpu cannot play with observer\.scale"):
        evo.train(**KEYS, device="gpu", generations=1)


@slow
def test_ray_gives_the_same_bytes():
    words = [f"{key}={value}" for key, value in KEYS.items()]
    python("-m", "evo.run", *words, "generations=4", "backend=ray", "workers=2", "out=ray")
    assert outcome("ray") == outcome(evo.train(**KEYS, generations=4))
