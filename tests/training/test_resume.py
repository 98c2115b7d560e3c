import os
import shutil
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

import evo
from evo.store import files
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import locked
from evo.training.listeners import recorder
from tests.support.runs import SMALL, SMALL_WORDS, outcome, python, start, wait_until
from tests.support.searches import SEARCHES


@pytest.fixture
def copy_of_run(small_run):
    return shutil.copytree(small_run.path, Path("copy"))


@pytest.mark.parametrize("workers", [1, 5])
def test_the_number_of_workers_changes_nothing(small_run, workers):
    run = evo.train(**SMALL, generations=8, workers=workers)
    assert outcome(run.path) == outcome(small_run.path)


@pytest.mark.parametrize(
    "keys",
    [
        *({"algo": name} for name in SEARCHES),
        {"algo": {"name": "cma", "covariance": "full"}, "net": {"hidden": [3]}},
        {"net": "recurrent", "observer": "space"},
    ],
    ids=str,
)
def test_every_algorithm_resumes_to_the_same_bytes(keys):
    whole = evo.train(**SMALL, **keys, generations=7, workers=1)
    evo.train(**SMALL, **keys, generations=3, out="run")
    assert outcome(evo.train(resume="run", generations=7)) == outcome(whole)


def test_a_finished_run_goes_on_as_one_long_run(small_run):
    evo.train(**SMALL, generations=1, out="run")
    closing_champions = 0
    for generations in range(2, 9):
        run = evo.train(resume="run", generations=generations)
        closing_champions += run.best.notes["generation"] % 5 != 0
    assert closing_champions  # These came from a validation that a long run would not have made.
    assert outcome("run") == outcome(small_run.path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "backend"),
    [
        (signal.SIGINT, "ray"),
        (signal.SIGTERM, "local"),
        (signal.SIGKILL, "ray"),
        (signal.SIGKILL, "default"),  # This one is stopped while Ray starts.
        (signal.SIGINT, "default"),
        (signal.SIGINT, "local"),
    ],
)
def test_a_stopped_run_goes_on_to_the_same_bytes_and_leaves_no_process(stop, backend):
    words = [*SMALL_WORDS, "generations=1e6", "out=run"]
    words += ["workers=2"] if backend == "default" else ["workers=2", f"backend={backend}"]
    process, history = start("-m", "evo.run", *words), Path("run/history.csv")
    try:
        wait_until(lambda: history.exists() and history.read_text().count("\n") > 5, process)
        children = psutil.Process(process.pid).children(recursive=True)
        scratch = {child.environ().get("EVO_RAY_FOLDER") for child in children} - {None}
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        _, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert bool(children) == bool(scratch) == (backend != "local")
    wait_until(lambda: not any(map(is_alive, children)))
    assert not any(Path(folder).exists() for folder in scratch)

    generations = history.read_text().count("\n") - 1
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop
        assert errors.splitlines() == [
            "Stopped.",
            f"run keeps its checkpoint, with {generations} generations done.",
            "Go on with: python -m evo.run resume=run",
        ]
        assert load_checkpoint(Path("run/checkpoint.npz")).generations == generations
    evo.train(resume="run", generations=generations + 3)
    assert outcome("run") == outcome(evo.train(**SMALL, generations=generations + 3).path)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_a_kill_after_any_write_leaves_a_folder_that_resumes(small_run, monkeypatch):
    replacing, copies = files.replacing, []

    def copy_first(path):
        if Path("run/checkpoint.npz").exists():
            copies.append(shutil.copytree("run", f"killed{len(copies)}"))
        return replacing(path)

    with monkeypatch.context() as patch:
        patch.setattr(files, "replacing", copy_first)
        patch.setattr(recorder, "HISTORY_SECONDS", 0)
        evo.train(**SMALL, generations=3, out="run")
        evo.train(resume="run", generations=6)
    monkeypatch.setattr(recorder, "_curves_png", lambda *_: b"")
    assert len(copies) > 20
    for folder in copies:
        Path(folder, ".1234.partial").write_text("half a file")
        assert outcome(evo.train(resume=folder, generations=8).path) == outcome(small_run.path)
        assert not list(Path(folder).glob("*.partial"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pop": 42}, "pop was 41 and is now 42"),
        ({"algo": "random"}, "settings: algo was ga and is now random\\."),
        ({"algo.sigma": 0.1, "seed": 2}, "settings: seed was 0"),
        ({"fitness": "both_turns"}, "fitness was squared"),
        ({"val.game.hunger": 5}, "val.game.hunger was None"),
        ({"algo.init_sigma": 3}, "algo.init_sigma was"),
        ({"generations": 3}, "already has 8"),
        ({"out": "elsewhere"}, "cannot differ"),
    ],
)
def test_other_changes_are_refused_by_name(small_run, copy_of_run, change, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(resume=copy_of_run, **change)
    assert outcome(copy_of_run) == outcome(small_run.path)


def test_an_edit_to_the_saved_config_is_a_change_too(copy_of_run):
    config = copy_of_run / "config.yaml"
    config.write_text(config.read_text().replace("pop: 41", "pop: 50"))
    with pytest.raises(evo.InputError, match="pop was 41"):
        evo.train(resume=copy_of_run, generations=9)


def test_repeating_the_first_settings_is_no_change(copy_of_run):
    assert len(evo.train(**SMALL, game="Snake", resume=copy_of_run, generations=9).history) == 9


def test_a_spent_run_is_left_as_it_is(copy_of_run):
    before = {path: path.stat().st_mtime_ns for path in copy_of_run.glob("[a-z]*")}
    evo.train(resume=copy_of_run, workers=1)
    assert before == {path: path.stat().st_mtime_ns for path in copy_of_run.glob("[a-z]*")}


def test_a_folder_is_never_overwritten_and_has_one_writer(copy_of_run):
    with pytest.raises(evo.InputError, match="already holds a run"):
        evo.train(**SMALL, out=copy_of_run)
    with locked(copy_of_run), pytest.raises(evo.InputError, match="Another process"):
        evo.train(resume=copy_of_run, generations=9)
    (copy_of_run / "checkpoint.npz").unlink()
    with pytest.raises(evo.InputError, match=r"already holds config\.yaml"):
        evo.train(**SMALL, out=copy_of_run)


@pytest.mark.parametrize(
    "name", ["best.npz", "history.csv", "summary.json", "curves.png", "config.yaml"]
)
@pytest.mark.parametrize("emptied", [True, False])
def test_a_resume_makes_lost_results_again(small_run, copy_of_run, name, emptied):
    (copy_of_run / name).unlink()
    if emptied and name not in ("curves.png", "config.yaml"):
        (copy_of_run / name).touch()
    run = evo.train(resume=copy_of_run)
    assert (copy_of_run / name).stat().st_size
    assert outcome(run.path) == outcome(small_run.path)


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("algorithm.survivors", np.zeros((3, 2))),
        ("algorithm.survivors", np.full((21, 623), np.nan)),
        ("champion", np.zeros(5)),
    ],
)
def test_a_checkpoint_with_unfit_arrays_is_refused(copy_of_run, name, array):
    arrays = dict(np.load(copy_of_run / "checkpoint.npz"))
    np.savez(copy_of_run / "checkpoint.npz", **arrays | {name: array})
    with pytest.raises(evo.InputError, match=r"checkpoint\.npz is damaged"):
        evo.train(resume=copy_of_run, generations=9)
    assert (copy_of_run / "summary.json").exists()


def test_a_run_that_did_no_generation_does_not_block_its_folder():
    with pytest.raises(evo.InputError, match="must be finite"):
        evo.train(**SMALL, fitness="1/fruits", out="run")
    assert len(evo.train(**SMALL, generations=1, out="run").history) == 1


def test_a_stop_that_python_drops_in_a_callback_comes_again():
    script = """
import signal, threading
from evo.signals import stop_by_exception
class Drops:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
try:
    with stop_by_exception():
        Drops()
        threading.Event().wait()
except KeyboardInterrupt as stop:
    print(type(stop).__name__)
"""
    assert python("-c", script) == "Terminated\n"
