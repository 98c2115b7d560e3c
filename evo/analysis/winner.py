"""Which row of a comparison is ahead, and how sure that is."""

from evo.analysis.comparison import Comparison, Row, compare
from evo.analysis.groups import Group, Reference, Results, spelled
from evo.analysis.intervals import number


def full_label(of: Group | Reference, results: Results) -> str:
    """Return a label that makes sense outside a table, whose heading names the swept key."""
    if isinstance(of, Group) and results.varied and of.shown and not of.is_renamed:
        return spelled(of.shown)
    return of.label


def ranks(comparison: Comparison) -> list[int | None]:
    """Return each row's place by its score, from 1. Equals share one.

    A row without a score has none. Nor has any row if some were tested under different rules.
    """
    tested = [row for row in comparison.rows if row.estimate]
    if any(row.rules != tested[0].rules for row in tested):
        return [None] * len(comparison.rows)
    scores = [row.estimate.value for row in tested if row.estimate]
    return [
        1 + sum(score > row.estimate.value for score in scores) if row.estimate else None
        for row in comparison.rows
    ]


def winner_sentences(results: Results, comparison: Comparison) -> str:
    """Say who has the highest score, and whom it clearly beats. A lone row gives ""."""
    tested = [row for row in comparison.rows if row.estimate]
    places = ranks(comparison)
    if len(tested) < 2:
        return ""
    if 1 not in places:
        played = "tested" if results.split == "test" else "scored"
        return f"There is no winner, because the groups were {played} under different rules."
    leader = comparison.rows[places.index(1)]
    assert leader.estimate is not None
    name, score = full_label(leader.of, results), number(leader.estimate.value)
    against_leader = compare(results, leader.of.label).rows
    rivals = [row for row in against_leader if row.estimate and row.of is not leader.of]
    unbeaten = [row for row in rivals if row.verdict != "worse"]
    if not unbeaten:
        winner = "The winner" + " on validation" * (results.split_name == "validation")
        return f"{winner} is {name}, with {score}. It is clearly better than each of the others."
    return (
        f"{name} has the {results.highest}, {score}, but there is no "
        "clear winner: these runs do not show that it is better than "
        f"{_listed(unbeaten, rivals, results)}."
    )


def _listed(rows: list[Row], rivals: list[Row], results: Results) -> str:
    if len(rows) == len(rivals) > 1:
        return "any of the others"
    return " or ".join(full_label(row.of, results) for row in rows)
