"""Snake and its nets in JAX, tuned for a CPU. It plays the same episodes as the compiled game.

A plain `vmap` of a `while_loop` steps every episode until the longest has ended. Here a fixed
number of lanes is refilled from a queue every few steps. Lanes are the last axis, so that XLA
vectorises across them. A cell holds the time when the head entered it, so that a step is one
scatter, and a new episode clears nothing.

On a GPU, each conditional and each inner loop makes the host wait for the card. So the form
`for_gpu` has none: a snake that needs a fruit draws one cell a step, and waits until it has it.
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

LANES = 128
STEPS_BETWEEN_REFILLS = 32

_STRIDE = SIZE + 4  # A board is a flat row of cells, with two cells of wall on every side.
_AREA = _STRIDE**2
_MIDDLE = (SIZE // 2 + 2) * (_STRIDE + 1)
_WALL = 2**30  # A time later than any clock's, so that a wall is never free.
_FIRST_LENGTH = 3
_NO_FRUIT = -1
_AHEAD = np.array([-_STRIDE, 1, _STRIDE, -1], np.int32)  # One step north, east, south and west.
_FORWARD, _RIGHT = np.array(task.WINDOW, np.int32).T[:, :, None]


class Snakes(NamedTuple):
    """The game in each lane. Every field is (lanes,), but for `entered`.

    `entered` (lanes × cells,) holds the time on the lane's `clock` when the head last entered each
    cell. The body is in the cells that were entered in the last `length` steps.
    """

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


class _Progress(NamedTuple):
    """What one round of steps hands to the next."""

    snakes: Snakes
    episodes: Any
    """The number of each lane's episode, (lanes,)."""
    started: Any
    """How many episodes have been started."""
    results: Any
    """Fruits and steps, (2, episodes + 1). Lanes that never had an episode write to the last."""


def _entered_at(snakes: Snakes, cells: Any) -> Any:
    """Return when the head last entered each of `cells` (..., lanes)."""
    origin = jnp.arange(len(snakes.head), dtype=jnp.int32) * _AREA
    return snakes.entered.at[origin + cells].get(
        mode="promise_in_bounds", wrap_negative_indices=False
    )


def _enter(snakes: Snakes, cells: Any, times: Any, wanted: Any) -> Snakes:
    """Mark `cells` (..., lanes) as entered at `times`, in the lanes that are `wanted`."""
    origin = jnp.arange(len(snakes.head), dtype=jnp.int32) * _AREA
    places = snakes.entered.at[origin + cells]
    entered = places.max(
        jnp.where(wanted, times, 0), mode="promise_in_bounds", wrap_negative_indices=False
    )
    return snakes._replace(entered=entered)


