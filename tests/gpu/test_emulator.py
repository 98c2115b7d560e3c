"""The emulated GPU does what the PTX ISA says. Tests that take `gpu` check that on a card, too."""

import math
import re

import numpy as np
import pytest

from evo.backends.gpu import GpuError
from tests.support import gpu as emulator
from tests.support.gpu.instructions import PtxError
from tests.support.gpu.snippets import FREE, HEAP, MALLOC, from_llvm, kernel, run
from tests.support.gpu.translate import translate

LANES = np.arange(32)
NAN, INF = float("nan"), float("inf")

# An instruction, the types of its result and its operands, the operands, and the result.
RESULTS = [
    ("shl.b32", "u4 u4 u4", 1, 32, 0),
    ("shl.b64", "u8 u8 u4", 1, 63, 2**63),
    ("shl.b16", "u2 u2 u4", 1, 17, 0),
    ("shr.u64", "u8 u8 u4", 2**63, 64, 0),
    ("shr.s32", "i4 i4 u4", -5, 100, -1),
    ("shr.s16", "i2 i2 u4", -5, 1, -3),
    ("shf.l.wrap.b32", "u4 u4 u4 u4", 0x80000000, 1, 33, 3),
    ("shf.r.clamp.b32", "u4 u4 u4 u4", 5, 7, 33, 7),
    ("mul.hi.u16", "u2 u2 u2", 65535, 65535, 65534),
    ("mul.hi.s64", "i8 i8 i8", -(2**62), 8, -2),
    ("mul.hi.u64", "u8 u8 u8", 2**64 - 1, 3, 2),
    ("mul.wide.s32", "i8 i4 i4", -(2**31), 4, -(2**33)),
    ("mad.wide.u32", "u8 u4 u4 u8", 2**32 - 1, 2, 5, 2**33 + 3),
    ("div.s32", "i4 i4 i4", -7, 2, -3),
    ("div.s64", "i8 i8 i8", -(2**63), -1, -(2**63)),
    ("abs.s16", "i2 i2", -3, 3),
    ("min.u32", "u4 u4 u4", 2**32 - 1, 1, 1),
    ("clz.b32", "u4 u4", 0, 32),
    ("clz.b64", "u4 u8", 256, 55),
    ("popc.b64", "u4 u8", 2**64 - 2, 63),
    ("brev.b32", "u4 u4", 6, 0x60000000),
    ("bfind.shiftamt.u32", "u4 u4", 256, 23),
    ("bfe.u32", "u4 u4 u4 u4", 0xABCD1234, 28, 8, 0xA),
    ("bfe.s32", "i4 u4 u4 u4", 0xABCD1234, 16, 4, -3),
    ("bfe.s64", "i8 i8 u4 u4", -1, 70, 3, -1),
    ("bfi.b32", "u4 u4 u4 u4 u4", 0xFF, 0x11111111, 8, 4, 0x11111F11),
    ("prmt.b32", "u4 u4 u4 u4", 0x33221180, 0x77665544, 0x8741, 0xFF774411),
    ("fma.rn.f32", "f4 f4 f4 f4", 1 + 2**-12, 1 + 2**-12, -1, 2**-11 + 2**-24),
    ("fma.rn.f64", "f8 f8 f8 f8", 1 + 2**-27, 1 + 2**-27, -1, 2**-26 + 2**-54),
    ("mul.rn.f32", "f4 f4 f4", 2**-126, 0.5, 2**-127),
    ("sub.rn.f32", "u4 f4 f4", INF, INF, 0x7FFFFFFF),
    ("min.f32", "f4 f4 f4", NAN, 2, 2),
    ("max.f64", "f8 f8 f8", 2, NAN, 2),
    ("min.f64", "f8 f8 f8", 0.0, -0.0, -0.0),
    ("max.f32", "f4 f4 f4", -0.0, 0.0, 0.0),
    ("copysign.f32", "f4 f4 f4", -1, 3, -3),
    ("cvt.rzi.s32.f32", "i4 f4", 1e20, 2**31 - 1),
    ("cvt.rzi.s64.f64", "i8 f8", -INF, -(2**63)),
    ("cvt.rzi.u64.f64", "u8 f8", 2.0**64, 2**64 - 1),
    ("cvt.rzi.u16.f32", "u2 f4", -3, 0),
    ("cvt.rzi.s32.f32", "i4 f4", NAN, 0),
    ("cvt.rzi.s64.f64", "i8 f8", NAN, -(2**63)),
    ("cvt.rni.s32.f64", "i4 f8", 2.5, 2),
    ("cvt.rmi.f32.f32", "f4 f4", -0.5, -1),
    ("cvt.rpi.f64.f64", "f8 f8", -0.5, -0.0),
    ("cvt.rn.f32.u64", "f4 u8", 2**63 + 2**39 + 1, 2**63 + 2**40),
    ("cvt.rz.f32.f64", "f4 f8", 1 - 2**-40, 1 - 2**-24),
    ("cvt.rp.f64.s64", "f8 i8", 2**53 + 1, 2**53 + 2),
    ("cvt.s64.s8", "i8 u4", 0x180, -128),
    ("cvt.u64.s16", "i8 i2", -2, -2),
    ("cvt.s8.s32", "i4 i4", 0x1FF, -1),
    ("cvt.sat.s16.s32", "i2 i4", -40000, -32768),
    ("cvt.sat.u32.s64", "u4 i8", 2**40, 2**32 - 1),
]


