"""What the checks of indices cost users' kernels: `python -m experiments.index_checks`.

Each example is loaded twice, once as it stands and once with `boundscheck=False` on every kernel.
Both play the same genomes on the same seeds, in turns, on one core.
"""

import functools
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import evo
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import training_pairs
from evo.training.plan import plan_run
from experiments.tables import print_header, print_row
from experiments.timing import pin, take_turns
from experiments.workloads import steps_of

_DOCS = Path(__file__).parents[1] / "docs"
_ROUNDS = 21
_STEPS = 1_000_000  # About so many are played in a round.
_SNAKE = '''
import games.snake
from games.snake.rules import AHEAD, EMPTY, STRIDE

class Window(games.Observer):
    """The 5×5 cells around the head, turned its way, and where the fruit is."""
    features = tuple(f"cell {cell}" for cell in range(25)) + ("fruit ahead", "fruit to the right")

    @games.kernel
    def observe(state, tables, memory, rows):
        ahead, right = AHEAD[state.heading], AHEAD[(state.heading + 1) % 4]
        for row in range(5):
            for column in range(5):
                cell = state.head + (2 - row) * ahead + (column - 2) * right
                rows[0, 5 * row + column] = state.grid[cell] < EMPTY
        down = int(state.fruit) // STRIDE - int(state.head) // STRIDE
        across = int(state.fruit) % STRIDE - int(state.head) % STRIDE
        ways = (-down, across, down, -across)
        rows[0, 25] = np.sign(ways[state.heading])
        rows[0, 26] = np.sign(ways[(state.heading + 1) % 4])

class MySnake(games.snake.Snake):
    observers = (Window,)
'''


def examples() -> dict[str, tuple[str, dict[str, Any]]]:
    """Return the source of each example and the keys of its run, where FILE is that source."""
    _, coins, seats, noughts, *_ = _code_in("own-game.md")
    return {
        "The tutorial's `Coins`": (coins, {"game": "FILE:Coins"}),
        "The tutorial's `Seats`": (seats, {"game": "FILE:Seats"}),
        "The tutorial's `Noughts`": (noughts, {"game": "FILE:Noughts", "opponent": "random"}),
        "A subclass of Snake, with its own observer": (
            _SNAKE,
            {"game": "FILE:MySnake", "observer": "window"},
        ),
        "Snake, with the tutorial's net `Gated`": (
            "\n".join(_code_in("own-net.md")),
            {"game": "snake", "net": "FILE:Gated"},
        ),
    }


def _code_in(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (_DOCS / page).read_text("utf-8"), re.DOTALL)


def speed_ratios(source: str, keys: dict[str, Any], folder: Path) -> tuple[float, Any]:
    """Return the steps per CPU second with the checks, and each round's ratio to that without."""
    source = f"import games\nimport numpy as np\n{source}"
    unchecked = source.replace("@games.kernel", "@games.kernel(boundscheck=False)")
    named = {}
    for name, text in {"checked": source, "unchecked": unchecked}.items():
        file = folder / f"{name}.py"
        file.write_text(text, "utf-8")
        named[name] = {key: value.replace("FILE", str(file)) for key, value in keys.items()}
    *_, last = evo.iterate(**named["checked"], pop=200, generations=15, out=folder / "run")
    rollouts = {name: Rollout(plan_run(one).config.player) for name, one in named.items()}
    steps = steps_of(rollouts["checked"], last.genomes, training_pairs(0, 0, 2))
    seeds = training_pairs(0, 0, 2 * round(_STEPS / steps) + 2)
    works = {
        name: functools.partial(steps_of, rollout, last.genomes, seeds)
        for name, rollout in rollouts.items()
    }
    rates = take_turns(works, _ROUNDS)
    return float(np.median(rates["checked"])), rates["unchecked"] / rates["checked"]


def main() -> None:
    pin(0)
    print_header("Kernels", "M steps per CPU second", "Time that the checks add", "Quartiles")
    for label, (source, keys) in examples().items():
        with tempfile.TemporaryDirectory() as folder:
            rate, ratios = speed_ratios(source, keys, Path(folder))
        low, median, high = np.quantile(ratios - 1, [0.25, 0.5, 0.75])
        print_row(label, f"{rate / 1e6:.1f}", f"{median:.0%}", f"{low:.0%} to {high:.0%}")


if __name__ == "__main__":
    main()
