"""Runs code that is not ours, and gives it up if it hangs."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable

_LOOK_SECONDS = 0.1


class HangError(Exception):
    """Guarded work has made no progress for too long."""

    def __init__(self, stack: traceback.StackSummary) -> None:
        super().__init__("The work has made no progress.")
        self.stack = stack
        """Where Python was in it."""


class Abandoned(BaseException):
    """Ends a thread that hangs in Python. Guarded work must let it pass."""


def run_guarded(work: Callable[[], None], remaining: Callable[[], int], timeout: float) -> None:
    """Do `work` in a thread of its own, and raise whatever it raises.

    `remaining` says how much is left to do. Raise HangError if that has not fallen for `timeout`
    seconds. Compiled code cannot be stopped, so its thread is then left behind.
    """
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    least_left = remaining()
    progress_at = time.monotonic()
    thread = threading.Thread(target=attempt, name="evo-guarded", daemon=True)
    thread.start()
    thread.join(_LOOK_SECONDS)
    while thread.is_alive():
        if (left := remaining()) < least_left:
            least_left = left
            progress_at = time.monotonic()
        elif time.monotonic() - progress_at > timeout and (stack := _abandon(thread)):
            raise HangError(stack)
        thread.join(_LOOK_SECONDS)
    if errors:
        raise errors[0]


def _abandon(thread: threading.Thread) -> traceback.StackSummary | None:
    """Tell a thread to end, and return where it was. Return None if it has just ended."""
    frame = sys._current_frames().get(thread.ident or 0)
    if frame is None:
        return None
    stack = traceback.extract_stack(frame)
    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(Abandoned))
    return stack
