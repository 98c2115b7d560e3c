"""A real Ray cluster of several nodes, all on loopback."""

import contextlib
import os
import secrets
import site
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from evo.backends.ray.environment import LOOPBACK_SETTINGS
from evo.backends.ray.janitor import janitor
from tests.support.runs import wait_until

# With the loopback settings `ray start` makes no second node, so this does as Ray's own tests do.
_NODE = """
import sys, time
from ray._private.node import Node
from ray._private.parameter import RayParams
is_head, port, folder, gpus = sys.argv[1] == "head", int(sys.argv[2]), sys.argv[3], int(sys.argv[4])
role = dict(gcs_server_port=port) if is_head else dict(gcs_address=f"127.0.0.1:{port}")
params = RayParams(
    node_ip_address="127.0.0.1", num_cpus=1, num_gpus=gpus, object_store_memory=80 * 2**20,
    include_dashboard=False, no_monitor=True, include_log_monitor=False, temp_dir=folder,
    min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0, **role,
)
# Any other head than that of `ray.init` reports to Ray's server that usage statistics are off.
node = Node(params, is_head, shutdown_at_exit=False, spawn_reaper=False, ray_init_cluster=is_head)
print("The node is up", flush=True)
time.sleep(900)
"""
_QUICK = {
    "RAY_health_check_initial_delay_ms": "1000",
    "RAY_health_check_period_ms": "1000",
    "RAY_worker_niceness": "0",  # Or the tests that run beside these would starve the workers.
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster(contextlib.ExitStack):
    """Each node has a folder of its own to work in, and its name in the variable NODE."""

    def __init__(self):
        super().__init__()
        self.port, self.nodes = free_port(), {}
        self.address = f"127.0.0.1:{self.port}"
        self.environment = {**LOOPBACK_SETTINGS, "RAY_AUTH_TOKEN": secrets.token_hex(32)}

    def add(self, name, gpus=0, **environment):
        """Start a node: the head, if it is the first."""
        folder = tempfile.mkdtemp(prefix="evo", dir="/tmp")
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")  # No metadata requests.
        role = "worker" if self.nodes else "head"
        node = self.nodes[name] = self.enter_context(contextlib.ExitStack())
        node.callback(lambda: process.wait())
        environment |= {"NODE": name, "HOME": folder, "PYTHONUSERBASE": site.getuserbase()}
        environment |= node.enter_context(janitor(folder)) | self.environment | _QUICK
        environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache")
        log = Path(folder, "log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-c", _NODE, role, str(self.port), folder, str(gpus)],
                env=os.environ | environment,
                cwd=folder,
                stdout=file,
                stderr=file,
            )
        wait_until(lambda: "The node is up" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()

    def kill(self, name):
        """End every process of a node at once, as a power cut would."""
        self.nodes[name].close()
