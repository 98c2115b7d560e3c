"""Two players: who meets whom, self-play, what a result says, and tournaments."""

import dataclasses
import io
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import evo
import games
from evo import eval as evaluate
from evo import export, plot, tournament
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.self_play import Hall
from evo.policies.base import Individual
from evo.rollout.duel import rivals_of
from evo.rollout.episode import Episode
from evo.rollout.rollout import Rollout
from evo.store.checkpoint import load_checkpoint
from evo.tournaments import ratings
from evo.tournaments.standings import Standings
from evo.training.parts import Parts
from evo.training.plan import plan_run
from evo.training.start import first_checkpoint
from evo.training.validation import Candidate
from tests.support.runs import ROOT, outcome, python

pytestmark = pytest.mark.xdist_group("duels")
TINY = {"pop": 8, "episodes": 4, "val.episodes": 10, "val.every": 1, "test.episodes": 10}
OTHELLO = TINY | {"game": "othello", "net": "tuples"}


def individual(genome):
    return Individual(np.float32(genome), np.zeros(0, np.float32))


def hall_of(run):
    return load_checkpoint(run.path / "checkpoint.npz").populations[0].evaluator_state


def validator_with(config, evaluator, members, champion=None):
    """Return the validator of a run whose hall holds these genomes."""
    (population,) = first_checkpoint(config, None).populations
    hall = Hall(population.evaluator_state, size=100)
    for generation, genome in enumerate(members):
        hall.add(individual(genome), generation)
    if champion is not None:
        hall.crown(individual(champion))
    return Parts(config, population, evaluator or Evaluator(None)).validator


@pytest.fixture(scope="module")
def selfplay(tmp_path_factory):
    return evo.train(
        **OTHELLO, generations=8, hall={"size": 3}, out=tmp_path_factory.mktemp("s") / "run"
    )


class Pile(games.PositionObserver):
    features = ("stones mod 3 is 0",)

    def observe(self, state, tables, memory, rows):
        rows[0, 0] = state.stones % 3 == 0


class Nim(games.TwoPlayerGame):
    """Take one stone or two. Who takes the last has won."""

    actions, observers = ("one", "two"), (Pile,)

    def reset(self, state, tables, seed):
        state.stones, state.steps = 10, 0

    def step(self, state, tables, action):
        state.stones, state.steps = max(state.stones - action - 1, 0), state.steps + 1
        return state.stones > 0

    def mover(self, state, tables):
        return state.steps % 2

    def measure_side(self, state, tables, side, out):
        out[:] = state.steps % 2 != side, state.steps


def test_the_compiled_loop_plays_as_single_steps_do_against_each_opponent_on_both_sides():
    keys = OTHELLO | {"opponent": "[heuristic@2,random]", "game.noise": 0.3}
    player = plan_run(keys).config.player
    genomes = np.random.default_rng(0).normal(size=(4, player.genes)).astype("f4")
    seeds, kin = np.arange(16, 32), genomes[2:]
    measures = Rollout(player.also_facing(list(map(individual, kin)))).play(genomes[:2], seeds)
    bare = dataclasses.replace(player, opponents=())
    others = [player.opponents[0]._replace(player=bare, genome=one) for one in kin]
    for (genome, row), place in itertools.product(zip(genomes, measures, strict=False), range(16)):
        opponent = [*player.opponents, *others][place // 2 % 4]
        episode = Episode(
            dataclasses.replace(player, opponents=(opponent,)), genome, int(seeds[place])
        )
        while episode.alive:
            episode.step(episode.choice())
        black, white = (int(discs).bit_count() for discs in episode.state.discs)
        assert row[place].tolist() == list(episode.stats().values())
        assert row[place, 4] == (white - black if place % 2 else black - white)


def test_noise_replaces_moves_as_often_as_it_says():
    with evo.Problem(game=Nim, net={"hidden": []}, opponent="random") as problem:
        perfect = problem.policy([-1, 0])
    perfect.save("perfect.npz")
    keys = {"opponent": "perfect.npz", "episodes": 400}
    calm = evo.evaluate(perfect, **keys, game={"noise": 0, "name": Nim}).stats["score"]
    assert calm.tolist() == [1, 0] * 200
    chances = {-1: 0, 0: 0}
    for stones in range(1, 11):
        chances[stones] = 1 - (chances[stones - 1] + chances[stones - 2]) / 2
    wild = evo.evaluate(perfect, **keys, game={"noise": 1, "name": Nim}).stats["score"]
    assert wild[::2].mean() == pytest.approx(chances[10], abs=0.1)


def test_a_game_in_python_is_learned_by_self_play_and_checked():
    games.check_game(Nim)
    done = evo.train(**TINY | {"pop": 20, "test.episodes": 200}, game=Nim, generations=4)
    assert done.summary["test"]["score"] > 0.7
    assert done.summary["test"]["opponents"] == ["random"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"mover": lambda self, state, tables: 2}, "0 or 1"),
        ({"measure_side": lambda self, state, tables, side, out: out.fill(1)}, "1 and 0"),
        ({"mover": None}, "no function `mover"),
    ],
)
def test_the_check_finds_broken_sides(change, words):
    with pytest.raises(games.ConformanceError, match=words):
        games.check_game(type("Broken", (Nim,), change))


