"""A genome as a PyTorch module, for `Policy.torch`."""

from typing import Any

import numpy as np

from evo.nets.base import Layer, Net
from evo.nets.graph import Node
from evo.nets.torch_net import ModuleNet
from evo.policies.scaled import Standardised
from evo.store import weights
from games.core.contract import Array
from games.core.errors import InputError, require_extra

_ACTIVATIONS = {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid"}

Scaling = tuple[Array, Array] | None
"""An observer's own means and deviations, if it has any."""


def module_of(net: Net, genome: Array, scaling: Scaling) -> Any:
    """Return a new module in eval mode, or raise InputError if the net cannot be one."""
    inner = net.inner if isinstance(net, Standardised) else net
    if not isinstance(inner, ModuleNet):
        return _sequential(net, genome, scaling).eval()
    module = inner.module_of(genome)
    if isinstance(net, Standardised):
        mean, factor = net.means_and_factors()
    elif scaling:
        mean, factor = scaling[0], 1 / scaling[1]
    else:
        return module
    from torch import nn

    first = _linear(Layer(np.diag(factor), -mean * factor)).to(next(module.parameters()).dtype)
    if not net.carried:
        return nn.Sequential(first, module).eval()

    class Scaled(nn.Sequential):  # type: ignore[misc]
        def forward(self, inputs: Any, memory: Any) -> Any:
            return self[1](self[0](inputs), memory)

    return Scaled(first, module).eval()


def _sequential(net: Net, genome: Array, scaling: Scaling) -> Any:
    """Return a chain of layers as the module that its .safetensors file is for."""
    if not net.has_graph:
        raise InputError(
            f"net={net.name} has no `graph`, so it cannot be made a module. To evolve a module of "
            "your own, give net=evo.TorchNet(module)."
        )
    graph = net.graph_of(genome)
    nodes, layers = weights.modules_of(graph, scaling), weights.layers_of(graph, scaling)
    require_extra("torch", "Policy.torch")
    from torch import nn

    modules = []
    is_picture = False
    for place, node in enumerate(nodes):
        if node and node.window and not is_picture:
            modules.append(nn.Unflatten(-1, node.window[:3]))
            is_picture = True
        modules.append(_module(node, layers.get(str(place))))
    return nn.Sequential(*modules)


def _module(node: Node | None, layer: Layer | None) -> Any:
    from torch import nn

    if node is None:
        return nn.Flatten(-3)
    if layer is None:
        return getattr(nn, _ACTIVATIONS[node.operation])()
    if not (window := node.window):
        return _linear(layer)
    sizes = (window.channels, len(layer.bias), window.kernel, window.stride)
    return _filled(nn.utils.skip_init(nn.Conv2d, *sizes), layer)


def _linear(layer: Layer) -> Any:
    from torch import nn

    # The usual initialisation would draw from the user's generator.
    return _filled(nn.utils.skip_init(nn.Linear, *layer.weights.shape), layer)


def _filled(module: Any, layer: Layer) -> Any:
    import torch

    weight = torch.tensor(layer.weights.T.reshape(module.weight.shape))
    module.load_state_dict({"weight": weight, "bias": torch.tensor(layer.bias)})
    return module
