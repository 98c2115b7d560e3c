"""What the page asks, and the answers. Each request holds its whole line of play, as a link."""

import collections
import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evo.config.tree import Tree
from evo.exports.reel import Reel, plain_values
from evo.play.episode import Episode
from evo.play.player import Player
from evo.store.policy import Policy
from evo.viewer import coaching
from evo.viewer.catalogue import Entry, game_to_json
from evo.viewer.lines import MAX_MOVES, Line, read_line
from evo.viewer.net_view import describe_net
from evo.viewer.run_view import describe_run
from games.errors import InputError
from games.replay import directions, picture, ways
from games.settings import Configurable, setting

_PLAY_SECONDS = 0.1
_EPISODES_KEPT = 12


class Question(Configurable):
    """The fields of a request. Each answer reads those that it needs."""

    link: str = "#"
    agent: int = setting(0, low=0)
    depth: str | None = None
    generation: int | None = setting(None, low=0)
    count: int = setting(1, low=1, high=10_000)
    motion: bool = False
    net: bool = False
    only: tuple[int, ...] = setting((), low=0)


class Answers:
    """Its methods may be called from several threads at once."""

    def __init__(self, entries: Sequence[Entry], start: str) -> None:
        self.entries, self.start = entries, start
        self._idle: collections.deque[tuple[object, Policy, Episode]]
        self._idle, self._lock = collections.deque(maxlen=_EPISODES_KEPT), threading.Lock()

    def catalogue(self, asked: Question) -> Tree:
        firsts = {entry.policy.player.game.name: entry for entry in reversed(self.entries)}
        games = [game_to_json(firsts[name].policy.player.game) for name in sorted(firsts)]
        agents = [{"id": number, **entry.to_json()} for number, entry in enumerate(self.entries)]
        return {"games": games, "agents": agents, "start": self.start, "maxMoves": MAX_MOVES}

    def line(self, asked: Question) -> Tree:
        """The link's game, and the moves of it that can be played."""
        line = read_line(asked.link)
        headings = directions(line.game, line.tables, line.state_after(0)[0], line.link.moves)
        return {"game": game_to_json(line.game), **line.link._asdict(), "directions": headings}

    def position(self, asked: Question) -> Tree:
        """The picture at the cursor, and if asked for, that of the move that led there."""
        line, reel = _whole_line(asked), Reel()
        game, tables, cursor = line.game, line.tables, line.link.cursor
        state, alive = line.state_after(cursor)
        mask, sprites = game.legal(state, tables) if alive else 0, []
        if asked.motion and cursor and game.motion:
            before = line.state_after(cursor - 1)[0]
            sprites = game.motion(before, line.played[-1], state, tables)
        return {
            "frame": reel.frame(picture(game, tables, state)),
            "motion": [reel.sprite(sprite) for sprite in sprites],
            "shapes": reel.shapes,
            "legal": [bool(mask >> action & 1) for action in range(len(game.actions))],
            "ways": ways(game, tables, state),
        }

    def advice(self, asked: Question) -> Tree:
        """An agent's values at the cursor, and if asked for, the inside of its net."""
        with self._agent_at(asked) as (policy, episode):
            net = describe_net(policy, episode) if asked.net else None
            values = plain_values(episode.values())
            return {"values": values, "caveats": policy.player.caveats, "net": net}

    def play(self, asked: Question) -> Tree:
        """An agent's next moves: `count` of them, or as many as it finds in a moment."""
        with self._agent_at(asked) as (policy, episode):
            steps: list[Tree] = []
            player, deadline = policy.player, time.monotonic() + _PLAY_SECONDS
            while episode.alive and len(steps) < asked.count:
                move, values = episode.choice(), plain_values(episode.values())
                direction = ways(player.game, player.tables, episode.state)[move]
                steps.append({"move": move, "direction": direction, "values": values})
                episode.step(move)
                if time.monotonic() > deadline:
                    break
            return {"steps": steps, "alive": episode.alive}

    def verdict(self, asked: Question) -> Tree:
        """The coach on the move before the cursor."""
        line = _whole_line(asked)
        verdicts = self._judge(line, range(max(line.link.cursor - 1, 0), line.link.cursor))
        return {"verdict": next((verdict._asdict() for verdict in verdicts.values()), None)}

    def debrief(self, asked: Question) -> Tree:
        """The coach on all moves up to the cursor, or `only` on some."""
        line = _whole_line(asked)
        numbers = sorted(number for number in set(asked.only) if number < line.link.cursor)
        return coaching.debrief(self._judge(line, numbers or range(line.link.cursor)))

    def run(self, asked: Question) -> Tree:
        """A run's curves and champions, as they are now."""
        entry = self._entry(asked)
        if entry.run is None:
            raise InputError(f"{entry.label} is not a run.")
        return describe_run(entry.run)

    def _judge(self, line: Line, numbers: Sequence[int]) -> coaching.Verdicts:
        if line.game.coach is None:
            raise InputError(f"game={line.game.name} has no coach.")
        coach = line.game.coach(line.game)
        player = Player(line.game, agent=coach.agent)
        key = ("coach", repr(line.game))
        with self._lend(key, lambda: Policy(player, np.zeros(player.genes)), line) as (_, episode):
            return coaching.judge(coach, episode, line.played, numbers)

    @contextlib.contextmanager
    def _agent_at(self, asked: Question) -> Iterator[tuple[Policy, Episode]]:
        line, entry = _whole_line(asked), self._entry(asked)
        choice = (asked.depth, asked.generation)
        key = (entry, repr(line.game), *choice)
        with self._lend(key, lambda: entry.playing(line.game, *choice), line) as (policy, episode):
            episode.follow(line.played)
            yield policy, episode

    @contextlib.contextmanager
    def _lend(
        self, key: object, build: Callable[[], Policy], line: Line
    ) -> Iterator[tuple[Policy, Episode]]:
        """Lend an episode at its start. It is kept afterwards, with the agent's tables."""
        with self._lock:
            kept = next((item for item in self._idle if item[0] == key), None)
            if kept:
                self._idle.remove(kept)
        if kept is None:
            policy = build()
            kept = (key, policy, Episode(policy.player, policy.genome, line.link.seed))
        kept[2].restart(line.link.seed)
        yield kept[1:]
        with self._lock:
            self._idle.append(kept)

    def _entry(self, asked: Question) -> Entry:
        if asked.agent >= len(self.entries):
            raise InputError(f"There is no agent {asked.agent}. Load the page again.")
        return self.entries[asked.agent]


def _whole_line(asked: Question) -> Line:
    line = read_line(asked.link)
    if line.link.problems:
        raise InputError(" ".join(line.link.problems))
    return line
