"""Composes the files of `conf/` with Hydra, and lays a user's values over them."""

import contextlib
import copy
import functools
import json
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from evo.config.tree import Tree, flatten, from_user, is_set, merge, nest, read_text
from evo.plugins.named import FROM, HASH, base_name
from games.errors import InputError, look_up
from games.registry import all_games

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE.parent / "conf" if not (_PACKAGE / "conf").is_dir() else _PACKAGE / "conf"
LIMITS = ("generations", "minutes", "steps")
_GROUPS = {
    "config": ("game", "algo", "net", "backend"),
    "eval": ("game", "backend"),
    "imitate": ("game",),
}
_GLOBAL_GROUPS = ("tuned", "agent", "experiment")
_OWN = "_own"  # The file that a group has for any part from a user's code.
_hydra_lock = threading.Lock()


def compose(
    root: str, given: Tree, saved: Tree | None = None, folders: Sequence[Path] = ()
) -> Tree:
    """Return the config file `root` with its groups, then `saved` over it, then `given`.

    `saved` comes from a file of unknown origin. With it, no `${...}` is resolved after merging.
    `folders` hold further group files, as Hydra's `--config-dir` does.
    """
    given = dict(given)
    experiment = given.pop("experiment", None) if root == "config" else None
    if is_set(given.get("backend", {}).get("address")):
        given["backend"] = {"name": "ray", **given["backend"]}
    if given.get("backend", {}).get("name") == "ray":
        given["backend"] = {"fallback": False, **given["backend"]}
    user = lay_over(saved or {}, given)

    with _hydra(folders) as hydra:
        chosen = {g: _option(user[g]) for g in _GROUPS[root] if "name" in user.get(g, {})}
        if chosen.get("game") == _OWN and (base := base_name("game", user["game"])) in all_games():
            chosen["game"] = base  # A subclass has the defaults of the game that it changes.
        tree = _compose_files(hydra, root, chosen, experiment)
        parts = lay_over(tree, user)
        tuning = f"{tree['game'].get('name')}_{parts.get('agent', {}).get('name')}"
        if root == "config" and tuning in hydra.options("agent"):
            tree = _compose_files(hydra, root, chosen | {"agent": tuning}, experiment)
    tree, layers = from_user(tree), [dict(saved or {}), given]
    for layer in layers:  # A group's file may have another name than the part that it sets up.
        for group in chosen.keys() & layer.keys():
            if FROM not in layer[group] and layer[group].get("name") == chosen[group]:
                part = {k: v for k, v in tree[group].items() if k in ("name", FROM, HASH)}
                layer[group] = layer[group] | part
    tree = lay_over(tree, lay_over(*layers))
    return tree if saved else _interpolate(tree)


def admit_from_files(given: Tree, folders: Sequence[Path]) -> None:
    """Load the code that the user's own file for the game names, before a saved file needs it."""
    if folders and "game" in given:
        compose("eval", {"game": given["game"]}, None, folders)


def sweep_of_experiment(name: object, folders: Sequence[Path] = ()) -> dict[str, str]:
    """Return the overrides that an experiment sweeps over: its `hydra.sweeper.params`."""
    if not is_set(name):
        return {}
    with _hydra(folders) as hydra:
        config = hydra.load("config", {"experiment": str(name)})
    return {
        key.lstrip("+"): str(text)
        for key, text in (config["hydra"]["sweeper"]["params"] or {}).items()
    }


def lay_over(below: Tree, above: Tree) -> Tree:
    """Merge two trees, where limits given above replace all those below."""
    if any(is_set(above.get(key)) for key in LIMITS):
        below = {**below, **dict.fromkeys(LIMITS)}
    return merge(below, above)


def _compose_files(hydra: "_Hydra", root: str, chosen: dict[str, str], experiment: object) -> Tree:
    if not is_set(experiment):
        return hydra.compose(root, chosen)
    name = str(experiment)
    own, picked = hydra.compose(root, {"experiment": name}), hydra.choices(root, name)
    files = hydra.compose(root, picked)
    named = {
        group: picked[group]
        if _option(own[group]) == _option(files[group])
        else _option(own[group])
        for group in _GROUPS[root]
    }
    plain = hydra.compose(root, named | chosen)
    tree = hydra.compose(root, named | chosen | {"experiment": name})
    for group in _GROUPS[root]:
        # What an experiment says about one algorithm or game must not reach another.
        if _option(plain[group]) == _option(own[group]):
            tree[group] = plain[group] | tree[group]
        elif group == "net":
            tree[group] = plain[group] | tree[group] | {"name": plain[group]["name"]}
        else:
            tree[group] = plain[group]
    timed = any(tree[key] != plain[key] for key in ("minutes", "steps"))
    if timed and tree["generations"] == plain["generations"]:
        tree["generations"] = None
    return tree