def bits(value, kind):
    return int(np.array(value, kind).view(f"u{kind[1]}"))


def test_instructions_give_the_results_of_the_isa(gpu):
    data, body, expected = np.zeros((len(RESULTS), 5), np.uint64), [], []
    for row, (opcode, kinds, *operands, result) in enumerate(RESULTS):
        kinds = kinds.split()
        names = [f"%{'hrd'[int(kind[1]) // 4]}{n}" for n, kind in enumerate(kinds)]
        places = [f"[%data+{8 * (5 * row + n)}]" for n in range(5)]
        for n, operand in enumerate(operands, 1):
            data[row, n] = bits(operand, kinds[n])
            body.append(f"ld.b{8 * int(kinds[n][1])} {names[n]}, {places[n]};")
        body.append(f"{opcode} {', '.join(names)};")
        body.append(f"st.b{8 * int(kinds[0][1])} {places[0]}, {names[0]};")
        expected.append((opcode, bits(result, kinds[0])))
    results = run(gpu, kernel("\n".join(body)), data)[:, 0].tolist()
    assert list(zip([row[0] for row in RESULTS], results, strict=True)) == expected


def test_float_comparisons_are_ordered_unless_they_say_otherwise(gpu):
    first, second = pairs = np.array([[1, 1, 2, NAN] * 8, [1, 2, 1, 1] * 8], np.float32)
    truth = {"eq": first == second, "lt": first < second, "gt": first > second}
    truth |= {"ne": truth["lt"] | truth["gt"], "le": first <= second, "ge": first >= second}
    truth |= {f"{name}u": value | np.isnan(first) for name, value in truth.items()}
    truth |= {"nan": np.isnan(first), "num": ~np.isnan(first)}
    body = "ld.v2.f32 {%r0, %r1}, [%own]; mov.b64 %d0, 0; setp.lt.u32 %p2, %lane, 16;"
    expected = 0
    for n, (name, value) in enumerate(truth.items()):
        body += f"setp.{name}.f32 %p0, %r0, %r1; @%p0 or.b64 %d0, %d0, {1 << 3 * n};"
        body += f"setp.{name}.and.f32 %p0|%p1, %r0, %r1, !%p2;"
        body += f"@%p0 or.b64 %d0, %d0, {2 << 3 * n}; @%p1 or.b64 %d0, %d0, {4 << 3 * n};"
        expected |= (value + np.where(value, 2, 4) * (LANES >= 16)) << 3 * n
    data = np.ascontiguousarray(pairs.T).view(np.int64)[:, 0]
    assert (run(gpu, kernel(body + "st.b64 [%own], %d0;"), data) == expected).all()


