"""Short hashes, for names and for noticing edits."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

OWN_PACKAGES = ("evo", "games")
ROOT = Path(__file__).resolve().parents[2]


def digest(data: str | bytes, length: int = 16) -> str:
    """Return the first `length` hexadecimal digits of a SHA-256."""
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:length]


@functools.cache
def own_sources() -> str:
    """Return a hash of all the Python files of this project, wherever it is installed."""
    files = [path for name in OWN_PACKAGES for path in sorted((ROOT / name).rglob("*.py"))]
    return _hash_of_files(files)


@functools.cache
def sources_beside(module: str) -> str:
    """Return a hash of the Python files in the folder of one of this project's modules."""
    folder = ROOT.joinpath(*module.split(".")).parent
    return _hash_of_files(sorted(folder.glob("*.py")))


def is_own(definition: object) -> bool:
    """Return whether a class or a function is part of this project."""
    return str(getattr(definition, "__module__", "")).partition(".")[0] in OWN_PACKAGES


def _hash_of_files(files: Iterable[Path]) -> str:
    return digest("\0".join(path.read_text("utf-8") for path in files))
