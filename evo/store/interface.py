"""What a genome file says of its net's inputs and outputs, so that the net needs no game.

A file has this only if its game or its observer is the user's code. It is data, and exports put it
into code, so each value is checked for its type as it is read.
"""

import dataclasses
import json
import math
from typing import Any, Literal

import numpy as np

from evo.config.tree import Tree
from evo.plugins.named import FROM
from evo.policies.base import Player
from evo.policies.with_net import WithNet
from evo.store.acting import why_state_is_needed
from games.core.errors import InputError
from games.core.preprocessing import (
    Preprocessing,
    Step,
    one_hot,
    picture,
    preprocessing_of,
    standardise,
)
from games.core.settings import Configurable, setting

KEY = "interface"
FOR_NET = ("shape", "levels", "symmetry")
"""The attributes of an observer that a net may ask for."""


class _Checked(Configurable):
    """All of an interface but its `preprocessing`."""

    inputs: int = setting(low=1)
    outputs: tuple[str, ...]
    usage: str
    running_scale: bool = False
    choice: Literal["direct", "per_move", "continuous"] | None = None
    """How the outputs give an action. With None, that takes the game's code."""
    actions: tuple[str, ...] = ()
    shape: tuple[int, ...] | None = setting(None, low=1)
    levels: int | None = setting(None, low=2)
    symmetry: Literal["square", "mirror"] | None = None


class _Observation(Configurable):
    shape: tuple[int, ...] = setting(low=1)
    labels: tuple[str, ...]
    usage: str
    needs_float64: bool


class _OneHot(Configurable):
    sizes: tuple[int, ...] = setting(low=0)
    starts: tuple[int, ...]


class _Picture(Configurable):
    shape: tuple[int, ...] = setting(low=1)
    channels_last: bool
    grey: bool
    shrink: int = setting(low=1)
    unit: int | float = setting(above=0)


class _Standardise(Configurable):
    mean: tuple[float, ...]
    std: tuple[float, ...] = setting(above=0)


_STEPS: dict[str, tuple[Any, type[Configurable], Any]] = {
    "one_hot": (one_hot, _OneHot, list),
    "picture": (picture, _Picture, tuple),
    "standardise": (standardise, _Standardise, np.array),
}
"""Each step's function, its arguments, and the type that it has its lists in."""


@dataclasses.dataclass(frozen=True)
class Interface:
    """A checked interface."""

    net: _Checked
    preprocessing: Preprocessing


def interface_of(player: Player) -> Tree | None:
    """Return what a file says of a player's net, or None if it needs or can have no interface."""
    if not isinstance(player, WithNet):
        return None
    sections = player.sections()
    if not (FROM in sections["game"] or FROM in sections["observer"] or player.code.typed):
        return None
    observer, game = player.observer, player.game
    tree: Tree = {"inputs": player.net.inputs, "outputs": observer.outputs, "usage": observer.usage}
    if player.statistics.size:
        tree["running_scale"] = True
    is_plain_rows = observer.per_move or observer.rows == 1
    if observer.act is None and is_plain_rows and not why_state_is_needed(player):
        choice = "continuous" if game.continuous else "per_move" if observer.per_move else "direct"
        tree |= {"choice": choice, "actions": game.actions}
    asked = player.parts()["net"].asks_observer  # type: ignore[attr-defined]
    tree |= {name: getattr(observer, name, None) for name in FOR_NET if name in asked}
    seen = preprocessing_of(observer)
    steps = [{"name": function.__name__, **arguments} for function, arguments in seen.steps]
    tree["preprocessing"] = seen._asdict() | {"steps": steps}
    try:
        plain: Tree = json.loads(json.dumps(tree, default=lambda value: value.tolist()))
        is_exact = _paths(plain["preprocessing"]["paths"]) == seen.paths
    except (AttributeError, ValueError):  # The keys of a Dict space may be any objects.
        return None
    return plain if is_exact else None


def bare_interface(inputs: int, outputs: int) -> Tree:
    """Return the interface of a net of which only the sizes are known."""
    labels = [f"input {index}" for index in range(inputs)]
    seen = Preprocessing((inputs,), tuple(labels))._asdict()
    return {
        "inputs": inputs,
        "outputs": [f"output {index}" for index in range(outputs)],
        "usage": "Its file does not say what its inputs and outputs mean.",
        "preprocessing": seen,
    }


def read_interface(tree: Tree) -> Interface:
    """Check a saved interface. Raise InputError or ValueError if it is not sound."""
    tree = dict(tree)
    seen = dict(tree.pop("preprocessing"))
    net = _Checked(**_Checked.check(tree, f"{KEY}."))
    steps, paths = tuple(map(_step, seen.pop("steps"))), _paths(seen.pop("paths"))
    checked = _Observation.check(seen, f"{KEY}.preprocessing.")
    preprocessing = Preprocessing(**checked, steps=steps, paths=paths)

    starts = [arguments["starts"] for function, arguments in steps if function is one_hot]
    sample = np.array(starts, np.float64) if starts else np.zeros((1, preprocessing.size))
    outputs = {"per_move": 1, None: len(net.outputs)}.get(net.choice, len(net.actions))
    fits = (
        sample.shape == (1, preprocessing.size)
        and preprocessing.apply(sample).shape == (1, net.inputs)
        and len(preprocessing.labels) in (0, preprocessing.size)
        and len(net.outputs) == outputs > 0
        and bool(net.actions) == bool(net.choice)
        and (net.shape is None or (len(net.shape) == 3 and math.prod(net.shape) == net.inputs))
    )
    if not fits:
        raise ValueError(f"the sizes in its {KEY} do not agree")
    return Interface(net, preprocessing)


def _step(tree: Tree) -> Step:
    arguments = dict(tree)
    name = arguments.pop("name")
    if name not in _STEPS:
        raise InputError(f"Its {KEY} has a step that is not known, {name!r}. Upgrade evo-games.")
    function, kind, as_list = _STEPS[name]
    checked = kind.check(arguments, f"{KEY}.{name}.").items()
    return Step(
        function, {key: as_list(one) if isinstance(one, tuple) else one for key, one in checked}
    )


def _paths(paths: Any) -> tuple[tuple[Any, ...], ...]:
    if not all(isinstance(key, str | int) for path in paths for key in path):
        raise ValueError(f"a key in its {KEY} is neither text nor a whole number")
    return tuple(map(tuple, paths))
