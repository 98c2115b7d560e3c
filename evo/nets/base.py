"""What every kind of net supplies. Nothing outside a net's own module knows how it is wired."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from evo.nets.array_form import arguments_in, store_results, takes_arrays
from evo.nets.graph import Graph, Node
from games.core.contract import Array, new_record
from games.core.errors import InputError
from games.core.settings import Part, context
from games.jit.kernel import Function, trusted_kernel


class Workspace(NamedTuple):
    """The room in which a net runs. Each array is float32, and may have spare columns."""

    inputs: Array
    """(rows, inputs and then the memory). The forward pass only reads it."""
    outputs: Array
    """(rows, outputs)."""
    next_memory: Array
    """(rows, carried): what each row would hand on to the next step."""
    weights: Array
    """What `load` makes of a genome. Unless the net has a `load` of its own, the genome."""
    scratch: Array
    """Room for values on the way."""
    settings: Any
    """Whatever else the kernels need, such as the widths of layers."""


class Layer(NamedTuple):
    """A dense layer, or a convolution."""

    weights: Array
    """(inputs, outputs)."""
    bias: Array
    """(outputs,)."""
    kernel: int | None = None
    """For a convolution, the side of its window."""


class Diagram(NamedTuple):
    """A net's live nodes and links, for a picture of each one."""

    columns: list[list[int]]
    """The nodes from the inputs to the outputs. Nodes count from 0: inputs, the bias, the rest."""
    activations: dict[int, str]
    links: list[tuple[int, int, float, bool]]
    """Each as its source, its target, its weight, and whether it is delayed by a step."""


class LanePass(NamedTuple):
    """A forward pass for several genomes at once, one in each lane of a vector.

    In its workspace, `inputs`, `outputs` and `next_memory` are contiguous, and have a last axis
    for the lane.
    """

    lanes: int
    load: Function
    """The kernel `load(work, genome, lane)`."""
    forward: Function
    """The kernel `forward(work)`, for all rows and lanes."""
    new_workspace: Callable[[], Workspace]


class ThreadPass(NamedTuple):
    """A forward pass that reads a genome where it lies, so that a GPU's threads can share it.

    Nothing is loaded. The caller makes the genome the workspace's `weights`, in memory that starts
    at a multiple of 16 bytes.
    """

    forward: Function
    """As a net's `forward`."""
    new_workspace: Callable[[int], Workspace]
    """As a net's."""
    is_stateless: bool = False
    """Whether nothing in its workspace has to last from step to step, but the carried values."""


@trusted_kernel
def _copy_genome(work: Workspace, genome: Array) -> None:
    """Load a genome (genes,) as it is."""
    for gene in range(len(genome)):
        work.weights[gene] = genome[gene]


def _forward_by_graph(net: "Net", work: Workspace, count: int) -> None:
    """Run the net with numpy. A subclass's kernel takes the same arguments, without the net.

    Args:
        net: The net itself.
        work: Its workspace, with a genome loaded and the inputs filled in.
        count: How many rows to compute.
    """
    graph = net.graph_of(work.weights)
    values = graph.compute(work.inputs[:count])
    work.outputs[:count] = values[graph.outputs]
    if graph.next_memory is not None:
        work.next_memory[:count] = values[graph.next_memory]


