"""An NVIDIA GPU, through its driver: memory, programs in PTX, and launches.

Any thread may call it. Copies and launches take effect in the order of their calls.
"""

import contextlib
import ctypes
import functools
import math
import weakref
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evo.backends.task import TaskError
from games.core.errors import InputError

Device = Literal["cpu", "gpu"]
"""What plays the episodes."""

WARP = 32
"""So many threads run each instruction together."""
OLDEST_ARCHITECTURE = 70
"""Volta's. Before it, the threads of a warp could not wait for each other."""

# The heap is for the arrays that users' kernels make. Each thread at work can have 32 KB of it.
_LEAST_HEAP_BYTES, _HEAP_BYTES_PER_MULTIPROCESSOR = 2**28, 2**23
_UNUSABLE = "The GPU stays unusable until this process ends."
_WRONG_INDEX = f"A kernel with boundscheck=False may have used a wrong index. {_UNUSABLE}"
_ADVICE = {
    "CUDA_ERROR_ILLEGAL_ADDRESS": _WRONG_INDEX,
    "CUDA_ERROR_MISALIGNED_ADDRESS": _WRONG_INDEX,
    "CUDA_ERROR_LAUNCH_TIMEOUT": f"A step took longer than the desktop allows. {_UNUSABLE}",
    "CUDA_ERROR_OUT_OF_MEMORY": "Other programs may be using the GPU's memory.",
}
_ATTRIBUTES = (
    "COMPUTE_CAPABILITY_MAJOR",
    "COMPUTE_CAPABILITY_MINOR",
    "MULTIPROCESSOR_COUNT",
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "CLOCK_RATE",
)


class GpuError(TaskError):
    """The driver has reported a failure."""


def _call(name: str, *arguments: Any) -> list[Any]:
    """Call a function of the driver, and return its results."""
    from cuda.bindings import driver

    status, *results = getattr(driver, name)(*arguments)
    if status:
        advice = _ADVICE.get(status.name, "")
        raise GpuError(f"The GPU's driver answered {name} with {status.name}. {advice}".strip())
    return list(results)


def count_gpus() -> int:
    """Return how many GPUs this process sees. Raise InputError if there is none."""
    if find_spec("cuda") is None or find_spec("cuda.bindings") is None:
        raise InputError("device=gpu needs cuda-bindings. Run: pip install cuda-bindings")
    try:
        _call("cuInit", 0)
    except GpuError as error:
        raise InputError(f"device=gpu finds no GPU that works. {error}") from None
    except (RuntimeError, OSError):  # The bindings could not load the driver's library.
        raise InputError(
            "device=gpu needs an NVIDIA GPU, and this machine has no driver for one."
        ) from None
    return int(_call("cuDeviceGetCount")[0])


class Buffer:
    """Some of a GPU's memory. It is freed when nothing refers to it any more."""

    def __init__(self, address: int, size: int) -> None:
        self.address = address
        self.size = size


class Function(NamedTuple):
    """The entry point of a loaded program."""

    handle: Any


