"""MLflow, wherever its own settings point."""

import itertools
import logging
import os
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from evo.analysis.groups import as_typed
from evo.config.tree import Tree, flatten
from evo.training.trackers.base import Cells, Tracker
from games.core.errors import InputError

_SQLITE = "sqlite:///"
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

            uri, run = _current_uri(), None
            if place:
                uri, run = _find_run(place["id"], place.get("store"))
            client = self._client = MlflowClient(uri)
            run = run or _new_run(client, self.title)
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
        return {"id": self._id, "store": uri if _path_of(uri) else None}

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


def _path_of(uri: str) -> Path | None:
    """Return the database or the folder that a tracking URI names, or None for a server."""
    if uri.startswith(_SQLITE):
        path = uri.removeprefix(_SQLITE).partition("?")[0]
        return Path(path if Path(path).exists() else unquote(path))
    if uri.startswith("file:"):
        from urllib.request import url2pathname  # It is slow to load.

        return Path(url2pathname(urlparse(uri).path))
    return None if "://" in uri or uri.startswith("databricks") else Path(uri)


def _current_uri() -> str:
    """Return MLflow's tracking URI, in a form that means the same from every folder."""
    import mlflow

    uri: str = mlflow.get_tracking_uri()
    path = _path_of(uri)
    if path is None or path.is_absolute():
        return uri
    if uri.startswith(_SQLITE):
        return f"{_SQLITE}{Path.cwd().as_posix()}/{uri.removeprefix(_SQLITE)}"
    return path.absolute().as_uri()


def _find_run(run_id: str, saved_uri: str | None) -> tuple[str, Any]:
    """Return the URI of the store that has a run, and the run, or None if that was deleted.

    It looks in the current store, and then in the saved one if that is local. It creates neither.
    """
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    uris = [_current_uri(), *([saved_uri] if saved_uri and _path_of(saved_uri) else [])]
    for uri in uris:
        if (path := _path_of(uri)) and not path.exists():
            continue
        client = MlflowClient(uri)
        try:
            run = client.get_run(run_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
        else:
            experiment = client.get_experiment(run.info.experiment_id)
            return uri, run if _is_active(run.info) and _is_active(experiment) else None
    raise InputError(
        f"its run {run_id} was not found. Set MLFLOW_TRACKING_URI to the store that has it, or "
        "delete mlflow.json in the run's folder to start another"
    )


def _new_run(client: Any, title: str) -> Any:
    """Start a run in the experiment that the user has chosen, or else in "evo"."""
    # `mlflow.set_experiment` sets the first of these variables.
    if number := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        name = client.get_experiment(number).name
    else:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "evo"
    return client.create_run(_experiment_named(client, name), run_name=title)


def _experiment_named(client: Any, name: str) -> Any:
    """Return an experiment's id. A deleted one keeps its name and takes no runs, so NAME-2 does."""
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    while (found := client.get_experiment_by_name(used := next(names))) and not _is_active(found):
        pass
    if used != name:
        logging.getLogger("evo").warning(
            f"MLflow's experiment {name} is deleted, so this run is logged to {used}."
        )
    return found.experiment_id if found else client.create_experiment(used)


def _is_active(entity: Any) -> bool:
    return bool(entity.lifecycle_stage == "active")
