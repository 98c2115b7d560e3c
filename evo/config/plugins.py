"""Loads a user's own code from `file.py:name`, and fingerprints it so that edits are noticed."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import inspect
import re
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from games.errors import InputError, suggest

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
    path = Path(file).expanduser().resolve()
    try:
        sources = _local_sources(path, {})
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python: {error}.") from None
    digest = _hash("\0".join(sources.values()))
    module = _run(path, sources[path], digest)
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{file} does not define {name}. {suggest(name, own)}")
    return getattr(module, name), digest


def describe_function(function: Callable[..., Any]) -> tuple[str, str]:
    """Return a name and a hash for a function that was passed as an object."""
    name = getattr(function, "__name__", type(function).__name__)
    return IN_PYTHON + name, _hash(_fingerprint(function, set()))


def _fingerprint(value: Any, seen: set[int]) -> str:
    """Describe a function by its code, and by the constants and local functions that it uses."""
    if isinstance(value, int | float | str | bytes | None):
        return repr(value)
    if isinstance(value, tuple):
        return str([_fingerprint(item, seen) for item in value])
    if isinstance(value, types.CodeType):
        return _fingerprint((value.co_code, value.co_names, value.co_consts), seen)
    if isinstance(value, functools.partial):
        return _fingerprint((value.func, value.args, tuple(value.keywords.items())), seen)
    if isinstance(value, types.FunctionType) and id(value) not in seen:
        seen.add(id(value))
        used = inspect.getclosurevars(value)
        names = tuple(sorted({**used.globals, **used.nonlocals}.items()))
        defaults = (value.__defaults__, tuple((value.__kwdefaults__ or {}).items()))
        return _fingerprint((value.__code__, names, defaults), seen)
    call = vars(type(value)).get("__call__")
    if isinstance(call, types.FunctionType) and id(call) not in seen:
        return _fingerprint((call, tuple(getattr(value, "__dict__", {}).items())), seen)
    return type(value).__name__


def _local_sources(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Add the text of `path` to `found`, and that of the files beside it that it imports."""
    found[path] = importlib.util.decode_source(path.read_bytes())
    for node in ast.walk(ast.parse(found[path], path.name)):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
        for sibling in (path.with_name(f"{module}.py") for module in modules):
            if sibling not in found and sibling.is_file():
                _local_sources(sibling, found)
    return found


@functools.cache
def _run(path: Path, source: str, digest: str) -> types.ModuleType:
    module = types.ModuleType(f"evo_plugin_{digest}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with contextlib.ExitStack() as stack:
        sys.path.append(str(path.parent))
        stack.callback(sys.path.remove, str(path.parent))
        exec(compile(source, path, "exec"), vars(module))
    return module


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
