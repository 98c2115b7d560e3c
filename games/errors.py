"""The error for a user's mistake, and the wording that all such errors share."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """A mistake in a setting or a file. It is a ValueError.

    Args:
        message: Text that names the mistake and gives the remedy. Pass it by position.
    """


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence or two that offer the nearest known word, and list them all."""
    names = list(known)
    if not names:
        return "There are none to choose from."
    nearest = get_close_matches(word.lower(), names, n=1)
    if not nearest and word:
        nearest = [name for name in names if word.lower().startswith(name)]
    guess = f"Did you mean {nearest[0]}? " if nearest else ""
    separator = "; " if any("," in name for name in names) else ", "
    return f"{guess}Choose from: {separator.join(names)}."


def look_up(key: str, name: object, known: Mapping[str, T]) -> T:
    """Return what the setting `key=name` chooses from `known`, in any letter case."""
    try:
        return known[str(name).lower()]
    except KeyError:
        raise InputError(f"{key}={name} is not known. {suggest(str(name), known)}") from None


def require_extra(module: str, cause: str) -> None:
    """Raise InputError if the optional library `module` is missing. `cause` is what needs it."""
    if find_spec(module) is None:
        raise InputError(f"{cause} needs {module}. Run: pip install {module}")
