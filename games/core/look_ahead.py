"""Alpha-beta search for any game of two players, over a value of positions."""

from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from games.core.contract import Agent, Array, Net, Observer, Record, copy_record, new_record
from games.core.errors import InputError
from games.core.moves import move_finder
from games.core.settings import context, setting
from games.core.two_players import DRAWN, TwoPlayerGame
from games.jit.kernel import Function, is_plain, link, trusted_kernel

MAX_DEPTH = 10
_MOST_PLIES = MAX_DEPTH + 4  # A line may go on past its depth, until the right side has moved.
END_VALUE = 1e9
"""What a game that is won is worth. A lost one is worth as much less than 0."""


def search_fields(game: TwoPlayerGame) -> list[Any]:
    """Return the fields that a search needs in its agent's memory. Most are for each ply."""
    plies = _MOST_PLIES + 1
    fields: list[Any] = [
        ("depth", np.int64),
        ("goes_on_after", np.uint8, 2),  # whether no line ends on the other side's move, or on ours
        ("legal", np.uint8, (plies, len(game.actions))),
        ("next_action", np.int64, plies),
        ("is_ours", np.uint8, plies),  # whether the searcher is to move there
        ("alpha", np.float64, plies),  # what the searcher is sure of
        ("beta", np.float64, plies),  # what the other side can hold it to
        ("stats", np.float64, (game.measures,)),
    ]
    if game.state_fields is not None:
        fields.append(("states", np.dtype(game.state_fields, align=True), plies))
    return fields


def searcher(game: TwoPlayerGame, evaluate: Function, knows_endings: bool = True) -> Function:
    """Build `search(state, tables, net, params, memory, values)`, which values each legal move.

    Args:
        game: The game that is searched.
        evaluate: `evaluate(state, tables, net, params, memory)` gives a position's worth to the
            side whose move it is.
        knows_endings: Whether a game that is over counts by its result, and not by `evaluate`.
    """
    step, mover, measure_side = game.step, game.mover, game.measure_side
    find_legal = move_finder(game)
    actions, score = len(game.actions), game.stats.index("score")
    put = _copy_in_python if is_plain(step) or is_plain(evaluate) else _copy_record

    @link
    def worth(
        state: Record,
        tables: Record,
        net: Net,
        params: Array,
        memory: Record,
        side: int,
        over: bool,
    ) -> float:
        if over and knows_endings:
            measure_side(state, tables, side, memory.stats[:])
            return float(2 * END_VALUE * (memory.stats[score] - DRAWN))
        value = float(np.float64(evaluate(state, tables, net, params, memory)))
        return value if mover(state, tables) == side else -value

    @link
    def search(
        state: Record, tables: Record, net: Net, params: Array, memory: Record, values: Array
    ) -> None:
        # Kernels cannot recurse, so the line that is being searched is kept in `memory`.
        states, side = memory.states, mover(state, tables)
        put(states, 0, state)
        find_legal(state, tables, None, memory.legal[0])
        memory.next_action[0], memory.is_ours[0] = 0, 1
        memory.alpha[0], memory.beta[0] = -np.inf, np.inf
        values[:] = 0
        ply = 0
        while True:
            action = memory.next_action[ply]
            while action < actions and not memory.legal[ply, action]:
                action += 1
            if action < actions and memory.alpha[ply] < memory.beta[ply]:
                memory.next_action[ply] = action + 1
                put(states, ply + 1, states[ply])
                after = states[ply + 1]
                goes_on = step(after, tables, action)
                is_extended = memory.goes_on_after[memory.is_ours[ply]] and ply + 1 < _MOST_PLIES
                if goes_on and (ply + 1 < memory.depth or is_extended):
                    ply += 1
                    find_legal(after, tables, None, memory.legal[ply])
                    memory.next_action[ply], memory.is_ours[ply] = 0, mover(after, tables) == side
                    memory.alpha[ply], memory.beta[ply] = (
                        memory.alpha[ply - 1],
                        memory.beta[ply - 1],
                    )
                    continue
                value = worth(after, tables, net, params, memory, side, not goes_on)
            elif ply == 0:
                return
            else:
                value = memory.alpha[ply] if memory.is_ours[ply] else memory.beta[ply]
                ply -= 1

            if ply == 0:  # Its bounds stay open, so that every move gets its exact value.
                values[memory.next_action[0] - 1] = value
            elif memory.is_ours[ply]:
                memory.alpha[ply] = max(memory.alpha[ply], value)
            else:
                memory.beta[ply] = min(memory.beta[ply], value)

    return search


@trusted_kernel
def _copy_record(states: Array, place: int, state: Record) -> None:
    states[place] = state


@trusted_kernel
def _copy_row(source: Array, target: Array) -> None:
    """Copy a row. If this were pasted into its caller, Numba would drop the writes as unused."""
    for index in range(len(source)):
        target[index] = source[index]


def _copy_in_python(states: Any, place: int, state: Record) -> None:
    states[place] = copy_record(state)


class LookAhead(Agent):
    """Plays the move after which a net likes the position best, `depth` moves ahead.

    A net has only learned to value the positions in which its training searches ended: after its
    own move if `trained_depth` is odd, and otherwise after the other side's. So at any other
    depth, each line goes on until that side has moved.
    """

    observer: Any = context()
    depth: int = setting(1, low=1, high=MAX_DEPTH)
    trained_depth: int | None = setting(None, low=1, high=MAX_DEPTH)

    name = "look_ahead"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.game.is_for_two:
            raise InputError(f"observer={self.observer.name} is for a game of two players.")
        if self.game.generator is not None:  # Its copies of the state hold the future's chance.
            vars(self)["cheats"] = True

    @property
    def decide(self) -> Function:  # type: ignore[override]
        """Its search. It is built when it is asked for, so that it need not be pickled."""
        observe = self.observer.observe

        def evaluate(state: Record, tables: Record, net: Net, params: Array, memory: Record) -> Any:
            observe(state, tables, memory.sight, memory.rows[:])
            _copy_row(memory.rows[0], net.inputs[0])
            net.forward(1)
            return net.outputs[0, 0]

        return searcher(self.game, evaluate if self._is_plain else link(evaluate))

    @property
    def _is_plain(self) -> bool:
        return is_plain(self.game.step) or is_plain(self.observer.observe)

    def new_memory(self) -> Record:
        fields = [*search_fields(self.game), ("rows", np.float32, (1, len(self.observer.features)))]
        sight = self.observer.new_memory()
        if self._is_plain:
            record = new_record(fields)
            memory: Any = SimpleNamespace(**{name: record[name] for name, *_ in fields})
            memory.states = [None] * (_MOST_PLIES + 1)
        else:
            memory = new_record([*fields, ("sight", sight.dtype)])
        memory.sight = sight
        memory.depth = self.depth
        if self.trained_depth and self.trained_depth != self.depth:
            memory.goes_on_after[1 - self.trained_depth % 2] = True
        return memory


class PositionObserver(Observer):
    """An observer whose net says how good a position is for the side whose move it is.

    It writes one row, as a direct observer does. The player tries each legal move, and with
    `agent.depth` searches further by alpha-beta. A game that is over counts by its result.

    Args:
        game: The game that it watches. Each setting that a subclass declares is a further keyword.

    Raises:
        InputError: If a setting is outside its bounds.
    """

    agent: ClassVar[type[Agent] | None] = LookAhead

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("value of the position for the mover",)

    @property
    def usage(self) -> str:
        return (
            "Give it the position after each legal move, as whoever moves next sees it. Negate its "
            "value if that is the other side, and play the move with the highest."
        )
