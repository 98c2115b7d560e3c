"""NEAT's genomes stay sound, and every form of its net computes the same."""

import graphlib
import importlib
import itertools
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import pytest

import evo
from evo import export, plot
from evo.algorithms.neat import sketches, species
from evo.analysis.curves import draw_comparison
from evo.analysis.groups import find_results
from evo.nets.topology import layout
from evo.nets.topology.net import Topology
from evo.viewer.net_view import plan_of
from tests.support.runs import SMALL, outcome

pytestmark = pytest.mark.xdist_group("neat")
RESTLESS = {
    **{"add_node": 0.3, "add_link": 0.6, "delete_node": 0.1, "delete_link": 0.1},
    **{"activations": layout.ACTIVATIONS, "activation_rate": 0.5, "max_nodes": 6, "max_links": 30},
}
RUN = SMALL | {"algo": "neat"} | {"algo.add_node": 0.3, "algo.add_link": 0.5, "generations": 7}
FUNCTIONS = (lambda x: 0.5 + 0.5 * math.tanh(2.45 * x), math.tanh, lambda x: max(x, 0), lambda x: x)


@pytest.mark.parametrize("add_link", [0.0, 0.5])
def test_sketches_never_overstate_how_much_two_genomes_differ(add_link):
    settings = {"add_link": add_link, "add_node": add_link / 2, "max_weight": 40, "sigma": 5}
    neat = evo.NEAT(inputs=3, outputs=2, pop=30, **settings)
    for _ in range(10):
        neat.tell(neat.ask()[:, layout.LINK_COUNT])
    genomes = neat.ask()
    shape = neat._shape
    drawn = sketches.sketches_of(shape, genomes[:7], genomes[7:])
    weights = [
        {(*link[:2], int(link[3]) & layout.DELAYED): link[2] for link in links[: int(count)]}
        for links, count in zip(layout.tables_of(genomes, shape)[1], genomes[:, 1], strict=True)
    ]
    bounds = []
    for (one, first), (other, second) in itertools.product(enumerate(weights), repeat=2):
        unmatched, gap = sketches.least_differences(drawn, one, other)
        assert unmatched <= len(first.keys() ^ second.keys())
        assert gap <= np.mean([abs(first[key] - second[key]) for key in first.keys() & second])
        bounds.append(unmatched if add_link else gap)
    assert max(bounds) > 1


def grown(recurrent, generations=40):
    """Return NEAT after it has been rewarded for size, and its net."""
    neat = evo.NEAT(inputs=3, outputs=2, pop=40, recurrent=recurrent, max_weight=2, **RESTLESS)
    for _ in range(generations):
        neat.tell(neat.ask()[:, layout.LINK_COUNT] - 100)
    sizes = {"max_nodes": 6, "max_links": 30, "recurrent": recurrent}
    return neat, Topology(inputs=3, outputs=2, output="sigmoid", **sizes)


def parts_of(genome, net):
    nodes, links = layout.tables_of(genome, net.shape)
    counts = genome[:2].astype(int)
    assert not nodes[counts[0] :].any() and not links[counts[1] :].any()
    return nodes[: counts[0]].astype(int).tolist(), links[: counts[1]].tolist()


def by_the_book(genome, net, rows):
    """Run a genome on the steps of an episode, straight from its tables."""
    nodes, links = parts_of(genome, net)
    kinds = {4: layout.SIGMOID, 5: layout.SIGMOID, **dict(nodes)}
    needs = {node: [one[0] for one in links if one[1] == node and one[3] == 1] for node in kinds}
    before, outputs = dict.fromkeys(kinds, 0.0), []
    for row in rows:
        values = dict(enumerate([*row, 1.0]))
        for node in graphlib.TopologicalSorter(needs).static_order():
            if node in kinds:
                live = [one for one in links if one[1] == node and one[3] % 2]
                terms = [w * (before if flags == 3 else values)[a] for a, _, w, flags in live]
                values[node] = FUNCTIONS[kinds[node]](sum(terms))
        before = values
        outputs.append([values[4], values[5]])
    return outputs


@pytest.mark.parametrize("recurrent", [False, True])
def test_genomes_stay_sound_and_every_form_of_the_net_agrees(recurrent):
    neat, net = grown(recurrent)
    genomes, rows = neat.ask(), np.random.default_rng(0).normal(size=(4, 3))
    assert neat.diagnostics()["nodes_mean"] > 3
    delayed = 0
    for genome, found in zip(genomes, neat.forward(genomes, rows), strict=True):
        nodes, links = parts_of(genome, net)
        ids = [node for node, _ in nodes]
        keys = [(source, target, flags >= 2) for source, target, _, flags in links]
        assert ids == sorted(set(ids)) and keys == sorted(set(keys))
        assert all({a, b} <= {*range(6), *ids} and b > 3 for a, b, _ in keys)
        delayed += sum(key[2] for key in keys)
        assert found == pytest.approx(np.array(by_the_book(genome, net, rows)), abs=1e-4)

        graph, memory = net.graph_of(genome), np.zeros(net.carried)
        for row, outputs in zip(rows, found, strict=True):
            values = graph.compute(np.concatenate([row, memory]))
            assert values[graph.outputs] == pytest.approx(outputs, abs=1e-4)
            memory = values[graph.next_memory] if recurrent else memory
    assert (delayed > 0) == recurrent


