"""The code and the commands of docs/own-game.md."""

import re
import shlex
from pathlib import Path

from tests.support.runs import ROOT

_PAGE = (ROOT / "docs/own-game.md").read_text()
FLAPPY, COINS, SEATS, NOUGHTS, CLIMB, NOTEBOOK = re.findall(
    r"```python\n(.*?)```", _PAGE, re.DOTALL
)
COMMANDS = [shlex.split(line)[2:] for line in re.findall(r"^python -m .*", _PAGE, re.MULTILINE)]
TINY = {"pop": 8, "episodes": 2, "val.episodes": 3, "test.episodes": 4}


def write_flappy(name="flappy.py", old="", new=""):
    """Save the tutorial's game, with an edit, and return the word that names it."""
    assert old in FLAPPY
    Path(name).write_text(FLAPPY.replace(old, new) + CLIMB)
    return f"{name}:Flappy"
