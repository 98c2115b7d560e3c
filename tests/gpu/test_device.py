"""The key `device`, from the commands down to the workers in this process."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest

import evo
from evo import eval as evaluate
from evo import export, run, tournament
from evo.analysis.groups import find_results
from evo.backends import gpu as driver
from evo.backends.gpu import GpuError, gpu_numbered
from evo.backends.job import Job
from evo.backends.launch import Local, launch
from evo.backends.worker import TaskCache
from evo.config.tree import read_yaml, to_yaml
from evo.rollout.rollout import Rollout
from evo.store import files
from evo.store.checkpoint import KIND
from evo.training import device
from games.core.errors import InputError
from tests.support import toys
from tests.support.gpu import counters, environment, variables
from tests.support.runs import TINY, outcome, python
from tests.support.workers import Squares

pytestmark = pytest.mark.xdist_group("gpu")

WORDS = [f"{key}={value}" for key, value in TINY.items()]
ISLANDS = TINY | {"islands": 3, "migrate.every": 2, "migrate.count": 2, "generations": 4}
ADVICE = "To play on the CPU, add device=cpu."


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    return evo.train(**TINY, generations=4, out=tmp_path_factory.mktemp("cpu") / "run")


@pytest.fixture
def two_gpus(emulated_gpu, monkeypatch):
    """Two numbers for the one GPU. A driver counts its GPUs only once in a process."""
    monkeypatch.setattr("evo.backends.launch.count_gpus", lambda: 2)
    for module in ("evo.backends.worker", "evo.rollout.gpu.rollout"):
        monkeypatch.setattr(f"{module}.gpu_numbered", lambda _: emulated_gpu)


@pytest.fixture
def played_on(emulated_gpu, monkeypatch):
    """Collects the GPU of each batch of episodes. None is the CPU."""
    seen, play = set(), Rollout.run

    def noting(rollout, batch, context):
        before = counters().launches
        result = play(rollout, batch, context)
        assert context.gpu is None or counters().launches > before
        seen.add(context.gpu)
        return result

    monkeypatch.setattr(Rollout, "run", noting)
    return seen


def remove_gpu(monkeypatch):
    monkeypatch.setattr(driver, "find_spec", lambda _: None)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_one_gpu_plays_in_this_process_by_default(played_on, on_cpu, emulated_gpu, capsys):
    assert run.main([*WORDS, "generations=4", "device=gpu", "workers=16", "out=run"]) == 0
    assert outcome("run") == outcome(on_cpu.path)
    assert played_on == {0}
    summary = evo.Run("run").summary
    assert summary["test"] == on_cpu.summary["test"]
    hardware = [summary[key] for key in ("backend", "device", "workers", "gpus")]
    assert hardware == ["local", "gpu", 1, [emulated_gpu.name]]
    assert f"on backend=local with 1 GPU ({emulated_gpu.name})\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    "algo",
    ["pgpe", "crfmnes", "cem", {"name": "cma", "restart": 1, "doublings": 2}],
    ids=str,
)
def test_a_strategy_gives_the_genomes_of_the_cpu(played_on, algo):
    on_cpu, on_gpu = (
        evo.train(**TINY, algo=algo, generations=6, device=one) for one in ("cpu", "gpu")
    )
    assert outcome(on_cpu) == outcome(on_gpu) and played_on == {None, 0}


def test_two_gpus_share_a_run(two_gpus, played_on, on_cpu):
    trained = evo.train(**TINY, generations=4, device="gpu")
    assert outcome(trained.path) == outcome(on_cpu.path)
    assert played_on == {0, 1}
    assert trained.summary["workers"] == 2


@pytest.mark.parametrize(("workers", "count"), [("auto", 2), (1, 1), (16, 2)])
def test_workers_is_the_most_gpus_to_take(two_gpus, workers, count):
    with launch(Local(), workers, device="gpu") as backend:
        assert [worker.cores for worker in backend.workers()] == [1] * count
        assert backend.device == "gpu"
        assert backend.call(lambda: "plain") == "plain"


def test_the_gpus_of_a_pool_work_at_the_same_time(two_gpus):
    both = threading.Barrier(2, timeout=60)

    class Meeting(Squares):
        def run(self, batch, context):
            both.wait()
            return context.gpu

    with launch(Local(), "auto", device="gpu") as backend:
        assert {gpu for _, gpu in backend.start(Job(Meeting(), [1, 2])).results()} == {0, 1}


def test_a_task_rests_only_when_no_gpu_has_it_open():
    rested = []

    class Resting(Squares):
        def rest(self):
            rested.append(self)

    old, new, first = Resting(), Resting(), TaskCache(timeout=100, gpu=0)
    second = first.on(1)
    for cache, task in ((first, old), (second, old), (first, new)):
        cache.perform(task, None, 1, None)
    assert rested == []
    second.perform(new, None, 1, None)
    assert rested == [old]


def test_islands_play_on_the_gpus_of_their_workers(two_gpus, played_on, caplog):
    keys = ISLANDS | {"test.episodes": 0}
    on_gpus = evo.train(**keys, device="gpu")
    assert played_on == {0, 1}
    assert not caplog.messages  # The driver would warn if it had to take over.
    assert outcome(on_gpus.path) == outcome(evo.train(**keys).path)


def test_a_crowded_sweep_shares_the_gpus(two_gpus, played_on, on_cpu, caplog):
    runs = evo.sweep({"seed": range(3)}, **TINY, generations=4, device="gpu")
    assert played_on == {0, 1}
    assert not caplog.messages
    assert outcome(runs[0].path) == outcome(on_cpu.path)
    again = evo.sweep({"seed": range(3)}, **TINY, generations=4)
    assert [one.path for one in again] == [one.path for one in runs]
    assert played_on == {0, 1}


ON_TWO_GPUS = f"""
import evo
from evo.backends.gpu import Gpu, gpu_numbered

