"""The driver's share of all CPU time, in a run of trained classic Snake nets on Ray.

    python -m experiments.serial_share [RUN]

RUN is a finished `game=snake` run, whose survivors are repeated to fill each population. The
driver's time is that of its whole process, Ray's threads and the writing of the folder included.
The rest is that of all other processes of the cluster.
"""

import contextlib
import dataclasses
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from evo.backends.dispatcher import Backend
from evo.backends.launch import Ray, launch
from evo.evaluation.evaluator import Evaluator
from evo.store.checkpoint import Checkpoint
from evo.store.run_folder import RunFolder
from evo.training.islands.epochs import evolve_on_workers
from evo.training.listeners.recorder import Recorder
from evo.training.plan import plan_run
from evo.training.start import first_checkpoint
from evo.training.train import evolve_on_driver
from experiments.tables import print_header, print_row, typed
from experiments.trained import trained_snakes

RUNS = [{"pop": 1000}, {"pop": 10_000}, {"pop": 100_000}, {"islands": 8, "pop": 1000}]
SECONDS = 40


def cpu_seconds() -> tuple[float, float]:
    """Return the CPU time so far of this process, and of all that it has started."""
    others = 0.0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            others += times.user + times.system
    return time.process_time(), others


def measure(keys: dict[str, int], trained: Checkpoint, backend: Backend) -> tuple[float, float]:
    """Return the CPU seconds of a generation after the first: the driver's, and the cluster's."""
    config = plan_run({"game": "snake", "generations": 10**6, **keys}).config
    now = first_checkpoint(config, None)
    (source,) = trained.populations
    copies = config.run.pop // len(source.genomes)
    filled = {
        name: np.repeat(source.state[name], copies, axis=0) for name in ("survivors", "fitness")
    }
    populations = [dataclasses.replace(one, state=one.state | filled) for one in now.populations]
    now = dataclasses.replace(now, populations=tuple(populations))
    evaluator = Evaluator(backend, config.scorer)
    if config.populations > 1:
        checkpoints = evolve_on_workers(config, now, evaluator, backend, is_watched=False)
    else:
        checkpoints = evolve_on_driver(config, now, evaluator)
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(checkpoints):
        recorder = Recorder(RunFolder(Path(scratch)), config, now)
        recorder.update(first := next(checkpoints))
        before = cpu_seconds()
        for now in checkpoints:
            recorder.update(now)
            if now.seconds - first.seconds > SECONDS:
                break
        driver, cluster = np.subtract(cpu_seconds(), before) / (now.generations - first.generations)
    return driver, cluster


def main() -> None:
    player, trained = trained_snakes()
    print_header("Run", "Driver", "Workers and Ray", "The driver's share")
    with launch(Ray(fallback=False), 2, [player]) as backend:
        for keys in RUNS:
            driver, cluster = measure(keys, trained, backend)
            share = driver / (driver + cluster)
            print_row(typed(keys), f"{driver * 1000:,.0f} ms", f"{cluster:.2f} s", f"{share:.2%}")


if __name__ == "__main__":
    main()
