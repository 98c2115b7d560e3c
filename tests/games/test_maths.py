"""`games.maths` against mpmath and the C library, and the bits that stored genomes rely on."""

import ctypes
import ctypes.util
import hashlib
import itertools
import math
import random
import re
import struct
import subprocess
import sys

import mpmath
import numpy as np
import pytest

import games
from games import maths

ULPS = dict.fromkeys(maths.__all__, 0.52) | dict.fromkeys(("fmod", "ldexp"), 0)
ULPS |= dict.fromkeys(("acos", "acosh", "asin", "asinh", "atanh", "cosh", "expm1"), 2)
ULPS |= dict.fromkeys(("sinh", "tanh"), 2.5)
EXACT = {
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "exp2": lambda x: 2**x,
    "log2": lambda x: mpmath.log(x, 2),
    "pow": mpmath.power,
}
EDGES = [0.0, 5e-324, 1e-310, 2.0**-1022, 1e-200, 1e-20, 0.5, 1 - 2**-53, 1.0, 1 + 2**-52, 1.5, 2.0]
EDGES += [3.0, math.pi / 2, math.pi, 709.7, 710.4, 711.0, 745.0, 745.2, 1024.0, 1074.0, 1075.0]
EDGES += [2.0**53 - 1, 2.0**53, 2.0**63, 1e300, sys.float_info.max, math.inf]
EDGES += [math.nan, *(-edge for edge in EDGES)]
EXPONENTS = [0, 1, -1, 52, -53, 1023, -1074, -1075, 2097, -2098, 2**31 - 1, -(2**31)]
DIGESTS = {
    "acos": "660582a1", "acosh": "e2ffa76b", "asin": "e91c5751", "asinh": "c326a234",
    "atan": "1b535f14", "atan2": "c7d259da", "atanh": "df6bb41a", "cbrt": "da8edcc5",
    "cos": "b6b033a6", "cosh": "7dd74839", "exp": "65cc4f8d", "exp2": "85e00cb7",
    "expm1": "7044a7c0", "fmod": "56410e1f", "hypot": "30b3e52f", "ldexp": "1d43707c",
    "log": "6c94f6b5", "log1p": "787b6466", "log2": "a961a034", "log10": "92c3e297",
    "pow": "cd181af1", "sin": "68c2bd34", "sinh": "00c3f19d", "tan": "77408fd1",
    "tanh": "768b99ad",
}  # fmt: skip
C_LIBRARY = ctypes.CDLL(ctypes.util.find_library("m") or "ucrtbase")


def numbers(rng, count):
    """Return floats of all sizes, which are the same on every machine."""

    def scaled(least, most):
        return math.ldexp(2 * rng.random() - 1, least + int(rng.random() * (most - least + 1)))

    ranges = [(0, 0), (1, 5), (10, 10), (-60, 60), (-1074, 1023)]
    found = [scaled(*ends) for ends in ranges for _ in range(count)]
    return found + [1 + scaled(-40, -4) for _ in range(count)]


def arguments(name, count):
    rng = random.Random(0)
    first, second = numbers(rng, count), numbers(rng, count)
    if name == "ldexp":
        return [(x, int(2400 * rng.random()) - 1200) for x in first]
    if name not in ("atan2", "fmod", "hypot", "pow"):
        return [(x,) for x in first]
    pairs = list(zip(first * 2, second + second[::-1], strict=True))
    if name == "pow":  # Near 1, and to a high power, the logarithm needs all its bits.
        pairs += [(x, 700 * rng.random() / (x - 1)) for x in first[-count:]]
    return pairs


def edges(name):
    if name == "ldexp":
        return list(itertools.product(EDGES, EXPONENTS))
    return list(itertools.product(EDGES, repeat=len(arguments(name, 1)[0])))


def in_c(name, given):
    function = getattr(C_LIBRARY, name)
    function.restype = ctypes.c_double
    return function(*(x if isinstance(x, int) else ctypes.c_double(x) for x in given))


@pytest.mark.parametrize("name", maths.__all__)
def test_results_are_accurate_and_special_values_are_those_of_c(name):
    for given in arguments(name, 40) + edges(name):
        found, expected = getattr(maths, name)(*given), in_c(name, given)
        if not ULPS[name] or not all(0 < abs(x) < math.inf for x in (expected, *given)):
            assert repr(found) == repr(expected), given
            continue
        with mpmath.workprec(100):
            exact = (EXACT.get(name) or getattr(mpmath, name))(*map(mpmath.mpf, given))
            error = abs(exact - found) / math.ulp(expected)
        is_subnormal = abs(expected) < sys.float_info.min  # Those are rounded twice.
        assert error <= max(ULPS[name], is_subnormal), given


@pytest.mark.parametrize("name", maths.__all__)
def test_the_bits_never_change(name):
    """Stored genomes play with these bits. If a digest differs, mend the function."""
    results = [getattr(maths, name)(*given) for given in arguments(name, 500) + edges(name)]
    packed = b"".join(b"nan" if math.isnan(x) else struct.pack("<d", x) for x in results)
    assert hashlib.sha256(packed).hexdigest()[:8] == DIGESTS[name]


def test_angles_close_to_a_multiple_of_pi_lose_no_digits():
    closest = 6381956970095103 * 2.0**797  # No float is closer to a multiple of π/2.
    for angle in (closest, *(n * math.pi / 2 for n in (*range(1, 60), 20860, 20861, 10**9))):
        for name in ("sin", "cos", "tan"):
            with mpmath.workprec(100):
                assert getattr(maths, name)(angle) == float(getattr(mpmath, name)(angle))


def test_results_that_a_float_can_hold_are_exact():
    for n in range(1, 23):
        assert (maths.pow(10, n), maths.log10(float(10**n))) == (10**n, n)
        assert (maths.exp2(-n), maths.log2(2**n)) == (1 / 2**n, n)
        assert (maths.pow(-n, 3), maths.cbrt(-(n**3))) == (-(n**3), -n)
        assert maths.hypot(3 * n, 4 * n) == 5 * n


@pytest.mark.slow
@pytest.mark.parametrize("name", maths.__all__)
def test_ints_and_float32_are_worked_on_as_float64(name):
    function, others = getattr(maths, name), (3,) * (len(edges(name)[0]) - 1)
    for x in (2, np.float32(0.3), np.float32(1.7)):
        assert repr(function(x, *others)) == repr(function(float(x), *others))


@pytest.mark.slow
def test_no_function_calls_the_c_library_or_fuses_a_product():
    alike = r"(llvm\.)?(sqrt|fabs|copysign|is\.fpclass|[su](min|max|(add|sub)\.\w+)|assume)\b.*"
    for name in maths.__all__:
        dispatcher = getattr(maths, name).dispatcher(for_python=False)
        signature = "(f8, i8)" if name == "ldexp" else f"({'f8,' * len(edges(name)[0])})"
        dispatcher.compile(signature)
        code = "".join(dispatcher.inspect_llvm().values())
        called = re.findall(r'^declare .*?@"?([\w.]+)', code, re.MULTILINE)
        assert [one for one in called if not re.fullmatch(alike, one)] == [], name
        assert not re.search(r"= (frem|f\w+ (fast|contract|reassoc|arcp|afn)) ", code), name


def test_a_users_kernel_can_call_them():
    @games.kernel
    def logistic(x):
        return 1 / (1 + games.maths.exp(-x))

    assert logistic(2) == 1 / (1 + maths.exp(-2.0))


@pytest.mark.slow
def test_they_can_be_imported_by_name_and_without_numba():
    code = "import sys; from games.maths import exp; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
