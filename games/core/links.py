"""Links to a line of play: `#s=SEED&m=PAYLOAD.LENGTH&p=CURSOR`.

It is the format of the 2048-Solver web app. Move i sits in byte i // 4 at bit 2·(i mod 4), PAYLOAD
is those bytes in unpadded base64url, and LENGTH is the number of moves in lower-case base 36. `m`
is left out for no moves, and `p` at the end of the line.

In a game of more than four actions, a move takes as many bits as its highest action needs. They
follow one another from the lowest bit of the first byte on, just as two bits do.
"""

import base64
import re
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple
from urllib.parse import parse_qsl

import numpy as np

from games.core.errors import InputError

MAX_MOVES = 36**4 - 1  # LENGTH has at most 4 digits.
_SEEDS = 2**32  # Every seed is below this.
_SHOWN = 40  # An error shows this many characters of a bad seed.
_MOST_DIGITS = 20
_FEWEST_ACTIONS = 4
_PUNCTUATION = ".,;:!?)]}>'\"`*…»\N{RIGHT SINGLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
"""What a sentence may put straight after a link."""


class App(NamedTuple):
    """A public web page that reads a game's links.

    A link does not name its game, so at most one game may have an app.
    """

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
    """Return the keys and values in a whole URL or its hash, read as a query string is.

    If a key is repeated, its first value counts. Punctuation at the end is left out.
    """
    query = text.strip().split("#", 1)[-1].removeprefix("?")
    pairs = parse_qsl(query, keep_blank_values=True)
    if pairs and pairs[-1][0] in ("s", "m", "p"):
        key, value = pairs[-1]
        pairs[-1] = key, value.rstrip(_PUNCTUATION)
    return dict(reversed(pairs))


def read_link(text: str, actions: int = _FEWEST_ACTIONS) -> Link:
    """Return the line of play in a URL or its hash, for a game of so many actions.

    Malformed moves are dropped, and noted in `problems`. A missing or bad seed raises InputError.
    """
    fields = link_fields(text)
    if "s" not in fields:
        raise InputError("The link has no seed. It should end like #s=42&m=df0P.a")
    seed = _integer(fields["s"])
    if seed is None or fields["s"].startswith("-") or seed >= _SEEDS:
        raise InputError(
            f"The link's seed s={fields['s'][:_SHOWN]} is not a whole number below {_SEEDS}."
        )
    moves: list[int] = []
    problems = []
    if "m" in fields:
        try:
            moves = _decode_moves(fields["m"], _bits_for(actions))
        except ValueError as error:
            problems.append(f"The link's moves were dropped: {error}.")
    cursor = _integer(fields.get("p", ""))
    cursor = len(moves) if cursor is None else min(max(cursor, 0), len(moves))
    return Link(seed, moves, cursor, problems)


def write_link(
    seed: int, moves: Sequence[int], cursor: int | None = None, actions: int = _FEWEST_ACTIONS
) -> str:
    """Return the hash of a link, from its `#` on. Raise InputError for what no link can hold."""
    count = len(moves)
    if not isinstance(seed, Integral) or not 0 <= int(seed) < _SEEDS:
        raise InputError(f"Expected a seed from 0 to {_SEEDS - 1}, got {seed}.")
    if count > MAX_MOVES or not set(moves) <= set(range(actions)):
        raise InputError(f"A link holds up to {MAX_MOVES:,} moves, each from 0 to {actions - 1}.")
    if cursor is not None and cursor not in range(count + 1):
        raise InputError(f"Expected a cursor from 0 to {count}, got {cursor}.")
    text = f"#s={int(seed)}"
    if count:
        text += f"&m={_encode_moves(moves, _bits_for(actions))}"
    if cursor is not None and cursor != count:
        text += f"&p={int(cursor)}"
    return text


def _bits_for(actions: int) -> int:
    """Return how many bits a move takes."""
    return (max(actions, _FEWEST_ACTIONS) - 1).bit_length()


def _encode_moves(moves: Sequence[int], bits: int) -> str:
    """Return `PAYLOAD.LENGTH` for some moves."""
    digits = (np.array(moves, np.int64)[:, None] >> np.arange(bits)) & 1
    packed = np.packbits(digits.ravel(), bitorder="little").tobytes()
    payload = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    length = np.base_repr(len(moves), 36).lower()
    return f"{payload}.{length}"


def _decode_moves(text: str, bits: int) -> list[int]:
    """Return the moves in `PAYLOAD.LENGTH`, or raise a ValueError that says what is wrong."""
    payload, dot, length = text.rpartition(".")
    if not dot or not re.fullmatch("[0-9a-z]{1,4}", length):
        raise ValueError("m must end in a dot and their number, as 1 to 4 of 0-9 and a-z")
    if stray := re.search("[^A-Za-z0-9_-]", payload):
        raise ValueError(f"m holds {stray[0]!r}, which is not base64url")
    count = int(length, 36)
    byte_count = (count * bits + 7) // 8
    needed = (4 * byte_count + 2) // 3  # Base64 takes 4 characters for 3 bytes, rounded up.
    if len(payload) != needed:
        raise ValueError(f"{count:,} moves take {needed:,} characters, and m has {len(payload):,}")
    packed = np.frombuffer(base64.urlsafe_b64decode(payload + "=="), np.uint8)
    digits = np.unpackbits(packed, count=count * bits, bitorder="little").reshape(count, bits)
    moves: list[int] = (digits @ (1 << np.arange(bits))).tolist()
    return moves


def _integer(text: str) -> int | None:
    """Return the decimal integer in `text`, or None if it is not one.

    Python refuses to read very long numbers, so one is cut to _MOST_DIGITS. It is still huge.
    """
    found = re.fullmatch("(-?)([0-9]+)", text)
    if not found:
        return None
    sign, digits = found.groups()
    digits = digits.lstrip("0")[:_MOST_DIGITS] or "0"
    return int(sign + digits)
