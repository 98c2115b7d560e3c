"""The program that compiles a kernel to PTX. `program.ptx_of` runs it."""

from llvmlite import binding

from evo.backends.gpu import OLDEST_ARCHITECTURE
from evo.plugins.parcel import unpack
from evo.rollout.gpu import library, warp
from evo.rollout.gpu.program import INEXACT, Source
from evo.rollout.gpu.signature import ENTRY
from games.jit import targets
from games.jit.errors import UnportableError

_TRIPLE = "nvptx64-nvidia-cuda"
_FEATURES = "+ptx70"  # Every driver since 2020 reads this version of PTX.
_MOST_UNROLLED = 600  # In instructions. So an observer's loop is written out, into registers.


def compile_source(source: Source) -> str:
    """Return the PTX. Its first line lists what may round otherwise than on a CPU."""
    machine = targets.target_machine(
        _TRIPLE, cpu=f"sm_{OLDEST_ARCHITECTURE}", features=_FEATURES, opt=3
    )
    binding.set_option("evo", f"-unroll-threshold={_MOST_UNROLLED}")
    code, name = targets.llvm_code(source.kernel, source.signature.arguments.values())
    codes, inexact = library.completed(code)
    codes = [source.signature.entry_point(name), warp.CODE, *codes]
    module = targets.optimised(codes, ENTRY, machine, level=3)
    try:
        targets.require_complete(module, library.FROM_DRIVER)
    except UnportableError as error:
        raise _blamed(error, source) from None
    return f"{INEXACT}{' '.join(inexact)}\n{machine.emit_assembly(module)}"


def _blamed(error: UnportableError, source: Source) -> UnportableError:
    """Return an error with the names of the user's kernels that have its cause in them."""
    names = [
        f"`{name}`"
        for name, kernel in source.users_kernels.items()
        for compiled in kernel.dispatcher(for_python=False).overloads.values()
        if error.symbol in compiled.library.get_llvm_str()
    ]
    return UnportableError(f"in {', '.join(dict.fromkeys(names))}, {error}") if names else error


def _compile_parcel(parcel: bytes) -> bytes:
    return compile_source(unpack(parcel)()).encode()


if __name__ == "__main__":
    targets.serve(_compile_parcel)
