import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evo
from tests.support.runs import ROOT


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("files_that_fit", range(5))
def test_resuming_a_finished_run_on_a_full_disk_changes_nothing(
    small_run, monkeypatch, files_that_fit
):
    shutil.copytree(small_run.path, "run")
    before = contents("run")
    written = []

    def fill_up(descriptor):
        if len(written) == files_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(descriptor)

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(evo.InputError, match=r"^run/\w[\w/]*\.\w+ cannot be written: No space"):
        evo.train(resume="run", generations=9)
    assert contents("run") == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs /dev/full.")
def test_output_to_a_full_disk_fails_the_command_but_not_its_work():
    script = """
import pathlib, sys
from evo import command, terminal

def main(words):
    terminal.say("Evolving")
    print("x" * 100_000)
    pathlib.Path("saved").touch()
    return 0

command.leave(main)
"""
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            timeout=60,
        )
    assert done.returncode == 1
    assert done.stderr.startswith("error: The output could not be printed: No space left")
    assert done.stderr.count("\n") == 1
    assert Path("saved").exists()
