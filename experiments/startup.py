"""How soon the command answers and ends, with warm caches: `python -m experiments.startup`."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiments.tables import print_header, print_row

CASES = {
    "`--help`": ["--help"],
    "A config error": ["game=snake", "pop=none"],
    "The first generation, by default": ["game=snake", "generations=1"],
    "The first generation, `backend=local`": ["game=snake", "generations=1", "backend=local"],
    "The first generation, `backend=ray`": ["game=snake", "generations=1", "backend=ray"],
}
WHOLE_RUNS = {
    "The exit, `generations=1 backend=local`": ["game=snake", "generations=1", "backend=local"],
    "The exit, `backend=local`": ["game=snake", "backend=local"],
    "The exit, by default": ["game=snake"],
}


def seconds_to_answer(keys: list[str], until_exit: bool) -> float:
    """Return the seconds until `evo.run` has ended, or else has written a row of its history."""
    with tempfile.TemporaryDirectory() as scratch:
        history = Path(scratch, "history.csv")
        command = [sys.executable, "-m", "evo.run", *keys, f"out={scratch}"]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and (until_exit or not history.exists()):
                time.sleep(0.01)
            seconds = time.perf_counter() - began
        if run.returncode != (2 if "pop=none" in keys else 0):
            raise RuntimeError(f"{' '.join(command)} failed.")
        return seconds


def main() -> None:
    print_header("Until", "Seconds")
    for name, keys in (CASES | WHOLE_RUNS).items():
        # The first fills the caches.
        _, *warm = (seconds_to_answer(keys, until_exit=name in WHOLE_RUNS) for _ in range(6))
        print_row(name, f"{statistics.median(warm):.2f}")


if __name__ == "__main__":
    main()
