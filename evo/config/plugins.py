"""Loads a user's own code from `file.py:name`, and fingerprints it so that edits are noticed."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import inspect
import re
import sys
import traceback
import types
from collections.abc import Callable, Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from evo.config.tree import as_path
from games.errors import InputError, suggest

_OURS = [Path(__file__).resolve().parents[2] / name for name in ("evo", "games")]
IN_PYTHON = "<python>:"
"""Starts the recorded name of a function that was passed as an object."""


def names_code(value: object) -> bool:
    """Whether a config value points to code that is not ours."""
    text = str(value).strip()
    return bool(re.search(r"\.py(:\w*)?$", text)) or text.startswith(IN_PYTHON)


def load_plugin(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and the hash of its source."""
    file, colon, name = reference.rpartition(":")
    if not colon or not name.isidentifier() or not file.endswith(".py"):
        raise InputError("Name the file and what to take from it, as in file.py:function.")
    path = as_path(file).resolve()
    try:
        sources = _local_sources(path, path.parent, {})
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python: {error}.") from None
    digest = _hash("\0".join(sources.values()))
    try:
        module = _run(tuple(sources), sources[path], digest)
    except Exception as error:
        raise InputError(describe_failure(error)) from error
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{file} does not define {name}. {suggest(name, own)}")
    return getattr(module, name), digest


def describe_failure(error: Exception) -> str:
    """Say in one line what went wrong in a user's code, and where."""
    frames = traceback.extract_tb(error.__traceback__)
    place = next(frame for frame in reversed(frames) if not frame.filename.startswith("<frozen"))
    return f"{Path(place.filename).name}, line {place.lineno}: {type(error).__name__}: {error}."


def describe_function(function: Callable[..., Any]) -> tuple[str, str]:
    """Return a name and a hash for a function that was passed as an object."""
    name = getattr(function, "__name__", type(function).__name__)
    return IN_PYTHON + name, _hash(_fingerprint(function, {}))


def _fingerprint(value: Any, seen: dict[int, Any]) -> str:
    """Describe a function by its code, and by the values and the user's own code that it uses."""
    if isinstance(value, Number | str | bytes | None):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if id(value) in seen:
        return "seen"
    parts = _parts(value)
    seen = {**seen, id(value): value}
    described = [_fingerprint(part, seen) for part in parts]
    name = (
        value.__name__
        if inspect.ismodule(value) or inspect.isroutine(value)
        else type(value).__name__
    )
    return f"{name} {sorted(described) if isinstance(value, Set) else described}"


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | Set):
        return list(value)
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, types.FunctionType) and not _is_installed(value):
        used = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        used |= inspect.getclosurevars(value).nonlocals
        return [value.__code__, used, value.__defaults__, value.__kwdefaults__]
    if not inspect.ismodule(value) and not _is_installed(type(value)):
        methods = [item for item in vars(type(value)).values() if inspect.isfunction(item)]
        return [getattr(value, "__dict__", None), methods]
    return (
        [np.asarray(value)]
        if hasattr(type(value), "__array__") and not isinstance(value, np.ndarray)
        else []
    )


def _names(code: types.CodeType) -> list[str]:
    inner = [const for const in code.co_consts if isinstance(const, types.CodeType)]
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]


def _is_installed(definition: Any) -> bool:
    """Whether a function or a class comes from Python itself or from an installed library."""
    package = str(definition.__module__).partition(".")[0]
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    return package in sys.stdlib_module_names or ("-packages" in file and package != "__main__")


def _local_sources(path: Path, root: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Add the text of `path` to `found`, and that of every file below `root` that it imports."""
    found[path] = importlib.util.decode_source(path.read_bytes())
    for node in ast.walk(ast.parse(found[path], path.name)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                folder = path.parents[level - 1] if level else root
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    folder /= part
                    for file in (folder.with_name(f"{part}.py"), folder / "__init__.py"):
                        if (
                            file not in found
                            and file.is_file()
                            and not any(map(file.is_relative_to, _OURS))
                        ):
                            _local_sources(file, root, found)
    return found


@functools.cache
def _run(files: tuple[Path, ...], source: str, digest: str) -> types.ModuleType:
    """Run the first file. The others, which it imports, are read afresh, as they may be edited."""
    path, module = files[0], types.ModuleType(f"evo_plugin_{digest}")
    for name, loaded in list(sys.modules.items()):
        if getattr(loaded, "__dict__", {}).get("__file__") in [str(file) for file in files[1:]]:
            del sys.modules[name]
    for file in files[1:]:  # Python takes bytecode as fresh after an edit within the same second.
        with contextlib.suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
    if files[1:]:
        sys.path[:] = [
            str(path.parent),
            *(entry for entry in sys.path if entry != str(path.parent)),
        ]
    importlib.invalidate_caches()
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(source, path, "exec"), vars(module))
    return module


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
