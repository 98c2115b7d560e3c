"""`race=true`: who drops out, what it costs, and that it works with everything else."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest

import evo
from evo.evaluation.race import Race, contenders
from evo.evaluation.request import Pending, Request, Result
from evo.training.plan import plan_run
from tests.support.runs import outcome

pytestmark = pytest.mark.xdist_group("race")
RACE = {"game": "snake", "pop": 60, "race": True, "algo.survivors": 0.1, "test.episodes": 10}


class Lottery:
    """An evaluator where a genome scores its first gene, plus the episode's difficulty and luck."""

    def __init__(self, luck):
        self.luck, self.rounds = luck, []

    def submit(self, request):
        genomes, seeds = request.genomes[:], request.seeds
        measures = np.zeros((len(genomes), len(seeds), 11))
        for column, seed in enumerate(seeds):
            rng = np.random.default_rng(seed)
            by_genome = rng.normal(size=1000)[genomes[:, 1].astype(int)]
            measures[:, column, 0] = genomes[:, 0] + 5 * rng.normal() + self.luck * by_genome
        self.rounds.append(measures)
        return Pending(lambda: Result(request, measures, steps=0, skipped_steps=0))


def episodes_in(rounds):
    return sum(measures[..., 0].size for measures in rounds)


@functools.cache
def snake_config():
    return plan_run({"game": "snake", "fitness": "score"}).config


def race_of(generation, luck, places, pop=200, episodes=6):
    config, lottery = snake_config(), Lottery(luck)
    skills = np.random.default_rng(generation).normal(size=pop)
    genomes = np.column_stack([skills, np.arange(pop)]).astype(np.float32)
    seeds = config.training_seeds(generation, episodes)
    request = Request(config.player, genomes, seeds, generation=generation)
    raced = (
        Race(lottery, config.scored, lambda: places, config.training_seeds, 0)
        .submit(request)
        .result()
    )
    assert raced.cells["episodes_played"] == episodes_in(lottery.rounds)
    finish = SimpleNamespace(fitness=raced.fitness, rounds=list(lottery.rounds))
    return skills, finish, config.scored(lottery.submit(request).result()).fitness


def test_without_luck_the_first_round_decides():
    skills, finish, _ = race_of(0, luck=0, places=10)
    assert episodes_in(finish.rounds) == 2 * 200
    assert (np.argsort(finish.fitness) == np.argsort(skills)).all()


def test_a_race_selects_better_genomes_from_fewer_episodes():
    gains, costs = [], []
    for generation in range(20):
        skills, finish, plain = race_of(generation, luck=2, places=10)
        raced, unraced = (skills[np.argsort(one)[-10:]].mean() for one in (finish.fitness, plain))
        gains.append(raced - unraced)
        costs.append(episodes_in(finish.rounds))
    assert np.mean(gains) > 0 and np.mean(costs) < 6 * 200


@pytest.mark.parametrize("seed", range(12))
def test_a_race_keeps_its_budget_and_selects_only_those_who_finish(seed):
    rng = np.random.default_rng(seed)
    pop, episodes = int(rng.integers(2, 100)), int(rng.integers(1, 20))
    places = int(rng.integers(1, pop))
    _, finish, _ = race_of(seed, rng.uniform(0, 5), places, pop, episodes)
    assert episodes_in(finish.rounds) <= pop * episodes
    assert len(finish.rounds[-1]) >= places and np.isfinite(finish.fitness).all()
    last_selected = np.sort(finish.fitness)[-places]
    assert (finish.fitness >= last_selected).sum() == places


def test_the_leader_by_its_mean_stays_even_if_it_loses_most_episodes():
    values = np.vstack([[100, -1, -1, -1], np.arange(20)[:, None].repeat(4, axis=1) / 20])
    assert 0 in contenders(values, places=1) and 1 not in contenders(values, places=1)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"islands": 2, "migrate.every": 2},
        {"fitness": "both_turns", "schedule.episodes": "3 + generation"},
        {"game": "othello", "net": "tuples", "pop": 10, "episodes": 6, "val.episodes": 10},
    ],
    ids=str,
)
def test_a_race_resumes_to_the_byte_and_counts_its_episodes(keys):
    whole = evo.train(**RACE | keys, generations=6, workers=1)
    evo.train(**RACE | keys, generations=3, out="run")
    assert outcome(evo.train(resume="run", generations=6)) == outcome(whole)
    assert whole.summary["evaluations"] == whole.history.episodes_played.sum()
    most = whole.config["pop"] * whole.config["islands"] * 8
    assert whole.history.episodes_played.between(1, most).all()


def test_the_cross_entropy_method_races_for_its_elites():
    keys = {"algo": "cem", "race": True, "pop": 60, "test.episodes": 0}
    whole = evo.train(**keys, generations=6, workers=1)
    evo.train(**keys, generations=3, out="run")
    assert outcome(evo.train(resume="run", generations=6)) == outcome(whole)
    assert whole.history.episodes_played.min() < 60 * whole.config["episodes"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        *(({"algo": name}, "Choose from: ga, cem, random") for name in ("es", "pgpe", "crfmnes")),
        ({"algo": "nsga2", "objectives": "[score,steps]"}, "does not fit algo=nsga2"),
        ({"aggregate": "min"}, "only means"),
        ({"episodes": 2}, "more episodes"),
    ],
)
def test_what_cannot_race_is_refused(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run({"game": "snake", "race": True} | keys)
