"""Finds the store, the experiment and the run that MLflow is to log to."""

import itertools
import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

from games.core.errors import InputError

_SQLITE = "sqlite:///"


def path_of(uri: str) -> Path | None:
    """Return the database or the folder that a tracking URI names, or None for a server."""
    if uri.startswith(_SQLITE):
        path = uri.removeprefix(_SQLITE).partition("?")[0]
        return Path(path if Path(path).exists() else unquote(path))
    if uri.startswith("file:"):
        return Path(url2pathname(urlparse(uri).path))
    return None if "://" in uri or uri.startswith("databricks") else Path(uri)


def current_uri() -> str:
    """Return MLflow's tracking URI, in a form that means the same from every folder."""
    import mlflow

    uri: str = mlflow.get_tracking_uri()
    path = path_of(uri)
    if path is None or path.is_absolute():
        return uri
    if uri.startswith(_SQLITE):
        return f"{_SQLITE}{Path.cwd().as_posix()}/{uri.removeprefix(_SQLITE)}"
    return path.absolute().as_uri()


def find_run(run_id: str, saved_uri: str | None) -> tuple[str, Any]:
    """Return the URI of the store that has a run, and the run, or None if that was deleted.

    It looks in the current store, and then in the saved one if that is local. It creates neither.
    """
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    uris = [current_uri(), *([saved_uri] if saved_uri and path_of(saved_uri) else [])]
    for uri in uris:
        if (path := path_of(uri)) and not path.exists():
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


def new_run(client: Any, title: str) -> Any:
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
