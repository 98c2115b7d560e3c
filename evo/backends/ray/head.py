"""The head of an embedded cluster. This file runs as a small program of its own.

It prints one line of JSON, with the cluster's address or the reason why there is none. Then it
waits for the driver's end of a pipe to close. `cluster.py` gives it the environment that keeps Ray
on loopback, and nothing else may start it.
"""

import json
import logging
import sys


def _run_head(folder: str, cpus: int) -> None:
    report = sys.stdout
    sys.stdout = sys.stderr  # Nothing that Ray prints may be taken for the report.
    try:
        import ray

        if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
            raise RuntimeError("it was started without the settings that keep it on loopback")
        ray.init(
            address="local",
            include_dashboard=False,
            num_cpus=cpus,
            num_gpus=0,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=folder,
        )
        outcome = {"address": ray.get_runtime_context().gcs_address}
    except Exception as error:
        outcome = {"error": str(error).strip() or type(error).__name__}
    print(json.dumps(outcome), file=report, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _run_head(sys.argv[1], int(sys.argv[2]))
