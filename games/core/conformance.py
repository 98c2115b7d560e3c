"""Checks that a game, its observers and its agents keep the contract.

It cannot tell whether the rules are the intended ones: test those against a second, plain version.
"""

import pickle
import random
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from games.core.contract import (
    KERNEL_MASK_BITS,
    Agent,
    Array,
    Game,
    Net,
    Observer,
    Record,
    copy_record,
)
from games.core.declarations import check_declarations, require, require_frame
from games.core.errors import ConformanceError
from games.core.moves import legal_moves, move_finder, takes_out
from games.core.observing import check_rows
from games.core.registry import agents_of
from games.core.two_players import DRAWN, LOST, WON, TwoPlayerGame

_POSITIONS = 40
_MOST_STEPS = 100_000


def check_game(game: Game | type[Game], *, episodes: int = 10) -> None:
    """Play a game at random, and check that it, its observers and its agents keep the contract.

    Args:
        game: A game, or its class for the default settings.
        episodes: How many whole episodes to play.

    Raises:
        ConformanceError: At the first breach of the contract.
    """
    game = game() if isinstance(game, type) else game
    check_declarations(game)
    tables = game.tables()
    before = _snapshot(tables)
    used = game.new_states(1)[0]
    for seed in [*range(episodes - 1), 2**game.seed_bits - 1]:
        _check_episode(game, tables, used, seed)
    if game.draw is not None:
        for state in _positions(game, tables):
            require_frame(game.draw(state, tables), game)
    for observer in game.observers:
        if observer.agent is None or hasattr(observer, "observe"):
            check_observer(observer(game=game))
    for agent in agents_of(game).values():
        check_agent(agent(game=game))
    require(_snapshot(tables) == before, game, "the rules changed `tables`, which is read-only")


def check_observer(observer: Observer) -> None:
    """Check that an observer writes all its features, from the visible state alone."""
    check_declarations(observer)
    game = observer.game
    tables = game.tables()
    used = observer.new_memory()

    def look(state: Record, memory: Record) -> Array:
        rows = np.full((observer.rows, len(observer.features)), np.nan, np.float32)
        before = _snapshot(state)
        observer.observe(state, tables, memory, rows)
        require(_snapshot(state) == before, observer, "`observe` changed the state")
        check_rows(observer, state, tables, rows)
        return rows

    for state in _positions(game, tables):
        rows = look(state, observer.new_memory())
        same = all(np.array_equal(rows, look(state, used)) for _ in range(2))
        require(same, observer, "its features depend on what an earlier call left in `memory`")
        same = np.array_equal(rows, look(_scrambled(game, state), used))
        require(same, observer, "its features depend on the game's generator")
        if observer.allowed is not None:
            allowed = np.zeros(len(game.actions), bool)
            move_finder(game, observer)(state, tables, used, allowed)
            illegal = allowed & ~legal_moves(game, state, tables)
            problem = "`allowed` must give some of the legal actions"
            require(allowed.any() and not illegal.any(), observer, problem)
    fresh = game.new_states(1)[0]
    for one in (state, fresh):
        game.reset(one, tables, 0)
    same = np.array_equal(look(state, used), look(fresh, used))
    require(same, game, "one seed gave two observations: `reset` must forget earlier episodes")


def check_agent(agent: Agent, net: Net | None = None) -> None:
    """Check that an agent leaves the state alone, and neither peeks nor remembers past episodes."""
    check_declarations(agent)
    game = agent.game
    tables = game.tables()
    used = agent.new_memory()
    params = agent.params(np.zeros(agent.genes))
    agent.start_genome(used)

    def decide(state: Record, memory: Record) -> Array:
        values = np.full(len(game.actions), np.nan)
        before = _snapshot(state)
        agent.start_episode(memory, 7)
        agent.decide(state, tables, net, params, memory, values)
        require(_snapshot(state) == before, agent, "`decide` changed the state")
        legal = values[_legal_actions(game, state, tables)]
        require(not np.isnan(legal).any(), agent, "a legal action got no value, or NaN")
        return legal

    for state in _positions(game, tables):
        fresh = agent.new_memory()
        agent.start_genome(fresh)
        values = decide(state, fresh)
        same = all(np.array_equal(values, decide(state, memory)) for memory in (used, fresh))
        require(same, agent, "it remembers an earlier episode: forget it in `start_episode`")
        if not agent.cheats:
            same = np.array_equal(values, decide(_scrambled(game, state), used))
            require(same, agent, "it reads the game's generator: stop, or set `cheats = True`")


