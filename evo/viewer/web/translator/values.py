"""Writes Python values as JavaScript."""

import itertools
import json
import math
from collections.abc import Iterator, MappingView
from typing import Any

import numpy as np

from evo.viewer.web.files import Files, bytes_of
from evo.viewer.web.layout import describe_type
from games.core.contract import Array

_MOST_ITEMS = 100_000
_MOST_INLINE_BYTES = 1024  # A larger array gets a file.


class OpaqueError(Exception):
    """A value has no form in JavaScript, as a game or a module has none."""


class Values:
    """Collects the constants of one program, and the files that hold its arrays."""

    def __init__(self, files: Files) -> None:
        self.constants: dict[str, str] = {}
        """The name of each, by the code that makes it."""
        self.file_names: set[str] = set()
        self.field_names: set[str] = set()
        """The fields of all records and named tuples that the program can meet."""
        self._files = files
        self._changeable: list[Any] = []

    def shared(self, value: Any) -> str:
        """Return code that gives the same object each time that it runs."""
        code = self.fresh(value)
        if not code.startswith(("py.", "[")):
            return code
        # Two that are equal now may be changed apart, so each object gets a constant of its own.
        if not any(value is other for other in self._changeable):
            self._changeable.append(value)
        number = next(place for place, other in enumerate(self._changeable) if value is other)
        return self._constant(f"/* {number} */ {code}")

    def fresh(self, value: Any) -> str:
        """Return code that gives an object which may be changed. Raise OpaqueError if none can."""
        if isinstance(value, np.void):
            return f"py.record({self._type(value.dtype)}, {self._fields(value)})"
        if isinstance(value, np.ndarray):
            return f"py.array({self._type(value.dtype)}, {list(value.shape)}, {self._file(value)})"
        if isinstance(value, np.generic):
            return self.fresh(value.item())
        if value is None or isinstance(value, bool | str):
            return json.dumps(value)
        if isinstance(value, int):
            return f"({int(value)}n)" if value < 0 else f"{int(value)}n"
        if isinstance(value, float):
            return f"({json.dumps(value)})" if math.copysign(1, value) < 0 else json.dumps(value)
        code = self._collection(value)
        return self._constant(code) if _never_changes(value) else code

    def can_send(self, value: Any) -> bool:
        """Return whether a value has a form in JavaScript."""
        try:
            Values(self._files).fresh(value)
        except OpaqueError:
            return False
        return True

    def named_tuple(self, kind: Any) -> str:
        """Return the name of the constant that describes a class of named tuples."""
        self.field_names.update(kind._fields)
        defaults = [
            f"{json.dumps(name)}: {self.shared(value)}"
            for name, value in kind._field_defaults.items()
        ]
        heading = f"name: {json.dumps(kind.__name__)}, fields: {json.dumps(kind._fields)}"
        return self._constant(f"{{ {heading}, defaults: {{ {', '.join(defaults)} }} }}")

    def meet(self, kind: np.dtype[Any]) -> None:
        """Note the fields of a record that the program will be given."""
        for name in kind.names or ():
            self.field_names.add(name)
            self.meet(kind[name].base)

    def _collection(self, value: Any) -> str:
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return f"py.named({self.named_tuple(type(value))}, {self._items(value)})"
        if type(value) in (tuple, range):
            return f"py.tuple({self._items(value)})"
        if type(value) is list or isinstance(value, MappingView):
            return self._items(value)
        if type(value) is dict:
            return f"py.dict({self._items(value.items())})"
        if type(value) in (set, frozenset):
            return f"py.set({self._items(value)})"
        if isinstance(value, Iterator):
            return f"py.iterator({self._items(value)})"
        raise OpaqueError

    def _items(self, values: Any) -> str:
        items = list(itertools.islice(values, _MOST_ITEMS + 1))
        if len(items) > _MOST_ITEMS:
            raise OpaqueError
        return f"[{', '.join(map(self.fresh, items))}]"

    def _fields(self, record: np.void) -> str:
        """Return each field's file. Records that differ in one number then share the rest."""
        pieces = []
        for name, (kind, offset, *_) in (record.dtype.fields or {}).items():
            field = np.asarray(record[name], kind.base)
            if bytes_of(field).strip(b"\0"):
                pieces.append(f"[{offset}, {self._file(field)}]")
        return f"[{', '.join(pieces)}]"

    def _file(self, numbers: Array) -> str:
        if numbers.nbytes <= _MOST_INLINE_BYTES:
            return f'py.bytes("{bytes_of(numbers).hex()}")'
        name = self._files.add_numbers(numbers)
        self.file_names.add(name)
        return f'files["{name}"]'

    def _type(self, kind: np.dtype[Any]) -> str:
        if kind.names is None and kind.kind not in "biuf":
            raise OpaqueError
        self.meet(kind)
        return self._constant(json.dumps(describe_type(kind)))

    def _constant(self, code: str) -> str:
        return self.constants.setdefault(code, f"c{len(self.constants)}")


def _never_changes(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_never_changes, value))
    return value is None or isinstance(value, int | float | str | range | np.number)
