"""Layers in a .safetensors file, named and shaped as PyTorch has them."""

import itertools
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.config.tree import Tree
from evo.nets.base import Layer
from evo.nets.graph import ACTIVATIONS, Graph, Node
from games.core.contract import Array
from games.core.errors import InputError, shortened

SUFFIX = ".safetensors"
_FLOAT32_ERROR = 2.0**-22
_META = "evo"


class Weights(NamedTuple):
    """What a file holds."""

    layers: dict[str, Layer]
    """By their names, in the order of the numbers in those."""
    meta: Tree | None
    """What is saved beside a genome, if the file is one of our exports."""


def holds_weights(path: Path) -> bool:
    """Return whether a path has the suffix of such a file."""
    return path.suffix.lower() == SUFFIX


def modules_of(graph: Graph, scaling: tuple[Array, Array] | None = None) -> list[Node | None]:
    """Return a net's nodes as the modules of a `torch.nn.Sequential`. None is a `Flatten`.

    `scaling` is the observer's means and deviations, if any, which become the first module.
    Raise InputError unless it is a chain of layers and activations.
    """
    nodes, maps = graph.nodes(), graph.feature_maps()
    modules: list[Node | None] = []
    if scaling:
        mean, std = scaling
        modules.append(Node("standardise", len(mean), (graph.inputs,), (mean, 1 / std)))
    for before, node in zip([graph.inputs, *nodes], nodes, strict=False):
        is_a_module = node.operation in ("dense", "conv", "standardise", *ACTIVATIONS)
        if graph.next_memory or node.sources != (before,) or not is_a_module:
            raise InputError(
                "This net is no plain chain of layers, so it cannot be a torch.nn.Sequential. "
                "Export it as .onnx or .py."
            )
        if before in maps and node.operation == "dense":
            modules.append(None)
        modules.append(node)
    return modules


def layers_of(graph: Graph, scaling: tuple[Array, Array] | None = None) -> dict[str, Layer]:
    """Return a net's layers, by their places among its modules. Standardising is a diagonal one."""
    layers = {}
    for place, node in enumerate(modules_of(graph, scaling)):
        if node and node.parameters:
            weights, bias = node.parameters
            if node.operation == "standardise":
                mean, factor = node.parameters
                weights, bias = np.diag(factor), -mean * factor
            layers[str(place)] = Layer(weights, bias, node.window.kernel if node.window else None)
    return layers


def to_bytes(weights: Weights) -> bytes:
    """Return the content of a file."""
    from safetensors.numpy import save

    tensors = {}
    for name, (matrix, bias, kernel) in weights.layers.items():
        by_output = matrix.T.reshape(len(bias), -1, kernel, kernel) if kernel else matrix.T
        tensors[f"{name}.weight"] = np.ascontiguousarray(by_output, np.float32)
        tensors[f"{name}.bias"] = np.ascontiguousarray(bias, np.float32)
    return bytes(save(tensors, {_META: json.dumps(weights.meta)}))


