import os
from importlib.util import find_spec

import pytest
from hypothesis import settings
from matplotlib.figure import Figure

import evo
from evo.backends.gpu import gpu_numbered
from evo.training.listeners import recorder
from tests.support import gpu as emulator
from tests.support.players import forget
from tests.support.runs import SMALL

# Check every index, and spend less time optimising. Numba is not imported yet.
os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_OPT="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the browser tests slow, and keep the tests of a game in one process.

    That process then compiles the game's kernels once.
    """
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        for game in ("pacman", "2048", "minatar"):
            if game in item.nodeid.lower() and not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(game))


def pytest_runtest_setup(item):
    if item.get_closest_marker("card") and not emulator.has_card():
        pytest.skip("It needs a real GPU.")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forget()


@pytest.fixture(autouse=True)
def without_ray(monkeypatch):
    """Fail a test that starts Ray in this process. Its settings would reach every later test."""

    def refuse(_):
        pytest.fail("Start Ray in a process of its own, with `tests.support.runs.python`.")

    monkeypatch.setattr("evo.backends.ray.environment._Confinement.__enter__", refuse)


@pytest.fixture(autouse=True)
def blank_curves(request, monkeypatch):
    """Drawing takes longer than a small run does. Mark a test `draws` to get a real curves.png."""
    if not request.node.get_closest_marker("draws"):
        monkeypatch.setattr(recorder, "draw_run", lambda *_: Figure(figsize=(0.1, 0.1)))


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    """`fsync` guards against a power cut, which no test has."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """A finished run that tests may read, but not change."""
    return evo.train(**SMALL, generations=8, out=tmp_path_factory.mktemp("small") / "run")


@pytest.fixture
def gpu(request):
    """The machine's first GPU, or an emulated one if it has none."""
    return gpu_numbered(0) if emulator.has_card() else request.getfixturevalue("emulated_gpu")


@pytest.fixture
def emulated_gpu(monkeypatch):
    """An emulated GPU, which new processes find too. A kernel's fault on it ends with the test."""
    if emulator.has_card():
        pytest.skip("A process has only one driver, and here that is the real GPU's.")
    if not emulator.can_emulate() or not find_spec("cuda"):
        pytest.skip("The emulated GPU needs Linux, cc and cuda-bindings.")
    emulator.install()
    for name, value in emulator.environment().items():
        monkeypatch.setenv(name, value)
    yield gpu_numbered(0)
    emulator.recover()
