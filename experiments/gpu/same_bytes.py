"""Whether a GPU gives the CPU's episodes, and the CPU's runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import evo
from evo.backends.task import WorkerContext
from evo.config.compose import Composer
from evo.policies.base import Player
from evo.rollout.batches import Episodes
from evo.rollout.rollout import Rollout
from evo.store.checkpoint import load_checkpoint
from evo.store.run_folder import RunFolder
from evo.training.held_out import plan_evaluation
from evo.training.plan import plan_run
from experiments.tables import print_header, print_row, typed
from games.core.contract import Array
from games.core.errors import InputError
from games.core.registry import agents_of, all_games
from games.jit.hashing import ROOT

_NETS: list[dict[str, Any]] = [
    {"game": "snake", "net.hidden": [64, 33], "net.activation": "sigmoid"},
    {"game": "snake", "net.hidden": [], "net.bias": False},
    {"game": "snake", "net": "recurrent"},
    {"game": "snake", "observer": "probe", "net": "recurrent"},
    {"game": "snake", "observer": "grid", "game.size": 8, "net": "conv", "net.stride": 2},
    {"game": "minatar", "game.id": "asterix", "net": "glimpse"},
    {"game": "snake", "algo": "neat"},
    {"game": "poles", "algo": "neat", "algo.recurrent": True},
    {"game": "othello", "net": "tuples", "opponent": ["random", "heuristic@2"]},
]
_SMALL: dict[str, Any] = {
    "pop": 16,
    "generations": 3,
    "test.episodes": 0,
    "val.episodes": 12,
    "backend": "local",
}
_TIMEOUT = 600


def all_players() -> Iterator[dict[str, Any]]:
    """Yield the keys of each observer and agent of each compiled game, and of each kind of net."""
    for name, game in all_games().items():
        if game.state_fields is not None:
            rules = {"game": name} | ({"opponent": "random"} if game.is_for_two else {})
            yield from (rules | {"observer": observer.name} for observer in game.observers)
            for agent, kind in agents_of(game()).items():  # One thread is slow at a deep search.
                depth = {"agent.depth": 1} if "depth" in kind.setting_fields() else {}
                yield rules | {"agent": agent} | depth
    yield from _NETS


def player_and_genomes(keys: dict[str, Any], count: int) -> tuple[Player, Array]:
    """Return a player, and random genomes for it."""
    rng = np.random.default_rng(0)
    try:
        config = plan_run(keys | {"pop": max(count, 4)}).config
    except InputError:  # It has nothing to evolve.
        player = plan_evaluation(None, keys).policy.player
        return player, np.zeros((1, player.genes), np.float32)
    if not config.algorithm.brings_net:
        genomes = rng.normal(0, 0.4, (count, config.player.genes)).astype(np.float32)
        return config.player, genomes if config.algorithm.searches else np.abs(genomes)
    algorithm = config.new_algorithm()
    for _ in range(20):  # So that the nets have grown.
        algorithm.tell(rng.random(len(algorithm.ask())))
    return config.player, algorithm.ask()[:count]


def play_on_gpu(rollout: Rollout, genomes: Any, seeds: Array) -> Array:
    """Return the game's measures (genomes, seeds, measures)."""
    work = Episodes(genomes, seeds, block=None)
    played: Any = rollout.run(work.numbers, WorkerContext(_TIMEOUT, shared=work, gpu=0))
    return work.by_genome([played.measures])[..., : rollout.player.game.measures]


def check_players(genomes: int = 6, seeds: int = 6) -> bool:
    """Print how many episodes of each player end alike. Return whether all do."""
    print_header("Player", "Episodes", "Alike in every stat")
    all_alike = True
    for keys in all_players():
        player, rows = player_and_genomes(keys, genomes)
        on_cpu = Rollout(player).play(rows, np.arange(seeds))[..., : player.game.measures]
        alike = (play_on_gpu(Rollout(player), rows, np.arange(seeds)) == on_cpu).all(axis=-1)
        print_row(typed(keys), alike.size, alike.sum())
        all_alike &= bool(alike.all())
    return all_alike


def check_experiments() -> bool:
    """Print whether each experiment gives the same genomes. Return whether all do."""
    print_header("Experiment", "The same genomes")
    all_same = True
    for name in sorted(path.stem for path in ROOT.glob("conf/experiment/*.yaml")):
        if Composer().sweep_of(name):
            print_row(name, "is a sweep")
            continue
        try:
            on_gpu, on_cpu = (_last_generation(name, device) for device in ("gpu", "cpu"))
        except InputError as error:
            print_row(name, error)
            continue
        print_row(name, "yes" if on_gpu == on_cpu else "NO")
        all_same &= on_gpu == on_cpu
    return all_same


def _last_generation(experiment: str, device: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        evo.train(experiment=experiment, device=device, out=scratch, **_SMALL)
        last = load_checkpoint(RunFolder(Path(scratch)).checkpoint)
    return last.genomes[:].tobytes() + last.populations[0].fitness.tobytes()
