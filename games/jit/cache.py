"""Keeps kernels' machine code on disk: one file for each kernel and its argument types.

A file is named by what went into it. So an edit makes new files for the kernels that it reaches,
and leaves all others in use. A place that cannot be read or written only means compiling again.
"""

import contextlib
import os
import pickle
import secrets
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.runtime import rtsys
from numba.core.types.containers import BaseTuple
from numba.core.typing.templates import builtin_registry

from games.jit.hashing import digest, is_own
from games.jit.kernel_hash import is_unchanged, kernel_hash

MOST_BYTES = 512 * 2**20
"""Past this size, the files that have gone unused for longest are removed."""


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache of one kernel, with the two methods by which a Numba dispatcher uses it."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled code for these argument types, or None if there is none."""
        if users_overloads_exist():
            return None
        try:
            path = self._path(signature, context)
            saved = pickle.loads(path.read_bytes())
            rtsys.initialize(context)
            result = compiler.CompileResult._rebuild(context, *saved)
        except Exception:  # The file is missing or damaged, or names a class that is gone.
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return result if result.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Save code that has just been compiled, if it would mean the same in another process."""
        if _holds_addresses(result) or users_overloads_exist() or not is_unchanged(self._kernel):
            return
        with contextlib.suppress(OSError, RuntimeError, TypeError, pickle.PickleError):
            path = self._path(signature, result.target_context)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{secrets.token_hex(4)}")
            partial.write_bytes(serialize.dumps(result._reduce()))
            partial.replace(path)
            _remove_least_used(path.parent)

    def _path(self, signature: Any, context: Any) -> Path:
        build = (
            sys.version,
            numba.__version__,
            np.__version__,
            context.codegen().magic_tuple(),  # The processor and its features.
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
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        overload = getattr(template, "_overload_func", None)
        module = getattr(overload, "__globals__", {}).get("__name__", "numba")
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        is_library = module.partition(".")[0] == "numba" or "-packages" in file
        if not is_library and not is_own(overload):
            return True
    return False


def _holds_addresses(result: Any) -> bool:
    """Return whether compiled code points to something that only this process has.

    That may be a global array of over 1 MB, or a function that it calls by recursion.
    """
    variables = result.library._final_module.global_variables
    is_recursive = any(variable.name.startswith(".numba.unresolved") for variable in variables)
    return bool(is_recursive or result.library.has_dynamic_globals or result.lifted)


def describe_type(kind: Any) -> str:
    """Return Numba's name of a type, with the fields of named tuples, which that leaves out."""
    if isinstance(kind, BaseTuple):
        return f"{kind} {getattr(kind, 'fields', ())} {[describe_type(item) for item in kind]}"
    return str(kind)


def _remove_least_used(folder: Path) -> None:
    statuses = {path: path.stat() for path in folder.iterdir()}
    kept_bytes = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime, reverse=True):
        kept_bytes += statuses[path].st_size
        if kept_bytes > MOST_BYTES:
            path.unlink(missing_ok=True)
