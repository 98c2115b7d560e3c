"""The Python API. Keyword arguments are the keys of the commands."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evo.analysis.run_curves import draw_run
from evo.analysis.style import save_figure
from evo.config.tree import flatten
from evo.play.launch import launch
from evo.store.policy import Policy, load
from evo.store.saved_run import SavedRun
from evo.training.evaluation import Evaluation, plan_evaluation
from evo.training.jobs import Watcher, run_jobs
from evo.training.plan import plan_run
from evo.training.session import Listener, carry_out, claim_folder
from evo.training.sweep import plan_sweep
from games.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


class Run(SavedRun):
    """A run folder: `path`, `config`, `history`, `summary` and `best`."""

    def __init__(self, path: PathLike) -> None:
        super().__init__(Path(path).expanduser())

    def plot(self, out: PathLike | None = None) -> "Figure":
        """Return the generation curves, and save them if `out` names a PNG, SVG or PDF file."""
        figure = draw_run(self.history, self.config, self.summary)
        if out is not None:
            save_figure(figure, Path(out))
        return figure


def train(**keys: Any) -> Run:
    """Evolve a player, as `python -m evo.run` does, but quietly and with `backend="local"`.

    A section is a name or a dict: `train(game="snake", pop=200, net={"hidden": [16]})`.
    `fitness` and `select` may also be functions.
    """
    plan = plan_run({"backend": "local", **keys})
    path = claim_folder(plan)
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
    fixed = {key: [value] for key, value in flatten({"backend": "local", **keys}).items()}
    folder, jobs = plan_sweep(fixed | {key: list(values) for key, values in over.items()})
    if failures := run_jobs(folder, jobs, Watcher()):
        names = ", ".join(job.folder.name for job in failures)
        raise ExceptionGroup(f"These jobs in {folder} failed: {names}", list(failures.values()))
    return [Run(job.folder) for job in jobs]


def evaluate(agent: Policy | SavedRun | PathLike | None = None, /, **keys: Any) -> Evaluation:
    """Play a genome on held-out episodes, as `python -m evo.eval` does.

    A hand-made agent is named by keys alone: `evaluate(game="snake", agent="random")`.
    """
    source = agent.path if isinstance(agent, SavedRun) else agent
    plan = plan_evaluation(source if isinstance(source, Policy | None) else load(source), keys)
    with launch(plan.backend, plan.settings.workers) as backend:
        return plan.carry_out(backend)
