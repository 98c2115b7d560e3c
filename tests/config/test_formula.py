"""A formula's cost grows only with its length, and it takes any name that a stat may have."""

import operator

import numpy as np
import pytest

from evo.config.formula import MAX_LENGTH, parse_formula
from games.core.errors import InputError

VALUES = {"score": 2, "Hits": 3, "hits": 5, "maxHeight": 7, "\N{MICRO SIGN}s": 11, "return": 13}
STATS = {name: np.full((1, 1), float(value)) for name, value in VALUES.items()}
NAMES = {name: operator.itemgetter(name) for name in STATS}


def value_of(text, names=NAMES):
    assert len(text) <= MAX_LENGTH
    function, _ = parse_formula(text, names)
    return function(STATS).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(0<" * 40 + "score" + "<9)" * 40, 1),
        ("(0<" * 160 + "score" + "<1)" * 160, 0),
        ("<".join(["1"] * 500), 0),
        ("+".join(["1"] * 500), 500),
        ("max(" + "1," * 490 + "score)", 2),
        ("abs(" * 190 + "score" + ")" * 190, 2),
        ("-" * 500 + "score", 2),
    ],
    ids=["chains", "deep chains", "a long chain", "a sum", "arguments", "calls", "signs"],
)
def test_the_longest_formulas(text, expected):
    assert value_of(text) == expected


def test_a_word_is_worked_out_once():
    calls = []

    def costly(stats):
        calls.append(stats)
        return stats["score"]

    assert value_of("costly + (1 < costly < 3) * costly", {"costly": costly}) == 4
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hits * 10 + hits", 35),
        ("maxHeight + MAXHEIGHT", 14),
        ("\N{MICRO SIGN}s + \N{GREEK SMALL LETTER MU}s + score", 24),
        ("return if score else 0", 13),
    ],
)
def test_names(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("HITS", "HITS is not a stat.*Hits, hits"),
        ("maxHight", "Did you mean maxHeight"),
        ("return.x", "`return.x` is not allowed"),
        ("-" * 501 + "score", "over 500 operations"),
        ("score + \udcff", "not text"),
    ],
    ids=["ambiguous", "misspelt", "an attribute", "too deep", "bytes"],
)
def test_mistakes(text, words):
    with pytest.raises(InputError, match=words):
        value_of(text)
