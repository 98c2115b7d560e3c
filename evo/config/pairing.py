"""Reads `algo=nsga2 net=neat` as the algorithm that joins that ranker to NEAT's operators."""

from evo.algorithms import WITH_NEAT, algorithm_for_net
from evo.algorithms.base import Algorithm
from evo.config.compose import Composer
from evo.config.criteria import listed
from evo.config.function import is_for_function, with_function_defaults, with_function_implied
from evo.config.tree import Tree
from evo.plugins.named import FROM


def compose_run(composer: Composer, given: Tree, saved: Tree) -> Tree:
    """Return a run's config, as `Composer.compose` does, with its ranker and its net paired."""
    given = with_function_implied(given, saved)
    tree = composer.compose("config", given, saved)
    if is_for_function(tree):
        tree = with_function_defaults(tree)
    section = tree["algo"]
    if (
        FROM not in section
        and section["name"] in WITH_NEAT
        and algorithm_for_net(tree.get("net", {}))
    ):
        ranked, paired = WITH_NEAT[section["name"]]
        of_net = {key: value for key, value in tree["net"].items() if key != "name"}
        settings = of_net | _meant_for_both(section, ranked, paired)
        if saved.get("algo", {}).get("name") in (ranked.name, paired.name):
            settings |= saved["algo"]
        settings |= given.get("algo", {}) | {"name": paired.name}
        tree = composer.compose("config", given | {"algo": settings}, saved)
    if listed(tree["objectives"]) and "solve" not in given:
        tree["solve"] = None  # A game's own rule for being solved is meant for one fitness.
    return tree


def _meant_for_both(section: Tree, ranked: type[Algorithm], paired: type[Algorithm]) -> Tree:
    """Return a section without the usual operators' defaults, and the settings only they have."""
    defaults = {name: str(field.default) for name, field in ranked.setting_fields().items()}
    only_for_ga = defaults.keys() - paired.setting_fields().keys()
    return {
        key: value
        for key, value in section.items()
        if key not in only_for_ga and str(value) != defaults.get(key)
    }
