"""The config of a run that maximises a plain function: `function=FILE.py:NAME genes=N`."""

import math
import re

import numpy as np

from evo.algorithms.bounds import Bounds
from evo.algorithms.cma_rule import MAX_FULL_GENES
from evo.algorithms.ga import GeneticAlgorithm
from evo.config.operators import load_function
from evo.config.tree import Tree, flatten, is_set
from evo.plugins.files import describe_failure
from evo.plugins.named import NamedFunction
from evo.policies.function import FUNCTION, Function, FunctionPlayer, stats_of, takes_seed
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import Configurable, UnknownSettingError, items_of, setting

FUNCTION_KEYS = (FUNCTION, "genes", "batched")
_ONLY_FOR_GAMES = ("game", "observer", "agent", "net", "opponent", "solve")
_ONLY_WITH_NOISE = ("episodes", "race", "val", "test")
_WITHOUT_NOISE = {"episodes": 1, "val": {"episodes": 1, "every": 1}, "test": {"episodes": 0}}
_known_names: dict[tuple[str, int, bool], tuple[str, ...]] = {}
"""So that planning a sweep calls a costly function only once."""


class _Settings(Configurable):
    genes: int = setting(low=1, high=10**9)
    batched: bool


class _Size(Configurable):
    pop: int = setting(low=1, high=10**8)


class _Start(Configurable):
    init: tuple[float, ...] = setting(low=-1e37, high=1e37)


def is_for_function(tree: Tree) -> bool:
    """Return whether a config, or a genome's file, has a function in the place of a game."""
    section = tree.get("game", {})
    return isinstance(section, dict) and section.get("name") == FUNCTION and "from" not in section


def is_exact(saved: Tree) -> bool:
    """Return whether a run's saved config is for a function without noise."""
    return is_for_function(saved) and not saved["game"].get("noisy")


def with_function_implied(given: Tree, saved: Tree) -> Tree:
    """Return a user's keys with what `function=` and `bounds=` stand for."""
    algorithm = given.get("algo", {})
    if "bounds" in given:
        if "bounds" in algorithm:
            raise InputError("bounds is short for algo.bounds. Give only one of them.")
        algorithm = algorithm | {"bounds": given["bounds"]}
        given = {key: given[key] for key in given if key != "bounds"} | {"algo": algorithm}
    if not any(is_set(layer.get(FUNCTION)) for layer in (given, saved)):
        return given
    for key in _ONLY_FOR_GAMES:
        if is_set(given.get(key) or None) and given[key] != {"name": FUNCTION}:
            raise UnknownSettingError(f"A function plays no game, so it takes no {key}.", [key])
    if "name" not in saved.get("algo", {}) and "experiment" not in given:
        has_islands = str(given.get("islands", 1)) != "1"
        usual = "nsga2" if given.get("objectives") else "ga" if has_islands else "cma"
        algorithm = {"name": usual} | algorithm
    if genes_of_init := saved.get("game", {}).get("genes"):
        given = {"genes": genes_of_init} | given
    return given | {"game": {"name": FUNCTION}, "algo": algorithm}


def with_function_defaults(tree: Tree) -> Tree:
    """Return a composed config with the defaults that depend on the number of genes."""
    genes, algorithm = _settings_in(tree).genes, dict(tree["algo"])
    if not is_set(algorithm.get("covariance", "")):
        algorithm["covariance"] = "full" if genes <= MAX_FULL_GENES else "diagonal"
    pop = tree["pop"] if is_set(tree["pop"]) else 4 + int(3 * math.log(genes))
    start = listed_genome(tree["init"])
    return tree | {
        "algo": algorithm,
        "pop": pop,
        "init": str(list(start)) if start else tree["init"],
    }


def function_player(tree: Tree) -> FunctionPlayer:
    """Load a config's function, and call it once to learn which stats it returns."""
    settings, named = _settings_in(tree), load_function(FUNCTION, tree[FUNCTION])
    kind = named.source_hash, settings.genes, settings.batched
    if kind not in _known_names:
        point = _first_point(tree, settings.genes)
        genomes = np.tile(point, (_Size(pop=tree["pop"]).pop, 1)) if settings.batched else point
        _known_names[kind] = _names_returned(named, genomes)
    _require_meaningful(tree, _known_names[kind])
    return FunctionPlayer(
        game=Function(stats=tuple(dict.fromkeys(("score", "steps", *_known_names[kind])))),
        size=settings.genes,
        function=named,
        is_batched=settings.batched,
        is_noisy=takes_seed(named),
    )


