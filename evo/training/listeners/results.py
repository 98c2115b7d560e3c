"""The files that only some finished runs have: those of a front, or of an archive."""

import logging
from collections.abc import Sequence

import numpy as np

from evo.analysis.archive import draw_archive
from evo.analysis.elites import RunArchive
from evo.analysis.front import Series, draw_fronts
from evo.analysis.intervals import mean_estimate
from evo.analysis.style import save_figure
from evo.config.schema import Config
from evo.store import files
from evo.store.checkpoint import Checkpoint
from evo.store.front import Front
from evo.store.policy import write_policy
from evo.store.run_folder import RunFolder
from evo.training.front import Member
from evo.training.held_out import REPEATS
from evo.training.listeners.base import Outcome
from evo.training.listeners.summary import champion_policy
from games.core.contract import Array


def front_of(config: Config, final: Checkpoint, members: Sequence[Member]) -> Front:
    """Return the figures of a run's members."""
    val = np.array([member.values for member in members])
    means, (low, high) = val, np.full((2, *val.shape), np.nan)
    tests = [member.test for member in members if member.test]
    if tests:
        genomes = np.array([member.record.genome for member in members])
        stats = {name: np.array([test.stats[name] for test in tests]) for name in tests[0].stats}
        means, low, high = _estimates(config, genomes, stats)
        if any(REPEATS in test.caveats for test in tests):
            low, high = np.full((2, *val.shape), np.nan)
        for name in np.array(config.objectives.names)[np.isnan(means).any(axis=0)]:
            logging.getLogger("evo").warning(
                f"The objective {name} was NaN or infinite in a test episode, so some members have "
                "no mean of it. Guard divisions and logarithms, as in log(max(x, 1))."
            )
    return Front(
        objectives=config.objectives.names,
        split="test" if tests else "val",
        means=means,
        low=low,
        high=high,
        val=val,
        best=[member.record is final.champion for member in members].index(True),
        reference=list(final.reference),
    )


def _estimates(config: Config, genomes: Array, stats: dict[str, Array]) -> Array:
    """Return the means, the low ends and the high ends: (3, members, objectives).

    Only a mean over separate episodes has an interval. A net's size is exact, and a trait is made
    from all episodes at once. So an objective has none unless its values vary, and stay the same
    when other episodes are left out.
    """
    values = config.objectives(genomes, stats, checked=False)
    half = (values.shape[1] + 1) // 2
    first_half = {name: column[:, :half] for name, column in stats.items()}
    alone = config.objectives(genomes, first_half, checked=False)
    is_same = np.isclose(alone, values[:, :half], equal_nan=True)
    estimates = np.full((3, len(genomes), values.shape[2]), np.nan)
    for member, objective in np.argwhere(np.isfinite(values).all(axis=1)):
        episodes = values[member, :, objective]
        estimates[0, member, objective] = episodes.mean()
        if is_same[..., objective].all() and np.ptp(episodes):
            estimates[:, member, objective] = np.array(mean_estimate(episodes), float)
    return estimates


def write_front(folder: RunFolder, config: Config, outcome: Outcome, front: Front) -> None:
    """Write the front's table, its picture and its genomes."""
    for number, member in enumerate(outcome.members):
        policy = champion_policy(config, member.record, member.test)
        policy.notes["member"] = number
        write_policy(policy, folder.member(number))
    files.write_text(folder.front_table, front.to_csv())
    save_figure(draw_fronts([Series("", [front])]), folder.front)


def write_archive(folder: RunFolder, archive: RunArchive) -> None:
    """Write the table and the picture of a run's elites, and their test results."""
    if archive.retest:
        archive.retest.save(folder.retest)
    files.write_text(folder.archive_table, archive.to_csv())
    save_figure(draw_archive({"": archive}), folder.archive)
