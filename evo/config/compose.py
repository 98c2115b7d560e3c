"""Composes a command's config: the group files, then a saved config, then the user's own values."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evo.algorithms import algorithm_for_net
from evo.algorithms.bounds import STEP_SIZES, has_bounds
from evo.config.group_files import GroupFile, GroupFiles
from evo.config.hydra_habits import refuse_hydra_keys
from evo.config.interpolation import interpolate
from evo.config.tree import (
    MISSING,
    OWN_FILE,
    PLUGGABLE,
    Removed,
    Tree,
    flatten,
    is_free_value,
    is_set,
    merge,
    nest,
    spelled,
)
from evo.nets import NETS
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import FROM, NAMING_KEYS
from games.core.errors import InputError
from games.core.free_values import Typed
from games.core.registry import all_games
from games.jit.hashing import is_own

LIMITS = ("generations", "minutes", "steps", "evaluations")
_MAY_BE_NULL = (
    *LIMITS,
    "out",
    "resume",
    "init",
    "member",
    "opponent",
    "stop",
    "solve",
    "teacher",
    "data",
)
_GROUPS = {
    "config": ("game", "algo", "net", "backend"),
    "eval": ("game", "backend"),
    "imitate": ("game",),
}
_BUILT_IN_FILES = GroupFiles([])


class _Experiment(NamedTuple):
    """What an experiment is for, before the user changes any of it."""

    choices: dict[str, str]
    """The file that it takes from each group."""
    parts: dict[str, str]
    """The part that its settings in each section are meant for."""
    sweep: dict[str, str]


class Composer:
    """Makes the configs of one command or call, from its folders and with the code that it allows.

    `folders` hold further group files, as Hydra's `--config-dir` does.
    """

    def __init__(self, folders: Sequence[Path] = (), code: AllowedCode | None = None) -> None:
        self.folders = tuple(folders)
        self.code = code or AllowedCode()
        self._files = GroupFiles(folders) if folders else _BUILT_IN_FILES

    def read(self, values: Mapping[str, Any]) -> Tree:
        """Nest what the user typed or passed, and load its code. Never give it a saved file."""
        given = self._admit(nest(values))
        refuse_hydra_keys(flatten(given))
        given.pop("hydra", None)
        game = given.get("game", {})
        if self.folders and "name" in game and FROM not in game:
            # The user's own file for the game may name code, which a saved file is about to need.
            self._admit(nest(self._files.values_of("game", game["name"])))
        return given

    def sweep_of(self, experiment: object) -> dict[str, str]:
        """Return the overrides that an experiment sweeps over: its `hydra.sweeper.params`."""
        return self._experiment(str(experiment)).sweep if is_set(experiment) else {}

    def compose(self, root: str, given: Tree, saved: Tree | None = None) -> Tree:
        """Return the config file `root` with its groups, then `saved` over it, then `given`.

        `given` comes from `read`. `saved` comes from a file of unknown origin, so no code that it
        names is loaded, and no `${...}` in it is resolved.
        """
        given = _with_backend_implied(given)
        experiment = given.pop("experiment", None) if root == "config" else None
        saved = saved or {}
        user = lay_over(saved, given)
        chosen = self._chosen_files(root, user)
        defaults = self._admit(self._defaults(root, chosen, experiment, user))
        saved = _with_parts_of(defaults, chosen, saved)
        given = _with_parts_of(defaults, chosen, given)
        ours = _sections_of_our_parts(lay_over(defaults, lay_over(saved, given)))
        defaults, saved, given = (_in_lower_case(tree, ours) for tree in (defaults, saved, given))
        defaults = _without_schedules_of(given, defaults)
        tree = lay_over(defaults, lay_over(saved, given))
        tree = _without_removed(tree, below=lay_over(defaults, saved))
        literal = flatten(saved).keys() - flatten(given).keys()
        _refuse_missing(tree)
        return interpolate(tree, literal | _free_values_from_python(given))

    def _admit(self, tree: Tree) -> Tree:
        return tree | {key: self.code.admit(key, tree[key]) for key in PLUGGABLE if key in tree}

    def _chosen_files(self, root: str, user: Tree) -> dict[str, str]:
        """Return the file of each group whose part the user has named."""
        named = [group for group in _GROUPS[root] if "name" in user.get(group, {})]
        chosen = {group: _option(user[group]) for group in named}
        if chosen.get("game") == OWN_FILE:
            base = self.code.base_name("game", user["game"])
            if base in all_games():
                chosen["game"] = base  # A subclass has the defaults of the game that it changes.
        return chosen

    def _defaults(self, root: str, chosen: dict[str, str], name: object, user: Tree) -> Tree:
        """Return what the files say, for these choices and the experiment of this `name`."""
        experiment = self._experiment(str(name)) if is_set(name) else None
        choices = experiment.choices | chosen if experiment else chosen
        tree = _from_files(self._files.select(root, choices).files, user, experiment)
        if root == "config":
            wanted = lay_over(tree, user)
            tuning = f"{tree['game'].get('name')}_{wanted.get('agent', {}).get('name')}"
            if tuning in self._files.options("agent"):
                choices = choices | {"agent": tuning}
            algorithm = self.code.admit("algo", wanted["algo"])
            files = self._files_for(choices, algorithm)
            if has_bounds(wanted["algo"]):
                files = [_without_step_sizes(file) if file.is_built_in else file for file in files]
            tree = _from_files(files, user, experiment)
        unused_groups = set(_GROUPS["config"]) - set(_GROUPS[root])
        return {key: value for key, value in tree.items() if value or key not in unused_groups}

    def _files_for(self, choices: dict[str, str], algorithm: Tree) -> list[GroupFile]:
        """Return the files of a run. A subclass of an algorithm gets the game's tuning for it."""
        files, taken = self._files.select("config", choices)
        base = self.code.base_name("algo", algorithm) if FROM in algorithm else None
        tuning = f"{taken['game']}_{base}".lower()
        if base is None or tuning not in self._files.options("tuned"):
            return files
        inherited = _inherited_settings(self.code.find("algo", algorithm))
        files = self._files.select("config", choices | {"tuned": tuning}).files
        return [_only_with(inherited, file) if file.group == "tuned" else file for file in files]

    def _experiment(self, name: str) -> _Experiment:
        files, taken = self._files.select("config", {"experiment": name})
        without = _merged(file for file in files if not file.is_experiment)
        whole = _merged(files)
        parts = {group: _option(whole[group]) for group in _GROUPS["config"]}
        # An experiment may name a part among its values, as well as in its defaults list.
        choices = {
            group: taken[group] if part == _option(without[group]) else part
            for group, part in parts.items()
        }
        params = flatten(whole.get("hydra", {}).get("sweeper", {}).get("params") or {})
        sweep = {spelled(key.lstrip("+")): _as_typed(text) for key, text in params.items()}
        return _Experiment(choices | {"experiment": name}, parts, sweep)


