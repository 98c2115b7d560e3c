"""Which group of runs is better: their test scores, and what can be said of it."""

import dataclasses
import math

import numpy as np

from evo.analysis import statistics
from evo.analysis.groups import Group, Reference, Results, as_typed, differing
from evo.analysis.intervals import Estimate, mean_estimate
from evo.config.arguments import split_commas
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
    """The test figure of each finished run, or of each of a reference's episodes."""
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
    metric: str
    notes: list[str]


def compare(results: Results, baseline: str | None = None, metric: str = "score") -> Comparison:
    """Compare each group with the one that `baseline` names, or else with the first."""
    groups = [_group_row(group, metric) for group in results.groups]
    references = [_reference_row(reference, metric) for reference in results.references]
    rows = groups + references
    base = _find(rows, baseline) if baseline else next((r for r in rows if r.estimate), rows[0])
    for family in (groups, references):  # Adding a reference must not weaken the groups' verdicts.
        for row in family:
            _judge(row, base)
        tested = [row for row in family if row.p_value is not None]
        adjusted = statistics.holm([row.p_value or 0 for row in tested])
        for row, p_value in zip(tested, adjusted, strict=True):
            row.p_value = p_value
            if p_value < _SIGNIFICANCE:
                words = ("worse", "better") if metric == "score" else ("lower", "higher")
                row.verdict = words[_is_above(row, base)]
            elif len(tested) * _lowest_p_value(row, base) >= _SIGNIFICANCE:
                row.verdict = _TOO_FEW  # Not even winning every pair would have counted.
            else:
                row.verdict = "no clear difference"
    return Comparison(rows, base, results.varied, metric, results.caveats + _notes(rows))


def _is_above(row: Row, base: Row) -> bool:
    """The direction that was tested: ranks between groups, and means otherwise."""
    if row.runs and base.runs:
        return statistics.chance_of_beating(row.scores, base.scores) > 0.5
    return bool(row.scores.mean() > base.scores.mean())


def _lowest_p_value(row: Row, base: Row) -> float:
    return 2 / math.comb(row.runs + base.runs, row.runs) if row.runs and base.runs else 0


def _group_row(group: Group, metric: str) -> Row:
    tests = [test for test in group.tests if metric in test["stats"]]
    scores = np.array([test["stats"][metric] for test in tests], float)
    if any(_rules(test) != _rules(tests[0]) for test in tests):
        raise InputError(
            f"The runs of {group.label} had different versions of the rules. Plot them apart."
        )
    estimate = statistics.run_estimate(scores) if tests else None
    return Row(group, scores, estimate, _rules(tests[0]) if tests else {})


def _reference_row(reference: Reference, metric: str) -> Row:
    if metric in reference.episodes:
        scores = reference.episodes[metric].to_numpy()
    else:  # A trait has one value for all episodes, and another game's stat has none.
        scores = np.array(
            [value for name, value in reference.test["stats"].items() if name == metric]
        )
    return Row(
        reference, scores, mean_estimate(scores) if len(scores) else None, _rules(reference.test)
    )


def rules_differ(results: Results) -> bool:
    """Whether some were tested under other rules than the rest."""
    tests = [test for group in results.groups for test in group.tests]
    tests += [reference.test for reference in results.references]
    return any(_rules(test) != _rules(tests[0]) for test in tests)


def _rules(test: Tree) -> Tree:
    return flatten({"game": test["rules"], "split": test["split"]})


def _find(rows: list[Row], name: str) -> Row:
    """Find a row by its label, or by enough of its values or `key=value` pairs."""
    wanted = {part.strip() for part in split_commas(name)}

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
    else:
        row.chance = statistics.chance_of_beating(row.scores, base.scores)
        if min(len(row.scores), len(base.scores)) < FEWEST_RUNS:
            row.verdict = _TOO_FEW
        elif row.runs and base.runs:
            row.p_value = statistics.rank_test(row.scores, base.scores)
        elif _same_episodes(row.of, base.of):
            row.p_value = statistics.t_test(row.scores - base.scores, np.zeros(2))
        else:
            row.p_value = statistics.t_test(row.scores, base.scores)
        if bool(row.runs) != bool(base.runs):  # A run's mean is set against the agent's mean.
            means = [
                side.scores if side.runs else side.scores.mean(keepdims=True)
                for side in (row, base)
            ]
            row.chance = statistics.chance_of_beating(*means)


def _same_episodes(one: Group | Reference, other: Group | Reference) -> bool:
    if isinstance(one, Reference) and isinstance(other, Reference):
        return one.episodes.seed.equals(other.episodes.seed)
    return False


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
            "P is the chance that a run, or an episode, beats one of the baseline. p is "
            "two-sided, with Holm's correction."
        )
    if any(row.runs and row.runs < FEWEST_RUNS for row in rows):
        notes.append(
            f"A group of under {FEWEST_RUNS} finished runs has {_TOO_FEW}, and too narrow an "
            "interval. Add seeds."
        )
    if running := sum(len(group.runs) - len(group.tests) for group in groups):
        notes.append(
            f"Runs that are not finished ({running}), or that failed, are only in the curves."
        )
    if keys := {key for own in differing([row.rules for row in rows if row.rules]) for key in own}:
        notes.append(
            f"The groups were tested under different rules ({', '.join(sorted(keys))}), so their "
            "scores do not compare. A sweep with test.game.KEY=VALUE tests all alike."
        )
    return notes
