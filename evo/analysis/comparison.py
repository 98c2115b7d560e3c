"""Which group of runs is better: their champions' scores, and what can be said of it."""

import dataclasses
import math

import numpy as np

from evo.analysis import statistics
from evo.analysis.groups import Group, Reference, Results, Split, as_typed, differing, spelled
from evo.analysis.intervals import Estimate, mean_estimate
from evo.config.tree import Tree, flatten
from games.core.contract import Array
from games.core.errors import InputError, suggest
from games.core.settings import split_commas
from games.core.two_players import LOST, WON

FEWEST_RUNS = 5
_SIGNIFICANCE = 0.05
_TOO_FEW = "too few runs to tell"
_CHOSEN_ON_VALIDATION = (
    "These are validation scores. The champions were chosen on the same episodes, so the scores "
    "flatter them: tune by them, and report a test."
)


@dataclasses.dataclass(eq=False)
class Row:
    """A group's or a reference's line in the table."""

    of: Group | Reference
    scores: Array
    """The figure of each finished run, or of each of a reference's episodes."""
    estimate: Estimate | None
    rules: Tree
    """The rules and the split that it was tested under, as dotted keys."""
    chance: float | None = None
    """The chance of beating the baseline."""
    p_value: float | None = None
    verdict: str = ""
    baseline: "Row | None" = dataclasses.field(default=None, repr=False)

    @property
    def runs(self) -> int | None:
        """The number of finished runs, or None for a reference."""
        return len(self.scores) if isinstance(self.of, Group) else None


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The table of one metric: a row for each group, and then one for each reference."""

    rows: list[Row]
    split: Split
    split_name: str
    varied: str
    """The one key whose values label the groups, or an empty string."""
    metric: str
    notes: list[str]


def compare(results: Results, baseline: str | None = None, metric: str = "score") -> Comparison:
    """Compare each group and reference with a baseline, on the results' split.

    Where the rules differ, a row meets the baseline's counterpart under its own rules.

    Args:
        results: The groups and references.
        baseline: A row's label, or enough of its values or `key=value` pairs to tell it from the
            others. By default it is the first row that has a result.
        metric: The stat to compare.

    Raises:
        InputError: If `baseline` fits no row or several, or if the runs of one group were tested
            under different rules.
    """
    rows = estimate_rows(results, metric)
    groups = [row for row in rows if isinstance(row.of, Group)]
    references = [row for row in rows if isinstance(row.of, Reference)]
    baselines = _find_baselines(rows, baseline)
    for row in rows:
        _judge(row, next((one for one in baselines if one.rules == row.rules), baselines[0]))
    # The two kinds are corrected apart, so that a reference cannot weaken the groups' verdicts.
    _conclude(groups, metric)
    _conclude(references, metric)
    notes = results.caveats + _split_notes(results) + _notes(rows) + _implied_notes(results)
    notes += _rules_notes(results, has_counterparts=len(baselines) > 1)
    return Comparison(rows, results.split, results.split_name, results.varied, metric, notes)


def estimate_rows(results: Results, metric: str) -> list[Row]:
    """Estimate a stat on the results' split, without comparing anything.

    Args:
        results: The groups and references.
        metric: The stat to estimate.

    Returns:
        A row for each group, and then one for each reference. None has a verdict.

    Raises:
        InputError: If the runs of one group were tested under different rules.
    """
    groups = [_group_row(group, metric) for group in results.groups]
    references = [_reference_row(reference, metric) for reference in results.references]
    return groups + references


def _conclude(rows: list[Row], metric: str) -> None:
    """Correct the rows' p-values for their number, and turn each into a verdict."""
    tested = [row for row in rows if row.p_value is not None]
    adjusted = statistics.holm([row.p_value for row in rows if row.p_value is not None])
    above, below = ("better", "worse") if metric == "score" else ("higher", "lower")
    for row, p_value in zip(tested, adjusted, strict=True):
        row.p_value, base = p_value, row.baseline
        assert base is not None
        if p_value < _SIGNIFICANCE:
            row.verdict = above if _is_above(row, base) else below
        elif len(tested) * _lowest_p_value(row, base) >= _SIGNIFICANCE:
            row.verdict = _TOO_FEW  # Not even winning every pair would have counted.
        else:
            row.verdict = "no clear difference"


def _is_above(row: Row, base: Row) -> bool:
    """Return whether `row` lies above `base`: by ranks for two groups, and otherwise by means."""
    if row.runs and base.runs:
        return statistics.chance_of_beating(row.scores, base.scores) > 0.5
    return bool(row.scores.mean() > base.scores.mean())


def _lowest_p_value(row: Row, base: Row) -> float:
    """Return the lowest p-value that the test could give, with this many runs."""
    if row.runs and base.runs:
        return 2 / math.comb(row.runs + base.runs, row.runs)
    return 0


