"""What a run starts from: `init=`, and with `init_population` a whole generation."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from evo.algorithms.bounds import BoundedAlgorithm
from evo.analysis.picks import load_member, member_asked
from evo.config.compose import Composer, lay_over
from evo.config.function import listed_genome
from evo.config.players import build_player, require_same_genome
from evo.config.schema import Config
from evo.config.tree import Tree, as_path, is_set
from evo.nets import section_for_layers
from evo.nets.base import Layer
from evo.policies.base import Player
from evo.policies.function import Function, FunctionPlayer
from evo.policies.with_net import WithNet
from evo.store import weights
from evo.store.checkpoint import Checkpoint, Population, load_checkpoint
from evo.store.policy import Policy, as_stored
from evo.store.run_folder import RunFolder
from games.core.contract import Array
from games.core.errors import InputError
from games.core.preprocessing import preprocessing_of
from games.jit.hashing import digest


def first_checkpoint(
    config: Config, start: Array | None, adopted: Sequence[Population] = ()
) -> Checkpoint:
    """Return a run before its first generation, which will search around `start` (genes,).

    `adopted` may hold the first genomes of each of its populations.
    """
    genomes = np.zeros((0, config.player.genes), np.float32) if start is None else start[None]
    algorithms = [config.new_algorithm(start, number) for number in range(config.populations)]
    if isinstance(first := algorithms[0], BoundedAlgorithm):
        given, genomes = genomes, first.clipped(genomes)
        if outside := np.count_nonzero(~np.isclose(given, genomes)):
            logging.getLogger("evo").warning(
                f"init has {outside} of its genes outside algo.bounds. They start on the bounds."
            )
    for algorithm, population in zip(algorithms, adopted, strict=False):
        algorithm.adopt(population.genomes[:].copy(), population.fitness.copy())
    fitness, statistics = np.zeros(len(genomes)), config.player.statistics
    populations = tuple(Population(one.state, genomes, fitness, statistics) for one in algorithms)
    return Checkpoint(config.to_tree(), config.player.game.version, populations)


def read_origin(init: object, given: Tree, saved: Tree, composer: Composer) -> Policy | None:
    """Return the genome that `init` is or names, if that is known before composing."""
    if isinstance(init, Policy):
        composer.code.include(init.player.code)
        return init
    if not is_set(init) or "${" in str(init):
        return None
    return read_named(str(init), given, saved, composer)


def read_named(init: str, given: Tree, saved: Tree, composer: Composer) -> Policy:
    """Return the genome in a file or a run folder, or the one that a list spells out."""
    if (genes := listed_genome(init)) is not None:
        player = FunctionPlayer(game=Function(stats=()), size=len(genes))
        return Policy(player, np.array(genes, np.float32))
    path = as_path(init)
    if weights.holds_weights(path) and weights.read_weights(path).meta is None:
        return _from_elsewhere(init, given, saved, composer)
    return load_member(path, member_asked(saved | given), composer.code)


def _from_elsewhere(init: str, given: Tree, saved: Tree, composer: Composer) -> Policy:
    """Return a net that says nothing of its game, as a player of the game that is asked for."""
    found = weights.read_weights(as_path(init)).layers
    player = build_player(composer.compose("config", given, saved), composer.code)
    try:
        if player.statistics.size:
            raise InputError(
                "a scale that changes during the run would change the inputs that it was made for. "
                "Leave observer.scale=running out: a scaling layer in the file is kept."
            )
        observer, net = player.sight()
        weights.require_chain(found, net.inputs, net.outputs)
        layers = weights.with_activations_between(found, _hidden_asked(given, player))
        if scaling := preprocessing_of(observer).scaling:
            mean, std = scaling  # The file's net takes observations that are not scaled.
            layers[0] = weights.composed(Layer(np.diag(std), mean), layers[0])
        shaped = lay_over({"net": section_for_layers(layers)}, saved)
        player = build_player(composer.compose("config", given, shaped), composer.code)
        genome = player.sight().net.genome_of_layers(layers)
    except InputError as error:
        raise InputError(f"init={init} does not fit game={player.game.name}: {error}") from None
    if len(layers) > 1 and "activation" not in lay_over(saved, given).get("net", {}):
        logging.getLogger("evo").warning(
            f"{init} does not say what its activation is, so it is read as "
            f"{player.sight().net.meaning}. Give net.activation to be sure."
        )
    return Policy(player, genome)


def _hidden_asked(given: Tree, player: Player) -> list[int] | None:
    """Return the sizes of the hidden layers, if the user has given them."""
    hidden = player.sections()["net"].get("hidden")
    return list(hidden) if hidden is not None and "hidden" in given.get("net", {}) else None


def fitted(origin: Player, genomes: Array, config: Config) -> Array:
    """Return genomes (..., genes) of the run that `init` names as this run's, or refuse them."""
    wanted = config.player
    if isinstance(origin, WithNet) and isinstance(wanted, WithNet):
        moved = wanted.net.genome_from(origin.net, genomes)
        if moved is not None:
            origin, genomes = dataclasses.replace(origin, net=wanted.net), moved
    require_same_genome(origin, wanted, f"init={config.run.init}")
    return genomes


def last_populations(config: Config, origin: Policy | None) -> tuple[Population, ...]:
    """Return the last generation of the run that `init` names, shared out as this run needs."""
    init = config.run.init
    folder = RunFolder(as_path(init))
    if origin is None or not folder.checkpoint.is_file():
        raise InputError("init_population=true needs init=RUN: a run folder, with its checkpoint.")
    last = load_checkpoint(folder.checkpoint)
    count = config.populations
    if len(last.populations) == count:
        shares = [(one.genomes, one.fitness) for one in last.populations]
    else:
        ranked = np.argsort(-last.fitness, kind="stable")
        dealt = [np.sort(ranked[number % len(ranked) :: count]) for number in range(count)]
        shares = [(last.genomes[picked], last.fitness[picked]) for picked in dealt]
    if last.genomes.shape[1:] != (origin.player.genes,) or not len(last.genomes):
        raise InputError(f"The checkpoint of init={init} does not fit its champion.")
    populations = []
    for genomes, fitness in shares:
        kept = np.sort(np.argsort(-fitness, kind="stable")[: config.run.pop])
        first = fitted(origin.player, genomes[kept], config)
        populations.append(Population({}, first, fitness[kept], last.populations[0].statistics))
    return tuple(populations)


def fingerprint_of(origin: Policy, populations: Sequence[Population]) -> str:
    """Return a hash of all that a run starts from."""
    if not populations:
        return origin.fingerprint
    arrays = [as_stored(origin.genome, origin.player.statistics)]
    for one in populations:
        arrays += [as_stored(one.genomes[:], one.statistics).astype(np.float32), one.fitness]
    return digest(b"".join(array.tobytes() for array in arrays))
