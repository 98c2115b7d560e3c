"""What each instruction of PTX computes, in C. The source is NVIDIA's "PTX ISA".

A form that is not here is refused. That includes all whose result is up to the assembler or the
card: `.approx`, `.full`, `.ftz`, and float arithmetic without `.rn`, which may be fused.
"""

import re


class PtxError(Exception):
    """The PTX is wrong, or has something that the emulator does not know or allow."""


_SIGNED, _UNSIGNED, _BITS = "s16 s32 s64", "u16 u32 u64", "b16 b32 b64"
_WHOLE, _FLOAT = f"{_SIGNED} {_UNSIGNED}", "f32 f64"
_LONG = "s32 s64 u32 u64"
_JOINED = "((u64){2} << 32 | {1})"

# An instruction, its types, a letter for the type of each operand, and its C.
# The letters: t is the instruction's type, w twice as wide, n its bits, u a u32, p a predicate.
# In the C, {0} is the result, {t} and {w} are those types, {n} is unsigned, {bits} is t's width.
_TABLE = [
    ("add", _WHOLE, "ttt", "{1} + {2}"),
    ("sub", _WHOLE, "ttt", "{1} - {2}"),
    ("mul.lo", _WHOLE, "ttt", "{1} * {2}"),
    ("mul.hi", _WHOLE, "ttt", "({w}){1} * {2} >> {bits}"),
    ("mul.wide", "s16 s32 u16 u32", "wtt", "({w}){1} * {2}"),
    ("mad.lo", _WHOLE, "tttt", "{1} * {2} + {3}"),
    ("mad.hi", _WHOLE, "tttt", "(({w}){1} * {2} >> {bits}) + {3}"),
    ("mad.wide", "s16 s32 u16 u32", "wttw", "({w}){1} * {2} + {3}"),
    # A division by 0 does not trap. Its result is unspecified.
    ("div", _UNSIGNED, "ttt", "{2} ? {1} / {2} : -1"),
    ("rem", _UNSIGNED, "ttt", "{2} ? {1} % {2} : -1"),
    ("div", _SIGNED, "ttt", "{2} == -1 ? -{1} : {2} ? {1} / {2} : -1"),
    ("rem", _SIGNED, "ttt", "{2} == -1 ? 0 : {2} ? {1} % {2} : -1"),
    ("neg", f"{_SIGNED} {_FLOAT}", "tt", "-{1}"),
    ("abs", _SIGNED, "tt", "{1} < 0 ? -{1} : {1}"),
    ("min", _WHOLE, "ttt", "{1} < {2} ? {1} : {2}"),
    ("max", _WHOLE, "ttt", "{1} > {2} ? {1} : {2}"),
    ("add.cc", _LONG, "nnn", "(wide = (u128){1} + {2}, carry = wide >> {bits}, wide)"),
    ("addc.cc", _LONG, "nnn", "(wide = (u128){1} + {2} + carry, carry = wide >> {bits}, wide)"),
    ("addc", _LONG, "nnn", "{1} + {2} + carry"),
    ("sub.cc", _LONG, "nnn", "(wide = (u128){1} - {2}, carry = wide >> 127, wide)"),
    ("subc.cc", _LONG, "nnn", "(wide = (u128){1} - {2} - carry, carry = wide >> 127, wide)"),
    ("subc", _LONG, "nnn", "{1} - {2} - carry"),
    # Bits
    ("and", f"{_BITS} pred", "ttt", "{1} & {2}"),
    ("or", f"{_BITS} pred", "ttt", "{1} | {2}"),
    ("xor", f"{_BITS} pred", "ttt", "{1} ^ {2}"),
    ("not", _BITS, "tt", "~{1}"),
    ("not", "pred", "tt", "!{1}"),
    ("shl", _BITS, "ttu", "{2} < {bits} ? {1} << {2} : 0"),
    ("shr", f"{_BITS} {_UNSIGNED}", "ttu", "{2} < {bits} ? {1} >> {2} : 0"),
    ("shr", _SIGNED, "ttu", "{1} >> ({2} < {bits} ? {2} : {bits} - 1)"),
    ("shf.l.wrap", "b32", "tttu", _JOINED + " << ({3} & 31) >> 32"),
    ("shf.r.wrap", "b32", "tttu", _JOINED + " >> ({3} & 31)"),
    ("shf.l.clamp", "b32", "tttu", _JOINED + " << ({3} < 32 ? {3} : 32) >> 32"),
    ("shf.r.clamp", "b32", "tttu", _JOINED + " >> ({3} < 32 ? {3} : 32)"),
    ("popc", "b32 b64", "ut", "__builtin_popcountl({1})"),
    ("clz", "b32 b64", "ut", "{1} ? __builtin_clzl({1}) - (64 - {bits}) : {bits}"),
    ("bfind", "u32 u64", "ut", "{1} ? 63 - __builtin_clzl({1}) : -1"),
    ("bfind.shiftamt", "u32 u64", "ut", "{1} ? __builtin_clzl({1}) - (64 - {bits}) : -1"),
    ("brev", "b32 b64", "tt", "reverse_bits({1}) >> (64 - {bits})"),
    ("bfe", _LONG, "ttuu", "extract_bits({1}, {2}, {3}, ({t})-1 < 0, {bits})"),
    ("bfi", "b32 b64", "tttuu", "insert_bits({1}, {2}, {3}, {4}, {bits})"),
    ("prmt", "b32", "tttt", "permute({1}, {2}, {3})"),
    # Floats
    ("add.rn", "f32", "ttt", "add_f32({1}, {2})"),
    ("sub.rn", "f32", "ttt", "sub_f32({1}, {2})"),
    ("mul.rn", "f32", "ttt", "mul_f32({1}, {2})"),
    ("div.rn", "f32", "ttt", "div_f32({1}, {2})"),
    ("rcp.rn", "f32", "tt", "div_f32(1, {1})"),
    ("sqrt.rn", "f32", "tt", "sqrt_f32({1})"),
    ("fma.rn", "f32", "tttt", "fma_f32({1}, {2}, {3})"),
    ("abs", "f32", "tt", "__builtin_fabsf({1})"),
    ("add.rn", "f64", "ttt", "{1} + {2}"),
    ("sub.rn", "f64", "ttt", "{1} - {2}"),
    ("mul.rn", "f64", "ttt", "{1} * {2}"),
    ("div.rn", "f64", "ttt", "{1} / {2}"),
    ("rcp.rn", "f64", "tt", "1 / {1}"),
    ("sqrt.rn", "f64", "tt", "__builtin_sqrt({1})"),
    ("fma.rn", "f64", "tttt", "__builtin_fma({1}, {2}, {3})"),
    ("abs", "f64", "tt", "__builtin_fabs({1})"),
    ("min", _FLOAT, "ttt", "min_{t}({1}, {2})"),
    ("max", _FLOAT, "ttt", "max_{t}({1}, {2})"),
    ("copysign", _FLOAT, "nnn", "({1} ^ {2}) >> ({bits} - 1) << ({bits} - 1) ^ {2}"),
    ("testp.finite", _FLOAT, "pt", "!!__builtin_isfinite({1})"),
    ("testp.infinite", _FLOAT, "pt", "!!__builtin_isinf({1})"),
    ("testp.number", _FLOAT, "pt", "{1} == {1}"),
    ("testp.notanumber", _FLOAT, "pt", "{1} != {1}"),
    # Moves
    ("mov", f"{_BITS} {_WHOLE} {_FLOAT}", "nn", "{1}"),
    ("mov", "pred", "pp", "{1}"),
    ("selp", f"{_BITS} {_WHOLE} {_FLOAT}", "nnnp", "{3} ? {1} : {2}"),
    *(
        (f"cvta{way}.{space}", "u64", "tt", f"{{1}} {sign} {space.upper()}_WINDOW")
        for space in ("global", "shared", "local", "const")
        for way, sign in (("", "+"), (".to", "-"))
    ),
    # The warp
    ("vote.sync.ballot", "b32", "upu", "meet(BALLOT, {2}, {1}, 0, {line})"),
    ("vote.sync.all", "pred", "ppu", "meet(ALL, {2}, {1}, 0, {line})"),
    ("vote.sync.any", "pred", "ppu", "meet(ANY, {2}, {1}, 0, {line})"),
    ("shfl.sync.idx", "b32", "uuuuu", "shuffle({1}, {2}, {3}, {4}, {line})"),
]
FORMULAS = {
    f"{name}.{kind}": (kind, letters, code)
    for name, kinds, letters, code in _TABLE
    for kind in kinds.split()
}

