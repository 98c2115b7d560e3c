"""Runs that come, change and go while the viewer runs."""

import shutil
import threading
from pathlib import Path

import pytest

import evo
from evo.plugins.allowed import AllowedCode
from evo.viewer.saved_agents import SavedAgents
from experiments.browser import serving
from tests.support.runs import SMALL
from tests.viewer.test_server import ask

LINK = "#game=snake&game.size=8&s=1"


def copies(run, *names):
    return [shutil.copytree(run.path, Path(name)) for name in names]


def test_runs_and_sweeps_in_one_folder_are_all_found_in_the_order_of_their_numbers(small_run):
    names = ["first", "study/sigma=0.05", "study/sigma=0.1", "two/seed=2", "two/seed=10"]
    paths = copies(small_run, *(f"runs/{name}" for name in names))
    Path("runs/loop").mkdir()
    Path("runs/loop/back").symlink_to(".")
    entries = SavedAgents([Path("runs")], AllowedCode()).first_entries()
    assert [entry.path for entry in entries] == paths
    assert [(entry.group, entry.label) for entry in entries[::4]] == [
        ("Yours, in runs", "first"),
        ("Yours, in runs/two", "seed=10"),
    ]


def test_a_run_that_cannot_be_shown_hides_no_other(small_run, caplog):
    broken, _ = copies(small_run, "runs/a", "runs/b")
    (broken / "best.npz").write_text("half a file")
    saved_agents = SavedAgents([Path("runs")], AllowedCode())
    assert [entry.label for entry in saved_agents.first_entries() + saved_agents.entries()] == [
        "b",
        "b",
    ]
    assert len(caplog.messages) == 1
    with pytest.raises(evo.InputError, match=r"best\.npz"):
        SavedAgents([broken], AllowedCode()).first_entries()


def test_the_viewer_waits_for_a_run_that_has_just_been_started():
    said, may_go_on = [], threading.Event()

    def slow(stats):
        if len(stats.score) == SMALL["pop"]:
            may_go_on.wait()
        return stats.score

    keys = SMALL | {"fitness": slow, "generations": 1, "out": Path("run").resolve()}
    training = threading.Thread(target=evo.train, kwargs=keys)
    training.start()
    saved_agents = SavedAgents([Path("run")], AllowedCode())
    try:
        saved_agents.wait_for_champions(lambda words: (said.append(words), may_go_on.set()))
        assert [entry.label for entry in saved_agents.first_entries()] == ["run"]
    finally:
        may_go_on.set()
        training.join()
    assert said == ["Waiting for the first champion in run (Ctrl-C stops it)"]


def test_the_viewer_waits_for_a_sweep_inside_the_folder_that_it_was_given(small_run):
    (run,) = copies(small_run, "runs/study/seed=1")
    held_back = (run / "best.npz").rename("held_back.npz")
    saved_agents = SavedAgents([Path("runs")], AllowedCode())
    saved_agents.wait_for_champions(lambda _: held_back.rename(run / "best.npz"))
    assert [entry.label for entry in saved_agents.first_entries()] == ["seed=1"]


def test_agents_keep_their_keys_as_runs_come_and_go(small_run):
    copies(small_run, "runs/b")
    with serving([Path("runs")]) as server:
        before = [agent["key"] for agent in ask(server, "catalogue")["agents"]]
        copies(small_run, "runs/a")
        added, *after = [agent["key"] for agent in ask(server, "catalogue")["agents"]]
        assert after == before
        shutil.rmtree("runs/b")
        gone = ask(server, "advice", link=LINK, key=before[0])
        assert "no longer has this agent" in gone["error"]
        assert ask(server, "advice", link=LINK, key=added)["values"]


@pytest.mark.parametrize("generation", [None, 0])
def test_a_run_that_is_trained_again_plays_with_its_new_net(small_run, generation):
    copies(small_run, "run")
    with serving([Path("run")]) as server:
        old = ask(server, "advice", link=LINK, generation=generation)["values"]
        shutil.rmtree("run")
        evo.train(**SMALL, generations=1, seed=5, out="run")
        new = ask(server, "advice", link=LINK, generation=generation)["values"]
    with serving([Path("run")]) as server:
        assert old != new == ask(server, "advice", link=LINK, generation=generation)["values"]
