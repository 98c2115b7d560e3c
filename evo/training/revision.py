"""A resume may change any setting that a schedule could, and the change becomes a schedule.

The setting itself keeps its first value. So the run's config repeats the run, and validation still
compares champions in one game.
"""

import dataclasses
import logging
import re
from typing import Any, NamedTuple

from evo.config.columns import SOLVED, stats_and_traits
from evo.config.schedule import PREFIX
from evo.config.schema import Config, schedule_targets
from evo.config.tree import Tree, differences, flatten, merge, nest
from evo.store.checkpoint import Checkpoint
from evo.training.diagnostics import whole_run_cells

_CHANGE = re.compile(r"\(.*\) if generation < (\d+) else \((-?[\d.]+(?:e[-+]?\d+)?)\)")


class Revision(NamedTuple):
    """What a resume's settings come to."""

    keys: dict[str, Any]
    """The dotted keys that give the run its first values again, and the schedules."""
    changed: dict[str, tuple[Any, Any]]
    """Each setting that changes now, with its value or its formula so far, and its new value."""

    def over(self, tree: Tree) -> Tree:
        """Return a config with the keys, which replace their other spellings."""
        ours = {key.lower() for key in self.keys}
        others = {key: one for key, one in flatten(tree).items() if key.lower() not in ours}
        return nest(others | self.keys)

    def entered(self, run: Checkpoint) -> Checkpoint:
        """Return a run whose config has the schedules."""
        return dataclasses.replace(run, config=merge(run.config, nest(self.keys)))

    def announce(self, generation: int) -> None:
        """Say what changes, and from when."""
        for key, (_, value) in self.changed.items():
            words = f"{key}={value} holds from generation {generation} on, as {PREFIX}{key}."
            if key.startswith("game."):
                words += f" Validation and the test keep their game: test.{key} changes the test."
            logging.getLogger("evo").warning(words)


def revision_of(config: Config, run: Checkpoint, given: Tree) -> Revision:
    """Compare the config that a resume has asked for, by the keys `given`, with the run's."""
    tree = config.to_tree()
    saved, wanted, differing = flatten(run.config), flatten(tree), differences(run.config, tree)
    typed = {key.lower() for key in flatten(given)}
    revision = Revision({}, {})
    for key in schedule_targets(config):
        first, value = saved.get(key), wanted.get(key)
        if type(first) not in (int, float) or key.partition(".")[0] in differing.keys() - {key}:
            continue  # It has had no number, or it is a setting of another part.
        formula, asked = saved.get(PREFIX + key), wanted.get(PREFIX + key)
        last = _last_value(formula, run.generations)
        if asked and asked != formula and not (last is not None and _began_as(formula, asked)):
            continue  # That is another schedule, which is refused.
        is_typed, has_typed_formula = key.lower() in typed, PREFIX + key.lower() in typed
        is_asked = value != first or (is_typed and last is not None)
        if is_asked and value != last and not has_typed_formula:
            revision.changed[key] = (formula or first if last is None else last, value)
            formula = f"({formula or first}) if generation < {run.generations} else ({value})"
        elif last is None or (value, asked) == (first, formula) or value not in (first, last):
            continue  # There is no earlier change to keep, or the value contradicts it.
        revision.keys.update({key: first, PREFIX + key: formula})
    return revision


def _last_value(formula: str | None, generations: int) -> float | None:
    """Return the number that a formula ends with, if an earlier resume has put it there."""
    change = _CHANGE.fullmatch(formula or "")
    if change is None or int(change[1]) > generations:
        return None
    return int(change[2]) if change[2].lstrip("-").isdecimal() else float(change[2])


def _began_as(formula: Any, earlier: str) -> bool:
    """Return whether a formula is an earlier one with changes after it."""
    return str(formula).lstrip("(").startswith(f"{earlier.lstrip('(')}) if generation < ")


def with_schedule_columns(config: Config, run: Checkpoint) -> Checkpoint:
    """Give a run's tables a column for each new schedule, as if it had been there all along."""
    for key, target in config.schedule.targets.items():
        name, first = PREFIX + key, target.settings[target.name]
        if not run.generations or name in run.history.columns:
            continue
        before = {
            "noise_share",
            SOLVED,
            *(f"{one}_mean" for one in stats_and_traits(config.player.game)),
        }
        before |= {PREFIX + other for other in config.schedule.targets if other < key}
        mean = whole_run_cells([{name: first}] * config.populations, None)[name]
        run = dataclasses.replace(
            run,
            history=run.history.with_column(name, mean, after=before),
            population_history=run.population_history.with_column(name, first, after=before),
        )
    return run
