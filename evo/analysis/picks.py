"""Which genomes to take from a run or a sweep. Test scores never decide."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evo.analysis.elites import saved_archive
from evo.analysis.groups import Group
from evo.analysis.playoff import needs_playoff, playoff_winner
from evo.plugins.allowed import AllowedCode
from evo.store.checkpoint import load_checkpoint
from evo.store.policy import Policy, load_policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from games.core.errors import InputError
from games.core.settings import Configurable, setting


class _Pick(Configurable):
    member: int | None = setting(low=0)


def member_asked(keys: Mapping[str, Any]) -> int | None:
    """Return the checked value of the key `member`, or None if it is not among the keys."""
    return _Pick(member=keys.get("member")).member


def load_member(
    path: Path, member: int | None, code: AllowedCode, needs_game: bool = True
) -> Policy:
    """Return a member of a run's front, or an elite of its archive. With None, its champion."""
    if member is None:
        return load_policy(path, code, needs_game)
    folder = RunFolder(path)
    if not folder.config.is_file():
        if folder.member(member).is_file():  # A front in `reported/`
            return load_policy(folder.member(member), code, needs_game)
        raise InputError(f"member={member} needs a run folder, and {path} is not one.")
    run = SavedRun(path)
    if run.config.get("objectives"):
        if run.front is None:
            raise InputError(f"{path} has no front until it is finished. Go on with resume={path}.")
        _require_member(member, len(run.front.means), folder.front_table)
        return load_policy(folder.member(member), code, needs_game)
    return _elite(folder, member, load_policy(folder.path, code, needs_game))


def _elite(folder: RunFolder, member: int, champion: Policy) -> Policy:
    saved = saved_archive(folder)
    if saved is None:
        raise InputError(
            f"{folder.path} has no members. Only algo=nsga2, map_elites and cma_mae leave any."
        )
    elites = saved.optimistic.elites()
    _require_member(member, len(elites.genomes), folder.archive_table)
    train = {"fitness": float(elites.fitness[member]), "trials": int(elites.trials[member])}
    notes = {"member": member, "train": train, **_of_its_run(champion)}
    return Policy(champion.player, elites.genomes[member], notes, saved.statistics)


def _of_its_run(champion: Policy) -> dict[str, Any]:
    """Return those of a champion's notes that hold for every genome of its run."""
    test = {
        key: one
        for key, one in champion.notes.get("test", {}).items()
        if key in ("game", "opponents")
    }
    met = {"met": champion.notes["met"]} if "met" in champion.notes else {}
    return {"test": {"game": {}} | test, **met}


def _require_member(member: int, count: int, table: Path) -> None:
    if member >= count:
        raise InputError(f"member={member} is not in {table}, which goes from 0 to {count - 1}.")


def best_run(group: Group, code: AllowedCode | None = None) -> SavedRun | None:
    """Return the run whose champion is best on validation episodes, if any has a champion.

    Where their validation scores do not compare, `playoff_winner` decides, and gets `code`.
    """
    runs = [run for run in group.runs if RunFolder(run.path).best.exists()]
    if needs_playoff(runs):
        return playoff_winner(runs, code)
    return max(runs, key=lambda run: run.champion_meta["val"]["select"], default=None)


def best_runs(groups: Iterable[Group]) -> dict[str, SavedRun]:
    """Return the best run of each group that has one, by a title for its panel."""
    best = {group.label: best_run(group) for group in groups}
    return {f"{label}, seed={run.config['seed']}": run for label, run in best.items() if run}


def champion_at(run: Path, generation: int, code: AllowedCode, needs_game: bool = True) -> Policy:
    """Return the genome that was champion when `generation` ended."""
    champions = RunFolder(run).champions()
    last = max([*champions, *SavedRun(run).history.generation], default=-1)
    earlier = [number for number in champions if number <= generation]
    if generation > last or not earlier:
        raise InputError(f"generation={generation} has no champion: {run} goes from 0 to {last}.")
    return load_policy(champions[earlier[-1]], code, needs_game)


def fittest(run: Path, count: int, code: AllowedCode, needs_game: bool = True) -> list[Policy]:
    """Return the last saved generation's fittest genomes in training, best first.

    A run with several populations may hold copies of one genome. Each counts only once.
    """
    champion = load_policy(run, code, needs_game)
    last = load_checkpoint(RunFolder(run).checkpoint)
    ranked = np.argsort(-last.fitness, kind="stable")
    if len(last.populations) > 1:
        _, first_places = np.unique(last.genomes[ranked], axis=0, return_index=True)
        ranked = ranked[np.sort(first_places)]
    if count > len(ranked):
        raise InputError(f"top={count} is more than the {len(ranked)} genomes saved in {run}.")
    policies, statistics = [], last.populations[0].statistics
    for rank, index in enumerate(ranked[:count], 1):
        train = {"rank": rank, "fitness": float(last.fitness[index])}
        notes = {
            "generation": last.generations - 1,
            "train": train,
            **_of_its_run(champion),
        }
        policies.append(Policy(champion.player, last.genomes[index], notes, statistics))
    return policies
