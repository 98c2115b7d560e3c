"""The part of the conformance check that plays nothing. Every player passes it when it is built."""

import contextlib
import inspect
import math
import numbers
from typing import Any

import numpy as np

from games.core.contract import KERNEL_MASK_BITS, Agent, Game, Observer
from games.core.drawing import Frame, Shape
from games.core.errors import ConformanceError, shortened
from games.core.moves import takes_out
from games.core.two_players import TwoPlayerGame
from games.jit.kernel import Kernel

_ARGUMENTS = {
    "reset": "state, tables, seed",
    "step": "state, tables, action",
    "legal": "state, tables",
    "measure": "state, tables, out",
    "mover": "state, tables",
    "measure_side": "state, tables, side, out",
    "draw": "state, tables",
    "click_area": "state, tables, action",
    "observe": "state, tables, memory, rows",
    "allowed": "state, tables, memory",
    "decide": "state, tables, net, params, memory, values",
    "start_genome": "memory",
    "start_episode": "memory, seed",
}
_MAY_TAKE_OUT = ("legal", "allowed")
_RESERVED_STATS = ("seed", "fitness")


def require(holds: Any, part: object, problem: str) -> None:
    """Raise ConformanceError, with the name of `part` and the `problem`, unless `holds`."""
    if not holds:
        raise ConformanceError(f"{type(part).__name__}: {problem}.")


def check_declarations(part: Game | Observer | Agent) -> None:
    """Raise ConformanceError if a function or a list of names is missing, or has the wrong form."""
    if isinstance(part, Game):
        _check_game(part)
    elif isinstance(part, Observer):
        _check_observer(part)
    else:
        _check_functions(part, ["decide", "start_genome", "start_episode"])


def require_arguments(part: object, name: str, *forms: str) -> None:
    """Raise ConformanceError unless the function `name` of `part` takes one of these `forms`."""
    function: Any = getattr(part, name, None)
    require(callable(function), part, f"it has no function `{name}({forms[0]})`")
    if not any(_takes(function, form) for form in forms):
        own_first = "" if isinstance(function, Kernel) else "self, "
        wanted = " or ".join(f"({own_first}{form})" for form in forms)
        require(False, part, f"`{name}` must take {wanted}")


def require_frame(frame: Any, game: Game) -> None:
    """Raise ConformanceError unless every renderer can show what a game has drawn."""
    is_frame = isinstance(frame, Frame) and all(isinstance(one, Shape) for one in frame.shapes)
    require(is_frame, game, "`draw` must return a games.Frame with a list of shapes")
    for part in (frame, *frame.shapes):
        for name, value in part._asdict().items():
            if name != "shapes" and (need := _lacking(name, value)):
                problem = f"`draw` gave {type(part).__name__} the {name} {shortened(repr(value))}"
                require(False, game, f"{problem}, and must give {need}")
    require(frame.width > 0 < frame.height, game, "a Frame's width and height must be above 0")


def _lacking(field: str, value: Any) -> str | None:
    """Return what a field of a frame or a shape must be, unless `value` is that."""
    if field in ("text", "caption"):
        return None if isinstance(value, str) else "text"
    if field in ("colour", "background"):
        from PIL import ImageColor

        with contextlib.suppress(ValueError, TypeError, AttributeError):
            ImageColor.getrgb(value)
            return None
        return 'a colour, as in "#3fb97f"'
    with contextlib.suppress(ValueError, TypeError):
        shape = (max(len(value), 1), 2) if field == "points" else ()
        if np.shape(value) == shape and np.isfinite(value).all():
            return None
    return "one or more pairs (x, y)" if field == "points" else "a finite number"


def _takes(function: Any, arguments: str) -> bool:
    try:
        inspect.signature(function).bind(*arguments.split())
    except TypeError:
        return False
    return True


def _check_observer(observer: Observer) -> None:
    require(type(observer).features is not Observer.features, observer, "it has no `features`")
    _check_names(observer, "features")
    if observer.agent is None:
        _check_functions(observer, ["observe"])
    if observer.allowed is not None:
        _check_functions(observer, ["allowed"])
    if observer.game.continuous:
        problem = "a continuous game has no moves to value: drop `per_move`"
        require(not observer.per_move, observer, problem)


