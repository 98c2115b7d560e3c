"""The YAML files of `conf/`, and of the user's own folders. Hydra says which of them apply."""

import contextlib
import functools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evo.config.hydra_habits import refuse_hydra_keys
from evo.config.names import look_up_part
from evo.config.tree import (
    CONF,
    NEEDED_GROUPS,
    OWN_FILE,
    PRIMARY,
    SWEEP_PARAMS,
    Tree,
    flatten,
    read_text,
    refuse_repeated_keys,
)
from evo.config.yaml_text import parse_yaml
from games.core.errors import InputError
from games.jit.cache_files import read_cached, write_cached
from games.jit.hashing import digest, sources_beside

_TOP_LEVEL_GROUPS = ("", "tuned", "agent", "experiment")
_GROUPS_OF_ROOT = (*NEEDED_GROUPS, "tuned", "agent")
_PACKAGE_HEADER = re.compile(r"(?:---)?(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)")
_OURS = "built-in "
"""Hydra knows our `config.yaml` by this prefix, so that a user's folder may have one too."""


class GroupFile(NamedTuple):
    """One file that applies."""

    values: Tree
    """What it holds, at its place in the config."""
    is_built_in: bool
    group: str
    is_experiment: bool = False
    """Whether it is the experiment's file, or one that the experiment includes."""


class Selection(NamedTuple):
    """The files that apply, the weakest first, and the one that was taken from each group."""

    files: list[GroupFile]
    choices: dict[str, str]


class GroupFiles:
    """Reads each file once, however many configs it is part of."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
        self._folders = [CONF, *folders]
        self._loaded: dict[str, tuple[GroupFile, list[Any]]] = {}
        self._selections: list[tuple[str, dict[str, str], Selection]] = []

    def options(self, group: str) -> dict[str, str]:
        """Return the names of a group's files, by their lower-case form."""
        paths = [
            path for folder in self._folders for path in sorted(folder.glob(f"{group}/*.yaml"))
        ]
        return {path.stem.lower(): path.stem for path in paths if path.stem != OWN_FILE}

    def select(self, root: str, choices: Mapping[str, str]) -> Selection:
        """Return the files for the config `root`, with the given file of each group."""
        wanted = {group: self._option(group, name) for group, name in choices.items()}
        for known_root, asked, found in self._selections:
            if known_root == root and asked.items() <= wanted.items() <= found.choices.items():
                return found
        found = self._compose(root, wanted)
        self._selections.append((root, wanted, found))
        return found

    def values_of(self, group: str, name: str) -> Tree:
        """Return what one file of a group says by itself, at its place in the config."""
        return self._load(f"{group}/{self._option(group, name)}")[0].values

    def find(self, name: str) -> Path | None:
        """Return the file that Hydra knows by a name, such as "algo/ga"."""
        is_users = "/" not in name and not name.startswith(_OURS)
        file = f"{name.removeprefix(_OURS).removesuffix('.yaml')}.yaml"
        paths = [folder / file for folder in (self._folders[1:] if is_users else self._folders)]
        return next(filter(Path.is_file, paths), None)

    def defaults_of(self, name: str) -> list[Any]:
        """Return the defaults list of a file that `find` finds."""
        return self._load(name)[1]

    def _load(self, name: str) -> tuple[GroupFile, list[Any]]:
        if name not in self._loaded:
            path = self.find(name)
            assert path is not None
            self._loaded[name] = _read(path, name)
        return self._loaded[name]

    def _option(self, group: str, name: str) -> str:
        if name == OWN_FILE or (group == "experiment" and name.startswith(PRIMARY)):
            return name
        return look_up_part(group, name, self.options(group))

    def _compose(self, root: str, wanted: dict[str, str]) -> Selection:
        # A game's file may choose from any group, also one that only a run has.
        own = {key for one in self.defaults_of(_OURS + root) if type(one) is dict for key in one}
        unused = [{group: None} for group in NEEDED_GROUPS if group not in own]
        defaults: list[Any] = [*unused, _OURS + root, "_self_"]
        if name := wanted.get("experiment"):
            defaults.append(name if name.startswith(PRIMARY) else f"experiment/{name}")
        defaults += [{f"override {key}": wanted[key]} for key in wanted if key != "experiment"]
        names, choices = self._resolve(defaults)
        experiment = names[names.index("_self_") :]
        files = [
            self._load(name)[0]._replace(is_experiment=name in experiment)
            for name in names
            if name != "_self_"
        ]
        return Selection(files, choices | wanted)

    def _resolve(self, defaults: list[Any]) -> tuple[list[str], dict[str, str]]:
        """Ask Hydra. It takes 0.1 s to load, so its answers on our own files are kept on disk."""
        is_kept = self._folders == [CONF]
        file = f"{digest(f'{defaults} {_hash_of_our_files()}', 32)}.json"
        with contextlib.suppress(OSError, ValueError, TypeError):
            if is_kept:
                names, choices = json.loads(read_cached(file))
                return names, choices

        from evo.config.hydra_source import resolve

        answer = resolve(defaults, self)
        if is_kept:
            write_cached(file, json.dumps(answer).encode())
        return answer


