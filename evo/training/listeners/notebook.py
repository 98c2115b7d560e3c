"""A run's progress as a bar in a notebook. It needs no widgets."""

import sys
import time
from html import escape
from typing import Any

from evo.analysis.intervals import number
from evo.config.schema import Config
from evo.store.checkpoint import Checkpoint
from evo.training.listeners.base import Listener, Outcome

_REDRAW_SECONDS = 0.2


def is_in_notebook() -> bool:
    """Return whether this program is the kernel of a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class NotebookBar(Listener):
    """One line of a cell's output, which is drawn again as the run goes."""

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
        self._share = min(self._config.share_spent(now.generations, now.seconds, now.steps), 1)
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
