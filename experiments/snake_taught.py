"""The taught snake's score, by teacher and by the number of recorded games.

    python -m experiments.snake_taught [FOLDER]

The nets are kept in FOLDER, runs/snake_taught by default, and those that exist are used again.
"""

import contextlib
import sys
from pathlib import Path

import evo
from evo.imitation.teaching import plan_course, teach
from experiments.tables import print_header, print_row, with_interval

GAMES = (10, 100, 1000, 10_000)


def taught(folder: Path, teacher: str, games: int) -> str:
    """Return the score of a net that is taught from so many games, as a cell of the table."""
    out = folder / f"{teacher}_{games}"
    if not (out / "best.npz").exists():
        with contextlib.redirect_stdout(sys.stderr):
            teach(plan_course({"game": "snake", "teacher": teacher, "games": games, "out": out}))
    return with_interval(evo.evaluate(out))


def main() -> None:
    folder = Path(sys.argv[1] if sys.argv[1:] else "runs/snake_taught")
    print_header("Teacher", *(f"{games:,} games" for games in GAMES), "The teacher itself")
    for teacher in ("random", "astar"):
        scores = [taught(folder, teacher, games) for games in GAMES]
        teacher_score = with_interval(evo.evaluate(agent=teacher, game={"size": 31}))
        print_row(f"`{teacher}`", *scores, teacher_score)


if __name__ == "__main__":
    main()
