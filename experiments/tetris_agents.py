"""The published Tetris players on the strict 10×10 board, and the speed of a linear net.

python -m experiments.tetris_agents
"""

from typing import Any

import numpy as np

import evo
from experiments.tables import print_header, print_row, timed, with_interval
from games.tetris import Tetris
from games.tetris.agents import Robust

GAMES = 10_000
_STRICT = {"name": "tetris", "strict": True}


def print_player(name: str, source: evo.Policy | None, keys: dict[str, Any]) -> None:
    """Evaluate a player, and print its lines and its speed."""
    result, seconds = timed(source, GAMES, keys)
    print_row(name, with_interval(result, 0), f"{result.stats['steps'].sum() / seconds / 1e6:.1f}")


def main() -> None:
    print_header("Player", "Lines", "Million pieces a second")
    for agent in Tetris.agents:
        print_player(f"`agent={agent.name}`", None, {"game": _STRICT, "agent": agent.name})
    weights = Robust(game=Tetris()).params(np.zeros(Robust(game=Tetris()).genes))
    with evo.Problem(game=_STRICT, backend="local") as problem:
        net = problem.policy(np.append(weights, 0))  # Its last gene is the bias.
    print_player("A linear net with the weights of `robust`", net, {})


if __name__ == "__main__":
    main()
