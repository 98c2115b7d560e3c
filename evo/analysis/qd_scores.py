"""Makes the QD scores and coverages of several runs comparable, where that can be done."""

from evo.analysis.groups import Results

QD_SCORE, COVERAGE = "qd_score", "coverage"


def align_qd_scores(results: Results) -> None:
    """Count all QD scores from the lowest of the runs' offsets. No file changes."""
    histories = [run.history for group in results.groups for run in group.runs]
    histories = [history for history in histories if QD_SCORE in history and "qd_offset" in history]
    lowest = min((history["qd_offset"].min() for history in histories), default=0)
    for history in histories:
        history[QD_SCORE] += history["elites"] * (history["qd_offset"] - lowest)
        history["qd_offset"] = lowest


def coverages_compare(results: Results) -> bool:
    """Return whether that column is always a share, or else always counts the elites."""
    is_count: set[bool] = set()
    for history in (run.history for group in results.groups for run in group.runs):
        if COVERAGE in history:
            is_count.update(history[COVERAGE] == history.get("elites"))
    return len(is_count) < 2
