"""Check that a game, an observer, an agent or a net keeps the contract, and say what is wrong.

It also prints the time of a step, and names each kernel that allocates.

python -m evo.check game=flappy.py:Flappy
python -m evo.check game=flappy.py:Flappy game.gap=0.2 episodes=100
python -m evo.check game=snake observer=mine.py:Eyes agent=mine.py:Bot
python -m evo.check game=snake net=mine.py:Gated
"""

import contextlib
import linecache

from evo import command
from evo.config import parts
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.players import PLAYER_SECTIONS, build_player, observers_for
from evo.config.tree import Tree
from evo.nets import NETS
from evo.nets.conformance import check_net
from evo.plugins.allowed import AllowedCode
from evo.policies.base import Player
from evo.policies.kinds import agent_player
from evo.terminal import say
from games.core.conformance import check_agent, check_game, check_observer
from games.core.contract import Agent, Game, Observer
from games.core.errors import InputError
from games.core.look_ahead import LookAhead
from games.core.registry import agents_of
from games.core.settings import Configurable, setting

_MOST_SITES = 8
_INSTEAD = (
    "Allocating can take longer than all the rest of a step. Keep scratch arrays in the state, or "
    "in an observer's or an agent's `new_memory`, and fill them in place. Write loops in place of "
    "lists, and of expressions on whole arrays such as `(a == b).sum()`."
)


class Settings(Configurable):
    """The keys of `conf/check.yaml`."""

    episodes: int = setting(low=1)


@command.entry_point(__doc__, "check.yaml")
def main(arguments: Arguments) -> int:
    composer = Composer()
    tree = composer.read(arguments.take(*PLAYER_SECTIONS))
    asked = command.plain_settings(Settings, "check.yaml", arguments)
    if arguments.paths or "name" not in tree.get("game", {}):
        raise InputError("Name the game, as in: python -m evo.check game=flappy.py:Flappy")
    game = parts.build_game(tree, composer.code)
    check_game(game, episodes=asked.episodes)
    players: dict[str, Player] = {}
    given_observers = [tree["observer"]] if tree.get("observer") else []
    fitting = observers_for(parts.choose("net", tree, NETS, composer.code)[0], game)
    for observer in given_observers + [{"name": kind.name} for kind in fitting or game.observers]:
        player = _checked_net_player(tree, observer, composer.code)
        players.setdefault(f"observer={player.sight().observer.name}", player)
    observers = [one.sight().observer for one in players.values()]
    timed = observers[:1] if given_observers else observers  # Each takes some seconds to compile.
    looking: list[Observer | Agent] = [one for one in timed if hasattr(one, "observe")]
    if "agent" in tree:
        agent = parts.build("agent", tree, agents_of(game), composer.code, game=game)
        check_agent(agent)
        looking.append(agent)
        players[f"agent={agent.name}"] = agent_player(agent, composer.code)

    say(f"{game.name} keeps the contract, in {asked.episodes} episodes of random play.")
    for name, player in players.items():
        plain = ", ".join(player.plain_parts)
        say(f"{name} " + (f"plays in Python. Not kernels: {plain}." if plain else "is compiled."))
    if not players:
        say("It has no observer, so no net can play it. List one in its `observers`.")
    _report_costs(game, looking)
    return 0


def _report_costs(game: Game, looking: list[Observer | Agent]) -> None:
    """Print the time of a step, also with each observer, and the kernels that allocate."""
    from games.core.costs import RandomPlay  # It imports Numba, which takes a second.

    with contextlib.closing(RandomPlay(game)) as play:
        say(f"A step takes {_as_time(play.seconds_per_step())}, in random play and with no net.")
        for part in looking:
            if isinstance(part, Observer):
                say(f"With observer={part.name} it takes {_as_time(play.seconds_per_step(part))}.")
        allocators = play.allocators(looking)
    for one in allocators:
        code = one.kernel.function.__code__
        place = f"{code.co_filename}, line {code.co_firstlineno}"
        say(f"\n`{one.name}` ({place}) allocates {one.allocations:,} times in {one.calls:,} calls.")
        for file, line, function in one.sites()[:_MOST_SITES]:
            source = linecache.getline(file, line).strip()
            say(f"  {file}, line {line}, in `{function}`:\n      {source}")
    if allocators:
        say(f"\n{_INSTEAD}")


def _as_time(seconds: float) -> str:
    for unit, size in (("ns", 1e-9), ("µs", 1e-6)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1000:,.1f} ms"


def _checked_net_player(tree: Tree, observer_section: Tree, code: AllowedCode) -> Player:
    """Build a player for one observer. Check the observer and the net, if they were named."""
    sections = {"game": tree["game"], "observer": observer_section, "net": tree.get("net", {})}
    player = build_player(sections, code)
    observer, net = player.sight()
    if observer_section is tree.get("observer") and observer.agent in (None, LookAhead):
        check_observer(observer)
    if "net" in tree:
        check_net(net)
    return player


if __name__ == "__main__":
    command.leave(main)
