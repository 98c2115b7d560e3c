"""An evaluation that keeps each episode as it ends, so that a stop leaves something to report."""

import functools
from collections.abc import Callable

import numpy as np

from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.rollout.seeds import held_out_seeds
from evo.rollout.stats import StatTable
from evo.training.held_out import Evaluation, EvaluationPlan
from games.core.contract import Array

_FIRST_STAGE = 100
_FIRST_STAGE_PER_WORKER = 10
_STAGE_GROWTH = 10
_LARGEST_STAGE = 100_000  # Until a stage ends, its measures are held twice.


class StoppableEvaluation:
    """Plays a plan, and can say at any moment how the finished episodes went."""

    def __init__(self, plan: EvaluationPlan) -> None:
        asked = plan.settings
        self._plan = plan
        bits = plan.policy.player.game.seed_bits
        self._seeds = held_out_seeds(asked.split, asked.episodes, asked.seed, bits)
        self._measures = np.empty((asked.episodes, plan.policy.player.measures))
        self._is_done = np.zeros(asked.episodes, bool)

    @property
    def done(self) -> int:
        """How many episodes are finished."""
        return int(self._is_done.sum())

    def play(self, evaluator: Evaluator, cores: int, progress: Callable[[int], None]) -> None:
        """Play all the episodes. `progress` is told the number of those that end.

        Episodes come back only when their batch ends, and a batch is about a hundredth of one
        call. So they are played in stages that grow, and the first ones come back one by one.
        """
        policy = self._plan.policy
        start = 0
        stop = max(_FIRST_STAGE, _FIRST_STAGE_PER_WORKER * cores)
        while start < len(self._seeds):
            stage = slice(start, stop)
            request = Request(policy.player, policy.genome[None], self._seeds[stage])
            evaluator.submit(request, progress, functools.partial(self._keep, stage)).result()
            start = stop
            stop += min((_STAGE_GROWTH - 1) * stop, _LARGEST_STAGE)

    def result(self) -> Evaluation:
        """Return the evaluation of the finished episodes. There must be at least one."""
        policy, asked = self._plan.policy, self._plan.settings
        done = slice(None) if self._is_done.all() else self._is_done  # A slice makes no copy.
        stats = StatTable(policy.player.game.stats, self._measures[done])
        result = Evaluation(policy, asked.split, asked.seed, self._seeds[done], dict(stats))
        result.warn_if_cut_off()
        return result

    def _keep(self, stage: slice, batch: range, measures: Array) -> None:
        self._measures[stage][batch.start : batch.stop] = measures
        self._is_done[stage][batch.start : batch.stop] = True
