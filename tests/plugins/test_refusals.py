"""Each row of the tutorial's table of what Numba refuses is true."""

import re
import runpy
from pathlib import Path

import pytest

import games
from games.jit.errors import KernelError
from tests.support.runs import ROOT

_SECTION = (ROOT / "docs/own-game.md").read_text().split("### What Numba refuses")[1]
ROWS = {
    what: (refused, instead)
    for what, refused, instead in re.findall(
        r"^\| (.*) \| (.*) \| (.*) \|$", _SECTION.split("\n#")[0], re.MULTILINE
    )[1:]
}
FILE = """\
import itertools, numpy as np, games
from collections import namedtuple
FIELDS = [("rng", "u8"), ("row", "i8", 3), ("grid", "i8", (2, 2))]
{outside}

@games.kernel
def helper(state, i):
    total = 0
    {inside}

@games.kernel
def kernel(state, i):
    return helper(state, i)
"""
# For each row: the refused code, what replaces it, its result, and words of the error. Code before
# a // is outside the kernel, and a ! marks the line that the error names, unless that is the first.
CASES = {
    "A generator expression": (
        "total = 1\n!return sum(cell * cell for cell in state.row)",
        "for cell in state.row: total += cell * cell\nreturn total",
        14,
        "cannot use a generator expression. Write a `for` loop",
    ),
    "`any` and `all`": ("return any(state.row)", "return state.row.any()", True, "has no `any`"),
    "A global list": (
        "POINTS = [0, 40, 100]//return POINTS[i]",
        "POINTS = (0, 40, 100)//return POINTS[i]",
        40,
        "`POINTS` is a list from outside the kernel. Make it a tuple",
    ),
    "A global list of lists": (
        "SHAPES = [[1, 1], [1, 0]]//return SHAPES[i][0]",
        "SHAPES = np.array([[1, 1], [1, 0]])//return SHAPES[i][0]",
        1,
        "`SHAPES` is a list",
    ),
    "A global set": (
        "WALLS = {0, 2}//return i in WALLS",
        "WALLS = (0, 2)//return i in WALLS",
        False,
        "`WALLS` is a set",
    ),
    "A global dict": (
        "POINTS = {0: 0, 1: 40}//total = 1\n!return POINTS[i]",
        "POINTS = (0, 40)//return POINTS[i]",
        40,
        "`POINTS` is a dict from outside the kernel. For whole numbers as keys, use a tuple",
    ),
    "A dict with values of several types": (
        'piece = {"x": 1, "cells": (0, 1)}\n!piece["x"] += 1',
        "x, cells = 1, (0, 1)\nx += 1\nreturn x + cells[i]",
        3,
        "A kernel's dict needs keys of one type and values of one type",
    ),
    "An index into a tuple of unlike items": (
        "SPEEDS = (1, 2.5)//return SPEEDS[i]",
        "SPEEDS = (1.0, 2.5)//return SPEEDS[i]",
        2.5,
        "differ in type or in length",
    ),
    "An index into tuples of several lengths": (
        "PIECES = ((1, 2), (3, 4, 5))//return PIECES[i][0]",
        "PIECES = ((1, 2, 0), (3, 4, 5))//return PIECES[i][0]",
        3,
        "differ in type or in length",
    ),
    "Filling a slice from numbers of several types": (
        "state.row[:] = i, i, True",
        "state.row[0], state.row[1], state.row[2] = i, i, True\nreturn state.row.sum()",
        3,
        "Give each its own index",
    ),
    "Changing a global": (
        "COUNTS = np.zeros(3)//COUNTS[i] += 1",
        "state.row[i] += 1\nreturn state.row[i]",
        3,
        "cannot change a global",
    ),
    "Replacing an array of the state": (
        "state.row = 0",
        "state.row[:] = 0\nreturn state.row.sum()",
        0,
        "Fill it, as in",
    ),
    "A field that is not declared": (
        "state.lives = 3",
        'FIELDS += [("lives", "i8")]//state.lives = 3\nreturn state.lives',
        3,
        "There is no field `lives`",
    ),
    "A variable of two types": (
        "best = -1\nif i: best = (i, i)\n!return best",
        "best = (-1, -1)\nif i: best = (i, i)\nreturn best",
        (1, 1),
        "Cannot unify",
    ),
    "An object of your own class": (
        "class Point:\n    def __init__(self, x, y): self.y = y//return Point(i, 2).y",
        'Point = namedtuple("Point", "x y")//return Point(i, 2).y',
        2,
        "Point",
    ),
    "A plain Python function": (
        "def double(x): return 2 * x//return double(i)",
        "@games.kernel\ndef double(x): return 2 * x//return double(i)",
        2,
        "`double` is plain Python",
    ),
    "`axis` in `max`, `min`, `any`, `all` or `mean`": (
        "return state.grid.max(axis=1)[i]",
        "return state.grid[i].max()",
        7,
        "axis",
    ),
    "Python's `int` as a dtype": (
        "return len(np.zeros(3, dtype=int))",
        "return len(np.zeros(3, dtype=np.int64))",
        3,
        "zeros",
    ),
    "`itertools`, `copy` and most other modules": (
        "for x, y in itertools.product(range(2), range(3)): total += x + y",
        "for x, y in np.ndindex(2, 3): total += x + y\nreturn total",
        9,
        "product",
    ),
    "`random` and `np.random`": (
        "return np.random.randint(6)",
        "return 0 <= games.random_below(state, 6) < 6",
        True,
        "cannot use `np.random.randint`",
    ),
}


