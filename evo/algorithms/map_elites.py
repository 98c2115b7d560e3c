"""MAP-Elites (Mouret and Clune, 2015): the best genome for each kind of behaviour.

Episodes are noisy, so a genome's fitness and place are means over all its trials, and part of each
generation replays the archive. A cell keeps its best genome with one trial, with two, and with
more. The one with the most trials is its elite; the others stay only while they look better, so a
lucky newcomer has to repeat its luck before it takes the cell.

Every genome that is kept is a member. Its place is its mean of the stat on each axis, and decides
its cell. Its level is its number of trials, counted up to three.

Children are made as in Vassiliades and Mouret (2018): noise, and a step along the line to a mate.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.algorithms.base import gaussian
from evo.algorithms.bounds import BoundedAlgorithm, StepSize
from evo.algorithms.recipes.breeding import LINE, Operators
from evo.algorithms.recipes.recipe import Recipe, children, copies, survivors_of
from games.core.contract import Array, Stats
from games.core.errors import InputError, suggest
from games.core.settings import setting

_PROVEN_TRIALS = 3
_EDGE_SLACK = 1e-9
"""A place on an edge belongs to the higher cell, even if it is rounded down by this share of one.
For example, 29 / 100 * 100 is 28.999999999999996."""
_RECORDS = ("fitness", "places", "trials", "played")
"""What the state has of each member beside its genome. `played` is its last trial's generation."""


class Archive(NamedTuple):
    """The elites' fitness, for a heat map."""

    axes: tuple[str, ...]
    """The names of the one or two stats."""
    edges: list[Array]
    """For each axis, the bounds of its cells: (bins + 1,)."""
    fitness: Array
    """(bins,) or (bins, bins), NaN where a cell is empty."""
    proven: Array
    """Of the same shape: whether the elite has had three trials. If not, its value may be luck."""


class Elites(NamedTuple):
    """The elite of each filled cell, in the order of the cells."""

    genomes: Array
    cells: Array
    """(elites, axes): the number of its cell along each axis."""
    places: Array
    """(elites, axes): its mean of each axis's stat."""
    fitness: Array
    trials: Array


