"""Loads a user's own code from `file.py:name`."""

import ast
import functools
import importlib.util
import sys
import traceback
from pathlib import Path
from typing import Any

from evo.plugins.importer import Source, run_source
from games.errors import InputError, suggest
from games.hashing import OWN_PACKAGES, ROOT, digest


def load_plugin(reference: str) -> tuple[Any, str]:
    """Run the file of `file.py:name`. Return the object, and the hash of its source."""
    file, colon, name = reference.rpartition(":")
    if not colon or not name.isidentifier() or not file.endswith(".py"):
        raise InputError("Name the file and what to take from it, as in file.py:name.")
    try:
        path = Path(file).expanduser().resolve()
        found = _local_sources(path, path.parent, {})
    except (OSError, RuntimeError) as error:
        raise InputError(f"{file} cannot be read: {getattr(error, 'strerror', error)}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python: {error}.") from None
    texts = tuple((one.relative_to(path.parent).as_posix(), text) for one, text in found.items())
    source = Source(path.parent, texts)
    try:
        module = run_source(source)
    except Exception as error:
        raise InputError(describe_failure(error)) from error
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{file} does not define {name}. {suggest(name, own)}")
    return getattr(module, name), source.hash


@functools.cache
def module_hash(name: str) -> str | None:
    """Return the hash of an imported module's sources, if it is the user's own."""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if not file.endswith(".py") or not is_users_file(file):
        return None
    root = Path(file).parents[name.count(".") + file.endswith("__init__.py")]
    return digest("\0".join(_local_sources(Path(file), root, {}).values()))


def describe_failure(error: Exception) -> str:
    """Say in one line what went wrong in a user's code, and where."""
    frames = traceback.extract_tb(error.__traceback__)
    place = next((f for f in reversed(frames) if is_users_file(f.filename)), frames[-1])
    return f"{Path(place.filename).name}, line {place.lineno}: {type(error).__name__}: {error}."


def is_own_file(file: str | Path) -> bool:
    return any(Path(file).is_relative_to(ROOT / package) for package in OWN_PACKAGES)


def is_users_file(file: str) -> bool:
    """Whether a file is neither this project's, nor Python's, nor an installed library's."""
    is_python = file.startswith(("<frozen", "<string>", str(Path(ast.__file__).parent)))
    return not (is_python or "-packages" in file or is_own_file(file))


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
                        is_local = file.is_relative_to(root) and not is_own_file(file)
                        if file not in found and is_local and file.is_file():
                            _local_sources(file, root, found)
    return found
