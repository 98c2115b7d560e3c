"""Finds results in folders, and groups the runs that differ only in their seed."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evo.config.tree import SECTIONS, Tree, flatten, headline
from evo.plugins.named import FROM, HASH
from evo.store.episodes import EPISODES
from evo.store.files import damage_reported, read_json
from evo.store.run_folder import RunFolder
from evo.store.saved_run import EVALUATION_KIND, SavedRun
from evo.store.tables import read_numbers
from games.errors import InputError
from games.hashing import digest

if TYPE_CHECKING:
    import pandas as pd

_NO_EFFECT = ("seed", "backend", "workers", "tensorboard")


@dataclasses.dataclass(frozen=True)
class Group:
    """Runs with the same settings."""

    keys: dict[str, Any]
    """The settings that tell it from the other groups."""
    label: str
    runs: list[SavedRun]

    @property
    def tests(self) -> list[Tree]:
        """The test result of each finished run."""
        return [run.summary["test"] for run in self.runs if run.summary]

    @property
    def caveats(self) -> list[str]:
        return self.runs[0].caveats


@dataclasses.dataclass(frozen=True)
class Reference:
    """An agent that was evaluated, and not trained here."""

    keys: dict[str, Any]
    label: str
    test: Tree
    episodes: "pd.DataFrame"

    @property
    def caveats(self) -> list[str]:
        return list(self.test.get("caveats", []))


@dataclasses.dataclass(frozen=True)
class Results:
    groups: list[Group]
    references: list[Reference]

    @property
    def varied(self) -> str:
        """The one key whose values label the groups, or nothing."""
        keys = {key for group in self.groups for key in group.keys}
        return keys.pop() if len(keys) == 1 else ""

    @property
    def caveats(self) -> list[str]:
        """What a reader of these scores must know."""
        lists = [one.caveats for kind in (self.groups, self.references) for one in kind]
        return list(dict.fromkeys(caveat for caveats in lists for caveat in caveats))


def find_results(paths: Sequence[Path]) -> Results:
    """Read the runs and evaluations in or below each path."""
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name a run, a sweep or an evaluation.")
        found = list(_result_folders(path))
        if not found:
            raise InputError(f"{path} holds no run and no evaluation.")
        folders |= {folder.resolve(): folder for folder in found}
    runs = [SavedRun(path) for path in folders.values() if _is_run(path)]
    return Results(_group(runs), _references([p for p in folders.values() if not _is_run(p)]))


def settings_of(run: SavedRun) -> dict[str, Any]:
    """Return the settings that decide a run, as dotted keys, with its limits as they were asked."""
    with damage_reported(run.path):
        flat = flatten(run.config | (run.summary["limits"] if run.summary else {}))
    return {key: value for key, value in flat.items() if key.partition(".")[0] not in _NO_EFFECT}


def differing(settings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return, for each entry, the settings in which it differs from some other.

    A part's own settings are compared only among entries that use the same part, and the hash of a
    user's file only among those that name the same file.
    """

    def varies(key: str, entry: dict[str, Any]) -> bool:
        section, _, rest = key.partition(".")
        owner = rest if section == "sources" else f"{section}.name" if section in SECTIONS else key
        owner = f"{section}.{FROM}" if rest == HASH else owner
        peers = [
            other for other in settings if owner == key or other.get(owner) == entry.get(owner)
        ]
        return any(other.get(key) != entry.get(key) for other in peers)

    def shown(key: str, value: Any) -> Any:
        """A setting that holds a file is shown by its name, and by a hash if that is not enough."""
        if "\n" not in str(value):
            return value
        namesakes = {str(e.get(key)) for e in settings if headline(e.get(key)) == headline(value)}
        return headline(value) + f" ({digest(value, 6)})" * (len(namesakes) > 1)

    keys = list(dict.fromkeys(key for entry in settings for key in entry))
    return [
        {
            key.removesuffix(".name"): shown(key, entry.get(key))
            for key in keys
            if varies(key, entry) and (key in entry or key.partition(".")[0] not in SECTIONS)
        }
        for entry in settings
    ]


def spelled(keys: dict[str, Any]) -> str:
    """Return settings as `key=value, key=value`."""
    return ", ".join(f"{key}={as_typed(value)}" for key, value in keys.items())


def as_typed(value: Any) -> str:
    """Return a value as it would be written on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    return (
        "null"
        if value is None
        else str(value).lower()
        if isinstance(value, bool)
        else headline(value)
    )


def _result_folders(top: Path) -> Iterator[Path]:
    seen = set()
    for folder, below, _ in os.walk(top, followlinks=True):
        path = Path(folder)
        below[:] = sorted(below) if path.resolve() not in seen else []
        seen.add(path.resolve())
        if _is_run(path) or (RunFolder(path).summary.exists() and (path / EPISODES).exists()):
            yield path


def _is_run(path: Path) -> bool:
    folder = RunFolder(path)
    return folder.config.exists() and (folder.history.exists() or folder.checkpoint.exists())


def _group(runs: list[SavedRun]) -> list[Group]:
    members: dict[str, tuple[dict[str, Any], dict[Any, SavedRun]]] = {}
    for run in sorted(runs, key=lambda run: run.summary is None):
        settings = settings_of(run)
        _, by_seed = members.setdefault(repr(sorted(settings.items())), (settings, {}))
        twin = by_seed.setdefault(run.config.get("seed"), run)
        if twin is not run:
            logging.getLogger("evo").warning(
                f"{run.path} repeats {twin.path}, seed and all. It is left out."
            )
    keys = differing([settings for settings, _ in members.values()])
    for own, (settings, _) in zip(keys, members.values(), strict=True):
        for key in [key.removeprefix("sources.") for key in own if key.startswith("sources.")]:
            own[key] = f"{settings[key]} (version {str(own.pop(f'sources.{key}'))[:6]})"
    is_one_key = len({key for entry in keys for key in entry}) == 1
    groups = []
    for own, (settings, by_seed) in zip(keys, members.values(), strict=True):
        label = as_typed(*own.values()) if is_one_key and own else spelled(own)
        ordered = [by_seed[seed] for seed in sorted(by_seed, key=_sort_key)]
        groups.append(Group(own, label or f"algo={settings.get('algo.name')}", ordered))
    return sorted(groups, key=lambda group: [_sort_key(value) for value in group.keys.values()])


def _references(folders: list[Path]) -> list[Reference]:
    found: dict[str, tuple[Path, Tree, dict[str, Any]]] = {}  # Equal evaluations count once.
    for folder in folders:
        summary = read_json(RunFolder(folder).summary, EVALUATION_KIND)
        with damage_reported(RunFolder(folder).summary):
            found.setdefault(
                repr(summary["config"]), (folder, summary["test"], flatten(summary["config"]))
            )
    references = []
    distinct = differing([settings for _, _, settings in found.values()])
    for (folder, test, settings), own in zip(found.values(), distinct, strict=True):
        keys = {"agent": settings["agent.name"]} | {k: v for k, v in own.items() if k != "genome"}
        label = (
            folder.resolve().name if "net.name" in settings or settings["genome"] else spelled(keys)
        )
        label += " (cheats)" * bool(test.get("cheats"))
        episodes = read_numbers(folder / EPISODES, ["seed", "score"])
        references.append(Reference(keys, label, test, episodes))
    return references


def _sort_key(value: Any) -> tuple[int, Any]:
    if isinstance(value, list):
        return 2, [_sort_key(item) for item in value]
    return (0, value) if isinstance(value, int | float) else (1, str(value))
