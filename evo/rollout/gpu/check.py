"""Refuses a player that a GPU cannot run, before anything starts."""

import functools

from evo.policies.base import Player
from evo.rollout.trial import try_out
from games.core.errors import InputError
from games.jit.errors import UnportableError


def rival_kinds(player: Player) -> list[Player | None]:
    """Return the kinds of opponent that a player meets. A loop is compiled for each."""
    if not player.game.is_for_two:
        return [None]
    return list(dict.fromkeys(one.player for one in player.opponents)) or [player]


def require_gpu_ready(player: Player) -> None:
    """Raise InputError if a user's kernels cannot be compiled for a GPU. Our own all can.

    A running scale is refused too, also an opponent's.
    """
    if any(one.statistics.size for one in (player, *(one.player for one in player.opponents))):
        raise InputError("device=gpu cannot play with observer.scale=running. Use device=cpu.")
    if player.is_trusted:
        return
    from evo.rollout.gpu.loop import loop_source  # It imports Numba, which takes a second.
    from evo.rollout.gpu.program import ptx_of

    try_out(player)
    try:
        for rival in rival_kinds(player):
            ptx_of(functools.partial(loop_source, player, rival))
    except UnportableError as error:
        raise InputError(
            f"device=gpu cannot play game={player.game.name}: {error}, or use device=cpu."
        ) from None
