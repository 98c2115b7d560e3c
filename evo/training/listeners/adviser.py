"""Passes on what an algorithm has to say about a run, each thing once."""

import logging

from evo.algorithms.base import Algorithm
from evo.store.checkpoint import Checkpoint
from evo.training.listeners.base import Listener


class Adviser(Listener):
    """Asks the algorithm about the latest row of the history."""

    def __init__(self, algorithm: type[Algorithm]) -> None:
        self._algorithm = algorithm
        self._said: set[str] = set()

    def update(self, now: Checkpoint) -> None:
        for sentence in self._algorithm.advice_on_row(now.history.row(-1)):
            if sentence not in self._said:
                self._said.add(sentence)
                logging.getLogger("evo").warning(sentence)