def write(code):
    """Save a case as a file. Return the line that is marked, or else its kernel's first."""
    outside, _, inside = code.rpartition("//")
    inside = inside if "!" in inside else f"!{inside}"
    text = FILE.format(outside=outside, inside=inside.replace("\n", "\n    "))
    Path("mine.py").write_text(text.replace("!", ""))
    return text[: text.index("!")].count("\n") + 1


def call():
    names = runpy.run_path("mine.py")
    state = games.new_record(names["FIELDS"])
    state.row, state.grid = (1, 2, 3), ((4, 5), (7, 6))
    return names["kernel"](state, 1)


def assert_refused(code, words):
    line = write(code)
    with pytest.raises(KernelError) as caught:
        call()
    assert str(caught.value).splitlines()[0].endswith(f"mine.py, line {line}:")
    assert words in str(caught.value)


def test_the_cases_are_the_tables():
    assert list(ROWS) == list(CASES)
    for what, cells in ROWS.items():
        for cell, code in zip(cells, CASES[what], strict=False):
            shown = set(re.findall(r"`(.*?)`", cell)) - {"tables"}
            assert shown
            assert all(snippet in code for snippet in shown), what


@pytest.mark.parametrize("what", CASES)
def test_a_row_is_refused_at_its_line(what):
    assert_refused(CASES[what][0], CASES[what][3])


@pytest.mark.slow
@pytest.mark.parametrize("what", CASES)
def test_what_replaces_it_works(what):
    write(CASES[what][1])
    assert call() == CASES[what][2]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return all([cell > 0 for cell in state.row])", "has no `any` or `all`"),
        ("return max(cell for cell in state.row)", "generator expression"),
        ("MIXED = [1, 'a']//return MIXED[0]", "`MIXED` is a list"),
        ("EMPTY = []//return len(EMPTY)", "`EMPTY` is a list"),
        (
            "import types; rules = types.ModuleType('r'); rules.D = {}//return rules.D[i]",
            "`D` is a",
        ),
        ("SIZES = [1, 2]//return [SIZES[i] * n for n in range(2)][0]", "`SIZES` is a list"),
        ("np.zeros((1, 2))[0] = 0.5, i", "Give each its own index"),
        ("return dict(a=1)['a']", "A kernel's dict"),
        ("import copy//return copy.copy(i)", "copy"),
        *((f"return state.grid.{name}(axis=1)", "axis") for name in ("min", "any", "all", "mean")),
    ],
)
def test_so_are_its_kin(code, words):
    assert_refused(code, words)
