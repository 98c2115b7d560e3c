"""Closes an environment once, in the thread that made it."""

import logging
import threading
import weakref
from typing import Any


class Closer:
    """Closes an environment when told to, or else when it is itself dropped.

    A copy of it closes nothing, because a copy of an environment may share the original's handles.
    """

    def __init__(self, environment: Any) -> None:
        self.close = weakref.finalize(self, _close, environment, threading.current_thread())


def _close(environment: Any, maker: threading.Thread) -> None:
    if threading.current_thread() is not maker:
        return
    try:
        environment.close()
    except Exception as error:  # It must not cost a run its results, or hide an earlier error.
        logging.getLogger("evo").warning(f"The environment's `close` raised {error!r}.")
