"""Packs an object with the user's code that it needs, for a worker that shares no disk with us.

A plug-in file travels as text, with the files beside it that it imports. A class from a notebook,
a script or a module that is not installed travels by value.
"""

import atexit
import functools
import io
import pickle
import shutil
import sys
import tempfile
import threading
import types
from pathlib import Path
from typing import Any

import cloudpickle

from evo.plugins.files import LOADED, Source, is_users_file, run_source
from games.errors import InputError

ORIGINS: dict[str, str] = {}
"""On a worker, where each file that it has unpacked lies for the user."""

_lock = threading.Lock()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: set[Source] = set()
        self.by_value: list[types.ModuleType] = []

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, type | types.FunctionType | types.ModuleType):
            name = item.__name__ if isinstance(item, types.ModuleType) else item.__module__
            self._note(sys.modules.get(name))
        return super().reducer_override(item)

    def _note(self, module: types.ModuleType | None) -> None:
        file = getattr(module, "__file__", None) or ""
        if module is None or not file.endswith(".py") or not is_users_file(file):
            return
        if module.__name__ in LOADED:
            self.sources.add(LOADED[module.__name__])
        elif module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.by_value.append(module)


def pack(item: object) -> bytes:
    """Return what `unpack` makes a copy of `item` from."""
    file = io.BytesIO()
    with _lock:
        packer = _Packer(file)
        try:
            packer.dump(item)
        except (TypeError, pickle.PickleError) as error:
            raise InputError(
                f"Your code cannot be sent to Ray workers: {error}. Make such objects in `tables` "
                "or `reset`, or use backend=local."
            ) from None
        finally:
            for module in packer.by_value:
                cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps((sorted(packer.sources), file.getvalue()))


def unpack(parcel: bytes) -> Any:
    sources, pickled = pickle.loads(parcel)
    for source in sources:
        _install(source)
    return pickle.loads(pickled)


@functools.cache
def _install(source: Source) -> None:
    folder = Path(tempfile.mkdtemp(prefix="evo-plugin"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name, text in source.texts:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
        ORIGINS[str(folder / name)] = str(source.folder / name)
        sys.modules.pop(name.removesuffix(".py").removesuffix("/__init__").replace("/", "."), None)
    run_source(source._replace(folder=folder))
