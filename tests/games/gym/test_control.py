"""What continuous control and pictures need of `game=gym`."""

import importlib
from pathlib import Path

import av
import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from PIL import Image
from safetensors.numpy import save_file

import evo
from evo import check, export, plot, run
from evo.rollout.episode import Episode
from evo.rollout.seeds import training_seeds
from evo.training.plan import plan_run
from games.core import conformance
from games.gym import Gym, extras
from games.gym.actions import Actions
from tests.support.runs import outcome, python

pytestmark = pytest.mark.xdist_group("control")
TINY = {"pop": 6, "episodes": 2, "val.episodes": 2, "test.episodes": 3, "val.every": 2}


class Drift(gymnasium.Env):
    """Observations far from 0, of which the last never varies."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float32)
    action_space = spaces.Box(-1, 1, (1,), np.float32)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 100}

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.normal(size=2), 0
        return self.observe(), {"x": 7}

    def observe(self):
        return np.float32([1000 + 30 * self.place[0], 0.01 * self.place[1], 5])

    def step(self, action):
        self.place, self.steps = self.place + 0.2 * action, self.steps + 1
        info = {"x": np.float32(self.steps), "bonus": 1, "word": "no"}
        return self.observe(), 1 - abs(self.place[0]), False, self.steps == 10, info

    def render(self):
        return np.full((31, 45, 3), 20 * self.steps, np.uint8)


class Screen(gymnasium.Env):
    """Writes each image into one array, as emulators do."""

    observation_space = spaces.Box(0, 255, (13, 10, 3), np.uint8)
    action_space = spaces.Discrete(3, start=1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.image, self.steps = self.np_random.integers(0, 256, (13, 10, 3), np.uint8), 0
        return self.image, {"action_mask": np.int8([0, 1, 1])}

    def step(self, action):
        self.image[:] = self.np_random.integers(0, 256, self.image.shape)
        self.steps += 1
        mask = np.roll(np.int8([0, 1, 1]), self.steps)
        return self.image, action**self.steps, self.steps == 8, False, {"action_mask": mask}


gymnasium.register("Drift-v0", Drift)
gymnasium.register("Screen-v0", Screen)
DRIFT = TINY | {"game": "gym", "game.id": "Drift-v0"}
RUNNING = DRIFT | {"observer.scale": "running"}
SCREEN = TINY | {"game": "gym", "game.id": "Screen-v0", "net": "conv"}
STACKED = {"observer.frames": 3, "observer.grey": True, "observer.shrink": 2}


def scores_by_act(policy, name, seeds):
    environment, scores = gymnasium.make(name, disable_env_checker=True), []
    for seed in seeds:
        (observation, info), score, ends = environment.reset(seed=int(seed)), 0, []
        policy.reset()
        while not any(ends):
            action = policy.act(observation, info.get("action_mask"))
            observation, reward, *ends, info = environment.step(action)
            score += reward
        scores.append(score)
    return scores


def test_the_running_scale_is_that_of_all_training_steps_so_far():
    trained = []
    for generation in evo.iterate(**RUNNING, algo="ars", generations=5, workers=1):
        mean, deviation, steps = np.split(generation.statistics, [3, 6])
        assert steps == len(trained) == 120 * generation.index
        if trained:
            assert mean == pytest.approx(np.mean(trained, axis=0, dtype=float), rel=1e-5, abs=1e-8)
            assert deviation == pytest.approx(np.std(trained, 0, float), rel=1e-4, abs=1e-7)
        policies = [
            evo.Policy(generation.best.player, one, {}, generation.statistics)
            for one in generation.genomes
        ]
        trained += replayed(policies, training_seeds(0, generation.index, 2, bits=31))
    best = generation.run.best
    assert best.statistics[-1] == 120 * best.meta["generation"]  # The scale that it played with
    assert evo.evaluate(best, split="val", episodes=2).score == best.meta["val"]["score"]


def replayed(policies, seeds):
    """Return what some policies see."""
    seen = []
    for policy in policies:
        for seed in seeds:
            environment = Drift()
            observation, _ = environment.reset(seed=int(seed))
            for _ in range(10):
                seen.append(observation)
                observation, *_ = environment.step(policy.act(observation))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"algo": "ars", "net": "recurrent"},
        {"algo": "neat"},
        {"algo": "map_elites"},
        {"algo": "nsga2", "objectives": "[score,x_sum]", "game.info": "[x]"},
    ],
    ids=str,
)
def test_a_running_scale_resumes_and_goes_with_the_genome(keys):
    whole = evo.train(**RUNNING, **keys, generations=5, workers=1)
    evo.train(**RUNNING, **keys, generations=2, out="run")
    assert outcome(evo.train(resume="run", generations=5)) == outcome(whole)
    policy = evo.load("run", member=0 if keys["algo"] in ("map_elites", "nsga2") else None)
    result = evo.evaluate(policy, episodes=3)
    assert scores_by_act(policy, "Drift-v0", result.seeds) == pytest.approx(result.stats["score"])
    again = next(evo.iterate(**TINY, init=policy))
    assert (again.genomes[0] == policy.genome).all()
    assert (again.statistics == policy.statistics).all()


def test_an_elite_has_the_scale_of_all_training_steps():
    run = evo.train(**RUNNING, algo="map_elites", generations=3)
    assert evo.load(run.path, member=0).statistics[-1] == run.summary["totals"]["steps"]


@pytest.mark.parametrize("init_population", [False, True])
def test_a_resume_may_name_its_init_again(init_population):
    first = evo.train(**RUNNING, generations=2)
    keys = {"init": str(first.path), "init_population": init_population}
    whole = evo.train(**RUNNING, **keys, generations=3)
    evo.train(**RUNNING, **keys, generations=2, out="run")
    assert outcome(evo.train(resume="run", **keys, generations=3)) == outcome(whole)


def test_exports_apply_the_scale(monkeypatch):
    policy = evo.train(**RUNNING, generations=3, out="run").best
    for suffix in ("onnx", "py", "safetensors", "json"):
        assert export.main(["run", f"out=scaled.{suffix}"]) == 0
    raw = np.float32([[1010, 0.02, 5], [950, -0.01, 5]])
    mean, deviation = policy.statistics[:-1].reshape(2, 3)
    standardised = (raw - mean) / np.where(deviation > 0, deviation, 1)
    with evo.Problem(game="gym", **{"game.id": "Drift-v0"}) as plain:
        expected = plain.policy(policy.genome).forward(standardised)
    monkeypatch.syspath_prepend(Path.cwd())
    found = [
        policy.forward(raw),
        importlib.import_module("scaled").forward(raw),
        onnxruntime.InferenceSession("scaled.onnx").run(None, {"inputs": raw})[0],
        *(evo.load(f"scaled.{suffix}").forward(raw) for suffix in ("safetensors", "json")),
    ]
    assert np.array(found) == pytest.approx(np.array([expected] * 5), abs=1e-4)


@pytest.mark.slow
def test_a_running_scale_and_seeds_give_the_same_bytes_on_ray():
    keys = TINY | {"game": "gym", "game.id": "Pendulum-v1", "observer.scale": "running"}
    keys |= {"algo": "ars", "net.hidden": [450, 450], "generations": 3}
    python("-c", f"import evo; evo.train(**{keys}, backend='ray', workers=2, out='on ray')")
    assert outcome("on ray") == outcome(evo.train(**keys))


def test_info_entries_are_stats_as_their_last_value_and_their_sum():
    keys = DRIFT | {"game.info": "[x,bonus]", "fitness": "score - bonus_sum", "generations": 1}
    done = evo.train(**keys)
    row = done.history.iloc[0]
    assert (row.x_mean, row.x_sum_mean, row.bonus_mean, row.bonus_sum_mean) == (10, 55, 1, 10)
    assert row.fitness_mean == pytest.approx(row.score_mean - 10)
    assert evo.evaluate(done, episodes=1).stats["x_sum"] == [55]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"game.info": "[bonsu]"}, "Did you mean bonus"),
        ({"game.info": "[word]"}, "one finite number"),
        ({"game.info": "[steps]"}, "taken by another stat"),
        ({"game.info": "[x,x]"}, "taken by another stat"),
        ({"game.info": "[a.b]"}, "cannot name a stat"),
        ({"observer.scale": "running", "islands": 2}, "in its own way"),
        (SCREEN | {"observer.shrink": 11}, "leaves nothing"),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises((evo.InputError, evo.PlayError), match=words):
        evo.train(**DRIFT | keys, generations=1)


def test_an_image_is_greyed_shrunk_and_stacked():
    player = plan_run(SCREEN | STACKED).config.player
    assert plan_run(SCREEN).config.player.net.shape == (3, 13, 10)
    episode, frames = Episode(player, np.zeros(player.genes, np.float32), seed=4), []
    while episode.alive:
        grey = episode.state.observation @ [0.299, 0.587, 0.114] / 255
        frames.append(grey[:12].reshape(6, 2, 5, 2).mean(axis=(1, 3)))
        expected = ([frames[0]] * 2 + frames)[-3:]
        assert episode.inputs().reshape(3, 6, 5) == pytest.approx(np.array(expected), abs=1e-6)
        episode.step(episode.choice())


@pytest.mark.parametrize("keys", [STACKED, {"net": "recurrent", "observer": "image"}], ids=str)
def test_act_plays_as_the_engine_does_with_masks_frames_and_memory(keys):
    player = plan_run(SCREEN | keys).config.player
    different_scores = []
    for genome in np.random.default_rng(0).standard_normal((8, player.genes), np.float32):
        policy = evo.Policy(player, genome)
        result = evo.evaluate(policy, episodes=6, workers=1)
        assert scores_by_act(policy, "Screen-v0", result.seeds) == result.stats["score"].tolist()
        different_scores.append(len(set(result.stats["score"])))
    assert max(different_scores) > 1, "No net looks at the images."


def test_an_environment_whose_copy_starts_anew_passes_the_check():
    class Anew(Drift, gymnasium.utils.EzPickle):
        def __init__(self):
            gymnasium.utils.EzPickle.__init__(self)

    class Game(Gym):
        def make(self):
            return Anew()

    assert Gym().copies_states and not Game().copies_states
    conformance.check_game(Game)


@pytest.mark.parametrize("shape", [(), (3,), (2, 2)])
def test_the_quick_way_for_bounds_of_one_gives_the_same_actions(shape):
    actions = Actions(spaces.Box(-1, 1, shape, np.float32))
    for outputs in np.random.default_rng(0).normal(size=(50, len(actions.names))):
        quick, general = actions.decode(outputs), actions._scaled(outputs)
        assert actions.decode != actions._scaled
        assert (quick.shape, quick.tobytes()) == (general.shape, general.tobytes())


def test_the_image_observer_passes_the_check():
    conformance.check_observer(plan_run(SCREEN | STACKED).config.player.observer)
    assert check.main(["game=gym", "game.id=CartPole-v1"]) == 0


def test_an_environment_is_filmed_in_its_own_time_also_for_the_report():
    evo.train(**DRIFT, generations=1, out="run")
    assert export.main(["run", "out=walk.gif"]) == export.main(["run", "out=walk.mp4"]) == 0
    gif = Image.open("walk.gif")
    assert (gif.n_frames, gif.size, gif.info["duration"]) == (6, (45, 31), 20)
    with av.open("walk.mp4") as video:
        assert video.streams.video[0].average_rate == 50
        greys = [frame.to_ndarray(format="rgb24").mean() for frame in video.decode(video=0)]
    assert greys == pytest.approx(range(0, 201, 40), abs=4)
    assert plot.main(["run"]) == 0
    assert "data:image/gif" in Path("run/report.html").read_text()


def test_our_games_have_videos_and_what_cannot_render_is_refused(small_run, capsys):
    assert export.main([str(small_run.path), "out=snake.mp4", "frames=5"]) == 0
    with av.open("snake.mp4") as video:
        assert 2 <= len(list(video.decode(video=0))) <= 5
    evo.train(**SCREEN, generations=1, out="run")
    assert export.main(["run", "out=screen.mp4"]) == 2
    assert "no render mode" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("experiment", "extra"),
    [("swimmer", "mujoco"), ("hopper", "mujoco"), ("lunar_lander", "box2d")],
)
def test_a_missing_library_is_named_with_its_command(experiment, extra, monkeypatch, capsys):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert run.main([f"experiment={experiment}"]) == 2
    assert f'Run: pip install "gymnasium[{extra}]"' in capsys.readouterr().err


class OwnReset(Gym):
    id = "Screen-v0"
    info: str = "easy"

    def reset(self, state, tables, seed):
        state.environment = self.make()
        state.observation, state.info = state.environment.reset(seed=int(seed))
        state.score, state.steps = 0, 0


def test_a_subclass_with_its_own_reset_and_its_own_info_still_plays():
    assert evo.evaluate(game=OwnReset, agent="random", episodes=2).stats["steps"].tolist() == [8, 8]


def test_a_running_scale_is_refused_where_it_would_not_be_kept():
    with pytest.raises(evo.InputError, match="Problem has none"):
        evo.Problem(game="gym", observer={"scale": "running"})
    save_file({"0.weight": np.ones((1, 3), np.float32)}, "net.safetensors")
    with pytest.raises(evo.InputError, match="would change the inputs"):
        evo.train(**RUNNING, init="net.safetensors")


def test_a_film_that_fails_costs_a_report_only_that_film(monkeypatch):
    evo.train(**DRIFT, generations=1, out="run")
    monkeypatch.setattr(Drift, "render", lambda self: 1 / 0)
    assert plot.main(["run"]) == 0
    assert "could not render: ZeroDivisionError" in Path("run/report.html").read_text()


def test_an_elite_plays_with_the_scale_of_its_whole_run():
    keys = {"game": "gym", "game.max_steps": 20, "observer.scale": "running", "algo": "map_elites"}
    keys |= {"algo.axes": "[steps]", "pop": 6, "episodes": 1, "val.episodes": 1, "test.episodes": 0}
    *_, last = evo.iterate(**keys, generations=2, out="run")
    steps_seen = evo.load("run", member=0).statistics[-1]
    assert steps_seen == last.row["steps"] > last.statistics[-1]
