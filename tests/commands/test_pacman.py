import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from PIL import Image

import evo
from evo import eval as eval_command
from evo import export, plot, run
from evo.rollout.seeds import training_seeds
from tests.support.pacman_positions import SMALL_MAZE
from tests.support.players import play
from tests.support.runs import ROOT, outcome, python

CHAMPION = ROOT / "experiments/champions/pacman_evolved.npz"
FEW = ["game=pacman", "backend=local", "val.episodes=3", "test.episodes=5"]
TINY = [*FEW, "pop=6", "episodes=2"]


@pytest.fixture
def maze():
    Path("small.txt").write_text(SMALL_MAZE.partition("\n")[2])
    return Path("small.txt")


@pytest.mark.slow
def test_lookahead_is_explained_wherever_its_results_appear(capsys):
    assert run.main([*TINY, "generations=2", f"init={CHAMPION}", "out=run"]) == 0
    assert "simulates the ghosts' rules" in capsys.readouterr().out
    assert eval_command.main(["run", "episodes=2"]) == 0
    assert "simulates the ghosts' rules" in capsys.readouterr().out
    assert plot.main(["run", "out=run/score.svg"]) == 0
    assert "simulates the ghosts' rules" in capsys.readouterr().out
    evo.Run("run").plot("curves.svg")
    for suffix in ("py", "gif"):
        assert export.main(["run", f"out=best.{suffix}", "frames=9"]) == 0
    for name in ("run/report.html", "run/score.svg", "curves.svg", "best.py"):
        assert "simulates" in Path(name).read_text()
    rows = np.random.default_rng(0).random((4, 25), np.float32)
    assert runpy.run_path("best.py")["forward"](rows) == pytest.approx(
        evo.load("run").forward(rows)
    )
    assert Image.open("best.gif").n_frames > 5


def test_a_saved_run_carries_its_maze(maze, capsys):
    for out, generations in (("whole", 4), ("halves", 2)):
        assert (
            run.main([*TINY, f"game.maze={maze}", f"generations={generations}", f"out={out}"]) == 0
        )
    maze.write_text(maze.read_text().replace("o", "."))
    assert run.main(["resume=halves", f"game.maze={maze}"]) == 2
    assert "was small.txt and is now small.txt with other content" in capsys.readouterr().err
    maze.unlink()
    assert run.main(["resume=halves", "generations=4"]) == 0
    assert outcome("halves") == outcome("whole")
    assert "\n    #o..G..o#\n" in Path("whole/config.yaml").read_text()
    assert (
        evo.evaluate("whole/best.npz", episodes=5).score
        == evo.Run("whole").summary["test"]["score"]
    )
    assert eval_command.main(["whole", "episodes=2", "game.maze=classic"]) == 0


@pytest.mark.slow
@pytest.mark.draws
def test_the_learning_agent_saves_and_draws_where_it_died(maze, capsys):
    assert run.main([*FEW, "agent=learning", "out=run"]) == 0
    best = evo.load("run")
    stats = play(best.player, 0 * best.genome[None], training_seeds(0, 0, 200))[0]
    deaths = best.genome.reshape(31, 28)
    assert deaths.sum() == stats[:, 5].sum() >= 600
    assert {(x, y) for y, x in np.argwhere(deaths)} <= set(best.player.game.layout.tiles)

    assert export.main(["run", "out=map.png"]) == 0
    np.testing.assert_array_equal(imread("map.png"), imread("run/death_map.png"))
    assert plot.main(["run"]) == 0 and "death_map" in Path("run/report.html").read_text()
    assert run.main(["resume=run", "generations=2"]) == 0
    assert np.load("run/checkpoint.npz")["algorithm.counts"].sum() > deaths.sum()
    assert eval_command.main(["run", f"game.maze={maze}"]) == 2
    assert "death map of the maze" in capsys.readouterr().err
    assert (
        eval_command.main(["run", "episodes=2", f"game.maze={ROOT}/games/pacman/classic.txt"]) == 0
    )


def test_the_utility_agent_is_tuned(capsys):
    assert run.main([*TINY, "agent=utility", "generations=2", "out=run"]) == 0
    assert "Tuned: agent.pellet_weight=" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "words", "message"),
    [
        (run, "game=pacman algo=tally", "algo=tally does not fit"),
        (run, "game=pacman agent=learning algo=es", "algo=es does not fit"),
        (run, "game=pacman agent=rule", "nothing to evolve"),
        (run, "game=pacman game.maze=none.txt", "cannot be read"),
        (run, "game=pacman game.ghost_noise=2", "at most 1"),
        (eval_command, "game=pacman agent=learning", "Train game=pacman agent=learning first"),
        (export, f"{CHAMPION} out=map.png", "use .gif"),
    ],
)
def test_mistakes(command, words, message, capsys):
    assert command.main(words.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_the_shipped_champion_beats_the_hand_made_agents_also_from_a_warm_cache():
    sources = [{"agent": name, "game": "pacman"} for name in ("rule", "utility")] + [{}]
    calls = [
        f"evo.evaluate({None if k else str(CHAMPION)!r}, episodes=10, **{k}).score" for k in sources
    ]
    scores = [eval(call) for call in calls]
    assert scores[2] > 3 * max(scores[:2])
    assert python("-c", f"import evo; print([{', '.join(calls)}])").strip() == str(scores)


def test_mazes_with_one_name_are_told_apart(maze):
    Path("other").mkdir()
    Path("other", maze).write_text(maze.read_text().replace("o", "."))
    runs = evo.sweep(
        {"game.maze": [maze, "other" / maze]},
        **dict(word.split("=") for word in TINY),
        generations=1,
        out="both",
    )
    mazes = set(evo.load_history(runs)["game.maze"])
    assert len(mazes) == 2 and all(name.startswith("small.txt (") for name in mazes)
    assert export.main(["both", "out=best/maze.npz"]) == 0
    assert len(list(Path("best").iterdir())) == 2


def test_a_tall_maze_gives_a_picture_of_ordinary_size():
    Path("tall.txt").write_text("P\nG\n" + ".\n" * 60)
    assert (
        export.main(["game=pacman", "game.maze=tall.txt", "agent=random", "frames=2", "out=a.gif"])
        == 0
    )
    assert Image.open("a.gif").size == (400, 626)
