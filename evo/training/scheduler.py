"""Gives each generation the settings of the run's schedule."""

from collections.abc import Callable, Mapping
from typing import Any

from evo.algorithms.base import Algorithm
from evo.algorithms.recipes.recipe import Genomes
from evo.config.players import with_rules
from evo.config.schedule import PREFIX, blamed_on_schedule, part_of
from evo.config.schema import Config
from evo.evaluation.request import Request


class Scheduler:
    """`latest_row` returns the values of the history's columns that the schedule reads."""

    def __init__(
        self, config: Config, latest_row: Callable[[], Mapping[str, float]], needs_stats: bool
    ) -> None:
        self._config = config
        self._needs_stats = needs_stats
        self._latest_row = latest_row
        self._generation = 0
        self._settings: dict[str, Any] = {}
        self._player = config.player

    def apply(self, algorithm: Algorithm) -> None:
        """Work out the settings of an algorithm's next generation, and give it its own."""
        rules_before = part_of(self._settings, "game")
        self._generation = algorithm.generation
        self._settings = self._config.schedule.at(self._generation, self._latest_row())
        vars(algorithm).update(part_of(self._settings, "algo"))
        if (rules := part_of(self._settings, "game")) != rules_before:
            with blamed_on_schedule():
                self._player = with_rules(self._config.player, rules, f"{PREFIX}game.")

    def request(self, genomes: Genomes) -> Request:
        """Return that generation's training episodes."""
        episodes = self._settings.get("episodes", self._config.run.episodes)
        seeds = self._config.training_seeds(self._generation, episodes)
        cells = {PREFIX + key: value for key, value in self._settings.items()}
        return Request(
            self._player,
            genomes,
            seeds,
            generation=self._generation,
            first_episode=self._generation * episodes,
            cells=cells,
            needs_stats=self._needs_stats,
        )
