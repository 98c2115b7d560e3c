"""The Python API. Keyword arguments are the keys of the commands."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from evo.analysis.groups import as_typed, find_results, settings_of
from evo.analysis.run_curves import draw_run
from evo.analysis.style import save_figure
from evo.config.tree import as_path, flatten
from evo.play.launch import launch
from evo.store.policy import Policy, load
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.training.evaluation import Evaluation, load_with, plan_evaluation
from evo.training.evaluation_sweep import require_out, save_out
from evo.training.jobs import Watcher, run_jobs
from evo.training.plan import plan_run
from evo.training.session import Listener, carry_out, folder_for
from evo.training.sweep import plan_sweep
from games.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


class Run:
    """A run folder. Each property reads the folder as it is now. It can stand for its path."""

    def __init__(self, path: PathLike) -> None:
        self.path = as_path(path)
        if not RunFolder(self.path).config.exists():
            raise InputError(f"{self.path} is not a run folder: it has no config.yaml.")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config."""
        return SavedRun(self.path).config

    @property
    def history(self) -> "pd.DataFrame":
        """A row for each generation."""
        return SavedRun(self.path).history

    @property
    def summary(self) -> dict[str, Any] | None:
        """The test result and the totals, or None if the run is not finished."""
        return SavedRun(self.path).summary

    @property
    def best(self) -> Policy:
        """The champion."""
        return load(self.path)

    def plot(self, out: PathLike | None = None) -> "Figure":
        """Return the generation curves, and save them if `out` names a PNG, SVG or PDF file."""
        figure = draw_run(SavedRun(self.path), self.summary)
        if out is not None:
            save_figure(figure, as_path(out))
        return figure


def train(**keys: Any) -> Run:
    """Evolve a player, as `python -m evo.run` does, but quietly and with `backend="local"`.

    A section is a name or a dict: `train(game="snake", pop=200, net={"hidden": [16]})`.
    `fitness` and `select` may be functions, and `game`, `observer`, `agent` and `algo` classes.
    """
    plan = plan_run(_locally(keys))
    path = folder_for(plan)
    carry_out(plan, path, launch(plan.config.backend, plan.config.run.workers), Listener())
    return Run(path)


def sweep(over: Mapping[str, Iterable[Any]], /, **keys: Any) -> list[Run]:
    """Train every combination of the values in `over`, as `python -m evo.run -m` does.

    `sweep({"fitness": ["squared", my_function], "seed": range(5)}, pop=200, out="runs/study")`

    If jobs fail, the others still run, and then an ExceptionGroup is raised.
    """
    for key, values in over.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"{key} needs a list of values to sweep over, and got {values!r}.")
    fixed = {key: [value] for key, value in flatten(_locally(keys)).items()}
    folder, jobs = plan_sweep(fixed | {key: list(values) for key, values in over.items()})
    if failures := run_jobs(folder, jobs, Watcher()):
        names = ", ".join(job.folder.name for job in failures)
        raise ExceptionGroup(f"These jobs in {folder} failed: {names}", list(failures.values()))
    return [Run(job.folder) for job in jobs]


def load_history(paths: PathLike | Iterable[PathLike]) -> "pd.DataFrame":
    """Return the histories of runs and sweeps as one table, with a row per run and generation.

    The first columns are `run`, `group`, `seed`, and each setting that differs between groups.
    """
    import pandas as pd

    several = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    groups = find_results([as_path(path) for path in several]).groups
    keys = list(dict.fromkeys(key for group in groups for key in group.keys))
    tables = []
    for group in groups:
        for run in group.runs:
            labels = {"run": str(run.path), "group": group.label, "seed": run.config["seed"]}
            for key in keys:
                value = group.keys.get(key, settings_of(run).get(key))
                name = f"{key}_limit" if key in run.history else key
                labels[name] = as_typed(value) if isinstance(value, list) else value
            tables.append(pd.DataFrame(labels, run.history.index).join(run.history))
    if not tables:
        raise InputError("Name at least one run or sweep. An evaluation has no history.")
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)


def evaluate(source: Policy | PathLike | None = None, /, **keys: Any) -> Evaluation:
    """Play a genome, a run's champion or a file on held-out episodes, as `evo.eval` does.

    A hand-made agent is named by keys alone: `evaluate(game="snake", agent="random")`.
    """
    if source is None and isinstance(keys.get("agent"), Policy | os.PathLike):
        source = keys.pop("agent")
    policy = source if isinstance(source, Policy | None) else load_with(source, keys)
    plan = plan_evaluation(policy, keys)
    require_out(plan)
    for caveat in plan.policy.player.caveats:
        logging.getLogger("evo").warning(caveat)
    with launch(plan.backend, plan.settings.workers) as backend:
        result = plan.carry_out(backend)
    save_out(plan, result)
    return result


def _locally(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys with `local` as the default backend, unless they hold a cluster's address."""
    flat = flatten(keys)
    is_chosen = flat.keys() & {"backend", "backend.name", "backend.address"}
    return flat if is_chosen else {"backend": "local", **flat}
