"""A player as one thread of a GPU runs it."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from evo.nets.base import Net, ThreadPass, Workspace
from evo.policies.base import Player, PolicyState
from evo.policies.with_net import WithNet
from evo.rollout.gpu.signature import Space
from games.core.contract import Array
from games.core.settings import context
from games.jit.kernel import Function, link, trusted_kernel


class ThreadPlayer(NamedTuple):
    """A player for a GPU."""

    player: Player
    """It has the play step's functions, and makes the policy's state."""
    reads_in_place: bool
    """Whether its net reads a genome where that lies, so that threads can share it."""
    with_genome: Function
    """`with_genome(policy_state, genome)` returns the state to play with."""
    scratch: list[str]
    """The parts of its state that need not last from step to step."""

    @classmethod
    def of(cls, player: Player) -> "ThreadPlayer":
        """Return a player that is all kernels, for a GPU."""
        if not isinstance(player, WithNet) or not (thread_pass := player.net.thread_pass()):
            return cls(player, False, _unchanged, ["rows"])
        net = player.net
        in_place = _InPlace(inputs=net.inputs, outputs=net.outputs, inner=net, runs=thread_pass)
        scratch = ["rows"]
        if thread_pass.is_stateless:
            scratch += ["net.outputs", "net.next_memory", "net.scratch"]
            scratch += [] if net.carried else ["net.inputs"]
        return cls(dataclasses.replace(player, net=in_place), True, _with_weights, scratch)

    def spaces(self, name: str) -> dict[str, Space]:
        """Return where its state lies, as the argument of this name."""
        return {name: Space.OWN} | {f"{name}.{part}": Space.SCRATCH for part in self.scratch}


@trusted_kernel
def _load_nothing(work: Workspace, genome: Array) -> None:
    pass


class _InPlace(Net):
    """Runs the net inside by its thread pass."""

    inner: Net = context()
    runs: ThreadPass = context()

    load = _load_nothing

    @property
    def genes(self) -> int:
        return self.inner.genes

    @property
    def carried(self) -> int:
        return self.inner.carried

    @property
    def forward(self) -> Any:
        return self.runs.forward

    def new_workspace(self, rows: int) -> Workspace:
        return self.runs.new_workspace(rows)._replace(weights=np.zeros(0, np.float32))


# Numba cannot return a record within a tuple, so these two are inlined.


@link
def _unchanged(policy_state: PolicyState, genome: Array) -> PolicyState:
    return policy_state


@link
def _with_weights(policy_state: Any, genome: Array) -> PolicyState:
    memory, params, rows, net = policy_state
    work = Workspace(net.inputs, net.outputs, net.next_memory, genome, net.scratch, net.settings)
    return PolicyState(memory, params, rows, work)
