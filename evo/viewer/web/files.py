"""The files that a page fetches. Each is named by its content, so equal ones are stored once."""

import gzip
import json
from typing import Any

import numpy as np

from games.core.contract import Array
from games.jit.hashing import digest

FOLDER = "data"
"""Where a page looks for them."""


class Files:
    """A growing set of files. `static/engine/files.js` reads them."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def add_script(self, text: str) -> str:
        """Add a JavaScript module, and return its name."""
        name = f"{digest(text)}.js"
        self.contents[name] = text.encode()
        return name

    def add_bytes(self, data: bytes) -> str:
        """Add a compressed file, and return its name."""
        name = f"{digest(data)}.bin"  # Some hosts would unpack a ".gz", and others would not.
        if name not in self.contents:
            self.contents[name] = gzip.compress(data, compresslevel=6, mtime=0)
        return name

    def add_json(self, content: Any) -> str:
        """Add a compressed file of JSON, and return its name."""
        return self.add_bytes(json.dumps(content, allow_nan=False).encode())

    def add_numbers(self, numbers: Array) -> str:
        """Add an array, and return its name.

        The first bytes of all its items come first, then the second ones, and so on. Those
        compress far better than whole items do. The file's own first byte is the size of an item.
        """
        width = numbers.itemsize if numbers.dtype.names is None else 1
        items = np.frombuffer(bytes_of(numbers), np.uint8).reshape(-1, width)
        return self.add_bytes(bytes([width]) + items.T.tobytes())


def bytes_of(numbers: Array) -> bytes:
    """Return an array's bytes, row by row, with zeros in the gaps between a record's fields.

    Numpy leaves there whatever this process had in its memory, and a site is public.
    """
    content = np.zeros(numbers.nbytes, np.uint8)
    copy_fields(content.view(numbers.dtype).reshape(numbers.shape), numbers)
    return content.tobytes()


def copy_fields(target: Array, source: Array) -> None:
    """Copy an array, but not the gaps in its records."""
    if source.dtype.names is None:
        target[...] = source
    for name in source.dtype.names or ():
        copy_fields(target[name], source[name])
