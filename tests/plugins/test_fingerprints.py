"""A fingerprint changes when the code's meaning does, and only then."""

import linecache
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import evo
from evo.plugins.fingerprint import describe_object, load_code, same_code
from games.snake import Snake
from tests.support import tutorial
from tests.support.players import forget
from tests.support.runs import ROOT, SMALL
from tests.support.tutorial import TINY, write_flappy

SOURCE = '''
import dataclasses, enum, functools, math
import numba
import games
import rules

steps = 1
LIMIT = 10

class Mode(enum.Enum):
    EASY = 1

@dataclasses.dataclass
class Bag:
    items: list = dataclasses.field(default_factory=lambda: [20])

class Slim:
    __slots__ = ("weight",)
    def __init__(self, weight): self.weight = weight
SLIM = Slim(30)

@functools.cache
def cached(): return 40

@numba.njit
def jitted(): return 50

@games.kernel
def helper(bonus=60): return bonus

def unused(): return 70

class Mine:
    """A docstring."""
    size: int = 80

    @functools.cached_property
    def lazy(self): return 90

    def play(self, stats):
        import late
        total = stats.steps + LIMIT + Mode.EASY.value + Bag().items[0] + SLIM.weight
        if total > 100:
            total = math.sqrt(total)
        return total + cached() + jitted() + helper() + rules.SPEED + late.GAP
'''
FILES = {"mine.py": SOURCE, "rules.py": "SPEED = 110\nOTHER = 120\n", "late.py": "GAP = 130\n"}


def fingerprint(old="", new=""):
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        Path(name).write_text(text.replace(old, new))
    return load_code("mine.py:Mine")[1]


@pytest.mark.parametrize(
    "old",
    [
        "= 10\n",
        "EASY = 1",
        "[20]",
        "(30)",
        " 40",
        " 50",
        "=60",
        " 80",
        " 90",
        " 100",
        " 110",
        " 130",
    ],
)
def test_every_value_that_is_used_counts(old):
    new = old.replace("0", "1") if "0" in old else old.replace("1", "2")
    assert not same_code(fingerprint(), fingerprint(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("steps = 1", "steps = 2"),
        ("return 70", "return 71"),
        ("OTHER = 120", "OTHER = 121"),
        ("class Mine:", "# A comment.\n\nclass Mine:"),
        ("A docstring.", "Another."),
        ("        import late", '        """A docstring."""\n        import late'),
        ("if total > 100:", "if (\n            total > 100\n        ):"),
        ("GAP = 130", "GAP = 130  # A comment."),
    ],
)
def test_nothing_else_counts(old, new):
    assert same_code(fingerprint(), fingerprint(old, new))


def of_object(source, word):
    """Return the fingerprint of the `f` that `source` defines, with `word` in place of its @@."""
    return describe_object(run_cell(source.replace("@@", word))["f"])[1]


def run_cell(source, space=None):
    """Run text as a notebook does, which keeps the source of each cell. Return its variables."""
    space = space or {"__name__": "__main__"}
    name = f"<cell {len(linecache.cache)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), space)
    return space


NODE = "class Node:\n    def __init__(self, other=None): self.other = other\n"
USE = "\ndef f(stats): return VALUE"


