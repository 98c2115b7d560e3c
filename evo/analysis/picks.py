"""Which genomes to take from a run or a sweep. Test scores never decide."""

import dataclasses
from pathlib import Path

import numpy as np

from evo.analysis.groups import Group
from evo.plugins.allowed import AllowedCode
from evo.store.checkpoint import load_checkpoint
from evo.store.policy import Policy, load_policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from games.errors import InputError


def best_run(group: Group) -> SavedRun | None:
    """Return the run whose champion did best on validation, if any has a champion."""
    runs = [run for run in group.runs if RunFolder(run.path).best.exists()]
    return max(runs, key=lambda run: run.champion_meta["val"]["select"], default=None)


def champion_at(run: Path, generation: int, code: AllowedCode) -> Policy:
    """Return the genome that was champion when `generation` ended."""
    champions = RunFolder(run).champions()
    last = max([*champions, *SavedRun(run).history.generation], default=-1)
    earlier = [number for number in champions if number <= generation]
    if generation > last or not earlier:
        raise InputError(f"generation={generation} has no champion: {run} goes from 0 to {last}.")
    return load_policy(champions[earlier[-1]], code)


def fittest(run: Path, count: int, code: AllowedCode) -> list[Policy]:
    """Return the last saved generation's fittest genomes in training, best first.

    Migration copies the best genomes, so in a run with islands each counts only once.
    """
    champion = load_policy(run, code)
    last = load_checkpoint(RunFolder(run).checkpoint)
    ranked = np.argsort(-last.fitness, kind="stable")
    if len(last.populations) > 1:
        _, first_places = np.unique(last.genomes[ranked], axis=0, return_index=True)
        ranked = ranked[np.sort(first_places)]
    if count > len(ranked):
        raise InputError(f"top={count} is more than the {len(ranked)} genomes saved in {run}.")
    policies = []
    for rank, index in enumerate(ranked[:count], 1):
        train = {"rank": rank, "fitness": float(last.fitness[index])}
        notes = {
            "generation": last.generations - 1,
            "train": train,
            "test": {"game": champion.test_rules},
        }
        policies.append(dataclasses.replace(champion, genome=last.genomes[index], notes=notes))
    return policies
