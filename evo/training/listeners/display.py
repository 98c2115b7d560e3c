"""A run's progress: a panel on a terminal, a bar in a notebook, and plain lines elsewhere."""

import collections
import contextlib
import math
import sys
import time
from collections.abc import Iterator
from html import escape
from typing import Any

from evo.analysis.intervals import number
from evo.config.schema import Config
from evo.store.checkpoint import Checkpoint
from evo.terminal import say
from evo.training.listeners.base import Listener, Outcome
from evo.training.record import stopped_by
from games.jit.compiling import compile_notice

_LINE_SECONDS = 2
_REDRAW_SECONDS = 0.2
_ROWS_SHOWN = 8
_HEADINGS = ("generation", "mean score", "best score", "champion (val)", "steps/s", "seconds")


def speed_text(speed: float) -> str:
    """Return a number of steps a second in a form that shows it, however slow the game."""
    if speed >= 1e6:
        return f"{speed / 1e6:.2f} M"
    if speed >= 100:
        return f"{speed:,.0f}"
    return f"{speed:.3g}"


class _Rows(Listener):
    """Turns each generation into a row of text."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._steps_before = 0
        self._seconds_before = 0.0

    def row(self, now: Checkpoint) -> list[str]:
        """Return a cell for each heading. The speed is of the steps played since the last row."""
        played = now.steps - now.skipped_steps
        speed = (played - self._steps_before) / max(now.seconds - self._seconds_before, 1e-9)
        self._steps_before = played
        self._seconds_before = now.seconds
        last = now.history.row(-1)
        return [
            str(now.generations - 1),
            number(last["score_mean"]),
            number(last["score_best"]),
            number(now.champion.score if now.champion else math.nan),
            speed_text(speed),
            f"{now.seconds:.1f}",
        ]


class PlainLines(_Rows):
    """Prints the first and the last generation, and one every few seconds between."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._printed_at = -math.inf

    def update(self, now: Checkpoint) -> None:
        last = stopped_by(self.config, now) is not None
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
        spent = self.config.share_spent(now)
        self._bar.update(self._task, description="Evolving", total=1, completed=spent)

    def __rich__(self) -> object:
        from rich import box
        from rich.console import Group
        from rich.table import Table

        table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
        for heading in _HEADINGS:
            table.add_column(heading, justify="right", overflow="fold")
        for row in list(self._rows):
            table.add_row(*row)
        return Group(table, self._bar) if table.rows else self._bar


class NotebookBar(Listener):
    """One line of a cell's output, which is drawn again as the run goes. It needs no widgets."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._handle: Any = None
        self._drawn_at = 0.0
        self._share = 0.0
        self._words = ""

    def status(self, text: str) -> None:
        self._draw(text)

    def update(self, now: Checkpoint) -> None:
        self._note(now)
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self._draw("Evolving")

    def finish(self, outcome: Outcome) -> None:
        self._note(outcome.final)
        self._share = 1
        self._draw(f"Test score {outcome.test.estimate()}" if outcome.test else "Done")

    def fail(self, error: BaseException) -> None:
        self._draw("Stopped")

    def _note(self, now: Checkpoint) -> None:
        self._share = min(self._config.share_spent(now), 1)
        champion = number(now.champion.score) if now.champion else "none"
        self._words = f"; generation {now.generations - 1}, champion {champion} on validation"

    def _draw(self, state: str) -> None:
        from IPython.display import display

        text = state + self._words
        html = f'<progress value="{self._share:.3f}"></progress> {escape(text)}'
        forms = {"text/html": html, "text/plain": text}
        if self._handle:
            self._handle.update(forms, raw=True)
        else:
            self._handle = display(forms, raw=True, display_id=True)
        self._drawn_at = time.monotonic()


@contextlib.contextmanager
def run_display(config: Config) -> Iterator[Listener]:
    """Show a run's progress for the length of the block."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        yield NotebookBar(config)
        return
    if not sys.stdout.isatty():
        with compile_notice(say):
            yield PlainLines(config)
        return
    from rich.live import Live

    panel = LivePanel(config)
    with Live(panel, transient=True):  # type: ignore[arg-type]
        yield panel
