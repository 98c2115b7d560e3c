"""The page's own answers, on a static site, are those of Python."""

import json
import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

import evo
from evo import watch
from evo.plugins.allowed import AllowedCode
from evo.viewer.answers import Answers, Question
from evo.viewer.catalogue import built_in_entries
from evo.viewer.lines import game_fields, read_game
from evo.viewer.saved_agents import SavedAgents
from experiments.browser import hosting
from games.core.errors import InputError
from games.core.links import write_link
from games.minatar import MinAtar
from tests.support.in_page import ASK, PLAY_OUT, moves_in_python, roughly, with_shapes
from tests.support.runs import SMALL

pytestmark = pytest.mark.xdist_group("site")
CODE = AllowedCode()
MOST_MOVES = 250_000
# Every shipped agent, with its number of episodes. The searches play fewer.
EPISODES = {
    ("2048", "2048_best"): 20,
    ("2048", "2048_lines"): 200,
    ("2048", "random"): 200,
    ("2048", "greedy"): 200,
    ("2048", "expectimax"): 2,
    ("2048", "foresight (cheats)"): 5,
    ("maze", "random"): 200,
    ("minatar", "random"): 200,
    ("othello", "othello_heuristic"): 2,  # It knows no chance, so all its games are the same.
    ("othello", "random"): 50,
    ("othello", "greedy"): 50,
    ("othello", "heuristic"): 50,
    ("pacman", "pacman_best"): 3,
    ("pacman", "pacman_evolved"): 200,
    ("pacman", "pacman_learning"): 200,
    ("pacman", "random"): 200,
    ("pacman", "rule"): 200,
    ("pacman", "utility"): 200,
    ("snake", "snake_best"): 50,
    ("snake", "snake_perfect"): 200,
    ("snake", "snake_perfect_best"): 50,
    ("snake", "random"): 200,
    ("snake", "greedy"): 200,
    ("snake", "astar"): 200,
    ("snake", "hamilton"): 200,
    ("tetris", "tetris_best"): 3,
    ("tetris", "random"): 200,
    **{("tetris", name): 3 for name in ("dellacherie", "bcts", "dt10", "dt20", "robust")},
}


@pytest.fixture(scope="module")
def answers(small_run):
    saved_agents = SavedAgents([small_run.path], CODE)
    return Answers(
        saved_agents.first_entries() + built_in_entries(CODE), "#s=1", CODE, saved_agents
    )


@pytest.fixture
def both(visit, site, answers):
    """Put a question to the page and to Python, and return the two answers."""
    page = visit(site).page

    def ask(question, **fields):
        try:
            expected = json.loads(json.dumps(getattr(answers, question)(Question(**fields))))
        except InputError as error:
            expected = {"error": str(error)}
        return page.evaluate(ASK, [question, fields]), expected

    return ask


def entry_of(answers, game, label):
    return next(one for one in answers.entries if (one.json["game"], one.label) == (game, label))


def lines_of(answers, fields, label, count):
    """Yield links to positions all along an agent's games, in no order, and their ends."""
    game = read_game(f"#{fields}", CODE)
    policy = entry_of(answers, game.name, label).playing(game, CODE)
    rng = random.Random(0)
    for seed, text in enumerate(moves_in_python(policy, range(2), 3000)):
        moves = [int(move) for move in text.split(",")]
        for cursor in [len(moves), 0, *rng.choices(range(len(moves)), k=count)]:
            yield f"#{fields}{write_link(seed, moves, cursor, len(game.actions))[1:]}"


def test_every_shipped_agent_is_compared():
    assert {(one.json["game"], one.label) for one in built_in_entries(CODE)} == set(EPISODES)


@pytest.mark.parametrize(("game", "label"), EPISODES)
def test_seeded_episodes_have_the_same_moves(visit, site, answers, game, label):
    entry = entry_of(answers, game, label)
    rules = entry.policy.player.game
    if label == "hamilton":  # It starves on the usual board.
        rules = read_game("#game=snake&game.size=7", CODE)
    seeds = [2**32 - 1, *range(EPISODES[game, label] - 1)]
    agent = {"key": entry.key, "depth": entry.json["depth"]}
    found = visit(site).page.evaluate(PLAY_OUT, [game_fields(rules), seeds, MOST_MOVES, agent])
    expected = moves_in_python(entry.playing(rules, CODE, agent["depth"]), seeds, MOST_MOVES)
    assert [seed for seed, a, b in zip(seeds, found, expected, strict=True) if a != b] == []


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ("", "greedy"),
        ("game=pacman&game.levels=2&game.ghost_noise=0.3&", "utility"),
        ("game=snake&game.size=13&game.hunger=70&", "greedy"),
        *(
            (f"game=minatar&game.id={one}&game.max_steps=300&", "random")
            for one in MinAtar.family_ids
        ),
    ],
)
def test_lines_and_pictures_are_the_same(both, answers, fields, label):
    for link in lines_of(answers, fields, label, count=12):
        found, expected = both("line", link=link)
        assert found == expected
        found, expected = both("position", link=link, motion=True)
        assert with_shapes(found) == roughly(with_shapes(expected))


