"""The YAML files of `conf/`, and of the user's own folders. Hydra says which of them apply.

We read the values ourselves, as on a command line. Hydra gets each file through a config source
plug-in, as its defaults list and one key that names it. So what Hydra composes is a list of names.
"""

import contextlib
import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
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

_TOP_LEVEL_GROUPS = ("", "tuned", "agent", "experiment")
_GROUPS_OF_ROOT = (*NEEDED_GROUPS, "tuned", "agent")
_PACKAGE_HEADER = re.compile(r"(?:---)?(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)")
_OURS = "evo_games_"
"""Hydra knows our `config.yaml` by this prefix, so that a user's folder may have one too."""

_lock = threading.Lock()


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
        with _lock:
            for known_root, asked, found in self._selections:  # Hydra takes 50 ms to compose.
                if known_root == root and asked.items() <= wanted.items() <= found.choices.items():
                    return found
            found = self._compose(root, wanted)
            self._selections.append((root, wanted, found))
            return found

    def values_of(self, group: str, name: str) -> Tree:
        """Return what one file of a group says by itself, at its place in the config."""
        return self.load(f"{group}/{self._option(group, name)}")[0].values

    def find(self, name: str) -> Path | None:
        """Return the file that Hydra knows by a name, such as "algo/ga"."""
        is_users = "/" not in name and not name.startswith(_OURS)
        file = f"{name.removeprefix(_OURS).removesuffix('.yaml')}.yaml"
        paths = [folder / file for folder in (self._folders[1:] if is_users else self._folders)]
        return next(filter(Path.is_file, paths), None)

    def load(self, name: str) -> tuple[GroupFile, list[Any]]:
        """Return a file that `find` finds, and its defaults list."""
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
        defaults: list[Any] = [_OURS + root, "_self_"]
        if name := wanted.get("experiment"):
            defaults.append(name if name.startswith(PRIMARY) else f"experiment/{name}")
        defaults += [{f"override {key}": wanted[key]} for key in wanted if key != "experiment"]
        primary = {"defaults": defaults, "hydra": {"searchpath": ["evo://"]}, _OURS: None}
        with _own_hydra():
            _Source.files = self
            ConfigStore.instance().store(_OURS, primary)
            composed = hydra.compose(_OURS, return_hydra_config=True)
        tree: Any = OmegaConf.to_container(composed)
        choices = tree.pop("hydra")["runtime"]["choices"]
        files, is_experiment = [], False
        for key, name in flatten(tree).items():
            is_experiment |= key == _OURS  # All that follows the primary's own key
            if name:
                files.append(self.load(name)[0]._replace(is_experiment=is_experiment))
        return Selection(files, choices | wanted)


class _Source(ConfigSource):
    """Hydra's view of the files that are being composed."""

    files: ClassVar[GroupFiles]

    @staticmethod
    def scheme() -> str:
        return "evo"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return self.files.find(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        return bool(self.files.options(config_path))

    def list(self, config_path: str, results_filter: Any) -> list[str]:
        return list(self.files.options(config_path).values())

    def load_config(self, config_path: str) -> ConfigResult:
        _, defaults = self.files.load(config_path)
        config = OmegaConf.create({"defaults": defaults, f"file {config_path}": config_path})
        return ConfigResult(self.provider, self.path, config, {"package": "_global_"})


Plugins.instance().register(_Source)


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """Start Hydra for the block, and explain its errors. The caller's own Hydra is put back."""
    problem = "The config files cannot be composed"
    theirs = GlobalHydra.instance().hydra
    version = str(hydra.version.getbase()) if theirs else "1.3"
    GlobalHydra.instance().clear()
    try:
        no_files = str(Path(__file__).parent)
        with hydra.initialize_config_dir(no_files, JobRuntime().get("name"), version):
            yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{problem}: their defaults lists include each other.") from None
    # Hydra raises ValueError for a defaults list of the wrong form.
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        reason = str(error.__cause__ or error).partition("Config search path")[0]
        words = [shortened(word) for word in reason.replace(_OURS, "").split()]
        raise InputError(f"{problem}: {' '.join(words)}") from None
    finally:
        if theirs:
            GlobalHydra.instance().initialize(theirs)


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
