"""A mistake in a user's kernel is named by its file and line, and never crashes the process."""

import platform
from pathlib import Path

import numba
import pytest

import evo
from evo import check, run
from evo.rollout import trial
from tests.support import tutorial
from tests.support.runs import outcome, python
from tests.support.tutorial import TINY

SOURCE = "import games\n" + tutorial.SEATS
WORDS = [f"{key}={value}" for key, value in TINY.items()] + ["generations=2", "backend=local"]


@pytest.fixture(autouse=True)
def unchecked_by_default(monkeypatch):
    """As for a user. The other tests have every index checked."""
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)


def write_seats(old="", new=""):
    """Save the tutorial's game with an edit. Return its name, and the line of the edit."""
    assert old in SOURCE
    Path("seats.py").write_text(SOURCE.replace(old, new, 1))
    return "seats.py:Seats", SOURCE[: SOURCE.index(old)].count("\n") + 1


def test_the_tutorials_game_passes_the_check_and_is_solved(capsys):
    game, _ = write_seats()
    assert check.main([f"game={game}"]) == 0
    assert "observer=neighbours is compiled." in capsys.readouterr().out
    assert evo.train(**TINY, game=game, generations=2).summary["test"]["score"] >= 2


def test_an_observer_that_forgets_per_move_is_told_so(capsys):
    game, _ = write_seats("    per_move = True\n", "    pass\n")
    assert check.main([f"game={game}"]) == 2
    assert run.main([f"game={game}", *WORDS]) == 1
    text = capsys.readouterr().err
    assert text.count("rows[cell, :] = taken_near(state, cell)") == 2
    assert text.count("needs `per_move = True`") == 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("state.taken[(cell + 1) % 8]", "state.taken[cell + 1]", "index 8 is out of bounds"),
        ("out[0], out[1] =", "out[0], out[2] =", "index 2 is out of bounds"),
        ("state.steps += 1", "state.stepz += 1", "no field `stepz`. Did you mean steps?"),
        ("state.score, state.steps = 0, 0", "state.scor = 0", "no field `scor`"),
        ("return state.taken[(", "return stat.taken[(", "name 'stat' is not defined"),
        ("state.taken[action] = 1", "state.taken[action] = len(3)", "len(Literal[int](3))"),
    ],
)
def test_the_error_leads_with_the_users_line(old, new, words, capsys):
    game, line = write_seats(old, new)
    assert run.main([f"game={game}", *WORDS]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].endswith(f"seats.py, line {line}:")
    assert new in lines[1]
    assert words in lines[2]
    assert len(lines) <= (6 if "out of bounds" in words else 4)  # It also names the episode.


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return state.steps < 3", "pass", "`step` returned None"),
        ("return state.steps < 3", "if state.steps == 3: return False", "`step` returned None"),
        ("@games.kernel\ndef taken_near", "def taken_near", "`taken_near` is plain Python. Mark"),
    ],
)
def test_what_was_left_out_is_named(old, new, words, capsys):
    game, _ = write_seats(old, new)
    assert run.main([f"game={game}", *WORDS]) == 1
    text = capsys.readouterr().err
    assert "seats.py, line" in text.splitlines()[0]
    assert words in text


def test_a_part_in_python_is_named_once(caplog):
    game, _ = write_seats("    @games.kernel\n    def measure(", "    def unused(")
    evo.sweep({"seed": [1, 2]}, **TINY, game=game, generations=1, workers=1)
    assert caplog.text.count("plays from Python") == 1
    assert "Write as a @games.kernel: `measure`." in caplog.text


@pytest.mark.slow
def test_with_the_jit_off_a_users_kernels_run_as_python_to_the_same_bytes():
    game, _ = write_seats("state.steps += 1", "state.steps += 1; traced(state)")
    source = Path("seats.py").read_text()
    helper = "@games.kernel\ndef traced(state):\n    pass\n"
    Path("seats.py").write_text(source + helper)
    assert run.main([f"game={game}", *WORDS, "out=compiled"]) == 0
    Path("seats.py").write_text(source + helper.replace("pass", "open('traced', 'w').close()"))
    python("-m", "evo.run", f"game={game}", *WORDS, "out=python", NUMBA_DISABLE_JIT="1")
    assert Path("traced").exists()
    assert outcome("python")[1] == outcome("compiled")[1]


@pytest.mark.parametrize(("features", "count"), [("+sse2,-fma,+fma4", 1), ("+avx2,+fma", 0)])
def test_a_processor_without_fma_is_named(features, count, monkeypatch, caplog):
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with monkeypatch.context() as other_processor:
        other_processor.setenv("NUMBA_CPU_FEATURES", features)
        trial._warn_without_fma.__wrapped__()
    assert caplog.text.count("no FMA instructions") == count