PROGRAM = """
@table = internal constant [3 x i16] [i16 10, i16 -20, i16 30]
@packed = internal constant <{i8, ptr}> <{i8 1, ptr getelementptr (i8, ptr @table, i64 2)}>
@scale = internal addrspace(4) constant [2 x double] [double 1.5, double -2.5]
@functions = internal constant [2 x ptr] [ptr @factorial, ptr @high_word]

define internal i64 @factorial(i64 %n) noinline {
  %kept = alloca i64
  store volatile i64 %n, ptr %kept
  %is_last = icmp ult i64 %n, 2
  br i1 %is_last, label %last, label %more
last:
  ret i64 1
more:
  %less = sub i64 %n, 1
  %rest = call i64 @factorial(i64 %less)
  %own = load volatile i64, ptr %kept
  %product = mul i64 %own, %rest
  ret i64 %product
}
define internal i64 @high_word(i64 %n) noinline {
  %wide = zext i64 %n to i128
  %large = mul i128 %wide, 987654321987654321987
  %sum = add i128 %large, 18446744073709551000
  %difference = sub i128 %sum, %wide
  %top = lshr i128 %difference, 64
  %result = trunc i128 %top to i64
  ret i64 %result
}
define internal {i8, double} @pair(i8 %small, <2 x double> %both) noinline {
  %second = extractelement <2 x double> %both, i32 1
  %negated = sub i8 0, %small
  %half = insertvalue {i8, double} undef, i8 %negated, 0
  %whole = insertvalue {i8, double} %half, double %second, 1
  ret {i8, double} %whole
}
define ptx_kernel void @main(i64 %data, i64 %word) {
start:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %n = zext i32 %lane to i64
  %out = inttoptr i64 %data to ptr
  %own = getelementptr i64, ptr %out, i64 %n
  switch i32 %lane, label %call [
    i32 0, label %pointer  i32 1, label %constant  i32 2, label %aggregate  i32 3, label %end]
pointer:
  %place = load volatile ptr, ptr getelementptr (i8, ptr @packed, i64 1), align 1
  %short = load i16, ptr %place
  %long = sext i16 %short to i64
  br label %end
constant:
  %at = getelementptr double, ptr addrspace(4) @scale, i64 %n
  %generic = addrspacecast ptr addrspace(4) %at to ptr
  %real = load double, ptr %generic
  %whole = fptosi double %real to i64
  br label %end
aggregate:
  %got = call {i8, double} @pair(i8 5, <2 x double> <double 1.0, double 100.0>)
  %small = extractvalue {i8, double} %got, 0
  %hundred = extractvalue {i8, double} %got, 1
  %first = sext i8 %small to i64
  %second = fptosi double %hundred to i64
  %sum = add i64 %first, %second
  br label %end
call:
  %odd = and i64 %n, 1
  %slot = getelementptr ptr, ptr @functions, i64 %odd
  %function = load ptr, ptr %slot
  %called = call i64 %function(i64 %n)
  br label %end
end:
  %result = phi i64 [%long, %pointer], [%whole, %constant], [%sum, %aggregate], [%word, %start],
    [%called, %call]
  store i64 %result, ptr %own
  ret void
}
"""


@pytest.mark.parametrize("level", [0, 3])
def test_llvms_calls_switches_and_initialisers_run(emulated_gpu, level):
    expected = [-20, -2, 95, 7] + [
        (n * 987654321987654321986 + 18446744073709551000) >> 64 if n % 2 else math.factorial(n)
        for n in range(4, 32)
    ]
    results = run(emulated_gpu, from_llvm(PROGRAM, level), word=7)
    assert results.tolist() == [n % 2**64 for n in expected]


def test_ballots_and_shuffles_do_without_threads_that_have_exited(gpu):
    body = """
    setp.ge.u32 %p0, %lane, 20; @%p0 exit;
    and.b32 %r0, %lane, 1; setp.eq.u32 %p1, %r0, 1; vote.sync.ballot.b32 %r1, %p1, -1;
    mul.lo.u32 %r2, %lane, 10; xor.b32 %r3, %lane, 1; shfl.sync.idx.b32 %r4, %r2, %r3, 31, -1;
    st.v2.b32 [%own], {%r1, %r4};"""
    results = run(gpu, kernel(body)).view(np.uint32).reshape(32, 2).tolist()
    assert results == [[0xAAAAA, 10 * (lane ^ 1)] for lane in range(20)] + [[0, 0]] * 12


def test_half_a_warp_can_meet_while_the_rest_waits_for_all(gpu):
    body = """
    mov.b32 %r0, 0; setp.lt.u32 %p0, %lane, 16; @%p0 vote.sync.ballot.b32 %r0, %p0, 0xFFFF;
    shfl.sync.idx.b32 %r1, %r0, 3, 31, -1; st.b32 [%own], %r1;"""
    assert (run(gpu, kernel(body)) == 0xFFFF).all()


