"""Reads `algo=nsga2 net=neat` as the algorithm that joins that ranker to NEAT's operators."""

from evo.algorithms import ALGORITHMS, algorithm_for_net
from evo.algorithms.nsga2 import NSGA2
from evo.config.compose import Composer
from evo.config.criteria import listed
from evo.config.tree import Tree
from evo.plugins.named import FROM


def compose_run(composer: Composer, given: Tree, saved: Tree) -> Tree:
    """Return a run's config, as `Composer.compose` does, with its ranker and its net paired.

    `algo=neat` with objectives means the same as `algo=nsga2 net=neat`.
    """
    tree = _paired(composer, given, saved)
    if listed(tree["objectives"]) and "solve" not in given:
        tree["solve"] = None  # A game's own rule for being solved is meant for one fitness.
    return tree


def _paired(composer: Composer, given: Tree, saved: Tree) -> Tree:
    tree = composer.compose("config", given, saved)
    section, net = tree["algo"], tree.get("net", {})
    kind = None if FROM in section else ALGORITHMS.get(section.get("name"))
    if kind is None:
        return tree
    if kind.brings_net:
        ranker = NSGA2.name if listed(tree["objectives"]) else ""
        paired = ALGORITHMS.get(f"{ranker}_{kind.name}")
    else:
        paired = ALGORITHMS.get(f"{kind.name}_{net['name']}") if algorithm_for_net(net) else None
    if paired is None:
        return tree

    # What the files say of the GA's operators is not meant for NEAT's, nor that of species for a
    # ranker. So only the half that stays is carried over.
    breeder = ALGORITHMS[paired.name.partition("_")[2]].setting_fields()
    if kind.brings_net:
        carried = {key: section[key] for key in breeder if key in section and key != "survivors"}
    else:
        carried = {key: value for key, value in section.items() if key not in breeder} | net
    kept = {key: value for key, value in carried.items() if key in paired.setting_fields()}
    earlier = saved["algo"] if saved.get("algo", {}).get("name") == paired.name else kept
    algorithm = earlier | given.get("algo", {}) | {"name": paired.name}
    return composer.compose("config", given | {"algo": algorithm}, saved)
