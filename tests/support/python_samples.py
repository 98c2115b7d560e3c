"""Functions of two whole numbers, a float and a record, which use all that can be translated."""

import functools
import math
from typing import NamedTuple

import numpy as np

FIELDS = [
    ("grid", "i1", (3, 4)),
    ("mass", "f4"),
    ("big", "u8"),
    ("is_on", "?"),
    ("pieces", np.dtype([("x", "i2"), ("way", "f8", 2)], align=True), 3),
]
NAMES = {1: "one", (2, 3): "pair", "</script>": "\u2028'\"`${x}"}
STEPS = np.array([[0, 1], [1, 0]])


class Spot(NamedTuple):
    x: int
    y: float = 0.5


class Board:
    side = 4

    def corner(self, offset):
        return self.side + offset


class Wide(Board):
    def corner(self, offset):
        return super().corner(offset) * 2


BOARD = Wide()


@functools.cache
def helper(first, second=2, *, third=3):
    return first if first < 1 else helper(first - 1, third=second) + third


def whole_numbers(a, b, x, r):
    b = b or 7
    return [a + b, a - b, a * b, a // b, a % b, a / b, divmod(a, b), -a, +a, ~a, a**3, 2 ** -abs(b)]


def bits(a, b, x, r):
    big = int(r.big)
    counts = [big.bit_count(), a.bit_length(), np.uint64(a % 9), np.int64(x)]
    return [a & b, a | b, a ^ b, a << 70, big >> abs(b), (a > 0) & (b > 0), (a > 0) + 1, counts]


def floats(a, b, x, r):
    rounded = [round(x), round(x, 1), round(a / 2), round(a * 5, -1), int(x), float(a), abs(x)]
    return [x + a, x // 0.75, x % -1.5, abs(x) ** 0.5, rounded, np.float32(x), np.float64(a)]


def maths(a, b, x, r):
    size = abs(x) + 1
    angles = [math.sin(x), math.cos(a), math.tan(a), math.atan(x), math.atan2(a, x), math.tanh(x)]
    arcs = [math.asin(1 / size), math.acos(1 / size), math.degrees(x), math.radians(a)]
    powers = [math.sqrt(size), math.exp(-size), math.log(size), math.log2(size), math.log10(size)]
    tests = [math.isnan(x), math.isinf(x * math.inf), math.floor(x), math.ceil(x)]
    return [angles, arcs, powers, tests, math.hypot(a, b, x)]


def comparisons(a, b, x, r):
    orders = [a < b <= x, a == x, a != b, (a, b) < (b, a), [a] >= [a, b], (a,) == [a], f"{a}" > "1"]
    members = [a in (1, 2.0), a not in range(b), "1" in str(a), a in NAMES, 2 in r.grid]
    return [orders, members, a and b, a or x, not a, (a or None) is None, bool([a][:b])]


def formats(a, b, x, r):
    ints = (
        f"{a} {a * 999:,} {a:+d} {a:04} {a:<4}|{a:*^7}|{a:>{abs(b) + 1}} {abs(a):02X} {a:b} {a:.1f}"
    )
    reals = f"{x} {x:.0f} {x:.2f} {x * 1e4:,.1f} {x:.1%} {x:.2e} {x:g} {x:.3} {x:08.2f} {x * 1e-6}"
    others = f"{a > b} {a or None} {(a,)} {[a, x]} {'b'!r} {a!s:3}| {x * 1e17} {a * 9999:012,}"
    return [ints, reals, others, format(x, ".1f"), str(x), NAMES["</script>"] + str(a)]


def texts(a, b, x, r):
    word = f" aB{a} "
    cases = [word.upper(), word.lower(), word.strip().capitalize(), word[1:-1], word[::-1]]
    return [
        cases,
        "-".join(str(n) for n in range(b)),
        word * 2,
        len(word),
        ord(word[2]),
        chr(70 + a),
    ]


def lists(a, b, x, r):
    items = [a, b, 3] + [0] * 2
    same = items
    items += (4, 5)
    items.append(a)
    items.extend(range(b))
    items.insert(1, 9)
    items[0] -= 1
    items[2:4] = [8]
    last = items.pop()
    copy = items.copy()
    copy.sort(key=abs, reverse=True)
    copy.reverse()
    first, *middle, (one, _) = [*items[:3], (a, b)]
    parts = [items[a:b], items[a::-2], items[-1], items.index(9), items.count(0)]
    return [same, last, copy, first, middle, one, parts]


def a_constant_list_is_new_each_time(a, b, x, r):
    found = []
    for number in (a, b):
        items = list(range(2))
        items.append(number)
        found.append(items)
    return found


def tables(a, b, x, r):
    counts = {number: number * a for number in range(3) if number != b}
    counts[a] = counts.get(a, 0) + 1
    counts[a] *= 2
    counts.setdefault((a, b), []).append(x)
    seen = {a, b, 1} | set([2, a])  # noqa: C405
    seen.add(5)
    seen.discard(b)
    seen -= {2}
    other = dict(counts)
    views = [list(counts.items()), list(counts.keys()), list(counts.values()), other.pop(a)]
    sets = [sorted(seen), sorted(seen & {n for n in (1, a) if n}), {a} <= seen, {a: b} == {a: 1}]
    return [views, sets, NAMES.get((a, b)), len(other)]


def iteration(a, b, x, r):
    source = iter(range(a, b, 2))
    taken = [next(source, None), list(source)]
    pairs = [(i, j) for i, n in enumerate("ab", start=a) for j in range(i, 2) if j]
    extremes = [max(a, b), min([a, x]), max(range(b), default=0), min(a, b, key=lambda n: -n)]
    sums = [sum(n * n for n in range(b)), sum([x], a), any(n > 3 for n in (a, b)), all([a, b])]
    mapped = [list(map(abs, (a, x))), tuple(filter(None, (a, b))), list(reversed(range(b)))]
    return [taken, pairs, extremes, sums, mapped, list(zip(range(a), "xyz", strict=False))]


def control(a, b, x, r):
    def scaled(value):
        result = value * a
        return result + b

    total = count = 0
    while count < 9:
        count += 1
        if count == a:
            continue
        if (gap := count - b) == 3:
            break
        total += scaled(gap)
    assert total is not None
    return total if a else [][0] if a else "none"


def objects(a, b, x, r):
    board = BOARD
    spot = Spot(y=x, x=a)
    called = [helper(abs(a)), helper(abs(b), third=a), helper(*[abs(a), b]), board.corner(a)]
    return [spot.x, spot.y, Spot(b), Spot(*spot), called, list(map(board.corner, [a]))]


def records(a, b, x, r):
    r.mass = x
    r.mass += 1
    r.grid[0] = a
    r.grid[1, 1:3] = (a, b)
    r["grid"][:, -1] += 1
    r.pieces[1].way = (x, b)
    r.pieces[2] = r.pieces[1]
    r.grid[r.grid == 2] = 7
    return [r.mass, r.is_on, r.grid, [(one.x, one.way) for one in r.pieces], r.pieces["x"]]


def arrays(a, b, x, r):
    grid = r.grid
    views = [grid.T, grid[::-1, a % 4], grid.reshape(2, -1), grid.T.ravel(), grid.flatten()[[0, 2]]]
    facts = [grid.shape, grid.size, grid.ndim, len(grid), grid.flat[5], grid[:1, 0].item()]
    totals = [grid.sum(), grid.max(), grid.min(), grid.mean(), grid.argmax(), grid.argmin()]
    masks = [(grid > a).any(), (~(grid == b)).all(), grid[grid > 0], (grid > 0) & (grid < 3)]
    return [views, facts, totals, masks, grid * 0.5 - grid[0], STEPS[a % 2].tolist(), grid.copy()]


def numpy_functions(a, b, x, r):
    grid, row = r.grid, np.array([a, b, x])
    places = [np.flatnonzero(grid), np.argwhere(grid > a), np.nonzero(grid), grid[0].nonzero()]
    totals = [np.sum(grid), np.max(row), np.min(row), np.argmax(row), np.argmin(row)]
    tests = [np.any(grid), np.all(grid), np.count_nonzero(grid), np.isnan(row)]
    each = [np.sqrt(np.abs(row)), np.sin(row), np.cos(x), np.clip(grid, -1, abs(b))]
    return [places, totals, tests, each, list(np.ndenumerate(grid))]


def selections(a, b, x, r):
    grid = r.grid
    found = np.argwhere(grid == a)  # It is often empty.
    rows, columns = found.T
    picked = [grid[rows, columns], grid[np.where(grid > a)], grid[grid[:, 0] == a].shape]
    shaped = [found[:, 0], (found + 0.5)[:, 1], found[found[:, 0] > 0].shape, ~(grid[0, 0] == a)]
    limits = [np.maximum(grid, a), np.minimum(a, b), np.clip(a, 0, None), np.clip(a, None, 1)]
    return [picked, shaped, limits, np.where(grid > 0, a, b), (grid * x).astype(int)]


BACK, FRONT = [], []


def equal_lists_stay_apart(a, b, x, r):
    BACK.append(a)
    return [len(FRONT), BACK.pop(-a * 0 - 1)]


SAMPLES = [
    *(selections, equal_lists_stay_apart),
    *(whole_numbers, bits, floats, maths, comparisons, formats, texts, lists, tables, iteration),
    *(a_constant_list_is_new_each_time, control, objects, records, arrays, numpy_functions),
]
