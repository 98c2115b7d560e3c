"""Users' kernels on a GPU. Each game here is a compilation."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import evo
import games
from evo.backends.task import WorkerContext
from evo.nets import FeedForward
from evo.policies.kinds import agent_player, net_player
from evo.rollout.batches import Episodes
from evo.rollout.faults import PlayError
from evo.rollout.gpu.check import require_gpu_ready
from evo.rollout.gpu.loop import loop_source
from evo.rollout.rollout import Rollout
from experiments.gpu.same_bytes import play_on_gpu
from games import InputError, kernel
from tests.support import toys
from tests.support.gpu import environment
from tests.support.players import play
from tests.support.runs import start

pytestmark = pytest.mark.slow
SEEDS = np.arange(40)


def stones(**kernels):
    fields = [("extra", "f8"), *toys.FIELDS]  # Last, Numba would take it for the toy's own record.
    game = type("Own", (toys.Stones,), {"state_fields": fields, **kernels})(max_steps=None)
    player = net_player(toys.Next(game=game), FeedForward(inputs=3, outputs=3, hidden=(4,)))
    return player, np.float32(np.random.default_rng(0).normal(0, 1, (5, player.genes)))


@kernel
def step_with_traps(state, tables, action):
    if state.extra == 1001 and state.steps == 2:
        state.score += state.worth[state.steps + 20]
    if state.extra == 1002:
        raise ValueError("No more stones.")
    return toys.step(state, tables, action) if state.extra != 1003 else True


@kernel
def reset_with_seed(state, tables, seed):
    toys.reset(state, tables, seed)
    state.extra = seed


@kernel
def measure_with_trap(state, tables, out):
    out[0] = np.nan if state.extra == 1004 else state.score
    if state.extra != 1005:
        out[1] = state.steps


@pytest.mark.parametrize(
    ("seed", "words"),
    [
        (1001, r"(?s)state.steps \+ 20.*index 22 is out of bounds.*seed was 1001"),
        (1002, r"(?s)No more stones.*seed was 1002"),
        (1003, "still at work after 1 seconds"),
        (1004, r"(?s)score=nan.*seed was 1004"),
        (1005, r"(?s)steps=nan.*seed was 1005"),
    ],
)
@pytest.mark.xdist_group("traps")
def test_an_episode_that_fails_is_reported_as_on_the_cpu(gpu, seed, words):
    player, rows = stones(reset=reset_with_seed, step=step_with_traps, measure=measure_with_trap)
    rollout, work = Rollout(player), Episodes(rows, np.insert(SEEDS, 17, seed))
    rollout.prepare(WorkerContext(60, gpu=0))
    with pytest.raises(PlayError, match=words):
        rollout.run(work.numbers, WorkerContext(1, shared=work, gpu=0))
    np.testing.assert_array_equal(play_on_gpu(rollout, rows, SEEDS), play(player, rows, SEEDS))


@kernel
def measure_with_arrays(state, tables, out):
    table = (state.worth * 0.37).reshape(4, 4).copy()
    order = np.zeros(4, np.float32)
    for row in range(4):
        order[row] = table[row].sum() % 0.3 + math.sqrt(abs(table[row, 1])) + round(table[row, 2])
    out[0] = (order % np.float32(0.7)).max() + 1e15 * state.score % 0.1 + math.floor(order[0])
    out[1] = 2**state.steps + games.maths.exp(order[1]) + games.maths.sin(state.score)


def test_arrays_remainders_and_our_maths_give_the_same_bits_and_no_warning(gpu):
    player, rows = stones(measure=measure_with_arrays)
    rollout = Rollout(player)
    assert rollout.prepare(WorkerContext(60, gpu=0)) == ""
    assert play_on_gpu(rollout, rows, SEEDS).tobytes() == play(player, rows, SEEDS).tobytes()


@kernel
def measure_with_c_library(state, tables, out):
    out[0] = math.exp(state.score / 9) + np.tanh(np.float32(state.score / 20))
    out[1] = math.atan2(state.score, state.steps) + 1.5 ** (state.steps / 3)


def test_the_c_librarys_functions_work_and_are_named_once(gpu):
    player, rows = stones(measure=measure_with_c_library)
    rollout, work = Rollout(player), Episodes(rows, SEEDS)
    warning = rollout.prepare(WorkerContext(60, gpu=0))
    assert "use atan2, exp, pow, tanh," in warning and "games.maths.exp" in warning
    assert "other results" not in rollout.run(work.numbers, WorkerContext(60, 1, work, 0)).warning
    np.testing.assert_allclose(play_on_gpu(rollout, rows, SEEDS), play(player, rows, SEEDS), 1e-5)


@kernel
def step_with_list(state, tables, action):
    taken = [action]
    for stone in range(action):
        taken.append(stone)
    return toys.step(state, tables, len(taken) - 1)


def test_what_a_gpu_cannot_run_is_refused_by_name():
    with pytest.raises(InputError, match=r"game=own: in `step_with_list`, .* without lists"):
        require_gpu_ready(stones(step=step_with_list)[0])
    with pytest.raises(InputError, match=r"in `search`, a kernel calls itself"):
        require_gpu_ready(agent_player(toys.Search(game=toys.Stones())))


class Rules(NamedTuple):
    bonus: int
    share: np.float32


@kernel
def measure_with_rules(state, tables, out):
    out[0], out[1] = state.score * tables.share + tables.bonus, state.steps


def test_the_numbers_in_a_tuple_of_tables_are_not_compiled_in(gpu):
    entry_points = []
    for bonus in (1, -7):
        rules = Rules(bonus, np.float32(bonus / 3))
        player, rows = stones(measure=measure_with_rules, tables=lambda self, rules=rules: rules)
        on_gpu = play_on_gpu(Rollout(player), rows, SEEDS)
        np.testing.assert_array_equal(on_gpu, play(player, rows, SEEDS))
        entry_points.append(loop_source(player, None).signature.entry_point("loop"))
    assert entry_points[0] == entry_points[1]


@kernel
def measure_with_erf(state, tables, out):
    out[0], out[1] = math.erf(state.score / 9), state.steps


def test_a_function_that_our_maths_lacks_is_named():
    with pytest.raises(InputError, match="`measure_with_erf`, a kernel calls erf, which"):
        require_gpu_ready(stones(measure=measure_with_erf)[0])


def test_a_users_net_and_an_agent_that_calls_it_play_as_on_the_cpu(gpu):
    @kernel
    def forward(work, count):
        for row in range(count):
            work.scratch[0] = work.inputs[row, 0] * work.weights[0]
            work.outputs[row, 0] = work.scratch[0] + work.inputs[row, 1] * work.weights[-1]

    game = toys.Stones()
    net = type("Own", (evo.Net,), {"genes": 3, "forward": forward})(inputs=2, outputs=1)
    player = net_player(toys.Asked(game=game), net, toys.AskNet(game=game))
    rows = np.float32(np.random.default_rng(0).normal(0, 1, (9, 3)))
    np.testing.assert_array_equal(
        play_on_gpu(Rollout(player), rows, SEEDS), play(player, rows, SEEDS)
    )


def test_a_kernel_that_never_returns_is_reported_and_the_command_ends(emulated_gpu):
    source = Path(toys.__file__).read_text()
    # The trial on the CPU plays 5 steps, and must not hang too.
    hang = "    while state.steps == 5:\n        state.score += draw(state)\n    state.steps += 1\n"
    source = source.replace("    state.steps += 1\n", hang).replace(
        "import random_below", "import draw, random_below"
    )
    Path("stones.py").write_text(source)
    words = "game=stones.py:Stones device=gpu backend=local backend.timeout=1 pop=20 out=run"
    process = start("-m", "evo.run", *words.split(), **environment())
    printed = "".join(process.communicate(timeout=300))
    assert process.returncode == 1, printed
    assert "A kernel has not returned on the GPU after 1 seconds" in printed
