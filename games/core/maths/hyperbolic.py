"""The hyperbolic functions and their inverses, in forms in which nothing cancels."""

import math

import numpy as np

from games.core.maths.powers import exp, expm1, log, log1p
from games.core.maths.tables import LN2
from games.jit.kernel import trusted_kernel

_HUGE = 2.0**28  # From here on, x² ± 1 rounds to x².


@trusted_kernel
def sinh(x: float) -> float:
    """Return the hyperbolic sine."""
    x = np.float64(x)
    if abs(x) > 22:
        return math.copysign(cosh(x), x)
    t = expm1(abs(x))
    return math.copysign(0.5 * (t + t / (t + 1)), x)


@trusted_kernel
def cosh(x: float) -> float:
    """Return the hyperbolic cosine."""
    size = abs(np.float64(x))
    if size > 709:  # e^x overflows a little before its half does.
        root = exp(0.5 * size)
        return 0.5 * root * root
    power = exp(size)
    return 0.5 * power + 0.5 / power


@trusted_kernel
def tanh(x: float) -> float:
    """Return the hyperbolic tangent."""
    x = np.float64(x)
    if abs(x) >= 20:
        return math.copysign(1.0, x)
    is_large = abs(x) >= 1
    t = expm1(2 * abs(x) if is_large else -2 * abs(x))
    return math.copysign(1 - 2 / (t + 2) if is_large else t / (t + 2), x)


@trusted_kernel
def asinh(x: float) -> float:
    """Return the inverse of `sinh`."""
    x = np.float64(x)
    if abs(x) > _HUGE:
        return math.copysign(log(abs(x)) + LN2[0], x)
    return math.copysign(log1p(abs(x) + x * x / (1 + math.sqrt(1 + x * x))), x)


@trusted_kernel
def acosh(x: float) -> float:
    """Return the inverse of `cosh`."""
    x = np.float64(x)
    if x > _HUGE:
        return log(x) + LN2[0]
    t = x - 1
    return log1p(t + math.sqrt(2 * t + t * t)) if t >= 0 else math.nan


@trusted_kernel
def atanh(x: float) -> float:
    """Return the inverse of `tanh`."""
    x = np.float64(x)
    return math.copysign(0.5 * (log1p(x) - log1p(-x)), x)
