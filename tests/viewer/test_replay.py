"""The exported page, opened from a file with no network."""

import math
from pathlib import Path

import pytest
from playwright.sync_api import expect

import evo
from evo import export, plot
from evo.viewer.catalogue import CHAMPIONS


@pytest.mark.parametrize("champion", ["2048_lines", "pacman_learning", "snake_perfect"])
def test_a_replay_plays_and_scrubs_offline(visit, champion):
    source = CHAMPIONS / f"{champion}.npz"
    for _ in range(2):  # An earlier export is replaced.
        assert export.main([str(source), "out=replay.html", "frames=100"]) == 0
    viewer = visit(Path("replay.html").absolute().as_uri(), offline=True)
    stats = evo.evaluate(source, episodes=1).table.iloc[0]
    expect(viewer.timeline).to_have_attribute("aria-valuemax", f"{stats.steps:.0f}")
    viewer.press("Space")
    expect(viewer.timeline).not_to_have_attribute("aria-valuenow", "0")
    viewer.press("End")
    expect(viewer.page.locator(".caption")).to_contain_text(f" {stats.score:,.0f} ")
    viewer.page.locator(".timeline .whole").click()
    stride = math.ceil(stats.steps / 99)  # A click lands on a recorded position.
    assert viewer.cursor % stride == 0
    assert viewer.cursor == pytest.approx(stats.steps / 2, abs=stride + stats.steps / 100)
    expect(viewer.page.locator(".bar.best")).to_be_visible()


def test_the_report_has_the_same_player(visit, small_run):
    assert plot.main([str(small_run.path), "out=plots"]) == 0
    viewer = visit(Path("plots/report.html").absolute().as_uri(), offline=True)
    viewer.click("One move on")
    expect(viewer.page.locator(".caption")).to_contain_text("step 1")


def test_another_page_is_not_replaced(capsys):
    Path("index.html").write_text("mine")
    assert export.main([str(CHAMPIONS / "2048_lines.npz"), "out=index.html"]) == 2
    assert "no earlier export" in capsys.readouterr().err