@pytest.mark.parametrize(
    "keys", [{}, {"algo": "es", "opponent": "[self,greedy]"}, {"val.opponent": "greedy"}], ids=str
)
def test_self_play_resumes_to_the_byte(keys):
    keys = OTHELLO | {"hall.size": 3, "val.every": 2} | keys
    whole = evo.train(**keys, generations=10, workers=1)
    evo.train(**keys, generations=4, out="run")
    assert outcome(evo.train(resume="run", generations=10)) == outcome(whole)
    assert len(hall_of(whole)["hall.genomes"]) == 3


@pytest.mark.slow
def test_self_play_resumes_to_the_byte_on_ray_and_in_a_crowded_sweep(selfplay):
    keys = OTHELLO | {"hall.size": 3, "backend": "ray", "workers": 2}
    program = f"""
import evo
evo.train(**{keys}, generations=3, out="run")
evo.train(resume="run", generations=8, backend="ray")
first, *_ = evo.sweep(dict(seed=range(3)), **{keys}, generations=8)
print(first.path)
"""
    first_job = python("-c", program).splitlines()[-1]
    assert outcome("run") == outcome(first_job) == outcome(selfplay)


def test_the_hall_holds_the_champion_and_spans_the_run(selfplay):
    hall = hall_of(selfplay)
    assert (hall["hall.champion"][0] == selfplay.best.genome).all()
    assert hall["hall.generations"][[0, -1]].tolist() == [0, 7]


def test_against_a_hall_the_champion_is_judged_again_and_not_by_its_old_value():
    config = plan_run(OTHELLO | {"val.episodes": 200}).config
    strong = evo.load(next(ROOT.glob("experiments/champions/othello_*.npz"))).genome
    weak = np.zeros_like(strong)
    with plan_run(OTHELLO | {"backend": "local"}).launcher() as backend:
        for champion, candidate in ((weak, strong), (strong, weak)):
            validator = validator_with(config, Evaluator(backend), [weak], champion)
            verdict = validator.best_of([Candidate(*individual(candidate))], 9).result()
            assert verdict.beats_champion == (candidate is strong)
            assert (verdict.best.genome == candidate).all()


def test_a_full_hall_stays_spread_over_the_run():
    hall = Hall({}, size=11)
    for generation in range(1000):
        hall.add(individual([generation]), generation)
    kept = [one.genome[0] for one in hall.members]
    assert kept == hall.state["hall.generations"].tolist()
    assert (kept[0], kept[-1]) == (0, 999) and np.diff(kept).max() < 200


