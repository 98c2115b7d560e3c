"""A net as an ONNX model."""

import json

import numpy as np

from evo.exports.meaning import meaning_of
from evo.store.policy import Policy
from evo.version import __version__
from games.contract import Array

_OPSET, _IR_VERSION = 13, 7  # Old enough for any runtime in use.


def to_onnx(policy: Policy) -> bytes:
    """Return a model from `inputs` (batch, features) to `outputs` (batch, outputs).

    A recurrent net also takes `memory`, and gives `next_memory`.
    """
    import onnx
    from onnx import helper, numpy_helper

    net, features, results, usage = meaning_of(policy)

    def port(name: str, width: int, labels: list[str]) -> onnx.ValueInfoProto:
        meaning = "\n".join(f"{index}: {label}" for index, label in enumerate(labels))
        return helper.make_tensor_value_info(
            name, onnx.TensorProto.FLOAT, ["batch", width], meaning
        )

    inputs, outputs = (
        [port("inputs", net.inputs, features)],
        [port("outputs", net.outputs, results)],
    )
    nodes, source = [], "inputs"
    if net.carried:
        inputs.append(port("memory", net.carried, []))
        outputs.append(port("next_memory", net.carried, []))
        nodes.append(helper.make_node("Concat", ["inputs", "memory"], ["all_inputs"], axis=1))
        source = "all_inputs"

    # The bias is the first row of each matrix, met by a column of ones. So a runtime adds in the
    # order that the agent does. Evolved weights are large, and another order can round far apart.
    constants: dict[str, Array] = {
        "pads": np.array([0, 1, 0, 0], np.int64),
        "one": np.array(1, np.float32),
    }
    for layer, (weights, bias) in enumerate(net.layers(policy.genome)):
        is_last, matrix = layer == len(net.hidden), f"bias_and_weights_{layer}"
        constants[matrix] = np.vstack([bias, weights])
        total = "outputs" if is_last else f"sum_{layer}"
        nodes.append(helper.make_node("Pad", [source, "pads", "one"], [f"padded_{layer}"]))
        nodes.append(helper.make_node("MatMul", [f"padded_{layer}", matrix], [total]))
        if not is_last:
            source = f"hidden_{layer}"
            nodes.append(helper.make_node(net.activation.capitalize(), [total], [source]))
    if net.carried:
        nodes.append(helper.make_node("Identity", ["hidden_0"], ["next_memory"]))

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
