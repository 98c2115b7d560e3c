"""Describes records and an entry point's arguments, for a page to lay out in its memory."""

import json
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from evo.config.tree import Tree
from evo.viewer.web.files import Files, copy_fields
from games.core.contract import Array
from games.core.errors import InputError
from games.jit.targets import leaves, owner_of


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

    Each word is a number, or a place in a block. `places` says where each record and array begins,
    by a name such as "policy_state.memory". The page fills the records named in `unfilled`.
    """
    held = [leaf for name, value in arguments.items() for leaf in leaves(name, value)]
    blocks: list[Tree] = []
    places: dict[str, Tree] = {}
    views: dict[int, dict[str, Array]] = {}  # Views of one array must stay views of one block.
    for name, value in held:
        if isinstance(value, np.void):
            file = None if name in unfilled else files.add_numbers(np.array([value]))
            places[name] = {"block": len(blocks), "offset": 0}
            blocks.append({"size": value.nbytes, "file": file})
        elif isinstance(value, np.ndarray):
            views.setdefault(id(owner_of(value)), {})[name] = value
    for group in views.values():
        content, offsets = _shared_block(group)
        places |= {name: {"block": len(blocks), "offset": offsets[name]} for name in group}
        file = files.add_numbers(content) if content.any() else None
        blocks.append({"size": content.nbytes, "file": file})
    words = [word for name, value in held for word in _words(name, value, places.get(name))]
    return {"blocks": blocks, "words": words, "places": places}


def _shared_block(views: dict[str, Array]) -> tuple[Array, dict[str, int]]:
    """Return the bytes that some views of one array span, and where each begins in those."""
    bounds = [byte_bounds(view) for view in views.values()]
    low, high = min(start for start, _ in bounds), max(end for _, end in bounds)
    content = np.zeros(max(high - low, 0), np.uint8)
    offsets = {name: view.ctypes.data - low for name, view in views.items()}
    for name, view in views.items():
        if view.size:
            copy = np.ndarray(view.shape, view.dtype, content, offsets[name], view.strides)
            copy_fields(copy, view)
    return content, offsets


def _words(name: str, value: Any, place: Any) -> list[Tree]:
    if value is None:
        return [{"number": 0}]
    if isinstance(value, np.void):
        return [place]
    if isinstance(value, np.ndarray):
        no_owner = [{"number": 0}] * 2
        sizes = [{"long": str(size)} for size in (value.size, value.itemsize)]
        steps = [{"long": str(size)} for size in (*value.shape, *value.strides)]
        return [*no_owner, *sizes, place, *steps]
    if not isinstance(value, bool | int | float | np.integer | np.floating | np.bool_):
        raise InputError(f"a browser cannot hold {name}, which is a {type(value).__name__}")
    number = np.array(value)
    if number.dtype.kind in "iu" and number.itemsize == 8:
        return [{"long": str(number)}]
    return [{"number": json.dumps(float(number))}]
