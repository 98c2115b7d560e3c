"""Arithmetic that loses nothing: on the bits of floats, and on pairs of them (Dekker, 1971)."""

import math

import numpy as np

from games.jit.kernel import trusted_kernel

Pair = tuple[float, float]
"""A float and a small correction to it. Their sum has up to twice the precision of a float."""

_ROUNDER = 1.5 * 2**52  # Floats of this size have no fraction.


@trusted_kernel
def ldexp(x: float, exponent: int) -> float:
    """Return x × 2^exponent, rounded once."""
    x = np.float64(x)
    if not 0 < abs(x) < math.inf:
        return x
    digits, power = unpacked(abs(x))
    power += int(min(max(exponent, -4096), 4096))
    half = min(max(power, -1200), 1200) >> 1
    rest = min(max(power - half, -600), 600)
    return math.copysign(digits * power_of_two(half) * power_of_two(rest), x)


@trusted_kernel
def fmod(x: float, y: float) -> float:
    """Return the exact remainder of x / y, with the sign of x."""
    x, y = np.float64(x), np.float64(y)
    if not (abs(x) < math.inf and abs(y) > 0):
        return math.nan
    if abs(x) < abs(y):
        return x
    rest, power = unpacked(abs(x))
    divisor, last_power = unpacked(abs(y))
    rest %= divisor
    while power > last_power:  # Long division, with as many bits at a time as an int64 has free.
        shift = min(power - last_power, 10)
        rest = (rest << shift) % divisor
        power -= shift
    return math.copysign(ldexp(np.float64(rest), last_power), x)


@trusted_kernel
def unpacked(x: float) -> tuple[int, int]:
    """Return n of exactly 53 bits and e, for a positive and finite x = n × 2^e."""
    bias = 1075
    if x < 2.0**-1022:
        x, bias = x * 2.0**54, bias + 54
    bits = int(np.float64(x).view(np.int64))
    return bits & (2**52 - 1) | 2**52, (bits >> 52) - bias


@trusted_kernel
def power_of_two(exponent: int) -> float:
    """Return 2^exponent, for an exponent from −1022 to 1023."""
    return np.int64((exponent + 1023) << 52).view(np.float64)


@trusted_kernel
def nearest(x: float) -> tuple[float, int]:
    """Return the nearest whole number as a float and as an int, for |x| below 2⁵¹."""
    shifted = np.float64(x + _ROUNDER)
    return shifted - _ROUNDER, int(shifted.view(np.int64) - np.float64(_ROUNDER).view(np.int64))


@trusted_kernel
def halves(x: float) -> Pair:
    """Split x into two floats of 26 bits, whose products are exact. |x| must be below 2⁹⁹⁶."""
    spread = x * (2**27 + 1)
    high = spread - (spread - x)
    return high, x - high


@trusted_kernel
def add(large: float, small: float) -> Pair:
    """Return the exact sum. `large` must be 0, or have no lower exponent than `small`."""
    total = large + small
    return total, small - (total - large)


@trusted_kernel
def multiply(a: Pair, b: Pair) -> Pair:
    """Return a × b."""
    (a_high, a_low), (b_high, b_low) = halves(a[0]), halves(b[0])
    product = a[0] * b[0]
    lost = (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low
    return product, lost + (a[0] * b[1] + a[1] * b[0])


@trusted_kernel
def multiply_add(a: float, b: float, c: float) -> float:
    """Return a × b + c as if rounded once, but for rare ties."""
    product, product_lost = multiply((a, 0.0), (b, 0.0))
    total, lost = add(c, product) if abs(c) > abs(product) else add(product, c)
    return total + (lost + product_lost)


@trusted_kernel
def divide(a: Pair, b: Pair) -> Pair:
    """Return a / b."""
    quotient = a[0] / b[0]
    high, low = multiply((quotient, 0.0), b)
    return quotient, ((a[0] - high) - low + a[1]) / b[0]


@trusted_kernel
def cubic(terms: tuple[float, ...], x: float) -> float:
    """Return the polynomial with these four coefficients, lowest first."""
    return (terms[0] + x * terms[1]) + x * x * (terms[2] + x * terms[3])
