"""Compile the emulated driver, and the modules that it loads. Both are cached by their hash."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.gpu.instructions import PtxError
from tests.support.gpu.translate import translate

_HERE = Path(__file__).resolve().parent
_FLAGS = ("-shared", "-fPIC", "-fno-plt", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off")
_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_CACHE = _HOME / "evo-games" / "emulated-gpu"


def driver(defaults):
    """Return the path of `libcuda.so.1`, which is alone in its folder."""
    program = "import sys; from tests.support.gpu import build; build.serve(*sys.argv[1:])"
    python = shlex.join([sys.executable, "-S", "-E", "-c", program])
    command = f"cd {shlex.quote(str(_HERE.parents[2]))} && {python}"
    sources = sorted(_HERE.glob("*.c"))
    arguments = [
        *("-O2", "-frounding-math", "-pthread", "-Wl,-soname,libcuda.so.1,-Bsymbolic-functions"),
        "-U_FORTIFY_SOURCE",  # It forbids a longjmp to another stack.
        f"-DTRANSLATOR={json.dumps(command, ensure_ascii=False)}",
        *(f"-DDEFAULT_{name.upper()}={value}" for name, value in defaults.items()),
        *map(str, sources),
        *("-lm", "-ldl"),
    ]
    path = _CACHE / _hash(str(arguments), *sources, *sorted(_HERE.glob("*.h"))) / "libcuda.so.1"
    if not path.exists():
        _compile(path, arguments)
    return path


def serve(driver_path, ptx_path):
    """Print the path of a module's library. The driver runs this in `cuModuleLoadData`."""
    ptx = Path(ptx_path).read_text()
    sources = (_HERE / name for name in ("build.py", "translate.py", "instructions.py", "kernel.h"))
    path = _CACHE / f"{_hash(ptx, *sources)}.so"
    if not path.exists():
        try:
            code = translate(ptx)
        except PtxError as error:
            sys.exit(f"emulated GPU: {error}")
        _compile(path, ["-O0", "-pipe", f"-I{_HERE}", driver_path, "-xc", "-", "-lm"], code)
    print(path, end="")


def _hash(text, *files):
    return hashlib.sha256(text.encode() + b"".join(map(Path.read_bytes, files))).hexdigest()[:24]


def _compile(path, arguments, code=""):
    """Other processes see the whole library or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
        draft = Path(folder, path.name)
        command = ["cc", *_FLAGS, "-Wl,--no-as-needed,--no-undefined", "-o", draft, *arguments]
        subprocess.run(command, input=code.encode(), check=True)
        draft.replace(path)
