"""What is played after a run's last generation: its closing validation, and its test."""

from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Champion, Checkpoint
from evo.training.evaluation import Evaluation, evaluate_policy
from evo.training.front import choose_front
from evo.training.listeners.base import Outcome
from evo.training.listeners.summary import champion_policy
from evo.training.loop import conclude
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
