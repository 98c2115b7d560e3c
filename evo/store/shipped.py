"""Where the files of `experiments/champions/` lie, in a clone or in the wheel."""

import functools
import json
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "champions"
CHAMPIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "experiments" / "champions"


@functools.cache
def champion_titles() -> dict[str, str]:
    """Return each champion's title by its file's stem. A game's strongest comes first."""
    return dict(json.loads((CHAMPIONS / "titles.json").read_bytes()))
