"""`iterate`, callbacks, `stop`, schedules, `init_population` and own operators."""

import functools
import math
import textwrap
from pathlib import Path

import numpy as np
import pytest

import evo
from evo import plot, run
from evo.rollout.episode import Episode
from evo.rollout.seeds import training_seeds
from evo.store.checkpoint import load_checkpoint
from tests.support.players import forget
from tests.support.runs import SMALL, SMALL_WORDS, outcome, python

OPERATORS = """
import numpy as np

def pick(fitness, count, rng):
    return np.argsort(-fitness, kind="stable")[rng.integers(min(4, len(fitness)), size=count)]

def blend(first, second, rng):
    share = rng.random((len(first), 1))
    return share * first + (1 - share) * second, share * second + (1 - share) * first

def kick(genomes, rng, sigma):
    return genomes + sigma * rng.standard_t(3, genomes.shape)
"""
OWN = {
    "algo.selection": "ops.py:pick",
    "algo.crossover": "ops.py:blend",
    "algo.mutation": "ops.py:kick",
}
BY_GENERATION = {
    "schedule.algo.sigma": "0.4 * 0.9**generation",
    "schedule.game.size": "6 if generation < 3 else 7 + generation % 2",
    "schedule.episodes": "1 + generation / 2",
}
BY_HISTORY = {
    "schedule.algo.sigma": "diversity / 2 + score_val / 100",
    "schedule.game.hunger": "20 + steps_mean",
}
ISLANDS = {"islands": 2, "migrate.every": 2}
KINDS = {
    "plain": {},
    "islands": ISLANDS,
    "scheduled": BY_GENERATION | OWN,
    "by history": BY_HISTORY,
    "scheduled islands": BY_GENERATION | OWN | ISLANDS,
    "islands by history": BY_HISTORY | ISLANDS,
}


@pytest.fixture(autouse=True)
def operators(in_scratch_folder):
    Path("ops.py").write_text(OPERATORS)


def named_again(keys):
    return {key: value for key, value in keys.items() if key in OWN}


@pytest.mark.parametrize("kind", KINDS)
def test_iterating_breaking_off_and_training_give_the_same_bytes(kind):
    keys = SMALL | KINDS[kind] | {"generations": 7}
    trained = evo.train(**keys, out="trained")
    assert [one.index for one in evo.iterate(**keys, out="iterated")] == list(range(7))
    for generation in evo.iterate(**keys, out="broken"):
        if generation.index == 2:
            break
    assert evo.Run("broken").summary is None
    assert load_checkpoint(Path("broken/checkpoint.npz")).generations == 3
    forget()
    resumed = evo.iterate(resume="broken", **named_again(keys))
    assert [one.index for one in resumed] == [3, 4, 5, 6]
    assert outcome("iterated") == outcome("broken") == outcome(trained)


@pytest.mark.slow
def test_steered_runs_and_problems_are_the_same_on_ray():
    program = """
        import numpy as np
        import evo
        usual_print = print
        for name, keys in KINDS.items():
            evo.train(**keys, generations=6, backend="ray", workers=2, out=f"ray {name}")
        with evo.Problem(game="snake", backend="ray", workers=2) as problem:
            genomes = np.random.default_rng(0).normal(size=(30, problem.genes))
            np.save("fitness.npy", problem.evaluate(genomes, seed=3).fitness)
        assert print is usual_print
    """
    kinds = {
        name: SMALL | KINDS[name]
        for name in ("scheduled", "scheduled islands", "islands by history")
    }
    kinds["neat"] = SMALL | ISLANDS | {"algo": "neat", "algo.add_node": 0.5}
    python("-c", f"KINDS = {kinds}\n{textwrap.dedent(program)}")
    for name, keys in kinds.items():
        assert evo.Run(f"ray {name}").summary["backend"] == "ray"
        assert outcome(evo.train(**keys, generations=6)) == outcome(f"ray {name}")
    with evo.Problem(game="snake") as problem:
        genomes = np.random.default_rng(0).normal(size=(30, problem.genes))
        assert problem.evaluate(genomes, seed=3).fitness.tolist() == np.load("fitness.npy").tolist()


def test_a_crowded_sweep_gives_what_single_runs_give():
    keys = SMALL | BY_HISTORY | OWN | {"generations": 6, "stop": "generation >= 3", "workers": 1}
    for seed, swept in enumerate(evo.sweep({"seed": range(2)}, **keys)):
        assert outcome(swept) == outcome(evo.train(**keys, seed=seed))
        assert len(swept.history) == 4


