"""A net as an ONNX model."""

import json
from typing import Any

import numpy as np

from evo.exports.meaning import meaning_of
from evo.nets.graph import LIMIT, Node, Window
from evo.store.policy import Policy
from evo.version import __version__
from games.core.contract import Array
from games.core.preprocessing import LUMA, Preprocessing, one_hot, picture

# Both are old enough for any runtime in use.
_OPSET = 13
_IR_VERSION = 7
_OPERATORS = {"add": "Add", "multiply": "Mul", "relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


class _Builder:
    """Collects the nodes and the constants of a model. Each value is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """Apply an operator to named values or to arrays, and return the name of its result."""
        from onnx.helper import make_node

        name = name or f"{operator}_{len(self.nodes)}"
        sources = [one if isinstance(one, str) else self._constant(one) for one in operands]
        self.nodes.append(make_node(operator, sources, [name], **attributes))
        return name

    def _constant(self, array: Array) -> str:
        from onnx.numpy_helper import from_array

        name = f"constant_{len(self.constants)}"
        self.constants.append(from_array(np.asarray(array), name))
        return name


def to_onnx(policy: Policy) -> bytes:
    """Return a model from `inputs` (batch, *observation's shape) to `outputs` (batch, outputs).

    A recurrent net also takes `memory`, and gives `next_memory`.
    """
    import onnx
    from onnx import helper

    graph, preprocessing, results, usage = meaning_of(policy)
    features = list(preprocessing.labels)
    inputs = [_port("inputs", preprocessing.shape, features, preprocessing.needs_float64)]
    outputs = [_port("outputs", (graph.outputs.width,), results)]
    add = _Builder()
    names = {graph.inputs: _add_preprocessing(add, preprocessing), graph.memory: "memory"}
    for node in graph.nodes():
        names[node] = _add_node(add, node, [names[source] for source in node.sources])
    add("Identity", names[graph.outputs], name="outputs")
    if graph.next_memory:
        add("Identity", names[graph.next_memory], name="next_memory")
        inputs.append(_port("memory", (graph.memory.width,), []))
        outputs.append(_port("next_memory", (graph.next_memory.width,), []))

    model = helper.make_model(
        helper.make_graph(add.nodes, policy.player.game.name, inputs, outputs, add.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="evo-games",
        producer_version=__version__,
        doc_string=usage,
    )
    notes = {"inputs": features, "outputs": results, "meta": policy.meta}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in notes.items()})
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def _port(name: str, shape: tuple[int, ...], labels: list[str], is_float64: bool = False) -> Any:
    from onnx import TensorProto, helper

    meaning = "\n".join(f"{index}: {label}" for index, label in enumerate(labels))
    kind = TensorProto.DOUBLE if is_float64 else TensorProto.FLOAT
    return helper.make_tensor_value_info(name, kind, ["batch", *shape], meaning)


def _add_node(add: _Builder, node: Node, sources: list[str]) -> str:
    from onnx import TensorProto

    x = sources[0]
    match node.operation:
        case "dense":
            # The bias is the first row of the matrix, met by a column of ones. So a runtime adds
            # in the order that the agent does. With large weights, another order rounds far apart.
            weights, bias = node.parameters
            padded = add("Pad", x, _integers(0, 1, 0, 0), np.float32(1))
            return add("MatMul", padded, np.vstack([bias, weights]).astype(np.float32))
        case "conv" if window := node.window:
            weights, bias = (array.astype(np.float32) for array in node.parameters)
            kernels = weights.T.reshape(-1, window.channels, window.kernel, window.kernel)
            x = add("Reshape", x, _integers(0, *window[:3]))
            return add("Flatten", add("Conv", x, kernels, bias, strides=[window.stride] * 2))
        case "glimpse" if window := node.window:
            return _add_glimpse(add, x, node.parameters[0].astype(np.float32), window)
        case "lookup":
            table, strides, starts, highest_level = node.parameters
            digits = add("Floor", add("Clip", x, np.float32(0), highest_level))
            places = add("Add", add("MatMul", digits, strides), starts)
            picked = add("Gather", table, add("Cast", places, to=TensorProto.INT64))
            return add("ReduceSum", picked, _integers(1), keepdims=0)
        case "standardise":
            mean, factor = node.parameters
            return add("Mul", add("Sub", x, mean), factor)
        case "join":
            return add("Concat", *sources, axis=1)
        case "limit":
            return add("Clip", x, np.float32(-LIMIT), np.float32(LIMIT))
    return add(_OPERATORS[node.operation], *sources)


def _add_glimpse(add: _Builder, x: str, weights: Array, window: Window) -> str:
    """Add the steps of `evo.nets.attention.glimpse`, and return the name of their result."""
    from onnx import TensorProto

    channels, height, width, side, _ = window
    pictures = add("Reshape", x, _integers(0, channels, height, width))
    counts = add("ReduceSum", add("Abs", add("Sign", pictures)), _integers(2, 3))
    rarity = add("Div", add("Sign", counts), add("Max", counts, np.float32(1)))
    parts = add("Mul", pictures, add("Mul", rarity, weights[:, None, None]))
    # ReduceSum adds in an order of its own, which would break ties otherwise than the agent does.
    salience = add("Gather", add("CumSum", parts, np.int64(1)), _integers(channels - 1), axis=1)
    cell = add("ArgMax", add("Relu", add("Flatten", salience)), axis=1)
    row, column = add("Div", cell, _integers(width)), add("Mod", cell, _integers(width))

    padded = add("Pad", pictures, _integers(*[0, 0, side // 2, side // 2] * 2))
    numbers = np.arange(channels * (height + side - 1) * (width + side - 1), dtype=np.int64)
    taps = numbers.reshape(channels, -1, width + side - 1)[:, :side, :side].ravel()
    corner = add("Add", add("Mul", row, _integers(width + side - 1)), column)
    seen = add("GatherElements", add("Flatten", padded), add("Add", corner, taps), axis=1)
    place = [
        add("Cast", add("Equal", number, _integers(*range(size))), to=TensorProto.FLOAT)
        for number, size in ((row, height), (column, width))
    ]
    return add("Concat", seen, *place, add("Flatten", rarity), axis=1)


def _add_preprocessing(add: _Builder, preprocessing: Preprocessing) -> str:
    """Add the steps that begin at "inputs", and return the name of their result."""
    from onnx import TensorProto

    x = add("Flatten", "inputs") if len(preprocessing.shape) > 1 else "inputs"
    for function, arguments in preprocessing.steps:
        if function is picture:
            x = _add_picture(add, x, **arguments)
        elif function is one_hot:
            columns, values, is_discrete = _expansion(**arguments)
            is_wide = preprocessing.needs_float64
            picked = add("Gather", x, columns, axis=1)
            is_hot = add("Equal", picked, values.astype(np.float64 if is_wide else np.float32))
            hot = add("Cast", is_hot, to=TensorProto.DOUBLE if is_wide else TensorProto.FLOAT)
            x = add("Where", is_discrete, hot, picked)
        else:  # In float64, as the observer does it.
            mean, std = (np.array(arguments[name], np.float64) for name in ("mean", "std"))
            x = add("Sub", add("Cast", x, to=TensorProto.DOUBLE), mean)
            x = add("Cast", add("Div", x, std), to=TensorProto.FLOAT)
    return x


def _add_picture(
    add: _Builder, x: str, shape: Any, channels_last: bool, grey: bool, shrink: int, unit: float
) -> str:
    x = add("Reshape", x, _integers(0, *shape))
    if channels_last:
        x = add("Transpose", x, perm=[0, 1, 4, 2, 3])
    if grey:
        x = add("ReduceSum", add("Mul", x, np.array(LUMA, np.float32)[:, None, None]), _integers(2))
    if shrink > 1:
        x = add("AveragePool", x, kernel_shape=[1, shrink, shrink], strides=[1, shrink, shrink])
    return add("Flatten", add("Mul", x, np.float32(unit)))


def _expansion(sizes: list[int], starts: list[int]) -> tuple[Array, Array, Array]:
    """For each column after `one_hot`, return its source, its value, and whether it has one."""
    widths = np.maximum(sizes, 1)
    columns = np.repeat(np.arange(len(sizes), dtype=np.int64), widths)
    values = np.concatenate([start + np.arange(n) for start, n in zip(starts, widths, strict=True)])
    return columns, values, np.repeat(np.array(sizes) > 0, widths)


def _integers(*values: int) -> Array:
    return np.array(values, np.int64)
