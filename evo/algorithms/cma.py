"""CMA-ES. `cma_rule.py` has its equations."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from evo.algorithms import cma_rule, restarts
from evo.algorithms.bounds import StepSize
from evo.algorithms.distribution import DistributionAlgorithm
from evo.algorithms.ranking import best_first
from evo.algorithms.recipes.recipe import Recipe
from games.core.contract import Array, Stats
from games.core.errors import InputError
from games.core.settings import setting


class CMAES(DistributionAlgorithm):
    """Samples a normal distribution, and adapts its mean, its step size and its shape.

    Args:
        genes: The length of a genome.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: The first mean, of shape (genes,). Without one, it is drawn at random.
        bounds: The lowest and the highest value of a gene. Each is a number, or has one for each
            gene. The first mean is then drawn around their middle, and the step sizes that
            are not given suit their width.
        sigma: The first step size. It adapts from there.
        covariance: "diagonal" learns a variance for each gene. "full" also learns how genes vary
            together, and takes up to 2,000 genes.
        init_sigma: Without `start`, the first mean is drawn from N(0, init_sigma²).
        restart: After so many generations in which the highest fitness has not risen by 1%, the
            search starts again from its first mean. The fittest genome ever is then a candidate
            too, and comes first. With None it never restarts.
        doublings: The first so many restarts each double the population, as in IPOP-CMA-ES (Auger
            and Hansen, 2005). `ask` then gives `current_pop` genomes: at most pop × 2^doublings.

    Raises:
        InputError: If an argument is unknown or out of range, `start` is not a finite array of
            shape (genes,), there are too many genes for a full covariance, or `doublings` is given
            without `restart`.
    """

    sigma: float = setting(StepSize(0.3, share=0.25), low=1e-6, high=1e6)
    covariance: Literal["diagonal", "full"] = "diagonal"
    restart: int | None = setting(None, low=1)
    doublings: int = setting(0, low=0, high=20)

    name = "cma"
    is_functional = True
    read_only_at_start = ("init_sigma", "sigma", "restart", "doublings")

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        super().check_fit(settings, genes, stats)
        cma_rule.require_few_genes(settings, genes)
        if settings["doublings"] and not settings["restart"]:
            raise InputError(
                "algo.doublings doubles the population at each restart, so it needs algo.restart, "
                "as in algo.restart=50."
            )

    @classmethod
    def most_growth(cls, settings: Mapping[str, Any]) -> int:
        return 1 << int(settings["doublings"])

    @property
    def current_pop(self) -> int:
        return self.pop << min(int(self.state.get("restarts", 0)), self.doublings)

    def initial_state(self) -> dict[str, Array]:
        mean = super().initial_state()["mean"]
        for_restarts = {"first_mean": mean, "restarts": np.array(0)}
        for_restarts |= restarts.first_state(self.genes)
        return self._around(mean) | (for_restarts if self.restart else {})

    def _around(self, mean: Array) -> dict[str, Array]:
        """Return the distribution of a search that begins around `mean` (genes,)."""
        return cma_rule.search_around(mean, self.sigma, self.covariance == "full")

    @classmethod
    def has_recipe(cls, settings: Mapping[str, Any]) -> bool:
        return str(settings["covariance"]) == "diagonal"

    def recipe(self, rng: Generator) -> Recipe:
        return self._scaled_recipe(self.state["sigma"] * self.state["root"], rng)

    def _sample(self, rng: Generator) -> Array:
        if self.covariance == "diagonal":
            return self.recipe(rng)[:]
        return cma_rule.points_of(self.state, rng.standard_normal((self.current_pop, self.genes)))

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        state, rule = self.state, self._rule
        weights = np.empty(len(fitness))
        weights[best_first(fitness, rng)] = rule.weights
        age = self.generation + 1 - int(state.get("began", 0))
        state |= rule.adapted(state, *self._weighted_sums(genomes, weights), age)
        # A large matrix changes slowly, so its costly roots need not be taken every time.
        if not rule.is_full or self.generation % rule.generations_to_learn(0.25 / self.genes) == 0:
            state |= rule.roots(state, self._bounds.widest if self.bounds else None)
        if self.restart:
            restarts.note(state, genomes, fitness)
        following = self.generation + 1
        if restarts.is_due(state, following, self.restart):
            state.update(self._around(state["first_mean"]) | restarts.fresh_start(following))
            state["restarts"] = np.array(state["restarts"] + 1)

    def candidates(self) -> Array:
        mean = super().candidates()
        return np.vstack([self.state["fittest"], mean]) if self.restart else mean

    def diagnostics(self) -> dict[str, float]:
        return {"effective_parents": self._rule.parents, "step_size": float(self.state["sigma"])}

    def _weighted_sums(self, genomes: Array, weights: Array) -> tuple[Array, Array]:
        """As `Rule.weighted_sums`, but from the noise where there is a recipe."""
        state, rule = self.state, self._rule
        if rule.is_full:
            return rule.weighted_sums(state, self._points_of(genomes), weights)
        noise = self._noise(genomes)
        shrunk = rule.shrunk(weights, noise.measures()[0])
        draws, squares = noise.sums(np.array([np.maximum(weights, 0), shrunk]))
        return state["root"] * draws, state["covariance"] * squares

    @property
    def _rule(self) -> cma_rule.Rule:
        return cma_rule.rule_for(self.genes, self.current_pop, self.covariance == "full")
