"""Progress: a live panel on a terminal, and plain lines anywhere else."""

import collections
import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator

from evo.analysis.intervals import number
from evo.config.schema import Config
from evo.store.checkpoint import Checkpoint
from evo.training.session import Listener

_LINE_SECONDS, _EPISODE_LINE_SECONDS = 2, 5
_ROWS_SHOWN = 8
_HEADINGS = ("generation", "mean score", "best score", "champion (val)", "M steps/s", "seconds")


class _Rows(Listener):
    """Turns each generation into a row of text."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._before = (0, 0.0)

    def row(self, now: Checkpoint) -> list[str]:
        (steps, seconds), self._before = self._before, (now.steps, now.seconds)
        last, champion = now.history.row(-1), now.champion.score if now.champion else math.nan
        speed = (now.steps - steps) / max(now.seconds - seconds, 1e-9) / 1e6
        scores = map(number, (last["score_mean"], last["score_best"], champion))
        return [str(now.generations - 1), *scores, f"{speed:.2f}", f"{now.seconds:.1f}"]


class PlainLines(_Rows):
    """Prints the first and the last generation, and one every few seconds between."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._printed_at = -math.inf

    def update(self, now: Checkpoint) -> None:
        last = self.config.is_spent(now.generations, now.seconds, now.steps)
        if last or time.monotonic() - self._printed_at >= _LINE_SECONDS:
            cells = zip(_HEADINGS, self.row(now), strict=True)
            say("  ".join(f"{heading} {cell}" for heading, cell in cells))
            self._printed_at = time.monotonic()


class LivePanel(_Rows):
    """Shows the latest generations above a progress bar."""

    def __init__(self, config: Config) -> None:
        from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn

        super().__init__(config)
        self._rows: collections.deque[list[str]] = collections.deque(maxlen=_ROWS_SHOWN)
        self._bar = Progress(
            SpinnerColumn(), "{task.description}", BarColumn(), TaskProgressColumn()
        )
        self._task = self._bar.add_task("", total=None)

    def status(self, text: str) -> None:
        self._bar.update(self._task, description=text)

    def update(self, now: Checkpoint) -> None:
        self._rows.append(self.row(now))
        spent = self.config.share_spent(now.generations, now.seconds, now.steps)
        self._bar.update(self._task, description="Evolving", total=1, completed=spent)

    def __rich__(self) -> object:
        from rich import box
        from rich.console import Group
        from rich.table import Column, Table

        table = Table(
            *(Column(heading, justify="right", overflow="fold") for heading in _HEADINGS),
            box=box.SIMPLE_HEAD,
            collapse_padding=True,
        )
        for row in list(self._rows):
            table.add_row(*row)
        return Group(table, self._bar) if table.rows else self._bar


@contextlib.contextmanager
def run_display(config: Config) -> Iterator[Listener]:
    """Show a run's progress for the length of the block."""
    if not sys.stdout.isatty():
        yield PlainLines(config)
        return
    from rich.live import Live

    panel = LivePanel(config)
    with Live(panel, transient=True):  # type: ignore[arg-type]
        yield panel


@contextlib.contextmanager
def episode_display(
    total: int, steps_under_way: Callable[[], int] = int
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
    played, printed_at = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal played, printed_at
        played += count
        if played < total and time.monotonic() - printed_at >= _EPISODE_LINE_SECONDS:
            say(f"Played {played:,} of {total:,} episodes{note()}")
            printed_at = time.monotonic()

    yield advance


def say(text: str = "") -> None:
    """Print a line at once. A reader that has gone away, as `head` does, does not stop the work."""
    with contextlib.suppress(BrokenPipeError):
        print(text + "\n", end="", flush=True)
