"""Exponentials, logarithms and powers: a table's entry, times or plus a short Taylor series."""

import math

import numpy as np

from games.core.maths.exact import (
    Pair,
    add,
    cubic,
    divide,
    halves,
    ldexp,
    multiply,
    nearest,
    power_of_two,
    unpacked,
)
from games.core.maths.tables import (
    INVERSES,
    LN2,
    LN2_PARTS,
    LOG2_E,
    LOG10_E,
    LOGARITHMS,
    POWERS_OF_TWO,
)
from games.jit.kernel import trusted_kernel

_EXP_TERMS = tuple(1 / math.factorial(n) for n in range(2, 6))
_LOG_TERMS = tuple((-1) ** (n + 1) / n for n in range(3, 11))
_FIRST_LOG_TERMS, _LAST_LOG_TERMS = _LOG_TERMS[:4], _LOG_TERMS[4:]
# fdlibm's fit (Sun Microsystems, 1993) of 6/r (coth(r/2) − 2/r), in powers of r²/2.
_EXPM1_TERMS = (
    1.0, -3.33333333333331316428e-2, 1.58730158725481460165e-3, -7.93650757867487942473e-5,
    4.00821782732936239552e-6, -2.01099218183624371326e-7,
)  # fmt: skip


@trusted_kernel
def exp(x: float) -> float:
    """Return e^x."""
    return _exp(np.float64(x), -0.0)  # The compiler can drop a sum with −0, but not one with 0.


@trusted_kernel
def exp2(x: float) -> float:
    """Return 2^x."""
    high, low = multiply((np.float64(x), 0.0), LN2)
    return _exp(high, low)


@trusted_kernel
def expm1(x: float) -> float:
    """Return e^x − 1, which is accurate near 0 too.

    The method is fdlibm's, and rounds where glibc's does. So `tanh` has the bits that genomes for
    the poles were evolved with.
    """
    x = np.float64(x)
    if not 0 < abs(x) < 40:
        return x if x == 0 else exp(x) - 1
    whole, k = nearest(x * LOG2_E[0])
    r, r_low = add(x - whole * LN2_PARTS[0], -whole * LN2_PARTS[1])  # x = k ln 2 + r
    z = 0.5 * r * r
    fit = cubic(_EXPM1_TERMS, z) + (z * z) * (z * z) * (_EXPM1_TERMS[4] + z * _EXPM1_TERMS[5])
    t = 3 - fit * (0.5 * r)
    excess = r * (z * ((fit - t) / (6 - r * t)) - r_low) - r_low - z  # e^r − 1 = r − excess
    if k < -1:
        return (1 + (r - excess)) * power_of_two(k) - 1
    if k < 20:
        return ((1 - power_of_two(-k)) + (r - excess)) * power_of_two(k)
    return (1 + (r - (excess + power_of_two(-k)))) * power_of_two(k)


@trusted_kernel
def log(x: float) -> float:
    """Return the natural logarithm."""
    return _log(np.float64(x))[0]


@trusted_kernel
def log2(x: float) -> float:
    """Return the logarithm to base 2."""
    return _scaled_log(np.float64(x), LOG2_E)


@trusted_kernel
def log10(x: float) -> float:
    """Return the logarithm to base 10."""
    return _scaled_log(np.float64(x), LOG10_E)


@trusted_kernel
def log1p(x: float) -> float:
    """Return log(1 + x), which is accurate near 0 too."""
    x = np.float64(x)
    if abs(x) < 2.0**-30:
        return x - 0.5 * x * x
    total, lost = add(max(x, 1.0), min(x, 1.0))
    high, low = _log(total)
    return high + (low + lost / total) if abs(high) < math.inf else high


@trusted_kernel
def pow(x: float, y: float) -> float:
    """Return x^y. It is NaN for a negative x, unless y is whole."""
    x, y = np.float64(x), np.float64(y)
    if y == 0 or x == 1 or (x == -1 and abs(y) >= 2.0**53):
        return 1.0
    whole = int(y) if abs(y) < 2.0**53 else 0  # Larger floats are all even.
    is_whole = whole == y or abs(y) >= 2.0**53
    if -math.inf < x < 0 and not is_whole:
        return math.nan
    high, low = multiply(_log(abs(x)), (y, 0.0))
    size = _exp(high, low)
    return math.copysign(size, x) if is_whole and whole & 1 else size


@trusted_kernel
def cbrt(x: float) -> float:
    """Return the cube root."""
    x = np.float64(x)
    high, low = divide(_log(abs(x)), (3.0, 0.0))
    return math.copysign(_exp(high, low), x)


@trusted_kernel
def _exp(x: float, low: float) -> float:
    """Return e^(x + low). `low` is ignored where x is far out of range."""
    if not abs(x) < 750:
        return 0.0 if x < 0 else x * math.inf
    whole, n = nearest(x * (128 * LOG2_E[0]))
    r = x - whole * (LN2_PARTS[0] / 128) - whole * (LN2_PARTS[1] / 128) + low
    power, missing = POWERS_OF_TWO[n & 127, 0], POWERS_OF_TWO[n & 127, 1]
    scaled: float = power + power * ((missing + r) + r * r * cubic(_EXP_TERMS, r))
    return scaled * power_of_two(n >> 7) if abs(x) < 708 else ldexp(scaled, n >> 7)


@trusted_kernel
def _log(x: float) -> Pair:
    """Return the logarithm to about 68 bits, which `pow` needs."""
    if not 0 < x < math.inf:
        return (-math.inf if x == 0 else x if x > 0 else math.nan), 0.0
    digits, power = unpacked(x)
    n, power = ((digits + 2**44) >> 45) - 128, power + 52
    # x = 2^power (1 + r) / (the table's inverse), and r is exact.
    r = (digits * INVERSES[n] - 2**60) * 2.0**-60
    r_high, r_low = halves(r)
    start, lost = add(power * LN2_PARTS[0] + LOGARITHMS[n, 0], r)
    high, more_lost = add(start, -0.5 * r_high * r_high)
    square = r * r
    series = cubic(_FIRST_LOG_TERMS, r) + square * square * cubic(_LAST_LOG_TERMS, r)
    low = (power * LN2_PARTS[1] + LOGARITHMS[n, 1]) - 0.5 * r_low * (r + r_high)
    return add(high, (low + (lost + more_lost)) + r * square * series)


@trusted_kernel
def _scaled_log(x: float, factor: Pair) -> float:
    high, low = multiply(_log(x), factor)
    return high + low if abs(high) < math.inf else high
