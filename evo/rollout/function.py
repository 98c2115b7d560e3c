"""Calls a plain function for each genome, where a game would be played."""

from evo.algorithms.recipes.recipe import Genomes
from evo.backends.task import TaskError, WorkerContext
from evo.policies.base import Player
from evo.policies.function import FunctionPlayer
from evo.rollout.faults import PlayError
from evo.rollout.rollout import EpisodeFitness, Rollout
from evo.rollout.trial import try_out
from games.core.contract import Array


class FunctionRollout(Rollout):
    """The rollout of a function."""

    def prepare(self, context: WorkerContext) -> str:
        """Do nothing, for a call may be costly."""
        return ""

    def _play_safely(
        self, player: Player, genomes: Genomes, seeds: Array, context: WorkerContext
    ) -> Array:
        assert isinstance(player, FunctionPlayer)
        try:
            return super()._play_safely(player, genomes, seeds, context)
        except PlayError as error:
            # A call for a whole generation cannot say which genome has made it raise.
            genome = None if player.is_batched and error.frames else error.genome
            problem = error.problem.replace("An episode ended with", "The function has returned")
            seed = error.seed if player.is_noisy else None
            raise PlayError(problem, error.frames, genome, seed) from None

    def _fill(
        self, player: Player, cores: int, genomes: Genomes, seeds: Array, measures: Array
    ) -> None:
        assert isinstance(player, FunctionPlayer)
        rows = genomes[:]
        for place in [slice(None)] if player.is_batched else range(len(rows)):
            for column, seed in enumerate(seeds.tolist()):
                if self._stopped.is_set():
                    raise TaskError("The run has ended.")
                measures[place, column] = player.measure(rows[place], seed)


def new_rollout(player: Player, scorer: EpisodeFitness | None, tries_out: bool) -> Rollout:
    """Return the task for a player. If it `tries_out`, a user's kernels are first compiled."""
    if isinstance(player, FunctionPlayer):
        return FunctionRollout(player, scorer)
    if tries_out:
        try_out(player)
    return Rollout(player, scorer)
