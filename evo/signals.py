"""Ctrl-C and SIGTERM: treated alike, and held back while something must not be cut short."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived."""


@contextlib.contextmanager
def stop_by_exception() -> Iterator[None]:
    """Make SIGTERM raise as Ctrl-C does, so that clean-up code runs for both."""

    def stop(number: int, frame: FrameType | None) -> None:
        raise Terminated if number == signal.SIGTERM else KeyboardInterrupt

    def raise_again(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a callback, such as Numba's compiler has."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(lost.exc_value, Terminated) else signal.SIGINT
            threading.Timer(0.05, os.kill, (os.getpid(), number)).start()
        else:
            report(lost)

    report, sys.unraisablehook = sys.unraisablehook, raise_again
    try:
        with _handled_by(stop):
            yield
    finally:
        sys.unraisablehook = report


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Deliver stop signals only after the block, to the handlers from before it."""
    arrived: list[int] = []
    try:
        with _handled_by(lambda number, frame: arrived.append(number)):
            yield
    finally:
        if arrived:
            signal.raise_signal(arrived[0])


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in _STOP_SIGNALS if in_main_thread}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, signal.SIG_DFL if previous is None else previous)