@pytest.mark.parametrize("width", [5, 32])
def test_atomics_hand_each_thread_of_each_block_its_own_number(gpu, width):
    body = """
    atom.global.add.u64 %d0, [%data], 1; mad.lo.u64 %d1, %d0, 8, %data;
    mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mad.lo.u32 %r2, %r0, %r1, %lane;
    st.b32 [%d1+8], %r2;"""
    count, *threads = run(gpu, kernel(body), np.zeros(1 + 3 * width, int), warps=3, width=width)
    assert count == 3 * width and sorted(threads) == list(range(count))


EXCHANGE = """
mov.u32 %r0, shared; mad.lo.u32 %r1, %lane, 4, %r0; st.shared.b32 [%r1], %lane; {}
xor.b32 %r2, %lane, 31; mov.u64 %d0, shared; cvta.shared.u64 %d0, %d0;
mad.wide.u32 %d1, %r2, 4, %d0; ld.b32 %r3, [%d1]; st.b32 [%own], %r3;"""


def test_lanes_read_each_others_shared_memory_after_a_barrier(gpu):
    ptx = kernel(EXCHANGE.format("bar.warp.sync -1;"))
    assert (run(gpu, ptx, shared_bytes=128) == LANES ^ 31).all()


@pytest.mark.parametrize("alignment", [16, 32])
def test_shared_memory_is_aligned_as_declared_and_no_further(emulated_gpu, alignment):
    ptx = kernel("mov.u64 %d0, shared; st.b64 [%own], %d0;")
    address = run(emulated_gpu, ptx.replace(".align 16", f".align {alignment}"))[0]
    assert address % (2 * alignment) == alignment


def test_a_missing_barrier_shows_and_not_always_in_the_same_lanes(emulated_gpu):
    ptx = kernel(EXCHANGE.format(""))
    first, second = (run(emulated_gpu, ptx, shared_bytes=128) == LANES ^ 31 for _ in range(2))
    assert first.sum() == second.sum() == 16 and (first != second).any()


def test_what_nobody_has_written_is_garbage(emulated_gpu):
    body = """
    setp.ne.u32 %p0, %lane, 0; @%p0 exit;
    ld.local.b64 %d0, [depot]; st.b64 [%data], %d0; st.local.b64 [depot], 0;
    ld.shared.b64 %d0, [shared]; st.b64 [%data+8], %d0; st.shared.b64 [shared], 0;
    shfl.sync.idx.b32 %r0, 0, 5, 31, -1; st.b32 [%data+16], %r0;"""
    assert run(emulated_gpu, kernel(body), warps=2, shared_bytes=8)[:3].all()
    buffer, values = emulated_gpu.allocate(200_000), np.zeros(200_000, np.uint8)
    emulated_gpu.read(buffer.address, values)
    assert values.all()


def test_the_clock_counts_the_instructions_of_the_slowest_lane(emulated_gpu):
    body = """
    mov.u64 %d0, %clock64; cvt.u64.u32 %d1, %lane; mul.lo.u64 %d1, %d1, %word;
    again: sub.s64 %d1, %d1, 1; setp.gt.s64 %p0, %d1, 0; @%p0 bra again;
    bar.warp.sync -1; mov.u64 %d2, %clock64; sub.u64 %d2, %d2, %d0; st.b64 [%own], %d2;"""
    short, long = (run(emulated_gpu, kernel(body), word=word) for word in (10, 110))
    assert (long - short == 3 * 31 * 100).all()


def test_malloc_gives_each_thread_memory_until_the_heap_is_full(emulated_gpu):
    body = f"""{MALLOC} st.b64 [%own], %d0; setp.ne.u64 %p0, %d0, 0; @%p0 st.b8 [%d0+99], 1;
    bar.warp.sync -1; {FREE}"""
    before = emulator.counters().heap_bytes
    assert len(set(run(emulated_gpu, kernel(body, HEAP), word=100)) - {0}) == 32
    assert np.count_nonzero(run(emulated_gpu, kernel(body, HEAP), word=100 * 2**20)) == 2
    assert emulator.counters().heap_bytes == before


