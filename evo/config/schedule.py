"""Settings that change during a run: the section `schedule`."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from evo.config.row_formula import GENERATION, RowFormula
from evo.config.tree import Tree, flatten, is_set, nest
from games.core.errors import InputError, shortened, suggest
from games.core.settings import Configurable, UnknownSettingError

PREFIX = "schedule."
_MOST_CHECKED = 5000  # So many generations are tried before the run starts.
_OPEN_END = 1000  # A run with no limit of generations is checked for so many more.


class ScheduleError(InputError):
    """A schedule has given a value that its setting cannot have."""


@dataclasses.dataclass(frozen=True)
class Target:
    """A setting that may change, and the class that checks its values."""

    owner: type[Configurable]
    settings: Mapping[str, Any]
    """All the owner's, as they are configured."""
    name: str
    require: Callable[[Any], None] | None = None
    """Raises InputError for a value that does not fit the rest of the run."""

    def checked(self, number: float, prefix: str) -> Any:
        """Return a number as the setting's value. For a whole one, it is rounded."""
        value = self._as_setting(number, prefix)
        if self.require:
            self.require(value)
        return value

    def _as_setting(self, number: float, prefix: str) -> Any:
        try:
            return self.owner.check({**self.settings, self.name: number}, prefix)[self.name]
        except InputError:
            if not math.isfinite(number) or isinstance(self.settings[self.name], float):
                raise
        nearest = math.floor(number + 0.5)
        return self.owner.check({**self.settings, self.name: nearest}, prefix)[self.name]


@dataclasses.dataclass(frozen=True)
class Schedule:
    """A formula for each dotted key, such as "algo.sigma". It may have none."""

    formulas: dict[str, RowFormula] = dataclasses.field(default_factory=dict)
    targets: dict[str, Target] = dataclasses.field(default_factory=dict)

    @property
    def columns(self) -> set[str]:
        """The columns of the history that it reads. With any, a generation waits for the last."""
        return {name for one in self.formulas.values() for name in one.columns} - {GENERATION}

    def at(self, generation: int, row: Mapping[str, float]) -> dict[str, Any]:
        """Return each setting's value in a generation, given the latest values of `columns`.

        A column with no value yet counts as 0. If that gives no valid value, the configured one
        stands. Any other value that is not valid raises ScheduleError.
        """
        values = {}
        for key, formula in self.formulas.items():
            known = {**row, GENERATION: generation}
            lacking = dict.fromkeys(set(formula.columns) - known.keys(), 0.0)
            target = self.targets[key]
            try:
                values[key] = target.checked(
                    formula(known | lacking), key.removesuffix(target.name)
                )
            except InputError as error:
                if not lacking:
                    place = f"{formula.key}={shortened(formula.text)}, in generation {generation}"
                    remedy = "Correct the formula: max(…, LOW) bounds it, and … // 2 * 2 is even."
                    raise ScheduleError(f"{place}: {error} {remedy}") from None
                values[key] = target.settings[target.name]
        return values

    def foreseen(self, first: int, stop: int | None) -> list[dict[str, Any]]:
        """Return the distinct values that are known beforehand, which also checks them."""
        formulas = {
            key: one for key, one in self.formulas.items() if {*one.columns} <= {GENERATION}
        }
        plain = dataclasses.replace(self, formulas=formulas)
        coming = range(first, stop or first + _OPEN_END) if formulas else range(0)
        tried = [*coming[:: len(coming) // _MOST_CHECKED + 1], *coming[-1:]]
        every = [plain.at(generation, {}) for generation in tried]
        return list({tuple(values.values()): values for values in every}.values())

    def to_tree(self) -> Tree:
        """Return the section as it is saved."""
        dotted = {PREFIX + key: formula.text for key, formula in self.formulas.items()}
        return dict(nest(dotted).get("schedule", {}))


@contextlib.contextmanager
def blamed_on_schedule() -> Iterator[None]:
    """Raise ScheduleError if scheduled settings turn out not to fit together."""
    try:
        yield
    except InputError as error:
        raise ScheduleError(str(error)) from None


def part_of(values: Mapping[str, Any], section: str) -> dict[str, Any]:
    """Return the values for one section, such as "algo", by the names of its settings."""
    prefix = f"{section}."
    return {key.removeprefix(prefix): one for key, one in values.items() if key.startswith(prefix)}


def read_schedule(
    section: Tree, targets: dict[str, Target], read: Callable[[str, object], RowFormula]
) -> Schedule:
    """Read the section, which may name any of `targets`. `read` reads a key's formula."""
    by_lower_case = {key.lower(): key for key in targets}
    formulas = {}
    for typed, value in flatten(section).items():
        if not is_set(value):
            continue
        if typed.lower() not in by_lower_case:
            choices = suggest(PREFIX + typed, [PREFIX + key for key in targets])
            problem = "cannot change during a run, or is no setting"
            message = f"{PREFIX}{shortened(typed)} {problem}. {choices}"
            raise UnknownSettingError(message, [PREFIX + typed])
        key = by_lower_case[typed.lower()]
        formulas[key] = read(PREFIX + key, value)
        if "seconds" in formulas[key].columns:
            raise InputError(f"{PREFIX}{key} cannot use seconds, for the run would not repeat.")
    return Schedule(dict(sorted(formulas.items())), {key: targets[key] for key in formulas})


def number_targets(
    section: str, owner: type[Configurable], settings: Mapping[str, Any]
) -> dict[str, Target]:
    """Return a target for each of a part's settings that is a number."""
    names = [name for name, value in settings.items() if type(value) in (int, float)]
    return {f"{section}.{name}": Target(owner, settings, name) for name in names}
