"""Play all pairs of some runs, genomes and hand-made agents, and rate them.

python -m evo.tournament runs/first runs/second heuristic heuristic@3
python -m evo.tournament runs/selfplay
python -m evo.tournament game=othello random greedy heuristic out=runs/agents

NAME@3 looks three moves ahead. One run alone stands for the champions of its generations.
"""

import math
from pathlib import Path
from typing import Literal

from evo import command
from evo.analysis.intervals import counted
from evo.analysis.playoff import pairings
from evo.analysis.style import save_figure
from evo.backends.gpu import Device
from evo.backends.launch import BACKENDS, launch
from evo.backends.task import MAX_WORKERS
from evo.config import parts
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.opponents import require_both_sides
from evo.config.players import PLAYER_SECTIONS
from evo.config.tree import as_path, headline
from evo.plugins.named import NAMING_KEYS
from evo.rollout.seeds import MAX_EPISODES, held_out_seeds
from evo.store.file_kinds import HEAT_MAP, RATINGS, SCORES
from evo.store.files import write_text
from evo.store.outputs import require_replaceable
from evo.store.run_folder import new_folder
from evo.terminal import episode_display, say
from evo.tournaments.field import MOST_PLAYERS, field_of, play_all
from evo.tournaments.ratings import ratings_of
from evo.tournaments.standings import Standings
from evo.training.device import require_kernels, require_ready
from games.core.errors import InputError
from games.core.settings import Configurable, setting

_FILES = {"tournament.csv": SCORES, "ratings.csv": RATINGS, "tournament.png": HEAT_MAP}


class Settings(Configurable):
    """The keys of `conf/tournament.yaml`."""

    episodes: int = setting(low=2, high=MAX_EPISODES)
    champions: int = setting(low=2, high=MOST_PLAYERS)
    split: Literal["test", "val"]
    device: Device
    workers: int | Literal["auto"] = setting(low=1, high=MAX_WORKERS)
    out: str | None


@command.entry_point(__doc__, "tournament.yaml")
def main(arguments: Arguments) -> int:
    composer = Composer()
    chosen = composer.read(arguments.take(*PLAYER_SECTIONS, "backend"))
    asked = command.plain_settings(Settings, "tournament.yaml", arguments)
    require_both_sides("episodes", asked.episodes)
    if chosen.get("agent", {}).keys() - set(NAMING_KEYS):
        raise InputError("Give a player's depth after its name, as in heuristic@3.")
    names = [str(path) for path in arguments.paths]
    rules = {"game": chosen.get("game", {})}
    players = field_of(names, rules, asked.champions, composer.code)
    folder = _folder(asked, arguments.paths)
    scores, ratings, picture = (folder / name for name in _FILES)

    backend = parts.build(
        "backend",
        {"backend": {"name": "local"} | chosen.get("backend", {})},
        BACKENDS,
        composer.code,
    )
    require_kernels(asked.device, (pair for *_, pair in pairings(players)))
    require_ready(asked.device, backend, (pair for *_, pair in pairings(players)))
    seeds = held_out_seeds(asked.split, asked.episodes, bits=players[0].player.game.seed_bits)
    total = asked.episodes * math.comb(len(players), 2)
    with (
        launch(backend, asked.workers, [one.player for one in players], asked.device) as workers,
        episode_display(total) as advance,
    ):
        outcomes = play_all(players, seeds, workers, advance)

    game = players[0].player.game
    given = {key: value for key, value in game.settings.items() if value is not None}
    settings = "".join(f", {key}={headline(value)}" for key, value in given.items())
    title = f"{game.name}{settings}: {counted(asked.episodes, f'{asked.split} game')} for each pair"
    standings = Standings([one.name for one in players], outcomes, ratings_of(outcomes))
    say(f"{title}\n\n{standings.to_text()}")
    write_text(scores, standings.scores_csv())
    write_text(ratings, standings.ratings_csv())
    save_figure(standings.draw(title), picture, "tournament")
    say(f"\nSaved:\n  {scores}\n  {ratings}\n  {picture}")
    return 0


def _folder(asked: Settings, paths: list[Path]) -> Path:
    """Return where to write. Refuse a folder in which that would replace anything else."""
    if asked.out:
        folder = as_path(asked.out)
    elif len(paths) == 1 and paths[0].is_dir():
        folder = paths[0]
    else:
        folder = new_folder("tournament")
    for name, kind in _FILES.items():
        require_replaceable(folder / name, kind)
    return folder


if __name__ == "__main__":
    command.leave(main)
