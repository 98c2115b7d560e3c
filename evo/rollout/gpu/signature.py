"""Where on the GPU each argument of a kernel lies, and the entry point that passes them.

Numba's kernels take records and arrays. The entry point makes those from plain addresses. Unless an
argument is given at each launch, its shapes are compiled in. So are a thread's own numbers.
"""

import ctypes
import dataclasses
import enum
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from games.core.errors import InputError
from games.jit.targets import leaves, owner_of

ENTRY = "evo_entry"
ALIGNMENT = 32
"""Each block of memory starts at a multiple of so many bytes."""

# A thread's stack is quicker than global memory, and often ends up in registers. But the driver
# keeps one for each thread that the GPU could ever run at once.
_MOST_KEPT_BYTES = 256
_MOST_SCRATCH_BYTES = 2048
_NUMBER = int | float | np.integer | np.floating | np.bool_


class Space(enum.Enum):
    """Whose an argument is, and how long it lasts."""

    GIVEN = enum.auto()
    """All threads have the same, from the launch. It is a number, or a contiguous array."""
    FIXED = enum.auto()
    """All threads have the same, and it never changes. So is each array that is read-only."""
    OWN = enum.auto()
    """Each thread has a copy, which lasts from launch to launch."""
    SCRATCH = enum.auto()
    """Each thread has room for it, which may be wiped between launches."""
    SHARED = enum.auto()
    """The threads of a warp have room for it in shared memory, until the launch ends."""


class _Block(NamedTuple):
    """The memory of a record, or of the views of one array."""

    space: Space
    start: int
    """Its place in `own` or in `fixed`."""
    size: int


class Signature:
    """The arguments of a kernel, as examples by name.

    `spaces` says where each lies. It may also name a part of one, such as "batch.tables".
    """

    def __init__(self, arguments: Mapping[str, Any], spaces: Mapping[str, Space]) -> None:
        self.arguments = arguments
        self.own = bytearray()
        """What each thread starts with."""
        self.fixed = bytearray()
        self._leaves = dict(leaf for name in arguments for leaf in leaves(name, arguments[name]))
        self._spaces = {name: _space_of(name, one, spaces) for name, one in self._leaves.items()}
        self._blocks: list[_Block] = []
        self._places: dict[str, tuple[int, int]] = {}
        """For each record and array, the number of its block, and where it begins in there."""
        groups: dict[Any, dict[str, Any]] = {}
        for name, value in self._leaves.items():
            if self._spaces[name] == Space.GIVEN:
                continue
            is_fixed_number = self._spaces[name] == Space.FIXED and isinstance(value, _NUMBER)
            if isinstance(value, np.void) or is_fixed_number:
                groups[name] = {name: np.array([value])}
            elif isinstance(value, np.ndarray) and value.size:
                groups.setdefault(id(owner_of(value)), {})[name] = value
        for views in groups.values():
            self._add_block(views)

    def given_in(self, arguments: Mapping[str, Any]) -> list[Any]:
        """Return what a launch must pass of some arguments, in order."""
        found = dict(leaf for name in arguments for leaf in leaves(name, arguments[name]))
        return [found[name] for name, space in self._spaces.items() if space == Space.GIVEN]

    def place_of(self, name: str) -> int:
        """Return where a record lies in a thread's `own` bytes."""
        return self._blocks[self._places[name][0]].start

    def entry_point(self, function: str) -> str:
        """Return the LLVM code of `ENTRY`, which calls a function of Numba's.

        It takes words of 64 bits. The first is the address at which a thread notes its number plus
        1 if it raises an error. Then come those of all threads' `own` bytes, and of `fixed`. Then
        each given number is a word, and each given array its address and its shape.
        """
        code = _Code()
        status, all_own, fixed = (code.pointer(code.word()) for _ in range(3))
        thread = code("call i64 @warp.thread()")
        own = code.offset(all_own, code(f"mul i64 {thread}, {len(self.own)}"))
        placed = [_place(code, block, own, fixed) for block in self._blocks]
        starts, kept = [start for start, _ in placed], [copy for _, copy in placed if copy]
        passed = [f"ptr {code('alloca i64')}", f"ptr {code('alloca ptr')}"]  # A result, an error.
        passed += [word for name in self._leaves for word in self._passed(code, name, starts)]
        outcome = code(f'call i32 @"{function}"({", ".join(passed)})')
        code.lines += kept
        has_failed = code(f"icmp ne i32 {outcome}, 0")
        code.lines += [f"br i1 {has_failed}, label %failed, label %end", "failed:"]
        code.lines += [f"store i64 {code(f'add i64 {thread}, 1')}, ptr {status}", "br label %end"]
        kinds = ", ".join(word.split()[0] for word in passed)
        return "\n".join(
            [
                "@evo_shared = external addrspace(3) global [0 x i8], align 16",
                "declare i64 @warp.thread()",
                f'declare i32 @"{function}"({kinds})',
                f"define ptx_kernel void @{ENTRY}({', '.join(code.words)}) {{",
                *code.lines,
                "end:\nret void\n}",
            ]
        )

    def _add_block(self, views: dict[str, Any]) -> None:
        bounds = [byte_bounds(view) for view in views.values()]
        low, high = min(start for start, _ in bounds), max(end for _, end in bounds)
        space = self._spaces[next(iter(views))]
        if space == Space.SCRATCH and high - low > _MOST_SCRATCH_BYTES:
            space = Space.OWN
        content = {Space.OWN: self.own, Space.FIXED: self.fixed}.get(space, bytearray())
        for name, view in views.items():
            self._places[name] = len(self._blocks), view.ctypes.data - low
        self._blocks.append(_Block(space, len(content), high - low))
        content += ctypes.string_at(low, high - low) + bytes(-(high - low) % ALIGNMENT)

    def _passed(self, code: "_Code", name: str, starts: list[str]) -> Iterator[str]:
        """Yield the LLVM values, with their types, by which Numba takes a part of an argument."""
        value, is_given = self._leaves[name], self._spaces[name] == Space.GIVEN
        address = "null"
        if name in self._places:
            block, offset = self._places[name]
            address = code.offset(starts[block], offset)
        if value is None or isinstance(value, np.void):
            yield f"ptr {address}"
        elif isinstance(value, np.ndarray):
            size: Any = value.size
            shape: list[Any] = list(value.shape)
            strides: list[Any] = list(value.strides)
            if is_given:
                address, shape = code.pointer(code.word()), [code.word() for _ in shape]
                size = 1
                for axis in reversed(range(value.ndim)):
                    strides[axis] = code(f"mul i64 {size}, {value.itemsize}")
                    size = code(f"mul i64 {size}, {shape[axis]}")
            yield from ("ptr null", "ptr null", f"i64 {size}", f"i64 {value.itemsize}")
            yield from (f"ptr {address}", *(f"i64 {number}" for number in (*shape, *strides)))
        elif isinstance(value, _NUMBER):
            number = np.array(value)
            bits = f"i{8 * number.itemsize}"
            kind = {"f4": "float", "f8": "double"}.get(number.dtype.str[1:], bits)
            if name in self._places:
                narrow = code(f"load {bits}, ptr {address}")
            else:
                word = code.word() if is_given else str(word_of(value))
                narrow = word if bits == "i64" else code(f"trunc i64 {word} to {bits}")
            yield f"{kind} {code(f'bitcast {bits} {narrow} to {kind}')}"
        else:
            raise InputError(f"a GPU cannot hold {name}, which is a {type(value).__name__}")