def _option(section: Tree) -> str:
    """Return the group file for the part that a section names."""
    return _OWN if FROM in section else str(section.get("name", _OWN))


class _Hydra:
    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders

    def compose(self, root: str, choices: dict[str, str]) -> Tree:
        tree = nest({k: v for k, v in self.load(root, choices).items() if k != "hydra"})
        return {group: {} for group in _GROUPS[root]} | tree

    def choices(self, root: str, experiment: str) -> dict[str, str]:
        """Return the file that an experiment takes for each group."""
        found = self.load(root, {"experiment": experiment})["hydra"]["runtime"]["choices"]
        return {group: found[group] for group in _GROUPS[root]}

    def load(self, root: str, choices: dict[str, str]) -> Any:
        found = {
            group: name if name == _OWN else look_up(group, name, self.options(group))
            for group, name in choices.items()
        }
        overrides = [f"{group}='{name}'" for group, name in found.items()]
        overrides.append(f"hydra.searchpath={json.dumps([f'file://{f}' for f in self.folders])}")
        return copy.deepcopy(_load(root, tuple(overrides)))

    def options(self, group: str) -> dict[str, str]:
        """Return the names of a group's files, by their lower-case form."""
        files = [
            path for top in (CONF, *self.folders) for path in sorted(top.glob(f"{group}/*.yaml"))
        ]
        return {path.stem.lower(): path.stem for path in files if path.stem != _OWN}


@functools.lru_cache(maxsize=32)  # The jobs of a sweep ask for the same few.
def _load(root: str, overrides: tuple[str, ...]) -> Any:
    import hydra
    from omegaconf import OmegaConf

    return OmegaConf.to_container(hydra.compose(root, list(overrides), return_hydra_config=True))


@contextlib.contextmanager
def _hydra(folders: Sequence[Path]) -> Iterator[_Hydra]:
    """Set Hydra up for our files, and put back the caller's own Hydra afterwards."""
    from hydra import initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    with _hydra_lock, contextlib.ExitStack() as stack:
        copies = [_clean_copy(folder, stack) for folder in folders]
        previous = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with initialize_config_dir(str(CONF), version_base="1.3"):
                yield _Hydra(copies)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            message = " ".join(str(error.__cause__ or error).split("Config search path")[0].split())
            for clean, folder in zip(copies, folders, strict=True):
                message = message.replace(str(clean), str(folder))
            raise InputError(f"The config files cannot be composed: {message}") from None
        finally:
            GlobalHydra.instance().hydra = previous


def _clean_copy(folder: Path, stack: contextlib.ExitStack) -> Path:
    """Copy a user's group files as plain UTF-8, for Hydra misses a header after a BOM.

    A file that sets top-level keys, as an experiment always does, is given that header.
    """
    if not folder.is_dir():
        raise InputError(f"--config-dir {folder} is not a folder.")
    clean = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for group in (*_GROUPS["config"], *_GLOBAL_GROUPS):
        for path in folder.glob(f"{group}/**/*.yaml"):
            text, target = read_text(path), clean / path.relative_to(folder)
            is_global = group in _GLOBAL_GROUPS or re.search(f"^{group}:", text, re.MULTILINE)
            if is_global and "@package" not in text:
                text = f"# @package _global_\n{text}"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
    return clean


def _interpolate(tree: Tree) -> Tree:
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    flat = flatten(tree)
    for key, value in flat.items():
        if isinstance(value, str) and "${" in value:
            try:
                config = OmegaConf.create(tree, flags={"allow_objects": True})
                found = OmegaConf.select(config, key)
                flat[key] = OmegaConf.to_object(found) if OmegaConf.is_config(found) else found
            except OmegaConfBaseException as error:
                reason = str(error).splitlines()[0]
                raise InputError(f"{key}={value} cannot be resolved: {reason}.") from None
    return merge(tree, nest(flat))
