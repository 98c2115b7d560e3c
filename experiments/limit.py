"""The processor's limit: float32 multiply-adds on registers, with nothing else to do."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.extending import intrinsic

from evo.nets.dense.vector import Vectors
from games.jit.numba_internals import cgutils

_SUMS = 12
_TURNS = 20_000_000


@functools.cache
def _spinner() -> Callable[..., float]:
    """Compile `spin(numbers, turns)`, which returns how many multiply-adds it has done."""
    has_wide_vectors = binding.get_host_cpu_features().get("avx512f")
    width = 16 if has_wide_vectors else 8

    @intrinsic  # type: ignore[untyped-decorator]
    def spin(typing: Any, numbers: Any, turns: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            code = Vectors(context, builder, width)
            data = code.data(numbers, arguments[0])
            factor = code.load(data, 0)
            starts = [code.load(data, width * index) for index in range(1, _SUMS + 1)]
            sums = [cgutils.alloca_once_value(builder, start) for start in starts]
            with cgutils.for_range(builder, arguments[1]):
                for total in sums:
                    builder.store(code.multiply_add(factor, factor, builder.load(total)), total)
            for index, total in enumerate(sums):
                code.store(builder.load(total), data, width * index, code.floor(False))
            return builder.mul(arguments[1], arguments[1].type(width * _SUMS))

        return numba.intp(numbers, numba.intp), generate

    return numba.njit(lambda numbers, turns: spin(numbers, turns))  # type: ignore[no-any-return]


def multiply_adds() -> float:
    """Do nothing but multiply-adds for a tenth of a second. Return how many."""
    return _spinner()(np.ones(16 * (_SUMS + 1), np.float32), _TURNS)