class Net(Part):
    """A kind of net: the meaning of a flat float32 genome.

    A subclass writes `genes`, and a `forward` in plain Python or a `graph`. Either is enough to
    train, resume and watch it. Only a graph can be exported, and drawn in the viewer.

    forward(self, genome, inputs)          Return the outputs (rows, outputs), for `inputs` of
                                           shape (rows, inputs).
    forward(self, genome, inputs, memory)  For a net that carries values: return the outputs and
                                           the next memory.

    To play at compiled speed, it has the first of these kernels as its `forward`:

    forward(work, count)  Compute the first `count` rows of `work.outputs`, and of
                          `work.next_memory` if it carries any, from those of `work.inputs`.
    load(work, genome)    Optional: put a genome into `work.weights` in a form of its own.

    `work` is what `new_workspace` returns. A row's result must not depend on the other rows.

    Args:
        inputs: How many features the observer gives.
        outputs: How many values the player needs. Each setting that a subclass declares is a
            further keyword.

    Raises:
        InputError: If a setting is outside its bounds.
    """

    inputs: int = context()
    outputs: int = context()

    asks_observer: ClassVar[tuple[str, ...]] = ()
    """The attributes of its observer that it takes as arguments. The first must be there."""

    load: ClassVar[Any] = _copy_genome
    forward: ClassVar[Any] = _forward_by_graph

    @property
    def genes(self) -> int:
        """The length of a genome."""
        raise NotImplementedError

    @property
    def carried(self) -> int:
        """How many values it remembers from one step to the next. They are 0 at the start."""
        return 0

    @property
    def has_graph(self) -> bool:
        """Whether its wiring is known. Exports and the viewer's picture of a net need that."""
        return type(self).graph is not Net.graph

    @property
    def objection_to_scale(self) -> str:
        """Why its inputs must not be standardised, as the end of a sentence, if that is so."""
        return "looks its inputs up as whole numbers" if "levels" in self.asks_observer else ""

    @property
    def forward_pass(self) -> Function:
        """Its `forward` as play calls it, with `(work, count)`, whichever form that has."""
        return self._pass_arrays if takes_arrays(self.forward, self.has_graph) else self.forward

    def _pass_arrays(self, work: Workspace, count: int) -> None:
        genome = work.weights.view()
        genome.flags.writeable = False  # The episodes of a genome share it.
        store_results(self, self.forward(genome, *arguments_in(self, work, count)), work, count)

    @property
    def meaning(self) -> str:
        """Words that are the same for two nets only if they read a genome in the same way."""
        settings = "".join(f", {name}={value}" for name, value in self.settings.items())
        return f"a {self.name} net of {self.inputs} inputs and {self.outputs} outputs{settings}"

    def graph(self, genome: Array, inputs: Node, memory: Node) -> Node | tuple[Node, Node]:
        """Wire up the net of one genome.

        Args:
            genome: Of shape (genes,).
            inputs: The node of the features, of width `self.inputs`.
            memory: The node of what was carried from the step before, of width `self.carried`.

        Returns:
            The node of the outputs. A net that carries values returns that and the next memory.
        """
        raise NotImplementedError

    def first_genome(self, rng: Generator) -> Array | None:
        """Make the genome that a new run searches around.

        Args:
            rng: A generator that is seeded by the run.

        Returns:
            A genome (genes,), or None to leave the start to the algorithm.
        """
        return None

    def new_workspace(self, rows: int) -> Workspace:
        """Make room to run one genome.

        Args:
            rows: The most rows that `forward` will be asked for at once.

        Returns:
            Zeroed arrays: `inputs` (rows, inputs + carried), `outputs` (rows, outputs),
            `next_memory` (rows, carried), and `weights` and `scratch` (genes,). Its `settings` is
            a record of `inputs`, `outputs`, `carried`, and each setting that is a number.
        """
        sizes = {"inputs": self.inputs, "outputs": self.outputs, "carried": self.carried}
        numbers = {
            name: value
            for name, value in (self.settings | sizes).items()
            if isinstance(value, Real)
        }
        settings = new_record([(name, type(value)) for name, value in numbers.items()])
        for name, value in numbers.items():
            settings[name] = value
        return Workspace(
            inputs=np.zeros((rows, self.inputs + self.carried), np.float32),
            outputs=np.zeros((rows, self.outputs), np.float32),
            next_memory=np.zeros((rows, self.carried), np.float32),
            weights=np.zeros(self.genes, np.float32),
            scratch=np.zeros(self.genes, np.float32),
            settings=settings,
        )

    def lane_pass(self, rows: int) -> LanePass | None:
        """Return a pass that runs several genomes at once, on `rows` rows each, if that pays."""
        return None

    def thread_pass(self) -> ThreadPass | None:
        """Return the pass for a GPU. With None, each thread loads a copy of the genome."""
        if self.load is not _copy_genome or self.new_workspace(1).weights.shape != (self.genes,):
            return None
        return ThreadPass(self.forward, self.new_workspace)

    def has_kernels_of(self, kind: type["Net"]) -> bool:
        """Return whether it runs as a class that it inherits from does."""
        names = ("load", "forward", "new_workspace")
        return all(getattr(type(self), name) is getattr(kind, name) for name in names)

    def genome_from(self, other: "Net", genome: Array) -> Array | None:
        """Return genomes (..., genes) of another net as this one's, or None if that cannot be."""
        return None

    def sizes_of(self, genomes: Array) -> dict[str, Array]:
        """Return measures (genomes,) of the genomes' wiring by name, if that differs among them."""
        return {}

    def diagram_of(self, genome: Array) -> Diagram:
        """Return what to draw of a genome. Raise InputError if the net has no such picture."""
        raise InputError(f"net={self.name} has the same wiring in every genome, and no diagram.")

    def genome_of_layers(self, layers: Sequence[Layer]) -> Array:
        """Return the genome that is a chain of these layers. Raise InputError if there is none."""
        raise InputError(f"net={self.name} cannot be made from the weights of Linear layers.")

    def graph_of(self, genome: Array) -> Graph:
        """Return the whole graph of a genome (genes,). Raise InputError if the net has none."""
        if not self.has_graph:
            raise InputError(
                f"net={self.name} has no `graph`, so its wiring is not known and cannot be "
                "exported. Export its genome as .npz or .json, or its play as .gif or .html."
            )
        self._require_genome(genome)
        inputs = Node("inputs", self.inputs)
        memory = Node("memory", self.carried)
        ends = self.graph(genome, inputs, memory)
        if isinstance(ends, tuple):
            return Graph(inputs, memory, outputs=ends[0], next_memory=ends[1])
        return Graph(inputs, memory, outputs=ends, next_memory=None)

    def run(self, genome: Array, rows: Array) -> Workspace:
        """Run a genome on `rows` (any, inputs + carried), to the bit as in play.

        Return the workspace, whose first rows and columns hold the results.
        """
        work = self.loaded_workspace(genome, len(rows))
        work.inputs[: len(rows), : self.inputs + self.carried] = rows
        self.forward_pass(work, len(rows))
        return work

    def loaded_workspace(self, genome: Array, rows: int) -> Workspace:
        """Return a new workspace for so many rows, with a genome (genes,) loaded."""
        self._require_genome(genome)
        work = self.new_workspace(rows)
        self.load(work, np.array(genome, np.float32))
        return work

    def _require_genome(self, genome: Array) -> None:
        if genome.shape != (self.genes,):
            raise InputError(f"Expected a genome of shape ({self.genes},), got {genome.shape}.")