def test_a_result_says_whom_it_was_against_and_who_has_met_them(selfplay, capsys):
    keys = {"opponent": ["greedy", selfplay], "val.opponent": "heuristic@2", "generations": 1}
    done = evo.train(**OTHELLO, **keys, out="run")
    assert done.summary["test"]["caveats"] == [
        "Against heuristic, which training or validation has met at another depth."
    ]
    selfplay.best.save("copy.npz")
    result = evo.evaluate(done, episodes=8, opponent="[greedy,copy.npz,heuristic@2,random]")
    assert result.to_tree()["opponents_met"] == ["training", "training", "validation", "never"]
    child = evo.train(**TINY, init=done, generations=1, **{"test.opponent": "greedy"})
    assert child.summary["test"]["opponents_met"] == ["unknown"]
    assert evaluate.main(["run", "episodes=4", "agent.depth=2"]) == 0
    assert "Against heuristic, which training or" in capsys.readouterr().out


def test_a_resume_refuses_an_opponent_that_has_changed(selfplay):
    selfplay.best.save("rival.npz")
    done = evo.train(**OTHELLO, opponent="rival.npz", generations=1, islands=2, out="run")
    done.best.save("rival.npz")
    with pytest.raises(evo.InputError, match="has been edited"):
        evo.train(resume="run", generations=2)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"opponent": "heurstic"}, "Did you mean heuristic"),
        ({"opponent": "greedy@2"}, "depth is not a setting"),
        ({"test.opponent": "self"}, "measure nothing"),
        ({"episodes": 3}, "must be even"),
        ({"opponent": "[self,greedy,random]"}, "too few to meet 3"),
        ({"opponent": "self@2"}, "names nobody"),
        ({"stop": "score_val > 0.6"}, "fixed val.opponent"),
        ({"islands": 2}, "does not fit self-play"),
        ({"opponent": "greedy", "hall.size": 5}, "no use without"),
        ({"algo": "nsga2", "objectives": "[score,steps]"}, "fixed panel"),
        ({"game": "2048", "opponent": "random"}, "has one player"),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run(OTHELLO | keys)


def test_replays_and_reports_show_a_game_against_the_tests_opponent(selfplay, capsys):
    first = evo.evaluate(selfplay, episodes=2).stats
    for suffix in ("gif", "html"):
        assert export.main([str(selfplay.path), f"out=game.{suffix}", "frames=4"]) == 0
        assert (
            f"score {first['score'][0]:g} in {first['steps'][0]:g} steps" in capsys.readouterr().out
        )
    assert plot.main([str(selfplay.path), "out=plots"]) == 0
    assert "Against heuristic" in Path("plots/report.html").read_text()


def test_ratings_recover_the_strengths_that_made_the_games():
    true, rng = np.array([-300, -50, 100, 250]), np.random.default_rng(0)
    wins = rng.binomial(2000, 1 / (1 + 10 ** ((true - true[:, None]) / 400)))
    wins = np.triu(wins, 1) + np.triu(2000 - wins, 1).T
    outcomes = np.stack([wins.T, 0 * wins, wins], axis=-1)
    values, low, high = ratings.ratings_of(outcomes)
    assert (low < true).all() and (true < high).all() and (high - low < 30).all()
    assert values.mean() == pytest.approx(0, abs=1e-6) and ratings.cycles_in(outcomes) == []


def test_a_clean_sweep_has_a_rating_and_a_cycle_is_found():
    wins = 50 * np.roll(np.eye(3, dtype=int), 1, axis=1)
    outcomes = np.stack([wins.T, 0 * wins, wins], axis=-1)
    assert ratings.cycles_in(outcomes) == [(0, 1, 2)]
    assert ratings.ratings_of(outcomes).values == pytest.approx(0, abs=1e-6)
    lead = np.ptp(ratings.ratings_of(outcomes[:2, :2]).values)
    assert lead == pytest.approx(400 * np.log10(50.5 / 0.5))


