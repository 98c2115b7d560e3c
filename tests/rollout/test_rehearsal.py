import numpy as np

import games
from evo.backends.task import WorkerContext
from evo.nets import FeedForward
from evo.policies.kinds import net_player
from evo.rollout.batches import Episodes
from evo.rollout.rollout import Rollout
from tests.support import toys


def test_preparing_compiles_the_kernels_of_a_partly_compiled_game():
    class Partly(toys.Stones):
        @games.kernel
        def step(state, tables, action):
            return toys.step(state, tables, action)

        def measure(self, state, tables, out):
            out[:2] = state.score, state.steps

    observer = toys.Next(game=Partly())
    net = FeedForward(inputs=len(observer.features), outputs=len(observer.outputs), hidden=(3,))
    player = net_player(observer, net)
    task = Rollout(player)
    assert task.prepare(WorkerContext(100)) == ""
    prepared = list(Partly.step.dispatcher(for_python=True).signatures)
    work = Episodes(np.ones((1, player.genes)), np.arange(2))
    task.run(work.numbers, WorkerContext(timeout=100, shared=work))
    task.close()
    assert len(prepared) == 1
    assert Partly.step.dispatcher(for_python=True).signatures == prepared
