"""Which moves are legal, as an array with a truth value for each action.

A game's `legal` and an observer's `allowed` each have two forms. One returns a number, with a bit
for each action. The other takes one more argument, `out`, and marks the actions in it. This module
turns both into the second form, so that nothing else needs to know of the first.
"""

import functools
import inspect
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from games.core.contract import Array, Game, Observer, Record
from games.jit.kernel import Function, is_plain, link

MoveFinder = Callable[[Record, Record, Record, Array], None]
"""`find(state, tables, memory, out)` fills `out` (actions,), of bool or uint8.
Only an observer uses `memory`."""


def takes_out(part: Game | Observer) -> bool:
    """Return whether a game's `legal`, or an observer's `allowed`, has the argument `out`."""
    try:
        if isinstance(part, Game):
            inspect.signature(part.legal).bind("state", "tables")
        elif part.allowed is not None:
            inspect.signature(part.allowed).bind("state", "tables", "memory")
    except TypeError:
        return True
    return False


def legal_moves(game: Game, state: Record, tables: Record) -> Array:
    """Return whether each action is legal in a live `state`: bool (actions,)."""
    out = np.zeros(len(game.actions), bool)
    move_finder(game)(state, tables, None, out)
    return out


def move_finder(game: Game, observer: Observer | None = None) -> MoveFinder:
    """Return the function that marks the moves that `observer` allows, or else the legal ones.

    It is a kernel if the function that it asks is one.
    """
    is_narrowed = observer is not None and observer.allowed is not None
    part = observer if observer is not None and is_narrowed else game
    ask: Any = getattr(part, "allowed" if is_narrowed else "legal")
    if takes_out(part):
        return _from_marks(ask, is_narrowed)
    if is_plain(ask):
        return _from_python_bits(ask, is_narrowed)
    return _from_compiled_bits(ask, is_narrowed, len(game.actions))


def _from_marks(ask: Function, takes_memory: bool) -> MoveFinder:
    @link
    def find(state: Record, tables: Record, memory: Record, out: Array) -> None:
        out[:] = False
        if takes_memory:
            ask(state, tables, memory, out.view(np.bool_))
        else:
            ask(state, tables, out.view(np.bool_))

    return find


def _from_compiled_bits(ask: Function, takes_memory: bool, actions: int) -> MoveFinder:
    @link
    def find(state: Record, tables: Record, memory: Record, out: Array) -> None:
        mask = ask(state, tables, memory) if takes_memory else ask(state, tables)
        for action in range(actions):
            out[action] = (mask >> action) & 1

    return find


def _from_python_bits(ask: Function, takes_memory: bool) -> MoveFinder:
    name = "allowed" if takes_memory else "legal"

    def find(state: Record, tables: Record, memory: Record, out: Array) -> None:
        mask = ask(state, tables, memory) if takes_memory else ask(state, tables)
        if type(mask) is not int and not isinstance(mask, Integral):
            raise TypeError(
                f"`{name}` gave {mask!r}. It must give a number, with bit i for action i, or take "
                "one more argument, `out`, and set out[i] = True."
            )
        out[:] = _bits_of(int(mask), len(out))

    return find


@functools.lru_cache(maxsize=1024)
def _bits_of(mask: int, count: int) -> Array:
    """Return the lowest `count` bits of a number of any size: bool (count,)."""
    packed = (mask % 2**count).to_bytes(count // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=count, bitorder="little").view(bool)
