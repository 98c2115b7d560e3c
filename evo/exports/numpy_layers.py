"""The layers of an exported Python file, which holds their source. So they need only numpy."""

import threading
from typing import Any

import numpy as np


class Dense:
    """x @ weights + bias, with the agent's bits.

    The agent starts each sum at the bias, and adds the inputs in order, with one rounding for each.
    That is slow in numpy. BLAS does the same for some shapes, which depend on the library and the
    processor. So a layer tries several on random rows, and keeps the quickest that is exact.
    """

    PART = 319  # OpenBLAS with AVX2 splits a sum of more than 320 terms.

    def __init__(self, weights: "np.ndarray", bias: "np.ndarray") -> None:
        self.inputs, self.outputs = weights.shape
        matrix = np.vstack([bias, weights])
        # BLAS adds the columns that do not fill one of its tiles in another order.
        self.matrix = np.pad(matrix, [(0, 0), (0, -self.outputs % 16)])
        self.transposed = np.pad(matrix, [(0, 0), (0, -self.outputs % 12)]).T.copy()
        self.parts = [
            (first, self.matrix[first : first + self.PART + 1].copy())
            for first in range(0, self.inputs, self.PART)
        ]
        self.lock = threading.Lock()
        x = np.random.default_rng(0).standard_normal((12, self.inputs), np.float32)
        expected = self.one_by_one(x)[:, : self.outputs]

        def is_exact(way: Any) -> bool:
            return np.array_equal(way(x)[:, : self.outputs], expected)

        self.for_few = next(filter(is_exact, [self.in_pairs, self.in_parts]), self.one_by_one)
        self.for_many = self.in_dozens if is_exact(self.in_dozens) else self.for_few

    def __call__(self, x: "np.ndarray") -> Any:
        rows = x.reshape(-1, self.inputs)
        totals = self.for_few(rows) if len(rows) <= 4 else self.for_many(rows)
        return totals[:, : self.outputs].reshape(*x.shape[:-1], self.outputs)

    def one_by_one(self, x: "np.ndarray") -> Any:
        """Round to float32 after each input."""
        total = self.matrix[0]
        for index, weights in enumerate(self.matrix[1:].astype(np.float64)):
            total = (total + x[:, index, None] * weights).astype(np.float32)
        return total

    def in_pairs(self, x: "np.ndarray") -> Any:
        """Give BLAS two rows at a time."""
        totals = self.blocks(x, 2) @ self.matrix
        return totals.reshape(-1, self.matrix.shape[1])[: len(x)]

    def in_dozens(self, x: "np.ndarray") -> Any:
        """Give BLAS twelve rows at a time, as columns."""
        totals = self.transposed @ self.blocks(x, 12).swapaxes(1, 2)
        return totals.swapaxes(1, 2).reshape(-1, len(self.transposed))[: len(x)]

    def in_parts(self, x: "np.ndarray") -> Any:
        """Give BLAS a part of a row at a time, as a pair. Its sums are the next part's bias."""
        totals = np.empty((len(x), self.matrix.shape[1]), np.float32)
        pair = np.ones((2, self.PART + 1), np.float32)
        with self.lock:
            for row in range(len(x)):
                total = self.matrix[0]
                for first, part in self.parts:
                    part[0] = total
                    pair[0, 1 : len(part)] = x[row, first : first + self.PART]
                    total = pair[:, : len(part)].dot(part)[0]
                totals[row] = total
        return totals

    def blocks(self, x: "np.ndarray", size: int) -> "np.ndarray":
        """Return the rows in blocks of this size, each after a 1 that meets the bias."""
        rows = np.empty((len(x) + -len(x) % size, 1 + self.inputs), np.float32)
        rows.fill(1)
        rows[: len(x), 1:] = x
        return rows.reshape(-1, size, 1 + self.inputs)


class Conv:
    """From flat pictures of this `shape` (channels, height, width) to flat feature maps."""

    def __init__(
        self, weights: "np.ndarray", bias: "np.ndarray", shape: Any, kernel: int, stride: int
    ) -> None:
        numbers = np.arange(np.prod(shape)).reshape(shape)
        windows = np.lib.stride_tricks.sliding_window_view(numbers, (shape[0], kernel, kernel))
        self.patches = windows[0, ::stride, ::stride].reshape(-1, len(weights)).copy()
        self.dense = Dense(weights, bias)

    def __call__(self, x: "np.ndarray") -> Any:
        maps = self.dense(x.take(self.patches, axis=-1, mode="wrap"))  # That mode is the quickest.
        return maps.swapaxes(-1, -2).reshape(*x.shape[:-1], maps.shape[-2] * maps.shape[-1])
