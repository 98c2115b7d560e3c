"""Finds and makes PettingZoo's environments, of either API."""

import dataclasses
import importlib
import pkgutil
import re
import warnings
from typing import Any, NamedTuple

from games.core.environment_ids import game_for_id, stands_for
from games.core.errors import InputError, suggest
from games.gym.checks import wrong


class Registered(NamedTuple):
    """An entry of PettingZoo's registries: the arguments of `pettingzoo.make`."""

    api: str
    spec: Any


def find_registered(name: str) -> Registered:
    """Return what an id stands for, such as connect_four_v3, connect_four or MODULE:ID.

    A user's class comes with it, so that workers need not have registered it.
    """
    module, _, name = name.rpartition(":")
    if module:
        importlib.import_module(module)
    found = _matching(name)
    if not found:
        raise _not_registered(name)
    api, spec = max(found, key=lambda one: one.spec.version or 0)
    if isinstance(spec.entry_point, str) and not spec.entry_point.startswith("pettingzoo."):
        spec = dataclasses.replace(spec, entry_point=pkgutil.resolve_name(spec.entry_point))
    return Registered(api, spec)


def turn_based(environment: Any) -> Any:
    """Return an environment with the AEC API, or raise InputError.

    The players of a `ParallelEnv` then choose in turn, and neither sees the other's choice.
    """
    from pettingzoo import ParallelEnv
    from pettingzoo.utils.conversions import parallel_to_aec

    if isinstance(environment, ParallelEnv):
        if not hasattr(environment, "metadata"):  # The conversion needs it.
            environment.metadata = {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* does not have a `render_mode`")
            return parallel_to_aec(environment)
    if not hasattr(environment, "observe"):
        expected = "a pettingzoo.AECEnv or ParallelEnv. For a gymnasium.Env, use game=gym"
        raise wrong("class", type(environment).__name__, expected)
    return environment


def _matching(name: str) -> list[Registered]:
    """Return the entries that a name may mean, with those of the AEC API first."""
    import pettingzoo

    registries = {"aec": pettingzoo.aec_registry, "parallel": pettingzoo.parallel_registry}
    return [
        Registered(api, spec)
        for api, registry in registries.items()
        for spec in reversed(registry.values())
        if stands_for(name, spec.id)
    ]


def _not_registered(name: str) -> InputError:
    import pettingzoo

    if versions := _matching(re.sub(r"[-_]v\d+$", "", name)):
        others = ", ".join(sorted({one.spec.id for one in versions}))
        return InputError(f"game.id={name}: PettingZoo has another version of it. Give {others}.")
    if game_for_id(name) == "gym":
        return InputError(f"game.id={name} is a Gymnasium environment. Give game=gym with it.")
    classic = [one for one in pettingzoo.aec_registry if one.startswith("classic/")]
    return InputError(
        f"game.id={name} is not in PettingZoo's registry. For one that a module registers, "
        f"give game.id=MODULE:ID. {suggest(name, classic)}"
    )
