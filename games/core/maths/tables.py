"""Constants and tables, worked out in whole numbers so that they owe nothing to a C library."""

import math

import numpy as np

_BITS = 128
_ONE = 1 << _BITS  # The numbers here are in fixed point, and this is their 1.


def _arctangent(top: int, bottom: int, sign: int = 1, one: int = _ONE) -> int:
    """Return atan(top / bottom) by Euler's series, or atanh with a `sign` of −1."""
    square, both = sign * top**2, bottom**2 + sign * top**2
    term, total, n = one * top * bottom // both, 0, 0
    while term:
        total, n = total + term, n + 2
        term = term * n * square // ((n + 1) * both)
    return total


def _log(top: int, bottom: int) -> int:
    return 2 * _arctangent(top - bottom, top + bottom, sign=-1)


def _pair(number: int) -> tuple[float, float]:
    """Return the nearest float, and what it misses."""
    return number / _ONE, (number - int(float(number))) / _ONE


def _cut(number: int, *places: int) -> tuple[float, ...]:
    """Return floats that add up to a number, which is cut after each of these binary places."""
    parts = []
    for place in places:
        rest = number % (_ONE >> place)
        parts.append((number - rest) / _ONE)
        number = rest
    return (*parts, number / _ONE)


def _powers_of_two() -> list[tuple[float, float]]:
    root, powers = 2 * _ONE, [_ONE]
    for _ in range(7):
        root = math.isqrt(root * _ONE)
    for _ in range(127):
        powers.append(powers[-1] * root // _ONE)
    return [(power / _ONE, _pair(power)[1] / (power / _ONE)) for power in powers]


def _sines() -> list[tuple[float, float]]:
    cosine = 0
    for _ in range(5):  # Halve a right angle five times.
        cosine = math.isqrt((_ONE + cosine) * _ONE // 2)
    rising = [0, math.isqrt(_ONE**2 - cosine**2)]
    for _ in range(30):
        rising.append(2 * cosine * rising[-1] // _ONE - rising[-2])
    half = [*rising, _ONE, *rising[:0:-1]]
    return [_pair(sign * sine) for sign in (1, -1) for sine in half]


_LONG = 1320  # the bits of π that the sine of the largest float needs, and some to spare
_LONG_PI = 16 * _arctangent(1, 5, one=1 << _LONG) - 4 * _arctangent(1, 239, one=1 << _LONG)
_PI = _LONG_PI >> (_LONG - _BITS)
_LN2 = _log(2, 1)

PI = _pair(_PI)
LN2 = _pair(_LN2)
LOG2_E = _pair(_ONE**2 // _LN2)
LOG10_E = _pair(_ONE**2 // (3 * _LN2 + _log(5, 4)))
# The first parts of these two are so short that their products with numbers below 2²⁰ are exact.
LN2_PARTS = _cut(_LN2, 32)
PI_PARTS = _cut(_PI, 31, 64)

POWERS_OF_TWO = np.array(_powers_of_two())
"""For n below 128: 2^(n / 128), and the share of it that is missing."""
INVERSES = np.array([round(256 / (1 + n / 128)) for n in range(129)])
"""For n up to 128: 1 / (1 + n / 128), in 256ths."""
LOGARITHMS = np.array([_cut(_log(256, inverse), 32) for inverse in INVERSES.tolist()])
"""Minus the logarithm of each inverse, cut as `LN2_PARTS` is."""
SINES = np.array(_sines())
"""For n below 128: sin(n π / 64) as a pair."""
ARCTANGENTS = np.array([_pair(_arctangent(n, 32)) for n in range(33)])
"""For n up to 32: atan(n / 32) as a pair."""
_INVERSE_PI = (1 << 2 * _LONG) // _LONG_PI
INVERSE_PI_DIGITS = np.array([(_INVERSE_PI >> _LONG - 24 * n) % 2**24 for n in range(-3, 53)])
"""1 / π in base 2²⁴, with four zeros before the point."""