@pytest.mark.parametrize(
    "source",
    [
        "def g(a1=0, a2=0): return a1 - a2\ndef f(stats): return g(a@@=1)",
        "import argparse\nVALUE = argparse.Namespace(bonus=@@)" + USE,
        "import collections\nVALUE = collections.defaultdict(lambda: @@)" + USE,
        "import re\nVALUE = re.compile('a' * 300 + '@@')" + USE,
        "import pandas\nVALUE = pandas.Series([0], index=[@@])" + USE,
        "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass f: size: int = @@",
        "class f:\n    def __new__(cls): return @@",
        "VALUE = {'bonus': @@}.get" + USE,
        "from scipy import sparse\nVALUE = sparse.csr_array([[@@]])" + USE,
        "VALUE = 10**5000 + @@" + USE,
        "VALUE = {'calls': 0, 'bonus': @@}\ndef f(stats):\n    VALUE['calls'] += 1",
        "import numpy\nVALUE = [@@]\ndef f(stats): return numpy.add(VALUE, 1)",
        "VALUE = [@@]\ndef g(VALUE): VALUE.append(1)\ndef f(stats): return g([]), VALUE",
        "N, VALUE = 0, @@\ndef f(stats):\n    global N, VALUE\n    N += 1\n    return VALUE",
        "VALUE = {'w': @@}\ndef f(stats): return VALUE.setdefault('w', 0)",
        "class F:\n    def __init__(self, w): self.w = w\nf = F(@@)",
        "f = [lambda s: s + 1, lambda s: s + 2][@@ - 1]",
        "from scipy import stats as st\nVALUE = st.norm(@@)" + USE,
        NODE + "VALUE = @@\nfor _ in range(20): VALUE = Node(VALUE)" + USE,
        NODE + "VALUE = @@\nfor _ in range(3000): VALUE = Node(VALUE)" + USE,
        NODE + "VALUE = [Node(@@) for _ in range(14)]\nfor n in VALUE: n.all = set(VALUE)" + USE,
    ],
)
def test_an_edit_to_an_object_is_noticed(source):
    first = of_object(source, "1")
    assert same_code(first, of_object(source, "1"))
    assert not same_code(first, of_object(source, "2"))


@pytest.mark.parametrize(
    "source",
    [
        "import argparse\nargs = argparse.Namespace(bonus=1, seed=@@)\nf = lambda _: args.bonus",
        "import logging\nVALUE = logging.getLogger('module@@')" + USE,
        "import itertools\nVALUE = itertools.count(@@)" + USE,
    ],
)
def test_an_edit_that_keeps_an_objects_meaning_does_not_count(source):
    assert same_code(of_object(source, "1"), of_object(source, "2"))


def test_code_may_use_globals_and_types_such_as_swig_makes_for_box2d():
    class Globals:
        def __getattribute__(self, name):
            raise AttributeError(f"Unknown C global variable {name!r}")

    def fingerprint_with(bonus):
        space = run_cell(f"def fitness(stats): return Body(cvar.gravity) + {bonus}")
        space["cvar"] = Globals()
        space["Body"] = eval("type('Body', (), {})", {})  # It has no `__module__`.
        return describe_object(space["fitness"])[1]

    assert fingerprint_with(1) == fingerprint_with(1) != fingerprint_with(2)


def test_a_file_whose_values_differ_at_each_import_is_known_by_its_text():
    Path("mine.py").write_text("import os\nSALT = os.urandom(8)\ndef f(stats): return SALT")
    first = load_code("mine.py:f")[1]
    for name in [name for name in sys.modules if name.startswith("evo_plugin_")]:
        del sys.modules[name]
    second = load_code("mine.py:f")[1]
    assert first != second
    assert same_code(first, second)


def test_a_variable_that_shares_a_stats_name_splits_no_group_and_refuses_no_resume():
    space = {"__name__": "__main__"}
    exec("def thrifty(stats): return stats.fruits - stats.steps / 100", space)
    keys = SMALL | {"fitness": space["thrifty"], "generations": 1}
    for seed in range(3):
        space["steps"] = seed
        evo.train(**keys, seed=seed, out=f"study/{seed}")
    assert evo.load_history("study").group.nunique() == 1
    assert len(evo.train(resume="study/0", fitness=space["thrifty"], generations=2).history) == 2


def test_a_class_is_the_same_as_an_object_in_a_cell_and_in_a_file(caplog):
    game = write_flappy()
    as_object = runpy.run_path("flappy.py", run_name="__main__")["Flappy"]
    evo.train(**TINY, game=as_object, generations=1, out="run")
    forget()
    assert len(evo.train(resume="run", game=game, generations=2).history) == 2
    assert not caplog.text

    imports, rest = tutorial.FLAPPY.split("\n\n\n", 1)
    cells = run_cell(rest, run_cell(imports))
    assert same_code(describe_object(cells["Flappy"])[1], load_code(game)[1])


