"""Windows and Intel Macs, by mocks. No test here imports or starts the real Ray."""

import contextlib
import mimetypes
import ntpath
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from unittest import mock

import pytest
from starlette.responses import FileResponse

import evo
from evo import command, run
from evo.backends.ray import cluster, installed, janitor
from evo.exports.replay_page import STATIC
from evo.store import files
from evo.viewer.server import new_server
from tests.support.requirements import lowest_versions, requirements
from tests.support.runs import SMALL, SMALL_WORDS, outcome

WINDOWS = SimpleNamespace(platform="win32")


def test_on_windows_ray_gets_the_users_temporary_folder_and_a_private_profile(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(cluster, "sys", SimpleNamespace(platform="win32", executable="python"))
    monkeypatch.setattr(cluster, "confinement", mock.MagicMock(token=""))
    monkeypatch.setattr(cluster, "janitor", lambda folder: contextlib.nullcontext({}))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", r"C:\Users\Ada")
    with mock.patch.object(subprocess, "Popen") as start_head:
        cluster.EmbeddedCluster(1).close()
    assert os.environ["USERPROFILE"] == r"C:\Users\Ada"
    with mock.patch.dict(os.environ, start_head.call_args.kwargs["env"]):
        # This is how Ray looks for the file that keeps it from the metadata addresses.
        config = Path(ntpath.expanduser("~/ray_bootstrap_config.yaml"))
    assert config.parent.parent == tmp_path
    assert config.read_text() == "{}"


def test_on_windows_ctrl_c_does_not_reach_the_janitor(monkeypatch):
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    on_windows = runpy.run_path(janitor.__file__)
    with mock.patch.object(subprocess, "Popen") as popen, on_windows["janitor"]("folder"):
        assert popen.call_args.kwargs["creationflags"] == 0x200


@pytest.fixture
def history_reader(monkeypatch):
    """A program on Windows that holds history.csv, for its `tries` attempts to replace it."""
    reader = SimpleNamespace(tries=0)
    replace = Path.replace

    def replace_unless_held(path, target):
        if target.name == "history.csv" and reader.tries:
            reader.tries -= 1
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_unless_held)
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(files, "_IN_USE_PAUSE_SECONDS", 0)
    return reader


def test_on_windows_a_brief_reader_goes_unnoticed(history_reader, small_run, caplog):
    history_reader.tries = 3
    assert outcome(evo.train(**SMALL, generations=8, out="run")) == outcome(small_run)
    assert not caplog.messages


def test_on_windows_an_open_spreadsheet_costs_no_training(history_reader, small_run, caplog):
    history_reader.tries = 10**6
    with pytest.raises(evo.InputError, match=r"history\.csv .* open in another program") as failure:
        evo.train(**SMALL, generations=8, out="run")
    assert "8 generations done" in failure.value.__notes__[0]
    assert sum("not kept up to date" in message for message in caplog.messages) == 1
    history_reader.tries = 0
    assert outcome(evo.train(resume="run")) == outcome(small_run)


def test_on_windows_a_resume_beside_an_open_spreadsheet_loses_nothing(history_reader, small_run):
    shutil.copytree(small_run.path, "run")
    history_reader.tries = 10**6
    with pytest.raises(evo.InputError, match="open in another program"):
        evo.train(resume="run", generations=9)
    assert evo.Run("run").summary == small_run.summary
    assert outcome("run") == outcome(small_run)


def test_the_viewers_files_have_their_types_whatever_the_registry_says():
    right = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
    right[".svg"] = "image/svg+xml"
    for suffix in right:
        mimetypes.add_type("text/plain", suffix)
    new_server(mock.Mock())
    assert {path.suffix: FileResponse(path).media_type for path in STATIC.rglob("*.*")} == right


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        (PureWindowsPath("runs/first"), r"runs\first"),
        (PureWindowsPath("C:/My runs/a"), r'"C:\My runs\a"'),
        (PureWindowsPath("a=b"), "./a=b"),
        ("out=a&b", '"out=a&b"'),
        ("out=a,b", '"out=a,b"'),
        ("out=it's", '"out=it\'s"'),
        ("out=it's ${x}", "'out=it''s ${x}'"),
    ],
)
def test_on_windows_commands_are_quoted_for_its_shells(monkeypatch, word, printed):
    monkeypatch.setattr(command, "sys", WINDOWS)
    assert command.command_line("eval", word) == f"python -m evo.eval {printed}"


@pytest.mark.parametrize(
    ("system", "processor", "is_intel_mac"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_intel_macs_go_without_ray_and_the_newest_numba(system, processor, is_intel_mac):
    needed = requirements(sys_platform=system, platform_machine=processor)
    numba = [one.specifier for one in needed if one.name == "numba"]
    assert all("0.62.1" in bounds for bounds in numba)
    assert all("0.63.0" in bounds for bounds in numba) != is_intel_mac
    assert any(one.name == "ray" for one in needed) != is_intel_mac


def test_every_library_has_a_lowest_version():
    lowest = dict(line.split("==") for line in lowest_versions())
    assert lowest.keys() == {one.name for one in requirements()}
    assert lowest["ray"] == ".".join(map(str, installed.OLDEST_RAY))


@pytest.mark.parametrize(
    ("version", "cause"),
    [(metadata.PackageNotFoundError("ray"), "not installed"), ("2.49.2", "Ray 2.49.2")],
)
def test_without_a_ray_that_has_tokens_the_default_is_local(monkeypatch, capsys, version, cause):
    monkeypatch.setattr(metadata, "version", mock.Mock(side_effect=[version] * 3))
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False))
    assert run.main([*SMALL_WORDS, "generations=1", "out=run"]) == 0
    assert evo.Run("run").summary["backend"] == "local"
    assert run.main([*SMALL_WORDS, "backend=ray"]) == 2
    assert run.main([*SMALL_WORDS, "backend.address=auto"]) == 2
    lines = capsys.readouterr().err.splitlines()
    assert [cause in line and "Intel Macs" in line for line in lines] == [True] * 3
