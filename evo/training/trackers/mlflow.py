"""MLflow, wherever its own settings point: MLFLOW_TRACKING_URI and MLFLOW_EXPERIMENT_NAME."""

import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from evo.analysis.groups import as_typed
from evo.config.tree import flatten
from evo.training.trackers.base import Cells, Tracker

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
    _generation = 0

    def open(self, run_id: str | None) -> str:
        with _opening:
            from mlflow import MlflowClient
            from mlflow.entities import Param, RunTag

            client = self._client = MlflowClient()
            run = client.get_run(run_id) if run_id else self._new_run()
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
        return self._id

    def log(self, rows: Sequence[Cells]) -> None:
        from mlflow.entities import Metric

        now = int(1000 * time.time())
        self._generation = rows[-1].generation
        metrics = [
            Metric(_fit(name), value, now, generation)
            for generation, values in rows
            for name, value in values.items()
        ]
        for first in range(0, len(metrics), _MOST_METRICS):
            self._client.log_batch(self._id, metrics=metrics[first : first + _MOST_METRICS])

    def log_result(self, figures: Mapping[str, float]) -> None:
        self.log([Cells(self._generation, dict(figures))])
        for path in (self.folder.best, self.folder.config, self.folder.summary):
            self._client.log_artifact(self._id, str(path))

    def close(self, ending: str) -> None:
        self._client.set_terminated(self._id, _STATUSES[ending])

    def _new_run(self) -> Any:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "evo")
        found = self._client.get_experiment_by_name(name)
        experiment = found.experiment_id if found else self._client.create_experiment(name)
        return self._client.create_run(experiment, run_name=self.title)


def _fit(name: str) -> str:
    """Return a name with only the signs that MLflow allows."""
    return re.sub(r"[^\w. -]", "_", name)
