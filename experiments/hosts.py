"""Several hosts on one Linux machine, for real `ray start` nodes with no way out.

A Ray that is started like that listens on its host's address, and calls other hosts. So each host
is a network namespace on a bridge, inside a sandbox whose only network is that bridge. The sandbox
has process numbers of its own too, so all that is in it ends with it. It needs `unshare` and `ip`.
"""

import contextlib
import os
import secrets
import shlex
import site
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil

_SUBNET = "10.77.0"
_GATEWAY = f"{_SUBNET}.254"  # Ray finds a host's address by its default route. This leads nowhere.


def sandboxed(*command: str) -> list[str]:
    """Return a command that runs `command` in a new sandbox."""
    as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    namespaces = ["--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    reaper = ["sh", "-c", '"$@"; exit $?', "sh"]  # As process 1, the shell collects orphans.
    return ["unshare", *as_root, *namespaces, *reaper, *command]


def is_in_sandbox() -> bool:
    """Return whether this process has no network but a loopback that is down, as in a new one."""
    return not any(link.isup for link in psutil.net_if_stats().values()) and os.getppid() == 1


def _run(command: str) -> str:
    return subprocess.run(shlex.split(command), check=True, capture_output=True, text=True).stdout


class Host:
    """A machine on the bridge."""

    def __init__(self, name: str, number: int, environment: dict[str, str]) -> None:
        self.name = name
        self.address = f"{_SUBNET}.{number}"
        self._environment = environment
        _run(f"ip netns add {name}")
        _run(f"ip link add to-{name} type veth peer name eth0 netns {name}")
        _run(f"ip link set to-{name} master bridge0 up")
        _run(f"ip -n {name} address add {self.address}/24 dev eth0")
        _run(f"ip -n {name} link set lo up")
        _run(f"ip -n {name} link set eth0 up")
        _run(f"ip -n {name} route add default via {_GATEWAY}")

    def start(self, command: str, **options: Any) -> "subprocess.Popen[str]":
        """Start a shell command here. `options` are those of `Popen`."""
        words = ["ip", "netns", "exec", self.name, "sh", "-c", f"exec {command}"]
        return subprocess.Popen(words, env=self._environment, text=True, **options)

    def run(self, command: str) -> None:
        """Run a shell command here. Raise RuntimeError, with what it printed, if it fails."""
        log = Path(self._environment["HOME"], f"{self.name}.log")
        with log.open("w") as file:  # A pipe would be held open by what `ray start` leaves running.
            status = self.start(command, stdout=file, stderr=file).wait()
        if status:
            raise RuntimeError(f"`{command}` failed on {self.name}:\n{log.read_text()}")

    def processes(self, title: str = "") -> list[psutil.Process]:
        """Return its processes whose command line holds `title`."""
        found = []
        for number in _run(f"ip netns pids {self.name}").split():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(int(number))
                if title in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def power_off(self) -> None:
        """End all its processes at once."""
        while processes := self.processes():
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    def cut_link(self) -> None:
        """Have all its packets vanish, with no word to either side."""
        _run(f"ip link set to-{self.name} nomaster")

    def mend_link(self) -> None:
        """Undo `cut_link`."""
        _run(f"ip link set to-{self.name} master bridge0")


def make_hosts(names: list[str], folder: Path) -> list[Host]:
    """Return new hosts, with their home in `folder`. This process must be in a new sandbox."""
    if not is_in_sandbox():
        raise RuntimeError("Hosts are only made in a sandbox. Start this program with `sandboxed`.")
    _run("mount -t tmpfs none /run")  # `ip netns` keeps its names there.
    _run("ip link set lo up")
    _run("ip link add bridge0 up type bridge")
    _run(f"ip address add {_GATEWAY}/24 dev bridge0")
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # It turns off metadata requests.
    environment = os.environ | {
        "HOME": str(folder),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "RAY_TMPDIR": "/run",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # Or any other busy program would starve the workers.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    return [Host(name, number, environment) for number, name in enumerate(names, 1)]
