"""How much of a generation the driver does alone, and so how many cores a population can use.

    python -m experiments.serial_share [RUN]

RUN is a finished `game=snake` run, whose last generation is repeated to fill each population.
The driver's part is its CPU time while Ray workers play: breeding, sending, fitness, the history
and checkpoints. The workers' part is the CPU time of the same episodes.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from evo.backends.launch import Ray, launch
from evo.backends.scheduler import Backend
from evo.rollout.arena import Arena
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import training_seeds
from evo.store.checkpoint import Checkpoint
from evo.store.run_folder import RunFolder
from evo.training.listeners.recorder import Recorder
from evo.training.loop import evolve, first_checkpoint
from evo.training.plan import plan_run
from experiments.tables import print_header, print_row
from experiments.trained import trained_snakes

GENERATIONS = {1000: 40, 10_000: 5, 100_000: 1}


def measure(pop: int, trained: Checkpoint, backend: Backend) -> tuple[float, float]:
    """Return the CPU seconds of a generation: the driver's, and all the workers'."""
    config = plan_run({"game": "snake", "pop": pop, "generations": GENERATIONS[pop]}).config
    now = first_checkpoint(config, None)
    for name in ("survivors", "fitness"):
        now.algorithm[name] = np.repeat(trained.algorithm[name], pop // 1000, axis=0)
    arena = Arena(backend, config.player)
    arena.prepare()
    with tempfile.TemporaryDirectory() as scratch:
        recorder = Recorder(RunFolder(Path(scratch)), config, now)
        began = time.process_time()
        steps = 0
        for latest in evolve(config, now, arena):
            recorder.update(latest)
            steps = latest.steps + latest.val_steps
        driver = time.process_time() - began
    rollout = Rollout(config.player)
    rollout.play(trained.genomes[:1], np.arange(1))
    began = time.process_time()
    sample = rollout.play(trained.genomes, training_seeds(1, 0, 25))
    per_step = (time.process_time() - began) / sample[..., 1].sum()
    return driver / GENERATIONS[pop], steps * per_step / GENERATIONS[pop]


def cores_at(efficiency: float, serial_share: float) -> float:
    """Return how many cores can work at this efficiency, by Amdahl's law."""
    return 1 + (1 / efficiency - 1) / serial_share


def main() -> None:
    _, trained = trained_snakes()
    print_header(
        "Population", "Driver", "Workers", "Serial share", "Cores at 80% efficiency", "At 50%"
    )
    with launch(Ray(fallback=False), 2) as backend:
        for pop in GENERATIONS:
            driver, workers = measure(pop, trained, backend)
            share = driver / (driver + workers)
            print_row(
                f"{pop:,}",
                f"{driver:.3f} s",
                f"{workers:.2f} s",
                f"{share:.1%}",
                f"{cores_at(0.8, share):.0f}",
                f"{cores_at(0.5, share):.0f}",
            )


if __name__ == "__main__":
    main()