ENVIRONMENT = """
import gymnasium
class Lever(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    made = 0
    def reset(self, *, seed=None, options=None):
        Lever.made += 1
        return 0, {}
    def step(self, action):
        return 0, REWARD * action, True, False, {}
gymnasium.registry.pop("Lever-v0", None)
gymnasium.register("Lever-v0", Lever)
"""


def test_an_environment_that_is_defined_again_resumes_only_with_the_same_reward():
    def define(reward):
        exec(ENVIRONMENT.replace("REWARD", reward), {"__name__": "__main__"})

    define("1.0")
    evo.train(**TINY, game={"name": "gym", "id": "Lever-v0"}, generations=1, out="run")
    evo.train(resume="run", generations=2)
    define("1.0")
    assert len(evo.train(resume="run", generations=3).history) == 3
    define("2.0")
    with pytest.raises(evo.InputError, match="game=gym has been edited"):
        evo.train(resume="run", generations=4)


def test_a_users_class_does_not_pass_for_our_game_of_its_name(small_run):
    shutil.copytree(small_run.path, "run")
    with pytest.raises(evo.InputError, match="cannot go on with other settings"):
        evo.train(resume="run", game=type("Snake", (Snake,), {"size": 8}), generations=9)


COUNTING = """
CALLS, LOG, SEEN, COST = 0, [], {}, 0.01
def note(log): log.append(1)
def thrifty(stats):
    global CALLS
    CALLS += 1
    HIDDEN
    return stats.fruits - stats.steps * COST
"""


@pytest.mark.parametrize("hidden", ["LOG.append(stats)", "note(LOG)"])
def test_a_fitness_that_keeps_a_count_or_a_log_is_one_group_in_a_sweep(hidden):
    thrifty = run_cell(COUNTING.replace("HIDDEN", hidden))["thrifty"]
    evo.sweep({"seed": [1, 2, 3]}, **SMALL, fitness=thrifty, generations=1, out="study")
    history = evo.load_history("study")
    assert (history.group.nunique(), history.seed.nunique()) == (1, 3)


@pytest.mark.parametrize("hidden", ["note(LOG)", "SEEN.setdefault('best', []).append(1)"])
def test_such_a_fitness_is_one_group_over_several_calls_and_resumes_until_it_is_edited(hidden):
    space = run_cell(COUNTING.replace("HIDDEN", hidden))
    keys = SMALL | {"fitness": space["thrifty"]}
    evo.train(**keys, generations=1, seed=0, out="study/0")
    list(evo.iterate(**keys, generations=1, seed=1, out="study/1"))
    evo.train(**keys, generations=1, seed=2, out="study/2")
    assert evo.load_history("study").group.nunique() == 1
    assert len(evo.train(resume="study/0", fitness=keys["fitness"], generations=2).history) == 2
    space["COST"] = 0.02
    evo.train(**SMALL, generations=1)  # An edit is still seen after a run that did not use it.
    with pytest.raises(evo.InputError, match="has been edited"):
        evo.train(resume="study/0", fitness=keys["fitness"], generations=3)


@pytest.mark.parametrize("how", ["file", "object"])
def test_a_run_with_own_code_from_the_first_release_resumes(how, caplog):
    shutil.copytree(ROOT / "tests/fixtures/own_code", ".", dirs_exist_ok=True)
    Path("walk.txt").rename("walk.py")
    space = {"__name__": "__main__"}
    exec(Path("walk.py").read_text(), space)
    code = {"game": "walk.py:Walk", "fitness": "walk.py:near"}
    if how == "object":
        code = {"game": space["Walk"], "fitness": space["near"]}
    assert len(evo.train(resume=how, generations=3, **code).history) == 3
    assert ("cannot be checked" in caplog.text) == (how == "object")
