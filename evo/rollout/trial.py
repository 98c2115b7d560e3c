"""What is done once before a player plays: new kernels are tried, and slow parts are named."""

import contextlib
import functools
import logging
import os
import platform
import time

import numpy as np

from evo.backends.guard import run_guarded
from evo.plugins.meaning import meaning_hash
from evo.policies.base import Player
from evo.rollout.episode import Episode
from evo.rollout.faults import PlayError
from games.hashing import is_own
from games.kernel import Kernel, bounds_checked, is_plain
from games.kernel_errors import KernelError
from games.kernel_hash import kernel_hash

_EPISODES = 20
_MOST_STEPS = 25_000
_MOST_SECONDS = 2
_RANDOM_SHARE = 0.3  # So many of its moves are random, to reach more of the game.
_PATIENCE_SECONDS = 120
_OUR_STAND_INS = ("measure", "forward")


def try_out(player: Player) -> None:
    """Raise PlayError if a user's kernel does not compile, or soon uses a wrong index.

    Compiled play checks no bounds, so there such a mistake could crash the process.
    """
    _name_python_parts(player)
    _warn_without_fma()
    users_kernels = [
        function
        for function in player.functions().values()
        if isinstance(function, Kernel) and not is_own(function) and not is_plain(function)
    ]
    if not users_kernels:
        return

    from games.kernel_cache import cache_folder  # It imports Numba, which takes a second.

    hashes = [kernel_hash(function) for function in users_kernels]
    parts = [(type(part), part.settings) for part in player.parts().values()]
    receipt = cache_folder() / f"{meaning_hash((hashes, parts))}.tried"
    if receipt.exists():
        return
    # A hang, or any other error, is left for the run to meet. It reports those with the genome.
    try:
        run_guarded(lambda: _play_checked(player), lambda: 1, _PATIENCE_SECONDS)
    except KernelError as error:
        raise PlayError(str(error), frames=[], genome=None, seed=None) from None
    except Exception:
        return
    if None not in hashes:
        with contextlib.suppress(OSError):
            receipt.touch()


@bounds_checked()
def _play_checked(player: Player) -> None:
    rng = np.random.default_rng(0)
    steps = 0
    deadline = None
    for seed in range(_EPISODES):
        genome = player.first_genome(rng)
        episode = Episode(
            player, rng.normal(0, 0.4, player.genes) if genome is None else genome, seed
        )
        while episode.alive:
            action = episode.choice()
            if not player.game.continuous and rng.random() < _RANDOM_SHARE:
                action = int(rng.choice(episode.legal()))
            episode.step(action)
            steps += 1
            deadline = deadline or time.monotonic() + _MOST_SECONDS  # The first step compiles.
            if steps == _MOST_STEPS or time.monotonic() > deadline:
                episode.stats()
                return
        episode.stats()


def _name_python_parts(player: Player) -> None:
    """Say which of the user's functions keep a compiled game from its compiled loop."""
    functions = player.functions()
    names = [
        name for name in player.plain_parts if name in _OUR_STAND_INS or not is_own(functions[name])
    ]
    if names and not is_plain(player.game.step):
        listed = ", ".join(f"`{name}`" for name in names)
        _warn_once(
            id(type(player.game)),
            f"game={player.game.name} is compiled, but plays from Python, which is several times "
            f"slower. Write as a @games.kernel: {listed}.",
        )


@functools.cache
def _warn_once(game_id: int, message: str) -> None:
    """Warn once for each class of game, however many jobs play it."""
    logging.getLogger("evo").warning(message)


@functools.cache
def _warn_without_fma() -> None:
    """Only x86 processors may lack it. Numba's variables can also tell it not to use it."""
    from llvmlite import binding

    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        is_generic = os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic"
        features = "" if is_generic else binding.get_host_cpu_features().flatten()
    if platform.machine().lower() in ("x86_64", "amd64") and "+fma" not in features.split(","):
        logging.getLogger("evo").warning(
            "This processor has no FMA instructions, so nets run many times slower. In a virtual "
            "machine, pass the host's CPU type through."
        )
