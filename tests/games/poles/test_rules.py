"""Pole balancing, against the equations as scipy integrates them."""

import itertools
import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import evo
from games.core.random_agent import RandomAgent
from games.core.replay import opening
from games.jit.kernel import is_trusted
from games.poles import Poles
from games.poles.game import damping
from tests.support.runs import outcome

POLES = [(0.1, 0.5), (0.01, 0.05)]


def rates(time, motion, force, count):
    pushes, masses, parts = [], [], []
    for (m, half), angle, spin in zip(POLES[:count], motion[2::2], motion[3::2], strict=False):
        pull = 0.000002 * spin / (m * half) - 9.8 * math.sin(angle)
        pushes.append(m * half * spin**2 * math.sin(angle) + 0.75 * m * math.cos(angle) * pull)
        masses.append(m * (1 - 0.75 * math.cos(angle) ** 2))
        parts.append((half, angle, spin, pull))
    acceleration = (force + sum(pushes)) / (1 + sum(masses))
    found = [motion[1], acceleration]
    for half, angle, spin, pull in parts:
        found += [spin, -3 / (4 * half) * (acceleration * math.cos(angle) + pull)]
    return found + [0] * (6 - len(found))


def stats_of(game, state, tables):
    out = np.zeros(len(game.stats))
    game.measure(state, tables, out)
    return dict(zip(game.stats, out, strict=True))


@pytest.mark.parametrize("count", [1, 2])
def test_each_step_follows_the_equations_until_a_limit_is_passed(count):
    game, rng = Poles(poles=count, start="grid"), np.random.default_rng(0)
    tables = game.tables()
    for seed in rng.integers(2**32, size=20).tolist():
        state, alive = opening(game, tables, seed), True
        while alive:
            before, action = state.motion.copy(), rng.normal(0, 0.5, 1)
            given = (10 * math.tanh(action[0]), count)
            exact = solve_ivp(rates, (0, 0.02), before, args=given, rtol=1e-10, atol=1e-12).y[:, -1]
            alive = game.step(state, tables, action)
            assert state.motion == pytest.approx(exact, abs=1e-4)
            leans = np.degrees(np.abs(state.motion[2::2])).max()
            assert alive == (abs(state.motion[0]) <= 2.4 and leans <= (12, 36)[count - 1])
        stats = stats_of(game, state, tables)
        assert (stats["score"], stats["fell"]) == (stats["steps"] - 1, 1)


def test_the_starts_are_the_papers():
    assert opening(Poles(), Poles().tables(), 7).motion.tolist() == [0, 0, 0.07, 0, 0, 0]
    game = Poles(start="grid")
    found = sorted(opening(game, game.tables(), 2**32 - 1 - n).motion.tolist() for n in range(625))
    reaches = (2.16, 1.35, math.radians(3.6), math.radians(8.6))
    ranges = [np.interp([0.05, 0.25, 0.5, 0.75, 0.95], [0, 1], [-one, one]) for one in reaches]
    assert np.array(found) == pytest.approx(np.array(list(itertools.product(*ranges, [0], [0]))))


def test_damping_counts_the_last_hundred_steps():
    game = Poles(poles=1)
    tables = game.tables()
    state, swings = opening(game, tables, 0), []
    for _ in range(250):
        assert game.step(state, tables, np.array([state.motion[:4] @ [0.1, 0.2, 3, 0.6]]))
        swings.append(np.abs(state.motion[:4]).sum())
    stats = stats_of(game, state, tables)
    assert damping(stats) == pytest.approx(0.025 + 0.9 * 0.75 / sum(swings[-100:]))
    assert damping(stats | {"score": 100}) == pytest.approx(0.01)


def test_a_force_that_is_no_number_ends_the_episode():
    game = Poles()
    state = opening(game, game.tables(), 0)
    assert not game.step(state, game.tables(), np.array([np.nan]))
    assert np.isfinite(list(stats_of(game, state, game.tables()).values())).all()


@pytest.mark.parametrize(
    ("observer", "count", "expected"),
    [("full", 2, [0, 1, 2, 3, 4, 5]), ("full", 1, [0, 1, 2, 3]), ("positions", 2, [0, 2, 4])],
)
def test_the_observers_scale_their_inputs(observer, count, expected):
    game = Poles(poles=count)
    sight = next(kind for kind in game.observers if kind.name == observer)(game=game)
    state, rows = opening(game, game.tables(), 0), np.zeros((1, len(sight.features)), np.float32)
    state.motion = np.arange(6) * np.array([4.8, 2, 0.52, 2, 0.52, 2])
    sight.observe(state, game.tables(), sight.new_memory(), rows)
    assert rows[0] == pytest.approx(expected)


def test_one_pole_is_learned_and_tested_on_every_start():
    keys = {"game": {"name": "poles", "poles": 1}}
    run = evo.train(**keys)
    assert run.summary["stopped_by"] == "solve"
    assert (run.summary["test"]["episodes"], run.summary["test"]["rules"]["start"]) == (625, "grid")
    assert outcome(evo.train(**keys, workers=1)) == outcome(run)


def test_the_random_agent_is_compiled_and_pushes_evenly():
    game = Poles()
    agent, values = RandomAgent(game=game), np.zeros(4000)
    assert is_trusted(agent.decide)
    agent.decide(None, None, None, None, agent.new_memory(), values)
    counts = np.histogram(np.tanh(values), bins=4, range=(-1, 1))[0]
    assert counts == pytest.approx(1000, abs=100)
