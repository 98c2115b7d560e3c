import os

import pytest
from hypothesis import settings

import evo
from evo.plugins.named import forget
from tests.support.runs import SMALL

# Compiled code checks no index unless it is told to. Numba is not imported yet.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests of a game in one process, which then compiles its kernels once."""
    for item in items:
        for game in ("pacman", "2048"):
            if game in item.nodeid.lower() and not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(game))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forget()


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """A finished run that tests may read, but not change."""
    return evo.train(**SMALL, generations=8, out=tmp_path_factory.mktemp("small") / "run")
