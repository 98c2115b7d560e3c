"""A net as an ONNX model."""

import json
from typing import Any

import numpy as np

from evo.exports.meaning import meaning_of
from evo.exports.preprocessing import onnx_steps
from evo.nets.graph import LIMIT, Graph, Node
from evo.store.policy import Policy
from evo.version import __version__
from games.core.contract import Array
from games.core.preprocessing import Preprocessing

# Both are old enough for any runtime in use.
_OPSET = 13
_IR_VERSION = 7
_OPERATORS = {"add": "Add", "multiply": "Mul", "relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


def to_onnx(policy: Policy) -> bytes:
    """Return a model from `inputs` (batch, *observation's shape) to `outputs` (batch, outputs).

    A recurrent net also takes `memory`, and gives `next_memory`.
    """
    import onnx
    from onnx import helper, numpy_helper

    graph, preprocessing, results, usage = meaning_of(policy)
    features = list(preprocessing.labels)
    inputs = [_port("inputs", preprocessing.shape, features, preprocessing.needs_float64)]
    outputs = [_port("outputs", (graph.outputs.width,), results)]
    if graph.next_memory:
        inputs.append(_port("memory", (graph.memory.width,), []))
        outputs.append(_port("next_memory", (graph.next_memory.width,), []))

    nodes, constants = _operations(graph, preprocessing)
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    model = helper.make_model(
        helper.make_graph(nodes, policy.player.game.name, inputs, outputs, tensors),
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


def _operations(graph: Graph, preprocessing: Preprocessing) -> tuple[list[Any], dict[str, Array]]:
    """Return the ONNX nodes that compute a graph, and the constants that they name."""
    from onnx.helper import make_node

    nodes, constants, features = onnx_steps(preprocessing)
    names: dict[Node, str] = {graph.inputs: features, graph.memory: "memory"}
    for number, node in enumerate(graph.nodes()):
        name = names[node] = f"{node.operation}_{number}"
        sources = [names[source] for source in node.sources]
        if node.operation == "dense":
            # The bias is the first row of the matrix, met by a column of ones. So a runtime adds
            # in the order that the agent does. With large weights, another order rounds far apart.
            weights, bias = node.parameters
            constants["pads"] = np.array([0, 1, 0, 0], np.int64)
            constants["one"] = np.array(1, np.float32)
            constants[f"{name}_matrix"] = np.vstack([bias, weights]).astype(np.float32)
            nodes.append(make_node("Pad", [sources[0], "pads", "one"], [f"{name}_padded"]))
            nodes.append(make_node("MatMul", [f"{name}_padded", f"{name}_matrix"], [name]))
        elif window := node.window:
            weights, bias = node.parameters
            kernels = weights.T.reshape(-1, window.channels, window.kernel, window.kernel)
            constants[f"{name}_shape"] = np.array([0, *window[:3]], np.int64)
            constants[f"{name}_kernels"] = kernels.astype(np.float32)
            constants[f"{name}_bias"] = bias.astype(np.float32)
            convolved = [f"{name}_picture", f"{name}_kernels", f"{name}_bias"]
            nodes.append(make_node("Reshape", [sources[0], f"{name}_shape"], convolved[:1]))
            nodes.append(
                make_node("Conv", convolved, [f"{name}_maps"], strides=[window.stride] * 2)
            )
            nodes.append(make_node("Flatten", [f"{name}_maps"], [name]))
        elif node.operation == "lookup":
            constants.update(
                zip(("table", "strides", "starts", "highest_level"), node.parameters, strict=True)
            )
            constants.update(zero=np.array(0, np.float32), lookup_axis=np.array([1], np.int64))
            nodes += _lookup(sources[0], name)
        elif node.operation == "standardise":
            constants["mean"], constants["factor"] = node.parameters
            nodes.append(make_node("Sub", [sources[0], "mean"], [f"{name}_shifted"]))
            nodes.append(make_node("Mul", [f"{name}_shifted", "factor"], [name]))
        elif node.operation == "join":
            nodes.append(make_node("Concat", sources, [name], axis=1))
        elif node.operation == "limit":
            constants.update(lowest=np.array(-LIMIT, "f4"), highest=np.array(LIMIT, "f4"))
            nodes.append(make_node("Clip", [sources[0], "lowest", "highest"], [name]))
        else:
            nodes.append(make_node(_OPERATORS[node.operation], sources, [name]))
    nodes.append(make_node("Identity", [names[graph.outputs]], ["outputs"]))
    if graph.next_memory:
        nodes.append(make_node("Identity", [names[graph.next_memory]], ["next_memory"]))
    return nodes, constants


def _lookup(source: str, name: str) -> list[Any]:
    """Return the ONNX nodes of an n-tuple net."""
    from onnx import TensorProto
    from onnx.helper import make_node

    return [
        make_node("Clip", [source, "zero", "highest_level"], ["clipped"]),
        make_node("Floor", ["clipped"], ["digits"]),
        make_node("MatMul", ["digits", "strides"], ["offsets"]),
        make_node("Add", ["offsets", "starts"], ["places"]),
        make_node("Cast", ["places"], ["entries"], to=TensorProto.INT64),
        make_node("Gather", ["table", "entries"], ["picked"]),
        make_node("ReduceSum", ["picked", "lookup_axis"], [name], keepdims=0),
    ]