def test_no_row_of_numbers_can_lead_a_net_out_of_its_arrays():
    neat, _ = grown(recurrent=True, generations=10)
    rng = np.random.default_rng(0)
    odd = rng.choice([0, 1, 2, 3, 4, 5, 6, 7, -1, 1e30, np.nan, np.inf], (300, neat.genes))
    damaged = np.where(rng.random(odd.shape) < 0.1, odd, np.resize(neat.ask(), odd.shape))
    assert neat.forward(np.vstack([odd, damaged]), np.ones((2, 3))).shape == (600, 2, 2)


def test_the_same_split_gives_the_same_node_in_any_population():
    found = []
    for seed in (1, 2):
        neat = evo.NEAT(inputs=1, outputs=1, pop=5, seed=seed, add_node=1)
        neat.tell(neat.ask()[:, 0])
        found.append(neat.ask()[-1, layout.HEADER + layout.ID])
    assert found[0] == found[1] > 2


def test_species_follow_the_papers_distance():
    neat, net = grown(recurrent=False)
    genomes = neat.ask()
    genes = [{(a, b): w for a, b, w, _ in parts_of(one, net)[1]} for one in genomes]

    def distance(one, other):
        gaps = [abs(one[key] - other[key]) for key in one.keys() & other.keys()]
        return len(one.keys() ^ other.keys()) + 0.4 * np.mean(gaps or [0])

    models, expected = genes[:2], []
    for one in genes:
        near = [place for place, model in enumerate(models) if distance(one, model) < 6]
        expected.append(near[0] if near else len(models))
        models += [] if near else [one]
    measure = species.Measure(1.0, 0.4, 6.0)
    assert species.assign(net.shape, measure, genomes[:2], genomes)[0].tolist() == expected
    assert 2 < len(models) < len(genes)


def test_it_aims_at_a_number_of_species_and_never_loses_the_fittest():
    neat, counts = evo.NEAT(inputs=3, outputs=2, pop=100, species=8), []
    for _ in range(60):
        fitness = -neat.forward(neat.ask(), np.eye(3)).sum(axis=(1, 2))
        neat.tell(fitness)
        counts.append(neat.diagnostics()["species"])
        assert (neat.ask() == neat.candidates()[0]).all(axis=1).any()
    assert 5 <= np.median(counts[30:]) <= 12


def test_it_solves_xor():
    x, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    neat = evo.NEAT(inputs=2, outputs=1, pop=150, seed=0)
    while not (((outputs := neat.forward(neat.ask(), x)[..., 0]) > 0.5) == y).all(axis=1).any():
        assert outputs.min() >= 0 and outputs.max() <= 1 and neat.generation < 200
        neat.tell((4 - np.abs(outputs - y).sum(axis=1)) ** 2)


@pytest.mark.parametrize("keys", [{}, {"islands": 2, "migrate.every": 2, "algo.recurrent": True}])
def test_a_run_resumes_to_the_byte_and_can_be_started_from(keys):
    whole = evo.train(**RUN, **keys)
    evo.train(**RUN | keys | {"generations": 3}, out="part")
    assert outcome(evo.train(resume="part", generations=7)) == outcome(whole)
    assert {"species", "nodes_mean", "links_mean"} <= set(whole.history)
    assert evo.evaluate(whole, episodes=20).score == whole.summary["test"]["score"]
    for whole_population in (False, True):
        first, _ = evo.iterate(**SMALL, init=whole, init_population=whole_population, generations=2)
        assert first.run.config["algo"]["name"] == "neat"
        assert first.best.meta["val"]["select"] >= whole.best.meta["val"]["select"]


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_exports_compute_what_has_played(recurrent, monkeypatch):
    *_, last = evo.iterate(**RUN, **{"algo.recurrent": recurrent}, out="run")
    policy = evo.Policy(last.best.player, last.genomes[last.genomes[:, 0].argmax()])
    policy.save("net.npz")
    name = f"neat_{recurrent}"
    for suffix in ("onnx", "py", "svg", "svg"):
        assert export.main(["net.npz", f"out={name}.{suffix}"]) == 0
    net = policy.player.sight().net
    rows = np.random.default_rng(0).normal(size=(5, 25 + net.carried)).astype(np.float32)
    given = {"inputs": rows[:, :25]} | ({"memory": rows[:, 25:]} if recurrent else {})
    found = onnxruntime.InferenceSession(f"{name}.onnx").run(None, given)[0]
    assert found == pytest.approx(policy.forward(rows), abs=1e-4)
    monkeypatch.syspath_prepend(Path.cwd())
    plain = importlib.import_module(name).forward(*(part[0].tolist() for part in given.values()))
    assert (plain[0] if recurrent else plain) == pytest.approx(found[0], abs=1e-4)
    paths = ElementTree.parse(f"{name}.svg").findall("{*}path")
    assert len(paths) == sum(len(unit.terms) for unit in net.units(policy.genome))


