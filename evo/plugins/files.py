"""Loads a user's own code from `file.py:name`."""

import ast
import functools
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evo.plugins.importer import Source, run_source
from games.core.errors import InputError, suggest
from games.jit.hashing import OWN_PACKAGES, ROOT, digest, is_own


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
            defined
            for defined, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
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


def is_installed(definition: Any) -> bool:
    """Return whether a function or a class comes from Python, this project or a library."""
    module = getattr(definition, "__module__", "builtins")  # A C extension's type may name none.
    package = str(module).partition(".")[0]
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    in_library = "-packages" in file and package != "__main__"
    return in_library or is_own(definition) or package in sys.stdlib_module_names


def is_own_file(file: str | Path) -> bool:
    """Return whether a file is part of this project."""
    return any(Path(file).is_relative_to(ROOT / package) for package in OWN_PACKAGES)


def is_users_file(file: str) -> bool:
    """Return whether a file is neither this project's, nor Python's, nor an installed library's."""
    is_python = file.startswith(("<frozen", "<string>", str(Path(ast.__file__).parent)))
    return not (is_python or "-packages" in file or is_own_file(file))


def sources_of_import(name: str, root: Path) -> list[str]:
    """Return the texts of the files below `root` that `import name` would run."""
    found: dict[Path, str] = {}
    for file in _files_of(name, root, root):
        if file not in found:
            _local_sources(file, root, found)
    return list(found.values())


def _local_sources(path: Path, root: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Add the text of `path` to `found`, and that of every file below `root` that it imports."""
    found[path] = importlib.util.decode_source(path.read_bytes())
    for node in ast.walk(ast.parse(found[path], path.name)):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level = getattr(node, "level", 0)
        package = getattr(node, "module", None) or ""
        folder = path.parents[level - 1] if level else root
        for alias in node.names:
            for file in _files_of(f"{package}.{alias.name}", folder, root):
                if file not in found:
                    _local_sources(file, root, found)
    return found


def _files_of(dotted_name: str, folder: Path, root: Path) -> Iterator[Path]:
    """Yield the user's file below `root` for each part of a name, which starts in `folder`."""
    for part in filter(None, dotted_name.split(".")):
        folder /= part
        for file in (folder.with_name(f"{part}.py"), folder / "__init__.py"):
            if file.is_relative_to(root) and not is_own_file(file) and file.is_file():
                yield file
