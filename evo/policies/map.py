"""A hand-made agent that learns a map: gene i counts how often play has marked place i.

The game's `measure` writes `marks` places after its stats, with −1 for none. `algo=tally` adds them
up. The rest of the engine sees only further measures, and a genome.
"""

import dataclasses

from evo.policies.hand_made import HandMadePlayer
from games.core.contract import Array
from games.core.errors import InputError


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class MapPlayer(HandMadePlayer):
    """Plays an agent that is given a map. The genome is the map: a count for each place."""

    needs_training = True

    def tuned(self, genome: Array) -> dict[str, float]:
        return {}

    def untrained_genome(self) -> Array:
        words = f"game={self.game.name} agent={self.agent.name}"
        raise InputError(f"Train {words} first, and name its folder: python -m evo.run {words}")
