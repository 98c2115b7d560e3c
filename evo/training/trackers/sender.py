"""Sends a run's history to a tracker from a thread of its own, so that none can hold up a run."""

import contextlib
import logging
import math
import threading
from typing import Any

from evo.analysis.qd_scores import QD_METRICS
from evo.config.tree import Tree
from evo.store import files
from evo.store.checkpoint import Checkpoint
from evo.store.history import History
from evo.store.saved_run import SavedRun
from evo.training.listeners.base import Listener, Outcome
from evo.training.trackers.base import Cells, Tracker
from games.core.errors import InputError, shortened

KIND = "tracked run"
SEND_SECONDS = 2.0
PATIENCE_SECONDS = 120.0
"""How long the end of a run waits for a tracker."""
_PATIENCE_WHEN_STOPPED = 20.0


class Sender(Listener):
    """Sends what is new every few seconds.

    A marker file in the run's folder has the tracked run's id, and how much has been sent. So a
    resume goes on there, sends nothing twice, and makes up for what a failure has left out.
    """

    def __init__(self, tracker: Tracker, resumed: bool) -> None:
        self._tracker = tracker
        self._resumed = resumed
        self._marker_file = tracker.folder.path / f"{tracker.name}.json"
        self._history = History()
        self._figures: dict[str, float] | None = None
        self._ending = "stopped"
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._run, name="evo-tracker", daemon=True)

    def update(self, now: Checkpoint) -> None:
        self._history = now.history
        self._start()

    def finish(self, outcome: Outcome) -> None:
        found = {"test": outcome.test, "archive": outcome.archive}
        summary = {key: one.to_tree() for key, one in found.items() if one}
        self._send_result(outcome.final.history, summary)

    def catch_up(self, run: SavedRun) -> None:
        """Send a finished run, unless the tracker has it whole."""
        with contextlib.suppress(InputError):
            marker = files.read_json(self._marker_file, KIND)
            if marker.get("is_whole") and marker.get("generation") == len(run.history) - 1:
                return
        rows: Any = run.history.to_dict("records")
        self._send_result(History().extended(rows), run.summary or {})

    def fail(self, error: BaseException) -> None:
        self._ending = "failed" if isinstance(error, Exception) else "stopped"

    def close(self) -> None:
        self._is_over.set()
        if self._thread.is_alive():
            self._thread.join(
                PATIENCE_SECONDS if self._figures is not None else _PATIENCE_WHEN_STOPPED
            )
        if self._thread.is_alive():
            self._warn("it does not answer")

    def _send_result(self, history: History, summary: Tree) -> None:
        self._history, test = history, summary.get("test") or {}
        names = {"score": "test_score", "low": "test_score_low", "high": "test_score_high"}
        figures = {name: test.get(key) for key, name in names.items()}
        if corrected := summary.get("archive", {}).get("corrected"):
            figures |= {f"test_{name}": corrected[name] for name in QD_METRICS}
        self._figures = {name: value for name, value in figures.items() if value is not None}
        self._ending = "finished"
        self._start()

    def _start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def _run(self) -> None:
        try:
            self._send_all()
        except Exception as error:
            self._warn(shortened(f"{type(error).__name__}: {error}".splitlines()[0], 300))

    def _send_all(self) -> None:
        tracker = self._tracker
        goes_on = self._resumed and self._marker_file.exists() and not tracker.starts_afresh
        earlier = files.read_json(self._marker_file, KIND) if goes_on else {}
        place = tracker.open(earlier)
        marker: Tree = {"generation": 0, "columns": []}
        if place["id"] == earlier.get("id"):
            marker |= earlier
        marker |= place | {"is_whole": False}
        try:
            self._save(marker)
            self._send_rows(marker)
            while not self._is_over.wait(SEND_SECONDS):
                self._send_rows(marker)
            self._send_rows(marker)
            if self._figures is not None:
                tracker.log_result(Cells(len(self._history.lines) - 1, self._figures))
                self._save(marker | {"is_whole": True})
        finally:
            tracker.close(self._ending)

    def _send_rows(self, marker: Tree) -> None:
        """Send all that the marker does not have, and bring it up to date."""
        if rows := _rows_after(self._history, marker["generation"], marker["columns"]):
            self._tracker.log(rows)
            last = rows[-1]
            earlier = marker["columns"] if last.generation == marker["generation"] else []
            marker |= {"generation": last.generation, "columns": [*earlier, *last.values]}
            self._save(marker)

    def _save(self, marker: Tree) -> None:
        files.write_json(self._marker_file, files.stamp(KIND, marker))

    def _warn(self, reason: str) -> None:
        logging.getLogger("evo").warning(
            f"log={self._tracker.name} has failed ({reason}). The run does without it. "
            "A resume sends what it has missed."
        )


def _rows_after(history: History, first: int, sent: list[str]) -> list[Cells]:
    """Return the cells from the generation `first` on, without those of it that were `sent`."""
    rows = []
    for generation in range(first, len(history.lines)):
        left_out = {"generation", *(sent if generation == first else ())}
        row = history.row(generation).items()
        values = {
            name: value for name, value in row if name not in left_out and math.isfinite(value)
        }
        if values:
            rows.append(Cells(generation, values))
    return rows
