"""What the threads of a warp do together. Kernels call these, and `CODE` defines them.

A warp is a whole block, of 1 to 32 threads, which are its *lanes*. All its lanes must make each
call of `ballot`, `shuffle` and `wait` together.
"""

from typing import Any

from llvmlite import binding
from numba import types


def _external(name: str, *arguments: Any) -> Any:
    binding.add_symbol(f"warp.{name}", 1)  # Numba also makes code for the CPU, which is never run.
    return types.ExternalFunction(f"warp.{name}", types.int64(*arguments))


lane = _external("lane")
"""Returns the thread's number within its warp."""
width = _external("width")
"""Returns how many lanes the warp has."""
thread = _external("thread")
"""Returns the thread's number within its launch."""
clock = _external("clock")
"""Returns a count of the multiprocessor's cycles."""
ballot = _external("ballot", types.int64)
"""Returns a bit for each lane, which is set if that has given a true value and has not exited."""
shuffle = _external("shuffle", types.int64, types.int64)
"""`shuffle(value, lane)` returns the value that this lane has given. It must fit in 32 bits."""
wait = _external("wait")
"""Returns when all that the lanes have written can be read by each."""
count_bits = _external("count_bits", types.int64)
"""Returns how many bits of a ballot are set."""


def _register(name: str, register: str) -> str:
    return f"""
define i64 @warp.{name}() alwaysinline {{
  %value = call i32 @llvm.nvvm.read.ptx.sreg.{register}()
  %wide = zext i32 %value to i64
  ret i64 %wide
}}"""


CODE = (
    _register("lane", "tid.x")
    + _register("width", "ntid.x")
    + _register("number", "ctaid.x")
    + """
define i64 @warp.thread() alwaysinline {
  %number = call i64 @warp.number()
  %width = call i64 @warp.width()
  %lane = call i64 @warp.lane()
  %first = mul i64 %number, %width
  %thread = add i64 %first, %lane
  ret i64 %thread
}
define i64 @warp.clock() alwaysinline {
  %cycles = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  ret i64 %cycles
}
define i32 @warp.lanes() alwaysinline {
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %missing = sub i32 32, %width
  %lanes = lshr i32 -1, %missing
  ret i32 %lanes
}
define i64 @warp.ballot(i64 %value) alwaysinline convergent {
  %lanes = call i32 @warp.lanes()
  %vote = icmp ne i64 %value, 0
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %lanes, i1 %vote)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}
define i64 @warp.shuffle(i64 %value, i64 %lane) alwaysinline convergent {
  %lanes = call i32 @warp.lanes()
  %own = trunc i64 %value to i32
  %source = trunc i64 %lane to i32
  %got = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %lanes, i32 %own, i32 %source, i32 31)
  %wide = zext i32 %got to i64
  ret i64 %wide
}
define i64 @warp.wait() alwaysinline convergent {
  %lanes = call i32 @warp.lanes()
  call void @llvm.nvvm.bar.warp.sync(i32 %lanes)
  ret i64 0
}
define i64 @warp.count_bits(i64 %ballot) alwaysinline {
  %count = call i64 @llvm.ctpop.i64(i64 %ballot)
  ret i64 %count
}
"""
)
