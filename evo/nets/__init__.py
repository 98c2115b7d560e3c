"""Kinds of net. Each gives a flat genome its meaning, and `base.Net` says what it must supply."""

from evo.nets.base import Net
from evo.nets.dense.net import FeedForward, Recurrent

NETS: dict[str, type[Net]] = {net.name: net for net in (FeedForward, Recurrent)}
