"""Resolves each `${...}` of a config with OmegaConf, one key at a time.

OmegaConf alone works out a value anew wherever it is used. A few keys that each repeat the one
before would then take for ever.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from evo.config.tree import Tree, flatten, merge, nest
from games.core.errors import InputError, shortened
from games.core.free_values import Typed

MAX_REFERENCES = 100
MAX_RESOLVED_CHARACTERS = 50_000
_PENDING = "not_resolved_yet"


def interpolate(tree: Tree, literal: Collection[str]) -> Tree:
    """Return a config with its references resolved, or raise InputError.

    In the dotted keys of `literal`, a `${...}` stays as it is, and cannot be referred to.
    """
    flat = flatten(tree)
    with_references = {key: value for key, value in flat.items() if "${" in str(value)}
    pending = {key: value for key, value in with_references.items() if key not in literal}
    if not pending:
        return tree
    if sum(str(value).count("${") for value in pending.values()) > MAX_REFERENCES:
        raise InputError(f"The config has more than {MAX_REFERENCES} references with ${{...}}.")
    for key, value in pending.items():  # Hydra teaches OmegaConf these.
        if resolver := re.search(r"(?<!\\)\$\{\s*(now|hydra|python_version)\s*:", str(value)):
            advice = "Without out=, a run gets a new folder."
            raise InputError(f"{key}: Hydra's ${{{resolver[1]}:...}} is not supported. {advice}")
    known = {key: value for key, value in flat.items() if key not in with_references}
    return merge(tree, nest(_resolved(pending, known)))


def _resolved(pending: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Return the value of each pending key. A key that refers to a pending one waits for it."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    placeholder = f"${{{_PENDING}}}"
    visible = {key: value for key, value in known.items() if not _holds_a_dict(value)}
    config = OmegaConf.create(
        nest(visible | dict.fromkeys(pending, placeholder)), flags={"allow_objects": True}
    )
    resolved: dict[str, Any] = {}
    while waiting := [key for key in pending if key not in resolved]:
        for key in waiting:
            problem = f"{key}={shortened(pending[key])} cannot be resolved"
            try:
                OmegaConf.update(config, key, pending[key], merge=False)
                found = OmegaConf.select(config, key)
                value = OmegaConf.to_object(found) if OmegaConf.is_config(found) else found
                if len(str(value)) > MAX_RESOLVED_CHARACTERS:
                    raise InputError(f"{problem} in {MAX_RESOLVED_CHARACTERS:,} characters.")
                if "${" not in str(value):  # An escaped one must not be read a second time.
                    OmegaConf.update(config, key, value, merge=False)
                resolved[key] = Typed(value) if isinstance(value, str) else value
            except RecursionError:
                raise InputError(f"{problem}: it is nested too deep.") from None
            except OmegaConfBaseException as error:
                reason = str(error).splitlines()[0]
                if _PENDING not in reason:
                    raise InputError(f"{problem}: {shortened(reason)}.") from None
                OmegaConf.update(config, key, placeholder, merge=False)
        if not resolved.keys() & set(waiting):
            raise InputError(f"{', '.join(waiting)} cannot be resolved: they refer to each other.")
    return resolved


def _holds_a_dict(value: object) -> bool:
    """Return whether a value has a dict in it. OmegaConf would refuse some of a user's keys."""
    if isinstance(value, list | tuple):
        return any(_holds_a_dict(item) for item in value)
    return isinstance(value, Mapping)
