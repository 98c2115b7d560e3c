"""Random draws for users' kernels. The generator is a field of a record, so a copy is a branch."""

import math

from games.core import maths, rng
from games.core.contract import Record
from games.jit.kernel import trusted_kernel


@trusted_kernel
def random_below(owner: Record, count: int) -> int:
    """Return a random whole number, and advance the generator. Kernels may call it.

    Args:
        owner: A record with the uint64 field `rng`, such as a game's state or an agent's memory.
        count: How many numbers there are to choose from.

    Returns:
        A number from 0 to `count` − 1.

    Raises:
        ValueError: Unless `count` is from 1 to 2³¹.
    """
    if not 1 <= count <= 2**31:
        raise ValueError("games.random_below needs a count from 1 to 2**31.")
    return rng.random_below(owner, count)


@trusted_kernel
def random_uniform(owner: Record) -> float:
    """Return a random float, and advance the generator. Kernels may call it.

    Args:
        owner: A record with the uint64 field `rng`, such as a game's state or an agent's memory.

    Returns:
        A number from 0 up to, but not including, 1. It has 53 random bits.
    """
    high = rng.draw(owner)
    return (high * 2**21 + (rng.draw(owner) >> 11)) / 2.0**53


@trusted_kernel
def random_normal(owner: Record) -> float:
    """Return a draw from the standard normal distribution, and advance the generator.

    Kernels may call it. The method is that of Box and Muller (1958).

    Args:
        owner: A record with the uint64 field `rng`, such as a game's state or an agent's memory.

    Returns:
        A number of mean 0 and standard deviation 1.
    """
    radius = math.sqrt(-2 * maths.log(1 - random_uniform(owner)))
    return radius * maths.cos(2 * math.pi * random_uniform(owner))