def _place_fruit(snakes: Snakes, wanted: Any, for_gpu: bool) -> Snakes:
    """In the `wanted` lanes, draw cells with SplitMix64 until one is free, as the game does."""

    def draw(carry: Any) -> Any:
        rng, fruit, wanted = carry
        bits = rng = jnp.where(wanted, rng + np.uint64(0x9E3779B97F4A7C15), rng)
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        index = (((bits ^ (bits >> 31)) >> 32) * SIZE**2 >> 32).astype(jnp.int32)
        fruit = jnp.where(wanted, (index // SIZE + 2) * _STRIDE + index % SIZE + 2, fruit)
        return rng, fruit, wanted & (_entered_at(snakes, fruit) > snakes.clock - snakes.length)

    def any_wanted(carry: Any) -> Any:
        _, _, wanted = carry
        return wanted.any()

    if for_gpu:
        rng, fruit, waits = draw((snakes.rng, snakes.fruit, wanted | (snakes.fruit == _NO_FRUIT)))
        return snakes._replace(rng=rng, fruit=jnp.where(waits, _NO_FRUIT, fruit))
    rng, fruit, _ = jax.lax.while_loop(any_wanted, draw, (snakes.rng, snakes.fruit, wanted))
    return snakes._replace(rng=rng, fruit=fruit)


def _observe(snakes: Snakes) -> Any:
    """Return the net's inputs (25, lanes): the window, and the fruit's nearness right and ahead."""
    ahead = jnp.asarray(_AHEAD)[snakes.heading]
    right = jnp.asarray(np.roll(_AHEAD, -1))[snakes.heading]
    cells = snakes.head + _FORWARD * ahead + _RIGHT * right
    entered = _entered_at(snakes, cells)
    half = np.float32(0.5)
    window = (cells == snakes.fruit) - half * (entered > snakes.clock - snakes.length)
    window -= half * (entered == _WALL)
    south = snakes.fruit // _STRIDE - snakes.head // _STRIDE
    east = snakes.fruit % _STRIDE - snakes.head % _STRIDE
    ways = jnp.stack([right, ahead])
    offsets = jnp.sign(ways) * jnp.where(jnp.abs(ways) == 1, east, south)
    nearness = jnp.where(offsets == 0, np.float32(1), half / offsets.astype(jnp.float32))
    return jnp.concatenate([window, nearness])


def _forward(layers: list[Any], values: Any, for_gpu: bool) -> Any:
    """Return the outputs (3, lanes). Each layer is (inputs and the bias, outputs, lanes).

    Written-out sums run four times as fast as a batched `einsum`, but only if XLA does not fuse
    the layers, which computes each value again for every use. A conditional keeps them apart.
    """
    for number, layer in enumerate(layers, 1):
        if for_gpu:
            values = jax.lax.optimization_barrier(_dense(layer, values))
        else:
            always = values[0, 0] > -np.inf  # XLA cannot tell that this is true.
            values = jax.lax.cond(always, _dense, lambda unused, _: unused[-1], layer, values)
        if number < len(layers):
            values = jnp.maximum(values, 0)
    return values


def _dense(layer: Any, values: Any) -> Any:
    return sum((layer[index] * row for index, row in enumerate(values)), layer[-1])


def _step(snakes: Snakes, layers: list[Any], for_gpu: bool) -> Snakes:
    """Let the net of each live lane make one move."""
    before = snakes
    if for_gpu:
        snakes = snakes._replace(alive=snakes.alive & (snakes.fruit != _NO_FRUIT))
    left, straight, right = _forward(layers, _observe(snakes), for_gpu)
    turn = jnp.where(right > jnp.maximum(left, straight), 1, jnp.where(straight > left, 0, -1))
    heading = (snakes.heading + turn.astype(jnp.int32)) & 3
    target = snakes.head + jnp.asarray(_AHEAD)[heading]
    clock = snakes.clock + snakes.alive
    moves = snakes.alive & (_entered_at(snakes, target) <= clock - snakes.length)
    eats = moves & (target == snakes.fruit)
    length = snakes.length + eats
    hungry = jnp.where(eats, 0, snakes.hungry + 1)
    snakes = _enter(snakes, target, clock, moves)._replace(
        clock=clock,
        head=jnp.where(moves, target, snakes.head),
        heading=heading,
        length=length,
        hungry=hungry,
        steps=snakes.steps + snakes.alive,
        alive=moves & (hungry < HUNGER) & (length < SIZE**2),
    )
    if for_gpu:
        waits = before.fruit == _NO_FRUIT
        snakes = snakes._replace(
            heading=jnp.where(waits, before.heading, snakes.heading),
            hungry=jnp.where(waits, before.hungry, snakes.hungry),
            alive=jnp.where(waits, before.alive, snakes.alive),
        )
    return _place_fruit(snakes, eats & snakes.alive, for_gpu)


def _restart(snakes: Snakes, fresh: Any, seeds: Any, for_gpu: bool) -> Snakes:
    """Start an episode in the `fresh` lanes. Moving the clock far on frees the old body's cells."""
    snakes = snakes._replace(
        clock=jnp.where(fresh, snakes.clock + _AREA, snakes.clock),
        head=jnp.where(fresh, _MIDDLE, snakes.head),
        heading=jnp.where(fresh, 1, snakes.heading),
        length=jnp.where(fresh, _FIRST_LENGTH, snakes.length),
        hungry=jnp.where(fresh, 0, snakes.hungry),
        steps=jnp.where(fresh, 0, snakes.steps),
        rng=jnp.where(fresh, seeds, snakes.rng),
        alive=jnp.where(fresh, True, snakes.alive),
    )
    behind = np.arange(_FIRST_LENGTH, dtype=np.int32)[:, None]
    snakes = _enter(snakes, _MIDDLE - behind, snakes.clock - behind, fresh)
    return _place_fruit(snakes, fresh, for_gpu)


@functools.partial(jax.jit, static_argnums=(2, 3, 4))
def play_in_lanes(genomes: Any, seeds: Any, lanes: int, steps: int, for_gpu: bool) -> Any:
    """Return fruits and steps (2, genomes, seeds). Lanes are refilled after every `steps` steps."""
    total = len(genomes) * len(seeds)
    layer_genes = [(inputs + 1) * outputs for inputs, outputs in itertools.pairwise(SIZES)]
    ends = np.cumsum([0, *layer_genes])

    def round_of_steps(progress: _Progress) -> _Progress:
        snakes, episodes, started, results = progress
        number = started + jnp.cumsum(~snakes.alive, dtype=jnp.int32) - 1
        fresh = ~snakes.alive & (number < total)
        episodes = jnp.where(fresh, number, episodes)
        snakes = _restart(snakes, fresh, seeds[episodes % len(seeds)], for_gpu)
        weights = genomes[episodes // len(seeds)].T
        parts = zip(itertools.pairwise(ends), SIZES[1:], strict=True)
        layers = [weights[start:end].reshape(-1, outputs, lanes) for (start, end), outputs in parts]
        snakes = jax.lax.fori_loop(0, steps, lambda _, now: _step(now, layers, for_gpu), snakes)
        fruits = snakes.length - _FIRST_LENGTH
        results = results.at[:, episodes].set(jnp.stack([fruits, snakes.steps]))
        return _Progress(snakes, episodes, started + fresh.sum(dtype=jnp.int32), results)

    def is_unfinished(progress: _Progress) -> Any:
        return (progress.started < total) | progress.snakes.alive.any()

    board = np.pad(np.zeros((SIZE, SIZE), np.int32), 2, constant_values=_WALL).ravel()
    zeros = jnp.zeros(lanes, jnp.int32)
    idle = Snakes(
        entered=jnp.tile(board, lanes),
        clock=zeros,
        head=zeros + _MIDDLE,
        heading=zeros,
        length=zeros,
        fruit=zeros,
        hungry=zeros,
        steps=zeros,
        rng=zeros.astype(jnp.uint64),
        alive=zeros > 0,
    )
    progress = _Progress(
        snakes=idle,
        episodes=zeros + total,
        started=jnp.int32(0),
        results=jnp.zeros((2, total + 1), jnp.int32),
    )
    progress = jax.lax.while_loop(is_unfinished, round_of_steps, progress)
    return progress.results[:, :total].reshape(2, len(genomes), len(seeds))


def play(genomes: Any, seeds: Any) -> tuple[Any, Any]:
    """Return the fruits and the steps, each (genomes, seeds), of every genome on every seed."""
    results = play_in_lanes(
        genomes, np.asarray(seeds, np.uint64), LANES, STEPS_BETWEEN_REFILLS, False
    )
    fruits, steps = np.asarray(results)
    return fruits, steps


def train(seed: int, announce: task.Announce, elites: float, crossed: float, sigma: float) -> None:
    """Train with evosax's SimpleGA until the process is ended. It minimises, so gets −fitness."""
    from evosax.algorithms import SimpleGA

    fitness = task.judge(play, seed, announce)
    genomes = task.first_genomes(seed)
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
