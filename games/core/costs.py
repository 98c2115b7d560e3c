"""What a step of random play costs: its time, and what its kernels allocate."""

import dataclasses
import itertools
import random
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from games.core.contract import Agent, Array, Game, Observer, Record
from games.core.moves import legal_moves, move_finder, takes_out
from games.jit.allocations import Site, counted_call, counting, sites_in
from games.jit.kernel import Function, Kernel, is_plain, is_trusted, link

_MOST_STEPS = 2000
_MOST_DECISIONS = 40  # A search may take long.
_SECONDS = 0.2  # Of recording, and again of each timing.
_GOES_ON = -1


@dataclasses.dataclass
class Allocator:
    """One of a game's, an observer's or an agent's kernels, and what it has allocated."""

    name: str
    kernel: Kernel[..., Any]
    arguments: tuple[Any, ...]
    calls: int = 0
    allocations: int = 0

    def sites(self) -> list[Site]:
        """Return the lines that may have done it. This compiles the kernel again."""
        return sites_in(self.kernel, self.arguments)


class RandomPlay:
    """Some recorded episodes of random play, to be played again. Close it when done."""

    def __init__(self, game: Game) -> None:
        self._game, self._tables, self._state = game, game.tables(), game.new_states(1)[0]
        steps, deadline = [], None
        for step in itertools.islice(self._random_steps(), _MOST_STEPS):
            steps.append(step)
            deadline = deadline or time.process_time() + _SECONDS
            if time.process_time() > deadline:
                break
        self._seeds = np.array([seed for seed, _ in steps], np.int64)
        """For each step, the seed of the episode that begins with it, if one does."""
        self._actions = np.array([action for _, action in steps])

    def _random_steps(self) -> Iterator[tuple[int, Any]]:
        game, state, tables, chooser = self._game, self._state, self._tables, random.Random(0)
        for seed in itertools.count():
            game.reset(state, tables, seed)
            steps, alive = 0, True
            while alive and steps != game.max_steps:
                action: Any
                if game.continuous:
                    action = np.array([chooser.gauss(0, 1) for _ in game.actions])
                else:
                    action = int(chooser.choice(np.flatnonzero(legal_moves(game, state, tables))))
                alive = game.step(state, tables, np.copy(action) if game.continuous else action)
                yield _GOES_ON if steps else seed, action
                steps += 1

    def close(self) -> None:
        """Close whatever the game keeps in its state."""
        if self._game.close_state is not None:
            self._game.close_state(self._state)

    def seconds_per_step(self, observer: Observer | None = None) -> float:
        """Time `legal` and `step` with their share of `reset`, and with any observer's calls."""
        game = self._game
        reset, step, find_moves = game.reset, game.step, move_finder(game, observer)
        observe: Any = observer.observe if observer else None
        observes, has_moves = observer is not None, not game.continuous

        @link
        def replay(
            state: Record,
            tables: Record,
            memory: Record,
            rows: Array,
            moves: Array,
            seeds: Any,
            actions: Any,
        ) -> None:
            for number in range(len(seeds)):
                if seeds[number] != _GOES_ON:
                    reset(state, tables, seeds[number])
                # Two rows take turns, so that the compiler cannot keep just the last step's writes.
                if observes:
                    observe(state, tables, memory, rows[number & 1])
                if has_moves:
                    find_moves(state, tables, memory, moves[number & 1])
                step(state, tables, actions[number])

        memory = observer.new_memory() if observer else None
        shape = (observer.rows, len(observer.features)) if observer else (0, 0)
        buffers = np.zeros((2, *shape), np.float32), np.zeros((2, len(game.actions)), bool)
        times: list[float] = []
        while len(times) < 2 or sum(times[1:]) < _SECONDS:  # The first call may compile.
            seeds: Any = self._seeds
            actions: Any = self._actions.copy()
            if not isinstance(replay, Kernel):  # Python's own numbers, as in play.
                seeds, actions = seeds.tolist(), actions.tolist() if has_moves else actions
            began = time.perf_counter()
            replay(self._state, self._tables, memory, *buffers, seeds, actions)
            times.append(time.perf_counter() - began)
        return min(times) / len(self._seeds)

    def allocators(self, parts: Sequence[Observer | Agent]) -> list[Allocator]:
        """Return the user's kernels that allocate, of the game and of some observers and agents."""
        game, state, tables = self._game, self._state, self._tables
        found: dict[Function, Allocator] = {}

        def call(part: Any, name: str, *arguments: Any) -> None:
            kernel = getattr(part, name)
            if not _may_allocate(kernel):
                kernel(*arguments)
                return
            count = counted_call(kernel, *arguments)
            if entry := found.get(kernel):
                entry.calls, entry.allocations = entry.calls + 1, entry.allocations + count
            else:  # The first call may compile, and is not counted.
                found[kernel] = Allocator(name, kernel, arguments)

        every_step = [
            (part, name, arguments)
            for part in (game, *parts)
            for name, arguments in _calls_of(part, len(game.actions)).items()
            if _may_allocate(getattr(part, name))
        ]
        with counting():
            for number, (seed, action) in enumerate(
                zip(self._seeds.tolist(), self._actions, strict=True)
            ):
                if seed != _GOES_ON:
                    call(game, "reset", state, tables, seed)
                for part, name, arguments in every_step:
                    if name != "decide" or number < _MOST_DECISIONS:
                        call(part, name, state, tables, *arguments)
                call(game, "step", state, tables, action.copy() if game.continuous else int(action))
        return [one for one in found.values() if one.allocations]


def _may_allocate(function: Any) -> bool:
    return isinstance(function, Kernel) and not (is_plain(function) or is_trusted(function))


def _calls_of(part: Game | Observer | Agent, actions: int) -> dict[str, tuple[Any, ...]]:
    """Return a part's functions that only read the state, each with its further arguments."""
    if isinstance(part, Agent):
        memory = part.new_memory()
        part.start_genome(memory)
        part.start_episode(memory, 0)
        return {"decide": (None, part.params(np.zeros(part.genes)), memory, np.zeros(actions))}
    out = (np.zeros(actions, bool),) if takes_out(part) else ()
    if isinstance(part, Observer):
        memory, rows = part.new_memory(), np.zeros((part.rows, len(part.features)), np.float32)
        return {"observe": (memory, rows), "allowed": (memory, *out)}
    stats = np.zeros(part.measures)
    sides = {"mover": (), "measure_side": (0, stats)} if part.is_for_two else {"measure": (stats,)}
    return sides | ({} if part.continuous else {"legal": out})
