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


class _EpisodeCount:
    """How many episodes are played, and how long the others will take at that pace."""

    def __init__(self, total: int, steps_under_way: Callable[[], int]) -> None:
        self.played = 0
        self._total = total
        self._steps_under_way = steps_under_way
        self._began = time.monotonic()
        self._seconds_left: float | None = None

    def add(self, count: int) -> None:
        """Count episodes that have just ended."""
        if count:
            self.played += count
            seconds_each = (time.monotonic() - self._began) / self.played
            self._seconds_left = seconds_each * (self._total - self.played)

    def notes(self) -> list[str]:
        """Return the time left and the steps of unfinished episodes, as far as they are known."""
        notes = []
        if self._seconds_left is not None:
            notes.append(f"about {_duration(self._seconds_left)} left")
        if steps := self._steps_under_way():
            notes.append(f"{steps:,} steps into the next")
        return notes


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
    episodes = _EpisodeCount(total, steps_under_way)
    if sys.stdout.isatty():
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        with Progress(
            "Playing", BarColumn(), MofNCompleteColumn(), "{task.description}", transient=True
        ) as bar:
            task = bar.add_task("", total=total)

            def advance_bar(count: int) -> None:
                episodes.add(count)
                bar.update(task, advance=count, description="; ".join(episodes.notes()))

            yield advance_bar
        return
    printed_at = time.monotonic()

    def advance(count: int) -> None:
        nonlocal printed_at
        episodes.add(count)
        if episodes.played < total and time.monotonic() - printed_at >= _EPISODE_LINE_SECONDS:
            say("; ".join([f"Played {episodes.played:,} of {total:,} episodes", *episodes.notes()]))
            printed_at = time.monotonic()

    yield advance
