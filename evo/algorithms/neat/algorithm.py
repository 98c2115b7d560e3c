"""NEAT's generations: species, shared fitness, stagnation, and the choice of parents."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from evo.algorithms import ranking
from evo.algorithms.base import Algorithm, gaussian
from evo.algorithms.neat import breeding, species
from evo.nets.topology import layout, program
from evo.nets.topology.net import Topology
from games.contract import Array, Stats, new_record
from games.errors import InputError
from games.settings import Configurable, context, setting

Activation = Literal["sigmoid", "tanh", "relu", "identity"]

_CHAMPION_KEPT_ABOVE = 5  # A species of more members than this keeps its champion unchanged.
_THRESHOLD_STEP = 1.1
_DICE_FIELDS = [("neat", np.uint64), ("rng", np.uint64)]
"""With `rng` alone, Numba would take every game's state for a subtype of this record, and warn."""
_SPECIES_KEYS = ("models", "names", "records", "improved")
"""The arrays of the state with a row for each species: a member to compare with, its number in the
run, its highest fitness so far, and the generation of that."""


class _Ends(Configurable):
    inputs: int = setting(low=1)
    outputs: int = setting(low=1)


class NEAT(Algorithm):
    """Evolves nets together with their wiring, from minimal ones.

        neat = evo.NEAT(inputs=2, outputs=1, pop=150, seed=0)
        genomes = neat.ask()
        neat.tell(-abs(neat.forward(genomes, x) - y).sum(axis=(1, 2)))

    Args:
        inputs: How many values a net gets.
        outputs: How many it gives.
        pop: The number of genomes in a generation, at least 2.
        seed: Decides every random draw.
        start: A genome to breed the first generation from. Without one, nets have no hidden node.
        genes: The length of a genome. It follows from the other arguments, so leave it out.
        recurrent: Whether links may form cycles, which gives a net memory.
        max_nodes: The most hidden nodes that a genome can hold.
        max_links: The most links. With None, that is 128 more than a minimal net has.
        output: The activation of the outputs. With None, `forward` uses the paper's sigmoid,
            1 / (1 + exp(−4.9 x)), and a run uses the identity, as our other nets do.
        bias: Whether nets may have links from the bias, which is a constant 1.
        activations: Those that hidden nodes may have. A new node has the first.
        activation_rate: With several, the share of children in which a node gets another.
        add_node: The share of children that get a new node.
        add_link: The share that get a new link.
        delay_rate: In a recurrent net, the share of new links out of hidden nodes that carry the
            value from the step before. One that closes a cycle always does.
        delete_node: The share that lose a node.
        delete_link: The share that lose a link.
        weight_rate: The share of the others whose weights all mutate.
        redraw_rate: The share of those weights that are drawn afresh. The rest are nudged.
        sigma: The size of a nudge.
        init_sigma: The size of a weight that is drawn afresh.
        max_weight: No mutation takes a weight further from 0.
        crossover_rate: The share of children that have two parents.
        interspecies_rate: The share of those whose second parent is from any species.
        stay_disabled: The chance that a link which is disabled in a parent is so in the child.
        survivors: The share of each species that may be parents.
        disjoint_weight: What each link that only one of two genomes has adds to their distance.
        weight_weight: What the mean difference of their other weights is multiplied by.
        threshold: The distance within which a genome joins a species.
        species: A number of species to aim at, by moving the threshold. With None it stays.
        stagnation: A species that has not improved for so many generations has no children,
            unless it holds the fittest genome.
        restart: After so many generations without a new highest fitness, the search starts again
            from minimal nets. With None it never does.

    Raises:
        InputError: If an argument is unknown or out of range.
    """

    inputs: int = context()
    outputs: int = context()
    genes: int = context(0)

    recurrent: bool = False
    max_nodes: int = setting(32, low=0, high=4096)
    max_links: int | None = setting(None, low=1, high=1_000_000)
    output: Activation | None = None
    bias: bool = True
    activations: tuple[Activation, ...] = ("sigmoid",)
    activation_rate: float = setting(0.05, low=0, high=1)
    add_node: float = setting(0.03, low=0, high=1)
    add_link: float = setting(0.05, low=0, high=1)
    delay_rate: float = setting(0.5, low=0, high=1)
    delete_node: float = setting(0.0, low=0, high=1)
    delete_link: float = setting(0.0, low=0, high=1)
    weight_rate: float = setting(0.8, low=0, high=1)
    redraw_rate: float = setting(0.1, low=0, high=1)
    sigma: float = setting(2.0, low=0, high=1e6)
    init_sigma: float = setting(2.0, above=0, high=1e6)
    max_weight: float = setting(8.0, above=0, high=1e6)
    crossover_rate: float = setting(0.75, low=0, high=1)
    interspecies_rate: float = setting(0.001, low=0, high=1)
    stay_disabled: float = setting(0.75, low=0, high=1)
    survivors: float = setting(0.2, above=0, high=1)
    disjoint_weight: float = setting(1.0, low=0, high=1e6)
    weight_weight: float = setting(0.4, low=0, high=1e6)
    threshold: float = setting(3.0, above=0, high=1e6)
    species: int | None = setting(None, low=1)
    stagnation: int = setting(15, low=1)
    restart: int | None = setting(None, low=1)

    name = "neat"
    read_only_at_start = ("max_nodes", "max_links", "bias", "restart")
    brings_net = Topology

    def __post_init__(self) -> None:
        vars(self).update(self.check(self.settings))
        ends = _Ends.check({"inputs": self.inputs, "outputs": self.outputs})
        vars(self).update(ends)
        with_output = self.settings | {"output": self.output or "sigmoid"}
        self._net = Topology(**ends, **self.net_settings(with_output))
        self._shape = self._net.shape
        self.genes = self._net.genes
        super().__post_init__()

    @classmethod
    def check_fit(cls, settings: Mapping[str, Any], genes: int, stats: list[str] | None) -> None:
        if not settings["activations"]:
            raise InputError("algo.activations=[] leaves hidden nodes none. Give at least one.")

    @classmethod
    def net_settings(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        return super().net_settings(settings) | {"output": settings["output"] or "identity"}

    @classmethod
    def advice_on_row(cls, row: Mapping[str, float]) -> list[str]:
        full = {"nodes_full": "algo.max_nodes", "links_full": "algo.max_links"}
        return [
            f"Some genomes have met their capacity, and can grow no further. {key} raises it."
            for column, key in full.items()
            if row.get(column)
        ]

    def forward(self, genomes: ArrayLike, x: ArrayLike) -> Array:
        """Run each genome's net on each row.

        Args:
            genomes: Of shape (any, genes).
            x: Of shape (rows, inputs). A recurrent net takes them as the steps of one episode.

        Returns:
            The outputs: float32 (genomes, rows, outputs).

        Raises:
            InputError: If either has another shape.
        """
        nets, rows = np.array(genomes, np.float32, order="C"), np.array(x, np.float32, order="C")
        for name, array, width in (("genomes", nets, self.genes), ("x", rows, self.inputs)):
            if array.ndim != 2 or array.shape[1] != width:
                raise InputError(f"Expected {name} of shape (any, {width}), got {array.shape}.")
        outputs = np.zeros((len(nets), len(rows), self.outputs), np.float32)
        program.forward_all(self._net.new_workspace(1), nets, rows, outputs)
        return outputs

    def initial_state(self) -> dict[str, Array]:
        genomes = np.zeros((0, self.genes)) if self.start is None else np.array([self.start])
        return {
            "genomes": genomes.astype(np.float32),
            "fitness": np.zeros(len(genomes)),
            "species": np.zeros(0, np.int64),
            "models": np.zeros((0, self.genes), np.float32),
            "names": np.zeros(0, np.int64),
            "records": np.zeros(0),
            "improved": np.zeros(0, np.int64),
            "founded": np.array(0),
            "threshold_factor": np.array(1.0),
            "census": np.zeros((0, 3), np.int64),  # Each generation, species and size so far.
        }

    def adopt(self, genomes: Array, fitness: Array) -> None:
        self.state.update(genomes=genomes, fitness=fitness)

    def propose(self, rng: Generator) -> Array:
        genomes = self.state["genomes"]
        if not len(genomes) or self._is_stuck():
            return self._minimal(rng)
        if self.generation:
            parents = self._parents(rng)
        else:  # Each genome that it starts from is kept, and its mutants fill the rest.
            places = np.arange(self.pop)
            kinds = np.where(places < len(genomes), breeding.COPIED, breeding.ALONE)
            parents = np.column_stack([places % len(genomes), kinds])
        rates = breeding.Rates(*(getattr(self, name) for name in breeding.Rates._fields))
        activations = np.array([layout.ACTIVATIONS.index(name) for name in self.activations])
        is_reached = np.zeros(self.outputs + self.max_nodes, bool)
        dice = new_record(_DICE_FIELDS)
        dice.rng = rng.integers(2**64, dtype=np.uint64)
        children = np.zeros((self.pop, self.genes), np.float32)
        nursery = breeding.Nursery(self._shape, rates, activations, is_reached)
        breeding.breed(nursery, dice, _read_only(genomes), parents, children)
        return children

    def update(self, genomes: Array, fitness: Array, stats: Stats, rng: Generator) -> None:
        state = self.state
        if self._is_stuck():  # Then these genomes are a new start, and the old species are gone.
            state.update({key: state[key][:0] for key in _SPECIES_KEYS})
            state["threshold_factor"] = np.array(1.0)
        order = ranking.best_first(fitness, rng)
        members = self._join(genomes)
        state.update(genomes=genomes[order], fitness=fitness[order], species=members[order])
        self._settle()
        shuffled = rng.permutation(self.pop)
        _, picks, sizes = np.unique(
            state["species"][shuffled], return_index=True, return_counts=True
        )
        state["models"] = state["genomes"][shuffled[picks]]
        census = np.column_stack([np.full(len(sizes), self.generation), state["names"], sizes])
        state["census"] = np.vstack([state["census"], census])
        if self.species is not None:
            step = _THRESHOLD_STEP ** np.sign(len(sizes) - self.species)
            state["threshold_factor"] = np.clip(state["threshold_factor"] * step, 1e-3, 1e3)

    def candidates(self) -> Array:
        return self.state["genomes"][: self.shortlist]

    def diagnostics(self) -> dict[str, float]:
        genomes = self.state["genomes"]
        nodes, links = genomes[:, layout.NODE_COUNT], genomes[:, layout.LINK_COUNT]
        flags = layout.tables_of(genomes, self._shape)[1][:, : int(links.max()), layout.FLAGS]
        return {
            "species": len(self.state["names"]),
            "nodes_mean": float(nodes.mean(dtype=float)),
            "links_mean": float(np.count_nonzero(flags % 2) / len(genomes)),
            "nodes_full": float(np.mean((nodes == self.max_nodes) & (nodes > 0))),
            "links_full": float(np.mean(links + 2 > self._shape.max_links)),
        }

    def emigrants(self, count: int) -> dict[str, Array]:
        return {name: self.state[name][:count] for name in ("genomes", "fitness")}

    def take_in(self, migrants: Mapping[str, Array]) -> None:
        """Have the migrants replace the least fit, and join or found species here."""
        state, staying = self.state, self.pop - len(migrants["fitness"])
        arriving = {**migrants, "species": self._join(migrants["genomes"])}
        joined = {
            name: np.concatenate([state[name][:staying], arriving[name]]) for name in arriving
        }
        order = np.argsort(-joined["fitness"], kind="stable")
        state.update({name: array[order] for name, array in joined.items()})
        self._settle()

    def _is_stuck(self) -> bool:
        """Return whether this generation is a restart."""
        records = self.state["records"]
        if self.restart is None or not len(records):
            return False
        reached = self.state["improved"][records == records.max()].min()
        return bool(self.generation - reached > self.restart)

    def _minimal(self, rng: Generator) -> Array:
        """Return nets that join each input and the bias to each output, with random weights."""
        count = (self.inputs + self.bias) * self.outputs
        genomes = np.zeros((self.pop, self.genes), np.float32)
        genomes[:, layout.LINK_COUNT] = count
        links = layout.tables_of(genomes, self._shape)[1][:, :count]
        links[..., layout.SOURCE] = np.arange(count) // self.outputs
        links[..., layout.TARGET] = np.arange(count) % self.outputs + self.inputs + 1
        links[..., layout.WEIGHT] = gaussian(rng, self.init_sigma, self.pop, count)
        links[..., layout.FLAGS] = layout.ENABLED
        return genomes

    def _join(self, genomes: Array) -> Array:
        """Return each genome's species, and add the rows of those that are new."""
        state = self.state
        threshold = self.threshold * float(state["threshold_factor"])
        measure = species.Measure(self.disjoint_weight, self.weight_weight, threshold)
        members, founders = species.assign(
            self._shape, measure, _read_only(state["models"]), _read_only(genomes)
        )
        new = {
            "models": genomes[founders],
            "names": state["founded"] + np.arange(len(founders)),
            "records": np.full(len(founders), -np.inf),
            "improved": np.full(len(founders), self.generation),
        }
        state.update({key: np.concatenate([state[key], new[key]]) for key in _SPECIES_KEYS})
        state["founded"] = np.array(state["founded"] + len(founders))
        return members

    def _settle(self) -> None:
        """Drop the species that have no member, and note the records of the others."""
        state = self.state
        living, fittest, members = np.unique(
            state["species"], return_index=True, return_inverse=True
        )
        state.update({key: state[key][living] for key in _SPECIES_KEYS}, species=members)
        best = state["fitness"][fittest]
        state["improved"] = np.where(best > state["records"], self.generation, state["improved"])
        state["records"] = np.maximum(best, state["records"])

    def _parents(self, rng: Generator) -> Array:
        """Return the parents of each child (pop, 2), as `breeding.breed` takes them."""
        state = self.state
        members, leading = state["species"], state["species"][0]
        sizes = np.bincount(members)
        # With fitness shared within a species, its claim is the mean fitness of its members.
        merits = np.bincount(members, ranking.roulette(state["fitness"])) / sizes
        is_stagnant = self.generation - state["improved"] > self.stagnation
        is_stagnant[leading] = False
        shares = species.shares_of(np.where(is_stagnant, 0, merits), self.pop - 1)
        shares[leading] += 1  # The fittest genome always lives on.

        by_species = np.argsort(members, kind="stable")  # Within each, the fittest come first.
        starts, fit_counts = np.cumsum(sizes) - sizes, np.ceil(self.survivors * sizes).astype(int)
        own = np.repeat(np.arange(len(sizes)), shares)
        is_mixed = rng.random(self.pop) < self.interspecies_rate
        other = np.where(is_mixed, rng.integers(len(sizes), size=self.pop), own)
        pairs = np.column_stack([own, other])
        parents = np.sort(by_species[starts[pairs] + rng.integers(fit_counts[pairs])], axis=1)
        is_alone = rng.random(self.pop) >= self.crossover_rate
        parents[is_alone, 0] = by_species[starts[own] + rng.integers(fit_counts[own])][is_alone]
        parents[is_alone, 1] = breeding.ALONE

        keeps_champion = (sizes > _CHAMPION_KEPT_ABOVE) & (shares > 0)
        keeps_champion[leading] = True
        firsts = (np.cumsum(shares) - shares)[keeps_champion]
        parents[firsts, 0], parents[firsts, 1] = by_species[starts[keeps_champion]], breeding.COPIED
        return parents


def _read_only(genomes: Array) -> Array:
    """Return genomes in the one form that the kernels are compiled for."""
    view = np.ascontiguousarray(genomes, np.float32).view()
    view.flags.writeable = False
    return view
