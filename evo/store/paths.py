"""Checks what a program passes where a path belongs."""

import errno
import numbers
import os
import reprlib
from pathlib import Path

from evo.config.tree import as_path
from games.core.errors import InputError


def checked_path(value: object, name: str, wanted: str = "a path") -> Path:
    """Return an argument as a path.

    Args:
        value: Text, a path object, or a number, which names a file as it does in a command.
        name: What the error calls the argument.
        wanted: What the error says that it must be.

    Returns:
        The path, which need not exist.

    Raises:
        InputError: If it is anything else, or no file can have that name.
    """
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number or isinstance(value, str | os.PathLike)):
        found = "None" if value is None else f"an object of type {type(value).__name__}"
        raise InputError(f"{name} must be {wanted}, and got {found}.")
    path = as_path(value)
    try:
        path.stat()
    except ValueError as error:
        raise InputError(f"{name}={reprlib.repr(str(path))} is no path: {error}.") from None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.EACCES):
            shown = reprlib.repr(str(path))
            raise InputError(f"{name}={shown} cannot be used: {error.strerror}.") from None
    return path
