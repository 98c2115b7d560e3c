"""Hand-written vector code, since plain loops over layers 10 wide do not vectorise.

Every forward pass starts each sum at the bias and adds the inputs in order, with fused
multiply-adds. So the bits depend neither on the processor's vector width nor on how the work is
grouped. None checks bounds.
"""

import math
from typing import Any

from llvmlite import ir

from games.jit.numba_internals import array_fields, cgutils


class Vectors:
    """Writes LLVM instructions on vectors of float32. An offset counts single numbers."""

    def __init__(self, context: Any, builder: Any, length: int) -> None:
        self.context = context
        self.builder = builder
        self.vector = ir.VectorType(ir.FloatType(), length)

    def data(self, kind: Any, array: Any) -> Any:
        """Return where a contiguous array starts."""
        return array_fields(self.context, self.builder, kind, array).data

    def load(self, data: Any, offset: Any) -> Any:
        """Load the vector that starts `offset` numbers into `data`."""
        return self.builder.load(self._vector_at(data, offset), align=4)

    def spread(self, value: Any) -> Any:
        """Put one number into every lane."""
        first = self.builder.insert_element(self.vector(None), value, ir.IntType(32)(0))
        zeros = ir.VectorType(ir.IntType(32), self.vector.count)(None)
        return self.builder.shuffle_vector(first, first, zeros)

    def floor(self, is_relu: bool) -> Any:
        """Return the least value that a layer keeps."""
        return ir.FloatType()(0 if is_relu else -math.inf)

    def at_least(self, value: Any, floor: Any) -> Any:
        """Return a vector, raised to the number `floor`. So is NaN."""
        lowest = self.spread(floor)
        return self.builder.select(self.builder.fcmp_ordered(">", value, lowest), value, lowest)

    def store(self, value: Any, data: Any, offset: Any, floor: Any) -> None:
        """Store a vector, raised to the number `floor`."""
        self.builder.store(self.at_least(value, floor), self._vector_at(data, offset), align=4)

    def multiply_add(self, value: Any, weight: Any, total: Any) -> Any:
        """Return `value * weight + total`, rounded once."""
        kind = ir.FunctionType(self.vector, [self.vector] * 3)
        name = f"llvm.fma.v{self.vector.count}f32"
        fma = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(fma, [value, weight, total])

    def _vector_at(self, data: Any, offset: Any) -> Any:
        offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
        return self.builder.bitcast(self.builder.gep(data, [offset]), self.vector.as_pointer())
