"""Runs a plug-in from the text of its files, as a package of its own.

Its `import rules` becomes `import evo_plugin_….rules`. So two plug-ins may each have a `rules.py`,
an edited file is a new module, and a worker needs no copy on its disk.
"""

import builtins
import importlib
import sys
import types
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NamedTuple

from games.jit.hashing import digest


class Source(NamedTuple):
    """A file and the files beside it that it imports, as they were read."""

    folder: Path
    texts: tuple[tuple[str, str], ...]
    """Each file's path below `folder`, and its text. The named file comes first."""

    @property
    def hash(self) -> str:
        """A hash of the texts. It stays the same when the files move."""
        return digest("\0".join(text for _, text in self.texts))


_packages: dict[str, Source] = {}


def run_source(source: Source) -> types.ModuleType:
    """Return the module of the source's first file. It runs only the first time."""
    package = f"evo_plugin_{digest(repr(source))}"
    _packages[package] = source
    if _Importer not in sys.meta_path:
        sys.meta_path.insert(0, _Importer)
    first_file, _ = source.texts[0]
    return importlib.import_module(f"{package}.{_module_name(first_file)}")


def source_of(module: str) -> Source | None:
    """Return the plug-in that a module is part of, or None if it is part of none."""
    return _packages.get(module.partition(".")[0])


def text_of(module: str) -> str | None:
    """Return the text that a plug-in's module was run from, or None for any other module."""
    spec = getattr(sys.modules.get(module), "__spec__", None)
    return spec.loader_state if spec and source_of(module) else None


def _module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace(".", "_").replace("/", ".")


class _Importer:
    """Finds and loads plug-ins' modules. `importlib` calls its three methods."""

    @classmethod
    def find_spec(cls, name: str, *_: Any) -> ModuleSpec | None:
        """Describe a plug-in's module or package. Return None for any other name."""
        source = source_of(name)
        if source is None:
            return None
        inner_name = name.partition(".")[2]
        files = {_module_name(file): (file, text) for file, text in source.texts}
        file, text = files.get(inner_name, ("", ""))
        has_parts = not inner_name or any(other.startswith(f"{inner_name}.") for other in files)
        if not (file or has_parts):
            return None
        is_package = has_parts or file.endswith("/__init__.py")
        spec = ModuleSpec(name, cls, loader_state=text, is_package=is_package)  # type: ignore[arg-type]
        spec.origin = str(source.folder / file)
        spec.has_location = bool(file)
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Leave it to `importlib` to make an ordinary module."""

    @staticmethod
    def exec_module(module: Any) -> None:
        """Run a module's text, with its imports of the files beside it led into its package."""
        package = module.__name__.partition(".")[0]
        siblings = {_module_name(file).partition(".")[0] for file, _ in _packages[package].texts}
        siblings -= {"evo", "games"}

        def import_(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            top = name.partition(".")[0]
            if level or top not in siblings:
                return __import__(name, globals, locals, fromlist, level)
            found = __import__(f"{package}.{name}", globals, locals, fromlist)
            return found if fromlist else sys.modules[f"{package}.{top}"]

        module.__builtins__ = vars(builtins) | {"__import__": import_}
        code = compile(module.__spec__.loader_state, module.__spec__.origin, "exec")
        exec(code, vars(module))
