"""`exp`, `sin` and their like for kernels, with the same bits on every machine.

Those of `math` come from a C library. Such libraries differ in the last bit, and a GPU has none.
These use only integers and what IEEE 754 rounds alike everywhere: + − × ÷ and the square root.

Each takes any real numbers, and returns a float64. Zeros, infinities and NaN are treated as in C,
so none raises an error. The sign and payload of a NaN are the machine's.

Stored genomes depend on every bit of the results, so even the order of a sum must stay as it is.
"""

from games.core.maths.angles import acos, asin, atan, atan2, cos, hypot, sin, tan
from games.core.maths.exact import fmod, ldexp
from games.core.maths.hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from games.core.maths.powers import cbrt, exp, exp2, expm1, log, log1p, log2, log10, pow

__all__ = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp",
    "exp2", "expm1", "fmod", "hypot", "ldexp", "log", "log1p", "log2", "log10", "pow", "sin",
    "sinh", "tan", "tanh",
]  # fmt: skip
