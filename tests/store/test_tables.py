import shutil
from pathlib import Path

import pandas as pd
import pytest

import evo

SAVED_AGAIN = {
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


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no column generation"),
        ("My run\ngeneration,steps,seconds\n0,1,2", "first row must name"),
        ("generation,seconds\n0,1", "no column steps"),
        ('generation,steps,seconds\n0,"1,234",2', "line 2: steps is '1,234'"),
        ("generation;steps;seconds\n0;1.234;2,5", "line 2: steps is '1.234'"),
        ("generation;steps;seconds\n0;1,234;2", "whole numbers"),
        ("generation,steps,seconds\n0,1,2,5", "line 2: it has more cells"),
        ("generation,steps,seconds\n0,1,2\nTotal,1,2", "line 3: generation is 'Total'"),
        ("generation,steps,seconds\n0,1,2\n0,1,2", "a generation twice"),
        ("generation,steps,seconds".encode("utf-16"), "UTF-8"),
    ],
)
def test_anything_else_gets_its_cause(small_run, content, words):
    with pytest.raises(evo.InputError, match=rf"history\.csv.*{words}"):
        _ = with_history(small_run, content).history