def lay_over(below: Tree, above: Tree) -> Tree:
    """Merge two trees, where limits given above replace all those below."""
    if any(is_set(above.get(key)) for key in LIMITS):
        below = below | dict.fromkeys(LIMITS)
    return merge(below, above)


def _from_files(files: list[GroupFile], user: Tree, experiment: _Experiment | None) -> Tree:
    """Merge the files. What they say about one part does not reach another."""
    tree = _merged(files)
    files_name_own_net = FROM in tree["net"]
    has_own_net = files_name_own_net or FROM in user.get("net", {})
    # The layer sizes of a game or an experiment are meant for our dense nets.
    has_other_net = has_own_net or algorithm_for_net(user.get("net", {}))
    if has_other_net:
        files = [
            file if files_name_own_net and not file.is_built_in else _without_net(file)
            for file in files
        ]
        tree = _merged(files)
    net = NETS.get(user.get("net", {}).get("name") or tree["net"].get("name"))
    if net and net.asks_observer:  # A game's sizes are meant for its usual observer.
        files = [_without_net(file) if file.group == "game" else file for file in files]
        tree = _merged(files)
    tree.pop("hydra", None)
    if experiment is None:
        return tree

    plain = _merged(file for file in files if not file.is_experiment)
    for group, part in experiment.parts.items():
        if _option(plain[group]) == part:
            tree[group] = plain[group] | tree[group]
        elif group == "net" and not has_other_net and part != OWN_FILE:
            # Our nets share some settings, such as `hidden`. The others are left behind.
            unshared = NETS[part].setting_fields().keys() - plain[group] if part in NETS else ()
            shared = {key: value for key, value in tree[group].items() if key not in unshared}
            tree[group] = plain[group] | shared | {"name": plain[group]["name"]}
        else:
            tree[group] = plain[group]
            if isinstance(tree.get("schedule"), dict):
                tree["schedule"].pop(group, None)
    sets_other_limit = any(tree[key] != plain[key] for key in LIMITS if key != "generations")
    if sets_other_limit and tree["generations"] == plain["generations"]:
        tree["generations"] = None
    return tree


def _without_schedules_of(given: Tree, defaults: Tree) -> Tree:
    """Drop the files' schedule for each key that the user has set, or it would overrule them."""
    if not isinstance(defaults.get("schedule"), dict):
        return defaults
    typed = {key.lower() for key in flatten(given)}
    formulas = flatten(defaults["schedule"])
    kept = {key: formula for key, formula in formulas.items() if key.lower() not in typed}
    return defaults | {"schedule": nest(kept)}


def _as_typed(value: object) -> str:
    """Return a value from a file as it is written on a command line."""
    if isinstance(value, list):
        return f"[{','.join(_as_typed(item) for item in value)}]"
    return str(value)


def _inherited_settings(subclass: Any) -> set[str]:
    """Return the settings of our base class to which a subclass gives no default of its own."""
    base = next(kind for kind in subclass.__mro__ if is_own(kind))
    declared = base.setting_fields()
    fields = subclass.setting_fields()
    return {name for name, field in fields.items() if field is declared.get(name)}


