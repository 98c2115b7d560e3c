"""Who takes part in a tournament, and the playing of its games."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from evo.analysis.intervals import counted
from evo.analysis.playoff import round_robin
from evo.backends.dispatcher import Backend
from evo.config import parts
from evo.config.tree import Tree, as_path, merge
from evo.plugins.allowed import AllowedCode
from evo.policies.base import Opponent
from evo.store.opponents import contender, opponent_of
from evo.store.policy import load_policy
from evo.store.run_folder import RunFolder
from evo.store.search import runs_in
from evo.tournaments.ratings import GAMES_WITHOUT_CHANCE
from games.core.contract import Array, Game
from games.core.errors import InputError
from games.core.two_players import DRAWN

MOST_PLAYERS = 64


def field_of(
    names: Sequence[str], rules: Tree, champions: int, code: AllowedCode
) -> list[Opponent]:
    """Return the players that some words name. One run alone stands for its champions."""
    names = [str(run) for name in names for run in _expanded(name)]
    if len(names) > MOST_PLAYERS:
        raise InputError(f"A tournament takes {MOST_PLAYERS} players, and has {len(names)}.")
    game = _game_of(names, rules, code)
    named = dict(zip(names, names, strict=True))
    if len(named) < len(names):
        raise InputError("A player is named twice. Name each once.")
    if len(names) == 1 and as_path(names[0]).is_dir():
        named = _champions_of(as_path(names[0]), champions)
    if len(named) < 2:
        raise InputError("A tournament needs two players, or one run that has had two champions.")
    return [opponent_of(label, contender(text, game, code)) for label, text in named.items()]


def play_all(
    players: Sequence[Opponent], seeds: Array, backend: Backend, progress: Callable[[int], None]
) -> Array:
    """Have each pair play these episodes. Return their outcomes, as `ratings` takes them.

    Where a pair only repeats the same two games, each of those counts once.
    """
    outcomes = np.zeros((len(players), len(players), 3), np.int64)
    repeating = 0
    game = players[0].player.game
    for row, column, measures in round_robin(players, seeds, backend, progress):
        scores = measures[:, game.stats.index("score")]
        if len(seeds) > GAMES_WITHOUT_CHANCE and _only_repeat(game, measures):
            repeating += 1
            scores = scores[:GAMES_WITHOUT_CHANCE]
        outcomes[row, column] = [
            (scores < DRAWN).sum(),
            (scores == DRAWN).sum(),
            (scores > DRAWN).sum(),
        ]
        outcomes[column, row] = outcomes[row, column, ::-1]
    if repeating:
        logging.getLogger("evo").warning(
            f"{counted(repeating, 'pair')} played the same two games again and again. Each counts "
            "once, and those players get no interval. game.noise=0.1 makes games differ."
        )
    return outcomes


def _only_repeat(game: Game, measures: Array) -> bool:
    """Return whether the episodes (episodes, measures) with each side were one and the same."""
    is_noisy = game.random_move_share > 0
    same_side = measures[:-GAMES_WITHOUT_CHANCE], measures[GAMES_WITHOUT_CHANCE:]
    return not is_noisy and np.array_equal(*same_side)


def _expanded(name: str) -> Sequence[Path | str]:
    return runs_in(as_path(name)) if as_path(name).is_dir() else [name]


def _game_of(names: Sequence[str], rules: Tree, code: AllowedCode) -> Game:
    """Return the game of the first saved genome, with the settings that the user has given."""
    paths = (as_path(form) for name in names for form in (name, name.rpartition("@")[0]) if form)
    if path := next((path for path in paths if path.exists()), None):
        saved = load_policy(path, code).under_test_rules().player.sections()
        rules = merge({"game": saved["game"]}, rules)
    elif "name" not in rules.get("game", {}):
        raise InputError("Name a run, or else the game of these agents, as in game=othello.")
    game = parts.build_game(rules, code)
    if not game.is_for_two:
        raise InputError(f"game={game.name} has one player. Compare its runs with evo.plot.")
    if not game.scores_outcomes:
        raise InputError(
            f"game={game.name} is cooperative, so nobody wins. Compare its runs with evo.plot."
        )
    return game


def _champions_of(run: Path, most: int) -> dict[str, str]:
    """Return the files of up to `most` champions by their labels, from the first to the last."""
    files = list(RunFolder(run).champions().items())
    picks = np.linspace(0, len(files) - 1, min(most, len(files))).round().astype(int)
    return {f"generation {files[pick][0]}": str(files[pick][1]) for pick in picks}
