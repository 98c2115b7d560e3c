"""The lines of PyTorch that open a net's .safetensors file."""

from pathlib import Path

from evo.exports.meaning import meaning_of
from evo.store.policy import Policy

_ACTIVATIONS = {"relu": "nn.ReLU()", "tanh": "nn.Tanh()", "sigmoid": "nn.Sigmoid()"}


def loading_code(policy: Policy, path: Path) -> str:
    """Return the Python that builds a net which is a chain, and loads the file into it."""
    modules = [
        _ACTIVATIONS.get(node.operation, f"nn.Linear({node.sources[0].width}, {node.width})")
        for node in meaning_of(policy).graph.nodes()
    ]
    lines = [
        "from safetensors.torch import load_file",
        "from torch import nn",
        "",
        f"net = nn.Sequential({', '.join(modules)})",
        f"net.load_state_dict(load_file({str(path)!r}))",
    ]
    return "\n".join(lines)
