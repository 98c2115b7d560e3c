"""Has a game's coach go through a line of play."""

import collections
import itertools
from collections.abc import Sequence
from typing import TypeAlias

from evo.config.tree import Tree
from evo.plugins.allowed import AllowedCode
from evo.policies.kinds import agent_player
from evo.rollout.episode import Episode
from evo.store.policy import Policy
from games.core.coach import Coach, Verdict
from games.core.contract import Game, copy_record
from games.core.errors import InputError

Verdicts: TypeAlias = dict[int, Verdict]
"""The verdict on each move, by its place in the line, from 0."""


def coach_of(game: Game, code: AllowedCode) -> tuple[Coach, Policy]:
    """Return a game's coach, and the policy that it judges by. Raise InputError if it has none."""
    if game.coach is None:
        raise InputError(f"game={game.name} has no coach.")
    coach = game.coach(game)
    player = agent_player(coach.agent, code)
    return coach, Policy(player, player.untrained_genome())


def judge(coach: Coach, episode: Episode, moves: list[int], numbers: Sequence[int]) -> Verdicts:
    """Have a coach grade some moves of a line.

    Args:
        coach: The game's coach.
        episode: The coach's agent, at the start of the line. It is played forward.
        moves: All the moves of the line.
        numbers: The places in `moves` of those to grade, from 0, in rising order.

    Returns:
        A verdict for each of `numbers`.
    """
    verdicts = {}
    played = 0
    for number in numbers:
        episode.follow(moves[played:number])
        before = copy_record(episode.state)
        values = episode.values()
        episode.step(moves[number])
        verdicts[number] = coach.judge(before, moves[number], episode.state, values)
        played = number + 1
    return verdicts


def debrief(verdicts: Verdicts) -> Tree:
    """Return the accuracy, the count of each grade, the longest streak and the worst move.

    A move is accurate if it has one of the two best grades. A streak is a run of accurate moves.
    """
    accurate = [verdict.grade in Coach.grades[:2] for verdict in verdicts.values()]
    streaks = [len(list(run)) for is_good, run in itertools.groupby(accurate) if is_good]
    counts = collections.Counter(verdict.grade for verdict in verdicts.values())
    weak = [number for number, is_good in zip(verdicts, accurate, strict=True) if not is_good]
    worst = max(weak, key=lambda number: verdicts[number].gap, default=None)
    return {
        "moves": len(verdicts),
        "accuracy": sum(accurate) / len(accurate) if accurate else None,
        "counts": {grade: counts[grade] for grade in Coach.grades},
        "streak": max(streaks, default=0),
        "worst": None if worst is None else {"number": worst + 1, **verdicts[worst]._asdict()},
    }
