"""The front that a run reports: chosen on validation episodes, and measured on test episodes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from evo.algorithms.rankers.fronts import first_front, pareto_merits, thinned
from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.store.checkpoint import Champion, Checkpoint
from evo.training.evaluation import Evaluation
from evo.training.validation import Validating, validation_venue
from games.contract import Array

_CANDIDATES_PER_MEMBER = 4


class TradeOffs(NamedTuple):
    """What the history needs of one population's objectives in one generation."""

    front: Array
    """The values (any, objectives) that no other genome dominates."""
    worst: Array
    """The lowest value of each objective."""

    @classmethod
    def of(cls, values: Array) -> "TradeOffs":
        """Sum up a generation's values (pop, objectives)."""
        return cls(values[first_front(values)], values.min(axis=0))


class Member(NamedTuple):
    """A genome on the reported front."""

    record: Champion
    """The genome, with its generation and its results on validation."""
    values: Array
    """Its mean of each objective on validation."""
    test: Evaluation | None = None


def choose_front(config: Config, now: Checkpoint, arena: Arena) -> tuple[Checkpoint, list[Member]]:
    """Validate the champion and the best survivors, and keep those that no other dominates.

    Return the run with its best member by `select` as the champion, and the members, from the best
    in the first objective to the worst. As with `loop.conclude`, this is no checkpoint to save.
    """
    assert now.champion is not None  # Generation 0 is always validated.
    candidates = _candidates(config, now.champion, now)
    venue = validation_venue(config, arena)
    stats, verdicts = Validating(config, candidates, now.generations - 1, venue).verdicts()
    records = [now.champion, *(verdict.best for verdict in verdicts[1:])]
    with np.errstate(all="ignore"):
        values = config.objectives(candidates, stats, checked=False).mean(axis=1)
    is_finite = np.isfinite(values).all(axis=1)
    if not is_finite.any():
        config.objectives(candidates, stats)  # It says which objective is at fault.

    # Of those with equal objectives only the first stays, so the best by `select` come first.
    by_select = np.argsort([-record.value for record in records], kind="stable")
    by_select = by_select[is_finite[by_select]]
    front = by_select[first_front(values[by_select])]
    best = front[0]
    front = front[thinned(values[front], config.front.size)]
    front = front[np.lexsort(-values[front].T[::-1])]

    now = dataclasses.replace(now, val_steps=now.val_steps + int(stats["steps"].sum()))
    if records[best] is not now.champion:
        history = now.history.amended([verdicts[best].cells])
        now = dataclasses.replace(now, champion=records[best], history=history)
    return now, [Member(records[index], values[index]) for index in front]


def _candidates(config: Config, champion: Champion, now: Checkpoint) -> Array:
    """Return the champion, and then the survivors of all islands that were best in training."""
    genomes = np.concatenate([one.completed(one.state["survivors"]) for one in now.populations])
    values = np.concatenate([island.state["values"] for island in now.populations])
    best_first = np.argsort(-pareto_merits(values), kind="stable")
    best = genomes[best_first[: _CANDIDATES_PER_MEMBER * config.front.size]]
    return np.vstack([champion.genome, best])
