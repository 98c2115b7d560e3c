"""The setting `bounds`: the range of each gene, and the base of the algorithms that take it."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import Algorithm
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import Configurable, items_of

STEP_SIZES = ("sigma", "init_sigma", "learning_rate", "extra_sigma")
"""The settings whose usual values do not suit a search within bounds."""

_FIRST_MEAN_STREAM = 3  # Each use of a run's seed has a number of its own.
_LARGEST = float(np.finfo(np.float32).max)
_MARGIN = 0.05  # The share of a gene's range, at each end, in which `fold` bends.
_GENES_AT_A_TIME = 2**15  # Folding makes several float64 copies of what it is given.
# The least and the most spread of a search. Near 0, float32 genes can show very small steps.
_LEAST_SPREAD, _MOST_SPREAD = 1e-15, 1e7
_WIDEST_SPREAD = 1 / 3  # With `bounds`, as a share of their width. It is pycma's limit too.
_FORM = "must be (low, high), each a number or one for each gene, as in (0, 1)."


class Bounds(NamedTuple):
    """The ends (genes,) of each gene's range. They are float64, and exact in float32 too.

    A gene whose two ends are equal is fixed.
    """

    low: Array
    high: Array

    @classmethod
    def of(cls, numbers: tuple[float, ...], genes: int) -> "Bounds":
        """Read a low and a high end, or else the low ends of all genes and then their high ends."""
        if len(numbers) not in (2, 2 * genes):
            raise InputError(f"bounds {_FORM} Got {len(numbers)} numbers for {genes} genes.")
        ends = np.broadcast_to(np.reshape(numbers, (2, -1)), (2, genes)).clip(-_LARGEST, _LARGEST)
        if (ends[0] > ends[1]).any():
            raise InputError("bounds must have no low end above its high end.")
        low, high = ends.astype(np.float32)
        # Rounding must not move an end outwards, unless no float32 lies between the two.
        low = np.where(low < ends[0], np.nextafter(low, high), low)
        high = np.where(high > ends[1], np.nextafter(high, low), high)
        return cls(low.astype(np.float64), high.astype(np.float64))

    @property
    def widest(self) -> float:
        """The width of the widest range. A step size is meant for that gene."""
        return float((self.high - self.low).max())

    @property
    def shares(self) -> Array:
        """Each gene's width (genes,) as a share of the widest. Its steps are that much smaller."""
        return np.where(self.low < self.high, (self.high - self.low) / (self.widest or 1), 1)

    def uniform(self, count: int, rng: Generator) -> Array:
        """Return genomes (count, genes) that are spread evenly within the bounds."""
        return rng.uniform(self.low, self.high, (count, len(self.low)))

    def fold(self, points: Array) -> Array:
        """Return the genomes (..., genes) that any points stand for.

        A point's genes are first scaled by `shares`. Most of the range is then left as it is. Near
        an end, a parabola levels off at the bound, and beyond that all is mirrored. So a slope that
        ends at a bound becomes a smooth hill, where clipping would make a plain to get lost on.
        This is the idea of `BoxConstraintsLinQuadTransformation` in Hansen's pycma.
        """
        values, margin = points * self.shares, self._margins
        first, span = self.low - margin, self.high - self.low + 2 * margin
        mirrored = first + span - np.abs((values - first) % (2 * span) - span)
        values = np.where((values < first) | (values > first + span), mirrored, values)
        below = np.maximum(self.low + margin - values, 0)
        above = np.maximum(values - (self.high - margin), 0)
        genomes: Array = np.clip(values + (below**2 - above**2) / (4 * margin), self.low, self.high)
        return genomes

    def unfold(self, genomes: Array) -> Array:
        """Return points that `fold` takes to the genomes, or to the nearest within the bounds."""
        values, margin = np.clip(genomes, self.low, self.high), self._margins
        over_low, under_high = values - self.low, self.high - values
        near_low = self.low - margin + 2 * np.sqrt(margin * over_low)
        near_high = self.high + margin - 2 * np.sqrt(margin * under_high)
        values = np.select([over_low < margin, under_high < margin], [near_low, near_high], values)
        points: Array = values / self.shares
        return points

    @property
    def _margins(self) -> Array:
        return _MARGIN * np.where(self.low < self.high, self.high - self.low, 1)


class StepSize(float):
    """The default of a step size. With bounds, it is `share` of the widest range instead."""

    share: float

    def __new__(cls, value: float, share: float = 0) -> Self:
        """Return `value`, which remembers `share`."""
        step = super().__new__(cls, value)
        step.share = share
        return step


class _Ends(Configurable):
    bounds: tuple[float, ...] = ()


