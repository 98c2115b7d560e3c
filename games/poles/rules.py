"""A cart with one or two poles on it, after Wieland (1991).

The constants are those of Stanley and Miikkulainen (2002). For each pole, of mass m, half-length l
and angle θ, and with the force F on the cart of mass M:

    f   = m l θ'² sin θ + ¾ m cos θ (μ θ' / (m l) + g sin θ)
    w   = m (1 − ¾ cos² θ)
    x'' = (F + Σ f) / (M + Σ w)
    θ'' = −(3 / (4 l)) (x'' cos θ + g sin θ + μ θ' / (m l))
"""

import math

import numpy as np

from games.core import maths
from games.core.contract import Array, Record
from games.jit.kernel import trusted_kernel

ACTIONS = ("force",)
STATS = ("score", "steps", "swing", "fell")
X, SPEED, LONG_ANGLE, LONG_SPIN, SHORT_ANGLE, SHORT_SPIN = range(6)
"""The places in `state.motion`. Lengths are in metres, and angles in radians from upright."""
TRACK = 2.4
"""How far the cart may go from the middle."""
HALF_LENGTHS = (0.5, 0.05)
STARTS = 625
SWING_STEPS = 100
"""The stat `swing` sums over so many of the last steps."""

STATE_FIELDS = [
    ("motion", np.float64, 6),
    ("force", np.float64),  # that of the last step, for the picture
    ("steps", np.int64),
    ("fell", np.int64),
    ("swings", np.float64, SWING_STEPS),  # a ring of the last steps' |x| + |x'| + |θ₁| + |θ₁'|
]
TABLE_FIELDS = [("poles", np.int64), ("widest_angle", np.float64), ("is_grid", np.int64)]

_MASSES = (0.1, 0.01)
_CART_MASS = 1.0
_GRAVITY = -9.8
_FRICTION = 0.000002
_MOST_FORCE = 10.0
_SECONDS = 0.01  # A step is two Runge-Kutta steps of this length.
_FIRST_ANGLE = 0.07
_GRID_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_GRID_REACH = (2.16, 1.35, math.radians(3.6), math.radians(8.6))
# Taylor's series, in the angle's square, which are quicker than the library's functions. While a
# pole stands they are exact to 1e-11, which is far less than the error of a Runge-Kutta step.
_SINE_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6))
_COSINE_TERMS = tuple((-1) ** n / math.factorial(2 * n) for n in range(6))

Motion = tuple[float, float, float, float, float, float]


@trusted_kernel
def reset(state: Record, tables: Record, seed: int) -> None:
    """Start an episode. On the grid, any 625 seeds in a row have all the starts."""
    state.motion[:] = 0
    state.swings[:] = 0
    state.force, state.steps, state.fell = 0, 0, 0
    if not tables.is_grid:
        state.motion[LONG_ANGLE] = _FIRST_ANGLE
        return
    digits = np.int64(seed) % STARTS
    for place in range(len(_GRID_REACH)):
        state.motion[place] = (2 * _GRID_SHARES[digits % 5] - 1) * _GRID_REACH[place]
        digits //= 5


@trusted_kernel
def step(state: Record, tables: Record, action: Array) -> bool:
    """Push the cart for 0.02 s, with 10 tanh(action) newtons. Return whether all still stands."""
    force = _MOST_FORCE * maths.tanh(action[0])
    old = state.motion
    motion = (old[0], old[1], old[2], old[3], old[4], old[5])
    for _ in range(2):
        motion = _runge_kutta(motion, force, tables.poles)
    for place in range(len(motion)):
        state.motion[place] = motion[place]

    x, speed, long_angle, long_spin, short_angle, _ = motion
    swing = abs(x) + abs(speed) + abs(long_angle) + abs(long_spin)
    # In this form, a force that is NaN fails too.
    stands = abs(x) <= TRACK and max(abs(long_angle), abs(short_angle)) <= tables.widest_angle
    if math.isfinite(swing):
        state.swings[state.steps % SWING_STEPS] = swing
    state.force = force
    state.steps += 1
    state.fell = 0 if stands else 1
    return bool(stands)


@trusted_kernel
def measure(state: Record, tables: Record, out: Array) -> None:
    """Write the stats. The step on which a pole falls is played, but not scored."""
    out[0] = state.steps - state.fell
    out[1] = state.steps
    out[2] = state.swings.sum()
    out[3] = state.fell


@trusted_kernel
def _runge_kutta(motion: Motion, force: float, poles: int) -> Motion:
    """Return the motion _SECONDS later, by the classic method of the fourth order."""
    first = _rates(motion, force, poles)
    second = _rates(_moved(motion, first, _SECONDS / 2), force, poles)
    third = _rates(_moved(motion, second, _SECONDS / 2), force, poles)
    fourth = _rates(_moved(motion, third, _SECONDS), force, poles)
    weighted = _moved(_moved(first, fourth, 1.0), _moved(second, third, 1.0), 2.0)
    return _moved(motion, weighted, _SECONDS / 6)


@trusted_kernel
def _moved(motion: Motion, rates: Motion, seconds: float) -> Motion:
    return (
        motion[0] + seconds * rates[0],
        motion[1] + seconds * rates[1],
        motion[2] + seconds * rates[2],
        motion[3] + seconds * rates[3],
        motion[4] + seconds * rates[4],
        motion[5] + seconds * rates[5],
    )


@trusted_kernel
def _rates(motion: Motion, force: float, poles: int) -> Motion:
    """Return how fast each part of the motion changes."""
    _, speed, long_angle, long_spin, short_angle, short_spin = motion
    push, mass, long_cosine, long_pull = _pole(0, long_angle, long_spin)
    if poles == 1:
        acceleration = (force + push) / (_CART_MASS + mass)
        return (
            speed,
            acceleration,
            long_spin,
            _turning(0, acceleration, long_cosine, long_pull),
            0.0,
            0.0,
        )
    short_push, short_mass, short_cosine, short_pull = _pole(1, short_angle, short_spin)
    acceleration = (force + push + short_push) / (_CART_MASS + mass + short_mass)
    long_turning = _turning(0, acceleration, long_cosine, long_pull)
    short_turning = _turning(1, acceleration, short_cosine, short_pull)
    return speed, acceleration, long_spin, long_turning, short_spin, short_turning


@trusted_kernel
def _pole(pole: int, angle: float, spin: float) -> tuple[float, float, float, float]:
    """Return a pole's f, w, cos θ, and μ θ' / (m l) + g sin θ."""
    mass, half_length = _MASSES[pole], HALF_LENGTHS[pole]
    square = angle * angle
    sine, cosine = angle * _series(_SINE_TERMS, square), _series(_COSINE_TERMS, square)
    pull = _FRICTION / (mass * half_length) * spin + _GRAVITY * sine
    push = mass * half_length * spin * spin * sine + 0.75 * mass * cosine * pull
    return push, mass * (1 - 0.75 * cosine * cosine), cosine, pull


@trusted_kernel
def _series(terms: tuple[float, ...], x: float) -> float:
    """Return the polynomial with these six coefficients, in Estrin's order, which is quickest."""
    square = x * x
    high = (terms[2] + x * terms[3]) + square * (terms[4] + x * terms[5])
    return (terms[0] + x * terms[1]) + square * high


@trusted_kernel
def _turning(pole: int, acceleration: float, cosine: float, pull: float) -> float:
    """Return a pole's θ''."""
    return -0.75 / HALF_LENGTHS[pole] * (acceleration * cosine + pull)
