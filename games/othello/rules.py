"""The rules of Othello, on bitboards.

- Black, which is side 0, starts with d5 and e4, and moves first. White has d4 and e5.
- A move places a disc so that it encloses a straight run of the other colour, in any of eight
  directions, and flips every such run.
- A side with no legal move passes without being asked. The game ends when neither can move.

A cell is a bit, from 0 for a1 to 63 for h8, row by row.
"""

import numpy as np

from games.core.bits import count_bits
from games.core.contract import Array, Record
from games.core.two_players import DRAWN, LOST, WON
from games.jit.kernel import trusted_kernel

SIDE = 8
CELLS = SIDE * SIDE
ACTIONS = tuple(f"{column}{row}" for row in range(1, SIDE + 1) for column in "abcdefgh")
STATS = ("score", "steps", "won", "drawn", "disc_difference", "fewest_discs")
STATE_FIELDS = [
    ("discs", np.uint64, 2),  # by side
    ("moves", np.uint64),  # the mover's legal ones
    ("mover", np.int8),
    ("last", np.int8),  # the cell of the last move, or −1
    ("steps", np.int8),
    ("fewest", np.int8, 2),  # by side: the fewest discs that it has had since the opening
]
_OPENING_STEPS = 4  # Until then, a side has few discs whatever it plays.

Bits = np.uint64
_NONE, _ONE = Bits(0), Bits(1)
_EVERY_CELL = Bits(2**64 - 1)
_INNER_COLUMNS = Bits(0x7E7E7E7E7E7E7E7E)
_LINES = (
    (Bits(1), _INNER_COLUMNS),
    (Bits(7), _INNER_COLUMNS),
    (Bits(8), _EVERY_CELL),
    (Bits(9), _INNER_COLUMNS),
)
"""Each line's step in bits, and the cells that a run on it may have, so that none wraps around."""
_LONGEST_RUN = SIDE - 2
_FIRST_DISCS = (Bits(1 << 35 | 1 << 28), Bits(1 << 27 | 1 << 36))


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Set up the board. The rules know no chance."""
    state.discs[0], state.discs[1] = _FIRST_DISCS
    state.moves = moves_of(state.discs[0], state.discs[1])
    state.mover, state.last, state.steps = 0, -1, 0
    state.fewest[0] = state.fewest[1] = CELLS


@trusted_kernel
def step(state: Record, tables: Record, action: int) -> bool:
    """Play a legal move, and return whether the game goes on."""
    side = state.mover
    disc = _ONE << Bits(action)
    flipped = flips_of(state.discs[side], state.discs[1 - side], disc)
    own, other = state.discs[side] | flipped | disc, state.discs[1 - side] ^ flipped
    state.discs[side], state.discs[1 - side] = own, other
    state.last = action
    state.steps += 1
    if state.steps > _OPENING_STEPS:
        state.fewest[side] = min(state.fewest[side], count_bits(own))
        state.fewest[1 - side] = min(state.fewest[1 - side], count_bits(other))
    state.moves = moves_of(other, own)
    if state.moves:
        state.mover = 1 - side
    else:
        state.moves = moves_of(own, other)
    return bool(state.moves != _NONE)


@trusted_kernel
def legal(state: Record, tables: Record) -> int:
    """Return the mover's legal moves as bits."""
    return int(np.int64(state.moves))


@trusted_kernel
def mover(state: Record, tables: Record) -> int:
    """Return 0 if it is black's move, and 1 if it is white's."""
    return int(np.int64(state.mover))


@trusted_kernel
def measure_side(state: Record, tables: Record, side: int, out: Array) -> None:
    """Write one side's stats, in the order of STATS."""
    lead = count_bits(state.discs[side]) - count_bits(state.discs[1 - side])
    out[0] = WON if lead > 0 else DRAWN if lead == 0 else LOST
    out[1] = state.steps
    out[2], out[3] = lead > 0, lead == 0
    out[4] = lead
    out[5] = min(state.fewest[side], count_bits(state.discs[side]))  # It may be cut off early.


@trusted_kernel
def moves_of(own: Bits, other: Bits) -> Bits:
    """Return the empty cells on which a disc would enclose a run."""
    found = _NONE
    for shift, passable in _LINES:
        up, down = _runs(own, other & passable, shift)
        found |= (up << shift) | (down >> shift)
    return found & ~(own | other)


@trusted_kernel
def flips_of(own: Bits, other: Bits, disc: Bits) -> Bits:
    """Return the discs that a new one would flip."""
    flipped = _NONE
    for shift, passable in _LINES:
        up, down = _runs(disc, other & passable, shift)
        flipped |= up if (up << shift) & own else _NONE
        flipped |= down if (down >> shift) & own else _NONE
    return flipped


@trusted_kernel
def _runs(starts: Bits, discs: Bits, shift: Bits) -> tuple[Bits, Bits]:
    """Return the unbroken runs of `discs` next to `starts`: towards higher cells, and lower."""
    up, down = (starts << shift) & discs, (starts >> shift) & discs
    for _ in range(_LONGEST_RUN - 1):
        up |= (up << shift) & discs
        down |= (down >> shift) & discs
    return up, down


@trusted_kernel
def holds(bits: Bits, cell: int) -> int:
    """Return 1 if a cell is among the bits, and otherwise 0."""
    return int(np.int64((bits >> Bits(cell)) & _ONE))
