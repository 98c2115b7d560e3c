"""A fused multiply-add for WebAssembly, which has none, as LLVM code.

A net adds each product with one rounding, and a second rounding would now and then change its move.
The product of two float32 is exact in float64. The sum is then rounded to odd: if it is inexact,
its last bit is made 1. From such a float64, the rounding to float32 is that of the exact sum
(Boldo and Melquiond, "Emulation of a FMA and correctly rounded sums", 2008).
"""

import re

_DECLARATION = re.compile(r"^declare .*@llvm\.fma\.v(\d+)f32\(.*$", re.MULTILINE)
_DEFINITION = """
define internal FLOATS @fused.vLANESf32(FLOATS %a, FLOATS %b, FLOATS %c) alwaysinline {
  %wide_a = fpext FLOATS %a to DOUBLES
  %wide_b = fpext FLOATS %b to DOUBLES
  %addend = fpext FLOATS %c to DOUBLES
  %product = fmul DOUBLES %wide_a, %wide_b
  %sum = fadd DOUBLES %product, %addend

  ; Knuth's two-sum gives what the sum has lost. That is NaN if the sum is not finite.
  %addend_part = fsub DOUBLES %sum, %product
  %product_part = fsub DOUBLES %sum, %addend_part
  %product_error = fsub DOUBLES %product, %product_part
  %addend_error = fsub DOUBLES %addend, %addend_part
  %error = fadd DOUBLES %product_error, %addend_error
  %is_inexact = fcmp one DOUBLES %error, zeroinitializer

  ; Go one step towards zero if the sum was rounded away from it, and then set the last bit.
  %bits = bitcast DOUBLES %sum to WORDS
  %error_bits = bitcast DOUBLES %error to WORDS
  %signs = xor WORDS %bits, %error_bits
  %step = ashr WORDS %signs, splat (i64 63)
  %cut = add WORDS %bits, %step
  %odd = or WORDS %cut, splat (i64 1)
  %chosen = select <LANES x i1> %is_inexact, WORDS %odd, WORDS %bits
  %wide = bitcast WORDS %chosen to DOUBLES
  %result = fptrunc DOUBLES %wide to FLOATS
  ret FLOATS %result
}
"""
_VECTORS = {"FLOATS": "<LANES x float>", "DOUBLES": "<LANES x double>", "WORDS": "<LANES x i64>"}


def with_exact_fused_adds(code: str) -> str:
    """Return LLVM code in which each `llvm.fma` on vectors of float32 is replaced by ours."""
    definition = _DEFINITION
    for word, vector in _VECTORS.items():
        definition = definition.replace(word, vector)
    code = _DECLARATION.sub(lambda found: definition.replace("LANES", found[1]), code)
    return re.sub(r"@llvm\.fma\.(v\d+f32)", r"@fused.\1", code)