_ORDER = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITE = {"lt": ">=", "le": ">", "gt": "<=", "ge": "<"}
WHOLE_COMPARISONS = {name: f"{{0}} {sign} {{1}}" for name, sign in _ORDER.items()}
WHOLE_COMPARISONS |= {"lo": "{0} < {1}", "ls": "{0} <= {1}", "hi": "{0} > {1}", "hs": "{0} >= {1}"}
FLOAT_COMPARISONS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _ORDER.items()},
    **{f"{name}u": f"!({{0}} {sign} {{1}})" for name, sign in _OPPOSITE.items()},
    "ne": "__builtin_islessgreater({0}, {1})",  # Unlike C's, it is false for a NaN.
    "equ": "!__builtin_islessgreater({0}, {1})",
    "neu": "{0} != {1}",
    "num": "!__builtin_isunordered({0}, {1})",
    "nan": "__builtin_isunordered({0}, {1})",
}

ATOMICS = {
    "add": "{old} + {0}",
    "exch": "{0}",
    "cas": "{old} == {0} ? {1} : {old}",
    "and": "{old} & {0}",
    "or": "{old} | {0}",
    "xor": "{old} ^ {0}",
    "min": "{old} < {0} ? {old} : {0}",
    "max": "{old} > {0} ? {old} : {0}",
}
"""The value that each leaves in memory."""