@pytest.mark.parametrize("islands", [1, 2])
def test_a_generation_has_what_the_history_records(islands):
    generations = list(
        evo.iterate(**SMALL, generations=6, islands=islands, fitness="fruits + steps")
    )
    history = generations[0].run.history
    for index, one in enumerate(generations):
        assert one.genomes.shape == (41 * islands, one.best.genome.size)
        assert one.fitness == pytest.approx((one.stats["fruits"] + one.stats["steps"]).mean(axis=1))
        assert one.row == pytest.approx(
            history.iloc[index].dropna().to_dict()
            | {name: math.nan for name, value in one.row.items() if math.isnan(value)},
            nan_ok=True,
        )
        assert one.row["fitness_best"] == pytest.approx(one.fitness.max())
        assert not (one.genomes.flags.writeable or one.fitness.flags.writeable)
    assert np.array_equal(generations[-1].best.genome, generations[-1].run.best.genome)


def test_a_callback_ends_a_run_as_a_limit_would():
    ended = evo.train(
        **SMALL, generations=50, callback=lambda one: one.fitness.size * one.index > 90
    )
    limited = evo.train(**SMALL, generations=4, callback=lambda one: one.row)
    assert outcome(ended) == outcome(limited)
    assert (ended.summary["stopped_by"], limited.summary["stopped_by"]) == (
        "callback",
        "generations",
    )


def test_a_loop_may_change_the_working_folder(tmp_path, monkeypatch):
    Path("other").mkdir()
    for _ in evo.iterate(**SMALL, generations=2, out="run"):
        monkeypatch.chdir(tmp_path / "other")
    assert evo.Run(tmp_path / "run").summary and not Path("run").exists()


def test_a_value_that_is_bound_to_an_operator_stays():
    def shift(genomes, rng, sigma):
        return np.full_like(genomes, sigma)

    keys = {"generations": 2, "algo.mutation": functools.partial(shift, sigma=7)}
    _, second = evo.iterate(**SMALL, **keys)
    assert (second.genomes[-1] == 7).all()


def test_an_error_in_a_callback_keeps_the_checkpoint():
    with pytest.raises(ZeroDivisionError):
        evo.train(**SMALL, generations=5, out="run", callback=lambda one: 1 / (one.index - 2))
    assert outcome(evo.train(resume="run")) == outcome(evo.train(**SMALL, generations=5))


@pytest.mark.slow
def test_a_program_that_ends_with_an_open_iterator_saves_its_run():
    program = f"import evo; kept = evo.iterate(**{SMALL}, out='run'); next(kept); next(kept)"
    python("-c", program)
    assert load_checkpoint(Path("run/checkpoint.npz")).generations == 2


@pytest.mark.parametrize("islands", [1, 2])
def test_stop_ends_a_run_at_the_first_row_that_meets_it(islands, capsys):
    keys = SMALL | {"islands": islands}
    whole = evo.train(**keys, generations=11).history
    goal = whole.steps_val.max()
    stopped = evo.train(**keys, generations=30, stop=f"steps_val >= {goal}", out="run")
    assert len(stopped.history) == whole.steps_val.idxmax() + 1
    assert (stopped.summary["stopped_by"], stopped.summary["stop"]) == (
        "stop",
        f"steps_val >= {goal}",
    )
    assert stopped.config["generations"] == 30  # Another seed may need them all.
    assert run.main(["resume=run", "generations=40", "backend=local"]) == 0
    assert "It has met its stop" in capsys.readouterr().out
    longer = evo.train(resume="run", generations=12, stop=None)
    assert outcome(longer) == outcome(evo.train(**keys, generations=12))


def test_stop_knows_an_algorithms_own_columns_and_can_be_the_only_limit():
    done = evo.train(
        **SMALL, algo="cma", generations=None, stop="step_size > 0 and generation >= 2"
    )
    assert len(done.history) == 3


@pytest.mark.slow
@pytest.mark.draws
def test_a_run_without_a_test_works_everywhere(capsys):
    words = [*SMALL_WORDS, "test.episodes=0", "generations=2", "backend=local"]
    assert run.main([*words, "out=one"]) == 0
    assert run.main(["-m", *words, "seed=1,2", "pop=10,12", "out=sweep"]) == 0
    assert plot.main(["sweep"]) == 0
    assert evo.Run("one").summary["test"] is None
    assert "Not tested" in evo.Run("one")._repr_html_()
    assert evo.evaluate("one", episodes=3).seeds.size == 3
    printed = capsys.readouterr().out
    assert all(
        words in printed for words in ("Not tested", "done, with no test", "validation score")
    )
    assert "not finished" not in printed + Path("sweep/report.html").read_text()