def _group_row(group: Group, metric: str) -> Row:
    tests = [test for test in group.outcomes if metric in test["stats"]]
    scores = np.array([test["stats"][metric] for test in tests], float)
    if not tests:
        return Row(group, scores, estimate=None, rules={})
    if any(_rules(test) != _rules(tests[0]) for test in tests):
        raise InputError(
            f"The runs of {group.label} had different versions of the rules. Plot them apart."
        )
    return Row(group, scores, statistics.run_estimate(scores), _rules(tests[0]))


def _is_outcome(metric: str, test: Tree) -> bool:
    """Return whether a metric is 1 for a win, 0.5 for a draw and 0 for a loss."""
    return metric == "score" and "opponents" in test and not test["rules"].get("cooperative")


def _reference_row(reference: Reference, metric: str) -> Row:
    stats = reference.outcome["stats"]
    if metric in reference.episodes:
        scores = reference.episodes[metric].to_numpy()
    elif metric in stats:  # A trait, which has one value for all episodes.
        scores = np.array([stats[metric]])
    else:  # A stat of another game.
        scores = np.array([])
    is_outcome = _is_outcome(metric, reference.outcome)
    estimate = mean_estimate(scores, (LOST, WON) if is_outcome else None) if len(scores) else None
    if estimate and reference.outcome["low"] is None:  # As when its games only repeat.
        estimate = Estimate(estimate.value, None, None)
    return Row(reference, scores, estimate, _rules(reference.outcome))


def differing_rules(results: Results) -> set[str]:
    """Return the rules that were not the same for all scores, as dotted keys."""
    distinct = {repr(rules): rules for rules in map(_rules, results.outcomes)}
    return {key for difference in differing(list(distinct.values())) for key in difference}


def rule_set_by(key: str) -> str:
    """Return the rule that a swept key may set: `game.size` for `test.game.size`."""
    rule = key.removeprefix("test.").removeprefix("val.")
    return "game.opponent" if rule == "opponent" else rule


def _rules(test: Tree) -> Tree:
    return flatten({"game": test["rules"], "split": test["split"], **test.get("subject", {})})


def _find_baselines(rows: list[Row], name: str | None) -> list[Row]:
    """Return the baseline, and its counterpart under each other set of rules that rows share."""
    named = _named(rows, name) if name else [next((row for row in rows if row.estimate), rows[0])]
    base = named[0]
    baselines = [base]
    for row in rows:
        is_shared = row.rules and sum(other.rules == row.rules for other in rows) > 1
        is_new = all(one.rules != row.rules for one in baselines)
        if is_shared and is_new and _apart_from_rules(row) == _apart_from_rules(base):
            baselines.append(row)
    if any(row not in baselines for row in named):
        labels = "; ".join(row.of.label for row in named)
        raise InputError(f"baseline={name} fits several groups. Give one in full: {labels}.")
    return baselines


def _apart_from_rules(row: Row) -> dict[str, object]:
    return {key: one for key, one in row.of.shown.items() if rule_set_by(key) not in row.rules}


def _named(rows: list[Row], name: str) -> list[Row]:
    """Return the rows that `name` fits, or raise InputError."""
    wanted = {part.strip() for part in split_commas(name)}
    found = [row for row in rows if row.of.label == name]
    if not found:
        found = [row for row in rows if name in names_of(row.of) or wanted <= names_of(row.of)]
    if not found:
        choices = suggest(name, [row.of.label for row in rows])
        raise InputError(f"baseline={name} names no group. {choices}")
    return found


def names_of(row: Group | Reference) -> set[str]:
    """Return the words that a user may call a row by: its label, each `value` and `key=value`."""
    values = {key: as_typed(value) for key, value in row.keys.items()}
    return {
        row.label,
        spelled(row.keys),
        *values.values(),
        *(f"{key}={value}" for key, value in values.items()),
    } - {""}


def _judge(row: Row, base: Row) -> None:
    """Set the row's p-value. If no test can be made, set its verdict to the reason."""
    row.baseline = base
    if row is base:
        row.verdict = "baseline"
    elif not row.estimate:
        row.verdict = _why_no_score(row.of)
    elif not base.estimate:
        row.verdict = ""
    elif row.rules != base.rules:
        row.verdict = f"{'tested' if row.rules['split'] == 'test' else 'scored'} under other rules"
    else:
        row.chance = _chance_of_beating(row, base)
        if min(len(row.scores), len(base.scores)) < FEWEST_RUNS:
            row.verdict = _TOO_FEW
        else:
            row.p_value = _p_value(row, base)


def _why_no_score(of: Group | Reference) -> str:
    if isinstance(of, Reference) or not of.finished or of.outcomes:
        return "not finished"
    return "not tested" if of.split == "test" else "validated against itself"


