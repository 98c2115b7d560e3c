"""The error for a user's mistake, and the wording that all such errors share."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")

MAX_DIGITS = 400

_SHOWN_CHARACTERS = 200
_HUGE_WORD = re.compile(r"\S{1000,}")


def shortened(value: object, most: int = _SHOWN_CHARACTERS) -> str:
    """Return a value as an error shows it, without the end of a long one."""
    if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        return f"(a number of over {MAX_DIGITS} digits)"
    text = str(value)
    return text if len(text) <= most else f"{text[:most]}…"


class InputError(ValueError):
    """A mistake in a setting or a file. It is a ValueError.

    Args:
        message: Text that names the mistake and gives the remedy. Pass it by position.
    """

    def __str__(self) -> str:
        """Return the message, with any huge word in it cut short."""
        return _HUGE_WORD.sub(lambda word: shortened(word[0]), super().__str__())


def loose_spelling(name: str) -> str:
    """Return a form of `name` that all its spellings share.

    Spellings may differ in letter case, in a space for an underscore, or in signs that Python takes
    for the same in a name, such as the micro sign and the Greek mu.
    """
    return unicodedata.normalize("NFKC", name).casefold().replace(" ", "_")


def find_name(word: str, known: Iterable[str]) -> str | None:
    """Find the name that a user means.

    Args:
        word: What the user wrote.
        known: The names to choose from.

    Returns:
        `word` itself if it is known, and otherwise the one name with the same `loose_spelling`.
        None if there is no such name, or more than one.
    """
    names = set(known)
    if word in names:
        return word
    alike = [name for name in names if loose_spelling(name) == loose_spelling(word)]
    return alike[0] if len(alike) == 1 else None


class ConformanceError(InputError):
    """A game, observer, agent or net breaks the contract. The message says how."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence or two that offer the nearest known word, and list them all."""
    names = list(known)
    if not names:
        return "There are none to choose from."
    by_spelling = {loose_spelling(name): name for name in names}
    wanted = loose_spelling(word)
    nearest = get_close_matches(wanted, by_spelling, n=1)
    if not nearest and word:
        nearest = [spelling for spelling in by_spelling if wanted.startswith(spelling)]
    guess = f"Did you mean {by_spelling[nearest[0]]}? " if nearest else ""
    separator = "; " if any("," in name for name in names) else ", "
    return f"{guess}Choose from: {separator.join(names)}."


def look_up(key: str, name: object, known: Mapping[str, T]) -> T:
    """Return what the setting `key=name` chooses from `known`, in any letter case."""
    shown = shortened(name)
    found = find_name(name if isinstance(name, str) else shown, known)
    if found is None:
        raise InputError(f"{key}={shown} is not known. {suggest(shown, known)}")
    return known[found]


def require_extra(module: str, cause: str) -> None:
    """Raise InputError if the optional library `module` is missing. `cause` is what needs it."""
    if find_spec(module) is None:
        raise InputError(f"{cause} needs {module}. Run: pip install {module}")
