"""Explains a mistake in a user's kernel in a few lines, which start with its file and line."""

import contextlib
import linecache
import re
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from games.errors import InputError, suggest
from games.hashing import OWN_PACKAGES, ROOT, is_own

_PLACE = re.compile(r'File "([^"]+)", line (\d+):|\bat (\S[^\n]*?) \((\d+)\)$', re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_RECORD = re.compile(r"Record\(.*?;\d+;(?:True|False)\)")
_MOST_REASON_LINES = 3
_MOST_REASON_LETTERS = 400


class KernelError(InputError):
    """A user's kernel cannot be compiled, or uses an index that is out of bounds."""


def explained(error: Exception, function: Any, arguments: tuple[Any, ...]) -> KernelError | None:
    """Return a clearer error for one that a compiled `function` raised, if there is one."""
    if _came_from_compiler(error):
        return _compile_error(error, function)
    if isinstance(error, IndexError) and "index is out of bounds" in str(error):
        return None if is_own(function) else _index_error(function, arguments)
    return None


def _came_from_compiler(error: Exception) -> bool:
    """Return whether Numba raised it. Compiled code that runs leaves no frames of Numba's."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("numba.") for frame, _ in frames)


def _compile_error(error: Exception, function: Any) -> KernelError | None:
    text = _COLOUR.sub("", str(error))
    places = [(found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(text)]
    users_places = [(file, line) for file, line in places if _is_users_file(file)]
    if not users_places and is_own(function):
        return None
    code = function.__code__
    file, line = users_places[0] if users_places else (code.co_filename, code.co_firstlineno)
    return KernelError(f"{_place(file, line)}\nNumba cannot compile this. {_reason(error, text)}")


def _reason(error: Exception, text: str) -> str:
    """Return the start of Numba's message, without its banners and with records made short."""
    if isinstance(error, KeyError):  # That is all that Numba says of some misspelt fields.
        return f"A record has no field `{error.args[0]}`."
    field = re.search(r"(?:attribute|Field|setattr: .*\)\.) ?'?(\w+)'?.*", text)
    record = _RECORD.search(text)
    if field and record and "Record(" in field[0]:
        names = re.findall(r"[(,](\w+)\[type=", record[0])
        if field[1] not in names:
            return f"The record has no field `{field[1]}`. {suggest(field[1], names)}"
    head = re.split(r"\n\s*(?:File \"|During:|There are \d+ candidate)", text)[0]
    lines = [line.strip() for line in _RECORD.sub("record", head).splitlines()]
    telling = [line for line in lines if line and not line.startswith("Failed in nopython mode")]
    reason = " ".join(telling[:_MOST_REASON_LINES])[:_MOST_REASON_LETTERS]
    return reason or type(error).__name__


def _index_error(function: Callable[..., Any], arguments: tuple[Any, ...]) -> KernelError:
    """Find the line by running the kernel again as Python, for compiled code does not know it."""
    code = function.__code__
    file, line = code.co_filename, code.co_firstlineno
    problem = f"somewhere in `{function.__name__}`, an index is out of bounds"
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ArithmeticError, TypeError):
        try:
            function(*arguments)
        except KernelError as error:  # It was in a kernel that this one calls.
            return error
        except IndexError as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if frame.filename == file][-1]
            line = last.lineno or line
            problem = str(error)

    message = f"{_place(file, line)}\nIndexError: {problem}."
    has_one_row = any(np.ndim(given) == 2 and len(given) == 1 for given in arguments[3:])
    if has_one_row and "axis 0 with size 1" in problem:
        message += " An observer that writes a row for each move needs `per_move = True`."
    return KernelError(message)


def _place(file: str, line: int) -> str:
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}:\n    {source}" if source else f"{file}, line {line}:"


def _is_users_file(file: str) -> bool:
    path = Path(file).resolve()
    is_ours = any(path.is_relative_to(ROOT / package) for package in OWN_PACKAGES)
    return not is_ours and "numba" not in path.parts and file != "unknown location"
