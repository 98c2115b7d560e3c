import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

import evo
from evo.store import files
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import locked
from evo.training import recorder
from tests.support.runs import SMALL, SMALL_WORDS, outcome, start, wait_until


@pytest.fixture
def copy_of_run(small_run):
    return shutil.copytree(small_run.path, Path("copy"))


@pytest.mark.parametrize("workers", [1, 5])
def test_the_number_of_workers_changes_nothing(small_run, workers):
    run = evo.train(**SMALL, generations=8, workers=workers)
    assert outcome(run.path) == outcome(small_run.path)


def test_a_finished_run_goes_on_as_one_long_run(small_run):
    evo.train(**SMALL, generations=1, out="run")
    closing_champions = 0
    for generations in range(2, 9):
        run = evo.train(resume="run", generations=generations)
        closing_champions += run.best.notes["generation"] % 5 != 0
    assert closing_champions  # These came from a validation that a long run would not have made.
    assert outcome("run") == outcome(small_run.path)


@pytest.mark.parametrize(
    ("stop", "backend"),
    [
        (signal.SIGINT, "ray"),
        (signal.SIGTERM, "ray"),
        (signal.SIGKILL, "ray"),
        (signal.SIGINT, "local"),
    ],
)
def test_a_stopped_run_goes_on_to_the_same_bytes_and_leaves_no_process(stop, backend):
    words = [*SMALL_WORDS, "generations=1e6", f"backend={backend}", "workers=2", "out=run"]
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
    assert bool(children) == bool(scratch) == (backend == "ray")
    wait_until(lambda: not any(map(is_alive, children)))
    assert not any(Path(folder).exists() for folder in scratch)

    generations = history.read_text().count("\n") - 1
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop
        assert errors == "Stopped.\nGo on with: python -m evo.run resume=run\n"
        assert load_checkpoint(Path("run/checkpoint.npz")).generations == generations
    evo.train(resume="run", generations=generations + 3)
    assert outcome("run") == outcome(evo.train(**SMALL, generations=generations + 3).path)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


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
    monkeypatch.setattr(recorder, "save_figure", lambda *_: None)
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
        ({"algo.sigma": 0.1, "seed": 2}, "algo.sigma was 0.2 and is now 0.1; seed was 0"),
        ({"fitness": "both_turns"}, "fitness was squared"),
        ({"test.game.hunger": 5}, "test.game.hunger was None"),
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
