import pytest
from hypothesis import settings

import evo
from evo.plugins.named import forget
from tests.support.runs import SMALL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forget()


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """A finished run that tests may read, but not change."""
    return evo.train(**SMALL, generations=8, out=tmp_path_factory.mktemp("small") / "run")
