"""Tells those who wait that Numba is compiling a kernel."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

NOTICE = "Compiling the game and its player. The result is kept, so later runs start sooner."

_waiting: list[Callable[[], None]] = []


@contextlib.contextmanager
def compile_notice(show: Callable[[str], None]) -> Iterator[None]:
    """Within the block, `show` NOTICE once, if this process has to compile a kernel."""

    @functools.cache
    def tell() -> None:
        show(NOTICE)

    _waiting.append(tell)
    try:
        yield
    finally:
        _waiting.remove(tell)


@functools.cache
def watch_compiler(module: str) -> None:
    """Have Numba report whenever it compiles a function of `module`. A cached one is not."""
    from numba.core import event

    class Watcher(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__ == module:
                for tell in list(_waiting):
                    tell()

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Watcher())
