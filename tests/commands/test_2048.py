import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import evo
from evo import eval as eval_command
from evo import export, plot, run, terminal
from evo.training.plan import plan_run
from tests.support.runs import ROOT, python

CHAMPION = ROOT / "experiments/champions/2048_lines.npz"
TINY = ["game=2048", "backend=local", "pop=8", "episodes=2", "generations=2"]
TINY += ["val.episodes=3", "test.episodes=5"]


@pytest.mark.slow
@pytest.mark.draws
def test_a_run_plots_and_exports():
    assert run.main([*TINY, "out=run"]) == 0
    assert plot.main(["run", "metric=score,max_tile"]) == 0
    for suffix in ("gif", "py", "onnx", "json"):
        assert export.main(["run", f"out=best.{suffix}", "frames=9"]) == 0
    assert Image.open("best.gif").n_frames > 5
    policy, rows = evo.load("best.json"), np.random.default_rng(0).random((5, 27), np.float32)
    model = onnxruntime.InferenceSession("best.onnx").run(None, {"inputs": rows})[0]
    for outputs in (model, runpy.run_path("best.py")["forward"](rows)):
        np.testing.assert_allclose(outputs, policy.forward(rows), atol=1e-5)


def test_look_ahead_makes_the_shipped_champion_stronger(capsys):
    alone, ahead = (evo.evaluate(CHAMPION, episodes=30, agent={"depth": d}) for d in (1, 3))
    assert 25_000 < alone.score < ahead.score
    assert eval_command.main([str(CHAMPION), "episodes=30", "agent.depth=3"]) == 0
    share = (ahead.stats["max_tile"] >= 4096).mean()
    assert f"tile 4096 {share:.1%}" in " ".join(capsys.readouterr().out.split())


def test_tuned_constants_are_printed_as_keys_that_play_the_same(capsys):
    assert run.main([*TINY, "agent=expectimax", "agent.depth=1", "generations=7", "out=run"]) == 0
    printed = capsys.readouterr().out.partition("Tuned: ")[2].splitlines()[0]
    keys, best = dict(word.split("=") for word in printed.split()), evo.load("run")
    assert best.genome.any() and len(keys) == len(best.meta["tuned"]) == 6
    with pytest.raises(evo.InputError, match="tuned by the genome"):
        evo.evaluate(best, **keys)
    typed = evo.evaluate(game="2048", agent="expectimax", episodes=1, **keys, **{"agent.depth": 1})
    np.testing.assert_allclose(
        typed.policy.player.params(np.zeros(6)), best.player.params(best.genome), rtol=1e-4
    )


def test_tuning_has_its_own_defaults(capsys):
    assert run.main(["game=2048", "agent=expectimax", "--cfg"]) == 0
    assert {"  depth: 3", "pop: 40"} <= set(capsys.readouterr().out.splitlines())


def test_foresight_is_called_a_cheat_wherever_it_appears(capsys):
    words = ["game=2048", "agent.depth=1", "episodes=5"]
    assert eval_command.main([*words, "agent=foresight"]) == 0
    assert "cheats" in capsys.readouterr().out
    assert "cheats" in repr(evo.evaluate(agent="foresight", **dict(w.split("=") for w in words)))
    assert export.main([*words[:2], "agent=foresight", "frames=2", "out=cheat.html"]) == 0
    assert "cheats" in Path("cheat.html").read_text()
    assert eval_command.main(["game=2048", "agent=nobody"]) == 2
    assert "foresight (cheats)" in capsys.readouterr().err
    assert eval_command.main(["-m", *words, "agent=foresight,expectimax", "out=both"]) == 0
    assert "cheats" in capsys.readouterr().err
    assert plot.main(["both", "out=both/score.svg"]) == 0
    assert "agent=foresight (cheats)" in capsys.readouterr().out
    for name in ("report.html", "score.svg", "comparison.csv"):
        assert "It cheats" in Path("both", name).read_text()


def test_a_long_episode_shows_its_steps(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_EPISODE_LINE_SECONDS", 0)
    monkeypatch.setattr("evo.backends.job._POLL_SECONDS", 0.001)
    assert eval_command.main(["game=2048", "agent=expectimax", "agent.depth=5", "episodes=1"]) == 0
    assert "steps into" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["greedy", "expectimax", "foresight", "net"])
def test_each_agent_plays_the_same_from_a_warm_cache(agent):
    keys = {"game": "2048", "agent": agent} | ({} if agent == "greedy" else {"agent.depth": 3})
    source = str(CHAMPION) if agent == "net" else None
    here = evo.evaluate(source, episodes=1, **keys).score
    code = f"import evo; print(evo.evaluate({source!r}, episodes=1, **{keys}).score)"
    assert float(python("-c", code)) == here


def test_a_recurrent_net_is_told_which_observers_it_can_use():
    with pytest.raises(evo.InputError, match=r"Use observer=(\w+ or )*\w+\.") as caught:
        plan_run({"game": "2048", "net": "recurrent"})
    for name in str(caught.value).rpartition("=")[2].rstrip(".").split(" or "):
        assert plan_run({"game": "2048", "net": "recurrent", "observer": name}).config.player.genes
