"""Checks that a game, its observers and its agents keep the contract.

It cannot tell whether the rules are the intended ones: test those against a second, plain version.
"""

import pickle
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from games.contract import MAX_ACTIONS, Agent, Array, Game, Net, Observer, Record, copy_record
from games.registry import agents_of

_POSITIONS = 40


class ConformanceError(Exception):
    """A game, observer or agent breaks the contract. The message says how."""


def check_game(game: Game, *, episodes: int = 10, max_steps: int = 100_000) -> None:
    """Play `game` at random, and raise ConformanceError at the first breach of the contract."""
    _check_declarations(game)
    tables = game.tables()
    before = _snapshot(tables)
    used = game.new_states(1)[0]
    for seed in [*range(episodes - 1), 2**32 - 1]:
        _check_episode(game, tables, used, seed, max_steps)
    for observer in game.observers:
        if observer.agent is None or hasattr(observer, "observe"):
            check_observer(observer(game=game))
    for agent in agents_of(game).values():
        check_agent(agent(game=game))
    _require(_snapshot(tables) == before, game, "the rules changed `tables`, which is read-only")


def check_observer(observer: Observer) -> None:
    """Check that an observer writes all its features, from the visible state alone."""
    game, width = observer.game, len(observer.features)
    tables, used = game.tables(), observer.new_memory()

    def look(state: Record, memory: Record) -> Array:
        rows = np.full((observer.rows, width + 4), np.nan, np.float32)
        before = _snapshot(state)
        observer.observe(state, tables, memory, rows)
        _require(_snapshot(state) == before, observer, "`observe` changed the state")
        _require(np.isnan(rows[:, width:]).all(), observer, f"it wrote over {width} features")
        _require(np.isfinite(rows[:, :width]).all(), observer, "a feature is unset or not finite")
        return rows[:, :width]

    for state in _positions(game, tables):
        rows = look(state, observer.new_memory())
        same = all(np.array_equal(rows, look(state, used)) for _ in range(2))
        _require(same, observer, "its features depend on what an earlier call left in `memory`")
        same = np.array_equal(rows, look(_scrambled(game, state), used))
        _require(same, observer, "its features depend on the game's generator")
        if observer.allowed is not None:
            mask = observer.allowed(state, tables, used)
            inside = mask != 0 and mask & ~game.legal(state, tables) == 0
            _require(inside, observer, "`allowed` must give some of the legal actions")


def check_agent(agent: Agent, net: Net | None = None) -> None:
    """Check that an agent leaves the state alone, and neither peeks nor remembers past episodes."""
    game = agent.game
    tables, used = game.tables(), agent.new_memory()
    params = agent.params(np.zeros(agent.genes))
    agent.start_genome(used)

    def decide(state: Record, memory: Record) -> Array:
        values = np.full(len(game.actions), np.nan)
        before = _snapshot(state)
        agent.start_episode(memory, 7)
        agent.decide(state, tables, net, params, memory, values)
        _require(_snapshot(state) == before, agent, "`decide` changed the state")
        legal = values[_legal_actions(game, state, tables)]
        _require(not np.isnan(legal).any(), agent, "a legal action got no value, or NaN")
        return legal

    for state in _positions(game, tables):
        fresh = agent.new_memory()
        agent.start_genome(fresh)
        values = decide(state, fresh)
        same = all(np.array_equal(values, decide(state, memory)) for memory in (used, fresh))
        _require(same, agent, "it remembers an earlier episode: forget it in `start_episode`")
        if not agent.cheats:
            same = np.array_equal(values, decide(_scrambled(game, state), used))
            _require(same, agent, "it reads the game's generator: stop, or set `cheats = True`")


def _check_declarations(game: Game) -> None:
    for name in ("actions", "reset", "step", "legal", "measure"):
        _require(hasattr(game, name), game, f"it has no `{name}`")
    _require(0 < len(game.actions) <= MAX_ACTIONS, game, f"it needs 1 to {MAX_ACTIONS} actions")
    _require({"score", "steps"} <= set(game.stats), game, "`stats` must hold score and steps")
    _require(len(set(game.stats)) == len(game.stats), game, "`stats` holds a name twice")
    _require(all(map(str.isidentifier, game.stats)), game, "each stat needs a one-word name")


def _check_episode(game: Game, tables: Record, used: Record, seed: int, max_steps: int) -> None:
    """Play the same moves on a fresh state, a used state and a copy taken at each step."""
    state, chooser = game.new_states(1)[0], random.Random(seed)
    game.reset(state, tables, seed)
    game.reset(used, tables, seed)
    steps, alive = 0, True
    while alive:
        _require(steps < max_steps, game, f"seed {seed} did not end within {max_steps} steps")
        action = chooser.choice(_legal_actions(game, state, tables))
        branch = copy_record(state)
        alive = game.step(state, tables, action)
        steps += 1
        _require(isinstance(alive, bool | np.bool_), game, "`step` must return True or False")
        outcome = _outcome(game, tables, state, alive)
        for twin, problem in (
            (branch, "a copy of the state played differently: keep all chance in the state"),
            (used, "one seed gave two games: `reset` must set the whole state from the seed"),
        ):
            twin_alive = game.step(twin, tables, action)
            _require(_outcome(game, tables, twin, twin_alive) == outcome, game, problem)
    counted = outcome[1][game.stats.index("steps")]
    _require(counted == steps, game, f"the stat `steps` is {counted:g} after {steps} steps")


def _outcome(game: Game, tables: Record, state: Record, alive: bool) -> tuple[int, list[float]]:
    out = np.full(game.measures, np.nan)
    game.measure(state, tables, out)
    _require(np.isfinite(out).all(), game, "`measure` left a stat unset or not finite")
    return game.legal(state, tables) if alive else 0, out.tolist()


def _legal_actions(game: Game, state: Record, tables: Record) -> list[int]:
    mask, count = game.legal(state, tables), len(game.actions)
    valid = isinstance(mask, int | np.integer) and 0 < mask < 1 << count
    _require(valid, game, f"`legal` gave {mask!r}, and not a mask from 1 to {(1 << count) - 1}")
    return [action for action in range(count) if mask >> action & 1]


def _positions(game: Game, tables: Record) -> Iterator[Record]:
    """Yield live states from random play, a few moves apart."""
    state, chooser, alive = game.new_states(1)[0], random.Random(0), False
    for seed in range(_POSITIONS):
        for _ in range(3):
            if alive:
                alive = game.step(
                    state, tables, chooser.choice(_legal_actions(game, state, tables))
                )
        if not alive:
            game.reset(state, tables, seed)
            alive = True
        yield state


def _scrambled(game: Game, state: Record) -> Record:
    """Return a copy of `state` that has another episode's generator."""
    twin = copy_record(state)
    if game.generator is not None:
        other = game.new_states(1)[0]
        game.reset(other, game.tables(), 0xC0FFEE)
        problem = f"its state has no `{game.generator}`: set `generator` to the field, or to None"
        _require(hasattr(other, game.generator), game, problem)
        setattr(twin, game.generator, getattr(other, game.generator))
    return twin


def _snapshot(record: Record) -> bytes:
    if isinstance(record, np.void):
        return b"".join(record[name].tobytes() for name in record.dtype.names or ())
    return pickle.dumps(record)


def _require(holds: Any, part: object, problem: str) -> None:
    if not holds:
        raise ConformanceError(f"{type(part).__name__}: {problem}.")