def test_a_schedule_changes_training_alone_and_is_in_the_history():
    generations = list(evo.iterate(**SMALL, **BY_GENERATION, generations=6))
    finished = generations[0].run
    assert finished.history["schedule.game.size"].tolist() == [6, 6, 6, 8, 7, 8]
    assert finished.history["schedule.episodes"].tolist() == [1, 2, 2, 3, 3, 4]
    assert finished.history["schedule.algo.sigma"].tolist() == pytest.approx(
        0.4 * 0.9 ** np.arange(6)
    )
    for one in generations:
        size, episodes = one.row["schedule.game.size"], one.row["schedule.episodes"]
        with evo.Problem(game={"name": "snake", "size": size}, episodes=episodes) as problem:
            assert (
                problem.evaluate(one.genomes, seed=one.index).fitness.tolist()
                == one.fitness.tolist()
            )
    validated = evo.evaluate(finished, split="val", episodes=10)
    assert validated.policy.meta["game"]["size"] == finished.summary["test"]["rules"]["size"] == 8
    assert validated.score == finished.summary["champion"]["val_score"]


def test_a_constant_schedule_is_the_setting_itself():
    scheduled = evo.train(**SMALL, generations=4, algo="es", schedule={"algo.sigma": 0.3})
    assert (
        outcome(scheduled)[0]
        == outcome(evo.train(**SMALL, generations=4, algo={"name": "es", "sigma": 0.3}))[0]
    )


def test_a_schedule_gives_the_cross_entropy_method_its_decreasing_noise():
    noise = {"algo.extra_sigma": "max(5 - generation / 10, 0) ** 0.5"}
    algo = {"name": "cem", "sigma": 10, "elites": 0.01}  # One elite has no variance.
    run = evo.maximize(lambda x: -x @ x, 3, algo=algo, schedule=noise, generations=53)
    assert run.history.step_size.tolist() == pytest.approx(
        np.sqrt((5 - np.arange(53) / 10).clip(0))
    )


def test_a_schedule_reads_the_latest_value_of_a_column():
    history = evo.train(**SMALL, generations=7, schedule={"game.hunger": "steps_val"}).history
    expected = np.floor(history.steps_val.ffill() + 0.5).tolist()[:-1]
    assert history["schedule.game.hunger"].tolist() == [100, *expected]  # 0 would not be valid.


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"schedule.pop": "10"}, "schedule.pop cannot change during a run"),
        ({"schedule.net.hidden": "10"}, "cannot change"),
        ({"schedule.algo.sigam": "1"}, "Did you mean schedule.algo.sigma"),
        ({"schedule.algo.init_sigma": "1"}, "cannot change"),
        ({"schedule.algo.sigma": "1", "algo": "cma"}, "cannot change"),
        ({"schedule.algo.learning_rate": "1", "algo": "pgpe"}, "needs algo.learning_rate to be a"),
        ({"schedule.algo.sigma": "1 - generation / 100"}, "in generation 101: algo.sigma=-0.01"),
        ({"schedule.game.size": "1 / 0"}, "game.size=inf is not valid"),
        ({"schedule.episodes": "seconds"}, "would not repeat"),
        ({"schedule.episodes": "scor_val"}, "Did you mean score_val"),
        ({"schedule.episodes": lambda generation: 1}, "takes a formula"),
        ({"schedule": "3"}, "Write schedule.KEY=VALUE"),
        ({"stop": "__import__('os')"}, "is not a function"),
        ({"stop": "score >= 3"}, "score is not a column of the history"),
        ({"stop": 40}, "uses no column"),
        ({"init_population": True}, "needs init=RUN"),
        ({"init_population": True, "algo": "es"}, "keeps no population"),
        ({"algo.mutation": "ops.py:nothing"}, "algo.mutation=ops.py:nothing"),
        ({"algo.mutation": "gausian"}, "FILE.py:FUNCTION"),
        ({"algo.mutation": lambda genomes: genomes}, r"must take \(genomes, rng\)"),
        ({"callback": "stop"}, "must be a function"),
        ({"log": ["neptune"]}, "log="),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**SMALL, **keys, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("role", "function", "words"),
    [
        ("mutation", lambda genomes, rng: None, "but returned nothing"),
        ("mutation", lambda genomes, rng: genomes[0], "must return genomes of shape"),
        ("mutation", lambda genomes, rng: genomes + np.nan, "NaN"),
        ("crossover", lambda first, second, rng: first, "must return two arrays"),
        ("selection", lambda fitness, count, rng: fitness, "whole numbers from 0 to 4"),
        ("selection", lambda fitness, count, rng: np.full(count, -1), "whole numbers"),
    ],
)
def test_what_an_operator_returns_is_checked(role, function, words):
    ga = evo.GeneticAlgorithm(genes=3, pop=10, crossover_rate=1, **{role: function})
    ga.tell(ga.ask().sum(axis=1))
    with pytest.raises(evo.InputError, match=words):
        ga.ask()