def _chance_of_beating(row: Row, base: Row) -> float:
    """Set runs against runs, episodes against episodes, or runs against a reference's mean."""
    scores = row.scores
    rivals = base.scores
    if row.runs and not base.runs:
        rivals = rivals.mean(keepdims=True)
    if base.runs and not row.runs:
        scores = scores.mean(keepdims=True)
    return statistics.chance_of_beating(scores, rivals)


def _p_value(row: Row, base: Row) -> float:
    if row.runs and base.runs:
        return statistics.rank_test(row.scores, base.scores)
    if _same_episodes(row.of, base.of):
        # Welch's test of the differences against a constant 0 is the paired t-test.
        return statistics.t_test(row.scores - base.scores, np.zeros(2))
    return statistics.t_test(row.scores, base.scores)


def _same_episodes(one: Group | Reference, other: Group | Reference) -> bool:
    if isinstance(one, Reference) and isinstance(other, Reference):
        return one.episodes.seed.equals(other.episodes.seed)
    return False


def _notes(rows: list[Row]) -> list[str]:
    """Return the sentences that explain the table."""
    groups = [row.of for row in rows if isinstance(row.of, Group)]
    notes = []
    if groups:
        notes.append(
            "A group's score is the interquartile mean of its runs, with an interval over runs."
        )
    if len(groups) < len(rows):
        notes.append("An evaluated agent's score is its mean, with an interval over episodes.")
    if any(row.p_value is not None for row in rows):
        notes.append(
            "P is the chance that a run, or an episode, beats one of the baseline. p is "
            "two-sided, with Holm's correction."
        )
    if any(row.runs and row.runs < FEWEST_RUNS for row in rows):
        notes.append(f"A group of under {FEWEST_RUNS} finished runs has {_TOO_FEW}. Add seeds.")
    elif any(row.p_value is not None and row.verdict == _TOO_FEW for row in rows):
        notes.append("With so many comparisons, these runs cannot reach p < 0.05. Add seeds.")
    unfinished = sum(group.size - group.finished for group in groups)
    if unfinished:
        notes.append(
            f"Runs that are not finished ({unfinished}), or that failed, are only in the curves."
        )
    return notes


def _split_notes(results: Results) -> list[str]:
    """Say which episodes the scores are from, and who has none there."""
    is_test = results.split == "test"
    notes = []
    if not is_test and results.is_exact:
        notes.append("A run's score is the best that it has found. It is exact, and needs no test.")
    elif not is_test and results.outcomes:
        is_chosen = results.groups or any(
            row.keys.get("agent", "net") == "net" for row in results.rows
        )
        notes.append(_CHOSEN_ON_VALIDATION if is_chosen else "These are validation scores.")
    if any(group.finished > len(group.outcomes) for group in results.groups):
        notes.append(
            "Runs with test.episodes=0 have no test score. split=val compares them on validation."
            if is_test
            else "In self-play each run is validated against its own past champions, so those "
            "scores do not compare. A sweep with val.opponent=NAME validates all alike."
        )
    if results.left_out:
        notes.append(
            f"Evaluations on {'validation' if is_test else 'test'} episodes ({results.left_out}) "
            f"are left out. Make them with split={results.split} to see them here."
        )
    return notes


def _implied_notes(results: Results) -> list[str]:
    """Give the settings that the labels leave out."""
    by_algorithm = {
        row.keys["algo"]: spelled({key: row.keys[key] for key in row.implied if key in row.keys})
        for row in results.rows
        if row.implied
    }
    parts = [f"{algorithm} has {own}" for algorithm, own in by_algorithm.items() if own]
    return [f"Some settings go with the algorithm: {'; '.join(parts)}."] if parts else []


def _rules_notes(results: Results, has_counterparts: bool) -> list[str]:
    """Say where scores do not compare, and what to do about it."""
    keys, split = differing_rules(results), results.split
    if has_counterparts:
        return [
            f"Scores compare only under the same rules ({', '.join(sorted(keys))}), so each set "
            "of rules has its own baseline."
        ]
    were, makes = ("were tested", "tests") if split == "test" else ("were validated", "validates")
    notes = []
    if subject := keys & {"function", "genes"}:
        return [
            f"The groups differ in {' and '.join(sorted(subject))}, so their scores do not compare."
        ]
    if "game.opponent" in keys:
        keys.remove("game.opponent")
        notes.append(
            f"The groups {were} against different opponents, so their scores do not compare. "
            f"A sweep with {split}.opponent=NAME {makes} all alike."
        )
    if keys:
        notes.append(
            f"The groups {were} under different rules ({', '.join(sorted(keys))}), so their "
            f"scores do not compare. A sweep with {split}.game.KEY=VALUE {makes} all alike."
        )
    return notes
