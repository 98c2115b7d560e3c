"""Compiled functions: `@kernel` marks one, and `link` joins several into one cached loop.

Numba is imported at the first call, so importing a game costs nothing.
"""

import contextlib
import functools
import inspect
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

from games.hashing import digest, is_own, own_sources

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CACHE_FOLDERS_KEPT = 8
_lock = threading.RLock()


class Kernel(Generic[P, R]):
    """A function that Numba compiles when Python or another kernel first calls it."""

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function)
        self.function = function

    @property
    def is_cached(self) -> bool:
        """Only ours are: an edit to a user's kernel, or to what it imports, would go unseen."""
        return is_own(self.function) and "<locals>" not in self.function.__qualname__

    @functools.cached_property
    def compiled(self) -> Any:
        """Numba's dispatcher for the function."""
        import numba

        # Ours never allocate, so they go without the reference counts that a user's may need.
        counted = not is_own(self.function)
        # Python calls a cached one through `link`. A wrapper would be a second copy to compile.
        own = {"_nrt": counted, "no_cpython_wrapper": self.is_cached}
        return numba.njit(self.function, forceinline=True, **own, **_OPTIONS)

    @functools.cached_property
    def _from_python(self) -> Callable[..., R]:
        return link(_entry, self) if self.is_cached else cast(Callable[..., R], self.compiled)

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this attribute to learn what a global name stands for."""
        return self.compiled._numba_type_

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if kwargs:
            return self._from_python(*inspect.signature(self.function).bind(*args, **kwargs).args)
        return self._from_python(*args)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Numba keys a closure's cache by a pickle of its variables. A name is the same in every
        # process, where a pickled dispatcher is not.
        return self.function.__qualname__ if self.is_cached else (Kernel, (self.function,))


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a function to be compiled by Numba. It may call other kernels."""
    return Kernel(function)


def is_plain(part: object) -> bool:
    """Whether this is a function that stays Python."""
    return callable(part) and not isinstance(part, Kernel)


def link(factory: Callable[..., Function], *parts: Any) -> Function:
    """Return the function that `factory(*parts)` builds, compiled with its parts inlined.

    Parts are functions or constants. If a function among them is no kernel, the result stays
    plain Python. The built function must not allocate: it runs without reference counts.
    """
    if any(map(is_plain, parts)):
        return factory(*parts)
    with _lock:
        return _link_kernels(factory, parts)


def _entry(function: Function) -> Function:
    def entry(*arguments: Any) -> Any:
        return function(*arguments)

    return entry


@functools.cache
def _link_kernels(factory: Function, parts: tuple[Any, ...]) -> Function:
    import numba

    function, kernels = factory(*parts), [part for part in parts if callable(part)]
    names = [
        f"{p.function.__module__}.{p.function.__qualname__}" if callable(p) else repr(p)
        for p in parts
    ]
    # Machine code is found by name, so each combination needs its own.
    function.__qualname__ = f"{factory.__name__}_{digest(' '.join(names))}"
    dispatcher: Any = numba.njit(function, _nrt=False, **_OPTIONS)

    if is_own(factory) and all(part.is_cached for part in kernels):
        previous = numba.config.CACHE_DIR
        with contextlib.suppress(OSError, RuntimeError):  # No place to write: go without.
            build = f"O{int(numba.config.OPT)}" + "-checked" * bool(numba.config.BOUNDSCHECK)
            numba.config.CACHE_DIR = str(_cache_folder(previous, build))
            dispatcher.enable_caching()
        numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


@functools.cache
def _cache_folder(numba_folder: str, build: str) -> Path:
    """Return a folder named after what Numba's own key misses: callees' sources, and flags."""
    home = numba_folder or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home, "evo-games", "kernels", f"{own_sources()}-{build}")
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    by_use = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime, reverse=True)
    for old in by_use[_CACHE_FOLDERS_KEPT:]:
        shutil.rmtree(old, ignore_errors=True)
    return folder