def test_a_rating_that_the_games_do_not_bound_has_an_open_interval():
    wins = np.array([[0, 12, 20], [8, 0, 20], [0, 0, 0]])
    outcomes = np.stack([wins.T, 0 * wins, wins], axis=-1)
    standings = Standings(["a", "b", "c"], outcomes, ratings.ratings_of(outcomes))
    table = pd.read_csv(io.StringIO(standings.ratings_csv()))
    assert np.isinf(table[["low", "high"]]).to_numpy().tolist() == [[0, 1], [0, 1], [1, 0]]
    assert (table.low < table.rating).all() and (table.rating < table.high).all()
    assert standings.to_text().count("or more") == 2 and "or less" in standings.to_text()
    assert np.isfinite(standings.draw("").axes[1].get_xlim()).all()


def test_a_tournament_plays_all_pairs(selfplay, capsys):
    words = [str(selfplay.path), "heuristic", "random", "episodes=20", "out=cup"]
    assert tournament.main(words) == 0
    table = pd.read_csv(io.StringIO(Path("cup/tournament.csv").read_text()), index_col="player")
    assert table.iloc[0].heuristic == evo.evaluate(selfplay, episodes=20).score
    assert np.nan_to_num(table + table.T, nan=1) == pytest.approx(1)
    assert pd.read_csv("cup/ratings.csv")[["lost", "drawn", "won"]].sum(axis=1).tolist() == [40] * 3
    assert Image.open("cup/tournament.png").width > 500
    assert tournament.main([str(selfplay.path), "champions=2", "episodes=2", "out=cup"]) == 0
    last = selfplay.best.meta["generation"]
    assert pd.read_csv("cup/ratings.csv").player.tolist() == ["generation 0", f"generation {last}"]
    capsys.readouterr()
    for words, message in [
        (["random", "greedy"], "game=othello"),
        (["game=snake", "random", "greedy"], "one player"),
        (["game=othello", "random"], "two players"),
        (["game=othello", "random", "random"], "twice"),
    ]:
        assert tournament.main(words) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["connect_four_v3", "tictactoe", "classic/connect_four-v3"])
def test_pettingzoo_plays_by_its_own_rules_and_masks(name):
    import pettingzoo

    done = evo.train(**TINY, game={"name": "pettingzoo", "id": name}, generations=1)
    player = plan_run({"init": done.best, "opponent": "random"}).config.player
    for seed in range(4):
        environment = pettingzoo.make("aec", done.config["game"]["id"])
        environment.reset(seed=seed)
        episode = Episode(player, done.best.genome, seed)
        while episode.alive:
            assert environment.last()[0]["action_mask"][episode.choice()]
            environment.step(episode.choice())
            episode.step(episode.choice())
        assert all(environment.terminations.values())
        reward = environment.rewards[environment.possible_agents[seed % 2]]
        assert episode.stats()["score"] == (reward + 1) / 2


def test_pettingzoo_takes_grid_nets_is_filmed_and_names_what_it_lacks():
    for net in ("tuples", "conv"):
        evo.train(**TINY, game="pettingzoo", net=net, opponent="self", generations=2, out=net)
    assert export.main(["conv", "out=four.gif", "frames=3"]) == 0
    with pytest.raises(evo.InputError, match="classic/connect_four"):
        plan_run({"game": "pettingzoo", "game.id": "connect_five"})


def test_games_that_only_repeat_get_no_interval(selfplay, caplog):
    keys = {"opponent": str(selfplay.path), "episodes": 40}
    repeated = evo.evaluate(selfplay, **keys, game={"noise": 0})
    assert repeated.estimate() == (0.5, None, None) and not repeated.milestones()
    assert "every game was the same" in repeated.to_tree()["caveats"][-1]
    assert evo.evaluate(selfplay, **keys).estimate().low is not None
    assert evo.evaluate(selfplay, opponent="random", episodes=40, game={"noise": 0}).estimate().low
    assert tournament.main([str(selfplay.path), "game.noise=0", "episodes=20", "out=cup"]) == 0
    assert "the same two games" in caplog.text
    table = pd.read_csv("cup/ratings.csv")
    assert table[["low", "high"]].isna().all(axis=None)
    assert (table[["lost", "drawn", "won"]].sum(axis=1) == 2 * (len(table) - 1)).all()


