"""The net that is trained by gradient descent: dense, ReLU, dropout, batch normalisation, again.

Its output is one number for each row. All that it learns is in one flat vector, `parameters`.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from games.contract import Array

_EPSILON = 1e-5
_MOMENTUM = 0.02


class Layer(NamedTuple):
    """Views into a flat vector. The output layer has no use for `gain` and `shift`."""

    weights: Array
    bias: Array
    gain: Array
    shift: Array


class Student:
    """`statistics` holds each hidden layer's running mean and variance."""

    def __init__(
        self, sizes: Sequence[int], dropout: float, rng: Generator, dtype: type = np.float32
    ) -> None:
        self.sizes, self.dropout = sizes, dropout
        self.parameters: Array = np.zeros(
            sum((m + 3) * n for m, n in itertools.pairwise(sizes)), dtype
        )
        self.statistics: list[Array] = [
            np.array([np.zeros(n), np.ones(n)], dtype) for n in sizes[1:-1]
        ]
        for layer in self.layers(self.parameters):
            layer.weights[:] = rng.normal(0, (2 / len(layer.weights)) ** 0.5, layer.weights.shape)
            layer.gain[:] = 1

    def layers(self, vector: Array) -> list[Layer]:
        """Return the layers of the parameters, or of a gradient."""
        layers, start = [], 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            block = vector[start : start + (inputs + 3) * outputs].reshape(-1, outputs)
            layers.append(Layer(block[:inputs], *block[inputs:]))
            start += block.size
        return layers

    def predict(self, inputs: Array) -> Array:
        """Return the outputs (rows,), with no dropout and with the running statistics."""
        *hidden, last = self.layers(self.parameters)
        for layer, (mean, variance) in zip(hidden, self.statistics, strict=True):
            inputs = np.maximum(inputs @ layer.weights + layer.bias, 0)
            inputs = (inputs - mean) / np.sqrt(variance + _EPSILON) * layer.gain + layer.shift
        outputs: Array = (inputs @ last.weights + last.bias)[:, 0]
        return outputs

    def gradient(self, inputs: Array, labels: Array, rng: Generator) -> tuple[float, Array]:
        """Return a batch's mean squared error and its gradient. The running statistics move."""
        *hidden, last = self.layers(self.parameters)
        trace = []
        for layer, running in zip(hidden, self.statistics, strict=True):
            sums = inputs @ layer.weights + layer.bias
            passed = (sums > 0) & (rng.random(sums.shape, np.float32) >= self.dropout)
            slope = passed * sums.dtype.type(1 / (1 - self.dropout))
            values = sums * slope
            mean = values.mean(axis=0)
            values -= mean
            variance = (values**2).mean(axis=0)
            running += _MOMENTUM * (np.array([mean, variance]) - running)
            scale = 1 / np.sqrt(variance + _EPSILON)
            values *= scale
            trace.append((layer, inputs, slope, values, scale))
            inputs = values * layer.gain + layer.shift
        errors = inputs @ last.weights + last.bias - labels[:, None]

        gradient = np.zeros_like(self.parameters)
        *slots, last_slot = self.layers(gradient)
        back = 2 * errors / len(errors)
        last_slot.weights[:], last_slot.bias[:] = inputs.T @ back, back.sum(axis=0)
        back = back @ last.weights.T
        for slot, (layer, inputs, slope, values, scale) in zip(
            slots[::-1], trace[::-1], strict=True
        ):
            slot.gain[:], slot.shift[:] = (back * values).sum(axis=0), back.sum(axis=0)
            back = (
                (back - (slot.shift + values * slot.gain) / len(back))
                * (layer.gain * scale)
                * slope
            )
            slot.weights[:], slot.bias[:] = inputs.T @ back, back.sum(axis=0)
            back = back @ layer.weights.T
        return float((errors**2).mean()), gradient

    def to_genome(self, centre: Array, spread: Array) -> Array:
        """Return a plain ReLU net that gives `predict((inputs − centre) / spread)` for `inputs`.

        Each normalisation is a scale and an offset, and so folds into the layer after it.
        """
        layers, genes = self.layers(self.parameters.astype(np.float64)), []
        folds = [(1 / spread, -centre / spread)]
        for layer, (mean, variance) in zip(layers, self.statistics, strict=False):
            scale = layer.gain / np.sqrt(variance + _EPSILON)
            folds.append((scale, layer.shift - mean * scale))
        for layer, (scale, offset) in zip(layers, folds, strict=True):
            genes += [(scale[:, None] * layer.weights).ravel(), offset @ layer.weights + layer.bias]
        return np.concatenate(genes).astype(np.float32)
