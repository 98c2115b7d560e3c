from pathlib import Path

import pandas as pd
import pytest

import evo
from evo import export, plot
from evo.imitate import main

QUICK = ["game=snake", "student.epochs=2", "test.episodes=20"]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught") / "mi año"
    assert main([*QUICK, "teacher=astar", "games=40", f"out={folder}"]) == 0
    return folder


def test_the_result_is_an_ordinary_genome(taught):
    assert {"data.csv", "losses.csv", "losses.png", "best.npz"} <= {
        p.name for p in taught.iterdir()
    }
    policy = evo.load(taught)
    assert policy.player.net.sizes == (12, 64, 32, 16, 1)
    assert evo.evaluate(taught, episodes=20).score == policy.meta["test"]["score"]
    assert export.main([str(taught), "out=net.onnx"]) == plot.main([str(taught), "out=a.png"]) == 0
    run = evo.train(init=taught, pop=4, generations=1, val={"episodes": 2}, test={"episodes": 2})
    assert run.config["observer"]["name"] == "probe"


def test_training_again_from_data_keeps_the_board_that_it_came_from():
    assert main([*QUICK, "teacher=astar", "games=5", "game.size=6", "out=one"]) == 0
    assert main([*QUICK, "data=one/data.csv", "out=two"]) == 0
    assert main(["one/config.yaml", "data=one/data.csv", "out=three"]) == 0
    assert "games:" not in Path("two/config.yaml").read_text()
    for name in ("best.npz", "summary.json", "losses.csv"):  # As after a stop in training.
        Path("one", name).unlink()
    assert main([*QUICK, "data=one/data.csv", "out=one"]) == 0
    assert len({Path(name, "best.npz").read_bytes() for name in ("one", "two", "three")}) == 1


def test_a_net_learns_from_astar():
    assert (
        main(["teacher=astar", "games=300", "student.epochs=15", "test.episodes=50", "out=net"])
        == 0
    )
    assert evo.load("net").meta["test"]["low"] > 4


def test_a_saved_agent_can_teach_and_a_config_repeats_it(small_run):
    assert main([*QUICK, f"teacher={small_run.path}", "games=5", "out=one"]) == 0
    assert main(["one/config.yaml", "out=two"]) == 0
    assert Path("one/best.npz").read_bytes() == Path("two/best.npz").read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\n;;;\n"),
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.split()),
        lambda text: "sep=,\n" + text.replace("\n", ",note\n", 2) + "\n",
    ],
    ids=[
        "as saved",
        "BOM, semicolons, blank rows",
        "decimal commas",
        "columns reversed",
        "remarks",
    ],
)
def test_the_same_data_gives_the_same_net(taught, change):
    Path("data.csv").write_bytes(change((taught / "data.csv").read_text()).encode())
    assert main([*QUICK, "data=data.csv", "out=again"]) == 0
    assert evo.load("again").fingerprint == evo.load(taught).fingerprint


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give either teacher"),
        ("teacher=astar data=short.csv", "teacher is for recording"),
        ("teacher=astr", "Did you mean astar?"),
        ("data=short.csv", "no column fruit_manhattan_distance"),
        ("data=single.csv", "2 games or more"),
        ("data=nowhere.csv", "cannot be read"),
        ("teacher=astar lesson.shortest=30", "more than lesson.longest"),
        ("teacher=astar student.dropout=1", "student.dropout=1"),
        ("teacher=astar pop=5", "pop is not a setting"),
        ("teacher=astar out=TAUGHT", "already holds"),
    ],
)
def test_mistakes(taught, words, message, capsys):
    data = pd.read_csv(taught / "data.csv")
    data.drop(columns="fruit_manhattan_distance").to_csv("short.csv", index=False)
    data[data.game == 0].to_csv("single.csv", index=False)
    assert main([word.replace("TAUGHT", str(taught)) for word in words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()
