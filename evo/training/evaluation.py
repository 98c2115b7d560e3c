"""Plays one agent on held-out episodes."""

import dataclasses
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from evo.analysis.intervals import Estimate, mean_estimate, share_estimate
from evo.config import parts
from evo.config.compose import admit_from_files, compose
from evo.config.schema import MAX_WORKERS, refuse_unknown
from evo.config.tree import Tree, as_path, from_user
from evo.play.backend import Backend
from evo.play.launch import BACKENDS, BackendSettings
from evo.play.seeds import MAX_EPISODES, held_out_seeds
from evo.store.policy import Policy, load
from games.contract import Array, Game
from games.errors import InputError, look_up
from games.registry import agents_of
from games.settings import Configurable, setting

if TYPE_CHECKING:
    import pandas as pd


class EvaluationSettings(Configurable):
    """The plain keys of `conf/eval.yaml`."""

    episodes: int = setting(low=1, high=MAX_EPISODES)
    split: Literal["test", "val"]
    seed: int = setting(low=0, high=2**64 - 1)
    workers: int | Literal["auto"] = setting(low=1, high=MAX_WORKERS)
    out: str | None


@dataclasses.dataclass(frozen=True)
class EvaluationPlan:
    """An evaluation that is checked and ready to start."""

    policy: Policy
    settings: EvaluationSettings
    backend: BackendSettings

    @property
    def out(self) -> Path | None:
        return as_path(self.settings.out) if self.settings.out else None

    def carry_out(
        self, backend: Backend, progress: Callable[[int], None] | None = None
    ) -> "Evaluation":
        asked = self.settings
        return evaluate_policy(
            self.policy, backend, asked.episodes, asked.split, asked.seed, progress
        )


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How an agent did."""

    policy: Policy
    split: str
    seed: int
    seeds: Array
    """The seed of each episode."""
    stats: dict[str, Array]
    """Each stat in each episode."""

    def __repr__(self) -> str:
        figure = f"score {self.estimate()} over {len(self.seeds)} {self.split} episodes"
        return f"<Evaluation: {'. '.join([figure, *self.policy.player.caveats])}>"

    @property
    def score(self) -> float:
        """The mean score."""
        return self.estimate().value

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each episode: its seed, then every stat."""
        import pandas as pd

        return pd.DataFrame({"seed": self.seeds, **self.stats})

    def estimate(self, stat: str = "score") -> Estimate:
        """Return a stat's mean with its 95% interval, as (value, low, high)."""
        return mean_estimate(look_up("stat", stat, self.stats))

    def milestones(self) -> dict[str, Estimate]:
        """Return the share of episodes that reached each of the game's goals, such as a tile."""
        goals = self.policy.player.game.milestones(self.stats)
        return {name: share_estimate(reached) for name, reached in goals.items()}

    def warn_if_cut_off(self) -> None:
        """Say so if episodes met the step limit of a game that never chose one."""
        game = self.policy.player.game
        is_unchosen = game.max_steps == Game.max_steps == type(game).max_steps
        if is_unchosen and (count := (self.stats["steps"] >= (game.max_steps or 0)).sum()):
            logging.getLogger("evo").warning(
                f"{count:,} of {len(self.seeds):,} episodes had not ended after "
                f"game.max_steps={game.max_steps}, and were cut off there."
            )

    def to_tree(self) -> Tree:
        """Return the result as it is saved."""
        game, (score, low, high) = self.policy.player.game, self.estimate()
        agent = self.policy.player.agent
        traits = game.traits({name: values[None] for name, values in self.stats.items()})
        return {
            **{"score": score, "low": low, "high": high},
            **{"split": self.split, "seed": self.seed, "episodes": len(self.seeds)},
            "rules": {**parts.describe(game), "version": game.version},
            "stats": {name: float(values.mean()) for name, values in (self.stats | traits).items()},
            **({"caveats": caveats} if (caveats := self.policy.player.caveats) else {}),
            **({"cheats": True} if agent and agent.cheats else {}),
        }


def evaluate_policy(
    policy: Policy,
    backend: Backend,
    episodes: int,
    split: str = "test",
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> Evaluation:
    """Play `policy` on the first `episodes` episodes of the set `seed` of `split`."""
    seeds = held_out_seeds(split, episodes, seed)
    stats = backend.play(policy.player, policy.genome[None], seeds, progress)
    result = Evaluation(policy, split, seed, seeds, {name: stats[name][0] for name in stats})
    result.warn_if_cut_off()
    return result


def load_with(
    path: str | os.PathLike[str], overrides: Mapping[str, Any], folders: Sequence[Path] = ()
) -> Policy:
    """Read a genome, once any code that `overrides` names is there for it."""
    admit_from_files(from_user(overrides), folders)
    return load(path)


def plan_evaluation(
    policy: Policy | None, overrides: Mapping[str, Any], folders: Sequence[Path] = ()
) -> EvaluationPlan:
    """Plan to play a saved genome, or else the hand-made agent that `overrides` names."""
    given, keys = from_user(overrides), EvaluationSettings.setting_fields()
    refuse_unknown(given, [*parts.PLAYER_SECTIONS, *keys, "backend"])
    if policy and str(given.get("split", "test")).lower() == "test":
        policy = policy.under_test_rules()
    tree = compose("eval", given, parts.describe_player(policy.player) if policy else None, folders)
    settings = EvaluationSettings(**{key: tree[key] for key in keys})
    player = parts.build_player(tree)
    parts.refuse_unused(given, player)
    if policy:
        changed = ", ".join(key for key in given if key in parts.PLAYER_SECTIONS)
        parts.require_same_genome(policy.player, player, f"The change to {changed}")
        if player.net is None and player.agent and not player.agent.learns_map:
            for key in given.get("agent", {}).keys() & player.agent.constants().keys():
                raise InputError(
                    f"agent.{key} is tuned by the genome. To set it, leave out the genome's path."
                )
        policy = dataclasses.replace(policy, player=player)
    elif player.agent and player.agent.learns_map:
        words = f"game={player.game.name} agent={player.agent.name}"
        raise InputError(f"Train {words} first, and name its folder: python -m evo.run {words}")
    elif player.net is None:
        policy = Policy(player, np.zeros(player.genes, np.float32))
    else:
        names = ", ".join(agent.label() for agent in agents_of(player.game).values())
        raise InputError(f"Name a run folder, a genome file, or one of agent={names}.")
    return EvaluationPlan(policy, settings, parts.build("backend", tree, BACKENDS))
