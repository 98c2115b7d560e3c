"""The net that is trained by gradient descent.

Each hidden layer is dense, and is followed by ReLU, dropout and batch normalisation. The output is
one number for each row of inputs. All that the net learns is in one flat vector, `parameters`.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from games.core.contract import Array

_EPSILON = 1e-5  # Added to a variance, which may be 0.
_MOMENTUM = 0.02  # How far a batch moves the running mean and variance.
_EXTRA_ROWS = 3  # A layer's weights are followed by its bias, its gain and its shift.


class Layer(NamedTuple):
    """Views into a flat vector: `weights` is (inputs, outputs), and the others are (outputs,).

    `gain` and `shift` belong to batch normalisation, so the output layer has no use for them.
    """

    weights: Array
    bias: Array
    gain: Array
    shift: Array


class _Trace(NamedTuple):
    """What the backward pass needs to know of a hidden layer's forward pass."""

    inputs: Array
    """(rows, inputs)."""
    slope: Array
    """The derivative of ReLU and dropout together, (rows, outputs)."""
    normalised: Array
    """The values before gain and shift, (rows, outputs)."""
    scale: Array
    """One over the batch's standard deviation, (outputs,)."""


class Student:
    """A net that learns to predict one label for each row of features.

    Args:
        sizes: The number of inputs, the size of each hidden layer, and then 1.
        dropout: The share of a hidden layer's values that is dropped in training.
        rng: Draws the first weights.
        dtype: The type of the parameters and the statistics.

    Attributes:
        parameters: Every layer, in one flat vector.
        statistics: Each hidden layer's running mean and variance, of shape (2, outputs).
    """

    def __init__(
        self, sizes: Sequence[int], dropout: float, rng: Generator, dtype: type = np.float32
    ) -> None:
        self.sizes = sizes
        self.dropout = dropout
        count = sum(
            (inputs + _EXTRA_ROWS) * outputs for inputs, outputs in itertools.pairwise(sizes)
        )
        self.parameters: Array = np.zeros(count, dtype)
        self.statistics: list[Array] = [
            np.array([np.zeros(size), np.ones(size)], dtype) for size in sizes[1:-1]
        ]
        for layer in self.layers(self.parameters):
            he_sigma = (2 / len(layer.weights)) ** 0.5  # He et al. (2015), for ReLU.
            layer.weights[:] = rng.normal(0, he_sigma, layer.weights.shape)
            layer.gain[:] = 1

    def layers(self, vector: Array) -> list[Layer]:
        """Return each layer's views into `vector`, which is the parameters or their gradient."""
        layers = []
        start = 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            end = start + (inputs + _EXTRA_ROWS) * outputs
            block = vector[start:end].reshape(-1, outputs)
            bias, gain, shift = block[inputs:]
            layers.append(Layer(block[:inputs], bias, gain, shift))
            start = end
        return layers

    def predict(self, inputs: Array) -> Array:
        """Return the outputs (rows,) for `inputs` (rows, features).

        Nothing is dropped, and the running statistics stand in for those of a batch.
        """
        *hidden, last = self.layers(self.parameters)
        values = inputs
        for layer, (mean, variance) in zip(hidden, self.statistics, strict=True):
            values = np.maximum(values @ layer.weights + layer.bias, 0)
            values = (values - mean) / np.sqrt(variance + _EPSILON) * layer.gain + layer.shift
        outputs: Array = (values @ last.weights + last.bias)[:, 0]
        return outputs

    def gradient(self, inputs: Array, labels: Array, rng: Generator) -> tuple[float, Array]:
        """Run a batch forward and backward, and move the running statistics towards its own.

        Args:
            inputs: Shape (rows, features).
            labels: Shape (rows,).
            rng: Decides the dropout.

        Returns:
            The mean squared error, and its gradient in the shape of `parameters`.
        """
        *hidden, last = self.layers(self.parameters)
        traces = []
        values = inputs
        for layer, running in zip(hidden, self.statistics, strict=True):
            trace = self._forward(layer, running, values, rng)
            traces.append(trace)
            values = trace.normalised * layer.gain + layer.shift
        errors = values @ last.weights + last.bias - labels[:, None]

        gradient = np.zeros_like(self.parameters)
        *hidden_gradients, last_gradient = self.layers(gradient)
        output_gradient = 2 * errors / len(errors)
        last_gradient.weights[:] = values.T @ output_gradient
        last_gradient.bias[:] = output_gradient.sum(axis=0)
        upstream = output_gradient @ last.weights.T
        for index in reversed(range(len(hidden))):
            upstream = _backward(hidden[index], traces[index], upstream, hidden_gradients[index])
        return float((errors**2).mean()), gradient

    def to_genome(self, centre: Array, spread: Array) -> Array:
        """Return the float32 genome (genes,) of a plain ReLU net that takes raw features.

        For `inputs`, that net gives `predict((inputs − centre) / spread)`. `centre` and `spread`
        are (features,). Each normalisation is a scale and an offset, and so folds into the layer
        after it.
        """
        layers = self.layers(self.parameters.astype(np.float64))
        normalisations = [(1 / spread, -centre / spread)]
        for layer, (mean, variance) in zip(layers[:-1], self.statistics, strict=True):
            scale = layer.gain / np.sqrt(variance + _EPSILON)
            normalisations.append((scale, layer.shift - mean * scale))
        genes = []
        for layer, (scale, offset) in zip(layers, normalisations, strict=True):
            genes.append((scale[:, None] * layer.weights).ravel())
            genes.append(offset @ layer.weights + layer.bias)
        return np.concatenate(genes).astype(np.float32)

    def _forward(self, layer: Layer, running: Array, inputs: Array, rng: Generator) -> _Trace:
        """Pass a training batch through a hidden layer, and update its `running` statistics."""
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
        return _Trace(inputs, slope, values, scale)


def _backward(layer: Layer, trace: _Trace, upstream: Array, gradient: Layer) -> Array:
    """Fill in a hidden layer's `gradient`, and return the gradient (rows, inputs) at its inputs.

    `upstream` (rows, outputs) is the gradient of the loss at the layer's outputs.
    """
    gradient.gain[:] = (upstream * trace.normalised).sum(axis=0)
    gradient.shift[:] = upstream.sum(axis=0)
    # Each row also acts on the loss through the batch's mean and variance.
    through_statistics = (gradient.shift + trace.normalised * gradient.gain) / len(upstream)
    at_sums = (upstream - through_statistics) * (layer.gain * trace.scale) * trace.slope
    gradient.weights[:] = trace.inputs.T @ at_sums
    gradient.bias[:] = at_sums.sum(axis=0)
    at_inputs: Array = at_sums @ layer.weights.T
    return at_inputs
