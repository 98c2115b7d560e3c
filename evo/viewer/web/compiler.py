"""A program that compiles one entry point to WebAssembly. `evo.viewer.web.wasm` runs it.

It reads a packed game or player from its input, and writes the module to the file that it is given.
It is a process of its own because Numba must not optimise here: code that has been optimised for
this machine has the size of its pointers built in.
"""

import re
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numba

from evo.plugins.parcel import unpack
from evo.viewer.web.entry_points import EntryPoint, entry_point_of
from evo.viewer.web.fused import with_exact_fused_adds
from games.core.errors import InputError, shortened
from games.jit.numba_internals import RECURSIVE_CALL

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext,-reference-types"
_ENTRY = "dispatch"
_ERROR_TO_PYTHON = re.compile(r'^(define [^\n]*@"?__excinfo_unwrap_args[^\n]*{)$.*?^}', re.M | re.S)
"""A function that makes a kernel's error into a Python object. Only Python would call it."""
_PROVIDED = {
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


def compile_entry_point(entry_point: EntryPoint) -> bytes:
    """Return a module that exports `dispatch`. Raise InputError if a browser could not run it."""
    code, name = _llvm_code(entry_point)
    return compile_code(code, name)


def compile_code(code: str, name: str) -> bytes:
    """Return a module that exports the function `name` of some LLVM code, as `dispatch`."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(features=_FEATURES, opt=2)
    code = _ERROR_TO_PYTHON.sub(r"\1\n  unreachable\n}", code)
    module = llvm.parse_assembly(_exported(with_exact_fused_adds(code), name))
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
    for definition in (*module.functions, *module.global_variables):
        if not definition.is_declaration and definition.name != name:
            definition.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    _require_complete(module)
    return bytes(machine.emit_object(module))


def _llvm_code(entry_point: EntryPoint) -> tuple[str, str]:
    """Return the entry point's code with all that it calls, and its name in there."""
    dispatcher = entry_point.dispatch.dispatcher(for_python=False)  # type: ignore[attr-defined]
    signature = tuple(map(numba.typeof, (0, 0, *entry_point.arguments.values())))
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    return compiled.library.get_llvm_str(), compiled.fndesc.llvm_func_name


def _exported(code: str, name: str) -> str:
    heading = re.compile(rf'^(define .*@"?{re.escape(name)}"?\(.*) {{$', re.MULTILINE)
    return heading.sub(rf'\1 "wasm-export-name"="{_ENTRY}" {{', code)


def _require_complete(module: llvm.ModuleRef) -> None:
    """Refuse code that needs something which only this process has."""
    for variable in module.global_variables:
        if variable.name.startswith(RECURSIVE_CALL):
            raise InputError("a kernel calls itself. Write it as a loop")
    if "inttoptr (i64" in str(module):
        raise InputError("a kernel reads a global array of over 1 MB. Put that in the tables")
    needed = {function.name for function in module.functions if function.is_declaration}
    missing = [
        name
        for name in sorted(needed - _FOR_ARRAYS)
        if not name.startswith("llvm.") and not {name, name.removesuffix("f")} & _PROVIDED
    ]
    if missing:
        raise InputError(
            f"a kernel needs a part of Numba that only Python has ({', '.join(missing[:3])}). "
            "Do without lists, dicts, text, print and np.random in kernels"
        )


if __name__ == "__main__":
    try:
        Path(sys.argv[1]).write_bytes(
            compile_entry_point(entry_point_of(unpack(sys.stdin.buffer.read())))
        )
    except InputError as error:
        sys.exit(str(error))
    except Exception as error:  # Only the last line is shown, and LLVM's is a bare "^".
        sys.exit(shortened(" ".join(f"{type(error).__name__}: {error}".split()), 300))
