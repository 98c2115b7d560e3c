"""`net=neat`: the net that `algo=neat` brings."""

import itertools
from typing import Any, Literal, NamedTuple

import numpy as np

from evo.nets.base import Diagram, Net, Workspace
from evo.nets.graph import Node
from evo.nets.topology import layout
from games.core.contract import Array
from games.core.errors import InputError
from games.core.settings import setting

Activation = Literal["sigmoid", "tanh", "relu", "identity"]
SPARE_LINKS = 128


class Unit(NamedTuple):
    """A node that reaches an output, or is one."""

    slot: int
    depth: int
    activation: str
    terms: list[tuple[int, float]]
    """The source and the weight of each live link into it. `program.Program` explains sources."""


class Topology(Net):
    """Nodes and links as the genome lists them. `evo.nets.topology.layout` gives the format."""

    max_nodes: int = setting(32, low=0, high=4096)
    max_links: int | None = setting(None, low=1, high=1_000_000)
    recurrent: bool = False
    output: Activation = "identity"
    bias: bool = True

    name = "neat"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shape.max_links < self.first_links:
            raise InputError(
                f"algo.max_links={self.max_links} is too few: the first nets join each input to "
                f"each output, which takes {self.first_links}."
            )

    @property
    def first_links(self) -> int:
        """How many links a minimal net has."""
        return (self.inputs + self.bias) * self.outputs

    @property
    def shape(self) -> layout.Shape:
        """What its kernels need to know of it."""
        max_links = self.max_links or self.first_links + SPARE_LINKS
        output = layout.ACTIVATIONS.index(self.output)
        return layout.Shape(
            self.inputs, self.outputs, self.max_nodes, max_links, output, self.carried
        )

    @property
    def genes(self) -> int:
        links = layout.LINK_WIDTH * self.shape.max_links
        return layout.HEADER + layout.NODE_WIDTH * self.max_nodes + links

    @property
    def carried(self) -> int:
        return self.outputs + self.max_nodes if self.recurrent else 0

    def new_workspace(self, rows: int) -> Workspace:
        work: Workspace = _program().new_workspace(self.shape, rows)
        return work

    @property
    def load(self) -> Any:
        return _program().load

    @property
    def forward(self) -> Any:
        return _program().forward

    def genome_from(self, other: Net, genome: Array) -> Array | None:
        """Move a genome into tables that are at least as large."""
        if not isinstance(other, Topology):
            return None
        old, new = other.shape, self.shape
        is_alike = (old.inputs, old.outputs, old.output) == (new.inputs, new.outputs, new.output)
        allows_as_much = self.recurrent >= other.recurrent and self.bias >= other.bias
        has_room = new.max_nodes >= old.max_nodes and new.max_links >= old.max_links
        if not (is_alike and allows_as_much and has_room):
            return None
        moved = np.zeros((*genome.shape[:-1], self.genes), np.float32)
        moved[..., : layout.HEADER] = genome[..., : layout.HEADER]
        nodes, links = layout.tables_of(moved, new)
        nodes[..., : old.max_nodes, :], links[..., : old.max_links, :] = layout.tables_of(
            genome, old
        )
        return moved

    def sizes_of(self, genomes: Array) -> dict[str, Array]:
        """Return each genome's number of hidden nodes, and of enabled links."""
        most_links = int(genomes[:, layout.LINK_COUNT].max())
        flags = layout.tables_of(genomes, self.shape)[1][:, :most_links, layout.FLAGS]
        is_enabled = flags.astype(np.int64) & layout.ENABLED
        return {"nodes": genomes[:, layout.NODE_COUNT], "links": is_enabled.sum(axis=1)}

    def units(self, genome: Array) -> list[Unit]:
        """Return the live hidden nodes, the shallowest first, and then the outputs."""
        work = self.new_workspace(1)
        _program().load(work, np.array(genome, np.float32))
        found: Any = work.settings
        terms = list(zip(found.sources.tolist(), work.weights.tolist(), strict=True))
        ends = [0, *found.ends[: found.length[0]].tolist()]
        units = [
            Unit(int(slot), int(found.depths[slot]), layout.ACTIVATIONS[kind], terms[start:end])
            for slot, kind, start, end in zip(
                found.slots, found.activations, ends, ends[1:], strict=False
            )
        ]
        hidden = sorted(units[: -self.outputs], key=lambda unit: (unit.depth, unit.activation))
        return hidden + units[-self.outputs :]

    def diagram_of(self, genome: Array) -> Diagram:
        units = self.units(genome)
        first = self.inputs + 1  # The node of slot 0.
        by_depth = itertools.groupby(units[: -self.outputs], lambda unit: unit.depth)
        groups = [*(list(group) for _, group in by_depth), units[-self.outputs :]]
        links = []
        for unit in units:
            for source, weight in unit.terms:
                is_delayed = self.inputs <= source < self.inputs + self.carried
                if source == layout.BIAS:
                    source = self.inputs
                elif source >= self.inputs:
                    slot = source - self.inputs - (0 if is_delayed else self.carried)
                    source = first + slot
                links.append((source, first + unit.slot, weight, is_delayed))
        columns = [
            list(range(self.inputs + self.bias)),
            *([first + unit.slot for unit in one] for one in groups),
        ]
        return Diagram(columns, {first + unit.slot: unit.activation for unit in units}, links)

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        """Return a dense layer for each depth and activation, with zeros where there is no link."""
        units = self.units(genome)
        columns = self.inputs + self.carried
        by_kind = itertools.groupby(units[: -self.outputs], lambda one: (one.depth, one.activation))
        nodes = [inputs.join(memory)]
        places = {column: column for column in range(columns)}  # Of each source, in all of `nodes`.
        for group in [*(list(group) for _, group in by_kind), units[-self.outputs :]]:
            nodes.append(_layer(nodes[0].join(*nodes[1:]), places, group))
            places |= {columns + unit.slot: len(places) + n for n, unit in enumerate(group)}
        if not self.carried:
            return nodes[-1]
        to_slots = np.zeros((len(units), self.carried), np.float32)
        to_slots[np.arange(len(units)), [unit.slot for unit in units]] = 1
        limited = Node("limit", len(units), (nodes[1].join(*nodes[2:]),))
        return nodes[-1], limited.dense(to_slots, np.zeros(self.carried, "f4"))


def _layer(before: Node, places: dict[int, int], units: list[Unit]) -> Node:
    """Return the node for some units with one activation."""
    weights = np.zeros((before.width + 1, len(units)), np.float32)  # The last row is the bias.
    for number, unit in enumerate(units):
        for source, weight in unit.terms:
            weights[-1 if source == layout.BIAS else places[source], number] += weight
    activation = units[0].activation
    if activation == "sigmoid":
        weights *= layout.STEEPNESS
    sums = before.dense(weights[:-1], weights[-1])
    return sums if activation == "identity" else sums.apply(activation)


def _program() -> Any:
    from evo.nets.topology import program  # It imports Numba, which takes a second.

    return program
