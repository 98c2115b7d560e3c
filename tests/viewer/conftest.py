import os
import shutil

import pytest

from evo import watch
from experiments.browser import chromium, hosting, serving
from tests.support.pages import Viewer


@pytest.fixture(scope="session")
def server(small_run):
    """The address of a viewer that was given a small Snake run."""
    with serving([small_run.path]) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if not shutil.which(os.environ.get("CHROMIUM", "chromium")):
        reason = "the browser tests need chromium on PATH, or its path in CHROMIUM"
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Open an address in a new page. The test fails if a page throws, or leaves loopback."""
    viewers = []

    def open_page(address, real_time=False, **options):
        viewers.append(Viewer(browser.new_context(**options), address, real_time))
        return viewers[-1]

    yield open_page
    for viewer in viewers:
        viewer.page.context.close()
        assert not viewer.faults


@pytest.fixture(scope="session")
def site(small_run, tmp_path_factory):
    """The address of a static site with the small run, under a sub-path of a plain host."""
    host = tmp_path_factory.mktemp("host")
    assert watch.main([str(small_run.path), f"out={host / 'some' / 'where'}"]) == 0
    with hosting(host) as address:
        yield f"{address}some/where/"
