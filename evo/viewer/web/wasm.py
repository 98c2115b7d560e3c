"""Gets the WebAssembly module of a game's rules or a policy: from the cache, or by compiling."""

from pathlib import Path

from evo.plugins.parcel import pack
from evo.policies.base import Player
from evo.viewer.web.entry_points import EntryPoint
from games.core.contract import Game
from games.jit.targets import cached_name, compiled_by

_RECIPE = ("compiler.py", "fused.py")


def module_of(owner: Game | Player, entry_point: EntryPoint) -> bytes:
    """Return the module for the entry point of `owner`. Raise InputError if there can be none."""
    recipe = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in _RECIPE)
    name = cached_name(entry_point.dispatch, entry_point.arguments.values(), recipe, ".wasm")
    return compiled_by("evo.viewer.web.compiler", lambda: pack(owner), name)