class Gpu:
    """One GPU. Get it from `gpu_numbered`."""

    def __init__(self, number: int) -> None:
        from cuda.bindings.driver import CUdevice_attribute, CUlimit

        count_gpus()
        (device,) = _call("cuDeviceGet", number)
        self.name: str = _call("cuDeviceGetName", 128, device)[0].split(b"\0")[0].decode()
        keys = (getattr(CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}") for name in _ATTRIBUTES)
        major, minor, self.multiprocessors, self.shared_bytes, kilohertz = (
            _call("cuDeviceGetAttribute", key, device)[0] for key in keys
        )
        if 10 * major + minor < OLDEST_ARCHITECTURE:
            raise InputError(
                f"device=gpu needs compute capability {OLDEST_ARCHITECTURE / 10} or later, and "
                f"the {self.name} has {major}.{minor}."
            )
        self.cycles_per_second = 1000 * kilohertz
        self.is_stuck = False
        """Whether a launch has not returned. Any call would then wait for ever."""
        (self._context,) = _call("cuDevicePrimaryCtxRetain", device)
        heap = max(_LEAST_HEAP_BYTES, _HEAP_BYTES_PER_MULTIPROCESSOR * self.multiprocessors)
        with contextlib.suppress(GpuError):  # It is fixed once any library's kernel has used it.
            self._call("cuCtxSetLimit", CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE, heap)

    def free_bytes(self) -> int:
        """Return how much of its memory nobody uses."""
        return int(self._call("cuMemGetInfo")[0])

    def allocate(self, size: int) -> Buffer:
        """Return so many bytes, which may hold anything. They start at a multiple of 256."""
        (pointer,) = self._call("cuMemAlloc", max(size, 1))
        buffer = Buffer(int(pointer), size)
        self._release_with(buffer, "cuMemFree", pointer)
        return buffer

    def pinned_bytes(self, size: int) -> NDArray[Any]:
        """Return an array of the host, to which the GPU copies several times as fast."""
        (address,) = self._call("cuMemHostAlloc", max(size, 1), 0)
        memory = (ctypes.c_uint8 * size).from_address(address)
        self._release_with(memory, "cuMemFreeHost", address)
        return np.ctypeslib.as_array(memory)

    def write(self, address: int, values: NDArray[Any]) -> None:
        """Copy a contiguous array to the GPU."""
        if values.nbytes:
            self._call("cuMemcpyHtoD", address, values.ctypes.data, values.nbytes)

    def read(self, address: int, out: NDArray[Any]) -> None:
        """Wait for all launches to end, and then fill a contiguous array from the GPU."""
        if out.nbytes:
            self._call("cuMemcpyDtoH", out.ctypes.data, address, out.nbytes)

    def copy(self, target: int, source: int, size: int) -> None:
        """Copy bytes within the GPU."""
        self._call("cuMemcpyDtoD", target, source, size)

    def fill(self, address: int, size: int, byte: int) -> None:
        """Set so many bytes to one value."""
        self._call("cuMemsetD8", address, byte, size)

    def load(self, ptx: str, entry: str) -> Function:
        """Have the driver compile a program. It stays loaded for as long as the process lasts."""
        (module,) = self._call("cuModuleLoadData", ptx.encode() + b"\0")
        return Function(self._call("cuModuleGetFunction", module, entry.encode())[0])

    def set_shared_share(self, function: Function, share: float) -> None:
        """Ask for so much of each multiprocessor's fast memory to be shared. The rest is cache."""
        from cuda.bindings.driver import CUfunction_attribute

        attribute = CUfunction_attribute.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
        self._call("cuFuncSetAttribute", function.handle, attribute, math.ceil(100 * share))

    def launch(
        self,
        function: Function,
        warps: int,
        width: int,
        words: Sequence[int],
        shared_bytes: int = 0,
    ) -> None:
        """Start a function, and return at once.

        Args:
            function: What each thread runs.
            warps: How many to start. Each is a block of its own.
            width: How many threads each has, up to `WARP`.
            words: Its arguments, each as 64 bits without a sign.
            shared_bytes: The shared memory of each warp, up to 48 KB.
        """
        values = np.array(words, np.uint64)
        places = values.ctypes.data + values.itemsize * np.arange(len(values), dtype=np.uint64)
        grid, block = (warps, 1, 1), (width, 1, 1)
        self._call(
            "cuLaunchKernel", function.handle, *grid, *block, shared_bytes, 0, places.ctypes.data, 0
        )

    def _call(self, name: str, *arguments: Any) -> list[Any]:
        """Call the driver for this GPU, and leave the thread with the context that it had."""
        if self.is_stuck:
            raise GpuError("A kernel hangs on the GPU, which is only freed when the process ends.")
        _call("cuCtxPushCurrent", self._context)
        try:
            return _call(name, *arguments)
        finally:
            _call("cuCtxPopCurrent")

    def _release_with(self, owner: Any, name: str, handle: Any) -> None:
        def release() -> None:
            with contextlib.suppress(GpuError):  # A GPU that has failed has said so already.
                self._call(name, handle)

        weakref.finalize(owner, release).atexit = False


@functools.cache
def gpu_numbered(number: int) -> Gpu:
    """Return one of the GPUs that this process sees, counted from 0."""
    return Gpu(number)
