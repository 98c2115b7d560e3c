"""Check that a game, an observer or an agent keeps the contract, and say what is wrong.

python -m evo.check game=flappy.py:Flappy
python -m evo.check game=flappy.py:Flappy game.gap=0.2 episodes=100
python -m evo.check game=snake observer=mine.py:Eyes agent=mine.py:Bot
"""

from collections.abc import Sequence

from evo import command
from evo.config import parts
from evo.config.arguments import Arguments
from evo.config.tree import from_user
from evo.play.player import Player
from evo.training.display import say
from games.conformance import check_agent, check_game, check_observer
from games.errors import InputError
from games.registry import agents_of
from games.settings import Configurable, setting


class Settings(Configurable):
    episodes: int = setting(low=1)


def main(words: Sequence[str]) -> int:
    return command.execute(_check, lambda: command.usage(__doc__, "check.yaml"), words)


def _check(arguments: Arguments) -> int:
    tree = from_user(arguments.take("game", "observer", "agent"))
    asked = command.plain_settings(Settings, "check.yaml", arguments)
    if arguments.paths or "name" not in tree.get("game", {}):
        raise InputError("Name the game, as in: python -m evo.check game=flappy.py:Flappy")
    game = parts.build_game(tree)
    check_game(game, episodes=asked.episodes)
    players: dict[str, Player] = {}
    for section in filter(
        None, [tree.get("observer"), *({"name": o.name} for o in game.observers)]
    ):
        player = parts.build_player({"game": tree["game"], "observer": section})
        assert player.observer is not None
        if section is tree.get("observer") and not player.agent:
            check_observer(player.observer)
        players.setdefault(f"observer={player.observer.name}", player)
    if "agent" in tree:
        agent = parts.build("agent", tree, agents_of(game), game=game)
        check_agent(agent)
        players[f"agent={agent.name}"] = Player(game, agent=agent)

    say(f"{game.name} keeps the contract, in {asked.episodes} episodes of random play.")
    for name, player in players.items():
        plain = ", ".join(player.plain_parts)
        say(f"{name} " + (f"plays in Python. Not kernels: {plain}." if plain else "is compiled."))
    if not players:
        say("It has no observer, so no net can play it. List one in its `observers`.")
    return 0


if __name__ == "__main__":
    command.leave(main)