def word_of(number: Any) -> int:
    """Return the bits of a number."""
    return int.from_bytes(np.array(number).tobytes(), "little")


def _space_of(name: str, value: Any, spaces: Mapping[str, Space]) -> Space:
    while name not in spaces:
        name = name[: name.rindex(".")]
    is_read_only = isinstance(value, np.ndarray) and not value.flags.writeable
    return Space.FIXED if is_read_only and spaces[name] != Space.GIVEN else spaces[name]


@dataclasses.dataclass
class _Code:
    """The body of the entry point, as it is written."""

    lines: list[str] = dataclasses.field(default_factory=list)
    words: list[str] = dataclasses.field(default_factory=list)

    def __call__(self, instruction: str) -> str:
        """Add an instruction, and return the name of its value."""
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def word(self) -> str:
        """Add a parameter, and return its name."""
        self.words.append(f"i64 %word{len(self.words)}")
        return f"%word{len(self.words) - 1}"

    def pointer(self, word: str) -> str:
        """Return a pointer that is known to lead to global memory."""
        in_global = self(f"inttoptr i64 {word} to ptr addrspace(1)")
        return self(f"addrspacecast ptr addrspace(1) {in_global} to ptr")

    def offset(self, pointer: str, size: int | str) -> str:
        return self(f"getelementptr i8, ptr {pointer}, i64 {size}")


def _place(code: _Code, block: _Block, own: str, fixed: str) -> tuple[str, str]:
    """Return the pointer to a block, and the instruction that saves it at the end, if any."""
    if block.space == Space.SHARED:
        return code("addrspacecast ptr addrspace(3) @evo_shared to ptr"), ""
    home = code.offset(fixed if block.space == Space.FIXED else own, block.start)
    if block.space == Space.FIXED or (block.space == Space.OWN and block.size > _MOST_KEPT_BYTES):
        return home, ""
    stack, size = code(f"alloca [{block.size} x i8], align 16"), f"i64 {block.size}, i1 false"
    if block.space == Space.SCRATCH:
        code.lines.append(f"call void @llvm.memset.p0.i64(ptr align 16 {stack}, i8 0, {size})")
        return stack, ""
    copy = "call void @llvm.memcpy.p0.p0.i64(ptr align 16 {}, ptr align 16 {}, {})".format
    code.lines.append(copy(stack, home, size))
    return stack, copy(home, stack, size)
