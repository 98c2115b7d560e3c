"""Keeps the genomes that a finished run has reported, when that run is resumed.

A run's last generation gets a closing validation, which a longer run does not have. So the longer
run may never meet that champion, and `champions/` holds only those that it does meet.
"""

import contextlib
import functools
import itertools
import json
from pathlib import Path
from typing import NamedTuple

from evo.policies.base import Individual, Player
from evo.store import files
from evo.store.policy import BEST, KIND, split_stored
from evo.store.run_folder import RunFolder
from games.core.errors import InputError


class Reported(NamedTuple):
    """A champion in `reported/`."""

    path: Path
    generation: int
    individual: Individual


def draft_copies(
    folder: RunFolder, generations: int, drafts: files.Drafts, with_test: bool = False
) -> list[Path]:
    """Draft copies of the champion and the front that a run of so many generations has reported.

    Return where they belong. There are none unless the run has come to its test. `with_test` adds
    the champion's test result as a file of its own.
    """
    champion = _reported_file(folder)
    if champion is None:
        return []
    contents = {Path(BEST): champion.read_bytes()}
    if with_test:
        test = files.read_archive(champion, KIND, with_arrays=False)[0].get("test", {})
        contents[Path("test.json")] = f"{json.dumps(test, indent=2)}\n".encode()
    if members := folder.members():
        front = [path for path in (folder.front_table, *members) if path.is_file()]
        contents |= {path.relative_to(folder.path): path.read_bytes() for path in front}
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    places = (folder.reported / f"{generations:06}{ending}" for ending in endings)
    place = next(one for one in places if not _differs(one, contents))
    for name, content in contents.items():
        drafts.write(place / name, functools.partial(files.write_bytes, data=content))
    return [place / name for name in contents]


def reported_champions(folder: RunFolder, player: Player) -> list[Reported]:
    """Return the champions that a run reported before its resumes, oldest first."""
    found = []
    for path in sorted(folder.reported.glob(f"*/{BEST}")):
        with contextlib.suppress(InputError), files.damage_reported(path):  # It cannot play.
            meta, arrays = files.read_archive(path, KIND)
            found.append(Reported(path, meta["generation"], split_stored(arrays["genome"], player)))
    return found


def _reported_file(folder: RunFolder) -> Path | None:
    """Return the file of the reported champion: `best.npz`, or its copy if that is damaged."""
    for path in (folder.best, *reversed(folder.champions().values())):
        with contextlib.suppress(InputError):
            meta, _ = files.read_archive(path, KIND)
            is_tested = "score" in meta.get("test", {})
            return path if is_tested or folder.summary.exists() else None
    return None


def _differs(place: Path, contents: dict[Path, bytes]) -> bool:
    """Return whether copying these files to a folder would replace others."""
    there = {name: place / name for name in contents if (place / name).exists()}
    return any(path.read_bytes() != contents[name] for name, path in there.items())
