"""Keeps kernels' machine code on disk: one file for each kernel and its argument types.

A file is named by what went into it. So an edit makes new files for the kernels that it reaches,
and leaves all others in use. A place that cannot be read or written only means compiling again.
"""

import sys
from typing import Any

import numba
import numpy as np

from games.jit.cache_files import read_cached, write_cached
from games.jit.hashing import digest, is_own
from games.jit.kernel_hash import is_unchanged, kernel_hash
from games.jit.numba_internals import overloads


class KernelCache:
    """The files of one kernel. `processor` names the CPU and its features."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load(self, signature: Any, processor: Any) -> bytes:
        """Return the machine code for these argument types. Raise OSError if there is none."""
        if users_overloads_exist():
            raise FileNotFoundError
        return read_cached(self._name(signature, processor))

    def save(self, signature: Any, processor: Any, machine_code: bytes) -> None:
        """Save code that has just been compiled, if it would mean the same in another process."""
        if not users_overloads_exist() and is_unchanged(self._kernel):
            write_cached(self._name(signature, processor), machine_code)

    def _name(self, signature: Any, processor: Any) -> str:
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
        return f"{key}.bin"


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
