"""`log=`, read back offline by each tracker's own client."""

import json
import struct
import threading
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.training.trackers import sender
from evo.training.trackers.tensorboard import TensorBoard
from tests.support.runs import SMALL, outcome, python

OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_TRACKING_URI": "sqlite:///tracked.db",
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    **{f"WANDB_{kind}_DIR": "wandb home" for kind in ("CACHE", "CONFIG", "DATA")},
}
BROKEN_AND_RESUMED = f"""
import os, evo
for generation in evo.iterate(**{SMALL}, generations=6, log=[TRACKER], out="run"):
    if generation.index == 2:
        break
os.environ["WANDB_PROJECT"] = "another"
evo.train(resume="run", generations=8)
"""
READ_MLFLOW = """
import json, mlflow
client = mlflow.MlflowClient()
(run,) = client.search_runs([client.get_experiment_by_name("evo").experiment_id])
found = {
    name: sorted((one.step, one.value) for one in client.get_metric_history(run.info.run_id, name))
    for name in run.data.metrics
}
best = client.download_artifacts(run.info.run_id, "best.npz", ".")
json.dump([found, run.data.params, run.data.tags, run.info.status, best], open("read.json", "w"))
"""


def cells_of(run, column):
    return run.history[["generation", column]].dropna().to_numpy()


@pytest.mark.slow
def test_mlflow_has_one_run_with_the_config_the_history_and_the_champion():
    python("-c", f"TRACKER = 'mlflow'{BROKEN_AND_RESUMED}{READ_MLFLOW}", **OFFLINE)
    metrics, params, tags, status, best = json.loads(Path("read.json").read_text())
    run = evo.Run("run")
    for column in run.history.columns.drop("generation"):
        assert np.array(metrics[column]) == pytest.approx(cells_of(run, column)), column
    assert metrics["test_score"] == [[7, run.summary["test"]["score"]]]
    assert (params["game.size"], params["generations"], tags["generations"]) == ("8", "6", "8")
    assert status == "FINISHED"
    assert Path(best).read_bytes() == Path("run/best.npz").read_bytes()


def records_in(path):
    """Yield the records of a W&B run. They lie in blocks of 32 KB, as in a LevelDB log."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, place, parts = path.read_bytes(), 7, b""
    while place + 7 <= len(data):
        _, length, kind = struct.unpack_from("<IHB", data, place)
        parts += data[place + 7 : place + 7 + length]
        place += 7 + length
        place += -place % 32768 if -place % 32768 < 7 else 0
        if kind in (1, 4):  # A whole record, or the last part of one.
            yield Record.FromString(parts)
            parts = b""


def as_dict(items):
    return {one.key or ".".join(one.nested_key): json.loads(one.value_json) for one in items}


@pytest.mark.slow
def test_wandb_has_one_run_with_the_config_the_history_and_the_champion():
    python("-c", f"TRACKER = 'wandb'{BROKEN_AND_RESUMED}", **OFFLINE)
    run = evo.Run("run")
    sittings = sorted(run.path.glob("wandb/offline-*/*.wandb"), key=lambda one: one.stat().st_mtime)
    records = [record for path in sittings for record in records_in(path)]
    assert len(sittings) == 2
    starts = [one.run for one in records if one.HasField("run")]
    assert len({(one.project, one.run_id) for one in starts}) == 1
    assert (starts[0].resume, starts[-1].resume) == (False, True)  # So `wandb sync` joins them.
    rows = [as_dict(one.history.item) for one in records if one.HasField("history")]
    for column in run.history.columns.drop("generation"):
        found = [(row["generation"], row[column]) for row in rows if column in row]
        assert np.array(found) == pytest.approx(cells_of(run, column)), column
    config = as_dict(item for one in records for item in one.config.update)
    assert (config["game"]["size"], config["generations"]) == (8, 8)
    summary = as_dict(item for one in records for item in one.summary.update)
    assert summary["test_score"] == run.summary["test"]["score"]
    (artifact,) = [one.artifact for one in records if one.artifact.type == "model"]
    (entry,) = artifact.manifest.contents
    assert Path(entry.local_path).read_bytes() == Path("run/best.npz").read_bytes()


def test_a_tracker_that_fails_or_hangs_ends_no_training(monkeypatch, caplog):
    expected = outcome(evo.train(**SMALL, generations=3))
    monkeypatch.setattr(TensorBoard, "log", lambda *_: 1 / 0)
    assert outcome(evo.train(**SMALL, generations=3, log="tensorboard", out="run")) == expected
    assert "log=tensorboard has failed (ZeroDivisionError" in caplog.text

    sent = []
    monkeypatch.setattr(TensorBoard, "log", lambda _, rows: sent.extend(rows))
    for _ in range(2):  # The finished run is caught up on, once.
        evo.train(resume="run")
        assert [(row.generation, "test_score" in row.values) for row in sent][:3] == [
            (generation, False) for generation in range(3)
        ]
        assert len(sent) == 4

    released = threading.Event()
    monkeypatch.setattr(sender, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(TensorBoard, "open", lambda *_: released.wait() and 1 / 0)
    assert outcome(evo.train(**SMALL, generations=3, log="tensorboard")) == expected
    assert "it does not answer" in caplog.text
    released.set()


def test_tensorboard_replaces_its_own_events_and_no_others():
    from tensorboardX import SummaryWriter

    evo.train(**SMALL, generations=1, log="tensorboard", out="run")
    with SummaryWriter("run/tensorboard", filename_suffix=".mine") as writer:
        writer.add_text("config", "mine")
    (ours,) = set(Path("run/tensorboard").glob("events*")) - set(Path().rglob("*.mine"))
    ours.rename(f"{ours}.earlier")
    evo.train(resume="run", generations=2)
    names = [path.name for path in Path("run/tensorboard").glob("events*")]
    assert sorted(name.endswith(".mine") for name in names) == [False, True]
    assert not any(name.endswith(".earlier") for name in names)


def test_a_missing_tracker_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setattr("games.core.errors.find_spec", lambda name: None)
    with pytest.raises(evo.InputError, match=r"log=wandb needs wandb. Run: pip install wandb"):
        evo.train(**SMALL, log=["wandb"])
