"""Links of any game. Those of the 2048-Solver app are tested with 2048."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.core.links import read_link, write_link


@given(st.integers(1, 70_000), st.data())
def test_moves_of_any_number_of_actions_come_back(actions, data):
    moves = data.draw(st.lists(st.integers(0, actions - 1), max_size=30))
    assert read_link(write_link(7, moves, actions=actions), actions) == (7, moves, len(moves), [])


@pytest.mark.parametrize("link", ["#s=42", "#s=42&m=df0P.a", "#s=42&m=df0P.a&p=4"])
@given(st.text(".,;:!?)]>'\"…»", max_size=4), st.booleans())
def test_punctuation_after_a_link_changes_nothing(link, ending, is_escaped):
    assert read_link(link + (quote(ending) if is_escaped else ending)) == read_link(link)
