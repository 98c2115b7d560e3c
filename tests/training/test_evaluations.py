"""The limit `evaluations`, and its column of the history."""

import numpy as np
import pytest

import evo
from evo.store import files
from evo.store.migrate import counted_evaluations
from tests.support.runs import SMALL, outcome

KEYS = SMALL | {"pop": 20}
GROWING = {"schedule.episodes": "1 + generation"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"evaluations": 180}, [60, 120, 180]),
        ({"evaluations": 121}, [60, 120, 180]),
        ({"evaluations": 100, **GROWING}, [20, 60, 120]),
        ({"evaluations": 300, "islands": 2}, [120, 240, 360]),
        (
            {"evaluations": 500, "islands": 2, "schedule.episodes": "9 if generation else 1"},
            [40, 400, 760],
        ),
        ({"evaluations": 100, "schedule.episodes": "1 if evaluations < 40 else 4"}, [20, 40, 120]),
    ],
)
def test_a_run_ends_with_the_generation_that_reaches_the_limit(tmp_path, keys, expected):
    run = evo.train(**KEYS | keys, out=tmp_path)
    assert run.history.evaluations.tolist() == expected
    assert run.summary["stopped_by"] == "evaluations"
    assert run.summary["totals"]["evaluations"] == run.summary["evaluations"] == expected[-1]
    assert run.summary["limits"]["evaluations"] == keys["evaluations"]
    assert (run.config["generations"], run.config["evaluations"]) == (3, None)


def test_a_race_counts_the_episodes_that_were_played(tmp_path):
    keys = KEYS | {"race": True, "episodes": 8, "islands": 2, "stop": "evaluations >= 600"}
    history = evo.train(**keys, out=tmp_path).history
    assert history.evaluations.tolist() == history.episodes_played.cumsum().tolist()
    assert history.evaluations.iloc[-2] < 600 <= history.evaluations.iloc[-1]


def test_a_run_stored_without_the_column_gains_it_and_resumes(tmp_path):
    whole = evo.train(**KEYS | GROWING, evaluations=200, out=tmp_path / "whole")
    old = evo.train(**KEYS | GROWING, generations=2, out=tmp_path / "old")
    meta, arrays = files.read_archive(old.path / "checkpoint.npz", "checkpoint")
    stored = [line.split(",") for line in arrays["history"].tobytes().decode().splitlines()]
    text = "".join(",".join(cells[:3] + cells[4:]) + "\n" for cells in stored)
    (old.path / "history.csv").write_text(text)
    del meta["config"]["evaluations"]
    arrays["history"] = np.frombuffer(text.encode(), np.uint8)
    files.write_archive(old.path / "checkpoint.npz", meta, arrays)

    assert evo.Run(old.path).history.evaluations.tolist() == [20, 60]
    evo.train(resume=old.path, evaluations=200)
    assert outcome(old.path) == outcome(whole.path)


def test_the_column_is_empty_where_it_cannot_be_known():
    config = {"pop": 10, "episodes": 3, "islands": 2}
    gap = {"generation": [0, 1, 3], "episodes_played": [5, 6, 7]}
    assert counted_evaluations(gap, config).tolist() == [60, 120, 240]
    np.testing.assert_equal(counted_evaluations(gap, config | {"race": True}), [5, 11, np.nan])
    assert np.isnan(counted_evaluations(gap, {})).all()
