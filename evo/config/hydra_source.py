"""Has Hydra work out which config files apply, from their defaults lists.

Hydra gets each file through a config source plug-in, as its defaults list and one key that names
it. So what Hydra composes is a list of names, and the values are never read by YAML's own rules.
"""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from games.core.errors import InputError, shortened

_PRIMARY = "evo_games"
_UNUSED_GROUPS = "output launcher sweeper help hydra_help hydra_logging job_logging env"
"""Hydra's own, which only take time to load."""
_lock = threading.Lock()


class Files(Protocol):
    """Config files, each with a name such as "algo/ga"."""

    def find(self, name: str) -> Path | None: ...

    def options(self, group: str) -> dict[str, str]: ...

    def defaults_of(self, name: str) -> list[Any]: ...


def resolve(defaults: list[Any], files: Files) -> tuple[list[str], dict[str, str]]:
    """Return the names in a defaults list, expanded and with `_self_`, and each group's choice."""
    defaults = defaults + [{f"override hydra/{group}": None} for group in _UNUSED_GROUPS.split()]
    primary = {"defaults": defaults, "hydra": {"searchpath": ["evo://"]}, "file": "_self_"}
    with _lock, _own_hydra():
        _Source.files = files
        ConfigStore.instance().store(_PRIMARY, primary)
        composed: Any = OmegaConf.to_container(hydra.compose(_PRIMARY, return_hydra_config=True))
    choices = composed.pop("hydra")["runtime"]["choices"]
    return list(composed.values()), choices


class _Source(ConfigSource):
    """Hydra's view of the files that are being composed."""

    files: ClassVar[Files]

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
        defaults = self.files.defaults_of(config_path)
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
        words = [shortened(word) for word in reason.split()]
        raise InputError(f"{problem}: {' '.join(words)}") from None
    finally:
        if theirs:
            GlobalHydra.instance().initialize(theirs)
