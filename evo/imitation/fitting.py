"""Trains a student: mean squared error, Adam, and an early stop on held-out games."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.algorithms.adam import adam_step
from evo.imitation.recording import Recording
from evo.imitation.student import Student
from games.contract import Array
from games.errors import InputError
from games.settings import Configurable, setting

_EPOCH_ROWS = 100_000
_FEWEST_BATCHES = 50  # A small data set is passed over several times in an epoch.
_STALLED_EPOCHS = 3


class StudentSettings(Configurable):
    """`conf/imitate.yaml` explains these."""

    hidden: tuple[int, ...] = setting(low=1, high=4096)
    dropout: float = setting(low=0, high=0.9)
    batch: int = setting(low=2, high=_EPOCH_ROWS)
    learning_rate: float = setting(above=0, high=1)
    held_out: float = setting(above=0, high=0.9)
    epochs: int = setting(low=1)
    patience: int = setting(low=1)


class Epoch(NamedTuple):
    epoch: int
    train_loss: float
    """With dropout on, so it can lie above the held-out loss."""
    held_out_loss: float


def split_games(games: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the rows to train on and those to hold out. No game has rows on both sides."""
    numbers = rng.permutation(np.unique(games))
    held = np.isin(games, numbers[: min(max(round(share * len(numbers)), 1), len(numbers) - 1)])
    return np.flatnonzero(~held), rng.permutation(np.flatnonzero(held))[:_EPOCH_ROWS]


def fit(
    recording: Recording, asked: StudentSettings, seed: int, report: Callable[[Epoch], None]
) -> tuple[Array, list[Epoch]]:
    """Return the genome of the epoch with the lowest held-out loss, and every epoch's losses."""
    rng = np.random.default_rng([seed, 4])
    train, held = split_games(recording.games, asked.held_out, rng)
    features, labels = np.ascontiguousarray(recording.features), recording.labels
    centre, spread = (
        features[train].mean(axis=0, dtype=float),
        features[train].std(axis=0, dtype=float),
    )
    spread[spread < 1e-6] = 1
    inputs = ((features - centre) / spread).astype(np.float32)

    student = Student((inputs.shape[1], *asked.hidden, 1), asked.dropout, rng)
    moments, rate, steps = (
        np.zeros((2, len(student.parameters)), np.float32),
        asked.learning_rate,
        0,
    )
    batches = max(min(len(train), _EPOCH_ROWS) // asked.batch, _FEWEST_BATCHES)
    epochs: list[Epoch] = []
    genome, lowest, stalled = None, math.inf, 0
    while len(epochs) < asked.epochs and stalled < asked.patience:
        losses = []
        for rows in np.resize(rng.permutation(train), (batches, asked.batch)):
            loss, gradient = student.gradient(inputs[rows], labels[rows], rng)
            step, moments = adam_step(gradient, moments, steps)
            student.parameters -= rate * step
            steps += 1
            losses.append(loss)
        held_loss = float(((student.predict(inputs[held]) - labels[held]) ** 2).mean())
        epochs.append(Epoch(len(epochs), float(np.mean(losses)), held_loss))
        report(epochs[-1])
        stalled = 0 if held_loss < lowest else stalled + 1
        if stalled == 0:
            genome, lowest = student.to_genome(centre, spread), held_loss
        elif stalled % _STALLED_EPOCHS == 0:
            rate /= 2
    if genome is None:
        raise InputError("The loss was never finite. Lower student.learning_rate.")
    return genome, epochs
