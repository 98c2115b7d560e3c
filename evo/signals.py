"""Ctrl-C and SIGTERM: treated alike, and held back while something must not be cut short."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RESEND_SECONDS = 0.05


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived."""


@contextlib.contextmanager
def stop_by_exception() -> Iterator[None]:
    """Make SIGTERM raise as Ctrl-C does, so that clean-up code runs for both."""

    def stop(number: int, frame: FrameType | None) -> None:
        raise Terminated if number == signal.SIGTERM else KeyboardInterrupt

    def resend_signal(lost: "sys.UnraisableHookArgs") -> None:
        """Send a stop signal again a moment later, if its exception was lost.

        Python drops an exception that is raised inside a callback, and Numba's compiler has some.
        """
        if isinstance(lost.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(lost.exc_value, Terminated) else signal.SIGINT
            threading.Timer(_RESEND_SECONDS, os.kill, (os.getpid(), number)).start()
        else:
            previous_hook(lost)

    previous_hook = sys.unraisablehook
    sys.unraisablehook = resend_signal
    try:
        with _handled_by(stop):
            yield
    finally:
        sys.unraisablehook = previous_hook


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back stop signals during the block. Then deliver the first to its usual handler."""
    arrived: list[int] = []
    try:
        with _handled_by(lambda number, frame: arrived.append(number)):
            yield
    finally:
        if arrived:
            signal.raise_signal(arrived[0])


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Give the stop signals to `handler` during the block.

    Only the main thread may set handlers, so in any other this does nothing.
    """
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            before[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, signal.SIG_DFL if previous is None else previous)
