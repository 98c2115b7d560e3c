"""The loop for a player with plain Python in it. It plays one episode at a time."""

import threading

from evo.algorithms.recipes.recipe import Genomes
from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch
from evo.rollout.gathering import gathers
from evo.rollout.python_duel import Duellists
from evo.rollout.python_step import Match, Thinker
from games.core.contract import Record


def play_in_python(
    player: Player,
    genomes: Genomes,
    batch: Batch,
    policy_state: PolicyState,
    state: Record,
    stopped: threading.Event,
) -> None:
    """Play a batch on the given states. Raise InterruptedError once `stopped` is set."""
    match = Match(player.game, batch.tables, state)
    is_duel = player.game.is_for_two
    thinker = Duellists(player, policy_state) if is_duel else Thinker(player, policy_state)
    remembers, has_sums = is_duel or player.remembers, gathers(player)
    for index, measures in enumerate(batch.measures):
        thinker.load(genomes[index])
        for seed, out in zip(batch.seeds.tolist(), measures, strict=True):
            match.begin(seed)
            thinker.start(seed)
            match.side = thinker.side
            sums = out[player.game.measures :]
            sums[:] = 0
            goes_on = True
            while goes_on:
                if stopped.is_set():
                    raise InterruptedError("The run has ended.")
                thinker.think(match)
                if has_sums:
                    thinker.gather(match, sums)
                action = thinker.choose()
                if remembers:
                    thinker.remember(action)
                goes_on = match.advance(action)
            match.measure(out[: player.game.measures])
