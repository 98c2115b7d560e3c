"""Joins a Ray cluster that the user runs. Its token and all other settings are the user's own."""

import contextlib
import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future

from evo.backends.ray.environment import variables_set
from evo.backends.ray.installed import require_ray
from evo.signals import uninterrupted
from games.core.errors import InputError

_CONNECT_SECONDS = 5
_JOIN_SECONDS = 15
_VERSION_MISMATCH = "Version mismatch"


def is_connected() -> bool:
    """Return whether this program has called `ray.init`."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextlib.contextmanager
def joined(address: str, setting: str) -> Iterator[None]:
    """Be connected to the cluster at `address` within the block. Errors name `setting`."""
    try:
        require_ray()
    except RuntimeError as error:
        raise InputError(f"{setting}={address} needs Ray, but {error}.") from None
    try:
        if address != "auto":
            _require_listener(address)
        connect(address)
    except Exception as error:
        advice = "Check the address and the token with `ray status`, on a node of the cluster."
        if _VERSION_MISMATCH in str(error):
            advice = "Install the same Ray and the same Python on every node."
        raise InputError(
            f"{setting}={address} cannot be joined: {reason_of(error)}. {advice}"
        ) from None
    try:
        yield
    finally:
        with uninterrupted():
            sys.modules["ray"].shutdown()


def reason_of(error: Exception) -> str:
    """Return what Ray says has gone wrong, in one line without a full stop."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    if _VERSION_MISMATCH in text:  # The versions are in the later lines.
        return " ".join(text.split()).rstrip(".")
    return text.splitlines()[0].rstrip(".")


def _require_listener(address: str) -> None:
    """Raise at once if nothing listens at the address. Ray would try a closed port for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("it must be auto, or the head's HOST:PORT")
    socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()


def connect(address: str) -> None:
    """Call `ray.init`. It has no time limit of its own, so a thread does the waiting."""
    import ray

    def init() -> None:
        try:
            outcome.set_result(ray.init(address, logging_level=logging.ERROR))
        except BaseException as error:
            outcome.set_exception(error)

    outcome: Future[object] = Future()
    thread = threading.Thread(target=init, name="evo-join", daemon=True)
    # Ray would leave its own debugger in this variable. An empty one is Python's default.
    with variables_set({"PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT", "")}):
        thread.start()
        thread.join(_JOIN_SECONDS)
    if not outcome.done():
        raise TimeoutError(f"no Ray head answered within {_JOIN_SECONDS} seconds")
    outcome.result()
