"""What commands print as they go: lines, and the progress of episodes."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_EPISODE_LINE_SECONDS = 5


def say(text: str = "") -> None:
    """Print a line at once. A reader that has gone away, as `head` does, does not stop the work."""
    with contextlib.suppress(BrokenPipeError):
        print(text + "\n", end="", flush=True)


@contextlib.contextmanager
def episode_display(
    total: int, steps_under_way: Callable[[], int] = lambda: 0
) -> Iterator[Callable[[int], None]]:
    """Show how many of `total` episodes are played. Yields the function that counts them.

    One episode of a deep search can take minutes, so the steps of unfinished ones are shown too.
    """

    def note() -> str:
        steps = steps_under_way()
        return f"; {steps:,} steps into the next" if steps else ""

    if sys.stdout.isatty():
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, "{task.fields[note]}", transient=True) as bar:
            task = bar.add_task("Playing", total=total, note="")
            yield lambda count: bar.update(task, advance=count, note=note().removeprefix(";"))
        return
    played = 0
    printed_at = time.monotonic()

    def advance(count: int) -> None:
        nonlocal played, printed_at
        played += count
        if played < total and time.monotonic() - printed_at >= _EPISODE_LINE_SECONDS:
            say(f"Played {played:,} of {total:,} episodes{note()}")
            printed_at = time.monotonic()

    yield advance
