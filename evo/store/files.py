"""Atomic writing, and the archive that genomes and checkpoints are both kept in."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from evo.config.tree import Tree, read_text
from evo.version import __version__
from games.contract import Array
from games.errors import InputError

FORMAT = 1
"""The version of every saved file. Raise it, and add a migration, when a meaning changes."""

PARTIAL_FILES = ".*.partial"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(PARTIAL_FILES.replace("*", secrets.token_hex(6)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def require_writable(path: Path) -> None:
    """Refuse now, before the work is done, a path at which no file could be written."""
    try:
        nearest = next((folder for folder in path.absolute().parents if folder.exists()), path)
        if path.is_dir() or not nearest.is_dir():
            problem = "it is a folder" if path.is_dir() else f"{nearest} is a file"
        elif not os.access(nearest, os.W_OK):
            problem = f"{nearest} is read-only"
        else:
            return
    except OSError as error:
        problem = str(error.strerror)
    raise InputError(f"{path} cannot be written: {problem}. Choose another out.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def stamp(kind: str, content: Tree) -> Tree:
    """Return `content` under the keys that say what sort of file it is."""
    return {"kind": kind, "format": FORMAT, "evo": __version__, **content}


def check_stamp(path: Path, content: Any, *kinds: str) -> Tree:
    """Return `content` if it is one of `kinds`, in a format that this version reads."""
    found = content.get("kind") if isinstance(content, dict) else None
    if found not in kinds:
        what = f"a {found} file" if isinstance(found, str) else "not a file of this project"
        raise InputError(f"{path} is {what}. A {kinds[0]} file is needed.")
    if content.get("format") not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {content.get('format')}, and this version reads up to {FORMAT}. "
            "Upgrade evo-games."
        )
    return dict(content)


def write_json(path: Path, content: Tree) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path, *kinds: str) -> Tree:
    with damage_reported(path):
        return check_stamp(path, json.loads(read_text(path)), *kinds)


def write_archive(path: Path, meta: Tree, arrays: Mapping[str, Array]) -> None:
    """Write an .npz file, with `meta` as JSON text. Equal content gives equal bytes."""
    content: dict[str, Any] = {**arrays, "meta": np.array(json.dumps(meta, allow_nan=False))}
    with replacing(path) as file:
        np.savez(file, **content)


def read_archive(path: Path, kind: str, with_arrays: bool = True) -> tuple[Tree, dict[str, Array]]:
    """Return the meta and the arrays of an .npz file."""
    with damage_reported(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError(f"{path} is not a {kind} file: it is empty, or no .npz archive.")
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            meta = json.loads(str(archive["meta"])) if "meta" in archive else None
            meta = check_stamp(path, meta, kind)
            return meta, {name: archive[name] for name in archive if with_arrays and name != "meta"}


@contextlib.contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a file into an error that names it."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise type(error)(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except Exception as error:  # Zip, zlib, JSON and numpy each have their own.
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} is damaged: {reason}. Restore it from a copy.") from None
