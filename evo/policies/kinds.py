"""Picks the kind of player for a set of parts. A new kind gets its line here."""

from evo.nets.base import Net
from evo.plugins.allowed import AllowedCode
from evo.policies.base import Player
from evo.policies.direct import DirectPlayer
from evo.policies.hand_made import HandMadePlayer
from evo.policies.map import MapPlayer
from evo.policies.scaled import scaled_player
from evo.policies.search import SearchPlayer
from games.core.contract import Agent, Observer


def agent_player(agent: Agent, code: AllowedCode | None = None) -> Player:
    """Return the player of a hand-made agent. `code` holds any user's classes among the parts."""
    needed = (code or AllowedCode()).needed_by({"game": agent.game, "agent": agent})
    kind = MapPlayer if agent.learns_map else HandMadePlayer
    return kind(game=agent.game, agent=agent, code=needed)


def net_player(
    observer: Observer,
    net: Net,
    search: Agent | None = None,
    code: AllowedCode | None = None,
    is_scaled: bool = False,
) -> Player:
    """Return the player of a net. `search` is the agent that the observer names, if any.

    It has a running scale if it `is_scaled`, or if the observer asks for one.
    """
    game = observer.game
    needed = (code or AllowedCode()).needed_by({"game": game, "observer": observer, "net": net})
    if is_scaled or observer.has_running_scale():
        return scaled_player(observer, net, search, needed)
    if search is None:
        return DirectPlayer(game=game, observer=observer, net=net, code=needed)
    return SearchPlayer(game=game, observer=observer, net=net, agent=search, code=needed)
