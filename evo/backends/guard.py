"""Runs a user's code in a watched thread, and abandons it if it hangs."""

import contextlib
import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue

_POLL_SECONDS = 0.1
_LONGEST_GAP_SECONDS = 1  # After a longer gap, the whole process may have been stopped or asleep.

_Call = tuple[Callable[[], None], Future[None]]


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
    thread = GuardedThread(at_end=lambda: None)
    try:
        thread.run(work, remaining, timeout)
    finally:
        thread.end(patience=0)


class GuardedThread:
    """A thread that runs guarded calls one after another. It starts at the first.

    Args:
        at_end: The last thing that the thread does, also if it was given up.
    """

    def __init__(self, at_end: Callable[[], None]) -> None:
        self._at_end = at_end
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._ending: list[threading.Thread] = []

    def run(self, work: Callable[[], None], remaining: Callable[[], int], timeout: float) -> None:
        """As `run_guarded`, for one caller at a time. After a hang, the next has a new thread."""
        least_left = remaining()
        stalled_seconds = 0.0
        polled_at = time.monotonic()
        outcome: Future[None] = Future()
        thread = self._submit((work, outcome))
        while not wait([outcome], _POLL_SECONDS).done:
            stalled_seconds += min(time.monotonic() - polled_at, _LONGEST_GAP_SECONDS)
            polled_at = time.monotonic()
            if (left := remaining()) < least_left:
                least_left = left
                stalled_seconds = 0
            elif stalled_seconds > timeout and (stack := _abandon(thread)):
                self.end(patience=0)
                raise HangError(stack)
        outcome.result()

    def end(self, patience: float) -> None:
        """Have the thread end after its work, and wait for that for up to `patience` seconds."""
        with self._lock:
            if self._thread:
                self._calls.put(None)
                self._ending.append(self._thread)
                self._thread = None
            deadline = time.monotonic() + patience
            while patience and self._ending:
                self._ending.pop().join(max(deadline - time.monotonic(), 0))

    def _submit(self, call: _Call) -> threading.Thread:
        with self._lock:
            if self._thread is None:
                self._calls = SimpleQueue()
                self._thread = threading.Thread(
                    target=self._serve, args=[self._calls], name="evo-guarded", daemon=True
                )
                self._thread.start()
            self._calls.put(call)
            return self._thread

    def _serve(self, calls: SimpleQueue[_Call | None]) -> None:
        with contextlib.suppress(Abandoned):  # It may arrive just after the work has ended.
            while call := calls.get():
                work, outcome = call
                try:
                    work()
                except BaseException as error:
                    outcome.set_exception(error)
                else:
                    outcome.set_result(None)
        self._at_end()


def _abandon(thread: threading.Thread) -> traceback.StackSummary | None:
    """Tell a thread to end, and return where it was. Return None if it has just ended."""
    frame = sys._current_frames().get(thread.ident or 0)
    if frame is None:
        return None
    stack = traceback.extract_stack(frame)
    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(Abandoned))
    return stack
