"""The YAML files of `conf/`, and of the user's own folders. Hydra says which of them apply.

Importing this module imports Hydra. It never touches Hydra's global instance, so a program that
uses Hydra itself is left alone.
"""

import contextlib
import dataclasses
import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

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
from games.core.errors import InputError, shortened

_TOP_LEVEL_GROUPS = ("tuned", "agent", "experiment")
_GROUPS_OF_ROOT = (*NEEDED_GROUPS, "tuned", "agent")
_PRIMARY_OPTION = "_primary_"
_PRIMARY_PATH = f"experiment/{_PRIMARY_OPTION}"
"""Hydra sees the file NAME.yaml that --config-name chose as an experiment, at this path + NAME."""


class GroupFile(NamedTuple):
    """One file that applies."""

    values: Tree
    """What it holds, at its place in the config."""
    is_built_in: bool
    is_experiment: bool
    """Whether it is the experiment's file, or one that the experiment includes."""
    group: str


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
        self._repository = CachingConfigRepository(_Repository(self._folders))
        self._selections: dict[tuple[Any, ...], Selection] = {}
        self._lock = threading.Lock()

    def options(self, group: str) -> dict[str, str]:
        """Return the names of a group's files, by their lower-case form."""
        paths = [
            path for folder in self._folders for path in sorted(folder.glob(f"{group}/*.yaml"))
        ]
        return {path.stem.lower(): path.stem for path in paths if path.stem != OWN_FILE}

    def select(self, root: str, choices: Mapping[str, str]) -> Selection:
        """Return the files for the config `root`, with the given file of each group."""
        key = (root, *sorted(choices.items()))
        with self._lock:
            if key not in self._selections:
                with _errors_explained():
                    self._selections[key] = self._select(root, choices)
            return self._selections[key]

    def values_of(self, group: str, name: str) -> Tree:
        """Return what one file of a group says by itself, at its place in the config."""
        path = f"{group}/{look_up_part(group, name, self.options(group))}"
        with self._lock, _errors_explained():
            loaded = self._repository.load_config(path)
        assert loaded is not None
        return _placed(loaded, "" if loaded.header["package"] == "_global_" else group)

    def _select(self, root: str, choices: Mapping[str, str]) -> Selection:
        overrides = [self._override(group, name) for group, name in choices.items()]
        defaults = create_defaults_list(
            self._repository, root, overrides, prepend_hydra=False, skip_missing=False
        )
        files = []
        is_experiment = False
        for default in defaults.defaults:
            # The experiment is the root's last entry, so all that follows is part of it.
            paths = (default.config_path or "", default.parent or "")
            is_experiment |= any(path.startswith("experiment/") for path in paths)
            loaded = self._repository.load_config(paths[0])
            assert loaded is not None
            values = _placed(loaded, default.package or "")
            group = paths[0].partition("/")[0]
            files.append(GroupFile(values, loaded.path == str(CONF), is_experiment, group))
        known = defaults.overrides.known_choices
        return Selection(files, {group: name for group, name in known.items() if name})

    def _override(self, group: str, name: str) -> Override:
        if name == OWN_FILE:
            option = name
        elif group == "experiment" and name.startswith(PRIMARY):
            option = _PRIMARY_OPTION + name.removeprefix(PRIMARY)
        else:
            option = look_up_part(group, name, self.options(group))
        return Override(
            OverrideType.CHANGE, group, ValueType.ELEMENT, option, input_line=f"{group}={option}"
        )


@dataclasses.dataclass
class _Loaded(ConfigResult):
    """A file as Hydra gets it. Its `config` holds only the defaults list."""

    file: Path = Path()
    values: Tree = dataclasses.field(default_factory=dict)


def _placed(loaded: ConfigResult, package: str) -> Tree:
    """Return a file's values under the dotted key `package`."""
    assert isinstance(loaded, _Loaded)
    values = loaded.values
    for key in reversed(package.split(".") if package else []):
        values = {key: values}
    refuse_repeated_keys(loaded.file, values)
    flat = flatten(values)
    settings = {key: flat[key] for key in flat if not key.startswith(SWEEP_PARAMS)}
    if len(settings) < len(flat) and str(flat.get("hydra.mode")).upper() == "MULTIRUN":
        del settings["hydra.mode"]  # A file with a sweep needs no -m.
    refuse_hydra_keys(settings, f"{loaded.file}: ")
    lowered = {key if "." in str(key) else str(key).lower(): item for key, item in values.items()}
    return _without_null_choices(lowered)


