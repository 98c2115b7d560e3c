"""What every kind of player supplies. Only `Rollout` asks for the kind, to pick a loop."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.nets.base import Net, Workspace
from evo.plugins.allowed import AllowedCode, Section
from games.contract import Array, Game, Observer, Record
from games.drawing import Frame
from games.errors import InputError
from games.hashing import is_own
from games.kernel import Function, is_plain, link
from games.moves import MoveFinder, move_finder
from games.settings import Configurable
from games.two_players import TwoPlayerGame


class Head(NamedTuple):
    """All that a mind keeps while it plays one episode."""

    memory: Record
    """The agent's, or else the observer's."""
    params: Array
    """The agent's constants: float64 (constants,)."""
    rows: Array
    """What the observer writes: float32 (rows, features)."""
    net: Workspace | None


class Mind(NamedTuple):
    """How a genome and a state become action values. The functions are kernels if they can be."""

    load: Callable[[Head, Array, Array], None]
    """`load(head, genome, params)` takes up another genome."""
    start: Callable[[Head, int], None]
    """`start(head, seed)` forgets the episode before."""
    think: Callable[[Record, Record, Head, Array], None]
    """`think(state, tables, head, values)` writes a value for each action."""
    remember: Callable[[Head, int], None]
    """`remember(head, action)` is told, after `think`, which action is played."""


class Sight(NamedTuple):
    """A player's net, and the observer that says what its inputs and outputs mean."""

    observer: Observer
    net: Net


class Opponent(NamedTuple):
    """Who plays the other side, in a game of two players."""

    name: str
    """The words that named it."""
    identity: str
    """Words that are the same for two opponents only if they play alike."""
    player: "Player"
    genome: Array
    met: str = "untrained"
    """Whether the genome that plays it has met it before: a key of _MEETINGS."""


