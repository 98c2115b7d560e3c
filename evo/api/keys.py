"""Keyword arguments as the keys of a command."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from evo.config.compose import Composer
from evo.config.tree import flatten
from evo.plugins.allowed import AllowedCode
from evo.store.paths import checked_path
from evo.store.policy import Policy
from evo.training.plan import Plan, plan_run

PathLike = str | os.PathLike[str]

GENOME = "a Policy, or the path of a run or a genome file"

program_code = AllowedCode()
"""The code that this program has passed to the functions of the API, which pass it on.

A program that has trained a class of its own can so open that run without naming the class again.
Each command starts with none.
"""


def plan_from_python(keys: Mapping[str, Any]) -> Plan:
    """Plan a run from keyword arguments."""
    check_paths(keys)
    return plan_run(locally(keys), composer=Composer(code=program_code))


def check_paths(keys: Mapping[str, Any]) -> None:
    """Raise InputError if a key that takes a path has been given something else."""
    for key in ("out", "resume"):
        if keys.get(key) is not None:
            checked_path(keys[key], key)
    init = keys.get("init")
    is_vector = "function" in keys and isinstance(init, list | tuple | np.ndarray)
    if not (is_vector or isinstance(init, Policy | None)):
        checked_path(keys["init"], "init", GENOME)


def locally(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys with `local` as the default backend, unless they hold a cluster's address."""
    flat = flatten(keys)
    is_chosen = flat.keys() & {"backend", "backend.name", "backend.address"}
    return flat if is_chosen else {"backend": "local", **flat}
