"""Writes the viewer as a folder that any static host can serve."""

import functools
import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from evo.config.tree import Tree
from evo.exports.replay_page import STATIC
from evo.store.files import remove, require_writable, write_bytes
from evo.store.outputs import belongs_to_run, require_replaceable
from evo.viewer.answers import Answers, Question
from evo.viewer.builder import NotForBrowserError
from evo.viewer.catalogue import Entry
from evo.viewer.coaching import coach_of
from evo.viewer.run_view import describe_run
from evo.viewer.web.files import FOLDER
from games.core.contract import Game
from games.core.errors import InputError
from games.core.registry import family_of
from games.jit.hashing import digest

_LIST = "files.json"
"""Names all the files of a site: for its visitors' caches, and for writing over it."""
_COMPILERS = 4


def require_free(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier site and hidden files, such as `.git`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"out={folder} is a file. Name a folder for the site.")
    require_writable(folder / _LIST)
    if belongs_to_run(folder):
        raise InputError(f"out={folder} is one of a run's own folders. Choose another.")
    is_used = folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir())
    if is_used and not _listed_in(folder):
        raise InputError(f"out={folder} holds other files. Name a new folder, or an earlier site.")


def write_site(folder: Path, answers: Answers, first: Game, say: Callable[[str], None]) -> int:
    """Write all that `answers` offers, opening on the game `first`. Return the number of bytes.

    In an earlier site, only that site's own files are replaced.
    """
    index = _Index(answers, first).build(say)
    paths = [path for path in sorted(STATIC.rglob("*")) if path.is_file()]
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    files |= {f"{FOLDER}/{name}": data for name, data in answers.builder.files.contents.items()}
    files["site.js"] = f"export default {json.dumps(index, allow_nan=False)};\n".encode()
    # A browser fetches the site anew when this one file has changed.
    version = digest(b"".join(files[name] for name in sorted(files)))
    files["offline.js"] = f'const VERSION = "{version}";\n'.encode() + files["offline.js"]

    earlier = _listed_in(folder)
    for name in sorted(files.keys() - earlier):
        require_replaceable(folder / name, None)
    _write_list(folder, sorted({*earlier, *files}))  # An interrupted site can be written over.
    for name, data in files.items():
        write_bytes(folder / name, data)
    for name in set(earlier) - set(files):
        remove(folder / name)
    _write_list(folder, sorted(files))
    return sum(map(len, files.values()))


def _write_list(folder: Path, names: list[str]) -> None:
    write_bytes(folder / _LIST, json.dumps({"evo site": names}, indent=0).encode())


def _listed_in(folder: Path) -> list[str]:
    """Return the files of the site that a folder holds, or none."""
    try:
        names = json.loads((folder / _LIST).read_bytes())["evo site"]
        return [name for name in names if folder.resolve() in (folder / name).resolve().parents]
    except (OSError, ValueError, KeyError, TypeError):
        return []


class _Index:
    """Works out beforehand all that a page would ask the server."""

    def __init__(self, answers: Answers, first: Game) -> None:
        self._answers = answers
        self._builder = answers.builder
        self._catalogue = answers.catalogue(Question())
        self._entries = answers.entries
        games = [first, *(entry.policy.player.game for entry in self._entries)]
        games += [one for game in games for one in family_of(game)]
        self._games = list({(type(game), repr(game)): game for game in games}.values())

    def build(self, say: Callable[[str], None]) -> Tree:
        specs = [self._spec(game) for game in self._games]
        say(f"Compiling {len(self._entries)} agents for the browser. Each is compiled only once.")
        with ThreadPoolExecutor(_COMPILERS) as pool:  # After an error, `map` cancels the rest.
            agents = list(pool.map(self._agent, self._entries))
        keys = [entry.key for entry in self._entries]
        kept = {key: agent for key, agent in zip(keys, agents, strict=True) if agent}
        listed = [one | {"stamp": ""} for one in self._catalogue["agents"] if one["key"] in kept]
        catalogue = self._catalogue | {"agents": listed}
        return {"catalogue": catalogue, "specs": specs, "agents": kept}

    def _spec(self, game: Game) -> Tree:
        try:
            spec = self._builder.spec(game) | {"coach": None}
            if game.coach:
                coach, policy = coach_of(game, self._answers.code)
                spec["coach"] = self._builder.player(policy, coach)
            return spec
        except NotForBrowserError as reason:
            raise _refusal(f"game={game.name}", reason) from None

    def _agent(self, entry: Entry) -> Tree | None:
        """Return an agent's bundles and genomes. One that was not asked for may be left out."""
        try:
            variants = self._variants(entry)
        except NotForBrowserError as reason:
            refusal = _refusal(entry.label, reason)
            if entry.group.startswith("Yours"):
                raise refusal from None
            logging.getLogger("evo").warning(f"An agent is left out. {refusal}")
            return None
        run = describe_run(entry.run) if entry.run else None
        playing = functools.partial(entry.playing, entry.policy.player.game, self._answers.code)
        genomes = {}
        for champion in run["champions"] if run else ():
            generation = champion["generation"]
            policy = playing(generation=generation)
            genomes[generation] = champion["stamp"] = self._builder.genome(policy)
        count = len(run["choice"]["members"]) if run and run["choice"] else 0
        members = [self._builder.genome(playing(member=member)) for member in range(count)]
        return {"variants": variants, "genomes": genomes, "members": members, "run": run}

    def _variants(self, entry: Entry) -> list[Tree]:
        """Return an agent's bundles by depth, for each game of the site that needs its own."""
        own = entry.policy.player.game
        depths: list[Any] = entry.depths or [None]
        variants: list[Tree] = []
        for game in [own, *(game for game in self._games if game.name == own.name)]:
            texts = {name: str(value) for name, value in game.settings.items()}
            if any(variant["fixed"].items() <= texts.items() for variant in variants):
                continue
            try:
                policies = [entry.playing(game, self._answers.code, depth) for depth in depths]
            except InputError:  # Its genome does not fit these settings. The page will say so.
                continue
            players = [self._builder.player(policy) for policy in policies]
            files = {depth or "": one["file"] for depth, one in zip(depths, players, strict=True)}
            fixed = {name: text for one in players for name, text in one["fixed"].items()}
            variants.append({"files": files, "genome": players[0]["genome"], "fixed": fixed})
        return variants


def _refusal(subject: str, reason: NotForBrowserError) -> InputError:
    return InputError(
        f"{subject} cannot run in a browser: {reason}. "
        "Without out=, the server plays it. docs/own-game.md says what a browser can run."
    )