@pytest.mark.slow
def test_a_sweep_compares_it_and_the_species_are_drawn():
    keys = SMALL | {"generations": 4, "net.hidden": [4]}
    evo.sweep({"algo": ["ga", "neat"]}, **keys, out="sweep")
    assert plot.main(["sweep", "metric=species", "report=false"]) == 0
    (axes,) = draw_comparison(find_results([Path("sweep")]), ["species"], "generation").axes
    assert axes.get_ylim() == (0, 41)
    assert len(axes.collections[0].get_paths()) >= evo.Run("sweep/algo=neat").history.species.max()


def test_a_run_says_once_when_it_meets_its_capacity(caplog):
    evo.train(**RUN, **{"algo.max_nodes": 1})
    assert caplog.text.count("algo.max_nodes raises it") == 1


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"algo": "neat", "net.hidden": [3]}, "brings its own net"),
        ({"algo": "neat", "net": "recurrent"}, "algo.recurrent"),
        ({"net": "neat"}, "Use algo=neat"),
        ({"algo": "neat", "algo.max_links": 5}, "which takes 78"),
        ({"algo": "neat", "algo.activations": []}, "at least one"),
        ({"algo": "neat", "game": "pacman", "agent": "utility"}, "has none"),
    ],
)
def test_mistakes(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**keys)


def test_without_a_bias_no_link_ever_leaves_it():
    neat = evo.NEAT(inputs=3, outputs=2, pop=40, bias=False, **RESTLESS)
    net = Topology(inputs=3, outputs=2, max_nodes=6, max_links=30)
    for _ in range(40):
        neat.tell(neat.ask()[:, layout.LINK_COUNT])
    sources = {link[0] for genome in neat.ask() for link in parts_of(genome, net)[1]}
    assert {0, 1, 2} < sources and 3 not in sources


def test_a_restart_brings_minimal_nets_and_new_species():
    neat = evo.NEAT(inputs=3, outputs=2, pop=40, restart=4, **RESTLESS)
    are_minimal = []
    for generation in range(13):
        are_minimal.append(not neat.ask()[:, layout.NODE_COUNT].any())
        founded = neat.state["founded"]
        neat.tell(np.full(40, min(generation, 2)))
        assert (neat.state["numbers"].min() >= founded) or not are_minimal[-1]
    assert np.flatnonzero(are_minimal).tolist() == [0, 7, 12]


def test_the_fittest_genome_ever_outlives_a_restart():
    neat = evo.NEAT(inputs=2, outputs=1, pop=10, restart=1)
    fittest = neat.ask()[9]
    for highest in (9, 1, 1, 1):
        neat.tell(np.linspace(0, highest, len(neat.ask())))
    assert (neat.candidates()[0] == fittest).all() and not (neat.ask() == fittest).all(1).any()


def test_a_memory_that_feeds_itself_cannot_overflow():
    net = Topology(inputs=1, outputs=1, max_nodes=1, recurrent=True)
    genome = np.zeros(net.genes, np.float32)
    genome[layout.LINK_COUNT] = 2
    layout.tables_of(genome, net.shape)[1][:2] = [[0, 2, 1, 1], [2, 2, -8, 3]]
    neat = evo.NEAT(inputs=1, outputs=1, pop=2, max_nodes=1, recurrent=True, output="identity")
    assert np.abs(neat.forward([genome], np.ones((200, 1)))).max() == 8_000_001
    graph = net.graph_of(genome)
    assert graph.compute(np.array([1, 1e6, 0]))[graph.next_memory].tolist() == [-1e6, 0]


def test_init_moves_a_population_into_a_larger_capacity():
    small = evo.train(**RUN, **{"algo.max_nodes": 1})
    keys = {"init": small, "algo.max_nodes": 5, "algo.max_links": 400, "init_population": True}
    first = next(evo.iterate(**RUN, **keys))
    inputs = np.random.default_rng(0).normal(size=(4, 25))
    before = evo.NEAT(inputs=25, outputs=3, pop=2, max_nodes=1)
    after = evo.NEAT(inputs=25, outputs=3, pop=2, max_nodes=5, max_links=400)
    old = np.load(small.path / "checkpoint.npz")["genomes"]
    assert (after.forward(first.genomes, inputs) == before.forward(old, inputs)).all()
    for change in ({"algo.max_nodes": 0}, {"algo.bias": False}):
        with pytest.raises(evo.InputError, match="does not fit"):
            evo.train(**RUN, init=small, **change)


def test_the_viewer_shows_a_recurrent_nets_own_nodes_and_links_alone():
    policy = evo.train(**RUN, **{"algo.recurrent": True}).best
    labels, diagram = plan_of(policy)["labels"], policy.player.net.diagram_of(policy.genome)
    assert labels["sizes"][1:] == [len(column) for column in diagram.columns[1:]]
    assert labels["sizes"][0] <= 25 + 3 + policy.genome[layout.NODE_COUNT]
    assert len(labels["wiring"]) == sum(source != 25 for source, *_ in diagram.links)
