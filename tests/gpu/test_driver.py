"""`evo.backends.gpu`, over the real cuda-bindings."""

import ctypes.util
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evo.backends import gpu as backend
from evo.backends.gpu import Gpu, GpuError, count_gpus
from games.core.errors import InputError
from tests.support import gpu as emulator
from tests.support.gpu.snippets import FREE, HEAP, MALLOC, kernel, run
from tests.support.runs import python

ADD = kernel("ld.b64 %d0, [%own]; add.u64 %d0, %d0, %word; st.b64 [%own], %d0;")
COUNT = """
from evo.backends.gpu import InputError, count_gpus
try:
    print(count_gpus())
except InputError as error:
    print(error)
"""


def contents(gpu, buffer, kind=np.uint8):
    values = np.zeros(buffer.size, np.uint8).view(kind)
    gpu.read(buffer.address, values)
    return values.tolist()


def set_up(monkeypatch, **settings):
    for name, value in emulator.variables(**settings).items():
        monkeypatch.setenv(name, value)


def test_bytes_are_written_filled_copied_and_read(gpu):
    first, second = gpu.allocate(6), gpu.allocate(6)
    assert first.address % 256 == second.address % 256 == 0
    gpu.write(first.address, np.arange(6, dtype=np.uint8))
    gpu.fill(second.address, 6, 255)
    gpu.copy(second.address + 1, first.address + 2, 3)
    assert contents(gpu, second) == [255, 2, 3, 4, 255, 255]


def test_nothing_is_a_size_too(gpu):
    empty = gpu.allocate(0)
    gpu.write(empty.address, np.zeros(0))
    gpu.fill(empty.address, 0, 1)
    gpu.copy(empty.address, gpu.allocate(0).address, 0)
    assert contents(gpu, empty) == gpu.pinned_bytes(0).tolist() == []


def test_pinned_memory_lasts_as_long_as_a_view_of_it(emulated_gpu, monkeypatch):
    calls, call = [], backend._call
    monkeypatch.setattr(backend, "_call", lambda *words: calls.append(words[0]) or call(*words))
    gc.collect()
    calls.clear()
    view = emulated_gpu.pinned_bytes(64)[8:].view(np.float64)
    gc.collect()
    assert "cuMemFreeHost" not in calls
    del view
    assert calls.count("cuMemFreeHost") == 1


def test_launches_and_copies_take_effect_in_order_with_all_64_bits(gpu):
    function, buffer = gpu.load(ADD, "main"), gpu.allocate(32)
    gpu.set_shared_share(function, 0.501)
    gpu.launch(function, 1, 4, [buffer.address, 1000])
    gpu.write(buffer.address, np.arange(4, dtype=np.uint64))
    gpu.launch(function, 1, 3, [buffer.address, 2**63 + 1])
    gpu.launch(function, 1, 1, [buffer.address, 10])
    assert contents(gpu, buffer, np.uint64) == [2**63 + 11, 2**63 + 2, 2**63 + 3, 3]


def test_any_thread_may_call_and_is_left_without_a_context(gpu):
    def add(word):
        result = run(gpu, ADD, word=word)[0]
        with pytest.raises(GpuError, match="INVALID_CONTEXT"):
            backend._call("cuMemGetInfo")
        return result

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(add, range(3))) == [0, 1, 2]


def test_a_buffer_is_freed_with_its_last_reference(emulated_gpu):
    gc.collect()
    free = emulated_gpu.free_bytes()
    buffer = emulated_gpu.allocate(1000)
    assert emulated_gpu.free_bytes() == free - 1000
    del buffer
    assert emulated_gpu.free_bytes() == free


def test_the_emulator_counts_what_is_done(emulated_gpu):
    gc.collect()
    before = emulator.counters()
    run(emulated_gpu, ADD)
    buffer = emulated_gpu.allocate(10)
    contents(emulated_gpu, buffer)
    changes = emulator.Counters(*np.subtract(emulator.counters(), before))
    assert changes == emulator.Counters(
        launches=1,
        bytes_to_device=256,
        bytes_from_device=266,
        bytes_allocated=10,
        heap_bytes=0,
        modules=1,
    )


