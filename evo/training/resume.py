"""Checks that a saved run can go on under a config."""

import logging
import math
from typing import Any

import numpy as np

from evo.algorithms.recipes.recipe import Recipe
from evo.config.compose import LIMITS
from evo.config.operators import key_of_source
from evo.config.schema import Config
from evo.config.tree import Tree, contrast, differences, flatten, headline, is_set
from evo.plugins.fingerprint import is_edited
from evo.plugins.named import HASH, holds_hash, reference_of
from evo.store.checkpoint import Checkpoint
from evo.store.files import damage_reported
from evo.store.fit import require_fit
from evo.store.policy import checked_genome
from evo.store.run_folder import RunFolder
from evo.training.parts import restore
from games.core.errors import InputError

MAY_CHANGE = (*LIMITS, "stop", "backend", "device", "workers", "log", "test")
_EDITED = "has been edited"


def require_resumable(
    config: Config, folder: RunFolder, checkpoint: Checkpoint, in_sweep: bool = False
) -> None:
    """Raise an InputError that names each reason why a saved run cannot go on."""
    with damage_reported(folder.checkpoint):
        refused = changes(checkpoint.config, config.to_tree())
        is_only_edited = all(change.endswith(_EDITED) for change in refused)
        genomes = checkpoint.populations[0].genomes
        if is_only_edited and genomes.ndim == 2:  # Two sizes say more than "edited".
            require_fit(genomes.shape[1], config.player)
        if not refused:
            _check_arrays(config, checkpoint)
    if refused:
        raise _refusal(refused, folder, in_sweep)
    if checkpoint.rules_version != config.player.game.version:
        raise InputError(
            f"{folder.path} was trained under version {checkpoint.rules_version} of the rules, "
            f"which have changed since. Start a new run with init={folder.path}."
        )
    if config.run.generations is not None and config.run.generations < checkpoint.generations:
        raise InputError(
            f"generations={config.run.generations} counts from the start, and {folder.path} "
            f"already has {checkpoint.generations}. Give a larger number."
        )
    for key in _unchecked_code(checkpoint.config, config.to_tree()):
        logging.getLogger("evo").warning(
            f"The fingerprint that {folder.path} has of your "
            f"{key.removeprefix('sources.').partition('.')[0]} cannot be checked. The run goes on "
            "with the code as it is now."
        )


def changes(saved: Tree, wanted: Tree) -> list[str]:
    """Describe each difference that a resume cannot take."""
    harmless = {*_moved_files(saved, wanted), *_unchecked_code(saved, wanted)}
    found = {key: pair for key, pair in differences(saved, wanted).items() if key not in harmless}
    described = []
    for key, (old, new) in found.items():
        section, _, name = key.partition(".")
        if section == "sources" and (named := key_of_source(name)) not in found:
            described.append(f"{named}={flatten(wanted)[named]} {_EDITED}")
        elif name == HASH and old and new:
            described.append(f"{section}={reference_of(wanted[section])} {_EDITED}")
        elif section not in (*MAY_CHANGE, "sources"):
            described.append(f"{key} was {headline(old)} and is now {contrast(new, old)}")
    return described


def unfit_change(changed: dict[str, tuple[Any, Any]], folder: RunFolder, cause: str) -> InputError:
    """Return the error for new values that a run cannot take, though their settings may change."""
    described = "; ".join(
        f"{key} was {old} and is now {new}" for key, (old, new) in changed.items()
    )
    return InputError(f"{folder.path} cannot go on with other settings: {described}. {cause}")


def differs_in(section: str, saved: Tree, wanted: Tree) -> bool:
    """Return whether a resume changes anything in a section of the config."""
    keys = differences(saved, wanted).keys() - set(_moved_files(saved, wanted))
    return any(key.startswith(f"{section}.") for key in keys)


def without_limit_reached(written: Tree, run: Checkpoint) -> Tree:
    """Return a run's config.yaml without the limit that the run has put there as it ended.

    The limits that have ended it then stay, so one that is only tested again still has its budget.
    """
    used = {"minutes": run.seconds / 60, "steps": run.steps, "evaluations": run.evaluations}
    is_spent = any(used[key] >= (run.config.get(key) or math.inf) for key in used)
    limits = {key: str(written[key]) for key in LIMITS if is_set(written.get(key))}
    if is_spent and limits == {"generations": str(run.generations)}:
        return {key: value for key, value in written.items() if key not in LIMITS}
    return written


def _moved_files(saved: Tree, wanted: Tree) -> list[str]:
    """Return the keys that name the same function or genomes as before, in whatever place."""
    keys = []
    for source, fingerprint in wanted["sources"].items():
        key, before = key_of_source(source), saved["sources"].get(source)
        old, new = (str(flatten(tree).get(key)).rpartition(":")[2] for tree in (saved, wanted))
        names_genomes = key == "init" or key.endswith("opponent")
        if before and not is_edited(before, fingerprint) and (names_genomes or old == new):
            keys.append(key)
    return keys


def _unchecked_code(saved: Tree, wanted: Tree) -> list[str]:
    """Return the keys of the saved fingerprints that say nothing about today's code."""
    return [
        key
        for key, (old, new) in differences(saved, wanted).items()
        if holds_hash(key) and old and new and not is_edited(old, new)
    ]


def _refusal(refused: list[str], folder: RunFolder, in_sweep: bool) -> InputError:
    remedy = "Start a new run instead"
    remedy += f", perhaps with init={folder.path}." if folder.best.exists() else "."
    if all(change.startswith("schedule.") for change in refused):
        remedy += f" If its schedule cannot go on, correct that with resume={folder.path}."
    scheduled = "the settings that a schedule could"
    also = f". With resume={folder.path}, so may {scheduled}" if in_sweep else f", and {scheduled}"
    return InputError(
        f"{folder.path} cannot go on with other settings: {'; '.join(refused)}. Only "
        f"{', '.join(MAY_CHANGE)} may change{also}. {remedy}"
    )


def _check_arrays(config: Config, checkpoint: Checkpoint) -> None:
    """Raise ValueError unless each population can breed a generation that fits the config."""
    if len(checkpoint.populations) != config.populations:
        raise ValueError(f"it does not hold {config.populations} populations")
    for population in checkpoint.populations:
        if population.statistics.shape != config.player.statistics.shape:
            raise ValueError("its statistics do not fit the observer")
        if "generation" not in population.state:  # Any other key may be newer than the run.
            raise ValueError(f"it does not hold the state of algo={config.algorithm.name}")
        algorithm, rng = restore(config, population), np.random.default_rng(0)
        genomes = algorithm.recipe(rng) if config.is_compact else algorithm.propose(rng)
        numbers = genomes.parents[:] if isinstance(genomes, Recipe) else genomes
        shape = algorithm.current_pop, config.player.genes
        if genomes.shape != shape or not np.isfinite(numbers).all():
            raise ValueError("its genomes have the wrong shape, or are not finite")
    if checkpoint.champion:
        checked_genome(checkpoint.champion.genome, config.player)
