"""The most memory that a net of a million weights takes at pop=1000, over all of a run's processes.

python -m experiments.large_net

Memory that processes share counts once: it is the sum of their proportional set sizes, on Linux.
"""

import contextlib
import sys
import tempfile
import time

import psutil

_KEYS = ("game=snake", "net.hidden=[1000,1000]", "pop=1000", "episodes=1", "generations=2")
_FEW_EPISODES = ("val.episodes=5", "test.episodes=5")
RUNS = ("algo=ars backend=local", "algo=es backend=ray")
_SAMPLE_SECONDS = 0.25


def peak_bytes(words: list[str]) -> int:
    """Run `evo.run`, and return the most memory that it was seen to take."""
    process = psutil.Popen([sys.executable, "-m", "evo.run", *words], stdout=sys.stderr)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(_SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(process.returncode)
    return peak


def main() -> None:
    for run in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            peak = peak_bytes([*_KEYS, *_FEW_EPISODES, *run.split(), f"out={folder}"])
        print(f"{run}: {peak / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
