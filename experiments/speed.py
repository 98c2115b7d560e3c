"""Snake's speed on a trained population: against lock-step numpy, and from one worker to two.

    python -m experiments.speed [RUN]

RUN is a finished `game=snake` run. Without one, the default run is trained first. Rivals take
turns, and each ratio is the median over the rounds, since a shared machine's speed drifts.
"""

import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

import evo
from evo.play.launch import BACKENDS, Local, Ray, launch
from evo.play.player import Player
from evo.play.seeds import training_seeds
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder
from experiments.peers import numpy_snake
from games.contract import Array


def race(
    first: Callable[[], object],
    second: Callable[[], object],
    rounds: int,
    clock: Callable[[], float],
) -> tuple[float, float, float]:
    """Return the median seconds of each, and the median of first / second."""

    def seconds(work: Callable[[], object]) -> float:
        began = clock()
        work()
        return clock() - began

    times = [(seconds(first), seconds(second)) for _ in range(rounds)]
    one, two = map(statistics.median, zip(*times, strict=True))
    return one, two, statistics.median(a / b for a, b in times)


def against_numpy(player: Player, genomes: Array, seeds: Array) -> None:
    assert player.net is not None
    ours = functools.partial(player.play, genomes, seeds)
    theirs = functools.partial(numpy_snake.play, player.net, genomes, seeds, **player.game.settings)
    with threadpool_limits(1):
        steps, their_steps = ours()[..., player.game.stats.index("steps")], theirs()[1]
        slow, fast, ratio = race(theirs, ours, 5, time.process_time)
    print(f"{len(genomes)} genomes × {len(seeds)} episodes, {steps.sum():,.0f} steps")
    print(f"episodes of equal length in both: {(steps == their_steps).mean():.2%}")
    print(f"lock-step numpy  {their_steps.sum() / slow / 1e6:5.2f} M steps per CPU second")
    print(f"evo              {steps.sum() / fast / 1e6:5.2f} M steps per CPU second")
    print(f"ratio            {ratio * steps.sum() / their_steps.sum():5.2f}")


def scaling(name: str, player: Player, genomes: Array, seeds: Array) -> None:
    with launch(Ray(fallback=False) if name == "ray" else Local(), 2) as both:
        both.prepare(player)
        plays = [
            functools.partial(b.play, player, genomes, seeds) for b in (both.split(2)[0], both)
        ]
        race(plays[0], plays[1], 3, time.perf_counter)
        one, two, ratio = race(plays[0], plays[1], 41, time.perf_counter)
    print(f"backend={name:5}  one worker {one:.3f} s, two {two:.3f} s, ratio {ratio:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(sys.argv[1]) if sys.argv[1:] else evo.train(game="snake", out=scratch).path
        player, last = evo.load(run).player, load_checkpoint(RunFolder(run).checkpoint)
    seeds = training_seeds(0, last.generations, 5)
    against_numpy(player, last.genomes, seeds)
    for name in BACKENDS:
        scaling(name, player, last.genomes, seeds)


if __name__ == "__main__":
    main()
