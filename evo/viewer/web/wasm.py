"""Gets the WebAssembly module of a game's rules or a policy: from the cache, or by compiling."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from evo.plugins.parcel import pack
from evo.policies.base import Player
from evo.viewer.web.entry_points import EntryPoint
from games.core.contract import Game
from games.core.errors import InputError
from games.jit.cache_files import read_cached, write_cached
from games.jit.hashing import ROOT, digest
from games.jit.kernel_hash import kernel_hash

_RECIPE = ("compiler.py", "fused.py")


def module_of(owner: Game | Player, entry_point: EntryPoint) -> bytes:
    """Return the module for the entry point of `owner`. Raise InputError if there can be none."""
    name = _cached_name(entry_point)
    if name is None:
        return _compile(owner)
    with contextlib.suppress(OSError):
        return read_cached(name)
    module = _compile(owner)
    write_cached(name, module)
    return module


def _cached_name(entry_point: EntryPoint) -> str | None:
    """Return the name of its file, beside the machine code. None if it must not be kept."""
    import numba

    from games.jit.cache import describe_type, users_overloads_exist

    code = kernel_hash(entry_point.dispatch)
    if code is None or users_overloads_exist():
        return None
    kinds = [describe_type(numba.typeof(value)) for value in entry_point.arguments.values()]
    recipe = [Path(__file__).with_name(name).read_text("utf-8") for name in _RECIPE]
    return f"{digest(f'{code} {kinds} {recipe} {numba.__version__}', 32)}.wasm"


def _compile(owner: Game | Player) -> bytes:
    search_path = os.pathsep.join([str(ROOT), *sys.path])
    settings = {"NUMBA_OPT": "0", "NUMBA_BOUNDSCHECK": "0", "PYTHONPATH": search_path}
    settings["NUMBA_CPU_FEATURES"] = ""  # So no kernel is shaped for this processor's registers.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "module.wasm")
        ended = subprocess.run(
            [sys.executable, "-m", "evo.viewer.web.compiler", file],
            input=pack(owner),
            capture_output=True,
            env=os.environ | settings,
            check=False,
        )
        if ended.returncode:
            last_lines = ended.stderr.decode(errors="replace").strip().splitlines()[-1:]
            raise InputError("".join(last_lines) or "its compiler was stopped")
        return file.read_bytes()
