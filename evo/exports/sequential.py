"""The lines of PyTorch that open a net's .safetensors file."""

from pathlib import Path

from evo.exports.meaning import meaning_of
from evo.exports.preprocessing import torch_steps
from evo.nets.graph import Node
from evo.store.policy import Policy
from evo.store.weights import modules_of

_ACTIVATIONS = {"relu": "nn.ReLU()", "tanh": "nn.Tanh()", "sigmoid": "nn.Sigmoid()"}


def loading_code(policy: Policy, path: Path) -> str:
    """Return the Python that builds a net which is a chain, and loads the file into it."""
    graph, preprocessing, *_ = meaning_of(policy)
    modules = map(_module, modules_of(graph, preprocessing.scaling))
    steps = torch_steps(preprocessing, keeps_picture=bool(graph.feature_maps()))
    lines = [
        *(["import torch"] if steps else []),
        "from safetensors.torch import load_file",
        "from torch import nn",
        "",
        f"net = nn.Sequential({', '.join(modules)})",
        f"net.load_state_dict(load_file({str(path)!r}))",
    ]
    if steps:
        body = ["x = inputs[0].float()", *steps, "return x.float()"]
        lines += ["", "@net.register_forward_pre_hook", "def preprocess(net, inputs):"]
        lines += [f"    {line}" for line in body]
    return "\n".join(lines)


def _module(node: Node | None) -> str:
    if node is None:
        return "nn.Flatten()"
    if window := node.window:
        maps = len(node.parameters[1])
        return f"nn.Conv2d({window.channels}, {maps}, {window.kernel}, stride={window.stride})"
    return _ACTIVATIONS.get(node.operation, f"nn.Linear({node.sources[0].width}, {node.width})")
