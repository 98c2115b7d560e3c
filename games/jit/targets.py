"""What it takes to compile a kernel for another machine: a browser, or a GPU.

Both start from Numba's LLVM code. Numba must not have optimised that, or the shape of this machine
would be built in. That is a setting of a whole process, so each target's compiler is a program.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from games.jit.cache_files import read_cached, write_cached
from games.jit.errors import UnportableError
from games.jit.hashing import ROOT, digest
from games.jit.kernel_hash import kernel_hash

_ERROR_TO_PYTHON = re.compile(r'^(define [^\n]*@"?__excinfo_unwrap_args[^\n]*{)$.*?^}', re.M | re.S)
"""A function that makes a kernel's error into a Python object. Only Python would call it."""
_SPECIAL_FUNCTION = re.compile(r"(?:numba_)?(erfc?|[lt]?gamma|frexp|nextafter)f?")


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield all that an argument holds, in the order in which Numba passes it.

    Each has a name such as "policy_state.net.inputs". A record is passed as its address. An array
    is two null pointers, its size, its item size, its address, its shape and its strides.
    """
    if not isinstance(value, tuple):
        yield name, value
        return
    for field, item in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
        yield from leaves(f"{name}.{field}", item)


def owner_of(array: Any) -> Any:
    """Return the array that another is a view of. Views of one must stay so on the target."""
    return owner_of(array.base) if isinstance(array.base, np.ndarray) else array


def cached_name(kernel: Any, arguments: Iterable[Any], recipe: str, suffix: str) -> str | None:
    """Return the name of a compiled kernel's file, or None if it must not be kept.

    `recipe` stands for all that goes into it beside the kernel and the types of its arguments.
    """
    import llvmlite
    import numba

    from games.jit.cache import describe_type, users_overloads_exist

    code = kernel_hash(kernel)
    if code is None or users_overloads_exist():
        return None
    kinds = [describe_type(numba.typeof(value)) for value in arguments]
    ours = Path(__file__).read_text("utf-8")
    versions = numba.__version__, llvmlite.__version__
    return digest(f"{code} {kinds} {recipe} {ours} {versions}", 32) + suffix


def compiled_by(program: str, parcel: Callable[[], bytes], name: str | None) -> bytes:
    """Return the cached file of this name, or else what a compiler makes of a parcel.

    `program` is a module that calls `serve`. Raise UnportableError if it refuses.
    """
    if name is not None:
        with contextlib.suppress(OSError):
            return read_cached(name)
    search_path = os.pathsep.join([str(ROOT), *sys.path])
    settings = {"NUMBA_OPT": "0", "NUMBA_BOUNDSCHECK": "0", "PYTHONPATH": search_path}
    settings["NUMBA_CPU_FEATURES"] = ""  # So no kernel is shaped for this processor's registers.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "compiled")
        ended = subprocess.run(
            [sys.executable, "-m", program, file],
            input=parcel(),
            capture_output=True,
            env=os.environ | settings,
            check=False,
        )
        if ended.returncode:
            last_lines = ended.stderr.decode(errors="replace").strip().splitlines()[-1:]
            raise UnportableError("".join(last_lines) or "its compiler was stopped")
        compiled = file.read_bytes()
    if name is not None:
        write_cached(name, compiled)
    return compiled


def serve(compile_parcel: Callable[[bytes], bytes]) -> None:
    """Be a compiler's program: read a parcel from the input, and write the file that is named."""
    try:
        Path(sys.argv[1]).write_bytes(compile_parcel(sys.stdin.buffer.read()))
    except UnportableError as error:
        sys.exit(str(error))
    except Exception as error:  # Only the last line is shown, and LLVM's is a bare "^".
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split())[:300])


# The rest runs in such a program.


def llvm_code(kernel: Any, arguments: Iterable[Any]) -> tuple[str, str]:
    """Return a kernel's code for such arguments, with all that it calls, and its name in there."""
    import numba

    dispatcher = kernel.dispatcher(for_python=False)
    signature = tuple(map(numba.typeof, arguments))
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    code = _ERROR_TO_PYTHON.sub(r"\1\n  unreachable\n}", compiled.library.get_llvm_str())
    return code, compiled.fndesc.llvm_func_name


def target_machine(triple: str, **options: Any) -> Any:
    """Return LLVM's code generator for a target."""
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(triple).create_target_machine(**options)


def optimised(codes: Sequence[str], entry: str, machine: Any, level: int) -> Any:
    """Link some LLVM code, and return it as a module for a target, with what `entry` needs."""
    import llvmlite.binding as llvm

    module, *others = modules = [llvm.parse_assembly(code) for code in codes]
    for one in modules:
        one.triple, one.data_layout = machine.triple, str(machine.target_data)
    for other in others:
        module.link_in(other)
    for definition in (*module.functions, *module.global_variables):
        if not definition.is_declaration and definition.name != entry:
            definition.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=level)
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return module


def require_complete(module: Any, provided: Collection[str]) -> None:
    """Refuse a module that needs something which only this process has."""
    from games.jit.numba_internals import RECURSIVE_CALL

    if any(variable.name.startswith(RECURSIVE_CALL) for variable in module.global_variables):
        raise UnportableError("a kernel calls itself. Write it as a loop", RECURSIVE_CALL)
    if "inttoptr (i64" in str(module):
        reason = "a kernel reads a global array of over 1 MB. Put that in the tables"
        raise UnportableError(reason, "numba.dynamic.globals")
    needed = {function.name for function in module.functions if function.is_declaration}
    if missing := sorted(name for name in needed - {*provided} if not name.startswith("llvm.")):
        if special := _SPECIAL_FUNCTION.fullmatch(missing[0]):
            reason = f"a kernel calls {special[1]}, which games.maths lacks. Write it as a kernel"
            raise UnportableError(reason, missing[0])
        raise UnportableError(
            f"a kernel needs a part of Numba that only Python has ({', '.join(missing[:3])}). "
            "Do without lists, dicts, text, print, np.dot and np.random in kernels",
            missing[0],
        )
