"""What a report says of who is ahead."""

import re
from pathlib import Path

import pytest

from evo import plot
from evo.analysis.comparison import compare
from evo.analysis.groups import find_results
from evo.analysis.winner import winner_sentences
from tests.support.fake_runs import fake_runs

LOW, HIGH = [1, 2, 3, 4, 5], [11, 12, 13, 14, 15]


@pytest.mark.parametrize(
    ("middle", "words"),
    [
        (LOW, "The winner is episodes=9, with 13"),
        ([10, 11, 12, 13, 14], "no clear winner: .* better than episodes=5\\.$"),
    ],
)
def test_a_winner_must_be_clearly_better_than_all_others(small_run, middle, words):
    for episodes, scores in {2: LOW, 5: middle, 9: HIGH}.items():
        fake_runs(small_run, scores, episodes=episodes)
    results = find_results([Path("study")])
    assert re.search(words, winner_sentences(results, compare(results)))


def test_groups_that_were_tested_differently_have_no_winner(small_run):
    fake_runs(small_run, [1], game={"size": 6})
    fake_runs(small_run, [9], game={"size": 9})
    results = find_results([Path("study")])
    assert winner_sentences(results, compare(results)).startswith("There is no winner")


def test_the_report_ranks_its_groups_names_their_key_and_tells_of_the_tests_rules(small_run):
    for hunger, score in {50: 1, 400: 7}.items():
        fake_runs(small_run, [score], game={"hunger": hunger}, test={"game": {"hunger": 400}})
    assert plot.main(["study"]) == 0
    report = Path("study/report.html").read_text()
    assert "game.hunger=400 has the highest test score" in report
    assert re.findall(r"<tr><td>(\d)</td><td>(\d+)", report) == [("1", "400"), ("2", "50")]
    assert re.findall("<figcaption><b>(.*?)<", report) == ["game.hunger=400", "game.hunger=50"]
    assert "with game.hunger=400, unlike the training and validation of game.hunger=50." in report