@pytest.mark.parametrize(
    ("fields", "label", "depth"),
    [
        ("", "2048_lines", "3"),
        ("", "random", None),
        ("game=pacman&", "pacman_evolved", None),
        ("game=snake&game.size=9&", "snake_perfect", None),
        ("game=snake&game.size=11&", "hamilton", None),
        ("game=snake&", "run", None),
    ],
)
def test_values_caveats_and_nets_are_the_same(both, answers, fields, label, depth):
    key = entry_of(answers, read_game(f"#{fields}", CODE).name, label).key
    for link in lines_of(answers, fields, label, count=3):
        found, expected = both("advice", link=link, key=key, depth=depth, net=True)
        for answer in (found, expected):  # Links of equal strength may come in either order.
            for row in answer["net"]["rows"] if answer["net"] else ():
                row["links"] = [[abs(one[2]) for one in links] for links in row["links"]]
        assert found == roughly(expected, tolerance=0.011)


def test_the_coach_says_the_same(both, answers):
    grades = set()
    for link in lines_of(answers, "", "random", count=25):
        found, expected = both("verdict", link=link)
        assert found == roughly(expected)
        grades.add(found["verdict"] and found["verdict"]["grade"])
    assert len(grades) > 3
    for link in lines_of(answers, "", "greedy", count=1):
        for only in ([], [5, 3, 3, 90, 100_000]):
            found, expected = both("debrief", link=link, only=only)
            assert found == roughly(expected)


def test_damaged_links_are_read_alike(both):
    rng = random.Random(1)
    links = ["#s=42&m=df0P.a&p=4", "https://x/#?game=SNAKE&game.Size=6&v=1&s=7&m=VVU.8&p=2"]
    outcomes = set()
    for _ in range(400):
        link = rng.choice(links)
        place = rng.randrange(link.index("s="), len(link) + 1)
        link = link[:place] + rng.choice(["", *"09az.-_&=)é+", "%41", "&v=2"]) + link[place + 1 :]
        found, expected = both("line", link=link)
        assert found == expected, link
        outcomes.add("error" if "error" in found else len(found["problems"]))
    assert outcomes >= {"error", 0, 1}


@pytest.mark.parametrize(
    "settings",
    [
        *(f"snake&game.size={size}" for size in ("3", "1e1", "+8", "8.0", "8.5", "x", "1_0", "")),
        *(f"pacman&game.ghost_noise={noise}" for noise in ("1", ".5", "1e-7", "nan", "2")),
    ],
)
def test_settings_are_read_alike(both, settings):
    found, expected = both("line", link=f"#game={settings}&s=1")
    assert found == expected


@pytest.mark.parametrize(
    "keys",
    [
        {"net": {"name": "conv", "channels": [2, 17], "stride": [2, 1], "hidden": []}},
        {"net": {"name": "glimpse", "hidden": [5]}},
        {"algo": {"name": "neat", "recurrent": True, "add_node": 0.5, "add_link": 0.5}},
        {"observer": "grid"},
    ],
    ids=["conv", "glimpse", "neat", "sparse"],
)
def test_other_kinds_of_net_play_and_show_the_same_on_a_site(visit, keys):
    run = evo.train(**SMALL, **keys, generations=6, out="mine")
    assert watch.main(["mine", "out=site"]) == 0
    saved_agents = SavedAgents([run.path], CODE)
    answers = Answers(saved_agents.first_entries(), "#s=1", CODE, saved_agents)
    key, fields = answers.entries[0].key, "game=snake&game.size=8&"
    with hosting(Path("site")) as address:
        viewer = visit(address)
        found = viewer.page.evaluate(PLAY_OUT, [fields, list(range(20)), MOST_MOVES, {"key": key}])
        assert found == moves_in_python(run.best, range(20), MOST_MOVES)
        asked = {"link": f"#{fields}s=3", "key": key, "net": True}
        found = viewer.page.evaluate(ASK, ["advice", asked])["net"]
        expected = json.loads(json.dumps(answers.advice(Question(**asked))))["net"]
        for net in (found, expected):
            del net["rows"][0]["links"]
        assert found == roughly(expected, tolerance=0.011)
        viewer.page.get_by_text("What the net sees").click()
        expect(viewer.page.locator("#net-graph circle").first).to_be_attached()
        maps = sum(channels for channels, *_ in expected["mapShapes"])
        expect(viewer.page.locator("#net-maps canvas")).to_have_count(maps)
        expect(viewer.page.locator("#net-graph .wire")).to_have_count(len(expected["wiring"]))


@pytest.mark.parametrize(
    ("game", "observer"),
    [("snake", "timing"), ("2048", "patterns"), ("2048", "corners"), ("pacman", "long_lookahead")],
)
def test_observers_that_no_shipped_agent_has_play_the_same_on_a_site(visit, game, observer):
    few = {"val.episodes": 2, "test.episodes": 0}
    run = evo.train(game=game, observer=observer, pop=16, generations=3, out="mine", **few)
    assert watch.main(["mine", "out=site"]) == 0
    entry = SavedAgents([run.path], CODE).first_entries()[0]
    agent = {"key": entry.key, "depth": entry.json["depth"]}
    seeds, fields = list(range(5)), game_fields(run.best.player.game)
    with hosting(Path("site")) as address:
        found = visit(address).page.evaluate(PLAY_OUT, [fields, seeds, MOST_MOVES, agent])
    assert found == moves_in_python(run.best, seeds, MOST_MOVES)
