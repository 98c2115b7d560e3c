"""What is played after a run's last generation: its closing validation, and its test."""

import numpy as np

from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Champion, Checkpoint
from evo.store.reported import reported_champions
from evo.store.run_folder import RunFolder
from evo.training.evaluation import Evaluation, evaluate_policy
from evo.training.front import choose_front
from evo.training.listeners.base import EarlierChampion, Outcome
from evo.training.listeners.summary import champion_policy
from evo.training.loop import conclude
from evo.training.validation import Validating, validation_venue
from games.drawing import Frame


def outcome_of(config: Config, now: Checkpoint, arena: Arena, stopped_by: str) -> Outcome:
    """Choose the champion of a run that has ended, or its whole front, and test that."""
    if config.objectives:
        final, members = choose_front(config, now, arena)
    else:
        final, members = conclude(config, now, arena), []
    champion = final.champion
    assert champion is not None  # Generation 0 is always validated.
    records = [member.record for member in members] or [champion]
    tests = _tests(config, records, arena) if config.test.episodes else {}
    members = [member._replace(test=tests.get(member.record)) for member in members]
    ends = _ends(config, now, arena)
    return Outcome(final, champion, tests.get(champion), arena.backend, stopped_by, members, ends)


def better_champion(
    config: Config, final: Checkpoint, arena: Arena, folder: RunFolder
) -> EarlierChampion | None:
    """Return the best champion that the run has reported before, if it beats the present one.

    They are validated again, side by side: in self-play the opponents have changed since.
    """
    assert final.champion is not None
    earlier = [
        one
        for one in reported_champions(folder)
        if one.genome.shape == final.champion.genome.shape
        and not np.array_equal(one.genome, final.champion.genome)
    ]
    if not earlier:
        return None
    genomes = np.array([final.champion.genome, *(one.genome for one in earlier)])
    venue, hall = validation_venue(config, arena), final.populations[0].hall
    _, verdicts = Validating(config, genomes, final.generations - 1, venue, hall).verdicts()
    present, *rivals = (verdict.best for verdict in verdicts[-len(genomes) :])
    best, saved = max(zip(rivals, earlier, strict=True), key=lambda pair: pair[0].value)
    if best.value <= present.value:
        return None
    file = saved.path.relative_to(folder.path).as_posix()
    return EarlierChampion(file, saved.generation, best.score, best.value, present.value)


def _tests(config: Config, records: list[Champion], arena: Arena) -> dict[Champion, Evaluation]:
    policies = {record: champion_policy(config, record).under_test_rules() for record in records}
    player = policies[records[0]].player
    if player is not config.player:
        arena = Arena(arena.backend, player)
    episodes = config.test.episodes
    return {record: evaluate_policy(one, arena, episodes) for record, one in policies.items()}


def _ends(config: Config, now: Checkpoint, arena: Arena) -> Frame | None:
    """Play the last generation again, since no checkpoint keeps its stats, and draw its ends."""
    game = config.player.game
    if game.draw_ends is None or config.lineup.has_hall:
        return None
    seeds = config.training_seeds(now.generations - 1, config.run.episodes)
    stats = StatTable(game.stats, arena.play(now.genomes, seeds))
    return game.draw_ends(stats, config.player.tables)
