"""A net as an agent sees it, in Python and in kernels: what `games.core.contract.Net` describes."""

import functools
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload_method

from evo.nets.base import Workspace
from games.core.contract import Array
from games.jit.kernel import Function, is_plain, trusted_kernel


def handle_class(net_forward: Function) -> Any:
    """Return the class whose method `forward(count)` runs `net_forward` on its workspace.

    Compiled code can tell functions apart only by a type, so each kernel has a class of its own.
    """
    return _new_class(net_forward) if is_plain(net_forward) else _class_of_kernel(net_forward)


@trusted_kernel
def _require_room(count: int, rows: int) -> None:
    if not 0 <= count <= rows:
        raise IndexError("`net.forward` was asked for more rows than `net.inputs` has.")


def _new_class(net_forward: Function) -> Any:
    class NetHandle(NamedTuple):
        inputs: Array
        outputs: Array
        work: Workspace

        def forward(self, count: int) -> None:
            _require_room.function(count, len(self.inputs))
            net_forward(self.work, count)

    NetHandle.net_forward = net_forward  # type: ignore[attr-defined]
    return NetHandle


_class_of_kernel = functools.cache(_new_class)


@overload_method(types.BaseNamedTuple, "forward", inline="always")  # type: ignore[untyped-decorator]
def _forward_in_kernels(self: Any, count: Any) -> Any:
    net_forward = getattr(self.instance_class, "net_forward", None)
    if net_forward is None:
        return None

    def forward(self: Any, count: Any) -> Any:
        _require_room(count, len(self.inputs))
        net_forward(self.work, count)

    return forward
