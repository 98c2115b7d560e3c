"""Ctrl-C and SIGTERM: treated alike, and held back while something must not be cut short."""

import contextlib
import gc
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RESEND_SECONDS = 0.05
_STDERR = 2
_OUR_MODULE = re.compile(r"(-[a-zA-Z]*m)?evo(\.\w+)?")  # Python also takes `-mevo.run`.


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived."""


def guard_start_of_command() -> None:
    """If Python is starting one of our commands, have Ctrl-C end it at once, with no traceback.

    Nothing needs cleaning up until `stop_by_exception` takes over. Any other program that imports
    evo keeps its own handling of Ctrl-C.
    """
    if sys.argv[:1] != ["-m"]:  # It is that only while Python imports the module's package.
        return
    module = sys.orig_argv[-len(sys.argv)]
    if _OUR_MODULE.fullmatch(module):
        signal.signal(signal.SIGINT, _exit_at_once)
        gc.disable()  # Imports leave little garbage. `command.leave` turns it on again.


def _exit_at_once(number: int, frame: FrameType | None) -> None:
    """End the process. An exception would not do, as libraries catch those while they load."""
    with contextlib.suppress(OSError):
        os.write(_STDERR, b"Stopped.\n")
    os._exit(128 + number)


@contextlib.contextmanager
def stop_by_exception() -> Iterator[None]:
    """Make SIGTERM raise as Ctrl-C does, so that clean-up code runs for both.

    A library that is stopped as it loads may raise an error of its own instead, such as
    ImportError. That error leaves the block as the stop that caused it.
    """
    stops: list[type[KeyboardInterrupt]] = []

    def stop(number: int, frame: FrameType | None) -> None:
        stops.append(Terminated if number == signal.SIGTERM else KeyboardInterrupt)
        raise stops[-1]

    def resend_signal(lost: "sys.UnraisableHookArgs") -> None:
        """Send a stop signal again a moment later, if its exception was lost.

        Python drops an exception that is raised inside a callback, and Numba's compiler has some.
        """
        if isinstance(lost.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(lost.exc_value, Terminated) else signal.SIGINT
            threading.Timer(_RESEND_SECONDS, _signal_main_thread, (number,)).start()
        else:
            previous_hook(lost)

    previous_hook = sys.unraisablehook
    sys.unraisablehook = resend_signal
    try:
        with _handled_by(stop):
            yield
    except Exception as error:
        if not stops:
            raise
        stopped = stops[0]()
        for note in getattr(error, "__notes__", ()):
            stopped.add_note(note)
        raise stopped from error
    finally:
        sys.unraisablehook = previous_hook


def _signal_main_thread(number: int) -> None:
    """Send a signal so that it wakes the main thread, if that is waiting for something."""
    if sys.platform == "win32":  # There, a signal in any thread does.
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)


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