def _without_null_choices(values: Tree) -> Tree:
    """Drop an empty `game:`, or its empty `name:`. As on a command line, that chooses nothing."""
    kept = dict(values)
    for group in NEEDED_GROUPS:
        section = kept.get(group)
        if section is None:
            kept.pop(group, None)
        elif isinstance(section, dict) and section.get("name") is None:
            kept[group] = {key: value for key, value in section.items() if key != "name"}
    return kept


class _Repository(ConfigRepository):
    """Hydra's view of the folders. Its own settings and plug-ins are slow, and are left out."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.sources = [_Folder(folder) for folder in folders]


class _Folder(FileConfigSource):
    """Reads a file as people save it, and its values as they are read on a command line."""

    def __init__(self, folder: Path) -> None:
        super().__init__(provider="evo", path=f"file://{folder}")
        self._folder = folder

    def is_config(self, config_path: str) -> bool:
        if config_path.startswith(_PRIMARY_PATH) and self._folder == CONF:
            return False
        return super().is_config(config_path.removeprefix(_PRIMARY_PATH))

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._folder / self._normalize_file_name(config_path.removeprefix(_PRIMARY_PATH))
        text = read_text(path)
        values = parse_yaml(text, path, as_typed=True) or {}
        if not isinstance(values, dict):
            raise InputError(f"{path} is not a config: it should hold lines such as `pop: 100`.")
        header = self._get_header_dict(text.removeprefix("---"))
        group = config_path.partition("/")[0]
        sets_top_level = group in _TOP_LEVEL_GROUPS or re.search(
            f"^{re.escape(group)}:", text, re.MULTILINE | re.IGNORECASE
        )
        if sets_top_level and header["package"] is None:
            header["package"] = "_global_"
        defaults = _defaults_list(values.pop("defaults", None), path)
        if config_path.startswith(_PRIMARY_PATH):
            defaults = _as_experiment(defaults)
        config = OmegaConf.create({"defaults": defaults})
        return _Loaded(self.provider, str(self._folder), config, header, file=path, values=values)


def _defaults_list(written: object, path: Path) -> list[Any]:
    """Return a file's defaults list as plain data, without the entries for Hydra's own groups."""
    if not isinstance(written, list | None):
        raise InputError(f"{path}: defaults must be a list, as in `- override /algo: es`.")
    entries = []
    for entry in json.loads(json.dumps(written or [])):
        group, option = _group_and_option(entry)
        if group.startswith("hydra/"):
            refuse_hydra_keys({group: option}, f"{path}: ")
        else:
            entries.append(entry)
    return entries


def _group_and_option(entry: object) -> tuple[str, Any]:
    """Return what an entry such as `override /algo: es` chooses. Any other has the group ""."""
    if not isinstance(entry, dict) or len(entry) != 1:
        return "", entry
    [(words, option)] = entry.items()
    return words.rpartition(" ")[2].lstrip("/"), option


def _as_experiment(defaults: list[Any]) -> list[Any]:
    """Rewrite the defaults list of a primary config for its place on top of our `config.yaml`."""
    included: list[Any] = []
    overrides = []
    for entry in defaults:
        group, option = _group_and_option(entry)
        if group in _GROUPS_OF_ROOT:
            overrides.append({f"override /{group}": option})
        elif group == "experiment":
            if option is not None:
                included.append(f"/experiment/{option}")
        elif group:
            keyword = "optional " if next(iter(entry)).startswith("optional ") else ""
            included.append({f"{keyword}/{group}": option})
        elif entry == "_self_" or not isinstance(entry, str):
            included.append(entry)
        elif "/" in entry.lstrip("/"):
            included.append(f"/{entry.lstrip('/')}")
        elif (name := entry.lstrip("/").removesuffix(".yaml")) != "config":
            included.append(f"/{_PRIMARY_PATH}{name}")
    return included + overrides


@contextlib.contextmanager
def _errors_explained() -> Iterator[None]:
    problem = "The config files cannot be composed"
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{problem}: their defaults lists include each other.") from None
    # Hydra raises ValueError for a defaults list of the wrong form.
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        reason = str(error.__cause__ or error).partition("Config search path")[0]
        words = [shortened(word) for word in reason.replace(_PRIMARY_PATH, "").split()]
        raise InputError(f"{problem}: {' '.join(words)}") from None
