"""Reads evaluation folders, and works out the settings of those that played a run's champion."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from evo.config.players import PLAYER_SECTIONS
from evo.config.tree import Tree, flatten
from evo.plugins.named import FROM, holds_hash
from evo.store.files import damage_reported, read_json
from evo.store.run_folder import RunFolder
from evo.store.saved_run import EVALUATION_KIND

_MEASURED = ("observer.mean", "observer.std")
"""Each champion may have its own."""


class Evaluated(NamedTuple):
    """A saved evaluation."""

    path: Path
    result: Tree
    settings: dict[str, Any]
    """All that decides the result, as dotted keys."""
    run_settings: dict[str, Any]
    """Those of the run that its genome is from. Only a sweep of evaluations keeps them."""
    run_seed: int | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return the evaluation in a folder, or raise InputError."""
        path = RunFolder(folder).summary
        summary = read_json(path, EVALUATION_KIND)
        with damage_reported(path):
            run = summary.get("run", {"settings": {}, "seed": None})
            settings = flatten(summary["config"])
            return cls(folder, summary["test"], settings, dict(run["settings"]), run["seed"])


def champion_settings(evaluations: Sequence[Evaluated]) -> list[dict[str, Any]]:
    """Return, for each evaluation, the settings of its run under those that it was played with.

    Where the runs differ in a setting that was replaced, their own value is kept as `train.KEY`.
    """
    pairs = [(one.run_settings, _played_with(one)) for one in evaluations]
    replaced = {
        key
        for trained, played in pairs
        for key in played
        if key in trained and played[key] != trained[key] and not key.startswith("test.")
    }
    kept = [key for key in replaced if len({repr(trained.get(key)) for trained, _ in pairs}) > 1]
    return [
        {key: value for key, value in trained.items() if not key.startswith("test.")}
        | {f"train.{key}": trained.get(f"train.{key}", trained.get(key)) for key in sorted(kept)}
        | played
        for trained, played in pairs
    ]


def _played_with(evaluation: Evaluated) -> dict[str, Any]:
    """Return an evaluation's settings, by names that mean the same in a run."""
    played = {}
    for key, value in evaluation.settings.items():
        is_incidental = key in _MEASURED or holds_hash(key) or key.endswith(f".{FROM}")
        if key in ("episodes", "seed"):
            played[f"test.{key}"] = value
        elif key.partition(".")[0] in (*PLAYER_SECTIONS, "opponent") and not is_incidental:
            played[key] = value
    return played
