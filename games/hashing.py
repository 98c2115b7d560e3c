"""Short hashes, for names and for noticing edits."""

import functools
import hashlib
from pathlib import Path

OWN_PACKAGES = ("evo", "games")
ROOT = Path(__file__).resolve().parents[1]


def digest(data: str | bytes, length: int = 16) -> str:
    """Return the first hexadecimal digits of a SHA-256."""
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:length]


@functools.cache
def own_sources() -> str:
    """Return a hash of all the Python files of this project, wherever it is installed."""
    files = [path for name in OWN_PACKAGES for path in sorted((ROOT / name).rglob("*.py"))]
    return digest("\0".join(path.read_text("utf-8") for path in files))


def is_own(definition: object) -> bool:
    """Whether a class or a function is part of this project."""
    return str(getattr(definition, "__module__", "")).partition(".")[0] in OWN_PACKAGES
