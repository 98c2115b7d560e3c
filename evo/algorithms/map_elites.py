"""MAP-Elites (Mouret and Clune, 2015): the best genome for each kind of behaviour.

Episodes are noisy, so a genome's fitness and place are means over all its trials, and part of each
generation replays the archive. A cell keeps its best genome with one trial, with two, and with
more. The one with the most trials is its elite; the others stay only while they look better, so a
lucky newcomer has to repeat its luck before it takes the cell.

Children are made as in Vassiliades and Mouret (2018): noise, and a step along the line to a mate.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import Algorithm, gaussian
from games.contract import Array, Stats
from games.errors import InputError, suggest
from games.settings import setting

_PROVEN = 3  # trials
_MEMBER = ("genomes", "fitness", "places", "trials", "played")


class Archive(NamedTuple):
    """The elites' fitness, for a heat map."""

    axes: tuple[str, ...]
    edges: list[Array]
    """For each axis, the bounds of its cells: (bins + 1,)."""
    fitness: Array
    """(bins,) or (bins, bins), NaN where a cell is empty."""
    proven: Array
    """Of the same shape: whether the elite has had three trials. If not, its value may be luck."""


class MapElites(Algorithm):
    """An archive over one or two stats. `conf/algo/map_elites.yaml` explains the settings."""

    axes: tuple[str, ...] = ("steps",)
    bins: int = setting(12, low=2, high=100)
    ranges: tuple[float, ...] = ()
    replay: float = setting(0.3, above=0, high=0.9)
    sigma: float = setting(0.05, low=0, high=1e6)
    line_sigma: float = setting(0.2, low=0, high=10)
    init_sigma: float = setting(0.4, above=0, high=1e6)

    name = "map_elites"

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        axes, ranges = settings["axes"], settings["ranges"]
        if len(axes) not in (1, 2) or len(set(axes)) < len(axes):
            raise InputError(f"algo.axes=[{','.join(axes)}] needs one stat, or two different ones.")
        for axis in axes:
            if stats is not None and axis not in stats:
                raise InputError(f"algo.axes: {axis} is not a stat. {suggest(axis, stats)}")
        if ranges and (len(ranges) != 2 * len(axes) or min(np.diff(ranges)[::2]) <= 0):
            raise InputError(f"algo.ranges={list(ranges)} needs a low and a higher end per axis.")

    def initial_state(self) -> dict[str, Array]:
        start = np.zeros((0, self.genes)) if self.start is None else np.array([self.start])
        return {
            "start": start.astype(np.float32),
            "genomes": np.zeros((0, self.genes), np.float32),
            "places": np.zeros((0, len(self.axes))),
            **dict.fromkeys(("fitness", "trials", "played"), np.zeros(0)),
            "ranges": np.reshape(self.ranges or (np.inf, -np.inf) * len(self.axes), (-1, 2)),
        }

    def propose(self, rng: Generator) -> Array:
        state = self.state
        if self.generation > 0:
            known, elites = state["genomes"][self._replayed()], state["genomes"][self._elites()]
        elif len(state["start"]):
            known = elites = state["start"]
        else:
            return gaussian(rng, self.init_sigma, self.pop, self.genes)
        count = self.pop - len(known)
        parents, mates = elites[rng.integers(len(elites), size=(2, count))]
        along = gaussian(rng, self.line_sigma, count, 1) * (mates - parents)
        return np.vstack([known, parents + along + gaussian(rng, self.sigma, count, self.genes)])

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        self.check_fit(self.settings, self.genes, list(stats))
        places = np.column_stack(
            [np.reshape(stats[axis], (self.pop, -1)).mean(axis=1) for axis in self.axes]
        )
        state, replayed = self.state, self._replayed()
        old, new = slice(len(replayed)), slice(len(replayed), None)
        state["trials"][replayed] += 1
        state["played"][replayed] = self.generation
        share = 1 / state["trials"][replayed]
        state["fitness"][replayed] += share * (fitness[old] - state["fitness"][replayed])
        state["places"][replayed] += share[:, None] * (places[old] - state["places"][replayed])

        ones = np.ones(self.pop - len(replayed))
        newcomers = (genomes[new], fitness[new], places[new], ones, ones * self.generation)
        for name, values in zip(_MEMBER, newcomers, strict=True):
            state[name] = np.concatenate([state[name], values])
        if not self.ranges:  # Grow to take in all that has been seen.
            seen = np.vstack([places, *([state["ranges"].T] if self.generation else [])])
            state["ranges"] = np.column_stack([seen.min(axis=0), seen.max(axis=0)])
        kept = self._worth_keeping()
        state.update({name: state[name][kept] for name in _MEMBER})

    def candidates(self) -> Array:
        elites = self._elites()
        standing = np.lexsort((-self.state["fitness"][elites], -self._levels()[elites]))
        genomes: Array = self.state["genomes"][elites[standing[: self.shortlist]]]
        return genomes

    def diagnostics(self) -> dict[str, float]:
        count = len(self._elites())
        return {"effective_parents": count, "coverage": count / self.bins ** len(self.axes)}

    def archive(self) -> Archive:
        """Return the map as it is now."""
        grid, elites = np.full((self.bins,) * len(self.axes), np.nan), self._elites()
        grid.flat[self._cells()[elites]] = self.state["fitness"][elites]
        proven = np.zeros(grid.shape, bool)
        proven.flat[self._cells()[elites]] = self._levels()[elites] == _PROVEN
        ranges = [(low, high if high > low else low + 1) for low, high in self.state["ranges"]]
        return Archive(
            self.axes, [np.linspace(*ends, self.bins + 1) for ends in ranges], grid, proven
        )

    def _cells(self) -> Array:
        low, high = self.state["ranges"].T
        shares = (self.state["places"] - low) / np.where(high > low, high - low, 1)
        indices = np.clip(shares * self.bins, 0, self.bins - 1).astype(int)
        cells: Array = indices @ self.bins ** np.arange(len(self.axes))[::-1]
        return cells

    def _levels(self) -> Array:
        return np.minimum(self.state["trials"], _PROVEN)

    def _worth_keeping(self) -> list[int]:
        """Return the members to keep: cell by cell, and in each the most tried first."""
        cells, fitness = self._cells().tolist(), self.state["fitness"].tolist()
        kept: list[int] = []
        for index in np.lexsort((-self.state["fitness"], -self._levels(), cells)).tolist():
            if not kept or cells[index] != cells[kept[-1]] or fitness[index] > fitness[kept[-1]]:
                kept.append(index)
        return kept

    def _elites(self) -> Array:
        return np.unique(self._cells(), return_index=True)[1]

    def _replayed(self) -> Array:
        """Return the members that have waited longest for each trial that they have had."""
        need = (self.generation - self.state["played"]) / self.state["trials"]
        count = min(max(round(self.replay * self.pop), 1), self.pop - 1)
        return np.lexsort((-self.state["fitness"], -need))[:count]
