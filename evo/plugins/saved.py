"""The form that a part's settings have in a saved file."""

from collections.abc import Mapping
from typing import Any

from evo.plugins.named import NamedFunction
from games.core.free_values import saved_free_values


def as_saved(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return checked settings as plain data, which YAML and JSON can hold."""
    saved = dict(settings)
    for key, value in settings.items():
        if isinstance(value, tuple):
            saved[key] = list(value)
        elif isinstance(value, dict):
            saved[key] = saved_free_values(value)
        elif isinstance(value, NamedFunction):
            saved[key] = value.text
    return saved
