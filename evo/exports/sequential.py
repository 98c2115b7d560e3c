"""The lines of PyTorch that open a net's .safetensors file."""

from pathlib import Path
from typing import Any

from evo.exports.meaning import meaning_of
from evo.nets.graph import Node
from evo.store.policy import Policy
from evo.store.weights import modules_of
from games.core.preprocessing import LUMA, Preprocessing, one_hot, picture

_ACTIVATIONS = {"relu": "nn.ReLU()", "tanh": "nn.Tanh()", "sigmoid": "nn.Sigmoid()"}


def loading_code(policy: Policy, path: Path) -> str:
    """Return the Python that builds a net which is a chain, and loads the file into it."""
    graph, preprocessing, *_ = meaning_of(policy)
    modules = map(_module, modules_of(graph, preprocessing.scaling))
    steps = _torch_steps(preprocessing, keeps_picture=bool(graph.feature_maps()))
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


def _torch_steps(preprocessing: Preprocessing, keeps_picture: bool) -> list[str]:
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
        lines.append(f"x = (x * torch.tensor({LUMA})[:, None, None]).sum(2, keepdim=True)")
    if shrink > 1:
        lines.append(f"x = nn.functional.avg_pool3d(x, (1, {shrink}, {shrink}))")
    return lines
