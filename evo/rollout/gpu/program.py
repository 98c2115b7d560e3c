"""A kernel on a GPU: its PTX, its threads' memory, and its launches."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evo.backends.gpu import Buffer, Gpu
from evo.plugins.parcel import pack
from evo.rollout.gpu.signature import ALIGNMENT, ENTRY, Signature, word_of
from games.core.contract import Array, Record
from games.jit.hashing import sources_beside
from games.jit.kernel import Function
from games.jit.targets import cached_name, compiled_by

INEXACT = "// May round otherwise than on a CPU: "
FAILED, COUNTERS = 0, 3
"""A program has so many counters. The first is 0, or 1 more than a thread that has raised."""


class Source(NamedTuple):
    """What a program is compiled from."""

    kernel: Function
    signature: Signature
    users_kernels: Mapping[str, Any] = {}
    """Those that it calls, by the names that a refusal gives."""


@dataclasses.dataclass(frozen=True)
class GpuArray:
    """A contiguous array that is on the GPU already."""

    buffer: Buffer
    shape: tuple[int, ...]


def ptx_of(describe: Callable[[], Source]) -> str:
    """Return the PTX of the source that a picklable function gives, from the cache or anew.

    Raise UnportableError if it cannot run on a GPU.
    """
    kernel, signature, _ = describe()
    ours = (sources_beside(module) for module in (__name__, "games.core.maths.__init__"))
    recipe = f"{signature.entry_point('kernel')} {list(ours)}"
    name = cached_name(kernel, signature.arguments.values(), recipe, ".ptx")
    return compiled_by("evo.rollout.gpu.compiler", lambda: pack(describe), name).decode()


class Room:
    """A buffer that is used again and again. It grows when it must, and then loses its content."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.buffer = Buffer(address=0, size=0)

    def holding(self, size: int) -> Buffer:
        """Return the buffer, with at least so many bytes."""
        if self.buffer.size < size:
            self.buffer = Buffer(address=0, size=0)  # The two might not fit side by side.
            self.buffer = self._gpu.allocate(size)
        return self.buffer


class Program:
    """A loaded kernel. One thread at a time may use it."""

    def __init__(self, gpu: Gpu, describe: Callable[[], Source]) -> None:
        self._gpu = gpu
        self.signature = describe().signature
        ptx = ptx_of(describe)
        self.inexact = ptx.partition("\n")[0].removeprefix(INEXACT).split()
        """What it uses that may round otherwise than on a CPU."""
        self.function = _loaded(gpu, ptx)
        self.counters = GpuArray(gpu.allocate(8 * COUNTERS), (COUNTERS,))
        self._fixed = gpu.allocate(len(self.signature.fixed))
        gpu.write(self._fixed.address, np.frombuffer(self.signature.fixed, np.uint8))
        self._own, self._given = Room(gpu), Room(gpu)

    def bind(self, threads: int, **arguments: Any) -> list[int]:
        """Get ready for so many threads, and clear the counters. Return the words for `launch`.

        Of the given arguments, each numpy array is copied to the GPU.
        """
        values = self.signature.given_in(arguments)
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        parts = [one.tobytes() + bytes(-one.nbytes % ALIGNMENT) for one in arrays]
        content = np.frombuffer(b"".join(parts), np.uint8)
        address = self._given.holding(len(content)).address
        self._gpu.write(address, content)
        self._gpu.write(self.counters.buffer.address, np.zeros(COUNTERS, np.int64))
        words = [self.counters.buffer.address, self._own_bytes(threads), self._fixed.address]
        for value in values:
            if isinstance(value, np.ndarray):
                words += [address, *value.shape]
                address += value.nbytes + -value.nbytes % ALIGNMENT
            elif isinstance(value, GpuArray):
                words += [value.buffer.address, *value.shape]
            else:
                words.append(word_of(value))
        return words

    def wait(self) -> Array:
        """Wait for the launches to end, and return the counters."""
        counters = np.empty(COUNTERS, np.int64)
        self._gpu.read(self.counters.buffer.address, counters)
        return counters

    def record_of(self, thread: int, name: str) -> Record:
        """Return a thread's own copy of an argument."""
        records = np.array([self.signature.arguments[name]])
        start = self._own.buffer.address + thread * len(self.signature.own)
        self._gpu.read(start + self.signature.place_of(name), records)
        return records[0]

    def _own_bytes(self, threads: int) -> int:
        """Return the address of the threads' own bytes. New ones are copies of the examples."""
        first = np.frombuffer(self.signature.own, np.uint8)
        if self._own.buffer.size < threads * len(first):
            buffer, filled = self._own.holding(threads * len(first)), len(first)
            self._gpu.write(buffer.address, first)
            while size := min(filled, buffer.size - filled):
                self._gpu.copy(buffer.address + filled, buffer.address, size)
                filled += size
        return self._own.buffer.address


@functools.cache
def _loaded(gpu: Gpu, ptx: str) -> Any:
    return gpu.load(ptx, ENTRY)
