"""Kinds of net. Each gives a flat genome its meaning, and `base.Net` says what it must supply."""

from collections.abc import Sequence
from typing import Any

from evo.nets.base import Layer, Net
from evo.nets.conv.net import Convolutional
from evo.nets.dense.net import FeedForward, Recurrent
from evo.nets.glimpse.net import Glimpse
from evo.nets.topology.net import Topology
from evo.nets.tuples.net import Tuples

NETS: dict[str, type[Net]] = {
    net.name: net for net in (FeedForward, Recurrent, Convolutional, Glimpse, Tuples, Topology)
}


def section_for_layers(layers: Sequence[Layer]) -> dict[str, Any]:
    """Return the section `net` of a config, for a chain of dense layers."""
    return {"name": FeedForward.name, "hidden": [len(layer.bias) for layer in layers[:-1]]}
