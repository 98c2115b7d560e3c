"""The YAML files of `conf/`, and of the user's own folders. Hydra says which of them apply.

Importing this module imports Hydra. It never touches Hydra's global instance, so a program that
uses Hydra itself is left alone.
"""

import contextlib
import io
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evo.config.tree import CONF, OWN_FILE, Tree, read_text
from games.errors import InputError, look_up

_TOP_LEVEL_GROUPS = ("tuned", "agent", "experiment")


class GroupFile(NamedTuple):
    """One file that applies."""

    values: Tree
    """What it holds, at its place in the config."""
    is_built_in: bool
    is_experiment: bool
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
        path = f"{group}/{look_up(group, name, self.options(group))}"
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
            files.append(GroupFile(values, loaded.path == str(CONF), is_experiment))
        known = defaults.overrides.known_choices
        return Selection(files, {group: name for group, name in known.items() if name})

    def _override(self, group: str, name: str) -> Override:
        option = name if name == OWN_FILE else look_up(group, name, self.options(group))
        return Override(
            OverrideType.CHANGE, group, ValueType.ELEMENT, option, input_line=f"{group}={option}"
        )


def _placed(loaded: ConfigResult, package: str) -> Tree:
    """Return a file's values under the dotted key `package`."""
    values: Any = OmegaConf.to_container(loaded.config)
    for key in reversed(package.split(".") if package else []):
        values = {key: values}
    return dict(values)


class _Repository(ConfigRepository):
    """Hydra's view of the folders. Its own settings and plug-ins are slow, and are left out."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.sources = [_Folder(folder) for folder in folders]

    def load_config(self, config_path: str) -> ConfigResult | None:
        loaded = super().load_config(config_path)
        if loaded is not None and loaded.defaults_list:
            loaded.defaults_list = [
                default
                for default in loaded.defaults_list
                if not str(getattr(default, "group", "")).lstrip("/").startswith("hydra/")
            ]
        return loaded


class _Folder(FileConfigSource):
    """Reads a file as people save it. Hydra's own reader misses a header after a BOM."""

    def __init__(self, folder: Path) -> None:
        super().__init__(provider="evo", path=f"file://{folder}")
        self._folder = folder

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._folder / self._normalize_file_name(config_path)
        text = read_text(path)
        header = self._get_header_dict(text)
        group = config_path.partition("/")[0]
        sets_top_level = group in _TOP_LEVEL_GROUPS or re.search(
            f"^{re.escape(group)}:", text, re.MULTILINE
        )
        if sets_top_level and "@package" not in text:
            header["package"] = "_global_"
        stream = io.StringIO(text)
        stream.name = str(path)  # YAML's errors show it.
        config = OmegaConf.load(stream)
        if not OmegaConf.is_dict(config):
            raise InputError(f"{path} is not a config: it should hold lines such as `pop: 100`.")
        return ConfigResult(self.provider, str(self._folder), config, header)


@contextlib.contextmanager
def _errors_explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        reason = str(error.__cause__ or error).partition("Config search path")[0]
        message = " ".join(reason.split())
        raise InputError(f"The config files cannot be composed: {message}") from None
