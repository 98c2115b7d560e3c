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
_STRIDE, _BITS = SIZE + 4, 2**64 - 1
_AHEAD = (-_STRIDE, 1, _STRIDE, -1)
_BOARD = np.pad(np.zeros((SIZE, SIZE)), 2, constant_values=_WALL).ravel().tolist()
_CORNER = 2 * _STRIDE + 2
_WINDOWS = [
    operator.itemgetter(*(_CORNER + a * ahead + r * right for a, r in task.WINDOW))
    for ahead, right in zip(_AHEAD, _AHEAD[1:] + _AHEAD[:1], strict=True)
]


class Snake:
    def __init__(self, seed: int) -> None:
        head = (SIZE // 2 + 2) * (_STRIDE + 1)
        self.body, self.grid = collections.deque(range(head - 2, head + 1)), _BOARD.copy()
        self.grid[head - 2 : head + 1] = [_BODY] * 3
        self.heading, self.steps, self.fed_at, self.rng = 1, 0, 0, seed
        self._place_fruit()

    def observe(self) -> tuple[float, ...]:
        head = self.body[-1]
        south, east = self.fruit // _STRIDE - head // _STRIDE, self.fruit % _STRIDE - head % _STRIDE
        right, ahead = ((east, -south), (south, east), (-east, south), (-south, -east))[
            self.heading
        ]
        window = _WINDOWS[self.heading](self.grid[head - _CORNER : head + _CORNER + 1])
        return (*window, 0.5 / right if right else 1, 0.5 / ahead if ahead else 1)

    def step(self, action: int) -> bool:
        """Return whether the game goes on."""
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
        while True:
            bits = self.rng = (self.rng + 0x9E3779B97F4A7C15) & _BITS
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS
            row, column = divmod(((bits ^ bits >> 31) >> 32) * SIZE**2 >> 32, SIZE)
            self.fruit = _CORNER + row * _STRIDE + column
            if not self.grid[self.fruit]:
                self.grid[self.fruit] = _FRUIT
                return


def play(genomes: Array, seeds: Array) -> tuple[Array, Array]:
    results = []
    for genome in genomes:
        *hidden, (last_weights, last_bias) = [(of[:-1], of[-1]) for of in task.split(genome)]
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
    import pygad

    fitness, rng = task.judge(play, seed, announce), np.random.default_rng([seed, 1])

    def mutate(children: Array, _: Any) -> Array:
        picked = rng.random(children.shape) < rate
        children[picked] += rng.normal(0, sigma, picked.sum())
        return children

    pygad.GA(
        num_generations=10_000,
        initial_population=task.first_genomes(seed),
        gene_type=np.float32,
        fitness_func=lambda _, genomes, __: fitness(genomes),
        fitness_batch_size=task.POP,
        num_parents_mating=parents,
        keep_elitism=0,
        keep_parents=0,
        mutation_type=mutate,
        random_seed=seed,
        suppress_warnings=True,
    ).run()
