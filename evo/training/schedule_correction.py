"""A resume may correct a schedule that would give a value which is not valid."""

import dataclasses

from evo.config.schedule import PREFIX, ScheduleError
from evo.config.schema import check_config
from evo.config.tree import Tree, flatten, is_set, nest
from evo.plugins.allowed import AllowedCode
from evo.store.checkpoint import Checkpoint


def with_corrected_schedule(
    tree: Tree, run: Checkpoint, code: AllowedCode
) -> tuple[Tree, Checkpoint]:
    """Return a resume's config and its run, in which a corrected formula holds from now on.

    The old one is kept for the generations that are done, so the config still repeats the run.
    """
    saved = flatten(run.config.get("schedule") or {})
    asked = flatten(tree)
    corrected = {}
    for key, old in saved.items():
        formula = asked.get(PREFIX + key)
        new = " ".join(str(formula if is_set(formula) else asked.get(key)).split())
        if old.endswith(f" else ({new})"):  # The same correction again
            asked[PREFIX + key] = old
        elif new != old:
            corrected[PREFIX + key] = f"({old}) if generation < {run.generations} else ({new})"
    if corrected and not _can_go_on(tree | {"schedule": nest(saved)}, run, code):
        asked |= corrected
        before = {PREFIX + key: formula for key, formula in saved.items()}
        run = dataclasses.replace(run, config=run.config | nest(before | corrected))
    formulas = {key: value for key, value in asked.items() if key.startswith(PREFIX)}
    return tree | nest(formulas), run


def _can_go_on(tree: Tree, run: Checkpoint, code: AllowedCode) -> bool:
    try:
        schedule = check_config(tree, code, first_generation=run.generations).schedule
        schedule.at(run.generations, run.history.latest(schedule.columns))
    except ScheduleError:
        return False
    return True
