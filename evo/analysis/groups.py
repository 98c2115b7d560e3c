"""Finds results in folders, and groups the runs that differ only in their seed."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from evo.algorithms import ALGORITHMS
from evo.analysis.evaluated import Evaluated, champion_settings
from evo.analysis.qd_scores import align_qd_scores, archive_figures
from evo.config.function import is_exact
from evo.config.operators import key_of_source
from evo.config.opponents import SELF
from evo.config.tree import SECTIONS, Tree, flatten, headline
from evo.plugins.fingerprint import same_code, short_form
from evo.plugins.named import FROM, HASH, holds_hash
from evo.store.files import damage_reported
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.store.search import folders_in
from evo.store.tables import read_numbers
from games.core.errors import InputError
from games.jit.hashing import digest

if TYPE_CHECKING:
    import pandas as pd

_NO_EFFECT = ("seed", "backend", "device", "workers", "log")
"""Runs that differ only in these keys belong to one group."""
_HASH_DIGITS = 6

Split: TypeAlias = Literal["test", "val"]
_SUBJECT = ("function", "genes")
"""They are to a function's run what the rules are to a game's."""


@dataclasses.dataclass(frozen=True)
class Group:
    """Runs with the same settings, or evaluations of such runs' champions."""

    keys: dict[str, Any]
    """The settings that tell it from the other groups."""
    label: str
    runs: list[SavedRun]
    is_renamed: bool = False
    """Whether its label is to be shown as it is, with no key before it."""
    words: dict[str, str] = dataclasses.field(default_factory=dict)
    """The names that the user has given to its values, by their keys."""
    evaluations: list[Evaluated] = dataclasses.field(default_factory=list)
    """A group has either these or runs."""
    split: Split = "test"
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    """All its settings, as dotted keys."""
    implied: tuple[str, ...] = ()
    """The keys that labels leave out, because each algorithm has its own value."""

    @property
    def shown(self) -> dict[str, Any]:
        """The settings that its label is made of."""
        return {key: value for key, value in self.keys.items() if key not in self.implied}

    @property
    def outcomes(self) -> list[Tree]:
        """The result of each champion on the group's split, where it has one that compares."""
        found = (outcome_of(run, self.split) for run in self.runs)
        return [*filter(None, found), *(one.result for one in self.evaluations)]

    @property
    def size(self) -> int:
        """How many runs it stands for."""
        return len(self.runs) + len(self.evaluations)

    @property
    def finished(self) -> int:
        """How many of its runs have ended, with or without a test."""
        return sum(run.summary is not None for run in self.runs) + len(self.evaluations)

    @property
    def caveats(self) -> list[str]:
        """What a reader of this group's scores must know."""
        return self.runs[0].caveats if self.runs else self.outcomes[0].get("caveats", [])


@dataclasses.dataclass(frozen=True)
class Reference:
    """One agent or genome that was evaluated."""

    keys: dict[str, Any]
    """The settings that tell it from the other references, and a hand-made agent's name."""
    label: str
    outcome: Tree
    """Its result, as it was saved."""
    episodes: "pd.DataFrame"
    """A row for each episode, with its seed and its stats."""
    has_keys_for_label: bool = True
    """If not, it is named after its folder."""
    words: dict[str, str] = dataclasses.field(default_factory=dict)
    implied: tuple[str, ...] = ()

    @property
    def shown(self) -> dict[str, Any]:
        """The settings that tell it from the others, but for those that its algorithm implies."""
        return {key: value for key, value in self.keys.items() if key not in self.implied}

    @property
    def cheats(self) -> bool:
        """Whether its agent sees what a player cannot."""
        return bool(self.outcome.get("cheats"))

    @property
    def caveats(self) -> list[str]:
        """What a reader of this agent's score must know."""
        return list(self.outcome.get("caveats", []))


