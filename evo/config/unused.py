"""Refuses keys that a user has given, and that a run would not use."""

from evo.config.function import refuse_repeats
from evo.config.players import refuse_unused
from evo.config.schema import Config
from evo.config.tree import Tree
from evo.policies.function import FunctionPlayer
from games.core.settings import UnknownSettingError


def refuse_unused_keys(given: Tree, config: Config) -> None:
    """Refuse what the user has asked for, and the run would not use."""
    refuse_unused(given, config.player)
    if isinstance(config.player, FunctionPlayer):
        refuse_repeats(given, config.player)
    if "front" in given and not config.objectives:
        keys = [f"front.{key}" for key in given["front"]]
        raise UnknownSettingError("front has no use without objectives. Add algo=nsga2.", keys)
    if "hall" in given and not config.lineup.has_hall:
        keys = [f"hall.{key}" for key in given["hall"]]
        raise UnknownSettingError("hall has no use without opponent=self.", keys)
    if brought := config.algorithm.brings_net:
        asked = given.get("net", {}).items()
        keys = [f"net.{key}" for key, value in asked if (key, value) != ("name", brought.name)]
        if keys:
            keys = [key.removesuffix(".name") for key in keys]
            settings = ", ".join(f"algo.{name}" for name in brought.setting_fields())
            problem = f"algo={config.algorithm.name} brings its own net, so it takes no {keys[0]}"
            raise UnknownSettingError(f"{problem}. That net is set by {settings}.", keys)
