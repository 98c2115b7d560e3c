"""What commands print as they go: lines, and the progress of episodes."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_EPISODE_LINE_SECONDS = 5
_MINUTE = 60
_HOUR = 3600


def say(text: str = "") -> None:
    """Print a line at once. A reader that has gone away, as `head` does, does not stop the work."""
    with contextlib.suppress(BrokenPipeError):
        print(text + "\n", end="", flush=True)


def _duration(seconds: float) -> str:
    if seconds >= 2 * _HOUR:
        return f"{seconds / _HOUR:,.1f} hours"
    if seconds >= 2 * _MINUTE:
        return f"{seconds / _MINUTE:.0f} minutes"
    return f"{max(seconds, 1):.0f} s"


@contextlib.contextmanager
def episode_display(
    total: int, steps_under_way: Callable[[], int] = lambda: 0
) -> Iterator[Callable[[int], None]]:
    """Show how many of `total` episodes are played, and the time left. Yields what counts them.

    One episode of a deep search can take minutes, so the steps of unfinished ones are shown too.
    """
    played = 0
    time_left: list[str] = []
    began = printed_at = time.monotonic()

    def notes_after(count: int) -> list[str]:
        nonlocal played, time_left
        if count:
            played += count
            seconds = (time.monotonic() - began) / played * (total - played)
            time_left = [f"about {_duration(seconds)} left"]
        steps = steps_under_way()
        return [*time_left, f"{steps:,} steps into the next"] if steps else time_left

    def print_line(count: int) -> None:
        nonlocal printed_at
        notes = notes_after(count)
        if played < total and time.monotonic() - printed_at >= _EPISODE_LINE_SECONDS:
            say("; ".join([f"Played {played:,} of {total:,} episodes", *notes]))
            printed_at = time.monotonic()

    if not sys.stdout.isatty():
        yield print_line
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = ("Playing", BarColumn(), MofNCompleteColumn(), "{task.description}")
    with Progress(*columns, transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda n: bar.update(task, advance=n, description="; ".join(notes_after(n)))
