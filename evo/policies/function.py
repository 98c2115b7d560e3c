"""A plain function of a genome, in the place of a game and its player. Each call is an episode."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from evo.plugins.allowed import Section
from evo.policies.base import Player, Sight
from games.core.contract import Array, FiniteGame
from games.core.errors import InputError, shortened
from games.core.settings import context

FUNCTION = "function"
"""The key that names one, and the name that it has as a game."""

_NO_GAME = (
    "That genome is for a function: it has no net, and plays no game. Read it with "
    "evo.load(RUN).genome, or export it as .json."
)
_TAKEN_NAMES = ("seed", "fitness")


class Function(FiniteGame):
    """All that the engine asks of a game, where there is none."""

    stats: tuple[str, ...] = context()  # type: ignore[misc]
    """The score, the steps, and whatever else the function returns."""

    name = FUNCTION
    actions = ()


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class FunctionPlayer(Player):
    """Has a function value each genome. A genome's file does not hold the function."""

    size: int
    function: Callable[..., Any] | None = None
    is_batched: bool = False
    is_noisy: bool = False
    """Whether the function takes a `seed`."""

    @classmethod
    def of_section(cls, section: Section) -> "FunctionPlayer":
        """Return the player of a saved genome. Raise InputError if it is no such section."""
        size, stats = section.get("genes"), section.get("stats")
        if type(size) is not int or not isinstance(stats, list):
            raise InputError("game=function needs a function. Give function=FILE.py:NAME genes=N.")
        return cls(game=Function(stats=tuple(map(str, stats))), size=size)

    @property
    def genes(self) -> int:
        return self.size

    @property
    def meaning(self) -> str:
        return f"a function of {self.size} genes"

    @property
    def label(self) -> str:
        return "a function"

    @property
    def plain_parts(self) -> list[str]:
        return [FUNCTION]

    @property
    def takes_whole_generations(self) -> bool:
        return self.is_batched

    def part_functions(self) -> dict[str, Any]:
        return {FUNCTION: self.function}

    def sight(self) -> Sight:
        raise InputError(_NO_GAME)

    def sections(self) -> dict[str, Section]:
        return {"game": {"name": FUNCTION, "genes": self.size, "stats": list(self.game.stats)}}

    def measure(self, genomes: Array, seed: int) -> Array:
        """Return the stats (..., stats) of a genome (genes,), or if it is batched of several."""
        assert self.function is not None
        found = stats_of(self.function, genomes, seed if self.is_noisy else None)
        first = next(iter(found.values()))
        found = {"score": first, "steps": np.ones(first.shape)} | found
        if found.keys() != set(self.game.stats):
            raise InputError(
                f"The function has returned {', '.join(found)}, and at first "
                f"{', '.join(self.game.stats)}. It must return the same stats each time."
            )
        return np.array([found[name] for name in self.game.stats]).T


def require_game(player: Player) -> None:
    """Refuse a function's genome, where a game is to be played."""
    if isinstance(player, FunctionPlayer):
        raise InputError(_NO_GAME)


def takes_seed(function: Callable[..., Any]) -> bool:
    """Return whether a function takes a `seed`, and no `functools.partial` has fixed that."""
    if "seed" in getattr(getattr(function, "function", function), "keywords", ()):
        return False
    try:
        return "seed" in inspect.signature(function).parameters
    except ValueError:  # Some that are written in C do not say.
        return False


def stats_of(function: Callable[..., Any], genomes: Array, seed: int | None) -> dict[str, Array]:
    """Call a function on a genome (genes,) or on several (any, genes), and check what it returns.

    Each stat has the shape () or (any,).
    """
    given = np.array(genomes, np.float64)  # A copy, which it may change.
    returned = function(given, **({} if seed is None else {"seed": seed}))
    named = returned if isinstance(returned, Mapping) and returned else {"score": returned}
    return {name: _numbers(name, value, given.shape[:-1]) for name, value in named.items()}


def _numbers(name: object, value: Any, shape: tuple[int, ...]) -> Array:
    if not (isinstance(name, str) and name.isidentifier()) or name in _TAKEN_NAMES:
        raise InputError(
            f"The function has returned a stat named {shortened(repr(name))}. Use one-word names "
            f"other than {' and '.join(_TAKEN_NAMES)}, and call what is to be maximised score."
        )
    try:
        numbers = np.asarray(value)
    except ValueError:  # Its items differ in shape.
        numbers = np.array(None)
    if numbers.dtype.kind not in "biuf" or numbers.shape not in (shape, (*shape, 1)):
        wanted = f"a number for each of its {shape[0]} genomes" if shape else "one number"
        got = f"shape {numbers.shape}" if numbers.ndim else shortened(repr(value))
        raise InputError(
            f"The function must return {wanted}, or a dict of such stats, but its {name} was {got}."
        )
    return numbers.reshape(shape).astype(np.float64)