def test_what_the_driver_refuses_is_an_error_that_does_not_last(gpu):
    with pytest.raises(GpuError, match="cuMemAlloc with CUDA_ERROR_OUT_OF_MEMORY"):
        gpu.allocate(2**45)
    with pytest.raises(GpuError, match="cuModuleLoadData with CUDA_ERROR_INVALID_PTX"):
        gpu.load(kernel("wave.b32 %r0;"), "main")
    with pytest.raises(GpuError, match="cuModuleGetFunction with CUDA_ERROR_NOT_FOUND"):
        gpu.load(ADD, "other")
    with pytest.raises(GpuError, match="cuLaunchKernel with CUDA_ERROR_INVALID_VALUE"):
        run(gpu, ADD, shared_bytes=48 * 1024 + 1)
    assert (run(gpu, ADD, word=3, shared_bytes=48 * 1024) == 3).all()


def test_kernels_get_a_larger_heap_than_the_drivers_8_mb(emulated_gpu):
    ptx = kernel(MALLOC + "st.b64 [%own], %d0;" + FREE, HEAP)
    assert all(run(emulated_gpu, ptx, word=20 * 2**20, width=1)[0] for _ in range(2))


def test_a_gpu_knows_its_card(emulated_gpu, monkeypatch):
    set_up(monkeypatch, multiprocessors=7, shared_bytes=65536, kilohertz=3, capability=70)
    gpu = Gpu(0)
    facts = gpu.name, gpu.multiprocessors, gpu.shared_bytes, gpu.cycles_per_second
    assert facts == ("Emulated GPU", 7, 65536, 3000)


def test_memory_can_run_out(emulated_gpu, monkeypatch):
    gc.collect()
    set_up(monkeypatch, memory_bytes=emulator.counters().bytes_allocated + 100)
    kept = emulated_gpu.allocate(60)
    with pytest.raises(GpuError, match="OUT_OF_MEMORY"):
        emulated_gpu.allocate(kept.size)


def test_an_old_card_is_refused(emulated_gpu, monkeypatch):
    set_up(monkeypatch, capability=61)
    with pytest.raises(InputError, match=r"7\.0 or later, and the Emulated GPU has 6\.1\."):
        Gpu(0)


def test_missing_bindings_are_named(monkeypatch):
    monkeypatch.setattr(backend, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install cuda-bindings"):
        count_gpus()


@pytest.mark.slow
def test_a_missing_driver_is_named():
    pytest.importorskip("cuda.bindings")
    if ctypes.util.find_library("cuda"):
        pytest.skip("This machine has a driver.")
    assert "this machine has no driver" in python("-c", COUNT, LD_LIBRARY_PATH="")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "visible", "answer"),
    [
        (3, "2,0", "2\n"),
        (3, "", "no GPU that works. The GPU's driver answered cuInit with CUDA_ERROR_NO_DEVICE."),
        (0, "0", "CUDA_ERROR_NO_DEVICE"),
    ],
)
def test_only_visible_gpus_count(emulated_gpu, count, visible, answer):
    settings = emulator.variables(count=count) | {"CUDA_VISIBLE_DEVICES": visible}
    assert answer in python("-m", "tests.support.gpu", sys.executable, "-c", COUNT, **settings)


@pytest.mark.slow
def test_each_gpu_has_its_own_memory_and_faults(emulated_gpu):
    program = """
from evo.backends.gpu import GpuError, gpu_numbered
from tests.support.gpu.snippets import kernel, run
buffer = gpu_numbered(0).allocate(8)
for number in (1, 0):
    try:
        run(gpu_numbered(number), kernel("st.b8 [%word], 1;"), word=buffer.address)
        print("written")
    except GpuError as error:
        print(str(error).split()[-1])
"""
    out = python("-c", program, **emulator.environment(count=2))
    assert out.split() == ["ends.", "written"]  # The last word of the advice.


@pytest.mark.slow
def test_python_goes_on_and_exits_while_a_kernel_hangs(emulated_gpu):
    program = """
import threading
import numpy as np
from evo.backends.gpu import GpuError, gpu_numbered
from tests.support.gpu.snippets import kernel
gpu = gpu_numbered(0)
buffer, spare = gpu.allocate(8), gpu.allocate(8)
gpu.launch(gpu.load(kernel("again: bra again;"), "main"), 1, 32, [0, 0])
reader = threading.Thread(target=gpu.read, args=(buffer.address, np.zeros(1)), daemon=True)
reader.start()
reader.join(0.5)
gpu.is_stuck = reader.is_alive()
del spare
try:
    gpu.allocate(8)
except GpuError as error:
    print(error)
"""
    assert "A kernel hangs on the GPU" in python("-c", program)
