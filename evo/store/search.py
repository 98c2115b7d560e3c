"""Finds runs and other results below a folder."""

import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from evo.store.run_folder import RunFolder


def runs_in(path: Path, depth: int = 1) -> list[Path]:
    """Return the runs with a champion at most `depth` levels below `path`, or else `path` itself.

    The default depth gives a sweep's runs. A sweep of evaluations names its folder after them in
    this order, so neither may change.
    """

    def has_champion(folder: Path) -> bool:
        return RunFolder(folder).best.exists()

    return sorted(filter(has_champion, folders_in(path, depth, has_champion))) or [path]


def folders_in(
    top: Path, depth: float = math.inf, is_last: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path]:
    """Yield `top` and the folders below it, by name. Links are followed, but not in circles.

    The search goes at most `depth` levels down, and not below a folder that `is_last`.
    """
    entered = set()
    for name, subfolders, _ in os.walk(top, followlinks=True):
        folder = Path(name)
        yield folder
        is_deepest = len(folder.relative_to(top).parts) >= depth
        if is_deepest or folder.resolve() in entered or is_last(folder):
            subfolders.clear()
        else:
            entered.add(folder.resolve())
            subfolders.sort()