@dataclasses.dataclass(frozen=True)
class Results:
    """All that some folders hold: groups of runs, and evaluated agents to set them against."""

    groups: list[Group]
    references: list[Reference]
    split: Split = "test"
    """The episodes that all their scores are from."""
    left_out: int = 0
    """How many evaluations are of the other split."""

    @property
    def rows(self) -> list[Group | Reference]:
        """The groups, and then the references."""
        return [*self.groups, *self.references]

    @property
    def runs(self) -> list[SavedRun]:
        """Those of all groups."""
        return [run for group in self.groups for run in group.runs]

    @property
    def is_for_functions(self) -> bool:
        """Whether all are runs of plain functions, and none of a game."""
        return bool(self.groups) and all("function" in one.settings for one in self.groups)

    @property
    def is_exact(self) -> bool:
        """Whether all are runs of functions without noise, whose scores need no held-out seeds."""
        exact = (one.runs and is_exact(one.runs[0].config) for one in self.groups)
        return bool(self.groups) and all(exact)

    @property
    def split_name(self) -> str:
        """The word for their scores, as in "test score"."""
        return "test" if self.split == "test" else "best" if self.is_exact else "validation"

    @property
    def highest(self) -> str:
        """The words for the top score among them."""
        return "highest score" if self.is_exact else f"highest {self.split_name} score"

    @property
    def varied(self) -> str:
        """The one key whose values label the groups, or an empty string."""
        keys = {key for group in self.groups for key in group.shown}
        return keys.pop() if len(keys) == 1 else ""

    @property
    def caveats(self) -> list[str]:
        """What a reader of these scores must know."""
        return list(dict.fromkeys(caveat for row in self.rows for caveat in row.caveats))

    @property
    def outcomes(self) -> list[Tree]:
        """The result of each champion, and then of each reference."""
        outcomes = [outcome for group in self.groups for outcome in group.outcomes]
        return outcomes + [reference.outcome for reference in self.references]


class _SameSettings(NamedTuple):
    """The runs, or the evaluations, that will be one group."""

    settings: dict[str, Any]
    by_seed: dict[Any, SavedRun | Evaluated]


def find_results(paths: Sequence[Path], split: Split | None = None) -> Results:
    """Return the runs and evaluations in or below each path. A folder counts only once.

    Args:
        paths: Runs, evaluations, or folders that hold some.
        split: The episodes to take all scores from. By default that is the test, if there is one.

    Raises:
        InputError: If a path is not a folder, holds no result, or holds a damaged one.
    """
    folders = _result_folders(paths)
    runs = [SavedRun(path) for path in folders if _is_run(path)]
    align_qd_scores(runs)
    every = [Evaluated.read(path) for path in folders if not _is_run(path)]
    split = split or _usual_split(runs, every)
    evaluations = [one for one in every if one.result["split"] == split]
    if every and not runs and not evaluations:
        other = every[0].result["split"]
        raise InputError(f"split={split} finds nothing: these were evaluated with split={other}.")
    champions = [one for one in evaluations if one.run_settings]
    agents = [one for one in evaluations if not one.run_settings]
    gathered = _gather(champions, champion_settings(champions))
    references = _agents(agents)
    if all(len(same.by_seed) == 1 for same in gathered):  # Only their episodes can give intervals.
        gathered, references = [], _lone_champions(gathered, split, bool(runs)) + references
    trained = _gather_runs(runs, split)
    if trained and gathered:
        for same in trained:
            same.settings.update({"test.seed": 0, "command": "run"})
        for same in gathered:
            same.settings["command"] = "eval"
    groups = _groups(trained + gathered, split)
    return Results(groups, references, split, len(every) - len(evaluations))


def find_runs(paths: Sequence[Path]) -> list[Group]:
    """Return the groups of runs that `find_results` would find if there were no evaluations."""
    runs = [SavedRun(path) for path in _result_folders(paths) if _is_run(path)]
    return _groups(_gather_runs(runs, "test"), "test")


def _result_folders(paths: Sequence[Path]) -> list[Path]:
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name a run, a sweep or an evaluation.")
        found = [one for one in folders_in(path) if _is_run(one) or _is_evaluation(one)]
        if not found:
            raise InputError(f"{path} holds no run and no evaluation.")
        folders |= {folder.resolve(): folder for folder in found}
    return list(folders.values())


def _gather_runs(runs: list[SavedRun], split: Split) -> list[_SameSettings]:
    """Put runs with the same settings together. Of two with one seed, a finished one is kept."""
    runs = sorted(runs, key=lambda run: run.summary is None)
    return _gather(runs, [_but_for_test(settings_of(run), split) for run in runs])


def _usual_split(runs: list[SavedRun], evaluations: list[Evaluated]) -> Split:
    """Return "val" if what is compared has no test. Agents beside runs do not decide that."""
    deciding = [one for one in evaluations if one.run_settings or not runs]
    has_test = not all(run.is_untested for run in runs)
    return "test" if has_test or any(one.result["split"] == "test" for one in deciding) else "val"


def outcome_of(run: SavedRun, split: Split) -> Tree | None:
    """Return a champion's result. One against its own hall says nothing beside another run's."""
    outcome = run.validation if split == "val" else run.summary and run.summary["test"]
    if not outcome or SELF in outcome.get("opponents", ()):
        return None
    subject = {key: run.config[key] for key in _SUBJECT if key in run.config}
    return outcome | {"subject": subject, "stats": archive_figures(run, split) | outcome["stats"]}


