"""The steps a second of each MinAtar game, with dense, convolutional and glimpse nets, on one core.

python -m experiments.minatar_speed

Random genomes play whole episodes of up to 300 steps, 48 each. Breeding is not timed.
"""

import functools
from typing import Any

import numpy as np

from evo.rollout.rollout import Rollout
from evo.rollout.seeds import training_seeds
from evo.training.plan import plan_run
from experiments.tables import print_header, print_row
from experiments.timing import pin, take_turns
from games.core.contract import Array
from games.minatar import MinAtar

NETS: dict[str, dict[str, Any]] = {
    "Linear": {"name": "feedforward", "hidden": []},
    "32 hidden": {"name": "feedforward", "hidden": [32]},
    "8 maps of 3×3": {"name": "conv", "channels": [8], "hidden": []},
    "16 maps, 32 hidden": {"name": "conv", "channels": [16], "hidden": [32]},
    "Glimpse": {"name": "glimpse"},
}


def steps_of(rollout: Rollout, genomes: Array) -> float:
    """Play, and return how many steps that took."""
    measures = rollout.play(genomes, training_seeds(0, 0, 48))
    return float(measures[..., MinAtar.stats.index("steps")].sum())


def main() -> None:
    pin(0)
    print_header("`game.id`", *NETS)
    for name in MinAtar.family_ids:
        turns = {}
        for label, net in NETS.items():
            keys = {"game": "minatar", "game.id": name, "game.max_steps": 300, "net": net}
            player = plan_run(keys).config.player
            genomes = np.random.default_rng(0).normal(0, 0.1, (16, player.genes)).astype(np.float32)
            turns[label] = functools.partial(steps_of, Rollout(player), genomes)
        rates = take_turns(turns, 7).values()
        print_row(f"`{name}`", *(f"{np.median(rate) / 1e6:.1f}" for rate in rates))


if __name__ == "__main__":
    main()
