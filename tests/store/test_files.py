import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evo
from evo.store import files
from evo.store.checkpoint import load_checkpoint
from evo.store.history import History


@pytest.mark.parametrize("name", ["año 1/genome.npz", "genome.json"])
def test_a_genome_survives_saving(small_run, name):
    small_run.best.save(name)
    loaded = evo.load(name)
    assert loaded.genome.tobytes() == small_run.best.genome.tobytes()
    assert loaded.meta == small_run.best.meta


@pytest.mark.parametrize(
    ("meta", "genome", "words"),
    [
        ({"format": 99}, None, "Upgrade"),
        ({"kind": "checkpoint"}, None, "is a checkpoint file"),
        ({"kind": None}, None, "not a file of this project"),
        ({"game": {"name": "chequers"}}, None, "game=chequers is not known"),
        ({"game": {"name": "snake", "size": 999}}, None, "game.size=999"),
        ({"test": 5}, None, "damaged"),
        ({}, np.zeros(5), r"shape \(623,\), got \(5,\)"),
        ({}, np.full(623, np.nan), "NaN"),
        ({}, np.array([None], object), "damaged"),
    ],
)
def test_foreign_and_damaged_genomes_are_refused(small_run, meta, genome, words):
    genome = small_run.best.genome if genome is None else genome
    np.savez("bad.npz", genome=genome, meta=json.dumps(small_run.best.meta | meta))
    with pytest.raises(evo.InputError, match=rf"bad\.npz.*{words}"):
        evo.load("bad.npz")


@pytest.mark.parametrize(
    ("name", "load"), [("best.npz", evo.load), ("checkpoint.npz", load_checkpoint)]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.floats(0, 0.999), truncate=st.booleans())
def test_damage_is_reported_or_harmless(small_run, name, load, place, truncate):
    data = bytearray((small_run.path / name).read_bytes())
    index = int(place * len(data))
    data[index] ^= 0xFF
    Path("hurt.npz").write_bytes(data[:index] if truncate else data)
    try:
        load(Path("hurt.npz")).save(Path("again.npz"))
    except evo.InputError as error:
        assert "hurt.npz" in str(error)
    else:
        assert Path("again.npz").read_bytes() == (small_run.path / name).read_bytes()


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    files.write_text(Path("file"), "old")
    with pytest.raises(evo.InputError, match="No space"), files.replacing(Path("file")) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_history_takes_new_columns_and_gaps():
    history = History().extended([{"a": 1, "b": np.nan}, {"a": 2.5}]).amended([{"c": 1e15}])
    assert history.to_csv() == "a,b,c\n1,,\n2.5,,1000000000000000\n"
    assert History.from_csv(history.to_csv()) == history
