"""The head of an embedded cluster. This file runs as a small program of its own.

It prints one line of JSON, with the cluster's address or the reason why there is none. Then it
waits for the driver's end of a pipe to close. `cluster.py` gives it the environment that keeps Ray
on loopback, and nothing else may start it.
"""

import json
import logging
import runpy
import sys
from pathlib import Path


def _run_head(folder: str, cpus: int, gpus: int) -> None:
    report = sys.stdout
    sys.stdout = sys.stderr  # Nothing that Ray prints may be taken for the report.
    try:
        import ray

        internals = runpy.run_path(str(Path(__file__).with_name("internals.py")))
        if not internals["is_on_loopback"]():
            raise RuntimeError("it was started without the settings that keep it on loopback")
        internals["init_in"](
            folder,
            address="local",
            include_dashboard=False,
            num_cpus=cpus,
            num_gpus=gpus,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
        outcome = {"address": ray.get_runtime_context().gcs_address}
    except Exception as error:
        outcome = {"error": str(error).strip() or type(error).__name__}
    print(json.dumps(outcome), file=report, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _run_head(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
