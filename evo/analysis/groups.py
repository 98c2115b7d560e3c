"""Finds results in folders, and groups the runs that differ only in their seed."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evo.algorithms import ALGORITHMS
from evo.config.operators import key_of_source
from evo.config.tree import SECTIONS, Tree, flatten, headline
from evo.plugins.fingerprint import same_code, short_form
from evo.plugins.named import FROM, HASH, holds_hash
from evo.store.files import damage_reported, read_json
from evo.store.run_folder import RunFolder
from evo.store.saved_run import EVALUATION_KIND, SavedRun
from evo.store.search import folders_in
from evo.store.tables import read_numbers
from games.core.errors import InputError
from games.jit.hashing import digest

if TYPE_CHECKING:
    import pandas as pd

_NO_EFFECT = ("seed", "backend", "device", "workers", "log")
"""Runs that differ only in these keys belong to one group."""
_HASH_DIGITS = 6


@dataclasses.dataclass(frozen=True)
class Group:
    """Runs with the same settings."""

    keys: dict[str, Any]
    """The settings that tell it from the other groups."""
    label: str
    runs: list[SavedRun]
    is_renamed: bool = False
    """Whether its label is to be shown as it is, with no key before it."""
    words: dict[str, str] = dataclasses.field(default_factory=dict)
    """The names that the user has given to its values, by their keys."""

    @property
    def tests(self) -> list[Tree]:
        """The test result of each run that has one."""
        return [run.summary["test"] for run in self.runs if run.summary and run.summary["test"]]

    @property
    def finished(self) -> int:
        """How many of its runs have ended, with or without a test."""
        return sum(run.summary is not None for run in self.runs)

    @property
    def caveats(self) -> list[str]:
        """What a reader of this group's scores must know."""
        return self.runs[0].caveats


@dataclasses.dataclass(frozen=True)
class Reference:
    """An agent that was evaluated, and not trained here."""

    keys: dict[str, Any]
    """Its agent, and the settings that tell it from the other references."""
    label: str
    test: Tree
    """Its test result, as it was saved."""
    episodes: "pd.DataFrame"
    """A row for each episode, with its seed and its stats."""

    @property
    def caveats(self) -> list[str]:
        """What a reader of this agent's score must know."""
        return list(self.test.get("caveats", []))


@dataclasses.dataclass(frozen=True)
class Results:
    """All that some folders hold: groups of runs, and evaluated agents to set them against."""

    groups: list[Group]
    references: list[Reference]

    @property
    def varied(self) -> str:
        """The one key whose values label the groups, or an empty string."""
        keys = {key for group in self.groups for key in group.keys}
        return keys.pop() if len(keys) == 1 else ""

    @property
    def caveats(self) -> list[str]:
        """What a reader of these scores must know."""
        caveats = [caveat for group in self.groups for caveat in group.caveats]
        caveats += [caveat for reference in self.references for caveat in reference.caveats]
        return list(dict.fromkeys(caveats))

    @property
    def tests(self) -> list[Tree]:
        """The test result of each finished run, and then of each reference."""
        tests = [test for group in self.groups for test in group.tests]
        return tests + [reference.test for reference in self.references]


class _SameSettings(NamedTuple):
    """The runs that will be one group."""

    settings: dict[str, Any]
    runs_by_seed: dict[Any, SavedRun]


class _Evaluation(NamedTuple):
    """A saved evaluation that will be a reference."""

    folder: Path
    test: Tree
    settings: dict[str, Any]


def find_results(paths: Sequence[Path]) -> Results:
    """Return the runs and evaluations in or below each path. A folder counts only once.

    Raises:
        InputError: If a path is not a folder, holds no result, or holds a damaged one.
    """
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name a run, a sweep or an evaluation.")
        found = [one for one in folders_in(path) if _is_run(one) or _is_evaluation(one)]
        if not found:
            raise InputError(f"{path} holds no run and no evaluation.")
        folders |= {folder.resolve(): folder for folder in found}
    runs = [SavedRun(path) for path in folders.values() if _is_run(path)]
    evaluations = [path for path in folders.values() if not _is_run(path)]
    return Results(_group(runs), _references(evaluations))


