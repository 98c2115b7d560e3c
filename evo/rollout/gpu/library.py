"""What kernels take from the C library and from Numba's runtime, as LLVM code for a GPU."""

import re
from typing import NamedTuple

from games import maths
from games.jit.targets import llvm_code

FROM_DRIVER = ("malloc", "free")
"""The functions that the driver has."""

_INSTRUCTIONS = ("sqrt", "floor", "ceil", "trunc", "rint", "round", "fabs", "copysign")
"""LLVM has these for a GPU, and each has only one right result."""
_EXACT = ("fmod", "ldexp")
_FUNCTION = re.compile(r"^define [^\n]*?@(\S+?)\(.*?^}", re.M | re.S)
_NAME = r"(?:llvm\.|numba_)?([a-z0-9]+?)(?:f|(?:\.[fi]\d\d)+)?"
_DECLARATION = re.compile(rf"^declare [^@\n]*?(float|double) @({_NAME})\(([^\n]*)\).*$", re.M)
_REMAINDER = re.compile(r"= frem (?:[a-z]+ )*?(float|double) (\S+), (\S+)")
_FAST = re.compile(r"= f(?:add|sub|mul|div) (?:[a-z]+ )*?(?:fast|reassoc|contract|arcp|afn) ")

_RUNTIME = """
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") "alloc-family"="malloc"
declare void @free(ptr allocptr nocapture) allockind("free") "alloc-family"="malloc"

define ptr @NRT_Allocate(i64 %size) {
  %memory = call ptr @malloc(i64 %size)
  ret ptr %memory
}
define void @NRT_Free(ptr %memory) {
  call void @free(ptr %memory)
  ret void
}
; An array's items follow Numba's record of it: its references, two more words, its data, its size.
define ptr @NRT_MemInfo_alloc(i64 %size) {
  %whole = add i64 %size, 64
  %record = call ptr @malloc(i64 %whole)
  %has_failed = icmp eq ptr %record, null
  br i1 %has_failed, label %end, label %fill
fill:
  store i64 1, ptr %record
  %data = getelementptr i8, ptr %record, i64 64
  %data_field = getelementptr i64, ptr %record, i64 3
  store ptr %data, ptr %data_field
  %size_field = getelementptr i64, ptr %record, i64 4
  store i64 %size, ptr %size_field
  br label %end
end:
  ret ptr %record
}
define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment) {
  %record = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %record
}
define void @NRT_MemInfo_call_dtor(ptr %record) {
  call void @free(ptr %record)
  ret void
}
; Numba only reshapes arrays that have no gaps. This writes the strides of the new shape.
define i32 @numba_attempt_nocopy_reshape(
    i64, ptr, ptr, i64 %axes, ptr %shape, ptr %strides, i64 %item, i32 %is_fortran) {
start:
  br label %test
test:
  %left = phi i64 [%axes, %start], [%axis, %write]
  %stride = phi i64 [%item, %start], [%next, %write]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %end, label %write
write:
  %axis = sub i64 %left, 1
  %to = getelementptr i64, ptr %strides, i64 %axis
  store i64 %stride, ptr %to
  %from = getelementptr i64, ptr %shape, i64 %axis
  %length = load i64, ptr %from
  %next = mul i64 %stride, %length
  br label %test
end:
  ret i32 1
}
"""


class Completed(NamedTuple):
    """A kernel's code, with all that it needs."""

    codes: list[str]
    inexact: list[str]
    """What it uses that may round otherwise than on a CPU."""


def completed(code: str) -> Completed:
    """Have a kernel's code call `games.maths` where it calls the C library."""
    for kind, name in (("float", "fmodf"), ("double", "fmod")):  # A GPU's `frem` is not exact.
        if f"@{name}(" not in code:
            code += f"\ndeclare {kind} @{name}({kind}, {kind})"
    code = _REMAINDER.sub(_call_of_fmod, code)
    # Once inlined, the counting of references vanishes for arrays that no kernel has made.
    code = re.sub(r"^(attributes .*)\bnoinline\b", r"\1inlinehint", code, flags=re.M)
    # Numba's power of whole numbers calls `pow`, but only for exponents that overflow.
    bodies = "".join(one[0] for one in _FUNCTION.finditer(code) if "int_power" not in one[1])
    inexact = {"fastmath"} if _FAST.search(code) else set()
    codes, compiled = [_RUNTIME], dict[str, str]()
    for kind, symbol, name, parameters in _DECLARATION.findall(code):
        is_ours = name in maths.__all__ and f"@{symbol}(" in _without_declarations(code)
        if not is_ours and (name not in _INSTRUCTIONS or symbol.startswith("llvm.")):
            continue
        kinds = [parameter.split()[0] for parameter in parameters.split(", ")]
        if is_ours and name not in compiled:
            examples = [0 if one.startswith("i") else 0.0 for one in kinds]
            definition, compiled[name] = llvm_code(getattr(maths, name), examples)
            codes.append(definition)
        if is_ours and name not in _EXACT and f"@{symbol}(" in bodies:
            inexact.add(name)
        codes.append(_stand_in(symbol, kind, kinds, compiled.get(name), name))
        code = code.replace(f"@{symbol}(", f"@evo.{symbol}(")
    return Completed([code, *codes], sorted(inexact))


def _without_declarations(code: str) -> str:
    return re.sub(r"^declare .*$", "", code, flags=re.M)


def _call_of_fmod(found: re.Match[str]) -> str:
    kind, first, second = found.groups()
    return f"= call {kind} @fmod{'f' * (kind == 'float')}({kind} {first}, {kind} {second})"


def _stand_in(symbol: str, kind: str, kinds: list[str], kernel: str | None, name: str) -> str:
    """Return a function that works in float64, by a kernel or else by an instruction."""
    widening = {"float": "fpext", "double": "bitcast", "i32": "sext", "i64": "bitcast"}
    wide = ["i64" if one.startswith("i") else "double" for one in kinds]
    parameters = ", ".join(f"{one} %given{number}" for number, one in enumerate(kinds))
    arguments = ", ".join(f"{one} %wide{number}" for number, one in enumerate(wide))
    lines = [f"define {kind} @evo.{symbol}({parameters}) alwaysinline {{"]
    for number, one in enumerate(kinds):
        lines.append(f"%wide{number} = {widening[one]} {one} %given{number} to {wide[number]}")
    if kernel:
        lines.insert(0, f'declare i32 @"{kernel}"(ptr, ptr, {", ".join(wide)})')
        lines += ["%out = alloca double", "%error = alloca ptr"]
        lines.append(f'call i32 @"{kernel}"(ptr %out, ptr %error, {arguments})')
        lines.append("%value = load double, ptr %out")
    else:
        lines.append(f"%value = call double @llvm.{name}.f64({arguments})")
    narrowing = "fptrunc" if kind == "float" else "bitcast"
    return "\n".join(
        [*lines, f"%result = {narrowing} double %value to {kind}", f"ret {kind} %result }}"]
    )