def test_a_score_is_split_by_opponent_and_side_and_its_interval_stays_possible(selfplay):
    result = evo.evaluate(selfplay, opponent="[random,heuristic]", episodes=40)
    scores, split = result.stats["score"], result.to_tree()["by_opponent"]
    assert split["random"]["black"] == scores[0::4].mean()
    assert split["heuristic"]["white"] == scores[3::4].mean()
    _, low, high = evo.evaluate(selfplay, opponent=str(selfplay.path), episodes=4).estimate()
    assert 0 <= low <= high <= 1
    with pytest.raises(evo.InputError, match="too few to meet 2 opponents"):
        evo.evaluate(selfplay, opponent="[random,heuristic]", episodes=2)


def test_a_relative_and_another_depth_do_not_count_as_strangers(selfplay):
    other = evo.train(**OTHELLO, opponent="[self,heuristic@2]", seed=1, generations=1)
    first = selfplay.path / "champions/000000.npz"
    met = evo.evaluate(selfplay, opponent=[first, other.path], episodes=4).to_tree()
    assert met["opponents_met"] == ["self-play", "never"]
    assert other.summary["test"]["opponents_met"] == ["another depth"]


def test_validation_meets_the_whole_span_of_a_large_hall():
    for episodes, expected in ((8, [0, 24, 49]), (4, [49])):
        config = plan_run(OTHELLO | {"opponent": "[self,greedy]", "val.episodes": episodes}).config
        validator = validator_with(config, None, np.arange(50)[:, None])
        assert [one.genome[0] for one in validator.opponents_for([])] == expected


def test_a_kept_evaluation_notices_that_its_opponent_has_changed(selfplay, capsys):
    selfplay.best.save("rival.npz")
    words = ["-m", str(selfplay.path), "opponent=rival.npz,random", "episodes=4", "out=kept"]
    assert evaluate.main(words) == 0
    evo.train(**OTHELLO, seed=5, generations=1).best.save("rival.npz")
    assert evaluate.main(words) == 2
    assert "opponent_genomes" in capsys.readouterr().err


def test_a_run_goes_on_against_an_opponent_that_has_moved(selfplay):
    selfplay.best.save("rival.npz")
    keys = {"opponent": "rival.npz", "val.opponent": "greedy"}
    whole = evo.train(**OTHELLO, **keys, generations=2)
    evo.train(**OTHELLO, **keys, generations=1, out="run")
    Path("rival.npz").rename("moved.npz")
    with pytest.raises(evo.InputError, match="counts from the current folder"):
        evo.train(resume="run", generations=2)
    resumed = evo.train(resume="run", generations=2, opponent="moved.npz")
    assert (resumed.best.genome == whole.best.genome).all()


def test_a_comparison_names_the_key_that_tests_all_against_one_opponent(capsys):
    keys = OTHELLO | {"test.opponent": None, "generations": 1}
    evo.sweep({"opponent": ["random", "greedy"]}, **keys, out="study")
    assert plot.main(["study"]) == 0
    printed = capsys.readouterr().out
    assert "test.opponent=NAME" in printed and "val.opponent=" not in printed


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["self", ["self", "greedy"]])
def test_every_kind_of_duel_is_compiled_before_the_first_generation(opponent, monkeypatch):
    met = []

    def noting(player, seeds):
        met.extend((one.player.label, len(seeds)) for one in player.opponents)
        return rivals_of(player, seeds)

    monkeypatch.setattr("evo.rollout.duel_loop.rivals_of", noting)
    keys = {"opponent": opponent, "val.opponent": "random", "val.episodes": 2, "test.episodes": 0}
    evo.train(game="othello", pop=8, episodes=4, generations=1, **keys)
    compiled = {label for label, _ in itertools.takewhile(lambda one: one[1] == 0, met)}
    assert len(compiled) > 1 and compiled == {label for label, _ in met}
