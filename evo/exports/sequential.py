"""A net as the weights of a `torch.nn.Sequential`."""

from pathlib import Path
from typing import NamedTuple

from evo.exports.meaning import meaning_of
from evo.nets.base import Layer
from evo.store import weights
from evo.store.policy import Policy
from games.errors import InputError

_MODULES = {"relu": "nn.ReLU()", "tanh": "nn.Tanh()", "sigmoid": "nn.Sigmoid()"}


class Sequential(NamedTuple):
    """A chain of PyTorch's modules."""

    modules: list[str]
    """The code that makes each."""
    layers: dict[str, Layer]
    """The weights of the dense ones, by their places."""


def sequential_of(policy: Policy) -> Sequential:
    """Return a policy's net as a chain, or refuse one that is none."""
    graph = meaning_of(policy).graph
    modules, layers = [], {}
    before = graph.inputs
    for place, node in enumerate(graph.nodes()):
        is_a_module = node.operation == "dense" or node.operation in _MODULES
        if graph.next_memory or node.sources != (before,) or not is_a_module:
            raise InputError(
                f"net={policy.player.sight().net.name} is no plain chain of layers, so it cannot "
                "be a torch.nn.Sequential. Export it as .onnx or .py."
            )
        if node.operation == "dense":
            layers[str(place)] = Layer(*node.parameters)
        modules.append(_MODULES.get(node.operation, f"nn.Linear({before.width}, {node.width})"))
        before = node
    return Sequential(modules, layers)


def to_safetensors(policy: Policy) -> bytes:
    """Return the content of the file. It also says what the net plays."""
    return weights.to_bytes(weights.Weights(sequential_of(policy).layers, policy.meta))


def loading_code(policy: Policy, path: Path) -> str:
    """Return the Python that builds the net, and loads the file into it."""
    lines = [
        "from safetensors.torch import load_file",
        "from torch import nn",
        "",
        f"net = nn.Sequential({', '.join(sequential_of(policy).modules)})",
        f"net.load_state_dict(load_file({str(path)!r}))",
    ]
    return "\n".join(lines)
