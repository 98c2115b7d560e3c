"""MLflow, wherever its own settings point."""

import re
import threading
import time
from collections.abc import Sequence
from typing import Any

from evo.analysis.groups import as_typed
from evo.config.tree import Tree, flatten
from evo.training.trackers.base import Cells, Tracker
from evo.training.trackers.mlflow_store import current_uri, find_run, new_run, path_of

_STATUSES = {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
# MLflow's limits.
_MOST_METRICS = 1000
_MOST_PARAMS = 100
_LONGEST_VALUE = 500

_opening = threading.Lock()
"""The jobs of a sweep would otherwise all create the same database and experiment at once."""


class MLflow(Tracker):
    """It uses a client of its own, so a run that the program has open is left alone."""

    name = "mlflow"
    _client: Any
    _id: str

    def open(self, place: Tree) -> Tree:
        with _opening:
            from mlflow import MlflowClient
            from mlflow.entities import Param, RunTag

            uri, run = find_run(place["id"], place.get("store")) if place else (current_uri(), None)
            client = self._client = MlflowClient(uri)
            run = run or new_run(client, self.title)
        self._id = run.info.run_id
        client.update_run(self._id, status="RUNNING")

        settings = flatten(self.config.to_tree()).items()
        texts = {_fit(key): as_typed(value)[:_LONGEST_VALUE] for key, value in settings}
        # A parameter can never change, so the new limits of a resume become tags.
        known = run.data.params
        params = [Param(key, text) for key, text in texts.items() if key not in known]
        tags = [RunTag(key, text) for key, text in texts.items() if known.get(key, text) != text]
        for first in range(0, len(params), _MOST_PARAMS):
            client.log_batch(self._id, params=params[first : first + _MOST_PARAMS])
        client.log_batch(self._id, tags=tags)
        # A server's address is not saved: it may hold a password, and a file must not choose it.
        return {"id": self._id, "store": uri if path_of(uri) else None}

    def log(self, rows: Sequence[Cells]) -> None:
        from mlflow.entities import Metric

        now = int(1000 * time.time())
        metrics = [
            Metric(_fit(name), value, now, generation)
            for generation, values in rows
            for name, value in values.items()
        ]
        for first in range(0, len(metrics), _MOST_METRICS):
            self._client.log_batch(self._id, metrics=metrics[first : first + _MOST_METRICS])

    def log_result(self, figures: Cells) -> None:
        self.log([figures])
        for path in (self.folder.best, self.folder.config, self.folder.summary):
            self._client.log_artifact(self._id, str(path))

    def close(self, ending: str) -> None:
        self._client.set_terminated(self._id, _STATUSES[ending])


def _fit(name: str) -> str:
    """Return a name with only the signs that MLflow allows."""
    return re.sub(r"[^\w. -]", "_", name)
