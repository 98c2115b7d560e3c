"""Reads a run folder."""

import dataclasses
import functools
import io
from pathlib import Path
from typing import TYPE_CHECKING

from evo.config.tree import Tree, read_text, read_yaml
from evo.store.files import read_json
from evo.store.policy import Policy, load
from evo.store.run_folder import RunFolder

if TYPE_CHECKING:
    import pandas as pd

SUMMARY_KIND = "run summary"
EVALUATION_KIND = "evaluation summary"


@dataclasses.dataclass(frozen=True)
class SavedRun:
    """A run, finished or not. Each file is read when it is first asked for."""

    path: Path

    @functools.cached_property
    def config(self) -> Tree:
        """The resolved config."""
        return read_yaml(RunFolder(self.path).config)

    @functools.cached_property
    def history(self) -> "pd.DataFrame":
        """A row for each generation."""
        import pandas as pd

        return pd.read_csv(io.StringIO(read_text(RunFolder(self.path).history)))

    @functools.cached_property
    def summary(self) -> Tree | None:
        """The test result and the totals, or None if the run is not finished."""
        path = RunFolder(self.path).summary
        return read_json(path, SUMMARY_KIND) if path.exists() else None

    @functools.cached_property
    def best(self) -> Policy:
        """The champion."""
        return load(self.path)