def _only_with(settings: set[str], file: GroupFile) -> GroupFile:
    """Return a file without any setting of the algorithm but these."""
    values = nest(file.values)
    kept = {key: value for key, value in values.get("algo", {}).items() if key.lower() in settings}
    return file._replace(values=values | {"algo": kept})


def _without_step_sizes(file: GroupFile) -> GroupFile:
    """Return a file that leaves the step sizes to the algorithm, which fits them to its bounds."""
    values = nest(file.values)
    return _only_with(values["algo"].keys() - STEP_SIZES, file) if "algo" in values else file


def _without_net(file: GroupFile) -> GroupFile:
    return file._replace(values={key: value for key, value in file.values.items() if key != "net"})


def _merged(files: Iterable[GroupFile]) -> Tree:
    """Merge files as Hydra does, and give each group a section."""
    values: Tree = {}
    for file in files:
        values = _merge_as_hydra(values, file.values)
    return {group: {} for group in _GROUPS["config"]} | nest(values)


def _merge_as_hydra(below: Tree, above: Tree) -> Tree:
    # A dotted key from below would otherwise outlive the same key in a section above.
    replaced = flatten(above)
    merged = {key: below[key] for key in below if "." not in str(key) or key not in replaced}
    for key, value in above.items():
        if isinstance(value, dict) and isinstance(below.get(key), dict):
            merged[key] = _merge_as_hydra(below[key], value)
        elif value != MISSING or key not in below:
            merged[key] = value
    return merged


def _option(section: Tree) -> str:
    """Return the group file for the part that a section names."""
    return OWN_FILE if FROM in section else str(section.get("name", OWN_FILE))


def _with_backend_implied(given: Tree) -> Tree:
    """Return a copy in which an address means Ray, and asking for Ray means no fallback."""
    backend = given.get("backend", {})
    if is_set(backend.get("address")):
        backend = {"name": "ray", **backend}
    if backend.get("name") == "ray":
        return given | {"backend": {"fallback": False, **backend}}
    return dict(given)


def _with_parts_of(defaults: Tree, chosen: dict[str, str], layer: Tree) -> Tree:
    """Replace the name of each group file by that of the part that it sets up, which may differ."""
    layer = dict(layer)
    for group in chosen.keys() & layer.keys():
        if FROM not in layer[group] and layer[group].get("name") == chosen[group]:
            naming = {key: value for key, value in defaults[group].items() if key in NAMING_KEYS}
            layer[group] = layer[group] | naming
    return layer


def _sections_of_our_parts(tree: Tree) -> list[str]:
    """Return the sections whose part is built in. A user's game brings its observers and agents."""
    ours = [key for key in PLUGGABLE if FROM not in tree.get(key, {})]
    return ours if "game" in ours else [key for key in ours if key in ("net", "algo")]


def _in_lower_case(layer: Tree, sections: list[str]) -> Tree:
    """Return a copy with the settings of these sections in lower case, as ours are declared."""
    layer = dict(layer)
    for key in layer.keys() & set(sections):
        settings: Tree = {}
        for name, value in layer[key].items():
            settings = merge(settings, {name.lower(): value})
        layer[key] = settings
    return layer


def _without_removed(tree: Tree, below: Tree, prefix: str = "") -> Tree:
    """Take out each key that was typed as `~key`. A top-level one becomes null."""
    kept: Tree = {}
    for key, value in tree.items():
        old = below.get(key)
        if isinstance(value, Removed):
            _require_removable(f"{prefix}{key}", value, old, is_present=key in below)
            if not prefix:
                if key not in _MAY_BE_NULL:
                    raise InputError(f"~{key} is not supported: {key} needs a value.")
                kept[key] = None
        elif isinstance(value, dict):
            old_section = old if isinstance(old, dict) else {}
            kept[key] = _without_removed(value, old_section, f"{prefix}{key}.")
        else:
            kept[key] = value
    return kept


def _require_removable(key: str, removed: Removed, old: object, is_present: bool) -> None:
    key = key.removesuffix(".name")
    if not is_present:
        raise InputError(f"~{key} removes nothing: the config has no value for {key}.")
    found = _as_typed(old)
    if removed.expected not in (None, found):
        raise InputError(f"~{key}={removed.expected} does not match: {key} is {found}.")


def _refuse_missing(tree: Tree) -> None:
    """Raise InputError if a value that a person wrote is still `???`."""
    for key, value in flatten(tree).items():
        if isinstance(value, Typed) and value == MISSING:
            raise InputError(f"{key} is {MISSING}, which asks for a value. Add {key}=VALUE.")


def _free_values_from_python(given: Tree) -> set[str]:
    """Return the keys inside a dict setting that were not typed. They are taken as they are."""
    return {
        key
        for key, value in flatten(given).items()
        if (is_free_value(key) or isinstance(value, dict)) and not isinstance(value, Typed)
    }
