import numpy as np
import pytest

from evo.policies.kinds import agent_player
from evo.rollout.episode import Episode
from evo.viewer.coaching import debrief
from games.core.coach import Verdict
from games.g2048 import Game2048
from games.g2048.coach import Coach2048, grade, note
from tests.support import plain_2048 as plain
from tests.support.boards import recorded


@pytest.mark.parametrize(
    ("best", "gap", "expected"),
    [
        *((0, 9e9, "best"), (1e6, 0, "best"), (1e6, 199, "best"), (1e4, 50, "good")),
        *((1e6, 200, "good"), (1e6, 1000, "ok"), (1e4, 100, "ok"), (1e6, 5000, "mistake")),
        *((1e4, 9000, "mistake"), (1e6, 119_000, "mistake"), (1e6, 120_000, "blunder")),
    ],
)
def test_grades(best, gap, expected):
    assert grade(best, best - gap) == expected


def test_the_recorded_grades_are_met():
    coach, differing = Coach2048(Game2048()), set()
    episode = Episode(agent_player(coach.agent), np.zeros(6), 0)
    for entry in recorded("search-values"):
        episode.restart(0)
        episode.state = state = plain.state_of(entry["board"])
        for action in episode.legal():
            verdict = coach.judge(state, action, state, episode.values())
            if verdict.grade != entry["grades_depth4"][action]["grade"]:
                differing.add(tuple(entry["board"]))
    for board in differing:  # The app has no rule for dead boards.
        assert -np.inf in plain.expectimax(board, 4, -np.inf).values()
    assert len(differing) <= 1


ORDERED = np.array([[64, 16, 8, 4], [16, 8, 4, 2], [8, 4, 2, 0], [4, 2, 0, 0]])


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (ORDERED, np.roll(ORDERED, 1, 1), "The 64 left its corner."),
        (ORDERED // 2, np.roll(ORDERED // 2, (1, 1), (0, 1)), "8 of the 8"),
        (ORDERED, np.where(np.arange(16).reshape(4, 4) == 11, 2, ORDERED), "Only 2 cells"),
        (ORDERED, 2 * ORDERED, "Left was better."),
    ],
)
def test_the_first_note_that_applies(before, after, words):
    assert note(before, after, 3).startswith(words)


def test_the_debrief():
    marks = ["best", "blunder", "good", "best", "good", "ok", "mistake", "best"]
    summary = debrief({n: Verdict(mark, len(mark), "") for n, mark in enumerate(marks)})
    assert (summary["accuracy"], summary["streak"], summary["worst"]["number"]) == (5 / 8, 3, 2)
    assert (summary["counts"]["mistake"], summary["counts"]["blunder"]) == (1, 1)


def test_a_moves_picture_starts_on_the_old_board_and_ends_on_the_new():
    game, board = Game2048(), (2, 2, 2, 0, 0, 4, 0, 4, 2, 2, 8, 8, 2, 2, 2, 2)

    def tiles(sprites):
        texts = [(sprite.shapes[1], sprite.offset) for sprite in sprites]
        return sorted((int(t.y + y) * 4 + int(t.x + x), int(t.text)) for t, (x, y) in texts)

    for action in range(4):
        before, after = plain.state_of(board), plain.state_of(plain.play(board, 0, action)[0])
        _, *sprites = game.motion(before, action, after, game.tables())
        sliding, settled = ([s for s in sprites if (s.start > 0) == late] for late in (False, True))
        for found, state in ((sliding, before), (settled, after)):
            assert tiles(found) == [pair for pair in enumerate(plain.board_in(state)) if pair[1]]
        slid = plain.slide(board, action)[0]
        assert {cell for cell, _ in tiles(s._replace(offset=(0, 0)) for s in sliding)} == set(
            np.flatnonzero(slid)
        )
        assert sum(sprite.scale > 1 for sprite in settled) == slid.count(0) - board.count(0)
        assert sum(sprite.scale < 1 for sprite in settled) == 1
