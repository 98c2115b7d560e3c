"""Which group of runs is better: the table of test scores, and what can be said of it."""

import csv
import dataclasses
import io

import numpy as np

from evo.analysis import statistics
from evo.analysis.groups import Group, Reference, Results, as_typed, differing, spelled
from evo.analysis.intervals import Estimate, number
from evo.config.tree import Tree, flatten
from games.contract import Array
from games.errors import InputError, suggest

FEWEST_RUNS = 5
_SIGNIFICANCE = 0.05
_TOO_FEW = "too few runs to tell"


@dataclasses.dataclass
class Row:
    """A group's or a reference's line in the table."""

    of: Group | Reference
    scores: Array
    """The test score of each finished run, or the reference's one."""
    estimate: Estimate | None
    rules: Tree
    chance: float | None = None
    p_value: float | None = None
    verdict: str = ""

    @property
    def runs(self) -> int | None:
        return len(self.scores) if isinstance(self.of, Group) else None


@dataclasses.dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    baseline: Row
    varied: str
    notes: list[str]

    def cells(self) -> list[list[str]]:
        """Return the table as text for people, headings first."""
        lines = [
            [
                self.varied or "group",
                "runs",
                "test score",
                "95% interval",
                "P(beats baseline)",
                "p",
                "verdict",
            ]
        ]
        for row in self.rows:
            value, low, high = map(_shown, row.estimate or (None,) * 3)
            interval = f"{low} to {high}" if low else ""
            chance = "" if row.chance is None else f"{row.chance:.2f}"
            p_value = "" if row.p_value is None else f"{row.p_value:.2g}"
            runs = "" if row.runs is None else str(row.runs)
            lines.append([row.of.label, runs, value, interval, chance, p_value, row.verdict])
        return lines

    def to_text(self) -> str:
        lines = self.cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        sides = "<>>>>><"
        table = ["  ".join(map("{:{}{}}".format, line, sides, widths)).rstrip() for line in lines]
        return "\n".join([*table, "", *self.notes])

    def to_csv(self) -> str:
        file = io.StringIO()
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            [
                "group",
                "runs",
                "iqm",
                "low",
                "high",
                "p_beats_baseline",
                "p_value",
                "verdict",
                "test_rules",
            ]
        )
        for row in self.rows:
            figures = [row.runs, *(row.estimate or (None,) * 3), row.chance, row.p_value]
            writer.writerow(
                [_as_text(row.of.label), *figures, row.verdict, _as_text(spelled(row.rules))]
            )
        return file.getvalue()


def compare(results: Results, baseline: str | None = None) -> Comparison:
    """Compare each group with the one that `baseline` names, or else with the first."""
    rows = [_group_row(group) for group in results.groups]
    rows += [_reference_row(reference) for reference in results.references]
    base = _find(rows, baseline) if baseline else next((r for r in rows if r.estimate), rows[0])
    for row in rows:
        _judge(row, base)
    tested = [row for row in rows if row.p_value is not None]
    for row, p_value in zip(
        tested, statistics.holm([row.p_value or 0 for row in tested]), strict=True
    ):
        direction = "better" if (row.chance or 0) > 0.5 else "worse"
        row.p_value, row.verdict = (
            p_value,
            direction if p_value < _SIGNIFICANCE else "no clear difference",
        )
    return Comparison(rows, base, results.varied, _notes(rows))


def _group_row(group: Group) -> Row:
    tests = group.tests
    scores = np.array([test["score"] for test in tests], float)
    if any(_rules(test) != _rules(tests[0]) for test in tests):
        raise InputError(
            f"The runs of {group.label} had different versions of the rules. Plot them apart."
        )
    estimate = statistics.run_estimate(scores) if tests else None
    return Row(group, scores, estimate, _rules(tests[0]) if tests else {})


def _reference_row(reference: Reference) -> Row:
    estimate = Estimate.of_result(reference.test)
    return Row(reference, np.array([estimate.value]), estimate, _rules(reference.test))


def _rules(test: Tree) -> Tree:
    return flatten({"game": test["rules"], "split": test["split"]})


def _find(rows: list[Row], name: str) -> Row:
    """Find a row by its label, or by enough of its values or `key=value` pairs."""
    wanted = {part.strip() for part in name.split(",")}

    def words(row: Row) -> set[str]:
        pairs = {key: as_typed(value) for key, value in row.of.keys.items()}
        return {*pairs.values(), *(f"{key}={value}" for key, value in pairs.items())}

    found = [row for row in rows if row.of.label == name]
    found = found or [row for row in rows if name in words(row) or wanted <= words(row)]
    if not found:
        raise InputError(
            f"baseline={name} names no group. {suggest(name, [r.of.label for r in rows])}"
        )
    if len(found) > 1:
        labels = "; ".join(row.of.label for row in found)
        raise InputError(f"baseline={name} fits several groups. Give one in full: {labels}.")
    return found[0]


def _judge(row: Row, base: Row) -> None:
    """Set the row's verdict, or its p-value if there is a test to make."""
    if row is base or not row.estimate or not base.estimate:
        row.verdict = "baseline" if row is base else "" if row.estimate else "not finished"
    elif row.rules != base.rules:
        row.verdict = "tested under other rules"
    elif row.runs is None and base.runs is None:
        row.verdict = "evaluated"
    else:
        row.chance = statistics.chance_of_beating(row.scores, base.scores)
        runs, other = (row, base) if row.runs else (base, row)
        if min(len(runs.scores), other.runs or FEWEST_RUNS) < FEWEST_RUNS:
            row.verdict = _TOO_FEW
        elif other.runs is None:
            row.p_value = statistics.sign_test(runs.scores, other.scores[0])
        else:
            row.p_value = statistics.rank_test(row.scores, base.scores)


def _notes(rows: list[Row]) -> list[str]:
    groups = [row.of for row in rows if isinstance(row.of, Group)]
    notes = []
    if groups:
        notes.append(
            "A group's score is the interquartile mean of its runs, with a bootstrap interval."
        )
    if len(groups) < len(rows):
        notes.append("An evaluated agent's score is its mean, with an interval over episodes.")
    if any(row.p_value is not None for row in rows):
        notes.append(
            "P is the chance that a run beats a baseline run. p is two-sided, Holm-corrected."
        )
    if any(row.runs and row.runs < FEWEST_RUNS for row in rows):
        notes.append(
            f"A group of under {FEWEST_RUNS} finished runs has {_TOO_FEW}, and too narrow an "
            "interval. Add seeds."
        )
    if running := sum(len(group.runs) - len(group.tests) for group in groups):
        notes.append(
            f"Runs that are not finished ({running}) are in the curves, but not in the table."
        )
    if keys := {key for own in differing([row.rules for row in rows if row.rules]) for key in own}:
        notes.append(
            f"The groups were tested under different rules ({', '.join(sorted(keys))}), so their "
            "scores do not compare. Set test.game.KEY=VALUE to test all alike."
        )
    return notes


def _shown(value: float | None) -> str:
    return "" if value is None else number(value)


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a label for a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in ("=", "+", "-", "@") else cell
