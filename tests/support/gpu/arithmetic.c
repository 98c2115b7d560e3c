// The instructions whose results in PTX differ from C's, or that C lacks.
#include "emulator.h"

#include <fenv.h>
#include <math.h>

// In float32, a card gives the same NaN whatever went in.
static f32 canonical(f32 x) { return x == x ? x : (Register){.u32 = 0x7fffffff}.f32; }

f32 add_f32(f32 a, f32 b) { return canonical(a + b); }
f32 sub_f32(f32 a, f32 b) { return canonical(a - b); }
f32 mul_f32(f32 a, f32 b) { return canonical(a * b); }
f32 div_f32(f32 a, f32 b) { return canonical(a / b); }
f32 sqrt_f32(f32 a) { return canonical(sqrtf(a)); }
f32 fma_f32(f32 a, f32 b, f32 c) { return canonical(fmaf(a, b, c)); }

// A number beats a NaN, and -0 is less than +0.
f64 min_f64(f64 a, f64 b) { return b != b || a < b || (a == b && signbit(a)) ? a : b; }
f64 max_f64(f64 a, f64 b) { return b != b || a > b || (a == b && signbit(b)) ? a : b; }
f32 min_f32(f32 a, f32 b) { return canonical(min_f64(a, b)); }
f32 max_f32(f32 a, f32 b) { return canonical(max_f64(a, b)); }

// A long double holds every 64-bit integer, so these round only once.
#define CONVERSION(type)                                                                    \
    type to_##type(long double exact, int rounding) {                                       \
        volatile long double source = exact;                                                \
        fesetround((int[]){FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}[rounding]); \
        volatile type result = source;                                                      \
        fesetround(FE_TONEAREST);                                                           \
        return result;                                                                      \
    }
CONVERSION(f32)
CONVERSION(f64)

f64 to_whole(f64 x, int rounding) {
    return rounding == RN ? rint(x) : rounding == RZ ? trunc(x) : rounding == RM ? floor(x) : ceil(x);
}

// It saturates. A NaN becomes 0, or the top bit alone if either type has 64 bits.
u64 to_integer(f64 whole, int is_signed, int bits, int source_bits) {
    u64 top = 1ul << (bits - 1);
    if (whole != whole) return bits == 64 || source_bits == 64 ? top : 0;
    if (is_signed) return whole >= top ? top - 1 : whole <= -(f64)top ? -top : (u64)(s64)whole;
    return whole >= 2.0 * top ? 2 * top - 1 : whole <= 0 ? 0 : (u64)whole;
}

static u64 low_bits(u32 count) { return count < 64 ? (1ul << count) - 1 : -1ul; }

u64 extract_bits(u64 x, u32 start, u32 length, int is_signed, u32 bits) {
    start &= 255, length &= 255;
    if (!length) return 0;
    u32 end = start + length < bits ? start + length : bits;
    u64 sign = is_signed && x >> (end - 1) & 1 ? -1ul : 0;
    if (start >= bits) return sign;
    return (x >> start & low_bits(end - start)) | (sign & ~low_bits(end - start));
}

u64 insert_bits(u64 field, u64 into, u32 start, u32 length, u32 bits) {
    start &= 255, length &= 255;
    if (start >= bits) return into;
    u64 mask = low_bits(length) << start;
    return (into & ~mask) | (field << start & mask);
}

u64 reverse_bits(u64 x) {
    u64 result = 0;
    for (int bit = 0; bit < 64; bit++) result = result << 1 | (x >> bit & 1);
    return result;
}

u32 permute(u32 low, u32 high, u32 selectors) {
    u32 result = 0;
    for (int place = 0; place < 4; place++, selectors >>= 4) {
        u8 byte = ((u64)high << 32 | low) >> 8 * (selectors & 7);
        result |= (u32)(u8)(selectors & 8 ? (s8)byte >> 7 : byte) << 8 * place;
    }
    return result;
}
