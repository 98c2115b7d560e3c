"""A net on an observer: the net's outputs are the values of the actions."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evo.nets.base import Net, Workspace
from evo.policies.base import PolicyFunctions, PolicyState, linker
from evo.policies.feeding import feeder, row_copier
from evo.policies.with_net import WithNet
from games.core.contract import Array, Record
from games.core.moves import MoveFinder, move_finder
from games.core.observing import check_rows
from games.jit.kernel import Function, is_plain, is_trusted, link, with_fixed_types


class Wiring(NamedTuple):
    """The steps before and after the forward pass, so that a loop can share it between episodes.

    `inputs`, `outputs` and `next_memory` are one episode's rows of the workspace's arrays.
    """

    feed: Callable[[Record, Record, Record, Array, Array], None]
    """`feed(state, tables, memory, rows, inputs)` has the observer fill the net's inputs."""
    values_in: Callable[[Array], Array]
    """`values_in(outputs)` is the view of them whose item i is the value of action i."""
    hand_on: Callable[[Array, int, Array], None]
    """`hand_on(next_memory, action, inputs)` makes the played action's memory the next step's."""
    forget: Callable[[Array], None]
    """`forget(inputs)` clears the memory, for a new episode."""


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class DirectPlayer(WithNet):
    """Plays the action that its net values highest."""

    @property
    def remembers(self) -> bool:
        return self.net.carried > 0

    @property
    def bare_net(self) -> Net:
        """The net for a loop that shares a pass between episodes, and itself applies any scale."""
        return self.net

    @functools.cached_property
    def skips_laps(self) -> bool:
        """Whether its game may count steps without playing them, because they only repeat.

        A subclass could bring in something else that changes, so each class must say so itself.
        """
        is_declared = self.game.declares("skip_laps") and self.observer.declares(
            "sees_only_position"
        )
        kernels = (self.game.step, self.observer.observe)
        return is_declared and all(map(is_trusted, kernels)) and not self.remembers

    @property
    def measures(self) -> int:
        return self.game.measures + (1 if self.skips_laps else 0)

    def skipped_steps(self, measures: Array) -> int:
        return int(measures[..., self.game.measures].sum()) if self.skips_laps else 0

    def part_functions(self) -> dict[str, Any]:
        seeing = {"observe": self.observer.observe, "allowed": self.observer.allowed}
        return super().part_functions() | seeing

    @functools.cached_property
    def find_moves(self) -> MoveFinder:
        return move_finder(self.game, self.observer)

    def new_state(self) -> PolicyState:
        return PolicyState(
            memory=self.observer.new_memory(),
            params=np.zeros(0),
            rows=self.new_rows(),
            net=self.net.new_workspace(self.observer.rows),
        )

    @functools.cached_property
    def wiring(self) -> Wiring:
        """How the observer, the net's memory and the actions are joined to the net."""
        is_per_move = self.observer.per_move
        row_count = self.observer.rows
        features = self.net.inputs
        carried = self.net.carried

        @link
        def values_in(outputs: Array) -> Array:
            return outputs[:, 0] if is_per_move else outputs[0]

        @link
        def hand_on(next_memory: Array, action: int, inputs: Array) -> None:
            for row in range(row_count):
                for index in range(carried):
                    inputs[row, features + index] = next_memory[action % row_count, index]

        @link
        def forget(inputs: Array) -> None:
            for row in range(row_count):
                for index in range(carried):
                    inputs[row, features + index] = 0

        feed = feeder(self.observer.observe, row_count, features)
        return Wiring(feed, values_in, hand_on, forget)

    @functools.cached_property
    def functions(self) -> PolicyFunctions:
        load_net, forward = self.net.load, self.net.forward_pass
        feed, _, hand_on, forget = self.wiring
        read = self._reader()
        row_count = self.observer.rows
        has_memory = self.remembers

        @linker(self)
        def load(policy_state: Any, genome: Array, params: Array) -> None:
            load_net(policy_state.net, genome)

        @linker(self)
        def start(policy_state: Any, seed: int) -> None:
            forget(policy_state.net.inputs)
            policy_state.rows[:] = (
                np.nan
            )  # An observer in Python that leaves one unset is found out.

        @linker(self)
        def remember(policy_state: Any, action: int) -> None:
            if has_memory:
                hand_on(policy_state.net.next_memory, action, policy_state.net.inputs)

        @linker(self)
        def think(state: Record, tables: Record, policy_state: Any, values: Array) -> None:
            feed(state, tables, policy_state.memory, policy_state.rows, policy_state.net.inputs)
            forward(policy_state.net, row_count)
            read(policy_state.net.outputs, values)

        return PolicyFunctions(
            load, start, self._think_in_python() if self.plain_parts else think, remember
        )

    def _reader(self) -> Function:
        """Build `read(outputs, values)`, which copies out the value of each action."""
        values_in = self.wiring.values_in

        @link
        def read(outputs: Array, values: Array) -> None:
            source = values_in(outputs)
            for action in range(len(values)):
                values[action] = source[action]

        return read

    def _think_in_python(self) -> Function:
        """Build a `think` that checks the features, and calls compiled code once for each step."""
        observe = self.observer.observe
        weigh = self._weigher_in_python() if is_plain(self.net.forward) else self._weigher()

        def think(state: Record, tables: Record, policy_state: Any, values: Array) -> None:
            observe(state, tables, policy_state.memory, policy_state.rows)
            if not weigh(policy_state.rows, policy_state.net, values):
                check_rows(self.observer, state, tables, policy_state.rows)
                weigh(policy_state.rows, policy_state.net, values)

        return think

    def _weigher(self) -> Function:
        """Build `weigh(rows, work, values)`, which runs the net, unless a feature is not finite."""
        forward = self.net.forward
        copy_rows = row_copier(self.observer.rows, self.net.inputs)
        read = self._reader()

        @with_fixed_types
        @link
        def weigh(rows: Array, work: Workspace, values: Array) -> bool:
            for feature in rows.flat:
                if not np.isfinite(feature):
                    return False
            copy_rows(rows, work.inputs)
            forward(work, len(rows))
            read(work.outputs, values)
            return True

        return weigh

    def _weigher_in_python(self) -> Function:
        """As `_weigher`, for a net in plain Python."""
        forward, is_per_move = self.net.forward_pass, self.observer.per_move

        def weigh(rows: Array, work: Workspace, values: Array) -> bool:
            if not np.isfinite(rows).all():
                return False
            work.inputs[: len(rows), : rows.shape[1]] = rows
            forward(work, len(rows))
            source = work.outputs[:, 0] if is_per_move else work.outputs[0]
            values[:] = source[: len(values)]
            return True

        return weigh