def _but_for_test(settings: dict[str, Any], split: Split) -> dict[str, Any]:
    """Leave out the test's settings where it is not shown, so that they split no group."""
    return {key: one for key, one in settings.items() if split == "test" or key[:5] != "test."}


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
        trained_against = difference.get("train.opponent", difference.get("opponent"))
        for key in ("val.opponent", "test.opponent"):  # By default they follow `opponent`.
            if key in difference and difference[key] == trained_against:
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


def follows(key: str, leader: str, entries: Sequence[dict[str, Any]]) -> bool:
    """Return whether `leader` varies, and entries with one value of it share their `key`."""
    pairs = {(repr(entry.get(leader)), repr(entry.get(key))) for entry in entries}
    return key != leader and 1 < len({value for value, _ in pairs}) == len(pairs)


def _groups(gathered: list[_SameSettings], split: Split) -> list[Group]:
    """Return labelled groups, in the order of the values that tell them apart."""
    differences = differing([same.settings for same in gathered])
    for keys, same in zip(differences, gathered, strict=True):
        _name_versions(keys, same.settings)
    varied = list(dict.fromkeys(key for keys in differences for key in keys))
    # Labels always show the game's rules, since those decide whether scores compare.
    implied = tuple(
        key
        for key in varied
        if {"game", *_SUBJECT}.isdisjoint(key.split(".")) and follows(key, "algo", differences)
    )
    groups = []
    for keys, (settings, by_seed) in zip(differences, gathered, strict=True):
        shown = {key: value for key, value in keys.items() if key not in implied}
        if len(varied) - len(implied) == 1 and shown:
            (value,) = shown.values()
            label = as_typed(value)
        else:
            label = spelled(shown) or f"algo={settings.get('algo.name')}"
        members = [by_seed[seed] for seed in sorted(by_seed, key=sort_key)]
        groups.append(
            Group(
                keys,
                label,
                runs=[one for one in members if isinstance(one, SavedRun)],
                evaluations=[one for one in members if isinstance(one, Evaluated)],
                split=split,
                settings=settings,
                implied=implied,
            )
        )
    return sorted(groups, key=lambda group: [sort_key(value) for value in group.shown.values()])


def _gather(
    members: Sequence[SavedRun | Evaluated], their_settings: Sequence[dict[str, Any]]
) -> list[_SameSettings]:
    """Put those with the same settings together. Of two with one seed, the first is kept."""
    gathered: dict[str, _SameSettings] = {}
    hashes: list[str] = []
    for member, stored in zip(members, their_settings, strict=True):
        settings = _with_known_hashes(stored, hashes)
        identity = repr(sorted(settings.items()))
        same = gathered.setdefault(identity, _SameSettings(settings, {}))
        seed = member.config.get("seed") if isinstance(member, SavedRun) else member.run_seed
        kept = same.by_seed.setdefault(seed, member)
        if kept is not member:
            logging.getLogger("evo").warning(
                f"{member.path} repeats {kept.path}, seed and all. It is left out."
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


def _agents(evaluations: list[Evaluated]) -> list[Reference]:
    """Return a reference for each evaluation. Those with the same config count once."""
    distinct: dict[str, Evaluated] = {}
    for evaluation in evaluations:
        distinct.setdefault(repr(evaluation.settings), evaluation)
    references = []
    differences = differing([evaluation.settings for evaluation in distinct.values()])
    for evaluation, difference in zip(distinct.values(), differences, strict=True):
        settings = evaluation.settings
        keys = {"agent": settings["agent.name"]} | difference
        keys.pop("genome", None)
        has_genome = "net.name" in settings or settings["genome"]
        reference = _reference(evaluation, keys, None if has_genome else spelled(keys))
        references.append(reference)
    return references


def _lone_champions(
    gathered: list[_SameSettings], split: Split, beside_runs: bool
) -> list[Reference]:
    """Return a reference for each champion, labelled as its group would be."""
    references = []
    for group in _groups(gathered, split):
        (evaluation,) = group.evaluations
        label = (spelled(group.shown) or group.label) + " (evaluated)" * beside_runs
        reference = _reference(evaluation, group.keys, label)
        references.append(dataclasses.replace(reference, implied=group.implied))
    return references


def _reference(evaluation: Evaluated, keys: dict[str, Any], label: str | None) -> Reference:
    """Return an evaluation as a reference. Without a label, it takes its folder's name."""
    name = label or evaluation.path.resolve().name
    if evaluation.result.get("cheats"):
        name += " (cheats)"
    episodes = read_numbers(RunFolder(evaluation.path).episodes, ["seed", "score"])
    return Reference(keys, name, evaluation.result, episodes, has_keys_for_label=bool(label))


def sort_key(value: Any) -> tuple[int, Any]:
    """Return a key that sorts values of mixed types: numbers, then text, then lists."""
    if isinstance(value, int | float):
        return 0, value
    if isinstance(value, list):
        return 2, [sort_key(item) for item in value]
    return 1, str(value)