HOST_ARRAY = np.zeros(4)
FAULTS = [
    ("ld.b32 %r0, [%data+2];", "MISALIGNED_ADDRESS"),
    ("st.v2.b64 [%data+8], {%d0, %d1};", "MISALIGNED_ADDRESS"),
    ("ld.local.v2.b64 {%d0, %d1}, [depot];", "MISALIGNED_ADDRESS"),
    ("st.b8 [%data+256], 0;", "ILLEGAL_ADDRESS"),
    ("ld.global.b8 %h0, [%data+-1];", "ILLEGAL_ADDRESS"),
    ("ld.b64 %d0, [%word];", "ILLEGAL_ADDRESS"),
    ("ld.shared.b32 %r0, [shared+64];", "ILLEGAL_ADDRESS"),
    ("ld.shared.b32 %r0, [%data];", "ILLEGAL_ADDRESS"),
    ("ld.local.b32 %r0, [depot+16];", "ILLEGAL_ADDRESS"),
    ("mov.u64 %d0, depot; ld.b32 %r0, [%d0];", "ILLEGAL_ADDRESS"),
    ("cvta.local.u64 %d0, depot; ld.global.b32 %r0, [%d0];", "ILLEGAL_ADDRESS"),
    ("cvta.const.u64 %d0, fixed; st.b32 [%d0], 1;", "ILLEGAL_ADDRESS"),
    ("cvta.local.u64 %d0, depot; atom.add.u32 %r0, [%d0], 1;", "INVALID_ADDRESS_SPACE"),
    ("bar.warp.sync 1;", "ILLEGAL_INSTRUCTION"),
    (
        "setp.eq.u32 %p0, %lane, 9; @%p0 bar.warp.sync -1; vote.sync.any.pred %p1, %p0, -1;",
        "ILLEGAL_INSTRUCTION",
    ),
    ("trap;", "LAUNCH_FAILED"),
]


@pytest.mark.parametrize(("body", "error"), FAULTS)
def test_a_fault_names_its_instruction_and_is_sticky(emulated_gpu, capfd, body, error):
    ptx = kernel(body, ".const .b32 fixed;")
    with pytest.raises(GpuError, match=f"cuMemcpyDtoH with CUDA_ERROR_{error}"):
        run(emulated_gpu, ptx, word=HOST_ARRAY.ctypes.data, shared_bytes=64)
    (message,) = capfd.readouterr().err.splitlines()
    assert message.endswith(body)
    with pytest.raises(GpuError, match=error):
        emulated_gpu.allocate(1)


@pytest.mark.parametrize("misuse", ["ld.b8 %h0, [%d0];", FREE], ids=["load", "free"])
def test_freed_memory_is_illegal(emulated_gpu, misuse):
    with pytest.raises(GpuError, match="ILLEGAL_ADDRESS"):
        run(emulated_gpu, kernel(MALLOC + FREE + misuse, HEAP), word=8)


def test_endless_recursion_is_a_fault(emulated_gpu):
    with pytest.raises(GpuError, match="LAUNCH_FAILED"):
        run(emulated_gpu, kernel("call.uni deep;", ".func deep() { call.uni deep; ret; }"))


@pytest.mark.parametrize(
    "statement",
    [
        "add.f32 %r0, %r1, %r2;",
        "mul.f64 %d0, %d1, %d2;",
        "add.rn.ftz.f32 %r0, %r1, %r2;",
        "div.full.f32 %r0, %r1, %r2;",
        "ex2.approx.f32 %r0, %r1;",
        "cvt.rzi.ftz.s32.f32 %r0, %r1;",
        "setp.lt.ftz.f32 %p0, %r1, %r2;",
        "atom.add.f32 %r0, [%data], %r1;",
        "ld.unheard.b32 %r0, [%data];",
        "mov.u32 %r0, %smid;",
        "add.s32 %r0, %r1;",
        "wave.b32 %r0;",
    ],
)
def test_inexact_and_unknown_instructions_are_refused_with_their_text(statement):
    with pytest.raises(PtxError, match=re.escape(statement)):
        translate(kernel(statement))


def test_a_module_that_lacks_a_function_does_not_load(emulated_gpu, capfd):
    with pytest.raises(GpuError, match="INVALID_PTX"):
        emulated_gpu.load(kernel("call.uni tanh;", ".extern .func tanh();"), "main")
    assert "unresolved functions: tanh" in capfd.readouterr().err
