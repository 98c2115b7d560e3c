"""Loads the functions that a config gives as an algorithm's operators."""

from typing import Any

from evo.algorithms.own_operators import OPERATORS
from evo.config.tree import Tree
from evo.plugins.fingerprint import describe_object, load_code
from evo.plugins.named import NamedFunction, names_code
from games.core.errors import InputError
from games.core.settings import Configurable, takes_function


def with_operators(kind: type[Configurable], given: Tree) -> Tree:
    """Return an algorithm's settings, with a NamedFunction for each operator that is the user's.

    This runs the files that they name. So a saved config must first have passed `named_operators`.
    """
    settings = kind.respelled(given, "algo.")
    fields = kind.setting_fields()
    for name in OPERATORS:
        if name in fields and takes_function(kind, name):
            value = settings.get(name, fields[name].default)
            if callable(value) or names_code(value):
                settings[name] = load_function(f"algo.{name}", value)
    return settings


def named_operators(tree: Tree) -> dict[str, str]:
    """Return each dotted key of a config that names an operator's code, with its value."""
    return {
        f"algo.{name.lower()}": str(value)
        for name, value in tree.get("algo", {}).items()
        if name.lower() in OPERATORS and (callable(value) or names_code(value))
    }


def key_of_source(name: str) -> str:
    """Return the dotted key that an entry of a config's `sources` is the hash for."""
    if name.endswith("_opponent"):
        return name.replace("_", ".")
    return f"algo.{name}" if name in OPERATORS else name


def load_function(key: str, value: Any) -> NamedFunction:
    """Return the function that a key is given, or that it names as FILE.py:NAME."""
    if callable(value):
        return NamedFunction(value, *describe_object(value))
    text = str(value).strip()
    try:
        function, source_hash = load_code(text)
    except InputError as error:
        raise InputError(f"{key}={text}: {error}") from error.__cause__
    if not callable(function):
        raise InputError(f"{key}={text} is not a function.")
    return NamedFunction(function, text, source_hash)
