"""The list of 2048's parts."""

from collections.abc import Mapping
from typing import ClassVar

from games.contract import Array, FiniteGame, FitnessFunction, Record, Stats
from games.g2048 import drawing, rules
from games.g2048.agents import Expectimax, Greedy
from games.g2048.coach import Coach2048
from games.g2048.direct import WholeBoard
from games.g2048.fitness import log_score, survival, top_tile
from games.g2048.foresight import Foresight
from games.g2048.lines import Lines
from games.links import App

APP = App("2048-Solver", "https://rlorenzo.github.io/2048-Solver/", 50_000)


class Game2048(FiniteGame):
    """2048 on a board of 4×4. `games.g2048.rules` gives the rules."""

    name = "2048"
    actions = rules.ACTIONS
    stats = rules.STATS
    state_fields = rules.STATE_FIELDS
    observers = (Lines, WholeBoard)
    agents = (Greedy, Expectimax, Foresight)
    fitness: ClassVar[Mapping[str, FitnessFunction]] = {
        "top_tile": top_tile,
        "survival": survival,
        "log_score": log_score,
    }
    moves_per_second = 8
    coach = Coach2048
    link_app = APP

    reset = rules.reset
    step = rules.step
    legal = rules.legal
    measure = rules.measure
    draw = staticmethod(drawing.draw)
    motion = staticmethod(drawing.motion)

    def tables(self) -> Record:
        return rules.build_tables()

    def milestones(self, stats: Stats) -> dict[str, Array]:
        tops = stats["max_tile"]
        least, most = int(tops.min()), int(tops.max())
        tiles = (2**rank for rank in range(1, 18))
        span = range(min(least, rules.WINNING_TILE), max(most, rules.WINNING_TILE) + 1)
        return {f"tile {tile}": tops >= tile for tile in tiles if tile in span}
