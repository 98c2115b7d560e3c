"""Reads a run folder."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING

from evo.config.tree import Tree, read_yaml
from evo.store.files import damage_reported, read_archive, read_json
from evo.store.front import Front
from evo.store.migrate import counted_evaluations, dropped_settings, migrated_config
from evo.store.policy import KIND
from evo.store.run_folder import RunFolder
from evo.store.tables import read_numbers
from games.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

SUMMARY_KIND = "run summary"
EVALUATION_KIND = "evaluation summary"
_REQUIRED = ["generation", "steps", "seconds", "score_mean"]


@dataclasses.dataclass(frozen=True)
class SavedRun:
    """A run, finished or not. Each file is read when it is first asked for."""

    path: Path

    @functools.cached_property
    def config(self) -> Tree:
        """The resolved config."""
        with damage_reported(RunFolder(self.path).config):
            return migrated_config(self._stored_config)

    @property
    def dropped_settings(self) -> Tree:
        """Those that it had, and that no run has any more, as dotted keys."""
        return dropped_settings(self._stored_config)

    @functools.cached_property
    def _stored_config(self) -> Tree:
        return read_yaml(RunFolder(self.path).config)

    @functools.cached_property
    def history(self) -> "pd.DataFrame":
        """A row for each generation."""
        import pandas as pd

        folder = RunFolder(self.path)
        path = folder.history
        if not path.exists() and folder.checkpoint.exists() and not folder.best.exists():
            return pd.DataFrame(columns=[*_REQUIRED, "evaluations"], dtype=float)  # No row yet.
        table = read_numbers(path, _REQUIRED).sort_values("generation", ignore_index=True)
        for name in ("generation", "steps"):
            if (table[name] % 1 != 0).any() or not table[name].is_monotonic_increasing:
                raise InputError(f"{path}: {name} must hold rising whole numbers, written in full.")
        if not table.generation.is_unique:
            raise InputError(f"{path} has a generation twice. Remove the extra rows.")
        table[["generation", "steps"]] = table[["generation", "steps"]].astype(int)
        if "evaluations" not in table:
            counts = counted_evaluations(dict(table), self.config if folder.config.exists() else {})
            table.insert(list(table).index("seconds") + 1, "evaluations", counts)
        if (table.evaluations % 1 == 0).all():
            table["evaluations"] = table.evaluations.astype(int)
        return table

    @functools.cached_property
    def islands(self) -> "pd.DataFrame | None":
        """A row for each generation and island, or None if the run has no such table."""
        path = RunFolder(self.path).islands
        if not path.exists():
            return None
        table = read_numbers(path, ["generation", "island", "score_mean", "fitness_mean"])
        place = ["generation", "island"]
        if (table[place] % 1 != 0).any(axis=None):
            raise InputError(f"{path}: generation and island must hold whole numbers.")
        if table.duplicated(place).any():
            raise InputError(f"{path} has an island's generation twice. Remove the extra rows.")
        return table.astype(dict.fromkeys(place, int)).sort_values(place, ignore_index=True)

    @functools.cached_property
    def summary(self) -> Tree | None:
        """The test result and the totals, or None if the run is not finished."""
        path = RunFolder(self.path).summary
        if not path.exists():
            return None
        summary = read_json(path, SUMMARY_KIND)
        for key in ("test", "champion", "limits", "totals", "backend", "workers"):
            if key not in summary:
                raise InputError(f"{path} lacks {key}. Make it again with resume={self.path}.")
        return summary

    @functools.cached_property
    def validation(self) -> Tree | None:
        """The champion's result on validation, in the form of a test's. None if not finished."""
        if not self.summary:
            return None
        with damage_reported(self.path):
            champion, config, meta = self.summary["champion"], self.config, self.champion_meta
            stats = {"score": champion["val_score"]}
            rows = self.history[self.history.generation == champion["generation"]]
            rows = rows.dropna(axis=1).drop(columns="fitness_val", errors="ignore")
            for row in rows.to_dict("records"):
                if row.get("score_val") == stats["score"]:  # Else it is another candidate's.
                    columns = [column for column in row if column.endswith("_val")]
                    stats |= {column.removesuffix("_val"): row[column] for column in columns}
            rules = config["game"] | config.get("val", {}).get("game", {})
            rules["version"] = meta.get("rules_version")
            result = {"score": stats["score"], "split": "val", "rules": rules, "stats": stats}
            if opponents := meta.get("val", {}).get("opponents"):
                result["opponents"], rules["opponent"] = opponents, ",".join(opponents)
            return result

    @property
    def is_untested(self) -> bool:
        """Whether it has ended without a test, or is going to."""
        if self.summary:
            return not self.summary["test"]
        return not self.config.get("test", {}).get("episodes")

    @functools.cached_property
    def front(self) -> Front | None:
        """The reported front, or None if the run has no objectives or is not finished."""
        saved = (self.summary or {}).get("front")
        with damage_reported(RunFolder(self.path).summary):
            return Front.from_tree(saved) if saved else None

    @functools.cached_property
    def champion_meta(self) -> Tree:
        """What is saved beside the champion, if there is one. Reading it needs no user's code."""
        path = RunFolder(self.path).best
        return read_archive(path, KIND, with_arrays=False)[0] if path.exists() else {}

    @property
    def caveats(self) -> list[str]:
        """What a reader of its scores must know."""
        return list(self.champion_meta.get("caveats", []))
