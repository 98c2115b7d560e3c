"""What an exported net's inputs and outputs mean."""

from typing import NamedTuple

from evo.nets.conformance import check_net
from evo.nets.graph import Graph
from evo.store.policy import Policy
from games.core.errors import InputError
from games.core.preprocessing import Preprocessing
from games.jit.hashing import is_own


class Meaning(NamedTuple):
    """A genome's net, with words for those who use it elsewhere."""

    graph: Graph
    preprocessing: Preprocessing
    outputs: list[str]
    usage: str


def meaning_of(policy: Policy) -> Meaning:
    """Describe a policy's net, or refuse a policy without one."""
    game = policy.player.game
    try:
        observer, net = policy.player.sight()
    except InputError as error:
        raise InputError(f"{error} Export it as .npz, .json, .gif or .html.") from None
    if not is_own(type(net)):
        check_net(net, policy.genome)  # The graph is exported, and must be what has played.
    usage = f"A net that plays {game.name} through the observer '{observer.name}'. {observer.usage}"
    usage = f"{usage} {policy.preprocessing.usage}".strip()
    if net.carried:
        usage += (
            " It is recurrent: its memory is zeros when an episode starts, and after that the next "
            "memory that came with the move that was played."
        )
    return Meaning(net.graph_of(policy.genome), policy.preprocessing, list(observer.outputs), usage)
