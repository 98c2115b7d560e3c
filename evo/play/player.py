"""A game and the way that a genome plays it."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from evo.nets.layout import FeedForward
from games.contract import Agent, Array, Game, Observer, Record, copy_record
from games.errors import InputError
from games.hashing import is_own
from games.kernel import Kernel, is_plain

_AGENT_ROWS = 32


@dataclasses.dataclass(frozen=True, eq=False)
class Player:
    """Plays genomes. With a net they are its weights; without, the agent's constants."""

    game: Game
    observer: Observer | None = None
    net: FeedForward | None = None
    agent: Agent | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Player, (self.game, self.observer, self.net, self.agent)  # Leave the tables here.

    @property
    def genes(self) -> int:
        """The length of a genome."""
        return self.net.genes if self.net else self.agent.genes if self.agent else 0

    @functools.cached_property
    def tables(self) -> Record:
        return self.game.tables()

    @functools.cached_property
    def spares(self) -> list[tuple[Record, Record]]:
        """Pairs of a memory and a state that are not in use. Both can be costly to build."""
        return []

    @functools.cached_property
    def _playing(self) -> dict[int, Record]:
        return {}

    @functools.cached_property
    def plain_parts(self) -> list[str]:
        """The functions that are no kernels. With any, episodes are played from Python."""
        needed: list[tuple[object, str]] = [(self.game, "reset step legal measure")]
        if self.agent:
            needed.append((self.agent, "decide start_genome start_episode"))
        else:
            needed.append((self.observer, "observe allowed"))
        return [n for part, names in needed for n in names.split() if is_plain(getattr(part, n))]

    @property
    def is_trusted(self) -> bool:
        """Whether it is all our own compiled code, which neither raises nor hangs."""
        parts = filter(None, (self.game, self.observer, self.agent))
        return all(is_own(type(part)) for part in parts) and not self.plain_parts

    @property
    def fits_lanes(self) -> bool:
        """Whether the net is small, and the observer ours: in a lane, `rows` is not contiguous."""
        from evo.nets.lanes import MOST_GENES

        observe = getattr(self.observer, "observe", None)
        return self.genes <= MOST_GENES and isinstance(observe, Kernel) and observe.is_cached

    @property
    def caveats(self) -> list[str]:
        """What a reader of its score must know."""
        parts = {"observer": self.observer, "agent": self.agent}
        return [
            f"{k}={part.name}: {part.caveat}" for k, part in parts.items() if part and part.caveat
        ]

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that an agent is playing in this process."""
        out, total = np.zeros(self.game.measures), 0
        for state in list(self._playing.values()):
            self.game.measure(copy_record(state), self.tables, out)
            total += int(out[self.game.stats.index("steps")])
        return total

    def play(self, genomes: Array, seeds: Array) -> Array:
        """Play each genome (genomes, genes) on each seed. Return (genomes, seeds, stats).

        Safe to call from several threads at once.
        """
        stats = np.zeros((len(genomes), len(seeds), self.game.measures))
        self.fill(genomes, seeds, stats)
        return stats

    def fill(self, genomes: Array, seeds: Array, stats: Array) -> None:
        """As `play`, but write each episode's stats as it ends."""
        from evo.play.agent_rollout import play_agent  # These import Numba, which takes a second.
        from evo.play.lane_rollout import play_lanes
        from evo.play.plain_rollout import play_plain
        from evo.play.row_rollout import play_rows

        self.check_genomes(genomes)
        work = (_read_only(genomes, np.float32), _read_only(seeds, np.uint32), stats)
        if self.plain_parts or self.agent:
            with self._workspace() as workspace:
                (play_plain if self.plain_parts else play_agent)(self, *work, *workspace)
        else:
            (play_lanes if self.fits_lanes else play_rows)(self, *work)

    def check_genomes(self, genomes: Array) -> None:
        if genomes.ndim != 2 or genomes.shape[1] != self.genes:
            raise InputError(f"Expected genomes of shape (any, {self.genes}), got {genomes.shape}.")

    def params(self, genomes: Array) -> Array:
        """Return the agent's constants for genomes (..., genes). A net's genome leaves them be."""
        count = self.agent.genes if self.agent else 0
        changes = np.zeros((*genomes.shape[:-1], count)) if self.net else genomes
        return self.agent.params(changes) if self.agent else changes

    def new_net(self) -> Any:
        """Return room to run the net for one episode, or None if there is no net."""
        from evo.nets.packed import allocate

        rows = self.observer.rows if self.observer else 0
        return allocate(self.net, max(rows, _AGENT_ROWS)) if self.net else None

    def new_memory(self) -> Record:
        """Return a memory for whichever decides: the agent, or else the observer."""
        mind = self.agent or self.observer
        assert mind is not None
        return mind.new_memory()

    def rows_in(self, net: Any) -> Array:
        """Return the part of `new_net()` that the observer writes. Python gets no spare columns."""
        if self.observer is None or self.net is None:
            return np.zeros((0, 0), np.float32)
        is_exact = is_plain(getattr(self.observer, "observe", None))
        rows: Array = net.inputs[: self.observer.rows, : self.net.inputs if is_exact else None]
        return rows

    @property
    def rules(self) -> tuple[Any, ...]:
        """The game, as the compiled loops are linked with it."""
        game = self.game
        return game.reset, game.step, game.legal, game.measure, game.max_steps or 0, game.continuous

    @property
    def sight(self) -> tuple[Any, ...]:
        """The observer, as the compiled loops are linked with it."""
        observer, net = self.observer, self.net
        assert observer is not None and net is not None
        functions = observer.observe, observer.allowed, observer.allowed is not None
        return *functions, len(self.game.actions), observer.rows, net.carried

    @contextlib.contextmanager
    def _workspace(self) -> Iterator[tuple[Record, Record]]:
        """Lend a memory, and a state that `steps_under_way` may see."""
        try:
            memory, state = self.spares.pop()
        except IndexError:
            memory, state = self.new_memory(), self.game.new_states(1)[0]
        playing = self._playing
        if self.is_trusted:
            self.game.reset(state, self.tables, 0)
            playing[id(state)] = state
        try:
            yield memory, state
        finally:
            playing.pop(id(state), None)
        self.spares.append((memory, state))


def _read_only(values: Array, dtype: type) -> Array:
    """Return the one array type that the loops are compiled for. Ray's arrays are read-only."""
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
