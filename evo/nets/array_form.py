"""The form of `forward` that is natural in numpy: arrays go in, and arrays come out."""

import inspect
from typing import Any

import numpy as np

from games.core.contract import Array
from games.core.errors import ConformanceError
from games.jit.kernel import Kernel


def takes_arrays(forward: Any, has_graph: bool) -> bool:
    """Return whether a `forward` takes `(genome, inputs)`, and not `(work, count)`.

    Only the names can tell. With others, it is the form that is usual with a graph, or without.
    """
    if isinstance(forward, Kernel) or not callable(forward):
        return False
    names = list(inspect.signature(forward).parameters)
    if has_graph:
        return names[:1] == ["genome"]
    return names[:1] != ["work"] and names[1:] != ["count"]


def arguments_in(net: Any, work: Any, count: int) -> list[Array]:
    """Return copies of the first rows of a workspace's inputs, and of any memory."""
    inputs = work.inputs[:count, : net.inputs].copy()
    if not net.carried:
        return [inputs]
    return [inputs, work.inputs[:count, net.inputs : net.inputs + net.carried].copy()]


def store_results(net: Any, results: Any, work: Any, count: int) -> None:
    """Put what a `forward` has returned into the workspace, or raise ConformanceError."""
    if net.carried:
        if not (isinstance(results, tuple | list) and len(results) == 2):
            raise ConformanceError(
                f"{type(net).__name__}: it carries {net.carried} values, so `forward` must return "
                "the outputs and the next memory."
            )
        results, memory = results
        work.next_memory[:count] = _checked(net, memory, "the next memory", count, net.carried)
    work.outputs[:count] = _checked(net, results, "outputs", count, net.outputs)


def _checked(net: Any, values: Any, what: str, rows: int, width: int) -> Any:
    shape = getattr(values, "shape", None)
    if shape == (rows, width):
        return values
    if shape == (rows,) and width == 1:
        return np.asarray(values)[:, None]
    found = f"a {type(values).__name__}" if shape is None else f"shape {tuple(shape)}"
    raise ConformanceError(
        f"{type(net).__name__}: for inputs of shape ({rows}, {net.inputs}), `forward` must return "
        f"{what} of shape ({rows}, {width}), and gave {'None' if values is None else found}."
    )
