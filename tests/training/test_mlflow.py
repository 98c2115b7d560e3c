"""Which MLflow store, experiment and run a run is logged to. All stores are local."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

import evo
from evo.training.trackers.mlflow import MLflow
from tests.support.runs import SMALL

pytestmark = pytest.mark.slow
KEYS = SMALL | {"generations": 3, "log": "mlflow"}


@pytest.fixture(autouse=True)
def mlflow(monkeypatch):
    """MLflow with its default store, and without its telemetry."""
    with mock.patch.dict(os.environ):
        for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
            del os.environ[name]
        os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true")
        import mlflow

        monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
        yield mlflow


def tracked(client, folder):
    """Return a run's experiment, the generations of its history, and those of its test score."""
    run = client.get_run(json.loads(Path(folder, "mlflow.json").read_text())["id"])
    assert "best.npz" in [one.path for one in client.list_artifacts(run.info.run_id)]
    steps = (
        sorted(one.step for one in client.get_metric_history(run.info.run_id, name))
        for name in ("score_mean", "test_score")
    )
    return client.get_experiment(run.info.experiment_id).name, *steps


def go_to(folder, monkeypatch):
    Path(folder).mkdir()
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("uri", [None, "sqlite:///mine.db"])
def test_a_resume_from_another_folder_goes_on_in_the_same_store(mlflow, monkeypatch, uri):
    if uri:
        os.environ["MLFLOW_TRACKING_URI"] = uri
    run = evo.train(**KEYS, out="run").path.absolute()
    client = mlflow.MlflowClient(uri and f"sqlite:///{Path('mine.db').absolute()}")
    go_to("elsewhere", monkeypatch)
    evo.train(resume=run, generations=5)
    assert list(Path().iterdir()) == []
    assert tracked(client, run) == ("evo", [0, 1, 2, 3, 4], [2, 4])


def test_a_store_that_is_not_found_is_not_made_and_no_server_is_taken_from_a_file(
    mlflow, monkeypatch, caplog, tmp_path
):
    run = evo.train(**KEYS, out="run").path.absolute()
    note = json.loads((run / "mlflow.json").read_text())
    (run / "mlflow.json").write_text(json.dumps(note | {"store": "unregistered://server"}))
    go_to("elsewhere", monkeypatch)
    evo.train(resume=run, generations=4)
    assert "was not found. Set MLFLOW_TRACKING_URI" in caplog.text
    assert list(Path().iterdir()) == []
    monkeypatch.chdir(tmp_path)
    evo.train(resume=run)
    assert tracked(mlflow.MlflowClient(), run) == ("evo", [0, 1, 2, 3], [2, 3])


def test_runs_are_tracked_after_their_experiment_is_deleted(mlflow):
    evo.train(**KEYS, out="first")
    client = mlflow.MlflowClient()
    client.delete_experiment(client.get_experiment_by_name("evo").experiment_id)
    evo.train(**KEYS, out="second")
    evo.train(resume="first", generations=4)
    assert tracked(client, "second") == ("evo-2", [0, 1, 2], [2])
    assert tracked(client, "first") == ("evo-2", [0, 1, 2, 3], [3])
    assert client.get_experiment_by_name("evo").lifecycle_stage == "deleted"


def test_the_users_choice_of_experiment_holds(mlflow):
    client = mlflow.MlflowClient()
    os.environ["MLFLOW_EXPERIMENT_ID"] = client.create_experiment("by id")
    evo.train(**KEYS, out="by id")
    del os.environ["MLFLOW_EXPERIMENT_ID"]
    os.environ["MLFLOW_EXPERIMENT_NAME"] = "by name"
    evo.train(**KEYS, out="by name")
    mlflow.set_experiment("by call")
    evo.train(**KEYS, out="by call")
    for name in ("by id", "by name", "by call"):
        assert tracked(client, name)[0] == name


def test_a_catch_up_logs_the_test_at_the_last_generation(mlflow):
    with mock.patch.object(MLflow, "log_result", side_effect=OSError):
        evo.train(**KEYS, out="run")
    evo.train(resume="run")
    assert tracked(mlflow.MlflowClient(), "run") == ("evo", [0, 1, 2], [2])
