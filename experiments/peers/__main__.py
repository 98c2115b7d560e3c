"""Let one rival train until it is ended: `python -m experiments.peers NAME SEED`.

Each champion is printed as a line of JSON, with the time of day.
"""

import json
import sys
import time

from experiments.peers import RIVALS, load
from experiments.peers.task import Array


def announce(genome: Array) -> None:
    """Print the time and a new champion (genes,) as one line of JSON."""
    print(json.dumps([time.time(), genome.tolist()]), flush=True)


if __name__ == "__main__":
    name, seed = sys.argv[1:]
    load(name).train(int(seed), announce, **RIVALS[name].settings)
