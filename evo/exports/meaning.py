"""What an exported net's inputs and outputs mean."""

from typing import NamedTuple

from evo.nets.layout import FeedForward
from evo.store.policy import Policy
from games.errors import InputError


class Meaning(NamedTuple):
    net: FeedForward
    inputs: list[str]
    outputs: list[str]
    usage: str


def meaning_of(policy: Policy) -> Meaning:
    """Describe a policy's net, or refuse a policy without one."""
    game, observer, net = policy.player.game, policy.player.observer, policy.player.net
    if observer is None or net is None:
        raise InputError("A hand-made agent has no net. Export it as .npz, .json, .gif or .html.")
    usage = f"A net that plays {game.name} through the observer '{observer.name}'. {observer.usage}"
    usage = f"{usage} {observer.legend}".strip()
    if net.carried:
        usage += (
            " It is recurrent: its memory is zeros when an episode starts, and after that the next "
            "memory that came with the move that was played."
        )
    return Meaning(net, list(observer.features), list(observer.outputs), usage)
