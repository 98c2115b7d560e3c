"""Does random harm to a run on a real cluster, and compares its bytes with an unbroken run's.

    python -m experiments.faults 200
    python -m experiments.faults 200 islands=4 pop=100

The number is how many faults there are. Keys after it go to `evo.run`, and `seed` also decides the
faults. The cluster is a head and two nodes from `ray start`, in network namespaces (`hosts.py`).
Each fault lasts until the run has gone on in spite of it. Its stall is the longest time meanwhile
between two writes of `history.csv`, which an unharmed run writes once a second.
"""

import collections
import contextlib
import itertools
import random
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from experiments.hosts import Host, is_in_sandbox, make_hosts, sandboxed
from experiments.tables import print_header, print_row

DEFAULT_KEYS = {"game": "snake", "pop": "200", "seed": "0"}
_WRITES_AFTER_FAULT = 2  # The first may hold a generation that was done before the fault.
_PATIENCE_SECONDS = 180
_ACTOR_TITLE = "ray::Actor"

Repair = Callable[[], None]


class HarmedRun:
    """A run on a cluster, and the faults that can befall it. Each returns its repair."""

    def __init__(self, scratch: Path, keys: list[str], rng: random.Random) -> None:
        self.folder = RunFolder(scratch / "harmed")
        self._log = scratch / "driver.log"
        self._rng = rng
        self._head, *self._nodes = make_hosts(["head", "one", "two"], scratch)
        self._head.run("ray start --head --port=6379 --include-dashboard=false")
        for node in self._nodes:
            self._join(node)
        self._driver = self._start_driver(*keys, f"out={self.folder.path}", "generations=1e9")

    def kill_driver(self) -> Repair:
        self._driver.kill()
        self._driver.wait()
        self._driver = self._start_driver(f"resume={self.folder.path}")
        return lambda: None

    def kill_worker(self) -> Repair:
        self._signal(self._some_worker(), signal.SIGKILL)
        return lambda: None

    def stop_worker(self) -> Repair:
        worker = self._some_worker()
        self._signal(worker, signal.SIGSTOP)
        return lambda: self._signal(worker, signal.SIGCONT)

    def kill_node(self) -> Repair:
        node = self._rng.choice(self._nodes)
        node.power_off()
        return lambda: self._join(node)

    def cut_link(self) -> Repair:
        node = self._rng.choice(self._nodes)
        node.cut_link()
        return node.mend_link

    def replace_dead_nodes(self) -> None:
        """Start a node again if it has ended itself, as it does once the head has given it up."""
        for node in self._nodes:
            if not node.processes("raylet/raylet"):
                node.power_off()
                self._join(node)

    def longest_stall(self) -> float:
        """Wait until the run has gone on. Return the most seconds between writes of its history."""
        stalls = []
        for _ in range(_WRITES_AFTER_FAULT):
            began, before = time.monotonic(), self._history_time()
            while self._history_time() == before:
                if self._driver.poll() is not None or time.monotonic() - began > _PATIENCE_SECONDS:
                    raise RuntimeError(f"The run has not gone on:\n{self._log.read_text()[-3000:]}")
                time.sleep(0.02)
            stalls.append(time.monotonic() - began)
        return max(stalls)

    def finish(self) -> int:
        """Stop the run as Ctrl-C does, and resume it to an end. Return its generations."""
        self._driver.send_signal(signal.SIGINT)
        self._driver.wait()
        generations = load_checkpoint(self.folder.checkpoint).generations + 3
        last = self._start_driver(f"resume={self.folder.path}", f"generations={generations}")
        if last.wait():
            raise RuntimeError(self._log.read_text())
        for host in (self._head, *self._nodes):
            host.power_off()
        return generations

    def _join(self, node: Host) -> None:
        node.run(f"ray start --address={self._head.address}:6379")

    def _start_driver(self, *keys: str) -> "subprocess.Popen[str]":
        address = f"backend.address={self._head.address}:6379"
        with self._log.open("w") as log:
            command = shlex.join([sys.executable, "-m", "evo.run", *keys, address])
            return self._head.start(command, stdout=log, stderr=log)

    def _history_time(self) -> int:
        with contextlib.suppress(FileNotFoundError):
            return self.folder.history.stat().st_mtime_ns
        return 0

    def _some_worker(self) -> psutil.Process:
        hosts = (self._head, *self._nodes)
        while not (workers := [one for host in hosts for one in host.processes(_ACTOR_TITLE)]):
            time.sleep(0.1)
        return self._rng.choice(workers)

    def _signal(self, worker: psutil.Process, number: int) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.send_signal(number)


def harm(run: HarmedRun, count: int, rng: random.Random) -> dict[str, list[float]]:
    """Cause `count` faults, of each kind in equal numbers. Return the stalls, by kind."""
    faults = [run.kill_driver, run.kill_worker, run.stop_worker, run.kill_node, run.cut_link]
    planned = list(itertools.islice(itertools.cycle(faults), count))
    rng.shuffle(planned)
    stalls = collections.defaultdict(list)
    run.longest_stall()
    for number, fault in enumerate(planned, 1):
        time.sleep(rng.uniform(0, 1))
        repair = fault()
        stall = run.longest_stall()
        repair()
        run.replace_dead_nodes()
        name = fault.__name__.replace("_", " ")
        stalls[name].append(stall)
        print(f"{number}/{count} {name}: {stall:.1f} s", file=sys.stderr)
    return stalls


def outcome(folder: RunFolder) -> dict[str, bytes]:
    """Return all that a run must reproduce: its genomes, its state, and its tables but for time."""
    paths = [folder.best, *folder.champions().values(), *folder.path.glob(folder.islands.name)]
    found = {path.name: path.read_bytes() for path in paths}
    found["history"] = SavedRun(folder.path).history.drop(columns="seconds").to_csv().encode()
    with np.load(folder.checkpoint) as arrays:
        found |= {name: arrays[name].tobytes() for name in set(arrays) - {"meta", "history"}}
    return found


def main() -> int:
    if len(sys.argv) < 2 or not sys.argv[1].isdecimal():
        print(__doc__, file=sys.stderr)
        return 2
    if not is_in_sandbox():
        return subprocess.call(sandboxed(sys.executable, "-m", "experiments.faults", *sys.argv[1:]))
    given = DEFAULT_KEYS | dict(word.partition("=")[::2] for word in sys.argv[2:])
    keys = [f"{key}={value}" for key, value in given.items()]
    rng = random.Random(given["seed"])
    with tempfile.TemporaryDirectory() as scratch:
        run = HarmedRun(Path(scratch), keys, rng)
        stalls = harm(run, int(sys.argv[1]), rng)
        generations = run.finish()
        unbroken = RunFolder(Path(scratch, "unbroken"))
        keys += [f"generations={generations}", "backend=local", f"out={unbroken.path}"]
        subprocess.run([sys.executable, "-m", "evo.run", *keys], check=True, capture_output=True)
        is_same = outcome(run.folder) == outcome(unbroken)

    print_header("Fault", "Times", "Median stall", "Longest")
    for name, seconds in sorted(stalls.items()):
        print_row(
            name, len(seconds), f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s"
        )
    verdict = "the same as" if is_same else "NOT the same as"
    print(f"\nAfter {generations:,} generations, the bytes are {verdict} an unbroken run's.")
    return 0 if is_same else 1


if __name__ == "__main__":
    sys.exit(main())
