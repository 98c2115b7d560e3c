"""Compiled functions: `@kernel` marks one, and `link` joins several into one cached loop.

Numba is imported at the first call, so importing a game costs nothing.
"""

import contextlib
import functools
import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_OWN_PACKAGES = ("games", "evo")
_CACHE_FOLDERS_KEPT = 8
_lock = threading.RLock()


class Kernel(Generic[P, R]):
    """A function that Numba compiles when Python or another kernel first calls it."""

    __qualname__: str

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function)
        self.function = function

    @functools.cached_property
    def compiled(self) -> Any:
        """Numba's dispatcher for the function."""
        import numba

        # Ours never allocate, so they go without the reference counts that a user's may need.
        counted = self.function.__module__.partition(".")[0] not in _OWN_PACKAGES
        return numba.njit(self.function, forceinline=True, _nrt=counted, **_OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this attribute to learn what a global name stands for."""
        return self.compiled._numba_type_

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self.compiled(*args, **kwargs)
        return result

    def __reduce__(self) -> str:
        # Numba keys a closure's cache by a pickle of its variables. A name is the same in every
        # process, where a pickled dispatcher is not.
        return self.__qualname__


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a function to be compiled by Numba. It may call other kernels."""
    return Kernel(function)


def link(factory: Callable[..., Callable[..., Any]], *parts: Any) -> Callable[..., Any]:
    """Return the function that `factory(*parts)` builds, compiled with its parts inlined.

    Parts are functions or constants. If a function among them is no kernel, the result stays
    plain Python. The built function must not allocate: it runs without reference counts.
    """
    if any(callable(part) and not isinstance(part, Kernel) for part in parts):
        return factory(*parts)
    with _lock:
        return _link_kernels(factory, parts)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kernel through the cache on disk, so that a new process need not compile it."""
    return link(_entry, function)(*arguments)


def _entry(function: Callable[..., Any]) -> Callable[..., Any]:
    def entry(*arguments: Any) -> Any:
        return function(*arguments)

    return entry


@functools.cache
def _link_kernels(factory: Callable[..., Any], parts: tuple[Any, ...]) -> Callable[..., Any]:
    import numba

    function = factory(*parts)
    names = [f"{p.__module__}.{p.__qualname__}" if callable(p) else repr(p) for p in parts]
    # Machine code is found by name, so each combination needs its own.
    function.__qualname__ = f"{factory.__name__}_{_digest(' '.join(names).encode())}"
    dispatcher: Any = numba.njit(function, _nrt=False, **_OPTIONS)

    packages = {part.__module__.partition(".")[0] for part in (factory, *parts) if callable(part)}
    # Edits to a user's kernels, or to what they import, would go unseen: those are not cached.
    if packages <= set(_OWN_PACKAGES):
        previous = numba.config.CACHE_DIR
        with contextlib.suppress(OSError, RuntimeError):  # No place to write: go without.
            numba.config.CACHE_DIR = str(_cache_folder(previous, numba.config.BOUNDSCHECK))
            dispatcher.enable_caching()
        numba.config.CACHE_DIR = previous
    return cast(Callable[..., Any], dispatcher)


@functools.cache
def _cache_folder(numba_folder: str, bounds_checked: int | None) -> Path:
    """Return a folder named after all our sources, since Numba misses an edit to a callee."""
    home = numba_folder or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    packages = [sys.modules[name] for name in _OWN_PACKAGES if name in sys.modules]
    sources = [path for p in packages for path in sorted(Path(p.__path__[0]).rglob("*.py"))]
    text = b"".join(path.read_bytes() for path in sources)
    folder = Path(home, "evo-games", "kernels", _digest(text + bytes([bool(bounds_checked)])))
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    by_use = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime, reverse=True)
    for old in by_use[_CACHE_FOLDERS_KEPT:]:
        shutil.rmtree(old, ignore_errors=True)
    return folder


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
