"""A genome of a user's game is run and exported without that game's file."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import evo
from evo import export
from evo.api import program_code
from evo.config.compose import Composer
from evo.config.players import build_player
from evo.envs import GameEnv
from evo.store.files import read_archive, write_archive
from tests.support.players import forget
from tests.support.tutorial import TINY, write_flappy

TEXT = 'größe \\x """ \'\'\' {0}\n"); raise SystemExit("'
MINE = f"""
import gymnasium, games, numpy as np
from gymnasium import spaces
from games.gym import Gym
open("ran", "w").close()

class Eyes(games.Observer):
    features, legend = ({TEXT!r}, "null", "1", ""), {TEXT!r}
    shape, levels, symmetry = (1, 2, 2), 3, "square"

    def observe(self, state, tables, memory, rows):
        rows[0] = state.steps % 3, 1, 0, 2

class Each(games.Observer):
    features, per_move = ("move",), True

    def observe(self, state, tables, memory, rows):
        rows[:, 0] = 0, 1

class Mine(games.Game):
    actions, observers, generator = ({TEXT!r}, "b"), (Eyes, Each), None
    length: int = 5

    def reset(self, state, tables, seed):
        state.score = state.steps = 0

    def step(self, state, tables, action):
        state.score, state.steps = state.score + action, state.steps + 1
        return state.steps < self.length

class Env(gymnasium.Env):
    action_space = spaces.Discrete(2)

    def __init__(self, space):
        self.observation_space = space

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {{}}

    def step(self, action):
        return self.observation_space.sample(), 1, True, False, {{}}

class Parts(Gym):
    def make(self):
        parts = spaces.Tuple([spaces.Discrete(3, start=1), spaces.Box(0, 1, (2,))])
        return Env(spaces.Dict({{{TEXT!r}: parts}}))

class Frames(Gym):
    def make(self):
        return Env(spaces.Box(0, 255, (8, 8, 3), np.uint8))
"""
ALL = (".py", ".onnx", ".safetensors", ".npz", ".json")
NO_CHAIN = (".py", ".onnx", ".npz")


def saved(game="Mine", path="genome.npz", **keys):
    """Save a random genome for a game in MINE, and return its policy."""
    Path("mine.py").write_text(MINE)
    tree = Composer(code=program_code).read({"game": f"mine.py:{game}", **keys})
    player = build_player(tree, program_code)
    rng = np.random.default_rng(0)
    genome = player.first_genome(rng) if keys.get("net") == "neat" else None
    genome = rng.normal(size=player.genes).astype("f4") if genome is None else genome
    statistics = rng.uniform(1, 2, len(player.statistics)).astype("f4")
    policy = evo.Policy(player, genome, statistics=statistics)
    policy.save(path)
    return policy


def hand_over():
    """Leave this process as a colleague's is."""
    forget()
    Path("ran").unlink(missing_ok=True)


def edit_meta(change, path="genome.npz"):
    meta, arrays = read_archive(Path(path), "genome")
    change(meta)
    write_archive(Path(path), meta, arrays)


@pytest.mark.parametrize(
    ("game", "keys", "suffixes"),
    [
        ("Mine", {}, ALL),
        ("Mine", {"observer.scale": "running"}, ALL),
        ("Mine", {"observer": "each", "net": "recurrent"}, NO_CHAIN),
        ("Mine", {"net": "neat"}, (*NO_CHAIN, ".svg")),
        ("Mine", {"net": "tuples", "net.length": 2}, NO_CHAIN),
        ("Mine", {"net": "glimpse", "net.radius": 1}, NO_CHAIN),
        ("Parts", {"observer.scale": True}, ALL),
        ("Parts", {"observer.scale": "running"}, ALL),
        ("Frames", {"net": "conv", "observer.frames": 2, "observer.grey": True}, ALL),
    ],
)
def test_exports_have_the_same_bytes_without_the_game(game, keys, suffixes, capsys):
    policy = saved(game, **keys)
    for suffix in suffixes:
        assert export.main(["genome.npz", f"game=mine.py:{game}", f"out=with/net{suffix}"]) == 0
    printed = capsys.readouterr().out
    hand_over()
    for suffix in suffixes:
        assert export.main(["genome.npz", f"out=alone/net{suffix}"]) == 0
        assert Path(f"alone/net{suffix}").read_bytes() == Path(f"with/net{suffix}").read_bytes()
    assert capsys.readouterr().out == printed.replace("with/", "alone/")

    inputs = np.ones((2, policy.preprocessing.size + policy.player.net.carried))
    for suffix in {".npz", ".json", ".safetensors"} & set(suffixes):
        assert np.array_equal(
            evo.load(f"alone/net{suffix}").forward(inputs), policy.forward(inputs)
        )
    assert runpy.run_path("alone/net.py")["INPUTS"] == list(policy.preprocessing.labels)
    assert not Path("ran").exists()


@pytest.mark.parametrize("observer", ["eyes", "each"])
def test_act_needs_no_game(observer):
    policy = saved(observer=observer)
    rows = np.random.default_rng(0).normal(size=(30, *GameEnv(policy).observation_space.shape))
    expected = [policy.act(row) for row in rows]
    hand_over()
    alone = evo.load("genome.npz")
    assert [alone.act(row) for row in rows] == expected
    assert set(expected) == {0, 1}