_MEETINGS = {
    "training": ", which training has met",
    "validation": ", which validation has met, but not training",
    "self-play": ", which comes from the same self-play",
    "another depth": ", which training or validation has met at another depth",
    "never": ", which neither training nor validation has met",
    "unknown": ", which may have been met before this genome's run",
    "untrained": "",
}


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Player:
    """A game, and the way that a genome plays it."""

    game: Game
    code: AllowedCode = dataclasses.field(default_factory=AllowedCode)
    """The user's code that its parts come from."""
    opponents: tuple[Opponent, ...] = ()
    """In a game of two players, those whom it meets in turn. They are not saved with it."""

    needs_training: ClassVar[bool] = True
    """Whether it cannot play without a genome from a run."""
    needs_search: ClassVar[bool] = True
    """Whether its genome comes from an algorithm that searches."""

    def __getstate__(self) -> dict[str, Any]:
        """Leave out all that is cached. A worker builds its own tables and kernels."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    # What each kind must write.

    @property
    def genes(self) -> int:
        """The length of a genome."""
        raise NotImplementedError

    @property
    def meaning(self) -> str:
        """Words that are the same for two players only if they read a genome in the same way."""
        raise NotImplementedError

    @property
    def label(self) -> str:
        """What people are told that it is."""
        raise NotImplementedError

    def parts(self) -> dict[str, Configurable]:
        """Return what it is made of, by the key of each part's section."""
        return {"game": self.game}

    def functions(self) -> dict[str, Any]:
        """Return the functions of its parts that an episode calls, by name."""
        names = ("reset", "step", "legal", "measure")
        of_sides = ("mover", "measure_side") if isinstance(self.game, TwoPlayerGame) else ()
        return {name: getattr(self.game, name) for name in (*names, *of_sides)}

    def new_mind(self) -> Mind:
        """Build its mind."""
        raise NotImplementedError

    def new_head(self) -> Head:
        """Make room for its mind to play one episode at a time."""
        raise NotImplementedError

    # What a kind may change.

    @property
    def remembers(self) -> bool:
        """Whether its values depend on the way to a position, and not only on the position."""
        return False

    @property
    def caveats(self) -> list[str]:
        """What a reader of its score must know."""
        against = [f"Against {one.name}{_MEETINGS[one.met]}." for one in self.opponents]
        return against + [
            f"{key}={part.name}: {caveat}"
            for key, part in self.parts().items()
            if key in ("observer", "agent") and (caveat := getattr(part, "caveat", ""))
        ]

    @property
    def cheats(self) -> bool:
        """Whether it reads the game's generator."""
        return False

    @property
    def agent_settings(self) -> dict[str, Any]:
        """The name of its agent under the key "agent", and that agent's settings, if it has one."""
        return {}

    @property
    def shows_net(self) -> bool:
        """Whether `net_inputs` can say what a net sees at a position."""
        return False

    def sight(self) -> Sight:
        """Return its net and observer. Raise InputError if it has none."""
        raise InputError("A hand-made agent has no net.")

    def net_inputs(self, state: Record, head: Head) -> Array:
        """Return what its net sees of `state`: float32 (rows, inputs and memory)."""
        raise InputError("This agent has no observer that feeds a net directly.")

    def new_move_finder(self) -> MoveFinder:
        """Build the function that marks the moves which it picks from."""
        return move_finder(self.game)

    def params(self, genomes: Array) -> Array:
        """Return its agent's constants (..., constants) for genomes (..., genes)."""
        return np.zeros((*genomes.shape[:-1], 0))

    def first_genome(self, rng: Generator) -> Array | None:
        """Return the genome that a new run starts from, or None to leave that to the algorithm."""
        return None

    def untrained_genome(self) -> Array:
        """Return the genome that it has without a run. Raise InputError if it needs one."""
        raise NotImplementedError

    @property
    def measures(self) -> int:
        """How many numbers an episode gives: the game's, and then its own."""
        return self.game.measures

    def counted_steps(self, measures: Array) -> int:
        """Return the steps of some episodes (..., measures), as the game counts them."""
        return int(measures[..., self.game.stats.index("steps")].sum())

    def skipped_steps(self, measures: Array) -> int:
        """Return how many of those were counted without being played."""
        return 0

    def played_steps(self, measures: Array) -> int:
        """Return how many were played. A rate of steps counts only these."""
        return self.counted_steps(measures) - self.skipped_steps(measures)

    def hand_in(self, head: Head, out: Array) -> None:
        """Write what it has gathered in the episode that has just ended, and forget that."""

    def first_scale(self) -> Array:
        """Return the genes at the end of a genome that are gathered in play, and not evolved."""
        return np.zeros(0, np.float32)

    def scale_after(self, scale: Array, measures: Array) -> Array:
        """Return those genes after a generation that has measured (genomes, episodes, measures)."""
        return scale

    def feedback(self, measures: Array) -> dict[str, Array]:
        """Return what its algorithm needs beside the stats, from (genomes, episodes, measures)."""
        return {}

    def tuned(self, genome: Array) -> dict[str, float]:
        """Return the settings of its agent that a genome changes, with their values."""
        return {}

    def pictures(self, genome: Array) -> dict[str, Frame]:
        """Return drawings of what a genome holds, each by the name of its file."""
        return {}

    def takes_setting(self, name: str, value: object) -> bool:
        """Return whether `agent.name=value` would be valid for it."""
        return False

    def after_training(self) -> "Player":
        """Return it with a note of how it was trained, if it needs that under other settings."""
        return self

    def sections(self) -> dict[str, Section]:
        """Return what is saved of it: the config sections that build it again."""
        return {key: self.code.describe(part) for key, part in self.parts().items()}

    # What all kinds share.

    @functools.cached_property
    def evolved_genes(self) -> int:
        """The length of a genome as its algorithm sees it: without its scale."""
        return self.genes - len(self.first_scale())

    @functools.cached_property
    def tables(self) -> Record:
        """The game's tables."""
        return self.game.tables()

    @functools.cached_property
    def mind(self) -> Mind:
        """Its mind, which all its episodes share."""
        return self.new_mind()

    @functools.cached_property
    def find_moves(self) -> MoveFinder:
        """The function that marks the moves which it picks from."""
        return self.new_move_finder()

    @functools.cached_property
    def plain_parts(self) -> list[str]:
        """The functions that are no kernels. With any, episodes are played from Python."""
        return [name for name, function in self.functions().items() if is_plain(function)]

    @property
    def is_compiled(self) -> bool:
        """Whether it plays without the interpreter lock, so that threads can fill the cores."""
        return not self.plain_parts and all(one.player.is_compiled for one in self.opponents)

    @property
    def is_trusted(self) -> bool:
        """Whether it is all our own compiled code, which neither raises nor hangs."""
        trusts_opponents = all(one.player.is_trusted for one in self.opponents)
        return self.is_compiled and self.has_only_our_parts and trusts_opponents

    @property
    def has_only_our_parts(self) -> bool:
        """Whether none of its parts is a class of the user's."""
        return all(is_own(type(part)) for part in self.parts().values())

    def linked(self, function: Function) -> Function:
        """Return a function of its mind, compiled if the whole player is.

        A player in Python may keep any object in its head, and Numba could not take that.
        """
        return function if self.plain_parts else link(function)

    def check_genomes(self, genomes: Array) -> None:
        """Raise InputError unless the shape is (any, genes). Our kernels check no bounds."""
        if genomes.ndim != 2 or genomes.shape[1] != self.genes:
            raise InputError(f"Expected genomes of shape (any, {self.genes}), got {genomes.shape}.")
