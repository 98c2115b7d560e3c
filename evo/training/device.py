"""Refuses `device=gpu`, before anything starts, where it cannot work."""

from collections.abc import Iterable

from evo.backends.gpu import count_gpus
from evo.backends.launch import BackendSettings
from evo.backends.task import Device
from evo.policies.base import Player
from games.core.errors import InputError

_ADVICE = "To play on the CPU, add device=cpu."


def require_kernels(device: Device, players: Iterable[Player]) -> None:
    """Refuse plain Python for a GPU. This is instant, and needs no GPU."""
    if device == "cpu":
        return
    for player in players:
        sides = {"": player} | {
            f"the opponent {one.name}: ": one.player for one in player.opponents
        }
        for whose, side in sides.items():
            if side.plain_parts:
                raise InputError(
                    f"device=gpu plays only kernels, and cannot take {whose}"
                    f"{_parts_in_python(side)}. {_ADVICE}"
                )


def require_ready(device: Device, backend: BackendSettings, players: Iterable[Player]) -> None:
    """Refuse a GPU that is not there, and then any player that cannot be compiled for one.

    The nodes of a user's cluster have their GPUs checked as their workers start.
    """
    if device == "cpu":
        return
    try:
        if not backend.joins_cluster:
            count_gpus()
    except InputError as error:
        error.add_note(_ADVICE)
        raise


def _parts_in_python(player: Player) -> str:
    return ", ".join(player.plain_parts)
