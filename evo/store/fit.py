"""Explains a sound genome that no longer fits, because the user's game or net has changed."""

import contextlib
import dataclasses

from evo.nets.base import Net
from evo.policies.base import Player
from games.core.errors import InputError

_LARGEST_CHANGE = 256  # How far from today's size the earlier one is looked for.


def require_fit(genes: int, player: Player) -> None:
    """Refuse a saved genome whose length is not the player's, if outside code can be the cause.

    Our own parts never change their sizes, so with only those, such a genome is a damaged one.

    Args:
        genes: The length of the saved genome.
        player: The player that its file describes, as it is built today.

    Raises:
        InputError: With both sizes.
    """
    if genes == player.genes or player.is_trusted:
        return
    saved = f"{genes:,} genes"
    needed = f"{player.genes:,} genes"
    cause = "Either the game or its player has changed since this was saved, or the file has."
    net = player.parts().get("net")
    if isinstance(net, Net):
        needed += f", for {net.inputs} inputs and {net.outputs} outputs"
        if earlier := _sizes_with(genes, net):
            saved += f", as for {' or '.join(earlier)}"
            cause = "The game or its observer has changed since this was saved."
    raise InputError(
        f"Its genome has {saved}, but game={player.game.name} now needs {needed}. "
        f"{cause} Undo that change, or start a new run."
    )


def _sizes_with(genes: int, net: Net) -> list[str]:
    """Return each change of the net's inputs, or of its outputs, that would give it `genes`."""
    found = []
    for side in ("inputs", "outputs"):
        now = getattr(net, side)
        for size in range(max(now - _LARGEST_CHANGE, 1), now + _LARGEST_CHANGE + 1):
            with contextlib.suppress(Exception):  # A user's net may refuse a size in any way.
                if dataclasses.replace(net, **{side: size}).genes == genes:
                    found.append(f"{size} {side}")
                    break
    return found
