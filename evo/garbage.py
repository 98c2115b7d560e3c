"""Keeps Python's garbage collector from searching, time and again, all that imports create."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Collect no garbage in a block that makes many lasting objects, as a large import does."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # Otherwise the program has frozen objects of its own.
            # This moves the new objects to the oldest generation, and looks at none of them.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
