import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
from evo.store import tables
from evo.store.history import to_csv

COMMAS, SEMICOLONS = (f"generation{sign}steps{sign}seconds{sign}score_mean\n" for sign in ",;")
SAVED_AGAIN = {
    "remarks": lambda text: text.replace("\n", ",checked\n"),
    "headings in words": lambda text: text.replace("score_mean", "Score Mean"),
    "headings in capitals": str.upper,
    "one heading in words": lambda text: text.replace("fruits_mean", "Fruits Mean"),
    "a title": lambda text: f'Steps; seconds; and more\n"Run 3, of 2026",7\n\n{text}',
    "a title and semicolons": lambda text: "a, b, c\nsep=;\n" + text.replace(",", ";"),
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.split()),
    "blank rows and columns": lambda text: "\n" + text.replace("\n", ",,\n,,,\n"),
    "cut-off empty cells": lambda text: "\n".join(line.rstrip(",") for line in text.split()),
    "sorted backwards": lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]),
}


def with_history(small_run, content):
    shutil.copytree(small_run.path, "run")
    Path("run/history.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return evo.Run("run")


@pytest.mark.parametrize("change", SAVED_AGAIN)
def test_a_history_that_a_spreadsheet_saved_reads_the_same(small_run, change):
    run = with_history(small_run, SAVED_AGAIN[change]((small_run.path / "history.csv").read_text()))
    pd.testing.assert_frame_equal(run.history, small_run.history)


def test_a_typographic_minus_is_read(small_run):
    run = with_history(small_run, f"{SEMICOLONS}0;1;2;\N{MINUS SIGN}3,5")
    assert run.history.score_mean.tolist() == [-3.5]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no column generation"),
        (f"0,1,2,3\n{COMMAS}1,2,3,4", "line 1: a row of numbers is above"),
        ("A title\n" * 101 + f"{COMMAS}0,1,2,3", "at most 100 lines above"),
        (f"My run\n\n{COMMAS}0,1,x,3", "line 4: seconds is 'x'"),
        ("generation,steps,seconds\n0,1,2", "no column score_mean"),
        (f'\n{COMMAS}\n0,"1,234",2,3', "line 4: steps is '1,234'"),
        (f"{SEMICOLONS}0;1.234;2,5;3", "line 2: steps is '1.234'"),
        (f"{SEMICOLONS}0;1,234;2;3", "whole numbers"),
        (f"{COMMAS}0,1,2,5,3", "line 2: it has more cells"),
        (f"{COMMAS}0,1,,3", "line 2: seconds is ''"),
        (f"{COMMAS}0,1,2,3\nTotal,1,2,3", "line 3: generation is 'Total'"),
        (f"{COMMAS}0,1,2,3\n0,1,2,3", "a generation twice"),
        (f"won_mean,{COMMAS}5%,0,1,2,3", "line 2: won_mean is '5%'"),
        (COMMAS.encode("utf-16"), "UTF-8"),
    ],
)
def test_anything_else_gets_its_cause(small_run, content, words):
    with pytest.raises(evo.InputError, match=rf"history\.csv.*{words}"):
        _ = with_history(small_run, content).history


def test_columns_that_are_written_in_parts_give_the_same_text(monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 3)
    odd = np.array([0.1, np.nan, -0.0, 0.0, np.inf, 1e300, np.nan, 2.0])
    names, columns = ["seed", "a, b"], [np.arange(8, dtype=np.uint32) + 2**31, odd]
    tables.write_columns(Path("table.csv"), names, columns)
    assert Path("table.csv").read_text() == to_csv(names, zip(*columns, strict=True))