def read_weights(path: Path) -> Weights:
    """Read a file. Raise InputError unless it holds dense layers, and nothing else."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            meta = json.loads((file.metadata() or {}).get(_META, "null"))
            names = sorted(file.keys(), key=_by_number)
            kinds = {file.get_slice(name).get_dtype() for name in names}
            if others := kinds - {"F16", "F32", "F64"}:
                raise InputError(f"{path} holds numbers of type {min(others)}. Save it as float32.")
            tensors = {name: file.get_tensor(name) for name in names}
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"{path} cannot be read as safetensors: {error}.") from None

    layers = {}
    ranks = (2, 4) if meta else (2,)  # Only our own files say what a convolution's stride is.
    for name in [name for name in names if name.endswith("weight") and tensors[name].ndim in ranks]:
        stem = name.removesuffix("weight")
        matrix = tensors.pop(name)
        has_bias = np.shape(tensors.get(f"{stem}bias", 0)) == (len(matrix),)
        bias = tensors.pop(f"{stem}bias") if has_bias else np.zeros(len(matrix))
        layers[stem.rstrip(".")] = Layer(
            matrix.reshape(len(matrix), math.prod(matrix.shape[1:])).T, bias
        )
    if tensors or not layers:
        stray = shortened(", ".join(tensors)) or "nothing"
        raise InputError(f"{path} must hold only the weights of Linear layers, and has {stray}.")
    with np.errstate(over="ignore"):
        arrays = [part for layer in layers.values() for part in (layer.weights, layer.bias)]
        if not all(np.isfinite(array.astype("f4")).all() for array in arrays):
            raise InputError(f"{path} holds NaN or infinity.")
    return Weights(layers, meta)


def require_chain(layers: Mapping[str, Layer], inputs: int, outputs: int) -> None:
    """Raise InputError unless numbered layers lead from so many inputs to so many outputs."""
    shapes = {name: layer.weights.shape for name, layer in layers.items()}
    listed = shortened(", ".join(f"{name} ({a} to {b})" for name, (a, b) in shapes.items()), 300)
    if len({re.sub(r"\d+", "", name) for name in layers}) > 1:
        raise InputError(
            f"a file keeps no order of its layers, which are {listed}. Give them names that "
            "differ only in a number, as fc1 and fc2 do, or save a torch.nn.Sequential."
        )
    taken, given = zip(*shapes.values(), strict=True)
    if (*taken, outputs) != (inputs, *given):
        raise InputError(
            f"the net must lead from {inputs} inputs to {outputs} outputs, and has the layers "
            f"{listed}."
        )


def with_activations_between(chain: Mapping[str, Layer], hidden: object = None) -> list[Layer]:
    """Return a chain's layers, with those that have no activation between them multiplied out.

    In a `torch.nn.Sequential` an activation takes up a number, so layers 0, 1 and 3 have none
    after the first. A `ModuleList` numbers its layers in a row, and is told apart by having no
    gap. A diagonal first layer only scales. `hidden`, the sizes that the user gave, overrules.
    """
    names, layers = list(chain), list(chain.values())
    sizes = [len(layer.bias) for layer in layers[:-1]]
    if not sizes or hidden == sizes:
        return layers
    gaps = [_gap(name, following) for name, following in itertools.pairwise(names)]
    has_gaps = any(gap > 1 for gap in gaps)
    is_direct = [gap == 1 and has_gaps for gap in gaps]
    first = layers[0].weights
    if gaps[0] == 1 and not has_gaps and first.shape[0] == first.shape[1]:
        is_direct[0] = hidden == sizes[1:] or np.array_equal(first, np.diag(first.diagonal()))
        if not is_direct[0] and names == ["0", "1"]:
            raise InputError(
                "it is not clear whether an activation follows its first layer. Give "
                f"net.hidden=[{sizes[0]}] if one does, and net.hidden=[] if not."
            )
    merged = layers[:1]
    for layer, follows_directly in zip(layers[1:], is_direct, strict=True):
        merged.append(composed(merged.pop(), layer) if follows_directly else layer)
    return merged


def composed(first: Layer, second: Layer) -> Layer:
    """Return the one dense layer that does what two do in a row, with no activation between."""
    weights = second.weights.astype(np.float64)
    bias = first.bias @ weights + second.bias
    # Where a scaling and its inverse meet, a bias of 0 must stay 0 for `net.bias=false`.
    is_rounding = np.abs(bias) <= _FLOAT32_ERROR * (np.abs(first.bias) @ np.abs(weights))
    return Layer(first.weights @ weights, np.where(is_rounding, 0, bias))


def _gap(name: str, following: str) -> int:
    """Return by how much the number at the end of a name rises, or 0 if more differs."""
    one, other = (re.fullmatch(r"(.*?)(\d+)", text) for text in (name, following))
    return int(other[2]) - int(one[2]) if one and other and one[1] == other[1] else 0


def _by_number(name: str) -> list[str | int]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]
