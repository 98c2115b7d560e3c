"""Stores a tiny run of every kind with an earlier release, for `tests/store/test_stored_runs.py`.

Check that release out in another folder, and run this file with the release on the path:

    PYTHONPATH=CHECKOUT python tests/support/stored_runs.py tests/fixtures/stored/COMMIT.tar.xz

It leaves out the kinds that the release refuses. Never remake an archive that is there.
"""

import contextlib
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from evo import eval as evaluate
from evo import imitate, run

OWN_FILE = Path(__file__).parents[1] / "fixtures/own_code/walk.txt"
OWN_CODE = "game=walk.py:Walk fitness=walk.py:near"

_TINY = "backend=local workers=1 pop=6 episodes=2 generations=3 val.episodes=4 val.every=2"
_TINY += " test.episodes=6"
_SNAKE = "game=snake game.size=6 net.hidden=[]"
_NEAT = "game=snake game.size=6"
_OTHELLO = "game=othello net.hidden=[] test.opponent=random"
_GYM = "game=gym game.max_steps=30 net.hidden=[]"
_FRONT = "objectives=[score,-steps]"

RUNS = {
    "ga": _SNAKE,
    "es": f"{_SNAKE} algo=es",
    "cma": f"{_SNAKE} algo=cma",
    "cma_full": f"{_GYM} algo=cma algo.covariance=full",
    "cma_restart": f"{_SNAKE} algo=cma algo.restart=1",
    "random": f"{_SNAKE} algo=random",
    "map_elites": f"{_SNAKE} algo=map_elites algo.bins=3",
    "ars": f"{_SNAKE} algo=ars",
    "noise_table": f"{_SNAKE} algo=es algo.noise=table",
    "neat": f"{_NEAT} algo=neat",
    "novelty": f"{_SNAKE} algo=novelty",
    "novelty_neat": f"{_NEAT} algo=novelty_neat",
    "nsga2": f"{_SNAKE} algo=nsga2 {_FRONT}",
    "nsga2_neat": f"{_NEAT} algo=nsga2_neat {_FRONT}",
    "recurrent": "game=snake game.size=6 net=recurrent net.hidden=[2]",
    "conv": "game=snake game.size=6 net=conv net.channels=[1] net.stride=[2] net.hidden=[]",
    "tuples": "game=othello net=tuples net.cells=[0-1,9-18] opponent=random test.opponent=random",
    "per_move": f"{_SNAKE} observer=probe",
    "search_2048": "game=2048 net.hidden=[]",
    "tuned_2048": "game=2048 agent=expectimax agent.depth=1",
    "map_pacman": "game=pacman game.levels=1 agent=learning pop=1",
    "poles": "game=poles game.max_steps=50 solve=null",
    "maze": "game=maze game.max_steps=20",
    "init": f"{_SNAKE} init=ga",
    "init_population": f"{_SNAKE} init=ga init_population=true",
    "test_rules": f"{_SNAKE} test.game.size=8",
    "tensorboard": f"{_SNAKE} tensorboard=true",
    "schedule": f"{_SNAKE} schedule.algo.sigma=0.4*0.9**generation",
    "race": f"{_SNAKE} race=true episodes=6",
    "islands": f"{_SNAKE} islands=2 migrate.every=2 migrate.count=1",
    "island_fronts": f"{_SNAKE} algo=nsga2 {_FRONT} islands=2 migrate.every=2 migrate.count=1",
    "opponent": f"{_OTHELLO} opponent=greedy",
    "self_play": f"{_OTHELLO} opponent=self",
    "deeper_opponent": f"{_OTHELLO} opponent=opponent@2 test.opponent=opponent@2 test.episodes=20",
    "gym": _GYM,
    "gym_scale": f"{_GYM} observer.scale=true",
    "running_scale": f"{_GYM} observer.scale=running",
    "running_scale_ars": f"{_GYM} observer.scale=running algo=ars",
    "pettingzoo": "game=pettingzoo game.id=classic/tictactoe-v3",
    "own_code": f"{OWN_CODE} net.hidden=[]",
}
SWEEP = f"{_SNAKE} seed=0,1"
EVALUATIONS = {
    "evaluation": "ga episodes=6",
    "evaluation_of_agent": "game=gym agent=random episodes=6",
    "evaluation_at_depth": "opponent opponent=opponent@2 episodes=20",
}
_IMITATION = "teacher=astar game.size=6 games=6 moves=20 student.epochs=1 test.episodes=6"
_IMITATION += " student.hidden=[2]"


def words_of(text: str) -> list[str]:
    """Return the words of a tiny run's command. Of a key that is given twice, the last counts."""
    return list({word.partition("=")[0]: word for word in f"{_TINY} {text}".split()}.values())


def store(archive: Path) -> None:
    """Make every result in the current folder, and pack them."""
    shutil.copy(OWN_FILE, "walk.py")
    commands = {name: (run, words_of(text)) for name, text in RUNS.items()}
    commands["sweep"] = (run, ["-m", *words_of(SWEEP)])
    commands |= {name: (evaluate, text.split()) for name, text in EVALUATIONS.items()}
    commands["imitation"] = (imitate, _IMITATION.split())
    stored = []
    for name, (command, words) in commands.items():
        if command.main([*words, f"out={name}"]) == 0:
            stored.append(name)
    with tarfile.open(archive, "x:xz") as tar:
        for name in stored:
            tar.add(name, filter=_without_traces)
    print("Left out:", *(name for name in commands if name not in stored))


def _without_traces(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out pictures, and all that tells of the computer."""
    if entry.name.endswith((".png", ".lock")) or "tfevents" in entry.name:
        return None
    entry.mtime = entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        store(target)
