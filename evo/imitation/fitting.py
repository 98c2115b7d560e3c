"""Trains a student: mean squared error, Adam, and an early stop on held-out games."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.algorithms.adam import adam_step
from evo.imitation.recording import Recording
from evo.imitation.student import Student
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import Configurable, setting

_EPOCH_ROWS = 100_000
_FEWEST_BATCHES = 50  # A small data set is passed over several times in an epoch.
_STALLED_EPOCHS = 3  # The learning rate halves after this many epochs without progress.
_SMALLEST_SPREAD = 1e-6  # A feature that varies less counts as constant, and is not scaled.
_FITTING_STREAM = 4  # Keeps these draws apart from the other uses of the seed.


class StudentSettings(Configurable):
    """The student's layers and how it is trained. `conf/imitate.yaml` explains each setting."""

    hidden: tuple[int, ...] = setting(low=1, high=4096)
    dropout: float = setting(low=0, high=0.9)
    batch: int = setting(low=2, high=_EPOCH_ROWS)
    learning_rate: float = setting(above=0, high=1)
    held_out: float = setting(above=0, high=0.9)
    epochs: int = setting(low=1)
    patience: int = setting(low=1)


class Epoch(NamedTuple):
    """The mean squared errors of one epoch. Epochs count from 0."""

    epoch: int
    train_loss: float
    """With dropout on, so it can lie above the held-out loss."""
    held_out_loss: float


def split_games(games: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the indices of the rows to train on, and of those to hold out.

    `games` (rows,) gives each row's game. About `share` of the games are held out, and no game has
    rows on both sides.
    """
    shuffled = rng.permutation(np.unique(games))
    held_count = min(max(round(share * len(shuffled)), 1), len(shuffled) - 1)
    is_held = np.isin(games, shuffled[:held_count])
    train = np.flatnonzero(~is_held)
    held = rng.permutation(np.flatnonzero(is_held))[:_EPOCH_ROWS]
    return train, held


def fit(
    recording: Recording, asked: StudentSettings, seed: int, report: Callable[[Epoch], None]
) -> tuple[Array, list[Epoch]]:
    """Train a student on a recording, until its held-out loss stops falling.

    Args:
        recording: The rows to learn from, of two games or more.
        asked: The student's settings.
        seed: Decides the held-out games, the first weights, the batches and the dropout.
        report: Is called after each epoch.

    Returns:
        The genome (genes,) of the epoch with the lowest held-out loss, and every epoch's losses.

    Raises:
        InputError: If the held-out loss was never finite.
    """
    rng = np.random.default_rng([seed, _FITTING_STREAM])
    train, held = split_games(recording.games, asked.held_out, rng)
    features = np.ascontiguousarray(recording.features)
    labels = recording.labels
    centre = features[train].mean(axis=0, dtype=float)
    spread = features[train].std(axis=0, dtype=float)
    spread[spread < _SMALLEST_SPREAD] = 1
    inputs = ((features - centre) / spread).astype(np.float32)

    student = Student((inputs.shape[1], *asked.hidden, 1), asked.dropout, rng)
    moments = np.zeros((2, len(student.parameters)), np.float32)
    rate = asked.learning_rate
    steps = 0
    batches = max(min(len(train), _EPOCH_ROWS) // asked.batch, _FEWEST_BATCHES)
    epochs: list[Epoch] = []
    genome = None
    lowest_loss = math.inf
    stalled = 0  # Epochs since the lowest held-out loss.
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
        if held_loss < lowest_loss:
            genome = student.to_genome(centre, spread)
            lowest_loss = held_loss
            stalled = 0
        else:
            stalled += 1
            if stalled % _STALLED_EPOCHS == 0:
                rate /= 2
    if genome is None:
        raise InputError("The loss was never finite. Lower student.learning_rate.")
    return genome, epochs
