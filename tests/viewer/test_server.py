"""The server and the command, without a browser."""

import http.client
import json
import signal
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from evo import watch
from evo.plugins.allowed import AllowedCode
from evo.store.shipped import CHAMPIONS
from evo.viewer import lines, saved_agents
from evo.viewer.lines import shown_games
from evo.viewer.server import listen
from games.core.links import write_link
from games.core.registry import agents_of
from games.pacman import PacMan
from tests.support.pacman_positions import SMALL_MAZE
from tests.support.runs import start


def request(server, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(server).netloc)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def ask(server, question, **fields):
    return json.loads(request(server, "POST", f"/api/{question}", json.dumps(fields))[1])


def agent(server, game, label):
    agents = ask(server, "catalogue")["agents"]
    return next(a["key"] for a in agents if (a["game"], a["label"]) == (game, label))


def test_every_game_agent_and_champion_is_offered(server):
    offered = {(a["game"], a["label"]) for a in ask(server, "catalogue")["agents"]}
    for name, kind in shown_games(AllowedCode()).items():
        for hand_made in agents_of(kind()).values():
            label = f"{name}_{hand_made.name}" if hand_made.learns_map else hand_made.label()
            assert (name, label) in offered
    assert {path.stem for path in CHAMPIONS.glob("*.npz")} <= {label for _, label in offered}
    assert ("2048", "foresight (cheats)") in offered


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "example.org"}, 403),
        ({"Host": "localhost.example.org", "Origin": "http://localhost.example.org"}, 403),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(server, headers, status):
    assert request(server, "GET", "/", **headers)[0] == status
    assert request(server, "POST", "/api/catalogue", **headers)[0] == status


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/best.npz", "/%00"])
def test_only_its_own_files_are_served(server, path):
    assert request(server, "GET", path)[0] == 404


@pytest.mark.parametrize(
    ("question", "fields", "message"),
    [
        ("line", {}, "has no seed"),
        ("line", {"link": "#game=chequers&s=1"}, "game=chequers is not known"),
        ("line", {"link": "#game=snake&game.size=99&s=1"}, "at most 64"),
        ("line", {"link": "#game=snake&game.name=pacman&game.maze=x&s=1"}, "not a setting"),
        ("line", {"link": "#game=PacMan&game.maze=maze.txt&s=1"}, "cannot name a file"),
        ("line", {"link": write_link(1, [0] * 250_001)}, "takes up to 250,000"),
        ("line", {"link": "x" * 5_000_000}, "up to 4,194,304 bytes"),
        ("line", {"lnk": "#s=1"}, "Did you mean link?"),
        ("position", {"link": "#s=7&m=BYKr.c"}, "is illegal"),
        ("advice", {"link": "#s=1", "key": "999"}, "no longer has this agent"),
        ("advice", {"link": "#s=1"}, "does not play 2048"),
        ("advice", {"link": "#s=1", "key": "2048_lines", "depth": "11"}, "past the viewer's limit"),
        ("advice", {"link": "#game=snake&s=1", "generation": 99}, "no champion from"),
        ("play", {"link": "#s=1", "count": 10**6}, "at most 10000"),
        ("verdict", {"link": "#game=snake&s=1"}, "no coach"),
        ("run", {"key": "2048_lines"}, "not a run"),
    ],
    ids=range(16),
)
def test_a_bad_request_gets_a_clear_message(server, question, fields, message):
    if fields.get("key") == "2048_lines":
        fields = fields | {"key": agent(server, "2048", "2048_lines")}
    assert message in ask(server, question, **fields)["error"]


def test_any_text_can_be_quoted_back(server):
    assert "version \ud800" in ask(server, "line", link="#game=snake&s=1&v=\ud800")["problems"][0]


def test_a_body_that_is_no_object(server):
    for body in ("[", "[]", b"\xff"):
        assert request(server, "POST", "/api/line", body)[0] == 400


def test_a_link_carries_its_maze_and_settings():
    game = PacMan(maze=SMALL_MAZE, ghost_noise=0.125)
    line = lines.read_line(f"http://localhost/#{lines.game_fields(game)}s=3&m=Aw.1", AllowedCode())
    assert (line.game, line.link) == (game, (3, [3], 1, []))
    assert lines.read_line("#s=1&v=2&game.x=1", AllowedCode()).link.problems == []
    assert "version 2" in lines.read_line("#game=snake&v=2&s=1", AllowedCode()).link.problems[0]


def test_an_agent_with_its_own_rng_plays_the_same_in_any_pieces(server):
    asked = {"key": agent(server, "pacman", "random")}

    def play(moves, count):
        link = f"#game=pacman&{write_link(9, moves)[1:]}"
        return moves + [
            s["move"] for s in ask(server, "play", link=link, count=count, **asked)["steps"]
        ]

    pieces, whole = [], []
    while len(pieces) < 30:
        pieces = play(pieces, 1 + len(pieces) % 3)
    while len(whole) < 30:
        whole = play(whole, 30)
    assert pieces[:30] == whole[:30] and len(set(whole)) > 1


def test_a_taken_port_gets_a_clear_message(capsys):
    with listen(0) as taken:
        assert watch.main([f"port={taken.getsockname()[1]}"]) == 2
    assert "already in use. Give another" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("#s=nine", "seed s=nine"),
        ("http://localhost/", "has no seed"),
        ("#s=1 seed=2", "holds its game and its seed"),
        ("nowhere", "does not exist"),
        ("RUN #s=1", "plays snake, not 2048"),
        ("game=chequers", "game=chequers is not known"),
        ("game=pacman agent=learning", "needs training"),
        ("game=2048 agent=expectimax agent.depth=12", "past the viewer's limit"),
        ("agent=astar", "Name the agent's game too"),
        ("port=70000", "at most 65535"),
    ],
)
def test_mistakes(small_run, words, message, capsys, monkeypatch):
    monkeypatch.setattr(saved_agents, "GRACE_SECONDS", 0)
    assert watch.main(["port=0", *words.replace("RUN", str(small_run.path)).split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "opening", "first"),
    [
        (["https://example.org/#s=42&m=df0P.a&p=4"], "#s=42&m=df0P.a&p=4", "2048_best"),
        (["game=pacman", "game.maze=small.txt", "agent=rule", "seed=3"], "small.txt%0A", "rule"),
    ],
)
def test_the_command_serves_until_it_is_stopped(words, opening, first):
    Path("small.txt").write_text(SMALL_MAZE.partition("\n")[2])
    process = start("-m", "evo.watch", "port=0", "open=false", *words)
    try:
        address = process.stdout.readline().split()[4]
        catalogue = ask(address, "catalogue")
    finally:
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert address.startswith("http://127.0.0.1:")
    assert opening in catalogue["start"] and catalogue["agents"][0]["label"] == first
    assert (process.returncode, errors) == (130, "Stopped.\n")
