"""Trigonometry: a table has a near angle, and a short Taylor series gives the difference."""

import math

import numpy as np

from games.core.maths.exact import Pair, add, cubic, divide, halves, multiply, nearest, unpacked
from games.core.maths.tables import ARCTANGENTS, INVERSE_PI_DIGITS, PI, PI_PARTS, SINES
from games.jit.kernel import trusted_kernel

_SINE_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 5))
_COSINE_TERMS = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 5))
_ARCTANGENT_TERMS = tuple((-1) ** n / (2 * n + 1) for n in range(1, 5))
_RIGHT_ANGLE = 32  # in the steps of `SINES`
_TINY = 2.0**-27  # Below this, sin x and tan x round to x.


@trusted_kernel
def sin(x: float) -> float:
    """Return the sine of x radians."""
    x = np.float64(x)
    if abs(x) < _TINY:
        return x
    steps, rest = _reduced(abs(x))
    return math.copysign(1.0, x) * _sine(steps, rest)[0]


@trusted_kernel
def cos(x: float) -> float:
    """Return the cosine of x radians."""
    steps, rest = _reduced(abs(np.float64(x)))
    return _sine(steps + _RIGHT_ANGLE, rest)[0]


@trusted_kernel
def tan(x: float) -> float:
    """Return the tangent of x radians."""
    x = np.float64(x)
    if abs(x) < _TINY:
        return x
    steps, rest = _reduced(abs(x))
    high, low = divide(_sine(steps, rest), _sine(steps + _RIGHT_ANGLE, rest))
    return math.copysign(1.0, x) * (high + low)


@trusted_kernel
def asin(x: float) -> float:
    """Return the angle from −π/2 to π/2 whose sine is x."""
    x = np.float64(x)
    return atan2(x, math.sqrt((1 - x) * (1 + x))) if abs(x) <= 1 else math.nan


@trusted_kernel
def acos(x: float) -> float:
    """Return the angle from 0 to π whose cosine is x."""
    x = np.float64(x)
    return atan2(math.sqrt((1 - x) * (1 + x)), x) if abs(x) <= 1 else math.nan


@trusted_kernel
def atan(x: float) -> float:
    """Return the angle from −π/2 to π/2 whose tangent is x."""
    return atan2(x, 1.0)


@trusted_kernel
def atan2(y: float, x: float) -> float:
    """Return the angle of the point (x, y), from −π to π."""
    x, y = np.float64(x), np.float64(y)
    if x != x or y != y:
        return math.nan
    high, low = _arctangent(min(abs(x), abs(y)), max(abs(x), abs(y)))
    # That angle lies on one side or the other of the nearest axis.
    side = math.copysign(1.0, x)
    half_turns = 0.5 - 0.5 * side
    if abs(y) > abs(x):
        half_turns, side = 0.5, -side
    angle, lost = add(half_turns * PI[0], side * high)
    return math.copysign(angle + (lost + (half_turns * PI[1] + side * low)), y)


@trusted_kernel
def hypot(x: float, y: float) -> float:
    """Return √(x² + y²), even where the squares would overflow or vanish."""
    x, y = abs(np.float64(x)), abs(np.float64(y))
    if x == math.inf or y == math.inf:
        return math.inf
    if not (x > 0 and y > 0):
        return x + y
    scale = _safe_scale(max(x, y))
    long, short = (scale * max(x, y), 0.0), (scale * min(x, y), 0.0)
    large, small = multiply(long, long), multiply(short, short)
    total, lost = add(large[0], small[0])
    root = math.sqrt(total)
    square = multiply((root, 0.0), (root, 0.0))
    missing = (total - square[0]) - square[1] + (lost + large[1] + small[1])
    return (root + missing / (2 * root)) / scale  # a step of Newton's method


@trusted_kernel
def _reduced(x: float) -> tuple[int, Pair]:
    """Return n and a small r, for x = n π / 64 + r. Only n modulo 128 is right. x is 0 or more."""
    if x < 2.0**15:
        whole, steps = nearest(x * (64 / PI[0]))
        high, low = add(x - whole * (PI_PARTS[0] / 64), -whole * (PI_PARTS[1] / 64))
        if abs(high) > 2.0**-30 or steps == 0:  # Otherwise too many bits of π have cancelled.
            return steps, add(high, low - whole * (PI_PARTS[2] / 64))
    return _reduced_in_full(x) if x < math.inf else (0, (math.nan, math.nan))


@trusted_kernel
def _reduced_in_full(x: float) -> tuple[int, Pair]:
    """Do the same by long multiplication with 1 / π, after Payne and Hanek (1983)."""
    digits, power = unpacked(x)
    first, shift = divmod(power + 6 + 3 * 24, 24)  # The earlier digits only add whole turns.
    carry, total, high, low = 0, 0, 0.0, 0.0
    for column in range(9, -1, -1):  # from the last place of the fraction up to the whole part
        total = carry + ((digits << shift) & (2**24 - 1)) * INVERSE_PI_DIGITS[first + column]
        for place in range(1, 4):
            digit = (digits >> min(24 * place - shift, 63)) & (2**24 - 1)
            total += digit * INVERSE_PI_DIGITS[first + column + place]
        if column > 0:  # Digits may be negative, so the fraction is from −1/2 to 1/2.
            carry = (total + 2**23) >> 24
            high, lost = add(np.float64(total - (carry << 24)), high)
            high, low = high / 2**24, (low + lost) / 2**24
    return total, multiply((high, low), (PI[0] / 64, PI[1] / 64))


@trusted_kernel
def _sine(steps: int, rest: Pair) -> Pair:
    """Return sin(a + r) = sin a cos r + cos a sin r, for a = steps π / 64 and r = rest."""
    n, m = steps & 127, (steps + _RIGHT_ANGLE) & 127
    square = rest[0] * rest[0]
    slope, slope_low = multiply((SINES[m, 0], SINES[m, 1]), rest)
    high, lost = add(SINES[n, 0], slope)
    bend = SINES[n, 0] * cubic(_COSINE_TERMS, square) + slope * cubic(_SINE_TERMS, square)
    return add(high, (lost + slope_low + SINES[n, 1]) + square * bend)


@trusted_kernel
def _arctangent(y: float, x: float) -> Pair:
    """Return atan(y / x) for 0 ≤ y ≤ x, as atan c + atan((y − c x) / (x + c y)) for a near c."""
    ratio = y / x
    if ratio != ratio:  # Both are 0, or both infinite.
        return (0.0, 0.0) if y == 0 else (PI[0] / 4, PI[1] / 4)
    if ratio < 2.0**-60:
        return ratio, 0.0
    whole, n = nearest(32 * ratio)
    scale, c = _safe_scale(x), whole / 32
    x, y = x * scale, y * scale
    (x_high, x_low), (y_high, y_low) = halves(x), halves(y)
    bottom, bottom_low = add(x, c * y_high)
    t, t_low = divide(((y - c * x_high) - c * x_low, 0.0), add(bottom, bottom_low + c * y_low))
    high, lost = add(ARCTANGENTS[n, 0], t)
    return high, (lost + ARCTANGENTS[n, 1] + t * t * t * cubic(_ARCTANGENT_TERMS, t * t)) + t_low


@trusted_kernel
def _safe_scale(x: float) -> float:
    """Return a power of two that takes x to where its square is far from both ends of the range."""
    return 2.0**-600 if x > 2.0**400 else 2.0**700 if x < 2.0**-400 else 1.0
