"""The values in a setting that is a dict, such as an environment's options.

They have no annotation to be read by. A value from Python stays as it is. Text that a person typed
is read as JSON, if it is that. In a saved file, a value that JSON would alter is text such as
`!python (1, 2)`. Reading that runs no code.
"""

import ast
import json
import logging
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from games.core.errors import MAX_DIGITS, InputError, shortened

MAX_DEPTH = 32
MAX_VALUES = 100_000
LITERAL = "!python "

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_BARE_POINT = re.compile(r"-?(\.[0-9]+|[0-9]+\.)")
_EASILY_MISTAKEN = re.compile(r"yes|no|on|off|[-+]?(\.inf|0x[\da-f]+|\d[\d_:]*\.?\d*)", re.I)


class Typed(str):
    """Text from a command line, or without quotes in a file. The setting says what it means."""


def require_within_limits(key: str, value: object) -> None:
    """Refuse a value that is too deep, holds a huge number, or holds too many values.

    Args:
        key: The setting's name, for the message.
        value: Any value. It may hold itself, which counts as too deep.

    Raises:
        InputError: If it is past a limit.
    """
    for count, item in enumerate(_everything_in(key, value, depth=0)):
        if count > MAX_VALUES:
            raise InputError(f"{key} holds more than {MAX_VALUES:,} values.")
        if isinstance(item, int) and abs(item) >= 10**MAX_DIGITS:
            raise _too_many_digits(key)


def read_free_values(key: str, values: Mapping[Any, Any]) -> dict[str, Any]:
    """Return a copy of a dict setting, with its typed text and its saved literals read.

    Args:
        key: The setting's name, for messages.
        values: What was given or saved.

    Returns:
        The values as the user meant them. Reading them again changes nothing.

    Raises:
        InputError: If a value cannot be read, cannot be saved, or is past a limit.
    """
    require_within_limits(key, values)
    read = {}
    for name, value in values.items():
        if not isinstance(name, str):
            raise InputError(f"{key} has the key {shortened(name)}. Its own keys must be text.")
        read[str(name)] = _read(f"{key}.{name}", value)
    require_within_limits(key, read)
    return read


def saved_free_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a dict setting in a form that YAML and JSON hold without loss.

    Args:
        values: What `read_free_values` returned.

    Returns:
        Plain data, from which `read_free_values` makes the same values again.
    """
    return {
        name: json.loads(json.dumps(value)) if _is_plain(value) else LITERAL + _literal(value)
        for name, value in values.items()
    }


def needs_quotes(text: str) -> bool:
    """Return whether a text would mean something else if it were typed, as `1e-3` would.

    Args:
        text: Any text.

    Returns:
        True if a file must put it in quotes to keep it text.
    """
    try:
        return bool(_meaning_of("", text) != text)
    except InputError:
        return True


def _everything_in(key: str, value: object, depth: int) -> Iterator[object]:
    if depth > MAX_DEPTH:
        raise _too_deep(key)
    yield value
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _everything_in(key, name, depth + 1)
            yield from _everything_in(key, item, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _everything_in(key, item, depth + 1)


def _too_deep(key: str) -> InputError:
    return InputError(f"{shortened(key)} is nested more than {MAX_DEPTH} deep, or holds itself.")


def _too_many_digits(key: str) -> InputError:
    return InputError(f"{key} has a number of more than {MAX_DIGITS} digits.")


def _read(key: str, value: Any) -> Any:
    if isinstance(value, str) and value.startswith(LITERAL):
        return _read_literal(key, value)
    if isinstance(value, Typed):
        return _read_typed(key, value)
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in (list, tuple):
        return type(value)(_read(key, item) for item in value)
    if isinstance(value, Mapping):
        return {
            str(name) if isinstance(name, Typed) else _read(key, name): _read(f"{key}.{name}", item)
            for name, item in value.items()
        }
    if value is None or type(value) in (bool, int, float, str, bytes) or isinstance(value, Path):
        return value
    raise InputError(
        f"{key} holds a value of type {type(value).__name__}, which cannot be saved with a run. "
        "Give numbers, text, bytes, paths, True, False or None, in lists, tuples or dicts."
    )


def _read_typed(key: str, text: str) -> Any:
    value = _meaning_of(key, text)
    require_within_limits(key, value)
    if value == text and _EASILY_MISTAKEN.fullmatch(text):
        logging.getLogger("evo").warning(
            f"{key}={shortened(text)} is passed on as text. "
            "For anything else, write true, false or a plain number."
        )
    return value


def _meaning_of(key: str, text: str) -> Any:
    """Return typed text as JSON reads it, if it is that, and otherwise as text."""

    def whole_number(digits: str) -> int:
        if len(digits.lstrip("-")) > MAX_DIGITS:
            raise _too_many_digits(key)
        return int(digits)

    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _BARE_POINT.fullmatch(text):
        return float(text)
    try:
        # NaN and Infinity stay text.
        return json.loads(text, parse_constant=str, parse_int=whole_number)
    except json.JSONDecodeError:
        return str(text)
    except RecursionError:
        raise _too_deep(key) from None


def _is_plain(value: Any) -> bool:
    """Return whether a value comes back unchanged from JSON."""
    if isinstance(value, list):
        return all(_is_plain(item) for item in value)
    if isinstance(value, dict):
        return all(isinstance(name, str) and _is_plain(item) for name, item in value.items())
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, int | str)


def _literal(value: Any) -> str:
    """Return a value as Python writes it."""
    if isinstance(value, dict):
        pairs = [f"{_literal(name)}: {_literal(item)}" for name, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(_literal(item) for item in value)
        if isinstance(value, list):
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, Path):
        return f"Path({value.as_posix()!r})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def _read_literal(key: str, text: str) -> Any:
    try:
        value = _value_of(ast.parse(text.removeprefix(LITERAL).strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(f"{key}={shortened(text)} is not a plain Python value.") from None
    require_within_limits(key, value)
    return _read(key, value)


def _value_of(node: ast.expr | None) -> Any:
    """Return the value that `_literal` wrote. Raise ValueError for any other expression."""
    match node:
        case None:  # That is the key of a ** in a dict.
            raise ValueError
        case ast.List(elts=items):
            return [_value_of(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_value_of(item) for item in items)
        case ast.Dict(keys=names, values=items):
            pairs = zip(names, items, strict=True)
            return {_value_of(name): _value_of(item) for name, item in pairs}
        case ast.Call(func=ast.Name(id="Path"), args=[ast.Constant(value=str(text))]):
            return Path(text)
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value=str(text))]):
            return float(text)
    return ast.literal_eval(node)
