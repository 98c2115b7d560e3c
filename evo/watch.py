"""Watch, play, scrub and share games in the browser.

python -m evo.watch
python -m evo.watch runs/first
python -m evo.watch '#s=42&m=df0P.a'
python -m evo.watch game=pacman agent=utility game.maze=mine.txt
"""

import logging
import os
import re
import sys
import threading
import webbrowser
from collections.abc import Sequence

from evo import command
from evo.config import parts
from evo.config.arguments import Arguments
from evo.config.tree import Tree, from_user, merge
from evo.play.seeds import first_test_seed
from evo.plugins.named import FROM, HASH
from evo.training.display import say
from evo.viewer.answers import Answers, Question
from evo.viewer.catalogue import (
    Entry,
    built_in_entries,
    given_entries,
    hand_made,
    require_watchable,
)
from evo.viewer.lines import game_fields, read_line, shown_games
from games.contract import Game
from games.errors import InputError, suggest
from games.hashing import is_own
from games.links import write_link
from games.settings import Configurable, setting

_LINK = re.compile(r"https?://|#|[smp]=|.*&[smp]=")


class Settings(Configurable):
    seed: int | None = setting(low=0, high=2**32 - 1)
    port: int = setting(low=0, high=65535)
    open: bool


def main(words: Sequence[str]) -> int:
    links = [word for word in words if _LINK.match(word.strip()) and not os.path.exists(word)]  # noqa: PTH110 (never raises)
    return command.execute(
        lambda arguments: _watch(arguments, links),
        lambda: command.usage(__doc__, "watch.yaml"),
        [word for word in words if word not in links],
    )


def _watch(arguments: Arguments, links: list[str]) -> int:
    from evo.viewer.server import HOST, listen, new_server

    chosen = from_user(arguments.take(*parts.CODE_KEYS))
    asked = command.plain_settings(Settings, "watch.yaml", arguments)
    has_rules = "game" in chosen and chosen["game"].keys() != {"name", FROM, HASH}
    if links[1:] or (links and (asked.seed is not None or has_rules)):
        raise InputError("A link holds its game and its seed. Give one link, and neither of those.")

    with listen(asked.port) as listener:
        line = read_line(links[0]) if links else None
        given = given_entries(arguments.paths)
        entries, game = _choose(given, chosen, line.game if line else None)
        if line:
            seed, moves, cursor, problems = line.link
            for problem in problems:
                logging.getLogger("evo").warning(problem)
        else:
            seed, moves, cursor = first_test_seed() if asked.seed is None else asked.seed, [], 0
        start = f"#{game_fields(game)}{write_link(seed, moves, cursor)[1:]}"
        answers = Answers(entries, start)
        _warm_up(answers, [start])

        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        say(f"The viewer is at {address} (Ctrl-C stops it)")
        others = [f"#{game_fields(kind())}s=0" for kind in shown_games().values() if is_own(kind)]
        threading.Thread(target=_warm_up, args=(answers, others), daemon=True).start()
        if asked.open and _has_screen():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        new_server(answers).run([listener])
    return 0


def _choose(given: list[Entry], tree: Tree, linked: Game | None) -> tuple[list[Entry], Game]:
    """Return all agents, the one to open on first, and the game to open on."""
    rules = tree.get("game", {})
    if given:
        rules = merge({"game": parts.describe(given[0].policy.player.game)}, tree)["game"]
    game = linked or parts.build_game({"game": rules})
    require_watchable(game)
    built_in = built_in_entries(game, *(entry.policy.player.game for entry in given))
    fitting = [e for e in given or built_in if type(e.policy.player.game) is type(game)]
    if not fitting:
        raise InputError(
            f"{given[0].label} plays {given[0].policy.player.game.name}, not {game.name}."
        )
    if given and not linked and tree.get("game", {}).keys() <= {"name", FROM, HASH}:
        game = fitting[0].policy.player.game
    name = "name" in rules or linked
    if given and FROM in tree.get("agent", {}):
        return [*given, *built_in], game  # It only named the code that they need.
    if "agent" in tree:
        if not name:
            raise InputError(f"Name the agent's game too. {suggest('', shown_games())}")
        if given or "name" not in tree["agent"]:
            raise InputError(
                "agent=NAME picks a hand-made agent. Choose a genome's depth on the page."
            )
        player = parts.build_player({"game": parts.describe(game), "agent": tree["agent"]})
        if player.net or not player.agent or player.agent.learns_map:
            raise InputError(f"agent={tree['agent']['name']} needs training. Name its run instead.")
        entry = hand_made(player, "Yours")
        if entry.depths:
            entry.playing(game, str(player.agent.settings["depth"]), None)  # Checks the limit.
        return [entry, *built_in], game
    return [*given, *built_in], game


def _warm_up(answers: Answers, links: list[str]) -> None:
    """Load the compiled rules, so that a pasted link opens at once."""
    for link in links:
        answers.line(Question(link=link))
        answers.position(Question(link=link))


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))


if __name__ == "__main__":
    command.leave(main)
