"""`evo.check` prints the time of a step, and names a kernel that allocates."""

import re
from pathlib import Path

import numba
import pytest

from evo import check
from games.core.registry import all_games
from tests.support import tutorial

SEATS = "import games\nimport numpy as np\n" + tutorial.SEATS
TIME = r"[\d.,]+ (ns|µs|ms)"
BOT = """
class Bot(games.Agent):
    @games.kernel
    def decide(state, tables, net, params, memory, values):
        values[:] = -state.taken.astype(np.float64)
"""


@pytest.fixture(autouse=True)
def unchecked_by_default(monkeypatch):
    """As for a user. The other tests have every index checked."""
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)


def checked(source, game, capsys, *words):
    Path("mine.py").write_text(source)
    assert check.main([f"game=mine.py:{game}", "episodes=1", *words]) == 0
    return capsys.readouterr().out


def sites(text):
    """Return the function and the source of each line that is named, and check its number."""
    found = re.findall(r"mine\.py, line (\d+), in `(\w+)`:\n +(.*)", text)
    lines = Path("mine.py").read_text().splitlines()
    assert all(lines[int(number) - 1].strip() == source for number, _, source in found)
    return [(function, source) for _, function, source in found]


@pytest.mark.parametrize(
    ("source", "game", "observer"),
    [
        (tutorial.FLAPPY, "Flappy", "eyes"),
        (SEATS, "Seats", "neighbours"),
        pytest.param("import games\n" + tutorial.COINS, "Coins", "sight", marks=pytest.mark.slow),
        pytest.param(tutorial.NOUGHTS, "Noughts", "marks", marks=pytest.mark.slow),
    ],
    ids=["flappy", "seats", "coins", "noughts"],
)
def test_the_tutorials_games_are_timed_and_allocate_nothing(source, game, observer, capsys):
    text = checked(source, game, capsys)
    assert re.search(rf"A step takes {TIME}, .*\nWith observer={observer} it takes {TIME}", text)
    assert "allocat" not in text.lower()


@pytest.mark.slow
@pytest.mark.parametrize("game", sorted(all_games()))
def test_the_shipped_games_are_timed_and_allocate_nothing(game, capsys):
    assert check.main([f"game={game}", "episodes=1"]) == 0
    text = capsys.readouterr().out
    assert re.search(f"A step takes {TIME}", text)
    assert "allocat" not in text.lower()


@pytest.mark.slow
def test_the_lines_that_allocate_are_named_in_helpers_too_and_views_are_not(capsys):
    making = [
        "board = state.taken.copy()",
        "free = (board == 0).sum()",
        "cells = [n for n in range(free)]",
        "picked = board[board]",
    ]
    views = ["part = board[1:].reshape(-1, 1)", "flat = np.ravel(board)", "board += part[0]"]
    body = "".join(f"    {line}\n" for line in [*making, *views])
    helper = (
        f"@games.kernel\ndef room(state):\n{body}    return len(cells) + len(picked) + len(flat)\n"
    )
    source = SEATS.replace("state.steps += 1", "state.steps += room(state) > 0") + helper
    text = checked(source, "Seats", capsys)
    assert re.findall(r"`(\w+)` .* allocates", text) == ["step"]
    assert sites(text) == [("room", line) for line in making]
    assert "Keep scratch arrays in the state" in text


@pytest.mark.slow
def test_an_observer_an_agent_and_an_allocation_inside_numpy_are_named_each_time(capsys):
    source = SEATS.replace("= taken_near(state, cell)", "= np.zeros(1)") + BOT
    source = source.replace(
        "out[0], out[1] = state.score,", "out[0], out[1] = np.median(state.taken),"
    )
    source = source.replace("state.steps += 1", "state.steps += 1; state.old[1:] = state.old[:-1]")
    source = source.replace('("score", "i8")', '("old", "u1", 4), ("score", "i8")')
    names = ["decide", "measure", "observe", "step"]
    for _ in range(2):  # The second time, the kernels come from the cache.
        text = checked(source, "Seats", capsys, "agent=mine.py:Bot")
        assert sorted(re.findall(r"`(\w+)` .* allocates", text)) == names
        counts = re.search(r"`observe` .* allocates (.*) times in (.*) calls", text).groups()
        allocations, calls = (int(count.replace(",", "")) for count in counts)
        assert allocations == 8 * calls
        assert sorted(function for function, _ in sites(text)) == names
        source += "\n# A comment makes it another file.\n"


@pytest.mark.slow
def test_what_the_tutorial_advises_allocates_nothing(capsys):
    lines = "state.scratch[:] = state.taken; a, b = state.scratch[2:].reshape(2, 3)[1][:2]"
    source = SEATS.replace("state.steps += 1", f"{lines}; state.steps += 1 + 0 * (a + b)")
    source = source.replace('("score", "i8")', '("scratch", "u1", 8), ("score", "i8")')
    assert "allocat" not in checked(source, "Seats", capsys).lower()