launch, used = Gpu.launch, set()
Gpu.launch = lambda gpu, *more, **named: used.add(gpu) or launch(gpu, *more, **named)

def on_both(entry, *arguments, **keys):
    used.clear()
    entry(*arguments, **keys, device="gpu")
    assert used == set(map(gpu_numbered, range(2))), keys

on_both(evo.train, **{TINY}, generations=4, out="run")
on_both(evo.train, **{ISLANDS}, out="islands")
on_both(evo.sweep, dict(seed=range(3)), **{TINY}, generations=4, out="study")
"""


@pytest.mark.slow
def test_two_gpus_with_their_own_memory_give_the_same_genomes(emulated_gpu, on_cpu):
    python("-c", ON_TWO_GPUS, **environment(count=2))
    assert outcome("run") == outcome("study/seed=0") == outcome(on_cpu.path)
    assert outcome("islands") == outcome(evo.train(**ISLANDS).path)


def test_the_device_can_be_swept_and_makes_no_group(played_on):
    runs = evo.sweep({"device": ["cpu", "gpu"]}, **TINY, generations=2)
    assert [one.summary["device"] for one in runs] == ["cpu", "gpu"]
    assert played_on == {None, 0}
    assert outcome(runs[0].path) == outcome(runs[1].path)
    assert len(find_results([runs[0].path.parent]).groups) == 1


@pytest.mark.parametrize(("first", "then"), [("cpu", "gpu"), ("gpu", "cpu")])
def test_a_resume_may_change_the_device(played_on, on_cpu, capsys, first, then):
    started = evo.train(**TINY, generations=2, device=first, out="run")
    assert started.summary["totals"]["devices"] == [first]
    played_on.clear()
    assert run.main(["resume=run", "generations=4", f"device={then}"]) == 0
    assert played_on == {0 if then == "gpu" else None}
    assert Path("run/best.npz").read_bytes() == (on_cpu.path / "best.npz").read_bytes()
    assert outcome("run")[1] == outcome(on_cpu.path)[1]
    summary = evo.Run("run").summary
    assert (summary["device"], summary["totals"]["devices"]) == (then, ["cpu", "gpu"])
    assert f"That includes generations with device={first}" in capsys.readouterr().out


def test_a_run_from_a_gpu_is_of_use_on_a_machine_without_one(emulated_gpu, monkeypatch, capsys):
    trained = evo.train(**TINY, generations=2, device="gpu", out="run")
    remove_gpu(monkeypatch)
    before = contents("run")
    assert run.main(["resume=run", "generations=4"]) == 2
    assert ADVICE in capsys.readouterr().err
    assert contents("run") == before
    assert run.main(["resume=run"]) == 0  # Nothing is left to play.
    episodes = TINY["test.episodes"]
    assert evo.evaluate("run", episodes=episodes).score == trained.summary["test"]["score"]
    assert export.main(["run", "out=policy.py"]) == 0
    assert evo.train(init="run", pop=4, generations=1).summary["device"] == "cpu"
    assert len(evo.train(resume="run", generations=3, device="cpu").history) == 3


def test_a_run_that_was_stored_without_the_key_has_used_the_cpu(played_on):
    (old,) = evo.sweep({"seed": [0]}, **TINY, generations=2, out="study")
    config, summary = read_yaml(old.path / "config.yaml"), old.summary
    meta, arrays = files.read_archive(old.path / "checkpoint.npz", KIND)
    del config["device"], meta["config"]["device"], meta["devices"]
    del summary["device"], summary["gpus"], summary["totals"]["devices"]
    (old.path / "config.yaml").write_text(to_yaml(config))
    (old.path / "summary.json").write_text(json.dumps(summary))
    files.write_archive(old.path / "checkpoint.npz", meta, arrays)

    old = evo.Run(old.path)
    assert old.config["device"] == old.summary["device"] == "cpu"
    assert run.main([f"resume={old.path}"]) == 0
    (resumed,) = evo.sweep({"seed": [0]}, **TINY, generations=3, device="gpu", out="study")
    assert resumed.path == old.path
    assert resumed.summary["totals"]["devices"] == ["cpu", "gpu"]


def test_evaluations_give_the_same_episodes(played_on, on_cpu):
    words = [str(on_cpu.path), "episodes=12"]
    assert evaluate.main([*words, "device=gpu", "out=gpu.csv"]) == 0
    assert evaluate.main(["-m", *words, "device=gpu", "seed=0,1", "out=study"]) == 0
    in_python = evo.evaluate(on_cpu.path, episodes=12, device="gpu")
    assert played_on == {0}
    assert evo.evaluate(on_cpu.path, episodes=12, out="cpu.csv").to_tree() == in_python.to_tree()
    (swept,) = Path("study").glob("*seed=0*/episodes.csv")
    assert Path("cpu.csv").read_text() == Path("gpu.csv").read_text() == swept.read_text()


def test_a_problem_gives_the_same_scores(played_on):
    keys = {key: value for key, value in TINY.items() if key.startswith(("game", "net"))}
    with evo.Problem(**keys, device="gpu") as on_gpu, evo.Problem(**keys) as on_cpu:
        genomes = np.random.default_rng(0).normal(size=(9, on_gpu.genes))
        scores = on_gpu.evaluate(genomes)
        assert played_on == {0}
        np.testing.assert_equal(tuple(scores), tuple(on_cpu.evaluate(genomes)))


@pytest.mark.slow
def test_a_tournament_gives_the_same_table(played_on):
    words = ["game=othello", "random", "greedy", "episodes=4"]
    assert tournament.main([*words, "device=gpu", "out=gpu"]) == 0
    assert played_on == {0}
    assert tournament.main([*words, "out=cpu"]) == 0
    assert Path("gpu/tournament.csv").read_text() == Path("cpu/tournament.csv").read_text()


COMMANDS = {
    "run": (run, [*WORDS, "log=[tensorboard]"]),
    "run on ray": (run, [*WORDS, "backend=ray"]),
    "eval": (evaluate, ["agent=random"]),
    "tournament": (tournament, ["game=othello", "random", "greedy"]),
    "sweep of runs": (run, ["-m", *WORDS]),
    "sweep of evaluations": (evaluate, ["-m", "agent=random"]),
}


def refusal(name, value, capsys):
    """Return the error of a command, which must leave nothing behind."""
    command, words = COMMANDS[name]
    swept = "cpu," if "-m" in words else ""
    assert command.main([*words, f"device={swept}{value}", "out=runs/new"]) == 2
    assert not list(Path().iterdir())
    return capsys.readouterr().err


@pytest.mark.parametrize("name", COMMANDS)
def test_a_missing_gpu_is_refused(name, monkeypatch, capsys):
    remove_gpu(monkeypatch)
    assert refusal(name, "gpu", capsys).endswith(f"pip install cuda-bindings\n{ADVICE}\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_another_word_for_gpu_is_refused(name, capsys):
    assert "device=cuda is not known. Choose from: cpu, gpu." in refusal(name, "cuda", capsys)


@pytest.mark.parametrize("name", COMMANDS)
def test_what_cannot_be_compiled_is_refused(name, emulated_gpu, monkeypatch, capsys):
    def refuse(player):
        raise InputError(f"No {player.game.name} here.")

    monkeypatch.setattr(device, "require_gpu_ready", refuse)
    assert " here.\n" in refusal(name, "gpu", capsys)


def test_a_gpu_that_is_too_old_is_refused(emulated_gpu, monkeypatch, capsys):
    monkeypatch.setattr("evo.backends.worker.gpu_numbered", gpu_numbered.__wrapped__)
    for name, value in variables(capability=61).items():
        monkeypatch.setenv(name, value)
    assert "needs compute capability 7.0" in refusal("run", "gpu", capsys)


def test_the_opponents_and_rules_of_every_stage_are_checked(emulated_gpu, monkeypatch):
    checked = []

    def refuse_the_third(player):
        checked.append((player.opponents[0].name, player.game.settings["noise"]))
        if len(checked) == 3:
            raise InputError("The third.")

    monkeypatch.setattr(device, "require_gpu_ready", refuse_the_third)
    keys = {"val.opponent": "greedy", "test.opponent": "heuristic", "test.game.noise": 0.5}
    with pytest.raises(InputError, match="The third"):
        evo.train(game={"name": "othello", "noise": 0}, opponent="random", device="gpu", **keys)
    assert checked == [("random", 0), ("greedy", 0), ("heuristic", 0.5)]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"game": "gym"}, "game=gym (reset, step, legal, measure); observer=flat (observe)."),
        ({"game": "gym", "observer.scale": "running"}, "game=gym (reset, step"),
        ({"game": toys.Stones, "observer": toys.PlainNext}, ": observer=plainnext (observe)."),
    ],
)
def test_plain_python_is_refused_by_name_even_without_a_gpu(keys, named, monkeypatch):
    remove_gpu(monkeypatch)
    for entry in (evo.train, evo.iterate, evo.Problem):
        with pytest.raises(InputError) as caught:
            entry(**keys, device="gpu")
        assert named in str(caught.value)
    assert not list(Path().iterdir())


PLAIN_AGENT = """
import games
from games.othello import Othello