class BoundedAlgorithm(Algorithm):
    """An algorithm that can keep every genome within `bounds`."""

    bounds: tuple[float, ...] = ()

    starts_evenly: ClassVar[bool] = True
    """Whether bounds replace `init_sigma`, because the first genomes are spread all over them."""

    @classmethod
    def check(cls, values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """Also flatten `bounds`, and fit the step sizes that are not given to them."""
        values, fields = cls.respelled(values, prefix), cls.setting_fields()
        given = _flattened(values.get("bounds", fields["bounds"].default), prefix)
        numbers = values["bounds"] = _Ends.check({"bounds": given}, prefix)["bounds"]
        widest = Bounds.of(numbers, max(len(numbers) // 2, 1)).widest if numbers else 0
        for name, field in fields.items():
            if widest and isinstance(default := values.get(name, field.default), StepSize):
                size = values[name] = float(f"{default.share * widest:.6g}")
                if not field.metadata.get("low", 0) <= size <= field.metadata["high"]:
                    raise InputError(
                        f"{prefix}bounds that are {widest:g} wide would need {prefix}{name}="
                        f"{size:g}, which is out of range. Scale the genes, or give {prefix}{name}."
                    )
        return super().check(values, prefix)

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        if not settings["bounds"]:
            return
        Bounds.of(settings["bounds"], genes)
        if (
            cls.starts_evenly
            and settings["init_sigma"] != cls.setting_fields()["init_sigma"].default
        ):
            raise InputError(
                f"With bounds, algo={cls.name} spreads new genomes evenly within them, and has no "
                "use for init_sigma."
            )

    @classmethod
    def is_compact(cls, settings: Mapping[str, Any]) -> bool:
        return super().is_compact(settings) and not settings["bounds"]  # No recipe knows of them.

    def start_genomes(self) -> Array:
        return self.clipped(super().start_genomes())

    def clipped(self, genomes: Array) -> Array:
        """Return the nearest genomes (..., genes) within the bounds, if there are any."""
        if not self.bounds:
            return genomes
        within: Array = np.clip(genomes, *np.array(self._bounds, np.float32))
        return within

    def folded(self, points: Array) -> Array:
        """Return the genomes (any, genes) that points stand for. Without bounds, those points."""
        if not self.bounds:
            return points
        genomes = np.empty(points.shape, np.float32)
        rows = max(_GENES_AT_A_TIME // self.genes, 1)
        for first in range(0, len(points), rows):
            genomes[first : first + rows] = self._bounds.fold(points[first : first + rows])
        return genomes

    def unfolded(self, genomes: Array) -> Array:
        """Return points (..., genes) that `folded` takes to the genomes."""
        return self._bounds.unfold(genomes) if self.bounds else genomes

    def first_points(self, sigma: float, *shape: int) -> Array:
        """Draw a search's first means (..., genes), around 0 or the middle of the bounds."""
        draws = np.random.default_rng([self.seed, _FIRST_MEAN_STREAM]).normal(0, sigma, shape)
        if not self.bounds:
            return draws
        points: Array = draws + self.unfolded((self._bounds.low + self._bounds.high) / 2)
        return points

    @functools.cached_property
    def _bounds(self) -> Bounds:
        return Bounds.of(self.bounds, self.genes)


def spread_limits(width: float | None) -> tuple[float, float]:
    """Return the least and the most spread of a search, within any bounds of this width."""
    most = _MOST_SPREAD if width is None else max(_WIDEST_SPREAD * width, _LEAST_SPREAD)
    return _LEAST_SPREAD, most


def has_bounds(section: Mapping[str, Any]) -> bool:
    """Return whether a config's section `algo` gives bounds, before it is checked."""
    return any(key.lower() == "bounds" and _flattened(one, "algo.") for key, one in section.items())


def _flattened(given: Any, prefix: str) -> list[Any]:
    """Return (low, high) as the list that `Bounds.of` takes, if an end has one for each gene."""
    if given is None or (isinstance(given, str) and given.lower() in ("null", "none")):
        return []
    ends = [items_of(end) for end in items_of(given)]
    genes = max(map(len, ends), default=1)
    if any(not end for end in ends) or (
        genes > 1 and (len(ends) != 2 or any(len(end) not in (1, genes) for end in ends))
    ):
        raise InputError(f"{prefix}bounds {_FORM}")
    numbers = [number for end in ends for number in end * (genes // len(end))]
    if any(isinstance(number, float) and np.isinf(number) for number in numbers):
        raise InputError(f"{prefix}bounds must be finite.")
    if genes == 2:
        first, second, third, fourth = _Ends.check({"bounds": numbers}, prefix)["bounds"]
        if first < second != third < fourth:
            raise InputError(
                f"{prefix}bounds={given} could be (lows, highs), or a pair for each gene. Write "
                "four numbers: the two low ends, and then the two high ends."
            )
    return numbers
