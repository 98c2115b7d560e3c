"""Snake and its nets in JAX, tuned for a CPU. It plays the same episodes as the compiled game.

A plain `vmap` of a `while_loop` steps every episode until the longest has ended. Here a fixed
number of lanes is refilled from a queue every few steps. Lanes are the last axis, so that XLA
vectorises across them. A cell holds the time when the head entered it, so that a step is one
scatter, and a new episode clears nothing.
"""

import functools
import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from experiments.peers import task
from experiments.peers.task import HUNGER, SIZE, SIZES

jax.config.update("jax_enable_x64", True)  # For the game's generator.

LANES, STEPS_BETWEEN_REFILLS = 128, 32

_STRIDE = SIZE + 4
_AREA, _MIDDLE, _WALL = _STRIDE**2, (SIZE // 2 + 2) * (_STRIDE + 1), 2**30
_AHEAD = np.array([-_STRIDE, 1, _STRIDE, -1], np.int32)
_FORWARD, _RIGHT = np.array(task.WINDOW, np.int32).T[:, :, None]


class Snakes(NamedTuple):
    """Each is (lanes,), but for `entered`, which is (lanes × cells,)."""

    entered: Any
    clock: Any
    head: Any
    heading: Any
    length: Any
    fruit: Any
    hungry: Any
    steps: Any
    rng: Any
    alive: Any


def _cells(snakes: Snakes, cells: Any) -> Any:
    origin = jnp.arange(len(snakes.head), dtype=jnp.int32) * _AREA
    return snakes.entered.at[origin + cells].get(
        mode="promise_in_bounds", wrap_negative_indices=False
    )


def _enter(snakes: Snakes, cells: Any, times: Any, wanted: Any) -> Snakes:
    origin = jnp.arange(len(snakes.head), dtype=jnp.int32) * _AREA
    places = snakes.entered.at[origin + cells]
    entered = places.max(
        jnp.where(wanted, times, 0), mode="promise_in_bounds", wrap_negative_indices=False
    )
    return snakes._replace(entered=entered)


def _place_fruit(snakes: Snakes, wanted: Any) -> Snakes:
    def draw(carry: Any) -> Any:
        rng, fruit, wanted = carry
        bits = rng = jnp.where(wanted, rng + np.uint64(0x9E3779B97F4A7C15), rng)
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        index = (((bits ^ (bits >> 31)) >> 32) * SIZE**2 >> 32).astype(jnp.int32)
        fruit = jnp.where(wanted, (index // SIZE + 2) * _STRIDE + index % SIZE + 2, fruit)
        return rng, fruit, wanted & (_cells(snakes, fruit) > snakes.clock - snakes.length)

    rng, fruit, _ = jax.lax.while_loop(
        lambda c: c[2].any(), draw, (snakes.rng, snakes.fruit, wanted)
    )
    return snakes._replace(rng=rng, fruit=fruit)


def _observe(snakes: Snakes) -> Any:
    ahead, right = (
        jnp.asarray(_AHEAD)[snakes.heading],
        jnp.asarray(np.roll(_AHEAD, -1))[snakes.heading],
    )
    cells = snakes.head + _FORWARD * ahead + _RIGHT * right
    entered, half = _cells(snakes, cells), np.float32(0.5)
    window = (cells == snakes.fruit) - half * (entered > snakes.clock - snakes.length)
    window -= half * (entered == _WALL)
    south = snakes.fruit // _STRIDE - snakes.head // _STRIDE
    east = snakes.fruit % _STRIDE - snakes.head % _STRIDE
    ways = jnp.stack([right, ahead])
    offsets = jnp.sign(ways) * jnp.where(jnp.abs(ways) == 1, east, south)
    nearness = jnp.where(offsets == 0, np.float32(1), half / offsets.astype(jnp.float32))
    return jnp.concatenate([window, nearness])


def _forward(layers: list[Any], values: Any) -> Any:
    """Each layer is (inputs and the bias, outputs, lanes).

    Written-out sums run four times as fast as a batched `einsum`, but only if XLA does not fuse
    the layers, which computes each value again for every use. A conditional keeps them apart.
    """
    for number, layer in enumerate(layers, 1):
        values = jax.lax.cond(values[0, 0] > -np.inf, _dense, lambda w, _: w[-1], layer, values)
        values = values if number == len(layers) else jnp.maximum(values, 0)
    return values


def _dense(layer: Any, values: Any) -> Any:
    return sum((layer[index] * row for index, row in enumerate(values)), layer[-1])


def _step(snakes: Snakes, layers: list[Any]) -> Snakes:
    left, straight, right = _forward(layers, _observe(snakes))
    turn = jnp.where(right > jnp.maximum(left, straight), 1, jnp.where(straight > left, 0, -1))
    heading = (snakes.heading + turn.astype(jnp.int32)) & 3
    target, clock = snakes.head + jnp.asarray(_AHEAD)[heading], snakes.clock + snakes.alive
    moves = snakes.alive & (_cells(snakes, target) <= clock - snakes.length)
    eats = moves & (target == snakes.fruit)
    length, hungry = snakes.length + eats, jnp.where(eats, 0, snakes.hungry + 1)
    snakes = _enter(snakes, target, clock, moves)._replace(
        clock=clock,
        head=jnp.where(moves, target, snakes.head),
        heading=heading,
        length=length,
        hungry=hungry,
        steps=snakes.steps + snakes.alive,
        alive=moves & (hungry < HUNGER) & (length < SIZE**2),
    )
    return _place_fruit(snakes, eats & snakes.alive)


def _restart(snakes: Snakes, fresh: Any, seeds: Any) -> Snakes:
    start = {"clock": snakes.clock + _AREA, "head": _MIDDLE, "heading": 1, "length": 3}
    start |= {"hungry": 0, "steps": 0, "rng": seeds, "alive": True}
    snakes = snakes._replace(
        **{k: jnp.where(fresh, v, getattr(snakes, k)) for k, v in start.items()}
    )
    behind = np.arange(3, dtype=np.int32)[:, None]
    return _place_fruit(_enter(snakes, _MIDDLE - behind, snakes.clock - behind, fresh), fresh)


@functools.partial(jax.jit, static_argnums=(2, 3))
def _play(genomes: Any, seeds: Any, lanes: int, steps: int) -> Any:
    total = len(genomes) * len(seeds)
    ends = np.cumsum([0, *((m + 1) * n for m, n in itertools.pairwise(SIZES))])

    def round_of_steps(carry: Any) -> Any:
        snakes, episodes, started, results = carry
        number = started + jnp.cumsum(~snakes.alive, dtype=jnp.int32) - 1
        fresh = ~snakes.alive & (number < total)
        episodes = jnp.where(fresh, number, episodes)
        snakes = _restart(snakes, fresh, seeds[episodes % len(seeds)])
        weights = genomes[episodes // len(seeds)].T
        parts = zip(itertools.pairwise(ends), SIZES[1:], strict=True)
        layers = [weights[a:b].reshape(-1, outputs, lanes) for (a, b), outputs in parts]
        snakes = jax.lax.fori_loop(0, steps, lambda _, now: _step(now, layers), snakes)
        results = results.at[:, episodes].set(jnp.stack([snakes.length - 3, snakes.steps]))
        return snakes, episodes, started + fresh.sum(dtype=jnp.int32), results

    board = np.pad(np.zeros((SIZE, SIZE), np.int32), 2, constant_values=_WALL).ravel()
    zeros = jnp.zeros(lanes, jnp.int32)
    state = (zeros, zeros + _MIDDLE, *[zeros] * 5, zeros.astype(jnp.uint64), zeros > 0)
    start = Snakes(jnp.tile(board, lanes), *state), zeros + total, jnp.int32(0)
    carry = (*start, jnp.zeros((2, total + 1), jnp.int32))
    carry = jax.lax.while_loop(lambda c: (c[2] < total) | c[0].alive.any(), round_of_steps, carry)
    return carry[3][:, :total].reshape(2, len(genomes), len(seeds))


def play(genomes: Any, seeds: Any) -> tuple[Any, Any]:
    results = _play(genomes, np.asarray(seeds, np.uint64), LANES, STEPS_BETWEEN_REFILLS)
    fruits, steps = np.asarray(results)
    return fruits, steps


def train(seed: int, announce: task.Announce, elites: float, crossed: float, sigma: float) -> None:
    from evosax.algorithms import SimpleGA

    fitness, genomes = task.judge(play, seed, announce), task.first_genomes(seed)
    algorithm = SimpleGA(task.POP, genomes[0], lambda _: np.float32(sigma))
    algorithm.elite_ratio = elites
    params = algorithm.default_params.replace(crossover_rate=crossed)
    key = jax.random.key(seed)
    state = algorithm.init(key, genomes, -fitness(genomes), params)
    while True:
        key, to_ask, to_tell = jax.random.split(key, 3)
        genomes, state = algorithm.ask(to_ask, state, params)
        genomes = genomes.astype(np.float32)
        state, _ = algorithm.tell(to_tell, genomes, -fitness(genomes), state, params)
