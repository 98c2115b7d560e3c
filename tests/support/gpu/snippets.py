"""Small kernels for the tests of the driver and of its emulation."""

import numpy as np
from llvmlite import binding

_KERNEL = """
.version 7.0
.target sm_70
.address_size 64
.extern .shared .align 16 .b8 shared[];
{declarations}
.visible .entry main(.param .u64 first, .param .u64 second)
{{
.local .align 8 .b8 depot[16];
.reg .pred %p<8>;
.reg .b16 %h<8>;
.reg .b32 %r<8>, %lane;
.reg .b64 %d<8>, %data, %word, %own;
ld.param.u64 %data, [first];
ld.param.u64 %word, [second];
mov.u32 %lane, %tid.x;
mad.wide.u32 %own, %lane, 8, %data;
{body}
ret;
}}
"""
HEAP = """
.extern .func (.param .b64 result) malloc (.param .b64 size);
.extern .func free (.param .b64 address);
"""
MALLOC = """{
.param .b64 size; .param .b64 address;
st.param.b64 [size], %word; call.uni (address), malloc, (size); ld.param.b64 %d0, [address];
}"""
FREE = "{ .param .b64 address; st.param.b64 [address], %d0; call.uni free, (address); }"


def kernel(body, declarations=""):
    """Return PTX in which `%data` and `%word` are the arguments, and `%own` is a lane's 8 bytes."""
    return _KERNEL.format(body=body, declarations=declarations)


def from_llvm(code, level=3):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    triple = "nvptx64-nvidia-cuda"
    target = binding.Target.from_triple(triple)
    machine = target.create_target_machine(cpu="sm_70", features="+ptx71", opt=level)
    module = binding.parse_assembly(code)
    module.triple, module.data_layout = triple, str(machine.target_data)
    return machine.emit_assembly(module)


def run(gpu, ptx, data=None, word=0, warps=1, width=32, shared_bytes=0):
    """Launch `main` on a copy of an array, by default 32 zeros, and return what became of it."""
    data = np.zeros(32, np.uint64) if data is None else np.array(data)
    buffer = gpu.allocate(data.nbytes)
    gpu.write(buffer.address, data)
    gpu.launch(gpu.load(ptx, "main"), warps, width, [buffer.address, word], shared_bytes)
    gpu.read(buffer.address, data)
    return data
