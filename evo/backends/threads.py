"""Threads that wait for work. Unlike a `ThreadPoolExecutor`'s, they never keep a program alive."""

import functools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

_idle: list[SimpleQueue[Callable[[], object]]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def in_background(work: Callable[[], object]) -> None:
    """Have an idle thread, or else a new one, call a function that raises nothing."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="evo-worker", daemon=True).start()
    inbox.put(work)


def _serve(inbox: SimpleQueue[Callable[[], object]]) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)


def in_threads(count: int, work: Callable[[int], None]) -> None:
    """Call `work` with each number below `count`, all at once. Raise whatever that raises."""
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def attempt(number: int) -> None:
        try:
            work(number)
        except BaseException as error:
            outcomes.put(error)
        else:
            outcomes.put(None)

    for number in range(1, count):
        in_background(functools.partial(attempt, number))
    attempt(0)
    for error in [outcomes.get() for _ in range(count)]:
        if error is not None:
            raise error
