import random

import pytest

from games import Agent, ConformanceError, check_game, kernel
from games.core.conformance import check_agent, check_observer
from games.core.registry import all_games
from tests.support.toys import Next, PlainNext, PlainStones, Stones


@pytest.mark.parametrize("kind", [*all_games().values(), Stones, PlainStones])
def test_games_conform(kind):
    assert check_game(kind()) is None


class SharedChance(PlainStones):
    chance = random.Random(0)

    def step(self, state, tables, action):
        state.score += self.chance.random()
        return super().step(state, tables, action)


class HalfReset(PlainStones):
    def reset(self, state, tables, seed):
        score = getattr(state, "score", 0)
        super().reset(state, tables, seed)
        state.score = score


class Endless(PlainStones):
    max_steps = None

    def step(self, state, tables, action):
        return True


class NoAnswer(PlainStones):
    def step(self, state, tables, action):
        super().step(state, tables, action)


class NoMoves(PlainStones):
    def legal(self, state, tables):
        return 0


class Miscounts(PlainStones):
    def measure(self, state, tables, out):
        out[:] = state.score, 0


class WritesTables(PlainStones):
    def reset(self, state, tables, seed):
        tables.unused = 1
        super().reset(state, tables, seed)


class NoScore(PlainStones):
    stats = ("steps",)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (SharedChance, "keep all chance in the state"),
        (HalfReset, "must set the whole state"),
        (Endless, "did not end within 50 steps"),
        (NoAnswer, "True or False"),
        (NoMoves, "`legal` gave 0"),
        (Miscounts, "`steps` is 0"),
        (WritesTables, "read-only"),
        (NoScore, "score and steps"),
    ],
)
def test_broken_games_are_told_why(kind, words, monkeypatch):
    monkeypatch.setattr("games.core.conformance._MOST_STEPS", 50)
    with pytest.raises(ConformanceError, match=words):
        check_game(kind)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda state, rows: rows[0, :2].fill(0), "unset"),
        (lambda state, rows: rows[0, :3].fill(state.rng.getstate()[1][1]), "generator"),
        (lambda state, rows: state.worth.append(0), "changed the state"),
    ],
)
def test_broken_observers_are_told_why(write, words):
    class Broken(PlainNext):
        def observe(self, state, tables, memory, rows):
            write(state, rows)

    with pytest.raises(ConformanceError, match=words):
        check_observer(Broken(game=PlainStones()))


def test_a_compiled_observer_may_not_write_past_its_features():
    class Wide(Next):
        @kernel
        def observe(state, tables, memory, rows):
            rows[0, :] = 0  # That is fine.
            rows[0, 3] = 0

    with pytest.raises(ConformanceError, match="index 3 is out of bounds for axis 1 with size 3"):
        check_observer(Wide(game=Stones()))


def test_an_agent_that_reads_the_generator_must_say_so():
    class Peeks(Agent):
        def decide(self, state, tables, net, params, memory, values):
            values[:] = state.rng

    class Confesses(Peeks):
        cheats = True

    with pytest.raises(ConformanceError, match="cheats = True"):
        check_agent(Peeks(game=Stones()))
    check_agent(Confesses(game=Stones()))


def test_an_agent_must_forget_earlier_episodes():
    class Remembers(Agent):
        def decide(self, state, tables, net, params, memory, values):
            values[:] = memory.unused
            memory.unused += 1

    with pytest.raises(ConformanceError, match="start_episode"):
        check_agent(Remembers(game=Stones()))
