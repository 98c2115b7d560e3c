"""A person against an agent, and two agents, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support import plain_othello as plain

pytestmark = pytest.mark.xdist_group("site")
LINK = "#game=othello&s=1"


def click_cell(viewer, action):
    canvas = viewer.board.locator("canvas")
    box, (row, column) = canvas.bounding_box(), divmod(action, 8)
    canvas.click(
        position={"x": box["width"] * (column + 1) / 9, "y": box["height"] * (row + 1) / 9}
    )


def after(moves):
    board, mover = plain.START, 0
    for move in moves:
        board, mover = plain.played(board, mover, move)
    return board, mover


@pytest.mark.parametrize("host", ["server", "site"])
def test_a_person_plays_either_side_by_clicks_and_can_branch(visit, request, host):
    viewer = visit(request.getfixturevalue(host) + LINK)
    viewer.at(0)
    viewer.pick("heuristic")
    expect(viewer.page.locator("#values .best")).to_be_visible()
    click_cell(viewer, 0)  # It is not legal.
    click_cell(viewer, 19)
    first = viewer.at(2).link.moves
    assert first[0] == 19

    viewer.press("Home")
    viewer.at(0, 2)
    click_cell(viewer, 26)
    assert viewer.at(2).link.moves[0] == 26
    expect(viewer.page.locator("#branches")).to_contain_text("d3")

    viewer.page.locator("#person").select_option(label="white")
    moves = viewer.at(3).link.moves
    viewer.page.reload()
    viewer.at(3)
    click_cell(viewer, plain.moves(*after(moves))[0])
    assert viewer.at(5).link.moves[:3] == moves


def test_two_agents_play_to_the_end_each_on_its_side(visit, site):
    viewer = visit(site + LINK)
    viewer.at(0)
    viewer.pick("heuristic")
    viewer.page.locator("#person").select_option(label="neither: watch")
    viewer.page.locator("#rival").select_option(label="greedy")
    viewer.page.get_by_label("Speed", exact=True).press("End")
    viewer.click("AI plays")
    expect(viewer.page.get_by_role("button", name="Play again")).to_be_visible()
    moves = viewer.at(viewer.cursor).link.moves
    assert after(moves)[1] is None
    for count, move in enumerate(moves):
        board, mover = after(moves[:count])
        merit = plain.lead if mover else plain.weighted
        merits = {
            one: merit(plain.played(board, mover, one)[0], mover)
            for one in plain.moves(board, mover)
        }
        assert merits[move] == pytest.approx(max(merits.values()))
