"""A person plays Tetris by clicks, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("site")


@pytest.mark.parametrize("host", ["server", "site"])
def test_a_click_on_a_placement_plays_it(visit, request, host):
    viewer = visit(request.getfixturevalue(host) + "#game=tetris&s=1")
    viewer.at(0)
    viewer.pick("robust")
    expect(viewer.page.locator("#values .best")).to_be_visible()
    canvas = viewer.board.locator("canvas")
    side = canvas.bounding_box()["width"] / 10
    for column, row in [(9, 0), (5, 9), (2, 0)]:  # No piece has the first, and one is on the board.
        canvas.click(position={"x": side * (column + 0.5), "y": side * (row + 0.5)})
    assert list(viewer.at(1).link.moves) == [2]
