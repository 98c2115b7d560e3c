"""The activations in compiled code. ReLU is a floor under a layer's sums, and needs no pass."""

from games.core.contract import Array
from games.jit.kernel import trusted_kernel

RELU, TANH, SIGMOID = range(3)


def number_of(activation: str) -> int:
    """Return the number by which kernels know an activation."""
    return {"relu": RELU, "tanh": TANH, "sigmoid": SIGMOID}[activation]


@trusted_kernel
def squash(values: Array, rows: int, columns: int, activation: int) -> None:
    """Apply tanh or the sigmoid to the top left of `values`."""
    for row in range(rows):
        for column in range(columns):
            values[row, column] = squashed(values[row, column], activation)


@trusted_kernel
def squashed(value: float, activation: int) -> float:
    """Return tanh or the sigmoid of a value."""
    scale, shift = (0.5, 0.5) if activation == SIGMOID else (1.0, 0.0)
    return shift + scale * tanh(scale * value)


@trusted_kernel
def tanh(x: float) -> float:
    """Return tanh to float32 precision in arithmetic that vectorises, which `math.tanh` does not.

    Lambert's continued fraction gives tanh(x/4) as top / bottom, and tanh 2y = 2t / (1 + t²).
    """
    quarter = 0.25 * min(max(x, -10.0), 10.0)
    square = quarter * quarter
    top = quarter * (135135 + square * (17325 + square * (378 + square)))
    bottom = 135135 + square * (62370 + square * (3150 + square * 28))
    top, bottom = 2 * top * bottom, top * top + bottom * bottom
    return 2 * top * bottom / (top * top + bottom * bottom)
