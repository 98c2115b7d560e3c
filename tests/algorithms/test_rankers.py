"""The rankers agree with their definitions, and the algorithms on them work for any problem."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.algorithms import bounded
from evo.algorithms.bounds import Bounds
from evo.algorithms.rankers import fronts
from evo.algorithms.rankers.neighbours import nearest_distances
from evo.algorithms.rankers.novelty import novelty_of


@st.composite
def tied_points(draw, fewest_columns=2):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = (draw(st.integers(1, 60)), draw(st.integers(fewest_columns, 5)))
    return rng.integers(0, draw(st.integers(1, 12)), shape).astype(float)


def peeled(values):
    dominates = (values[:, None] >= values).all(2) & (values[:, None] > values).any(2)
    numbers = np.full(len(values), -1)
    while (numbers < 0).any():
        numbers[(numbers < 0) & ~dominates[numbers < 0].any(0)] = numbers.max() + 1
    return numbers


@given(tied_points())
def test_fronts_follow_from_dominance_and_order_the_merits(values):
    numbers = peeled(values)
    assert fronts.front_numbers(values).tolist() == numbers.tolist()
    _, firsts = np.unique(values, axis=0, return_index=True)
    assert set(fronts.first_front(values)) == {one for one in firsts if numbers[one] == 0}
    order = np.argsort(-fronts.pareto_merits(values), kind="stable")
    assert set(order[: len(firsts)]) == set(firsts)
    assert (np.diff(numbers[order[: len(firsts)]]) >= 0).all()


@pytest.mark.slow
@given(tied_points())
def test_fronts_equal_pymoos(values):
    from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

    _, theirs = NonDominatedSorting().do(-values, return_rank=True)
    assert fronts.front_numbers(values).tolist() == theirs.tolist()


def test_crowding_and_hypervolume_by_hand():
    values = np.array([[0, 10, 7], [1, 6, 7], [3, 5, 7], [4, 0, 7], [0, 0, 7]], float)
    room = fronts.crowding_distances(values, np.array([0, 0, 0, 0, 1]))
    assert room.tolist() == [np.inf, 3 / 4 + 5 / 10, 3 / 4 + 6 / 10, np.inf, 0]
    assert fronts.thinned(values[:4], 3).tolist() == [0, 2, 3]
    assert fronts.thinned(values[[1, 0, 2, 3]], 3).tolist() == [0, 1, 3]
    assert fronts.hypervolume(values[:, :2], np.array([0, 1])) == 1 * 5 + 2 * 4


@given(tied_points(fewest_columns=1), st.integers(0, 60), st.integers(1, 20))
def test_novelty_is_the_mean_distance_to_the_nearest_others(points, archived, neighbours):
    living = max(len(points) - archived, 1)
    distances = np.sort(np.linalg.norm(points[:living, None] - points, axis=2), axis=1)
    nearest = distances[:, 1 : neighbours + 1]
    expected = nearest.sum(axis=1) / max(nearest.shape[1], 1)
    assert novelty_of(points[:living], points[living:], neighbours) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("points", "dimensions", "values"),
    [(128, 1, 9), (129, 2, 1e6), (700, 2, 5), (1100, 3, 1e6), (600, 17, 3)],
)
def test_the_nearest_distances_are_found_across_blocks(points, dimensions, values):
    everyone = np.random.default_rng(0).integers(values, size=(points, dimensions)).astype(float)
    asked = points - 40
    expected = np.sort(np.linalg.norm(everyone[:asked, None] - everyone, axis=2), axis=1)
    for count in (1, 16, points):
        assert np.array_equal(nearest_distances(everyone, asked, count), expected[:, :count])


def zdt1(x):
    slack = 1 + 9 * x[:, 1:].mean(axis=1)
    return -np.column_stack([x[:, 0], slack * (1 - np.sqrt(x[:, 0] / slack))])


@pytest.mark.parametrize("replay", [None, True])
def test_nsga2_finds_the_whole_front_of_zdt1(replay):
    nsga = evo.NSGA2(genes=6, pop=60, bounds=(0, 1), replay=replay)
    assert nsga.candidates().shape == (0, 6)
    for _ in range(150):
        nsga.tell(zdt1(nsga.ask()))
    assert nsga.front() == pytest.approx(zdt1(nsga.candidates()))
    first, second = -nsga.front().T
    assert np.median(second - (1 - np.sqrt(first))) < 0.02
    assert np.diff(np.sort([0, *first, 1])).max() < 0.15


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ends", [(3, 3), (0.1, 0.1), (0.1, 0.1 + 1e-12), (0, 0)])
@pytest.mark.parametrize("start", [None, [9, 9, 9]])
def test_a_gene_with_equal_bounds_is_fixed(ends, start):
    low, high = ends
    nsga = evo.NSGA2(genes=3, pop=20, bounds=([0, low, 0], [1, high, 1]), start=start)
    for _ in range(10):
        genomes = nsga.ask()
        assert (genomes[:, 1] == np.float32(low)).all()
        nsga.tell(np.column_stack([genomes[:, 0], -genomes[:, 0]]))
    assert np.ptp(genomes[:, 0]) > 0


@given(st.integers(0, 2**32), st.integers(2, 9), st.sampled_from([1, 3, 5]))
def test_genes_stay_within_their_own_bounds(seed, pop, genes):
    rng = np.random.default_rng(seed)
    low = rng.normal(size=genes)
    high = low + rng.random(genes) + 1e-3
    nsga = evo.NSGA2(genes=genes, pop=pop, bounds=(low, high), seed=seed, start=low - 1)
    for _ in range(8):
        genomes = nsga.ask()
        assert (low <= genomes).all() and (genomes <= high).all()
        nsga.tell(np.column_stack([genomes[:, 0], -genomes[:, 0]]))


def test_the_bounded_operators_have_the_spread_of_their_formulas():
    rng, wide = np.random.default_rng(0), Bounds.of((-1e3, 1e3), 1)
    children = bounded.sbx(np.tile([[-1.0], [1.0]], (40_000, 1, 1)), wide, 2, rng)[:, 0, 0]
    stretches = np.abs(children[children != -1])
    assert len(stretches) == pytest.approx(20_000, rel=0.03)
    assert np.mean(stretches < 0.8) == pytest.approx(0.5 * 0.8**3, abs=0.01)
    steps = bounded.polynomial_mutation(np.zeros((40_000, 1)), wide, 20, rng) / 2e3
    assert np.abs(steps[steps != 0]).mean() == pytest.approx(1 / 22, rel=0.03)


def test_nsga2_refuses_or_names_bad_objectives(caplog):
    nsga = evo.NSGA2(genes=2, pop=3)
    nsga.ask()
    for values, words in [
        (np.zeros(3), r"\(3, 2 to 5\), got \(3,\)"),
        (np.zeros((3, 6)), "2 to 5"),
        ([[0, 0], [0, np.nan], [0, 0]], "column 1 is nan for genome 1"),
    ]:
        with pytest.raises(evo.InputError, match=words):
            nsga.tell(values)
    nsga.tell([[1, 5], [2, 5], [3, 5]])
    assert "Column 1 of the objectives is the same" in caplog.text
    nsga.ask()
    with pytest.raises(evo.InputError, match=r"\(3, 2\), got \(3, 3\)"):
        nsga.tell(np.eye(3))
    mistakes = [{"bounds": one} for one in ((1, 0), (0, 1, 2), (0, np.inf), [(-5, 5), (0, 10)])]
    for keys in (*mistakes, {"bounds": (0, 1), "sigma": 3}, {"mutation_index": 3}):
        with pytest.raises(evo.InputError, match="bounds"):
            evo.NSGA2(genes=2, pop=3, **keys)


def test_novelty_spreads_out_where_fitness_gathers_and_its_archive_is_bounded():
    spreads = []
    for weight in (0, 1):
        keys = {"fitness_weight": weight, "archive_rate": 0.5, "archive_size": 70}
        search = evo.NoveltySearch(genes=2, pop=40, behaviour=("x", "y"), **keys)
        for _ in range(60):
            genomes = search.ask()
            fitness = -np.abs(genomes).sum(axis=1)
            search.tell(fitness, {"x": genomes[:, 0], "y": genomes[:, 1]})
        assert len(search.state["archive"]) == 70
        assert -np.abs(search.candidates()).sum() == pytest.approx(fitness.max())
        spreads.append(np.abs(genomes).mean())
    assert spreads[0] > 20 * spreads[1]
    search.ask()
    with pytest.raises(evo.InputError, match="no stat y"):
        search.tell(fitness, {"x": fitness})
