"""The folder that keeps machine code, and whatever else is slow to work out and safe to lose."""

import contextlib
import os
import secrets
from pathlib import Path

MOST_BYTES = 512 * 2**20
"""Past this size, the files that have gone unused for longest are removed."""


def cache_folder() -> Path:
    """Return the folder that holds the files."""
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or Path.home() / ".cache", "evo-games", "compiled")


def read_cached(name: str) -> bytes:
    """Return the content of a file, and note its use. Raise OSError if there is none."""
    try:
        path = cache_folder() / name
    except RuntimeError as error:  # The user has no home folder.
        raise FileNotFoundError(name) from error
    with contextlib.suppress(OSError):
        os.utime(path)
    return path.read_bytes()


def write_cached(name: str, content: bytes) -> None:
    """Write a file whole, or not at all."""
    with contextlib.suppress(OSError, RuntimeError):
        path = cache_folder() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{secrets.token_hex(4)}")
        partial.write_bytes(content)
        partial.replace(path)
        _remove_least_used(path.parent)


def _remove_least_used(folder: Path) -> None:
    statuses = {path: path.stat() for path in folder.iterdir()}
    kept_bytes = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime, reverse=True):
        kept_bytes += statuses[path].st_size
        if kept_bytes > MOST_BYTES:
            path.unlink(missing_ok=True)
