"""Steps per CPU second for wide nets and for each game: `python -m experiments.workloads`.

Each population is trained for a few generations first, so that its episodes have some length.
"""

import functools
import itertools
import tempfile

import numpy as np

import evo
from evo.play.player import Player
from evo.play.seeds import training_seeds
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder
from evo.training.plan import plan_run
from experiments import limit
from experiments.timing import print_header, print_row, take_turns
from games.contract import Array

WORKLOADS: list[dict[str, object]] = [
    {"game": "snake"},
    {"game": "snake", "net.hidden": [64, 64]},
    {"game": "snake", "net.hidden": [256, 256]},
    {"game": "2048"},
    {"game": "2048", "net.hidden": [64, 64]},
    {"game": "pacman"},
    {"game": "pacman", "net.hidden": [64, 64]},
]


def trained(keys: dict[str, object]) -> tuple[Player, Array, Array]:
    """Return a player, its genomes, and the seeds of their next generation."""
    with tempfile.TemporaryDirectory() as scratch:
        run = evo.train(**keys, pop=200, generations=15, algo={"survivors": 0.05}, out=scratch)
        last = load_checkpoint(RunFolder(run.path).checkpoint)
    config = plan_run(keys).config
    return config.player, last.genomes, training_seeds(0, last.generations, config.run.episodes)


def steps_of(player: Player, genomes: Array, seeds: Array) -> float:
    return float(player.play(genomes, seeds)[..., player.game.stats.index("steps")].sum())


def main() -> None:
    print_header("Run", "Multiply-adds a step", "M steps per CPU second", "Share of the limit")
    for keys in WORKLOADS:
        player, genomes, seeds = trained(keys)
        assert player.net is not None and player.observer is not None
        products = player.observer.rows * sum(
            m * n for m, n in itertools.pairwise(player.net.sizes)
        )
        play = functools.partial(steps_of, player, genomes, seeds)
        steps, most = take_turns({"play": play, "limit": limit.multiply_adds}, 11).values()
        typed = " ".join(f"{key}={value}".replace(" ", "") for key, value in keys.items())
        share = np.median(steps * products / most)
        print_row(f"`{typed}`", f"{products:,}", f"{np.median(steps) / 1e6:.2f}", f"{share:.0%}")


if __name__ == "__main__":
    main()
