"""Calls a user's operators, and checks what they return.

selection(fitness, count, rng)  The indices (count,) of the parents, from fitness (survivors,).
crossover(first, second, rng)   Two arrays of children, from two of parents, each (pairs, genes).
mutation(genomes, rng)          The mutated genomes (children, genes).

An operator also gets `generation`, and any of the algorithm's settings, if it has an argument of
that name. `bounds` comes as (low, high), if there are any. Its arrays are its own to change.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from games.core.contract import Array
from games.core.errors import InputError

OPERATORS = {
    "selection": ("fitness", "count"),
    "crossover": ("first", "second"),
    "mutation": ("genomes",),
}
"""The arrays and numbers that each takes first."""


class OwnOperator:
    """One of OPERATORS. `offered` has the values that it may ask for by name."""

    def __init__(self, role: str, function: Callable[..., Any], offered: Mapping[str, Any]) -> None:
        self._role = role
        self._function = function
        self._name = f"algo.{role}={getattr(function, 'text', getattr(function, '__name__', ''))}"
        signature = inspect.signature(function)
        further = list(signature.parameters)[len(OPERATORS[role]) :]
        bound = getattr(getattr(function, "function", function), "keywords", {})  # By `partial`.
        wanted = [name for name in further if name in offered and name not in bound]
        self._keywords = {name: offered[name] for name in wanted}
        self._takes_rng_by_name = "rng" in further
        try:
            self._call(signature.bind, OPERATORS[role], None)
        except TypeError:
            needed = ", ".join([*OPERATORS[role], "rng"])
            raise InputError(
                f"{self._name} must take ({needed}). It may also take any of {', '.join(offered)}."
            ) from None

    def select(self, fitness: Array, count: int, rng: Generator) -> Array:
        """Return the indices (count,) of the parents."""
        picked = np.asarray(self._call(self._function, (fitness.copy(), count), rng))
        are_indices = picked.dtype.kind in "iu" and picked.shape == (count,)
        if not are_indices or picked.min(initial=0) < 0 or picked.max(initial=0) >= len(fitness):
            raise InputError(
                f"{self._name} must return {count} whole numbers from 0 to {len(fitness) - 1}."
            )
        return picked

    def cross(self, pairs: Array, rng: Generator) -> None:
        """Turn parents (pairs, 2, genes) into children, in place."""
        children = self._call(self._function, (pairs[:, 0].copy(), pairs[:, 1].copy()), rng)
        if not isinstance(children, tuple | list) or len(children) != 2:
            raise InputError(f"{self._name} must return two arrays, as in `return first, second`.")
        for side, genomes in enumerate(children):
            pairs[:, side] = self._checked(genomes, pairs[:, side])

    def mutate(self, genomes: Array, rng: Generator) -> None:
        """Mutate genomes (children, genes) in place."""
        genomes[:] = self._checked(self._call(self._function, (genomes,), rng), genomes)

    def _call(self, function: Callable[..., Any], first: tuple[Any, ...], rng: Any) -> Any:
        if self._takes_rng_by_name:
            return function(*first, rng=rng, **self._keywords)
        return function(*first, rng, **self._keywords)

    def _checked(self, result: Any, model: Array) -> Array:
        genomes = np.asarray(result)
        if genomes.shape != model.shape or genomes.dtype.kind not in "biuf":
            found = "nothing" if result is None else f"{genomes.dtype} of shape {genomes.shape}"
            raise InputError(
                f"{self._name} must return genomes of shape {model.shape}, but returned {found}."
            )
        if not np.isfinite(genomes).all():
            raise InputError(f"{self._name} has returned NaN or infinity.")
        return genomes