def _check_episode(game: Game, tables: Record, used: Record, seed: int) -> None:
    """Play the same moves on a fresh state, a used state and a copy taken at each step."""
    state = game.new_states(1)[0]
    chooser = random.Random(seed)
    game.reset(state, tables, seed)
    game.reset(used, tables, seed)
    steps, alive = 0, True
    while alive and steps != game.max_steps:
        endless = f"seed {seed} did not end within {_MOST_STEPS:,} steps: give it a `max_steps`"
        require(game.max_steps or steps < _MOST_STEPS, game, endless)
        action = _random_action(game, state, tables, chooser)
        replicas = [
            (used, "one seed gave two games: `reset` must set the whole state from the seed")
        ]
        if game.copies_states:
            problem = "a copy of the state played differently: keep all chance in the state"
            replicas.insert(0, (_branch(game, state), problem))
        alive = game.step(state, tables, action)
        steps += 1
        require(isinstance(alive, bool | np.bool_), game, "`step` must return True or False")
        outcome = _outcome(game, tables, state, alive)
        for replica, problem in replicas:
            replica_alive = game.step(replica, tables, action)
            require(_outcome(game, tables, replica, replica_alive) == outcome, game, problem)
    if isinstance(game, TwoPlayerGame):
        _check_sides(game, tables, state, steps)
    counted = outcome.measures[game.stats.index("steps")]
    require(counted == steps, game, f"the stat `steps` is {counted:g} after {steps} steps")


def _check_sides(game: TwoPlayerGame, tables: Record, state: Record, steps: int) -> None:
    """Check what both sides are told of a game that is over."""
    both = np.full((2, game.measures), np.nan)
    for side, out in enumerate(both):
        game.measure_side(state, tables, side, out)
    require(np.isfinite(both).all(), game, "`measure_side` left a stat unset or not finite")
    scores = both[:, game.stats.index("score")].tolist()
    if game.cooperative:
        require(scores[0] == scores[1], game, f"the partners' scores are {scores}, and not equal")
    else:
        problem = f"the sides' scores are {scores}, and must be 1 and 0, or 0.5 each"
        require(sorted(scores) in ([LOST, WON], [DRAWN, DRAWN]), game, problem)
    counts = both[:, game.stats.index("steps")]
    require((counts == steps).all(), game, "the stat `steps` must count the moves of both sides")


class _Outcome(NamedTuple):
    """What can be seen of a state after a step."""

    legal: list[int]
    measures: list[float]
    mover: int


def _outcome(game: Game, tables: Record, state: Record, alive: bool) -> _Outcome:
    out = np.full(game.measures, np.nan)
    game.measure(state, tables, out)
    require(np.isfinite(out).all(), game, "`measure` left a stat unset or not finite")
    mover = game.side_to_move(state, tables)
    is_side = isinstance(mover, Integral) and mover in (0, 1)
    require(is_side, game, f"`mover` gave {mover!r}, and must give 0 or 1")
    return _Outcome(_legal_actions(game, state, tables) if alive else [], out.tolist(), mover)


def _random_action(game: Game, state: Record, tables: Record, chooser: random.Random) -> Any:
    if game.continuous:
        return np.array([chooser.gauss(0, 1) for _ in game.actions])
    return chooser.choice(_legal_actions(game, state, tables))


def _branch(game: Game, state: Record) -> Record:
    try:
        return copy_record(state)
    except (TypeError, pickle.PickleError) as error:
        raise ConformanceError(
            f"{type(game).__name__}: its state cannot be copied ({error}). Move what never "
            "changes to `tables`."
        ) from None


def _legal_actions(game: Game, state: Record, tables: Record) -> list[int]:
    count = len(game.actions)
    if game.continuous:
        return list(range(count))
    if not takes_out(game):
        mask = game.legal(state, tables)
        is_number = isinstance(mask, int | np.integer)
        if is_number and count == KERNEL_MASK_BITS:
            mask = int(mask) % 2**count  # In a kernel's number, the highest bit is the sign.
        problem = f"`legal` gave {mask!r}, and not a mask from 1 to 2**{count} - 1"
        require(is_number and 0 < int(mask) < 2**count, game, problem)
    actions: list[int] = np.flatnonzero(legal_moves(game, state, tables)).tolist()
    require(actions, game, "`legal` marked no action, though `step` has not ended the game")
    return actions


def _positions(game: Game, tables: Record) -> Iterator[Record]:
    """Yield live states from random play, a few moves apart."""
    state = game.new_states(1)[0]
    chooser = random.Random(0)
    alive = False
    for seed in range(_POSITIONS):
        for _ in range(3):
            if alive:
                alive = game.step(state, tables, _random_action(game, state, tables, chooser))
        if not alive:
            game.reset(state, tables, seed)
            alive = True
        yield state


def _scrambled(game: Game, state: Record) -> Record:
    """Return a copy of `state` that has another episode's generator."""
    replica = copy_record(state)
    if game.generator is not None:
        other = game.new_states(1)[0]
        game.reset(other, game.tables(), 0xC0FFEE)
        problem = f"its state has no `{game.generator}`: set `generator` to the field, or to None"
        require(hasattr(other, game.generator), game, problem)
        setattr(replica, game.generator, getattr(other, game.generator))
    return replica


def _snapshot(record: Record) -> bytes:
    if isinstance(record, np.void):
        return b"".join(record[name].tobytes() for name in record.dtype.names or ())
    return bytes(cloudpickle.dumps(record))
