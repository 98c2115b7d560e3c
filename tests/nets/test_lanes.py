import numpy as np
import pytest

from evo.nets.dense import lanes
from evo.nets.dense.net import FeedForward, Recurrent


@pytest.mark.parametrize("width", [8, 16])
@pytest.mark.parametrize(
    "net",
    [
        FeedForward(inputs=5, outputs=3, hidden=(13, 4)),
        FeedForward(inputs=5, outputs=3, hidden=(4,), activation="sigmoid", bias=False),
        Recurrent(inputs=5, outputs=3, hidden=(4, 2), activation="relu"),
    ],
    ids=lambda net: net.meaning,
)
def test_each_lane_has_the_bits_of_its_genome_alone(net, width, monkeypatch):
    monkeypatch.setattr(lanes, "lanes_for", lambda genes: width)
    rng = np.random.default_rng(0)
    genomes = np.float32(rng.normal(size=(width, net.genes)))
    rows = np.float32(rng.normal(size=(2, net.sizes[0], width)))
    _, load, forward, new_workspace = net.lane_pass(2)
    work = new_workspace()
    work.inputs[:, : net.sizes[0]] = rows
    for lane, genome in enumerate(genomes):
        load(work, genome, lane)
    forward(work)
    for lane, genome in enumerate(genomes):
        alone = net.run(genome, rows[..., lane])
        assert work.outputs[:, :3, lane].tobytes() == alone.outputs[:2, :3].tobytes()
        memory = work.next_memory[:, : net.carried, lane]
        assert memory.tobytes() == alone.next_memory[:2, : net.carried].tobytes()


@pytest.mark.parametrize(
    ("processor", "genes", "width"),
    [
        (("znver5", True), 623, 16),
        (("znver5", True), 1000, 8),
        (("znver4", True), 623, 8),
        (("znver4", True), 300, 16),
        (("apple-m1", False), 300, 8),
    ],
)
def test_16_lanes_need_avx512_and_room_in_the_cache(processor, genes, width, monkeypatch):
    monkeypatch.setattr(lanes, "_processor", lambda: processor)
    assert lanes.lanes_for(genes) == width
