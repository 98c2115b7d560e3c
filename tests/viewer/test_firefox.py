"""The main uses of the page, in Firefox."""

import json
import os

import pytest

from evo.plugins.allowed import AllowedCode
from evo.viewer.catalogue import built_in_entries
from evo.viewer.lines import game_fields, read_line
from tests.support.firefox import firefox, firefox_path
from tests.support.in_page import PLAY_OUT, moves_in_python

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]
CODE = AllowedCode()
GAMES = {
    "#s=42": (["right", "up"], [1, 0]),
    "#game=pacman&s=42": (["left", "up"], [3, 0]),
    "#game=snake&game.size=12&s=42": (["up", "left"], [0, 0]),
}
SHOWN_MOVE = "Number(document.querySelector('#stage > .board')?.dataset.move)"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if not firefox_path():
        reason = "these tests need firefox on PATH, or its path in FIREFOX"
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)
    with firefox(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
        assert not opened.faults


@pytest.mark.parametrize(
    ("host", "size"), [("site", (1280, 720)), ("site", (390, 800)), ("server", (1280, 720))]
)
@pytest.mark.parametrize("link", GAMES)
def test_a_person_and_the_ai_play_and_a_reload_keeps_it(tab, request, host, size, link):
    keys, moves = GAMES[link]
    address = request.getfixturevalue(host)
    tab.open(address + link, *size)
    tab.until(f"{SHOWN_MOVE} === 0")
    tab.evaluate("document.querySelector('#real-time:checked')?.click()")
    tab.press(*keys)
    tab.until(f"{SHOWN_MOVE} === 2")
    tab.press("space")
    tab.until(f"{SHOWN_MOVE} >= 6")
    tab.press("space")
    tab.until("Boolean(document.querySelector('#values .best'))")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    count = int(tab.evaluate("document.querySelector('.timeline').ariaValueNow"))
    tab.reload()
    tab.until(f"{SHOWN_MOVE} === {count}")
    assert read_line(tab.evaluate("location.href"), CODE).link.moves[:2] == moves


def test_every_agent_plays_as_in_python(tab, site):
    tab.open(site, 1280, 720)
    for entry in built_in_entries(CODE):
        game, depth = entry.policy.player.game, entry.json["depth"]
        given = [game_fields(game), [0, 1, 2], 300, {"key": entry.key, "depth": depth}]
        expected = moves_in_python(entry.playing(game, CODE, depth), [0, 1, 2], 300)
        assert tab.evaluate(f"({PLAY_OUT})({json.dumps(given)})") == expected, entry.label


def test_the_coach_grades_and_the_site_is_kept_for_offline(tab, site):
    tab.open(site + "#s=42&m=df0P.a", 390, 800)
    tab.until("document.getElementById('verdict').textContent.includes('Move 10.')")
    tab.until("Boolean(navigator.serviceWorker.controller)")
    assert tab.evaluate("caches.match('engine/worker.js').then((kept) => kept.ok)")
