"""Keeps kernels' machine code on disk: one file for each kernel and its argument types.

A file is named by what went into it. So an edit makes new files for the kernels that it reaches,
and leaves all others in use. A place that cannot be read or written only means compiling again.
"""

import contextlib
import os
import secrets
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np

from games.jit.hashing import digest, is_own
from games.jit.kernel_hash import is_unchanged, kernel_hash
from games.jit.numba_internals import overloads

MOST_BYTES = 512 * 2**20
"""Past this size, the files that have gone unused for longest are removed."""


class KernelCache:
    """The files of one kernel. `processor` names the CPU and its features."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load(self, signature: Any, processor: Any) -> bytes:
        """Return the machine code for these argument types. Raise OSError if there is none."""
        if users_overloads_exist():
            raise FileNotFoundError
        path = self._path(signature, processor)
        with contextlib.suppress(OSError):
            os.utime(path)
        return path.read_bytes()

    def save(self, signature: Any, processor: Any, machine_code: bytes) -> None:
        """Save code that has just been compiled, if it would mean the same in another process."""
        if users_overloads_exist() or not is_unchanged(self._kernel):
            return
        with contextlib.suppress(OSError, RuntimeError):
            path = self._path(signature, processor)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{secrets.token_hex(4)}")
            partial.write_bytes(machine_code)
            partial.replace(path)
            _remove_least_used(path.parent)

    def _path(self, signature: Any, processor: Any) -> Path:
        build = (
            sys.version,
            numba.__version__,
            np.__version__,
            processor,
            int(numba.config.OPT),
            bool(numba.config.BOUNDSCHECK),
        )
        arguments = [describe_type(argument) for argument in signature]
        key = digest(f"{kernel_hash(self._kernel)} {arguments} {build}", 32)
        return cache_folder() / f"{key}.bin"


def cache_folder() -> Path:
    """Return the folder that holds the files."""
    home = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home, "evo-games", "compiled")


def users_overloads_exist() -> bool:
    """Return whether a user has taught Numba a function or a method. No hash could follow that."""
    for overload in overloads():
        module = getattr(overload, "__globals__", {}).get("__name__", "numba")
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        is_library = module.partition(".")[0] == "numba" or "-packages" in file
        if not is_library and not is_own(overload):
            return True
    return False


def describe_type(kind: Any) -> str:
    """Return Numba's name of a type, with the fields of named tuples, which that leaves out."""
    if isinstance(kind, numba.types.BaseTuple):
        return f"{kind} {getattr(kind, 'fields', ())} {[describe_type(item) for item in kind]}"
    return str(kind)


def _remove_least_used(folder: Path) -> None:
    statuses = {path: path.stat() for path in folder.iterdir()}
    kept_bytes = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime, reverse=True):
        kept_bytes += statuses[path].st_size
        if kept_bytes > MOST_BYTES:
            path.unlink(missing_ok=True)
