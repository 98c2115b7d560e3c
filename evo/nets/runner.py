"""Runs one genome from Python, on any number of rows, to the bit as in play."""

import functools

import numpy as np

from evo.nets.base import Net, Workspace
from games.core.contract import Array
from games.core.errors import InputError
from games.jit.kernel import Function, is_plain, link, with_fixed_types

_ROWS_AT_ONCE = 6


class Runner:
    """A net with a genome loaded once, for many calls. Threads may share it."""

    def __init__(self, net: Net, genome: Array) -> None:
        self._net, self._genome = net, genome
        self.outputs, self.carried = net.outputs, net.carried
        self._columns = net.inputs + net.carried
        self._idle: list[Function] = []
        """Passes that no thread is in. Each has a workspace of its own."""

    def run(self, rows: Array) -> tuple[Array, Array]:
        """Return the outputs and the next memory for `rows` (any, inputs + carried).

        Raise InputError if an input is not finite as a float32.
        """
        if rows.shape[1:] != (self._columns,):  # The kernel checks no bounds.
            raise InputError(f"Expected rows of {self._columns} inputs, got {rows.shape}.")
        outputs = np.empty((len(rows), self.outputs), np.float32)
        memory = np.empty((len(rows), self.carried), np.float32)
        try:
            run_pass = self._idle.pop()
        except IndexError:
            run_pass = self._new_pass()
        is_finite = run_pass(np.ascontiguousarray(rows, np.float64), outputs, memory)
        self._idle.append(run_pass)
        if not is_finite:
            raise InputError("Expected finite inputs, got NaN or infinity.")
        return outputs, memory

    def _new_pass(self) -> Function:
        """Return `run_pass(rows, outputs, memory)`, which says whether the rows were finite."""
        net = self._net
        if is_plain(net.forward):
            return _PlainPass(net, self._genome)
        work = net.loaded_workspace(self._genome, _ROWS_AT_ONCE)
        return functools.partial(with_fixed_types(_compiled_pass(net.forward)), work)


class _PlainPass:
    """Gives all the rows at once to a net that is written in Python."""

    def __init__(self, net: Net, genome: Array) -> None:
        self._net, self._genome, self._forward = net, genome, net.forward_pass
        self._work = net.loaded_workspace(genome, 1)

    def __call__(self, rows: Array, outputs: Array, memory: Array) -> bool:
        with np.errstate(over="ignore"):
            rows = rows.astype(np.float32)
        if not np.isfinite(rows).all():
            return False
        if len(rows) > len(self._work.inputs):
            self._work = self._net.loaded_workspace(self._genome, len(rows))
        work, count = self._work, len(rows)
        work.inputs[:count, : rows.shape[1]] = rows
        self._forward(work, count)
        outputs[:] = work.outputs[:count, : outputs.shape[1]]
        memory[:] = work.next_memory[:count, : memory.shape[1]]
        return True


def _compiled_pass(forward: Function) -> Function:
    """Build a kernel that takes the rows through the net a few at a time, as in play."""

    @link
    def run_pass(work: Workspace, rows: Array, outputs: Array, memory: Array) -> bool:
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            count = min(len(rows) - first, _ROWS_AT_ONCE)
            is_finite = True
            for row in range(count):
                given, inputs = rows[first + row], work.inputs[row]
                for column in range(len(given)):
                    inputs[column] = given[column]
                    is_finite &= abs(inputs[column]) < np.inf
            if not is_finite:
                return False
            forward(work, count)
            for row in range(count):
                for column in range(outputs.shape[1]):
                    outputs[first + row, column] = work.outputs[row, column]
                for column in range(memory.shape[1]):
                    memory[first + row, column] = work.next_memory[row, column]
        return True

    return run_pass
