"""Describes records, and a routine's arguments, so that a page can lay them out in its memory."""

from typing import Any

import numpy as np

from evo.config.tree import Tree
from evo.web.files import Files
from games.contract import Array
from games.errors import InputError


def describe_type(kind: np.dtype[Any]) -> str | Tree:
    """Return a number's type as in "f4", or a record's size and fields."""
    if kind.fields is None:
        if kind.kind not in "biuf" or kind.str[1:] == "f2":
            raise InputError(f"a browser cannot hold values of the type {kind}")
        return kind.str[1:]
    fields = {
        name: {"offset": offset, "type": describe_type(field.base), "shape": field.shape}
        for name, (field, offset, *_) in kind.fields.items()
    }
    return {"size": kind.itemsize, "fields": fields}


def describe_arguments(arguments: dict[str, Any], unfilled: list[str], files: Files) -> Tree:
    """Return the blocks of memory behind some arguments, and the words that a call passes.

    Each word is a number, or a place in a block. Numba passes a record as its address, an array as
    several words, and a tuple item by item. `places` says where each record and array begins, by a
    name such as "head.memory". Records that are named in `unfilled` are left for the page to fill.
    """
    layout = _Layout(unfilled, files)
    for name, value in arguments.items():
        layout.add(name, value)
    return {"blocks": layout.blocks, "words": layout.words, "places": layout.places}


class _Layout:
    def __init__(self, unfilled: list[str], files: Files) -> None:
        self.blocks: list[Tree] = []
        self.words: list[Tree] = []
        self.places: dict[str, Tree] = {}
        self._unfilled = unfilled
        self._files = files
        self._owners: list[Array] = []
        """The array that holds the memory of each block."""

    def add(self, name: str, value: Any) -> None:
        if value is None:
            self.words.append({"number": 0})
        elif isinstance(value, tuple):
            for field, item in zip(
                getattr(value, "_fields", range(len(value))), value, strict=True
            ):
                self.add(f"{name}.{field}", item)
        elif isinstance(value, np.void):
            self._add_record(name, value)
        elif isinstance(value, np.ndarray):
            self._add_array(name, value)
        elif isinstance(value, bool | int | float | np.number | np.bool_):
            self._add_number(np.array(value))
        else:
            raise InputError(f"a browser cannot hold {name}, which is a {type(value).__name__}")

    def _add_number(self, number: Array) -> None:
        if number.dtype.kind in "iu" and number.itemsize == 8:
            self.words.append({"long": str(number)})
        else:
            self.words.append({"number": repr(float(number)).replace("inf", "Infinity")})

    def _add_record(self, name: str, record: np.void) -> None:
        is_filled = name not in self._unfilled
        file = self._files.add_numbers(np.array([record])) if is_filled else None
        self.places[name] = {"block": len(self.blocks), "offset": 0}
        self.words.append(self.places[name])
        self.blocks.append({"size": record.nbytes, "file": file})
        self._owners.append(np.zeros(0))

    def _add_array(self, name: str, array: Array) -> None:
        owner = array  # Views of one array must stay views of one block.
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        if not owner.flags.c_contiguous:
            raise InputError(f"a browser cannot hold {name}, which is not in C order")
        if not any(known is owner for known in self._owners):
            is_empty = not any(owner.tobytes())
            file = None if is_empty else self._files.add_numbers(owner)
            self.blocks.append({"size": owner.nbytes, "file": file})
            self._owners.append(owner)
        block = next(number for number, known in enumerate(self._owners) if known is owner)
        self.places[name] = {"block": block, "offset": array.ctypes.data - owner.ctypes.data}
        no_owner = [{"number": 0}] * 2
        sizes = [{"long": str(size)} for size in (array.size, array.itemsize)]
        steps = [{"long": str(size)} for size in (*array.shape, *array.strides)]
        self.words += [*no_owner, *sizes, self.places[name], *steps]
