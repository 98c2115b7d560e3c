"""Refuses `device=gpu`, before anything starts, where it cannot work."""

from collections.abc import Iterable

from evo.backends.gpu import Device, count_gpus
from evo.backends.launch import BackendSettings
from evo.policies.base import Player
from evo.rollout.gpu.check import require_gpu_ready
from games.core.errors import InputError

_ADVICE = "To play on the CPU, add device=cpu."


def require_kernels(device: Device, players: Iterable[Player]) -> None:
    """Refuse plain Python for a GPU. This is instant, and needs no GPU."""
    if device == "cpu":
        return
    for player in players:
        parts = _parts_in_python(player)
        if not parts:  # Or the game's would come again with each opponent.
            for opponent in player.opponents:
                whose = f"the opponent {opponent.name} with"
                parts = parts + [f"{whose} {part}" for part in _parts_in_python(opponent.player)]
        if parts:
            raise InputError(
                f"device=gpu plays only kernels, and this is plain Python: {'; '.join(parts)}. "
                f"{_ADVICE}"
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
    for player in players:
        require_gpu_ready(player)


def _parts_in_python(player: Player) -> list[str]:
    """Describe each part that is played from Python, with its functions that are no kernels."""
    return [
        f"{key}={part.name} ({', '.join(names)})"
        for key, part in player.parts().items()
        if (names := [name for name in player.plain_parts if hasattr(part, name)])
    ] or player.plain_parts
