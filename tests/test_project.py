import re

import numpy as np

import evo
import games
from evo.nets.layout import FeedForward
from evo.play.player import Player
from experiments.peers import numpy_snake
from games.registry import all_games
from games.snake import Snake
from games.snake.window import Window
from tests.support.runs import ROOT


def test_the_public_names_are_those_in_the_docs():
    page = (ROOT / "docs/python.md").read_text()
    for package in (evo, games):
        listed = set(re.findall(rf"^\| `{package.__name__}\.(\w+)[`(]", page, re.MULTILINE))
        assert listed == set(package.__all__)


def test_the_examples_in_the_docs_run():
    for page in ("python.md", "architecture.md", "2048.md", "gymnasium.md"):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
        assert blocks
        exec("\n".join(blocks), {"__name__": "__main__"})


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_benchmarks_baseline_plays_the_same_games(small_run):
    game, net = Snake(size=8), FeedForward(inputs=25, outputs=3, hidden=[10] * 4)
    genomes, seeds = np.load(small_run.path / "checkpoint.npz")["genomes"], np.arange(9)
    ours = Player(game, Window(game=game), net).play(genomes, seeds)
    fruits, steps = numpy_snake.play(net, genomes, seeds, game.size, game.hunger)
    assert fruits.max() > 1
    assert ((fruits == ours[..., 0]) & (steps == ours[..., 1])).mean() > 0.99


def test_the_import_rules_cover_every_game():
    rules = (ROOT / "pyproject.toml").read_text()
    assert all(f'"{game.__module__.rpartition(".")[0]}"' in rules for game in all_games().values())


def test_the_shipped_champion_fills_the_board():
    result = evo.evaluate(ROOT / "experiments/champions/snake_perfect.npz", episodes=20)
    assert result.stats["won"].sum() >= 19
