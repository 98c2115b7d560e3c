"""Links to a line of play: `#s=SEED&m=PAYLOAD.LENGTH&p=CURSOR`.

It is the format of the 2048-Solver web app. Move i sits in byte i // 4 at bit 2·(i mod 4), PAYLOAD
is those bytes in unpadded base64url, and LENGTH is the number of moves in lower-case base 36. `m`
is left out for no moves, and `p` at the end of the line.
"""

import base64
import re
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple
from urllib.parse import parse_qsl

import numpy as np

from games.errors import InputError

MAX_MOVES = 36**4 - 1
_SHOWN = 40


class App(NamedTuple):
    """A public page that reads a game's links. They hold no name, so one game at most has one."""

    name: str
    url: str
    most_moves: int


class Link(NamedTuple):
    """What a link says. Whether its moves are legal is for the game to find out."""

    seed: int
    moves: list[int]
    cursor: int
    problems: list[str]
    """What had to be dropped, and why."""


def link_fields(text: str) -> dict[str, str]:
    """Read a whole URL or its hash, by the rules of a query string. The first of a key wins."""
    query = text.strip().split("#", 1)[-1].removeprefix("?")
    return dict(reversed(parse_qsl(query, keep_blank_values=True)))


def read_link(text: str) -> Link:
    """Read the line of play in a URL or its hash."""
    fields = link_fields(text)
    if "s" not in fields:
        raise InputError("The link has no seed. It should end like #s=42&m=df0P.a")
    seed = _integer(fields["s"])
    if seed is None or fields["s"].startswith("-") or seed >= 2**32:
        raise InputError(
            f"The link's seed s={fields['s'][:_SHOWN]} is not a whole number below {2**32}."
        )
    try:
        moves, problems = _unpack(fields["m"]) if "m" in fields else [], []
    except ValueError as error:
        moves, problems = [], [f"The link's moves were dropped: {error}."]
    cursor = _integer(fields.get("p", ""))
    cursor = len(moves) if cursor is None else min(max(cursor, 0), len(moves))
    return Link(seed, moves, cursor, problems)


def write_link(seed: int, moves: Sequence[int], cursor: int | None = None) -> str:
    """Return the hash of a link, from its `#` on."""
    count = len(moves)
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"Expected a seed from 0 to {2**32 - 1}, got {seed}.")
    if count > MAX_MOVES or not set(moves) <= set(range(4)):
        raise InputError(f"A link holds up to {MAX_MOVES:,} moves, each from 0 to 3.")
    if cursor is not None and cursor not in range(count + 1):
        raise InputError(f"Expected a cursor from 0 to {count}, got {cursor}.")
    text = f"#s={int(seed)}"
    if count:
        fours = np.pad(np.array(moves, np.uint8), (0, -count % 4)).reshape(-1, 4)
        packed = (fours @ np.array([1, 4, 16, 64], np.uint8)).tobytes()
        payload = base64.urlsafe_b64encode(packed).decode().rstrip("=")
        text += f"&m={payload}.{np.base_repr(count, 36).lower()}"
    return text if cursor is None or cursor == count else f"{text}&p={int(cursor)}"


def _unpack(text: str) -> list[int]:
    payload, dot, length = text.rpartition(".")
    if not dot or not re.fullmatch("[0-9a-z]{1,4}", length):
        raise ValueError("m must end in a dot and their number, as 1 to 4 of 0-9 and a-z")
    if stray := re.search("[^A-Za-z0-9_-]", payload):
        raise ValueError(f"m holds {stray[0]!r}, which is not base64url")
    count = int(length, 36)
    needed = (4 * ((count + 3) // 4) + 2) // 3
    if len(payload) != needed:
        raise ValueError(f"{count:,} moves take {needed:,} characters, and m has {len(payload):,}")
    packed = np.frombuffer(base64.urlsafe_b64decode(payload + "=="), np.uint8)
    moves: list[int] = (packed[:, None] >> np.arange(0, 8, 2) & 3).ravel()[:count].tolist()
    return moves


def _integer(text: str) -> int | None:
    """Read decimal digits. A number of over 20 digits is cut there, and is still huge."""
    found = re.fullmatch("(-?)([0-9]+)", text)
    return int(found[1] + (found[2].lstrip("0")[:20] or "0")) if found else None
