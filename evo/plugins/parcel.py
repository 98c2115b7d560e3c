"""Packs an object with the user's code that it needs, for a worker that shares no disk with us.

A plug-in file travels as text, with the files beside it that it imports. A class from a notebook,
a script or a module that is not installed travels by value.
"""

import io
import pickle
import sys
import threading
import types
from typing import Any

import cloudpickle

from evo.plugins.files import is_users_file
from evo.plugins.importer import Source, run_source, source_of
from games.core.errors import InputError

_lock = threading.Lock()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that takes note of the user's modules which it meets."""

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
        """Collect a plug-in's source, or have another module of the user's pickled by value."""
        if module is None:
            return
        file = getattr(module, "__file__", None) or ""
        if source := source_of(module.__name__):
            self.sources.add(source)
        elif file.endswith(".py") and is_users_file(file):
            if module.__name__ in cloudpickle.list_registry_pickle_by_value():
                return
            cloudpickle.register_pickle_by_value(module)
            self.by_value.append(module)


def pack(item: object) -> bytes:
    """Pickle `item` with the user's code that it needs. Raise InputError if that fails."""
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
    """Run the plug-ins in a parcel from `pack`, and return a copy of the item that was packed."""
    sources, pickled = pickle.loads(parcel)
    for source in sources:
        run_source(source)
    return pickle.loads(pickled)