SPECIAL_REGISTERS = {
    "%tid.x": "lane",
    "%laneid": "lane",
    "%ntid.x": "lanes",
    "%ctaid.x": "block",
    "%nctaid.x": "blocks",
    "%clock64": "cycles",
    "%clock": "cycles",
    "WARP_SZ": "32",
}


def width(kind):
    """Return the bits of a type."""
    if not re.fullmatch(r"[bus](8|16|32|64)|f32|f64", kind):
        raise PtxError(f"unknown type {kind}")
    return int(kind[1:])


def conversion(modifiers, target, source, value):
    """Return the C for `cvt`."""
    is_widening = width(target) >= width(source)
    match target[0] == "f", source[0] == "f", modifiers:
        case False, False, []:
            return value
        case False, False, ["sat"]:
            low = -(2 ** (width(target) - 1)) * (target[0] == "s")
            least, most = f"-(s128){-low}ul", f"(s128){low + 2 ** width(target) - 1}ul"
            return f"{value} < {least} ? {least} : {value} > {most} ? {most} : {value}"
        case False, True, ["rni" | "rzi" | "rmi" | "rpi" as mode, *rest] if rest in ([], ["sat"]):
            whole = f"to_whole({value}, {mode[:2].upper()})"
            return f"to_integer({whole}, {target[0] == 's':d}, {width(target)}, {width(source)})"
        case True, True, ["rni" | "rzi" | "rmi" | "rpi" as mode] if target == source:
            return f"to_whole({value}, {mode[:2].upper()})"
        case True, True, [] if is_widening:
            return value
        case True, True, ["sat"] if is_widening:
            return f"{value} > 1 ? 1 : {value} > 0 ? {value} : 0"
        case True, _, ["rn"]:
            return value
        case True, _, ["rz" | "rm" | "rp" as mode]:
            return f"to_{target}({value}, {mode.upper()})"
    raise PtxError("unknown or inexact conversion")
