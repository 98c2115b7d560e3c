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
    multiply_add,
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
_LOG_TERMS = tuple(tuple((-1) ** m / (n + m) for m in range(4)) for n in (3, 7))
_TAIL_TERMS = tuple(tuple(1 / math.factorial(n + m) for m in range(4)) for n in (3, 7, 11))
_DOUBT = 2.0**-50  # the share by which the two methods of `_excess` can differ in the tail
# fdlibm's fit (Sun Microsystems, 1993) of 6/r (coth(r/2) − 2/r) − 1, in powers of r²/2.
_FIT = (
    -3.33333333333331316428e-2, 1.58730158725481460165e-3, -7.93650757867487942473e-5,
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

    It rounds as glibc's does on a processor with fused multiply-add. So for every float32, `tanh`
    has the bits that stored genomes for the poles were evolved with.
    """
    x = np.float64(x)
    if not 0 < abs(x) < 40:
        return x if x == 0 else exp(x) - 1
    if abs(x) < LN2[0] / 2:
        return x - _excess(x, 0.0, 0)
    whole, k = nearest(x * LOG2_E[0])
    r, r_low = add(x - whole * LN2_PARTS[0], -whole * LN2_PARTS[1])  # x = k ln 2 + r
    excess = _excess(r, r_low, k)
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
def _excess(r: float, r_low: float, k: int) -> float:
    """Return r − (e^(r + r_low) − 1), for the x = k ln 2 + r of `expm1`."""
    square = r * r
    z, fourth = 0.5 * square, square * square
    series = fourth * cubic(_TAIL_TERMS[1], r) + fourth * fourth * cubic(_TAIL_TERMS[2], r)
    tail = -r * square * (cubic(_TAIL_TERMS[0], r) + series) - (r_low + r * r_low)
    if r - (tail * (1 + _DOUBT) - z) == r - (tail * (1 - _DOUBT) - z):
        return tail - z
    # It is so close to a tie that the method matters. This is fdlibm's, with glibc's roundings.
    fit = multiply_add(z, _FIT[0], 1.0) + z * z * (_FIT[1] + z * _FIT[2])
    fit += (z * z) * (z * z) * (_FIT[3] + z * _FIT[4])
    t = multiply_add(-fit, 0.5 * r, 3.0)
    ratio = z * ((fit - t) / multiply_add(-r, t, 6.0))
    return multiply_add(r, ratio, -z) if k == 0 else multiply_add(r, ratio - r_low, -r_low) - z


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
    series = cubic(_LOG_TERMS[0], r) + square * square * cubic(_LOG_TERMS[1], r)
    low = (power * LN2_PARTS[1] + LOGARITHMS[n, 1]) - 0.5 * r_low * (r + r_high)
    return add(high, (low + (lost + more_lost)) + r * square * series)


@trusted_kernel
def _scaled_log(x: float, factor: Pair) -> float:
    high, low = multiply(_log(x), factor)
    return high + low if abs(high) < math.inf else high
