"""Check a GPU's results against the CPU's, and time it beside this machine's cores and JAX.

    python -m experiments.gpu [PART ...]

players      Every game, observer, agent and net: do the episodes end alike?
experiments  Every shipped experiment: are the genomes of its first generations the same?
speed        Steps a second on the GPU, on the cores, and in JAX if that sees the GPU.
runs         Whole runs of Snake.
tune         The speed with each of the launch's settings changed in turn.

Without a part, all are run. Most of the time of the first two is compiling, which is cached.
"""

import sys
from collections.abc import Callable

from evo.backends.cores import usable_cores
from evo.backends.gpu import gpu_numbered
from experiments.gpu import same_bytes, speed
from games.core.errors import InputError, look_up

PARTS: dict[str, Callable[[], bool | None]] = {
    "players": same_bytes.check_players,
    "experiments": same_bytes.check_experiments,
    "speed": speed.print_speeds,
    "runs": speed.print_runs,
    "tune": speed.print_tuning,
}


def main(names: list[str]) -> int:
    parts = [look_up("part", name, PARTS) for name in names or PARTS]
    print(f"{gpu_numbered(0).name}, beside {usable_cores()} cores")
    return int(False in [part() for part in parts])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except InputError as error:
        sys.exit(str(error))