def _check_game(game: Game) -> None:
    _check_names(game, "actions")
    _check_names(game, "stats")
    if isinstance(game, TwoPlayerGame):
        _check_functions(game, ["mover", "measure_side"])
        require(not game.continuous, game, "a game of two players cannot be `continuous`")
        require(len(game.side_names) == 2, game, "`side_names` must hold two names")
    _check_functions(game, ["reset", "step", "legal", "measure"])
    if game.draw is not None:
        _check_functions(game, ["draw"])
    if game.click_area is not None:
        _check_functions(game, ["click_area"])
    require(game.pause_stat in (None, *game.stats), game, "`pause_stat` must be one of `stats`")
    is_action = game.idle_action in (None, *range(len(game.actions)))
    require(is_action, game, "`idle_action` must be the number of one of `actions`")
    if game.family_ids:
        is_listed = game.settings.get("id") in game.family_ids
        require(is_listed, game, "`family_ids` must list the values of its setting `id`")
    require({"score", "steps"} <= set(game.stats), game, "`stats` must hold score and steps")
    require(len(set(game.stats)) == len(game.stats), game, "`stats` holds a name twice")
    for name in game.stats:
        problem = f"the stat {name!r} needs a one-word name, of letters, digits and _"
        require(name.isidentifier(), game, problem)
    for name in _RESERVED_STATS:
        require(name not in game.stats, game, f"the name `{name}` is taken, and cannot be a stat's")
    _check_traits(game)
    for name, base in (("observers", Observer), ("agents", Agent)):
        kinds = getattr(game, name)
        is_listed = isinstance(kinds, tuple | list) and all(
            isinstance(kind, type) and issubclass(kind, base) for kind in kinds
        )
        require(is_listed, game, f"`{name}` must be a tuple of subclasses of {base.__name__}")


def _check_traits(game: Game) -> None:
    """Refuse a trait whose columns in a history would replace those of a stat or the fitness."""
    made_up_stats = dict.fromkeys(game.stats, np.ones((1, 1)))
    with np.errstate(all="ignore"):
        traits = game.traits(made_up_stats)
    for name in traits:
        is_free = name not in game.stats and name not in _RESERVED_STATS
        require(is_free, game, f"the name `{name}` is taken, and cannot be a trait's")
        is_plain = isinstance(name, str) and name.isprintable() and "," not in name
        require(is_plain, game, f"the trait {name!r} needs a name with no comma or line break")
    _check_ranges(game, [*game.stats, *traits])


def _check_ranges(game: Game, names: list[str]) -> None:
    ranges = game.stat_ranges() if callable(game.stat_ranges) else None
    require(isinstance(ranges, dict), game, "`stat_ranges` must be a method that returns a dict")
    for name, ends in (ranges or {}).items():
        require(name in names, game, f"`stat_ranges` has {name!r}, which is no stat or trait")
        is_pair = isinstance(ends, tuple | list) and len(ends) == 2
        is_range = is_pair and all(isinstance(end, numbers.Real) for end in ends)
        problem = f"`stat_ranges` must give {name} a finite low and a higher end, as in (0, 1)"
        require(is_range and -math.inf < ends[0] < ends[1] < math.inf, game, problem)


def _check_names(part: object, attribute: str) -> None:
    names = getattr(part, attribute, None)
    are_names = isinstance(names, tuple | list) and all(isinstance(name, str) for name in names)
    require(names is not None, part, f"it has no `{attribute}`")
    require(are_names and names, part, f'`{attribute}` must be a tuple of names: ("one", "two")')


def _check_functions(part: Any, names: list[str]) -> None:
    game = part if isinstance(part, Game) else part.game
    for name in names:
        arguments = _ARGUMENTS[name]
        if name in _MAY_TAKE_OUT:
            require_arguments(part, name, arguments, f"{arguments}, out")
        else:
            require_arguments(part, name, arguments)
        if not isinstance(getattr(part, name), Kernel):
            continue
        if "state" in arguments:
            problem = f"`{name}` is a kernel, so the game needs `state_fields`"
            require(game.state_fields is not None, part, problem)
        if name in _MAY_TAKE_OUT and len(game.actions) > KERNEL_MASK_BITS and not game.continuous:
            problem = (
                f"a kernel's number has {KERNEL_MASK_BITS} bits, and there are {len(game.actions)} "
                f"actions: write `{name}({arguments}, out)`, and set out[i] = True for action i"
            )
            require(takes_out(part), part, problem)