@functools.cache
def _hash_of_our_files() -> str:
    """Return a hash of `conf/`, and of the code that reads it."""
    files = {str(path.relative_to(CONF)): path.read_bytes() for path in CONF.rglob("*.yaml")}
    return digest(f"{sorted(files.items())} {sources_beside(__name__)}")


def _read(path: Path, name: str) -> tuple[GroupFile, list[Any]]:
    """Return the file that Hydra knows by `name`, and its defaults list."""
    text = read_text(path)
    values = parse_yaml(text, path, as_typed=True) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a config: it should hold lines such as `pop: 100`.")
    folder = name.rpartition("/")[0]
    group = folder.partition("/")[0]
    is_primary = not group and not name.startswith(_OURS)
    defaults = _defaults_list(values.pop("defaults", None), path, is_primary)

    names_its_group = re.search(f"^{re.escape(group)}:", text, re.MULTILINE | re.IGNORECASE)
    package = "" if group in _TOP_LEVEL_GROUPS or names_its_group else folder
    if header := _PACKAGE_HEADER.match(text):
        package = header[1].replace("_global_", "").replace("_group_", folder)
    for key in reversed(re.findall(r"[^./]+", package)):
        values = {key: values}
    return GroupFile(_checked(values, path), path.is_relative_to(CONF), group), defaults


def _checked(values: Tree, path: Path) -> Tree:
    """Return a file's values with its sections in lower case, and without empty choices."""
    refuse_repeated_keys(path, values)
    flat = flatten(values)
    settings = {key: flat[key] for key in flat if not key.startswith(SWEEP_PARAMS)}
    if len(settings) < len(flat) and str(flat.get("hydra.mode")).upper() == "MULTIRUN":
        del settings["hydra.mode"]  # A file with a sweep needs no -m.
    refuse_hydra_keys(settings, f"{path}: ")
    values = {key if "." in str(key) else str(key).lower(): item for key, item in values.items()}
    for group in NEEDED_GROUPS:  # As on a command line, an empty `game:` or `name:` is no choice.
        section = values.get(group)
        if section is None:
            values.pop(group, None)
        elif isinstance(section, dict) and section.get("name") is None:
            values[group] = {key: value for key, value in section.items() if key != "name"}
    return values


def _defaults_list(written: object, path: Path, is_primary: bool) -> list[Any]:
    """Return a defaults list as plain data, without the entries for Hydra's own groups.

    The primary config of --config-name lies on top of our `config.yaml`, so its choices override.
    """
    if not isinstance(written, list | None):
        raise InputError(f"{path}: defaults must be a list, as in `- override /algo: es`.")
    entries: list[Any] = []
    overrides = []
    for entry in json.loads(json.dumps(written or [])):
        is_choice = isinstance(entry, dict) and len(entry) == 1
        [(words, option)] = entry.items() if is_choice else [("", None)]
        group = words.rpartition(" ")[2].lstrip("/")
        if "@" in (words or str(entry)):
            advice = "Start the file that it names with `# @package KEY`."
            raise InputError(f"{path}: @ is not supported in a defaults list. {advice}")
        if group.startswith("hydra/"):
            refuse_hydra_keys({group: option}, f"{path}: ")
        elif is_primary and group in _GROUPS_OF_ROOT:
            overrides.append({f"override {group}": option})
        elif is_primary and group == "experiment":
            entries += [] if option is None else [f"experiment/{option}"]
        elif not (is_primary and str(entry).lstrip("/") in ("config", "config.yaml")):
            entries.append(entry)
    return entries + overrides
