"""PyGAD as it is commonly used: a game in plain Python, and a net in numpy.

To be a fair rival, a genome's episodes go through the net as one matrix, and the mutation is
vectorised, since PyGAD's own loops over the genes in Python.
"""

import collections
import operator
from typing import Any

import numpy as np

from experiments.peers import task
from experiments.peers.task import HUNGER, SIZE, Array

_WALL, _BODY, _FRUIT = -1.0, -0.5, 1.0
_STRIDE = SIZE + 4  # The board is a flat list, with two cells of wall on every side.
_UINT64_MASK = 2**64 - 1
_AHEAD = (-_STRIDE, 1, _STRIDE, -1)  # One step north, east, south and west.
_BOARD = np.pad(np.zeros((SIZE, SIZE)), 2, constant_values=_WALL).ravel().tolist()
_CORNER = 2 * _STRIDE + 2  # Two rows and two columns: from a window's corner to its centre.
# For each heading, a function that picks the window's cells from the slice around the head.
_WINDOWS = [
    operator.itemgetter(*[_CORNER + up * ahead + across * right for up, across in task.WINDOW])
    for ahead, right in zip(_AHEAD, _AHEAD[1:] + _AHEAD[:1], strict=True)
]


class Snake:
    """One game. `body` holds the snake's cells from its tail to its head."""

    def __init__(self, seed: int) -> None:
        head = (SIZE // 2 + 2) * (_STRIDE + 1)
        self.body = collections.deque(range(head - 2, head + 1))
        self.grid = _BOARD.copy()
        self.grid[head - 2 : head + 1] = [_BODY] * 3
        self.heading = 1
        self.steps = 0
        self.fed_at = 0
        self.rng = seed
        self._place_fruit()

    def observe(self) -> tuple[float, ...]:
        """Return the net's 25 inputs: the window, and the fruit's nearness right and ahead."""
        head = self.body[-1]
        south = self.fruit // _STRIDE - head // _STRIDE
        east = self.fruit % _STRIDE - head % _STRIDE
        by_heading = ((east, -south), (south, east), (-east, south), (-south, -east))
        right, ahead = by_heading[self.heading]
        window = _WINDOWS[self.heading](self.grid[head - _CORNER : head + _CORNER + 1])
        return (*window, 0.5 / right if right else 1, 0.5 / ahead if ahead else 1)

    def step(self, action: int) -> bool:
        """Turn left (0), go straight (1) or turn right (2). Return whether the game goes on."""
        self.steps += 1
        self.heading = (self.heading + action - 1) & 3
        target = self.body[-1] + _AHEAD[self.heading]
        if self.grid[target] < 0 and target != self.body[0]:
            return False
        if target != self.fruit:
            self.grid[self.body.popleft()] = 0
        self.body.append(target)
        self.grid[target] = _BODY
        if len(self.body) == SIZE**2:
            return False
        if target == self.fruit:
            self.fed_at = self.steps
            self._place_fruit()
        return self.steps - self.fed_at < HUNGER

    def _place_fruit(self) -> None:
        """Draw cells with SplitMix64, as the compiled game does, until one is free."""
        while True:
            bits = self.rng = (self.rng + 0x9E3779B97F4A7C15) & _UINT64_MASK
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _UINT64_MASK
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _UINT64_MASK
            row, column = divmod(((bits ^ bits >> 31) >> 32) * SIZE**2 >> 32, SIZE)
            self.fruit = _CORNER + row * _STRIDE + column
            if not self.grid[self.fruit]:
                self.grid[self.fruit] = _FRUIT
                return


def play(genomes: Array, seeds: Array) -> tuple[Array, Array]:
    """Return the fruits and the steps, each (genomes, seeds), of every genome on every seed."""
    results = []
    for genome in genomes:
        layers = [(layer[:-1], layer[-1]) for layer in task.split(genome)]
        hidden = layers[:-1]
        last_weights, last_bias = layers[-1]
        live = snakes = [Snake(int(seed)) for seed in seeds]
        while live:
            values = np.array([snake.observe() for snake in live], np.float32)
            for weights, bias in hidden:
                values = np.maximum(values.dot(weights) + bias, 0)
            actions = (values.dot(last_weights) + last_bias).argmax(axis=1).tolist()
            live = [
                snake for snake, action in zip(live, actions, strict=True) if snake.step(action)
            ]
        results.append([(len(snake.body) - 3, snake.steps) for snake in snakes])
    fruits, steps = np.array(results).transpose(2, 0, 1)
    return fruits, steps


def train(seed: int, announce: task.Announce, parents: int, rate: float, sigma: float) -> None:
    """Train with PyGAD: `parents` genomes mate, and a share `rate` of genes moves by `sigma`."""
    import pygad

    fitness = task.judge(play, seed, announce)
    rng = np.random.default_rng([seed, 1])

    def mutate(children: Array, _: Any) -> Array:
        picked = rng.random(children.shape) < rate
        children[picked] += rng.normal(0, sigma, picked.sum())
        return children

    pygad.GA(
        num_generations=10_000,
        initial_population=task.first_genomes(seed),
        gene_type=np.float32,
        fitness_func=lambda _ga, genomes, _indices: fitness(genomes),
        fitness_batch_size=task.POP,
        num_parents_mating=parents,
        keep_elitism=0,
        keep_parents=0,
        mutation_type=mutate,
        random_seed=seed,
        suppress_warnings=True,
    ).run()