def test_what_plays_the_game_says_which_file_to_name(capsys):
    saved("Parts", "parts.npz")
    env = GameEnv(saved())
    env.reset(seed=0)
    hand_over()
    for words in ("out=a.gif", "out=a.html", "out=a.png", "out=a.py game.length=3"):
        assert export.main(["genome.npz", *words.split()]) == 2
        assert "add game=mine.py:Mine" in capsys.readouterr().err
    alone = evo.load("genome.npz")
    for use in (
        lambda: evo.evaluate(alone),
        lambda: evo.train(init=alone),
        lambda: GameEnv(alone),
        lambda: alone.act(env),
        lambda: evo.load("parts.npz").act({}),
    ):
        with pytest.raises(evo.InputError, match=r"add game=mine\.py:(Mine|Parts)"):
            use()
    assert not Path("ran").exists()


def test_a_runs_genomes_export_alone_and_keep_the_rules_of_their_test():
    Path("mine.py").write_text(MINE)
    keys = {"game": "mine.py:Mine", "test.game.length": 9, "generations": 2, "out": "run"}
    evo.train(**TINY, **keys)
    hand_over()
    for pick in ("generation=0", "top=2"):
        assert export.main(["run", pick, "out=net.py"]) == 0
    assert sorted(path.name for path in Path().glob("net*.py")) == [
        "net.py",
        "net_1.py",
        "net_2.py",
    ]
    result = evo.evaluate(evo.load("run"), game="mine.py:Mine", episodes=1)
    assert result.stats["steps"].tolist() == [9]


@pytest.mark.parametrize(
    "change",
    [
        lambda tree: tree["preprocessing"]["steps"][0].update(sizes=["print(1)", 0, 0]),
        lambda tree: tree["preprocessing"]["steps"][0].update({"x=print(1), y": 1}),
        lambda tree: tree["preprocessing"]["steps"][0].update(name="eval"),
        lambda tree: tree["preprocessing"].update(shape=["print(1)"]),
        lambda tree: tree["preprocessing"].update(paths=[[{"a": 1}]]),
        lambda tree: tree["preprocessing"].update(steps=[]),
        lambda tree: tree.update(outputs=["one"]),
        lambda tree: tree.update(shape=[1, 9, 9]),
        lambda tree: tree.pop("inputs"),
    ],
)
def test_a_damaged_interface_is_refused(change, capsys):
    saved("Parts")
    edit_meta(lambda meta: change(meta["interface"]))
    hand_over()
    assert export.main(["genome.npz", "out=net.py"]) == 2
    assert "genome.npz" in capsys.readouterr().err


def test_a_built_in_game_needs_no_interface(small_run):
    assert "interface" not in read_archive(small_run.path / "best.npz", "genome")[0]


@pytest.mark.parametrize("net", ["feedforward", "recurrent"])
def test_a_file_without_an_interface_exports_if_its_sizes_are_sure(net, caplog):
    policy = saved(**{"net": net, "net.hidden": [16]})
    edit_meta(lambda meta: meta.pop("interface"))
    hand_over()
    assert export.main(["genome.npz", "out=net.py"]) == 0
    assert "only numbered" in caplog.text
    assert runpy.run_path("net.py")["OUTPUTS"] == ["output 0", "output 1"]
    alone, inputs = evo.load("genome.npz"), np.ones(4 + policy.player.net.carried)
    assert np.array_equal(alone.forward(inputs), policy.forward(inputs))
    alone.save("again.json")
    assert "interface" not in json.loads(Path("again.json").read_text())

    assert export.main(["genome.npz", "game=mine.py:Mine", "out=new.npz"]) == 0
    forget()
    assert evo.load("new.npz").preprocessing == policy.preprocessing


@pytest.mark.parametrize(
    ("game", "keys"),
    [
        ("Mine", {"net.hidden": []}),  # 4 inputs and 2 outputs have the genes of 9 and 1.
        ("Mine", {"net": "neat"}),
        ("Mine", {"net": "tuples", "net.length": 2}),
        ("Parts", {"net.hidden": [16]}),  # Its one-hot encoding would be left out.
    ],
)
def test_sizes_are_never_guessed(game, keys, capsys):
    saved(game, **keys)
    edit_meta(lambda meta: meta.pop("interface"))
    hand_over()
    assert export.main(["genome.npz", "out=net.py"]) == 2
    assert f"add game=mine.py:{game}" in capsys.readouterr().err


def test_a_users_observer_and_a_hand_made_agent():
    game = write_flappy()
    evo.evaluate(game=game, agent="random", episodes=1).policy.save("agent.npz")
    keys = {"game": game, "observer": "flappy.py:Eyes", "generations": 1, "out": "run"}
    policy = evo.train(**TINY, **keys).best
    forget()
    assert np.array_equal(evo.load("run").forward([1, 2, 3]), policy.forward([1, 2, 3]))
    with pytest.raises(evo.InputError, match=f"add game={game}"):
        evo.load("agent.npz")
