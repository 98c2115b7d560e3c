"""The ways to write an environment's id, and the library that an id belongs to."""

import re
from importlib.util import find_spec


def game_for_id(name: str) -> str | None:
    """Return "gym" or "pettingzoo", if that library has an environment of this name."""
    if find_spec("gymnasium"):
        import gymnasium

        if any(stands_for(name, one) for one in gymnasium.registry):
            return "gym"
    if find_spec("pettingzoo"):
        import pettingzoo

        registered = [*pettingzoo.aec_registry, *pettingzoo.parallel_registry]
        if any(stands_for(name, one) for one in registered):
            return "pettingzoo"
    return None


def stands_for(name: str, full_id: str) -> bool:
    """Return whether a name is this id, in any letter case, perhaps without family or version.

    It may also be written as PettingZoo's modules are: pettingzoo.classic.rps_v2.
    """
    wanted = re.sub(r"_(v\d+)$", r"-\1", name.lower().removeprefix("pettingzoo."))
    forms = {full_id.lower(), re.sub(r"-v\d+$", "", full_id.lower())}
    forms |= {form.rpartition("/")[2] for form in forms}
    return wanted in forms or wanted.replace(".", "/") in forms
