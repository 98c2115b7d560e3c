"""The steps from an observation to a net's inputs, written in ONNX and in PyTorch."""

from typing import Any

import numpy as np

from games.core.contract import Array
from games.core.preprocessing import Preprocessing, one_hot, picture

_LUMA = [0.299, 0.587, 0.114]


class _Chain:
    """ONNX nodes, each of which takes the one before."""

    def __init__(self, first: str) -> None:
        self.last = first
        self.nodes: list[Any] = []
        self.constants: dict[str, Array] = {}

    def add(self, operator: str, *operands: Array | str, **attributes: Any) -> str:
        """Apply an operator to the last result and `operands`, and return its result's name."""
        from onnx.helper import make_node

        name = f"preprocessing_{len(self.nodes)}"
        sources = [self.last]
        for number, operand in enumerate(operands):
            sources.append(operand if isinstance(operand, str) else f"{name}_{number}")
            if not isinstance(operand, str):
                self.constants[sources[-1]] = operand
        self.nodes.append(make_node(operator, sources, [name], **attributes))
        self.last = name
        return name


def onnx_steps(preprocessing: Preprocessing) -> tuple[list[Any], dict[str, Array], str]:
    """Return the nodes that begin at "inputs", their constants, and the name of their result."""
    from onnx import TensorProto

    chain = _Chain("inputs")
    if len(preprocessing.shape) > 1:
        chain.add("Flatten")
    for function, arguments in preprocessing.steps:
        if function is picture:
            _add_picture(chain, **arguments)
        elif function is one_hot:
            columns, values, is_discrete = _expansion(**arguments)
            precision = np.float64 if preprocessing.needs_float64 else np.float32
            picked = chain.add("Gather", columns, axis=1)
            chain.add("Equal", values.astype(precision))
            hot = chain.add(
                "Cast", to=TensorProto.DOUBLE if precision is np.float64 else TensorProto.FLOAT
            )
            chain.last, chain.constants["is_discrete"] = "is_discrete", is_discrete
            chain.add("Where", hot, picked)
        else:  # In float64, as the observer does it.
            chain.add("Cast", to=TensorProto.DOUBLE)
            chain.add("Sub", np.array(arguments["mean"], np.float64))
            chain.add("Div", np.array(arguments["std"], np.float64))
            chain.add("Cast", to=TensorProto.FLOAT)
    return chain.nodes, chain.constants, chain.last


def _add_picture(
    chain: _Chain, shape: Any, channels_last: bool, grey: bool, shrink: int, unit: float
) -> None:
    chain.add("Reshape", np.array([0, *shape], np.int64))
    if channels_last:
        chain.add("Transpose", perm=[0, 1, 4, 2, 3])
    if grey:
        chain.add("Mul", np.array(_LUMA, np.float32)[:, None, None])
        chain.add("ReduceSum", np.array([2], np.int64))
    if shrink > 1:
        chain.add("AveragePool", kernel_shape=[1, shrink, shrink], strides=[1, shrink, shrink])
    chain.add("Mul", np.array(unit, np.float32))
    chain.add("Flatten")


def torch_steps(preprocessing: Preprocessing, keeps_picture: bool) -> list[str]:
    """Return the lines of PyTorch that turn a batch `x` of observations into a net's inputs.

    Scaling is left out, since the file has it as a layer. `keeps_picture` is for a convolution.
    """
    lines = ["x = x.flatten(1)"] if len(preprocessing.shape) > 1 else []
    for function, arguments in preprocessing.steps:
        if function is picture:
            lines = _torch_picture(**arguments)
            lines.append("x = x.flatten(1, 2)" if keeps_picture else "x = x.flatten(1)")
        elif function is one_hot:
            lines += [
                f"columns = zip(x.T[..., None], {arguments['sizes']}, {arguments['starts']})",
                "x = torch.hstack([c == s + torch.arange(n) if n else c for c, n, s in columns])",
            ]
    return lines


def _torch_picture(
    shape: Any, channels_last: bool, grey: bool, shrink: int, unit: float
) -> list[str]:
    lines = [f"x = x.reshape{(-1, *shape)}" + (f" / {round(1 / unit)}" if unit != 1 else "")]
    if channels_last:
        lines.append("x = x.movedim(-1, 2)")
    if grey:
        lines.append(f"x = (x * torch.tensor({_LUMA})[:, None, None]).sum(2, keepdim=True)")
    if shrink > 1:
        lines.append(f"x = nn.functional.avg_pool3d(x, (1, {shrink}, {shrink}))")
    return lines


def _expansion(sizes: list[int], starts: list[int]) -> tuple[Array, Array, Array]:
    """For each column after `one_hot`, return its source, its value, and whether it has one."""
    widths = np.maximum(sizes, 1)
    columns = np.repeat(np.arange(len(sizes), dtype=np.int64), widths)
    values = np.concatenate([start + np.arange(n) for start, n in zip(starts, widths, strict=True)])
    return columns, values, np.repeat(np.array(sizes) > 0, widths)
