import functools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.config.objective import read_objective
from evo.plugins.fingerprint import describe_object
from evo.rollout.stats import StatTable
from games.snake import Snake
from tests.support.runs import SMALL

STATS = StatTable(Snake.stats, np.random.default_rng(0).integers(0, 9, (4, 3, 10)).astype(float))
FRUITS, STEPS = STATS.fruits, STATS.steps


def read(value):
    return read_objective("fitness", value, Snake())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fruits**2 - steps/100", FRUITS**2 - STEPS / 100),
        ("-fruits**2", -(FRUITS**2)),
        (
            "max(fruits, steps, 4) - min(fruits, 2)",
            np.fmax(np.fmax(FRUITS, STEPS), 4) - np.fmin(FRUITS, 2),
        ),
        ("log(1 + fruits)", np.log(1 + FRUITS)),
        ("where(steps > 0, fruits / steps, 0)", np.where(STEPS > 0, FRUITS / np.fmax(STEPS, 1), 0)),
        ("(fruits > 3) + (steps > 3)", 1.0 * (FRUITS > 3) + (STEPS > 3)),
        ("2 < fruits <= 5 and not steps == 1", (FRUITS > 2) & (FRUITS <= 5) & (STEPS != 1)),
        (" Squared + 1 ", FRUITS**2 + 1),
        ("7", 7 + 0 * FRUITS),
    ],
)
def test_formulas(text, expected):
    np.testing.assert_allclose(read(text)(STATS), expected)


ARITHMETIC = st.recursive(
    st.sampled_from(["fruits", "steps", "2", "0.5"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(["{}+{}", "{}-{}", "{}*{}", "-({})*({})", "max({},{})", "({}<{})"]),
        part,
        part,
    ),
    max_leaves=8,
)


@given(ARITHMETIC)
def test_formulas_mean_what_python_means(text):
    pairs = zip(FRUITS.ravel().tolist(), STEPS.ravel().tolist(), strict=True)
    expected = [eval(text, {"fruits": fruits, "steps": steps}) for fruits, steps in pairs]
    np.testing.assert_allclose(read(text)(STATS).ravel(), expected)


@given(st.lists(st.sampled_from([*"()[],.*+-<='\" 19\0", "fruits", "max", "lambda:", "if", "é"])))
def test_any_text_is_a_formula_or_a_clear_error(words):
    try:
        assert read("".join(words)).unchecked(STATS).shape == (4, 3)
    except evo.InputError as error:
        assert str(error).startswith("fitness=")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("fruit**2", "Did you mean fruits. Choose from: .*steps, fruits, length"),
        ("__import__('os').mkdir('x')", "not allowed"),
        ("open('x', 'w')", "open is not a function"),
        ("fruits.__class__", "not allowed"),
        ("fruits^2", r"as \*\*"),
        ("max(fruits)", "2 or more"),
        ("fruits +", "not a formula"),
        ("9**9**9**9", "must be finite"),
        ("-" * 999 + "1", "too deeply"),
    ],
)
def test_bad_formulas(text, words):
    with pytest.raises(evo.InputError, match=words):
        read(text)(STATS)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, "cannot be read"),
        ("def f(:", "not valid Python"),
        ("def ff(stats): pass", "Did you mean ff"),
        ("f = 3", "not a function"),
        ("\nimport not_there", "mine.py, line 2: ModuleNotFoundError"),
        ("def f(stats): return nothing", "line 1: NameError"),
        ("def f(stats): return stats['fruit']", "Did you mean fruits"),
        ("def f(stats): return stats.score.mean()", r"shape \(genomes, episodes\)"),
        ("def f(stats): pass", "must return numbers"),
    ],
)
def test_bad_plugins(source, words):
    if source:
        Path("mine.py").write_text(source)
    with pytest.raises(evo.InputError, match=words):
        read("mine.py:f")


def test_a_plugin_must_be_named_again_and_unchanged():
    Path("weights_of_mine.py").write_text("POWER = 2\n")
    source = "from weights_of_mine import POWER\nopen('ran', 'w').close()\n"
    source += "def f(stats): return stats.fruits**POWER\n"
    Path("mi año.py").write_text(source, encoding="utf-8-sig")
    run = evo.train(**SMALL, generations=1, fitness="mi año.py:f")
    Path("ran").unlink()
    assert evo.evaluate(run, episodes=20).score == run.summary["test"]["score"]
    with pytest.raises(evo.InputError, match=r"add fitness='mi año\.py:f"):
        evo.train(resume=run, generations=2)
    assert not Path("ran").exists()

    Path("mi año.py").rename("moved.py")
    assert len(evo.train(resume=run, generations=2, fitness="moved.py:f").history) == 2
    Path("weights_of_mine.py").write_text("POWER = 3\n")
    with pytest.raises(evo.InputError, match="has been edited"):
        evo.train(resume=run, generations=3, fitness="moved.py:f")


@pytest.mark.parametrize(
    "cell",
    [
        "W = np.array([1., N])\nf = lambda s: s.score * W[1]",
        "W = {'a': [{N}]}\nf = lambda s: [W for _ in s]",
        "W = __import__('pathlib').Path('N')\nf = lambda s: W",
        "def g(): return N\nf = lambda s: g() * s.score",
        "f = functools.partial(lambda s, w: w * s.score, w=N)",
        "class F:\n def __init__(self): self.w = N\n def __call__(self, s): return self.w\nf = F()",
    ],
)
def test_a_functions_hash_follows_the_values_that_it_uses(cell):
    def digest(number):
        space = {"np": np, "functools": functools, "__name__": "__main__"}
        exec(cell.replace("N", number), space)
        return describe_object(space["f"])

    assert digest("1") == digest("1") != digest("2")


def test_an_edit_deep_in_a_plugins_package_changes_its_hash_and_its_result():
    Path("my_lib").mkdir()
    Path("my_lib/__init__.py").write_text("from . import weights")
    Path("mine.py").write_text("import my_lib\ndef f(s): return s.steps * my_lib.weights.W")
    seen = []
    for weight in (1, 2):
        Path("my_lib/weights.py").write_text(f"W = {weight}")
        seen.append(read("mine.py:f"))
        np.testing.assert_array_equal(seen[-1](STATS), STEPS * weight)
    assert seen[0].source_hash != seen[1].source_hash
