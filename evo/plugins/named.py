"""How a config names code that is not ours.

The section of such a part is like any other, with two more keys:

    game: {name: flappy, from: "flappy.py:Flappy", source-hash: 3fa2…, gap: 0.3}
"""

import dataclasses
import inspect
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evo.plugins.fingerprint import IN_PYTHON
from games.core.errors import InputError

# No setting can have either name.
FROM = "from"
HASH = "source-hash"

NAMING_KEYS = ("name", FROM, HASH)
"""The keys of a section that say which class it is for. All others are settings."""

WRAP_MODULE = (
    "For a PyTorch module, give net=evo.TorchNet(module), or name a variable that holds that."
)


class NeedsCodeError(InputError):
    """A saved file needs code that the user has not named."""


@dataclasses.dataclass(frozen=True)
class NamedFunction:
    """A user's function as the value of a setting, with the words that a config has for it."""

    function: Callable[..., Any]
    text: str
    source_hash: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.function)


def names_code(value: object) -> bool:
    """Return whether a config value points to code that is not ours."""
    text = str(value).strip()
    return bool(re.search(r"\.py(:\w*)?$", text)) or text.startswith(IN_PYTHON)


def holds_hash(dotted_key: str) -> bool:
    """Return whether a config key holds the hash of a user's code or file."""
    return dotted_key.startswith("sources.") or dotted_key.endswith(f".{HASH}")


def reference_of(section: Mapping[str, Any]) -> str:
    """Return the words that named a section's code."""
    return str(section.get(FROM, section["name"]))


def _in_file(reference: str) -> str:
    """Return how a command would name an object from Python. What a call returns needs a name."""
    if reference.startswith(IN_PYTHON) and reference.endswith(")"):
        return "FILE.py:NAME"
    return reference.replace(IN_PYTHON, "FILE.py:")


def needs_code(missing: Iterable[tuple[str, str]]) -> NeedsCodeError:
    """Return the error for keys that the user must give again, each with its saved reference."""
    references = dict(missing)
    if any(IN_PYTHON in reference for reference in references.values()):
        objects = [f"{key}={text.removeprefix(IN_PYTHON)}" for key, text in references.items()]
        files = [f"{key}={_in_file(text)}" for key, text in references.items()]
        remedy = (
            f"In Python, pass it again, as {', '.join(objects)}. For a command, put it in a file, "
            f"and add {' '.join(files)}."
        )
    else:
        words = [f"{key}={shlex.quote(text)}" for key, text in references.items()]
        remedy = f"If you trust it, add {' '.join(words)} to the command."
    return NeedsCodeError(f"It needs code from outside this project. {remedy}")
