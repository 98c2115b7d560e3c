"""What is done once before a player plays: new kernels are tried, and slow parts are named."""

import contextlib
import functools
import logging
import os
import platform

import numpy as np

from evo.backends.guard import run_guarded
from evo.nets.base import Net
from evo.plugins.code_hash import code_hash
from evo.policies.base import Player
from evo.rollout.episode import Episode
from evo.rollout.faults import PlayError
from games.core.errors import ConformanceError
from games.core.observing import check_rows
from games.jit.cache_files import cache_folder
from games.jit.errors import KernelIndexError
from games.jit.hashing import is_own
from games.jit.kernel import Kernel, is_plain, is_trusted
from games.jit.kernel_hash import kernel_hash

_MOST_STEPS = 5
_PATIENCE_SECONDS = 120
_OUR_STAND_INS = ("measure", "forward")


def try_out(player: Player) -> None:
    """Raise PlayError if a user's kernel does not compile, or leaves a feature unset.

    Each is compiled by itself here, so that the message is about that kernel and not a whole loop.
    """
    _name_python_parts(player)
    _warn_without_fma()
    users_kernels = [
        function
        for function in player.part_functions().values()
        if isinstance(function, Kernel) and not is_trusted(function) and not is_plain(function)
    ]
    if not users_kernels:
        return

    hashes = [kernel_hash(function) for function in users_kernels]
    parts = [(type(part), part.settings) for part in player.parts().values()]
    marker = cache_folder() / f"{code_hash((hashes, parts))}.tried"
    if marker.exists():
        return
    # A hang, or any other error, is left for the run to meet. It reports those with the genome.
    try:
        run_guarded(lambda: _play_briefly(player), lambda: 1, _PATIENCE_SECONDS)
    except KernelIndexError:
        return
    except ConformanceError as error:
        raise PlayError(str(error), frames=[], genome=None, seed=None) from None
    except Exception:
        return
    if None not in hashes:
        with contextlib.suppress(OSError):
            marker.touch()


def _play_briefly(player: Player) -> None:
    episode = Episode(player, np.zeros(player.genes), seed=0)
    for _ in range(_MOST_STEPS):
        if episode.alive:
            if player.shows_net:
                observer = player.sight().observer
                rows = np.full((observer.rows, len(observer.features)), np.nan, np.float32)
                observer.observe(episode.state, player.tables, observer.new_memory(), rows)
                check_rows(observer, episode.state, player.tables, rows)
            episode.step(episode.choice())
    episode.stats()


def _name_python_parts(player: Player) -> None:
    """Say which of the user's functions keep a compiled game from its compiled loop.

    A net without a graph has a message of its own, which also says that it has no exports.
    """
    functions = player.part_functions()
    names = [
        name for name in player.plain_parts if name in _OUR_STAND_INS or not is_own(functions[name])
    ]
    net = player.parts().get("net")
    if isinstance(net, Net) and not net.has_graph:
        pace = "plays from Python, which is slower than a kernel. It " * is_plain(net.forward)
        _warn_once(
            id(type(net)),
            f"net={net.name} {pace}has no `graph`, and so no exports such as .onnx and .py.",
        )
        names = [name for name in names if name not in ("load", "forward")]
    if names and not is_plain(player.game.step):
        listed = ", ".join(f"`{name}`" for name in names)
        _warn_once(
            id(type(player.game)),
            f"game={player.game.name} is compiled, but plays from Python, which is several times "
            f"slower. Write as a @games.kernel: {listed}.",
        )


@functools.cache
def _warn_once(class_id: int, message: str) -> None:
    """Warn once for each class of game or net, however many jobs play it."""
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