def with_calls_of(player: FunctionPlayer, tree: Tree) -> Tree:
    """Return a config that calls a function without noise as seldom as it can."""
    algorithm = dict(tree["algo"])
    if not is_set(algorithm.get("replay", "")):
        del algorithm["replay"]
        if not player.is_noisy:
            algorithm["replay"] = 0 if "axes" in algorithm else False
    tree = tree | {"algo": algorithm}
    if player.is_noisy:
        return tree
    if isinstance(tree.get("schedule"), dict):
        tree["schedule"] = {key: one for key, one in tree["schedule"].items() if key != "episodes"}
    return tree | {
        key: tree[key] | value if isinstance(value, dict) else value
        for key, value in _WITHOUT_NOISE.items()
    }


def refuse_repeats(given: Tree, player: FunctionPlayer) -> None:
    """Refuse keys that would call a function again, unless it is noisy."""
    scheduled = {"schedule.episodes"}
    harmless = flatten(_WITHOUT_NOISE) | {"race": False}
    for key, value in () if player.is_noisy else flatten(given).items():
        is_about_noise = key.partition(".")[0] in _ONLY_WITH_NOISE or key in scheduled
        if is_about_noise and str(value).lower() != str(harmless.get(key)).lower():
            raise UnknownSettingError(
                f"{key} has no use, for the function takes no `seed`, and so counts as having no "
                "noise. If it is noisy, give it that parameter, and draw from it.",
                [key],
            )


def function_keys(player: FunctionPlayer) -> Tree:
    """Return what a run's config holds of its function."""
    assert isinstance(player.function, NamedFunction)
    keys = {FUNCTION: player.function.text, "genes": player.genes, "batched": player.is_batched}
    return {"game": {"name": FUNCTION, "noisy": player.is_noisy}, **keys}


def listed_genome(init: object) -> tuple[float, ...] | None:
    """Return the genes of `init=[1,2,3]`, or None if `init` is anything else."""
    is_listed = isinstance(init, list | tuple | np.ndarray) or re.fullmatch(
        r"\[[-+\d\s.,eE']*]", str(init)
    )
    return _Start.check({"init": init})["init"] if is_listed else None


def _settings_in(tree: Tree) -> _Settings:
    return _Settings(genes=tree["genes"], batched=tree["batched"])


def _first_point(tree: Tree, genes: int) -> Array:
    """Return a genome such as a search may begin with."""
    start = listed_genome(tree["init"]) or ()
    shares = np.random.default_rng(0).uniform(0.4, 0.6, genes)
    numbers = GeneticAlgorithm.check({"bounds": tree["algo"].get("bounds", ())}, "algo.")["bounds"]
    low, high = Bounds.of(numbers, genes) if numbers else (0, 1)
    point = np.array(start) if len(start) == genes else low + shares * (high - low)
    return np.clip(point, low, high) if numbers else point


def _names_returned(function: NamedFunction, genomes: Array) -> tuple[str, ...]:
    try:
        with np.errstate(all="ignore"):
            return tuple(stats_of(function, genomes, 0 if takes_seed(function) else None))
    except InputError as error:
        raise InputError(f"function={function.text}: {error}") from None
    except Exception as error:
        problem = f"function={function.text} fails on an array of shape {genomes.shape}"
        raise InputError(f"{problem}: {describe_failure(error)}") from error


def _require_meaningful(tree: Tree, returned: tuple[str, ...]) -> None:
    """Refuse a config that would rely on a score or on steps which the function does not give."""
    if "score" not in returned and tree["fitness"] != "score":
        raise InputError(
            f"Results go by `score`, and the function returns only {', '.join(returned)}. "
            "Have it return what is to be maximised as score, in place of fitness=."
        )
    for key in ("axes", "behaviour"):
        if "steps" not in returned and items_of(tree["algo"].get(key, ())) == ["steps"]:
            raise InputError(
                f"algo={tree['algo']['name']} needs algo.{key}=[NAME,NAME]: stats that the "
                "function returns in a dict, beside its score."
            )
