"""Practice: every few generations are played under other settings, so that a genome suits both."""

import dataclasses

from evo.config import parts
from evo.config.tree import Tree
from evo.play.player import Player
from evo.play.seeds import MAX_EPISODES
from games.errors import InputError
from games.settings import Configurable, setting

PRACTISED = ("game", "agent")


class _Schedule(Configurable):
    every: int | None = setting(low=2)
    episodes: int | None = setting(low=1, high=MAX_EPISODES)


@dataclasses.dataclass(frozen=True)
class Practice:
    """The checked `practice` section."""

    every: int
    episodes: int | None
    player: Player
    changes: Tree
    """The game's and the agent's settings that it changes."""

    def is_due(self, generation: int) -> bool:
        return generation % self.every == self.every - 1

    def to_tree(self) -> Tree:
        return {"every": self.every, "episodes": self.episodes, **self.changes}


def read_practice(settings: Tree, changes: Tree, player: Player) -> Practice | None:
    """Return the practice for `player`, or None if it is off or changes nothing."""
    schedule = _Schedule.check(settings, "practice.")
    if schedule["every"] is None or not any(changes.values()):
        return None
    tree = parts.describe_player(player)
    try:
        for section, values in changes.items():
            if "name" in values:
                raise InputError(f"{section}.name cannot change.")
            tree[section] = {**tree[section], **values}
        changed = parts.build_player(tree)
        parts.require_same_genome(player, changed, "It")
    except InputError as error:
        raise InputError(f"In practice: {error} practice.every=null turns it off.") from None
    tree = parts.describe_player(changed)
    checked = {name: {key: tree[name][key] for key in values} for name, values in changes.items()}
    return Practice(schedule["every"], schedule["episodes"], changed, checked)
