"""Optional dependencies."""

from importlib.util import find_spec

from games.errors import InputError


def require_extra(extra: str, module: str, cause: str) -> None:
    """Refuse `cause` if the library of an optional extra is missing."""
    if find_spec(module) is None:
        raise InputError(f'{cause} needs {module}. In the checkout, run: pip install ".[{extra}]"')
