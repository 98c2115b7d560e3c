"""The table of Pac-Man's hand-made agents, whether learning helps, and the speed of random play.

    python -m experiments.pacman_agents [FOLDER]

The death maps are learned in FOLDER, runs/pacman_agents by default.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import evo
from evo.analysis.intervals import Estimate
from experiments.tables import print_header, print_row, timed, typed, with_interval

EPISODES = 1000
RULE = {"agent": "rule"}
UTILITY = {"agent": "utility"}
PUBLISHED: list[tuple[dict[str, Any], int | None]] = [
    ({"agent": "random"}, None),
    (RULE | {"agent.pellet": "random"}, 2203),
    ({**RULE, "agent.distance": 2}, None),
    ({**RULE, "agent.distance": 4}, None),
    ({**RULE, "agent.distance": 6}, 4167),
    ({**RULE, "agent.distance": 8}, 4584),
    ({**RULE, "agent.distance": 10}, 3936),
    ({**RULE, "agent.distance": 12}, 3423),
    (UTILITY | {"agent.curve": "exponential"}, 2835),
    (UTILITY | {"agent.curve": "linear"}, 4335),
    (UTILITY | {"agent.curve": "logarithmic"}, 7561),
    (UTILITY | {"agent.curve": "logistic"}, 7928),
    (UTILITY | {"agent.tiebreak": "reverse"}, None),
]
"""Each agent, with the mean that Lamonkey/ai-pacman reports for it."""
PUBLISHED_LEARNING = 8114


def print_agent(name: str, result: evo.Evaluation, published: int | None) -> None:
    """Print an agent's results beside its published mean, if it has one."""
    print_row(
        name,
        with_interval(result, 0),
        f"{result.stats['score'].max():,.0f}",
        f"{result.stats['level'].mean():.1f}",
        f"{published:,}" if published else "",
    )


def main() -> None:
    folder = Path(sys.argv[1] if sys.argv[1:] else "runs/pacman_agents")
    print_header("Agent", "Score", "Best game", "Level", "Published")
    for keys, published in PUBLISHED:
        print_agent(typed(keys), evo.evaluate(game="pacman", episodes=EPISODES, **keys), published)
    runs = evo.sweep({"seed": range(1, 11)}, game="pacman", agent="learning", out=folder)
    print_agent("`agent=learning`", evo.evaluate(runs[0], episodes=EPISODES), PUBLISHED_LEARNING)

    # With a map every game goes differently, so episodes cannot be compared in pairs. Many games
    # and several maps make up for that.
    plain = evo.evaluate(game="pacman", agent="utility", episodes=20 * EPISODES)
    means = [evo.evaluate(run, episodes=2 * EPISODES, seed=n).score for n, run in enumerate(runs)]
    print(f"\nWithout a map, over {20 * EPISODES:,} games: {plain.estimate()}")
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    over_maps = Estimate(float(np.mean(means)), float(low), float(high))
    print(f"With each of {len(runs)} maps, on its own games: {over_maps}")

    result, seconds = timed(None, 50 * EPISODES, {"game": "pacman", "agent": "random"})
    print(f"Random play: {result.stats['steps'].sum() / seconds / 1e6:.1f} M steps a CPU second")


if __name__ == "__main__":
    main()
