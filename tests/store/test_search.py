from pathlib import Path

from evo.store.search import folders_in, runs_in


def make_runs(*names):
    for name in names:
        Path(name).mkdir(parents=True)
        Path(name, "best.npz").touch()
    return [Path(name) for name in names]


def test_a_sweeps_runs_are_one_level_down_and_in_the_order_of_their_text():
    ten, two, deeper, _ = make_runs("top/seed=10", "top/seed=2", "top/x/y", "top/seed=2/reported")
    assert runs_in(Path("top")) == [ten, two]
    assert runs_in(Path("top"), depth=3) == [ten, two, deeper]
    assert runs_in(two) == [two]
    assert runs_in(two / "best.npz") == [two / "best.npz"]


def test_a_circle_of_links_ends():
    make_runs("top/run")
    Path("top/run/back").symlink_to("..")
    assert list(folders_in(Path("top"))) == [Path("top"), Path("top/run"), Path("top/run/back")]