class Slow(games.Agent):
    def decide(self, state, tables, net, params, memory, values):
        values[:] = 0

class Mine(Othello):
    agents = (*Othello.agents, Slow)
"""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (run, ["opponent=random", "test.opponent=slow"]),
        (evaluate, ["agent=random", "opponent=slow"]),
        (tournament, ["random", "greedy", "slow"]),
    ],
)
def test_an_opponent_in_plain_python_is_refused(command, words, monkeypatch, capsys):
    remove_gpu(monkeypatch)
    Path("mine.py").write_text(PLAIN_AGENT)
    assert command.main(["game=mine.py:Mine", *words, "device=gpu", "out=new"]) == 2
    assert "plain Python: the opponent slow with agent=slow (decide" in capsys.readouterr().err
    assert not Path("new").exists()


def test_a_failure_of_the_driver_ends_a_command_with_one_line(emulated_gpu, monkeypatch, capsys):
    def fail(*_):
        raise GpuError("The GPU has fallen off the bus.")

    monkeypatch.setattr(Rollout, "prepare", fail)
    assert evaluate.main(["agent=random", "device=gpu"]) == 1
    assert capsys.readouterr().err == "The GPU has fallen off the bus.\n"


@pytest.mark.slow
def test_variants_of_a_game_give_the_same_bytes_on_a_gpu(gpu):
    keys = TINY | {"train.game.hunger": [10, 20, 30], "val.game.hunger": 15, "generations": 3}
    evo.train(**keys, device="gpu", out="gpu")
    assert outcome("gpu") == outcome(evo.train(**keys, out="cpu").path)
