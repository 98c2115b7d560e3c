"""The program that compiles a packed game or player to WebAssembly. `wasm.module_of` runs it."""

import re

from evo.plugins.parcel import unpack
from evo.viewer.web.entry_points import entry_point_of
from evo.viewer.web.fused import with_exact_fused_adds
from games.jit import targets

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext,-reference-types"
_ENTRY = "dispatch"
_MATHS = {
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp"),
    *("exp2", "expm1", "fmod", "hypot", "log", "log10", "log1p", "log2", "pow", "sin", "sinh"),
    *("tan", "tanh", "ldexp", "sqrt", "ceil", "floor", "trunc", "fmax", "fmin"),
}
"""The C functions that `static/engine/imports.js` has, also with an f for float32."""
_FOR_ARRAYS = {
    "NRT_MemInfo_alloc",
    "NRT_MemInfo_alloc_aligned",
    "NRT_MemInfo_call_dtor",
    "NRT_Allocate",
    "NRT_Free",
    "numba_attempt_nocopy_reshape",
}


def compile_code(code: str, name: str) -> bytes:
    """Return a module that exports the function `name` of some LLVM code, as `dispatch`.

    Raise InputError if a browser could not run it.
    """
    machine = targets.target_machine(_TRIPLE, features=_FEATURES, opt=2)
    module = targets.optimised([_exported(with_exact_fused_adds(code), name)], name, machine, 2)
    targets.require_complete(module, {*_FOR_ARRAYS, *_MATHS, *(f"{one}f" for one in _MATHS)})
    return bytes(machine.emit_object(module))


def _exported(code: str, name: str) -> str:
    heading = re.compile(rf'^(define .*@"?{re.escape(name)}"?\(.*) {{$', re.MULTILINE)
    return heading.sub(rf'\1 "wasm-export-name"="{_ENTRY}" {{', code)


def _compile_parcel(parcel: bytes) -> bytes:
    dispatch, arguments = entry_point_of(unpack(parcel))
    return compile_code(*targets.llvm_code(dispatch, (0, 0, *arguments.values())))


if __name__ == "__main__":
    targets.serve(_compile_parcel)
