"""The table of every Snake agent and observer, on 10×10 and 20×20.

    python -m experiments.snake_agents [FOLDER]

The nets are trained in FOLDER, runs/snake_agents by default. Run it again to go on after a stop.
"""

import sys
from pathlib import Path
from typing import Any

import evo
from evo.store.shipped import CHAMPIONS
from experiments.tables import print_header, print_row, trained, with_interval

SIZES = (10, 20)
CHAMPION = CHAMPIONS / "snake_perfect.npz"
STEPS = 100_000_000
DIRECT = {"experiment": "snake_classic", "pop": 500, "net.hidden": [16, 16], "steps": STEPS}
TRAINED_ON_EACH_BOARD = {
    "`window`": {**DIRECT, "observer": "window"},
    "`window`, `net=recurrent`": {**DIRECT, "observer": "window", "net": "recurrent"},
    "`rays`": {**DIRECT, "observer": "rays"},
    "`probe`": {**DIRECT, "observer": "probe"},
}
SPACE = {"experiment": "snake_perfect", "val.episodes": 100, "val.every": 10}
TRAINED_ON_THE_SMALL_BOARD = {
    "`space`, generation 0": {**SPACE, "generations": 1},
    "`space`, generation 0, best of 1,000 random nets": {
        **SPACE,
        "generations": 1,
        "algo": "random",
        "pop": 1000,
    },
    "`space`": {**SPACE, "steps": STEPS},
    "`space`, `mask_fatal=false`": {**SPACE, "steps": STEPS, "observer.mask_fatal": False},
}


def rules(size: int) -> dict[str, int]:
    """Return the keys for a board of this size, and a hunger limit of twice its cells."""
    return {"game.size": size, "game.hunger": 2 * size * size}


def train(folder: Path, keys: dict[str, Any], size: int) -> evo.Policy:
    """Return the champion of a run on a board of this size."""
    return trained(folder, keys | rules(size))


def print_player(name: str, players: list[evo.Policy | str]) -> None:
    """Print the results on each of SIZES. Its player is a policy, or the name of an agent."""
    cells = [name]
    for size, player in zip(SIZES, players, strict=True):
        if isinstance(player, str):
            result = evo.evaluate(agent=player, **rules(size))
        else:
            result = evo.evaluate(player, **rules(size))
        steps = result.stats["steps"].mean()
        cells += [with_interval(result), f"{result.stats['won'].mean():.1%}", f"{steps:,.0f}"]
    print_row(*cells)


def main() -> None:
    folder = Path(sys.argv[1] if sys.argv[1:] else "runs/snake_agents")
    headings = ["Player"]
    for size in SIZES:
        headings += [f"Fruits, {size}×{size}", "Wins", "Steps"]
    print_header(*headings)
    for agent in ("random", "greedy", "astar", "hamilton"):
        print_player(f"`agent={agent}`", [agent] * len(SIZES))
    for number, (name, keys) in enumerate(TRAINED_ON_EACH_BOARD.items()):
        print_player(name, [train(folder / f"direct{number}_{size}", keys, size) for size in SIZES])
    for number, (name, keys) in enumerate(TRAINED_ON_THE_SMALL_BOARD.items()):
        print_player(name, [train(folder / f"space{number}", keys, SIZES[0])] * len(SIZES))
    print_player(f"`space`, `{CHAMPION.name}`", [evo.load(CHAMPION)] * len(SIZES))


if __name__ == "__main__":
    main()
