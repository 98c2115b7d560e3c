"""The part of the conformance check that plays nothing. Every player passes it when it is built."""

import inspect
from typing import Any

from games.contract import MAX_ACTIONS, Agent, Game, Observer
from games.errors import InputError
from games.kernel import Kernel

_ARGUMENTS = {
    "reset": "state, tables, seed",
    "step": "state, tables, action",
    "legal": "state, tables",
    "measure": "state, tables, out",
    "draw": "state, tables",
    "observe": "state, tables, memory, rows",
    "allowed": "state, tables, memory",
    "decide": "state, tables, net, params, memory, values",
    "start_genome": "memory",
    "start_episode": "memory, seed",
}


class ConformanceError(InputError):
    """A game, observer or agent breaks the contract. The message says how."""


def require(holds: Any, part: object, problem: str) -> None:
    if not holds:
        raise ConformanceError(f"{type(part).__name__}: {problem}.")


def check_declarations(part: Game | Observer | Agent) -> None:
    """Raise ConformanceError if a function or a list of names is missing, or has the wrong form."""
    if isinstance(part, Game):
        _check_game(part)
    elif isinstance(part, Observer):
        require(type(part).features is not Observer.features, part, "it has no `features`")
        _check_names(part, "features")
        _check_functions(part, *["observe"] * (part.agent is None), optional=("allowed",))
        is_odd = part.per_move and part.game.continuous
        require(not is_odd, part, "a continuous game has no moves to value: drop `per_move`")
    else:
        _check_functions(part, "decide", "start_genome", "start_episode")


def _check_game(game: Game) -> None:
    _check_names(game, "actions")
    _check_names(game, "stats")
    _check_functions(game, "reset", "step", "legal", "measure", optional=("draw",))
    is_few = game.continuous or len(game.actions) <= MAX_ACTIONS
    require(is_few, game, f"it may have up to {MAX_ACTIONS} actions")
    require({"score", "steps"} <= set(game.stats), game, "`stats` must hold score and steps")
    require(len(set(game.stats)) == len(game.stats), game, "`stats` holds a name twice")
    require(all(map(str.isidentifier, game.stats)), game, "each stat needs a one-word name")
    for name in {"seed", "fitness"}.intersection(game.stats):
        require(False, game, f"the name `{name}` is taken, and cannot be a stat's")
    for name, base in (("observers", Observer), ("agents", Agent)):
        kinds = getattr(game, name)
        is_listed = isinstance(kinds, tuple | list) and all(
            isinstance(kind, type) and issubclass(kind, base) for kind in kinds
        )
        require(is_listed, game, f"`{name}` must be a tuple of subclasses of {base.__name__}")


def _check_names(part: object, attribute: str) -> None:
    names = getattr(part, attribute, None)
    are_names = isinstance(names, tuple | list) and all(isinstance(name, str) for name in names)
    require(names is not None, part, f"it has no `{attribute}`")
    require(are_names and names, part, f'`{attribute}` must be a tuple of names: ("one", "two")')


def _check_functions(part: Any, *needed: str, optional: tuple[str, ...] = ()) -> None:
    game = part if isinstance(part, Game) else part.game
    for name in (*needed, *(name for name in optional if getattr(part, name) is not None)):
        function, arguments = getattr(part, name, None), _ARGUMENTS[name]
        require(callable(function), part, f"it has no function `{name}({arguments})`")
        assert function is not None
        is_kernel = isinstance(function, Kernel)
        try:
            inspect.signature(function).bind(*arguments.split())
        except TypeError:
            form = f"({arguments})" if is_kernel else f"(self, {arguments})"
            require(False, part, f"`{name}` must take {form}")
        if is_kernel and "state" in arguments:
            problem = f"`{name}` is a kernel, so the game needs `state_fields`"
            require(game.state_fields is not None, part, problem)
