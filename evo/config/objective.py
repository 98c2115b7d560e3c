"""What `fitness=` and `select=` become: a checked function from stats to a number per episode."""

import dataclasses
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evo.config.formula import parse_formula
from evo.plugins.files import describe_failure
from evo.plugins.fingerprint import describe_object, load_code
from evo.plugins.named import names_code
from evo.rollout.stats import StatTable, UnknownStatError
from games.core.contract import Array, FitnessFunction, Game, Stats
from games.core.errors import InputError, shortened
from games.jit.hashing import is_own


class ShapeError(InputError):
    """A function did not return a number for each episode."""


@dataclasses.dataclass(frozen=True)
class Objective:
    """A function to maximise, with the words that named it."""

    key: str
    text: str
    function: FitnessFunction
    source_hash: str | None = None
    """Set if the function is the user's own code."""
    is_per_episode: bool = False
    """Whether it is known to look at each episode alone. A user's function may compare them."""
    is_constant: bool = False
    """Whether it is a formula without any stat."""

    def __call__(self, stats: Stats) -> Array:
        """Return a finite value for each episode: (genomes, episodes)."""
        return self.checked(self.unchecked(stats), stats)

    def checked(self, values: Array, stats: Stats) -> Array:
        """Return what `unchecked` gave for these stats. Raise InputError unless it is finite."""
        if not np.isfinite(values).all():
            place = tuple(np.argwhere(~np.isfinite(values))[0])
            episode = ", ".join(f"{name}={stats[name][place]:g}" for name in stats)
            raise InputError(
                f"{self.key}={self.text} gave {values[place]} for an episode with {episode}. "
                "It must be finite: guard divisions and logarithms, as in log(max(x, 1))."
            )
        return values

    def unchecked(self, stats: Stats) -> Array:
        """Return a value for each episode, NaN and infinity included."""
        shape = stats["score"].shape
        with np.errstate(all="ignore"):
            result = np.asarray(self.function(stats))
        if result.dtype.kind not in "biuf" or result.shape != shape:
            raise ShapeError(
                f"{self.key}={self.text} must return numbers of shape (genomes, episodes), "
                f"here {shape}, but returned {result.dtype} of shape {result.shape}."
            )
        return result.astype(np.float64)


def read_objective(
    key: str,
    value: Any,
    game: Game,
    extra: Mapping[str, FitnessFunction] | None = None,
    further: Sequence[str] = (),
) -> Objective:
    """Read a name, a formula, `file.py:function` or a function.

    `extra` adds words to formulas. `further` names stats that it will get beside the game's own.
    """
    stat_names = [*game.stats, *further]
    text = str(value).strip()
    try:
        if callable(value):
            text, source_hash = describe_object(value)
            objective = Objective(key, text, value, source_hash)
        elif names_code(text):
            function, source_hash = load_code(text)
            if not callable(function):
                raise InputError("That is not a function.")
            objective = Objective(key, text, function, source_hash)
        else:
            stats = {name: operator.itemgetter(name) for name in stat_names}
            names: dict[str, FitnessFunction] = {**game.fitness, **stats, **(extra or {})}
            if text not in names and text.lower() in names:
                text = text.lower()
            is_ours = not extra and all(map(is_own, game.fitness.values()))
            function, words = parse_formula(text, names)
            return Objective(key, text, function, is_per_episode=is_ours, is_constant=not words)
        _try_out(objective, stat_names)
    except ShapeError:
        raise
    except InputError as error:
        raise InputError(f"{key}={shortened(text)}: {error}") from None
    return objective


def _try_out(objective: Objective, stats: Sequence[str]) -> None:
    """Call the function on made-up stats, to find a misspelt stat or a wrong shape early."""
    try:
        objective.unchecked(StatTable(stats, np.ones((3, 2, len(stats)))))
    except (UnknownStatError, ShapeError):
        raise
    except (NameError, ImportError) as error:
        raise InputError(describe_failure(error)) from error
    except Exception:  # These stats are made up, so any other failure may be their fault.
        return