def test_own_operators_make_the_children():
    ga = evo.GeneticAlgorithm(
        genes=3,
        pop=10,
        sigma=2,
        crossover_rate=1,
        selection=lambda fitness, count, rng: np.full(count, fitness.argmin()),
        crossover=lambda first, second, rng: (first * 2, second * 2),
        mutation=lambda genomes, sigma, rng, generation: genomes + sigma + generation,
    )
    first = ga.ask()
    ga.tell(np.arange(10))
    assert ga.ask()[5:] == pytest.approx(np.tile(first[5] * 2 + 3, (5, 1)))


def test_a_saved_run_never_runs_its_operator_and_notices_an_edit(capsys):
    evo.train(**SMALL, generations=2, out="run", algo={"mutation": "ops.py:kick"})
    Path("ops.py").write_text(OPERATORS.replace("sigma *", "2 * sigma *") + "open('ran', 'w')")
    for words in (["resume=run"], ["run/config.yaml"]):
        assert run.main([*words, "backend=local"]) == 2
        assert "add algo.mutation=ops.py:kick" in capsys.readouterr().err
    assert not Path("ran").exists()
    with pytest.raises(evo.InputError, match=r"algo.mutation=ops.py:kick has been edited"):
        evo.train(resume="run", generations=3, algo={"mutation": "ops.py:kick"})
    evo.train(**SMALL, generations=2, out="other", algo={"mutation": "ops.py:kick"})
    assert evo.load_history(["run", "other"]).group.str.contains("kick .version").all()


def test_a_resume_cannot_gain_a_schedule():
    evo.train(**SMALL, generations=2, out="run")
    with pytest.raises(evo.InputError, match=r"schedule.episodes was None"):
        evo.train(resume="run", generations=3, schedule={"episodes": 2})


def rows_of(genomes):
    return {genome.tobytes() for genome in genomes}


@pytest.mark.parametrize("algo", ["ga", "map_elites", "random"])
@pytest.mark.parametrize(("pop", "islands"), [(41, 1), (10, 1), (60, 1), (30, 2)])
def test_init_population_starts_from_the_last_generation(small_run, algo, pop, islands):
    last = load_checkpoint(small_run.path / "checkpoint.npz")
    keys = SMALL | {"pop": pop, "islands": islands, "algo": algo, "generations": 3}
    first, *_ = evo.iterate(**keys, init=small_run, init_population=True, out="run")
    fittest = np.argsort(-last.fitness, kind="stable")[: pop * islands]
    assert len(first.genomes) == pop * islands
    assert rows_of(last.genomes[fittest]) <= rows_of(first.genomes)

    next(evo.iterate(**keys, init=small_run, init_population=True, out="broken"))
    assert outcome(evo.train(resume="broken")) == outcome("run")


def test_a_problem_plays_a_runs_episodes_and_gives_policies():
    with evo.Problem(
        game="snake", net={"hidden": [4]}, episodes=3, fitness="steps", aggregate="min"
    ) as problem:
        genomes = np.random.default_rng(0).normal(size=(7, problem.genes))
        fitness, stats = problem.evaluate(genomes.tolist(), seed=np.int64(2))
        assert fitness.tolist() == stats["steps"].min(axis=1).tolist()
        policy = problem.policy(genomes[4])
        episode = Episode(policy.player, policy.genome, int(training_seeds(0, 2, 3)[1]))
        while episode.step(episode.choice()):
            pass
        assert episode.stats()["steps"] == stats["steps"][4, 1]
        assert problem.evaluate(genomes[:0]).fitness.shape == (0,)
        for bad in (genomes[0], genomes[:, 1:], genomes * np.nan, "text"):
            with pytest.raises(evo.InputError, match="Expected"):
                problem.evaluate(bad)
    policy.save("found.npz")
    assert evo.evaluate("found.npz", episodes=2).seeds.size == 2
    with pytest.raises(evo.InputError, match="does not take pop"):
        evo.Problem(pop=10)


@pytest.mark.slow
def test_a_notebook_shows_a_bar_and_then_the_run(tmp_path):
    import nbclient
    import nbformat

    cell = f"import evo; evo.train(**{SMALL}, generations=3, progress=True, out='<b> & co')"
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbclient.NotebookClient(book, timeout=300).execute(cwd=tmp_path)
    bar, card = (output.data["text/html"] for output in book.cells[0].outputs)
    assert bar.startswith('<progress value="1.000"></progress> Test score')
    assert "&lt;b&gt; &amp; co" in card and "Test score" in card and "data:image/png" in card