class MapElites(BoundedAlgorithm):
    """Keeps an archive of the best genome in each cell of a grid over one or two stats.

    `tell` needs the stats that `axes` names.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: A genome (genes,) to breed the first generation from. Without one, it is random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first genes are then spread evenly within them, and `sigma` is by
            default 2.5% of their width.
        axes: The names of the one or two stats that place a genome.
        bins: The number of cells along each axis.
        ranges: Each axis's low and high end, as in (0, 1, 0, 500). If it is empty, the ranges grow
            to fit all that has been seen.
        replay: The largest share of a generation that replays the archive. 0 suits a task without
            luck: the best genome then takes a cell at once.
        sigma: The size of the noise that is added to each gene of a child.
        line_sigma: The size of a child's step along the line from its parent to another elite.
        init_sigma: Without `start`, the first genes are drawn from N(0, init_sigma²).

    Raises:
        InputError: If an argument is unknown or out of range, `start` is not a finite array of
            shape (genes,), `axes` is not one stat or two different ones, or `ranges` does not
            give a low and a higher end for each axis.
    """

    axes: tuple[str, ...] = ("steps",)
    bins: int = setting(12, low=2, high=100)
    ranges: tuple[float, ...] = ()
    replay: float = setting(0.3, low=0, high=0.9)
    sigma: float = setting(StepSize(0.05, share=0.025), low=0, high=1e6)
    line_sigma: float = setting(0.2, low=0, high=10)
    init_sigma: float = setting(0.4, above=0, high=1e6)

    name = "map_elites"
    is_functional = True
    read_only_at_start = ("init_sigma", "bins")

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        super().check_fit(settings, genes, stats)
        axes = settings["axes"]
        ranges = settings["ranges"]
        if len(axes) not in (1, 2) or len(set(axes)) < len(axes):
            raise InputError(f"algo.axes=[{','.join(axes)}] needs one stat, or two different ones.")
        for axis in axes:
            if stats is not None and axis not in stats:
                raise InputError(f"algo.axes: {axis} is not a stat. {suggest(axis, stats)}")
        widths = np.diff(ranges)[::2]
        if ranges and (len(ranges) != 2 * len(axes) or min(widths) <= 0):
            raise InputError(f"algo.ranges={list(ranges)} needs a low and a higher end per axis.")

    @classmethod
    def archive_genomes(cls, settings: Mapping[str, Any], genes: int, pop: int) -> int:
        return int(settings["bins"] ** len(settings["axes"]))

    def initial_state(self) -> dict[str, Array]:
        if self.ranges:
            ranges = np.reshape(self.ranges, (-1, 2))
        else:
            ranges = np.tile([np.inf, -np.inf], (len(self.axes), 1))  # Nothing has been seen yet.
        return {
            "edge_slack": np.array(_EDGE_SLACK),
            "start": self.start_genomes(),
            "genomes": np.zeros((0, self.genes), np.float32),
            "places": np.zeros((0, len(self.axes))),
            "fitness": np.zeros(0),
            "trials": np.zeros(0),
            "played": np.zeros(0),
            "ranges": ranges,
        }

    def adopt(self, genomes: Array, fitness: Array) -> None:
        self.state["start"] = self.clipped(genomes)

    def recipe(self, rng: Generator) -> Recipe:
        """Return the members that play again, and then new children."""
        if self.generation > 0:
            genomes, replayed, elites = self.state["genomes"], self._replayed(), self._elites()
        elif len(genomes := self.state["start"]):
            replayed = elites = np.arange(len(genomes))
        else:
            return Recipe.around(np.zeros(self.genes), self.pop, self.init_sigma, rng)
        parents = elites[rng.integers(len(elites), size=(self.pop - len(replayed), 2))]
        members = np.concatenate([copies(replayed), children(parents, spacing=2)])
        sigma = 0.0 if self.bounds else self.sigma  # With bounds, `propose` adds the noise.
        operators = Operators(LINE, 1, self.line_sigma, mutation_rate=1, sigma=sigma)
        return Recipe.drawn(genomes, members, operators, rng)

    def propose(self, rng: Generator) -> Array:
        if not self.bounds:
            return self.recipe(rng)[:]
        if self.generation == 0 and len(self.state["start"]) == 0:
            return self._bounds.uniform(self.pop, rng)
        genomes: Array = self.recipe(rng)[:]
        new = genomes[len(self._replayed() if self.generation else self.state["start"]) :]
        new += gaussian(rng, self.sigma, *new.shape) * self._bounds.shares
        return self.clipped(genomes)

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        self.check_fit(self.settings, self.genes, list(stats))
        places = np.column_stack(
            [np.reshape(stats[axis], (self.pop, -1)).mean(1, np.float64) for axis in self.axes]
        )
        self.state["edge_slack"] = np.array(_EDGE_SLACK)
        replayed = self._replayed()
        first_new = len(replayed)
        self._add_trials(replayed, fitness[:first_new], places[:first_new])
        newcomers = {
            "fitness": fitness[first_new:],
            "places": places[first_new:],
            "trials": np.ones(self.pop - first_new),
            "played": np.full(self.pop - first_new, float(self.generation)),
        }
        earlier = self.state["genomes"]
        kept = self._admit(newcomers, places)
        kept[kept >= len(earlier)] += first_new  # Among the genomes, the replays come first.
        self.state["genomes"] = survivors_of(genomes, kept, earlier)

    def candidates(self) -> Array:
        """Return the best few elites (candidates, genes): by level first, and then by fitness."""
        genomes: Array = self.state["genomes"][self._best_elites(self.shortlist)]
        return genomes

    def emigrants(self, count: int) -> dict[str, Array]:
        """Return the best elites, each with its place and its trials."""
        best = self._best_elites(count)
        return {key: self.state[key][best] for key in ("genomes", *_RECORDS)}

    def take_in(self, migrants: Mapping[str, Array]) -> None:
        """Have each migrant compete for the cell of its place."""
        kept = self._admit(migrants, migrants["places"])
        self.state["genomes"] = survivors_of(migrants["genomes"], kept, self.state["genomes"])

    def diagnostics(self) -> dict[str, float]:
        count = len(self._elites())
        return {"effective_parents": count, "coverage": count / self.bins ** len(self.axes)}

    def archive(self) -> Archive:
        """Describe the grid of elites as it is now.

        Returns:
            A named tuple. `axes` names the stats, and `edges` has the bounds (bins + 1,) of the
            cells along each. `fitness` has each elite's mean fitness, and NaN in an empty cell.
            `proven` says whether the elite has had three trials, or needs none. These two have the
            shape (bins,) for one axis, and (bins, bins) for two. Without `ranges`, the edges go
            from 0 to 1 until the first `tell`.
        """
        elites = self._elites()
        cells = self._cells()[elites]
        shape = (self.bins,) * len(self.axes)
        fitness = np.full(shape, np.nan)
        fitness.flat[cells] = self.state["fitness"][elites]
        proven = np.zeros(shape, bool)
        proven.flat[cells] = (self._levels()[elites] == _PROVEN_TRIALS) | (self.replay == 0)
        edges = []
        for low, high in self.state["ranges"]:
            if not np.isfinite(low):  # Nothing has been seen yet.
                low = 0
            end = high if high > low else low + 1
            edges.append(np.linspace(low, end, self.bins + 1))
        return Archive(self.axes, edges, fitness, proven)

    def elites(self) -> Elites:
        """Return the elites as they are now."""
        elites = self._elites()
        cells = np.unravel_index(self._cells()[elites], (self.bins,) * len(self.axes))
        known = {key: self.state[key][elites] for key in ("genomes", "places", "fitness", "trials")}
        return Elites(cells=np.column_stack(cells), **known)

    def _add_trials(self, members: Array, fitness: Array, places: Array) -> None:
        """Take one more trial into the running means of the members with these indices."""
        state = self.state
        for key in ("trials", "played", "fitness", "places"):
            state[key] = state[key].copy()  # A checkpoint may hold the arrays as they were.
        state["trials"][members] += 1
        state["played"][members] = self.generation
        share = 1 / state["trials"][members]
        state["fitness"][members] += share * (fitness - state["fitness"][members])
        state["places"][members] += share[:, None] * (places - state["places"][members])

    def _admit(self, newcomers: Mapping[str, Array], new_places: Array) -> Array:
        """Add the records of new members, and drop those of the members that lose their cell.

        Return the indices of those that stay. The earlier members are counted first.
        """
        for key in _RECORDS:
            self.state[key] = np.concatenate([self.state[key], newcomers[key]])
        if not self.ranges:
            self._grow_ranges(new_places)
        kept = np.array(self._worth_keeping(), np.int64)
        for key in _RECORDS:
            self.state[key] = self.state[key][kept]
        return kept

    def _grow_ranges(self, places: Array) -> None:
        """Widen the ranges to take in `places` (pop, axes)."""
        seen = places
        if self.generation > 0:
            seen = np.vstack([places, self.state["ranges"].T])
        self.state["ranges"] = np.column_stack([seen.min(axis=0), seen.max(axis=0)])

    def _cells(self) -> Array:
        """Return each member's cell (members,), as an index into the flattened grid."""
        low, high = self.state["ranges"].T
        shares = (self.state["places"] - low) / np.where(high > low, high - low, 1)
        positions = shares * self.bins + self.state["edge_slack"]
        indices = np.clip(positions, 0, self.bins - 1).astype(int)
        strides = self.bins ** np.arange(len(self.axes))[::-1]
        cells: Array = indices @ strides
        return cells

    def _levels(self) -> Array:
        return np.minimum(self.state["trials"], _PROVEN_TRIALS)

    def _worth_keeping(self) -> list[int]:
        """Return the indices of the members to keep, cell by cell, with each cell's elite first.

        After its elite, a cell keeps only members that look fitter than all those before them.
        """
        cells = self._cells().tolist()
        fitness = self.state["fitness"].tolist()
        # lexsort's last key counts most: by cell, then highest level, then highest fitness.
        order = np.lexsort((-self.state["fitness"], -self._levels(), cells))
        kept: list[int] = []
        for index in order.tolist():
            is_elite = not kept or cells[index] != cells[kept[-1]]
            if is_elite or fitness[index] > fitness[kept[-1]]:
                kept.append(index)
        return kept

    def _elites(self) -> Array:
        """Return the index of each filled cell's elite, which is its first member."""
        _, first_members = np.unique(self._cells(), return_index=True)
        return first_members

    def _best_elites(self, count: int) -> Array:
        """Return the indices of the best elites: by level first, and then by fitness."""
        elites = self._elites()
        order = np.lexsort((-self.state["fitness"][elites], -self._levels()[elites]))
        best: Array = elites[order[:count]]
        return best

    def _replayed(self) -> Array:
        """Return the indices of the members that play again in this generation.

        Those come first that have waited long since their last trial, and have had few trials.
        """
        need = (self.generation - self.state["played"]) / self.state["trials"]
        count = min(max(round(self.replay * self.pop), int(self.replay > 0)), self.pop - 1)
        return np.lexsort((-self.state["fitness"], -need))[:count]
