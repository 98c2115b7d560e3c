"""Opens what has been saved, and plays it."""

import logging
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.analysis.groups import as_typed, find_runs, settings_of
from evo.analysis.picks import load_member, member_asked
from evo.analysis.run_card import run_card
from evo.analysis.run_curves import draw_run
from evo.analysis.style import require_picture, save_figure
from evo.api.keys import GENOME, PathLike, check_paths, program_code
from evo.config.compose import Composer
from evo.config.players import PLAYER_SECTIONS
from evo.evaluation.evaluator import Evaluator
from evo.plugins.fingerprint import running_users_code
from evo.store.paths import checked_path
from evo.store.policy import Policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.sweeps.evaluations import require_out, save_out
from evo.training.held_out import Evaluation, plan_evaluation
from games.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Run:
    """A run folder. Each property reads the folder as it is now. It can stand for its path.

    Args:
        path: The folder.

    Raises:
        InputError: If it is not a run folder.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = checked_path(path, "path", "the path of a run folder")
        if not RunFolder(self.path).config.exists():
            raise InputError(f"{self.path} is not a run folder: it has no config.yaml.")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return run_card(SavedRun(self.path))

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config."""
        return SavedRun(self.path).config

    @property
    def history(self) -> "pd.DataFrame":
        """A row for each generation."""
        return SavedRun(self.path).history

    @property
    def islands(self) -> "pd.DataFrame | None":
        """A row for each generation and island, or None if the run has no islands."""
        return SavedRun(self.path).islands

    @property
    def summary(self) -> dict[str, Any] | None:
        """The test result and the totals, or None if the run is not finished."""
        return SavedRun(self.path).summary

    @property
    def front(self) -> "pd.DataFrame | None":
        """A row for each member of the front, or None if the run has none.

        Each objective has its mean, then its interval as `_low` and `_high`, and `_val`.
        """
        import pandas as pd

        front = SavedRun(self.path).front
        if front is None:
            return None
        kinds = {"": front.means, "_low": front.low, "_high": front.high, "_val": front.val}
        columns = {
            name + ending: values[:, place]
            for ending, values in kinds.items()
            for place, name in enumerate(front.objectives)
        }
        return pd.DataFrame({"member": range(len(front.means)), **columns})

    @property
    def best(self) -> Policy:
        """The champion."""
        return load(self.path)

    def plot(self, out: PathLike | None = None) -> "Figure":
        """Draw the generation curves.

        Args:
            out: A PNG, SVG or PDF file to save them in as well.

        Returns:
            The Matplotlib figure.

        Raises:
            InputError: If the history cannot be read, or if `out` cannot be written, is one of a
                run's own files, or exists and is no earlier plot.
        """
        path = None if out is None else checked_path(out, "out")
        if path:
            require_picture(path)
        figure = draw_run(SavedRun(self.path), self.summary)
        if path:
            save_figure(figure, path)
        return figure


def load_history(paths: PathLike | Iterable[PathLike]) -> "pd.DataFrame":
    """Read the histories of runs and sweeps as one table.

    Args:
        paths: A run or a sweep, or several.

    Returns:
        A row for each run and generation. The first columns are `run`, `group`, `seed`, and each
        setting that differs between groups.

    Raises:
        InputError: If there is no run among the paths, or a file cannot be read.
    """
    import pandas as pd

    wanted = "the path of a run or a sweep, or a list of those"
    groups = find_runs([checked_path(path, "paths", wanted) for path in _listed(paths)])
    keys = list(dict.fromkeys(key for group in groups for key in group.keys))
    tables = []
    for group in groups:
        for run in group.runs:
            labels = {"run": str(run.path), "group": group.label, "seed": run.config["seed"]}
            for key in keys:
                value = group.keys.get(key, settings_of(run).get(key))
                ending = "formula" if key.startswith("schedule.") else "limit"
                name = f"{key}_{ending}" if key in run.history or ending == "formula" else key
                labels[name] = as_typed(value) if isinstance(value, list) else value
            tables.append(pd.DataFrame(labels, run.history.index).join(run.history))
    if not tables:
        raise InputError("Name at least one run or sweep. An evaluation has no history.")
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)


def load(path: PathLike, /, *, member: int | None = None, **code: Any) -> Policy:
    """Read a genome. A file never runs code that it names.

    A net opens without your game or your observer too. It then has `forward`, `act` on a
    `GameEnv`'s observations, and `save`. Whatever plays the game says which code to name.

    Args:
        path: An .npz or a .json file, or a run folder for its champion.
        member: In place of a run's champion, this member of its front or its archive.
        **code: Any code of your own that it needs, as `game`, `observer`, `agent` or `net`. Each is
            a class or "file.py:Class".

    Returns:
        The genome with its meaning.

    Raises:
        InputError: If the file is missing or damaged, or needs code that was not given.
    """
    file = checked_path(path, "path", "the path of a run or a genome file")
    unknown = Composer(code=program_code).read(code).keys() - set(PLAYER_SECTIONS)
    if unknown:
        raise InputError(f"load takes {', '.join(PLAYER_SECTIONS)}, and not {', '.join(unknown)}.")
    return load_member(file, member_asked({"member": member}), program_code, needs_game=False)


@running_users_code()
def evaluate(source: Policy | PathLike | None = None, /, **keys: Any) -> Evaluation:
    """Play a genome, a run's champion or a file on held-out episodes, as `evo.eval` does.

    Args:
        source: What plays. For a hand-made agent, leave it out: `evaluate(agent="random")`.
        **keys: The keys of the command, such as `episodes`.

    Returns:
        The stats of every episode.

    Raises:
        InputError: For a mistake in a key or a file.
        PlayError: If your own code raises an error or hangs as it plays.
    """
    if source is None and isinstance(keys.get("agent"), Policy | os.PathLike):
        source = keys.pop("agent")
    genome = source if isinstance(source, Policy | None) else checked_path(source, "source", GENOME)
    check_paths(keys)
    plan = plan_evaluation(genome, keys, Composer(code=program_code))
    require_out(plan)
    for caveat in plan.policy.player.caveats:
        logging.getLogger("evo").warning(caveat)
    with plan.launcher() as backend:
        result = plan.run(Evaluator(backend))
    save_out(plan, result)
    return result


def _listed(paths: object) -> list[object]:
    """Return the items of a collection of paths. Anything else is a list's only item."""
    is_genome = isinstance(paths, np.ndarray) and np.issubdtype(paths.dtype, np.number)
    if isinstance(paths, str | bytes | os.PathLike) or is_genome:
        return [paths]
    return list(paths) if isinstance(paths, Iterable) else [paths]