def settings_of(run: SavedRun) -> dict[str, Any]:
    """Return the settings that decide a run, as dotted keys, with its limits as they were asked."""
    with damage_reported(run.path):
        limits = run.summary["limits"] if run.summary else {}
        flat = flatten(run.config | limits) | run.dropped_settings
    return {key: value for key, value in flat.items() if key.partition(".")[0] not in _NO_EFFECT}


def differing(settings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return, for each entry, the settings in which it differs from some other.

    A part's own settings are compared only among entries that use the same part, and the hash of a
    user's file only among those that name the same file.
    """
    keys = list(dict.fromkeys(key for entry in settings for key in entry))
    differences = []
    for entry in settings:
        difference = {}
        for key in keys:
            is_of_another_part = key not in entry and key.partition(".")[0] in SECTIONS
            if not is_of_another_part and _varies(key, entry, settings):
                difference[key.removesuffix(".name")] = _shown(key, entry.get(key), settings)
        differences.append(difference)
    for difference in differences:
        if "observer.scale" in difference:  # What it has measured follows from it.
            difference.pop("observer.mean", None)
            difference.pop("observer.std", None)
        for key in ("val.opponent", "test.opponent"):  # By default they follow `opponent`.
            if key in difference and difference[key] == difference.get("opponent"):
                del difference[key]
    return differences


def _owner_key(key: str) -> str:
    """Return the key that names the part or file that `key` belongs to, or else `key` itself."""
    section, _, rest = key.partition(".")
    if rest == HASH:
        return f"{section}.{FROM}"
    if section == "sources":
        return key_of_source(rest)
    if section in SECTIONS:
        return f"{section}.name"
    return key


def _varies(key: str, entry: dict[str, Any], settings: Sequence[dict[str, Any]]) -> bool:
    """Return whether an entry that compares with `entry` has another value for `key`."""
    owner = _owner_key(key)
    peers = settings
    if key in ("net.name", "objectives"):  # Where the algorithm decides these, it says enough.
        if _follows_from_algorithm(key, entry):
            return False
        peers = [other for other in settings if not _follows_from_algorithm(key, other)]
    if owner != key:
        peers = [other for other in settings if other.get(owner) == entry.get(owner)]
    return any(other.get(key) != entry.get(key) for other in peers)


def _follows_from_algorithm(key: str, settings: dict[str, Any]) -> bool:
    algorithm = ALGORITHMS.get(settings.get("algo.name", ""))
    if algorithm is None:
        return False
    return bool(algorithm.brings_net) if key == "net.name" else not algorithm.has_objectives


def _shown(key: str, value: Any, settings: Sequence[dict[str, Any]]) -> Any:
    """Return a value as a label shows it.

    A setting that holds a file is shown by the file's name. If different files have that name, a
    hash is added.
    """
    if "\n" not in str(value):
        return value
    name = headline(value)
    namesakes = {str(entry.get(key)) for entry in settings if headline(entry.get(key)) == name}
    if len(namesakes) > 1:
        return f"{name} ({digest(value, _HASH_DIGITS)})"
    return name


def spelled(keys: dict[str, Any]) -> str:
    """Return settings as `key=value, key=value`."""
    return ", ".join(f"{key}={as_typed(value)}" for key, value in keys.items())


def as_typed(value: Any) -> str:
    """Return a value as it would be written on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return headline(value)


def _is_evaluation(path: Path) -> bool:
    return RunFolder(path).summary.exists() and RunFolder(path).episodes.exists()


def _is_run(path: Path) -> bool:
    folder = RunFolder(path)
    return folder.config.exists() and (folder.history.exists() or folder.checkpoint.exists())


def _group(runs: list[SavedRun]) -> list[Group]:
    """Return the runs as labelled groups, in the order of the values that tell them apart."""
    gathered = _gather(runs)
    differences = differing([same.settings for same in gathered])
    for keys, same in zip(differences, gathered, strict=True):
        _name_versions(keys, same.settings)
    only_one_key_varies = len({key for keys in differences for key in keys}) == 1
    groups = []
    for keys, (settings, runs_by_seed) in zip(differences, gathered, strict=True):
        if only_one_key_varies and keys:
            (value,) = keys.values()
            label = as_typed(value)
        else:
            label = spelled(keys)
        ordered = [runs_by_seed[seed] for seed in sorted(runs_by_seed, key=sort_key)]
        groups.append(Group(keys, label or f"algo={settings.get('algo.name')}", ordered))
    return sorted(groups, key=lambda group: [sort_key(value) for value in group.keys.values()])


def _gather(runs: list[SavedRun]) -> list[_SameSettings]:
    """Put runs with the same settings together. Of two with one seed, a finished one is kept."""
    gathered: dict[str, _SameSettings] = {}
    finished_first = sorted(runs, key=lambda run: run.summary is None)
    hashes: list[str] = []
    for run in finished_first:
        settings = _with_known_hashes(settings_of(run), hashes)
        identity = repr(sorted(settings.items()))
        same = gathered.setdefault(identity, _SameSettings(settings, {}))
        kept = same.runs_by_seed.setdefault(run.config.get("seed"), run)
        if kept is not run:
            logging.getLogger("evo").warning(
                f"{run.path} repeats {kept.path}, seed and all. It is left out."
            )
    return list(gathered.values())


def _with_known_hashes(settings: dict[str, Any], known: list[str]) -> dict[str, Any]:
    """Replace each hash by the first of `known` that stands for the same code, or add it there."""
    settings = dict(settings)
    for key in filter(holds_hash, settings):
        same = [one for one in known if same_code(one, settings[key])]
        if same:
            settings[key] = same[0]
        else:
            known.append(settings[key])
    return settings


def _name_versions(keys: dict[str, Any], settings: dict[str, Any]) -> None:
    """In `keys`, replace each `sources.KEY`, a file's hash, by `KEY` with its value and version."""
    for source_key in list(keys):
        if source_key.startswith("sources."):
            key = key_of_source(source_key.removeprefix("sources."))
            version = short_form(str(keys.pop(source_key)), _HASH_DIGITS)
            keys[key] = f"{settings[key]} (version {version})"


def _references(folders: list[Path]) -> list[Reference]:
    """Return a reference for each evaluation. Those with the same config count once."""
    evaluations: dict[str, _Evaluation] = {}
    for folder in folders:
        summary_path = RunFolder(folder).summary
        summary = read_json(summary_path, EVALUATION_KIND)
        with damage_reported(summary_path):
            config = summary["config"]
            evaluation = _Evaluation(folder, summary["test"], flatten(config))
            evaluations.setdefault(repr(config), evaluation)
    references = []
    differences = differing([evaluation.settings for evaluation in evaluations.values()])
    for (folder, test, settings), difference in zip(evaluations.values(), differences, strict=True):
        keys = {"agent": settings["agent.name"]} | difference
        keys.pop("genome", None)
        has_genome = "net.name" in settings or settings["genome"]
        label = folder.resolve().name if has_genome else spelled(keys)
        if test.get("cheats"):
            label += " (cheats)"
        episodes = read_numbers(RunFolder(folder).episodes, ["seed", "score"])
        references.append(Reference(keys, label, test, episodes))
    return references


def sort_key(value: Any) -> tuple[int, Any]:
    """Return a key that sorts values of mixed types: numbers, then text, then lists."""
    if isinstance(value, int | float):
        return 0, value
    if isinstance(value, list):
        return 2, [sort_key(item) for item in value]
    return 1, str(value)
