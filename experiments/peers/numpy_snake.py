"""The baseline: Snake and its nets in plain numpy, with the whole population in lock-step.

It plays the same episodes as the compiled game. To be a fair rival, it multiplies each genome's
episodes as one matrix, steps only live episodes, and drops genomes whose episodes have all ended.
"""

from typing import Any

import numpy as np

from evo.algorithms.ga import GeneticAlgorithm
from experiments.peers import task
from experiments.peers.task import HUNGER, SIZE, Array

# A cell holds twice the value that the net sees, so that it fits in an integer.
_WALL, _BODY, _FRUIT = -2, -1, 2
_INPUTS = task.SIZES[0]
_ACTIONS = task.SIZES[-1]
_WINDOW_CELLS = len(task.WINDOW)
_FIRST_LENGTH = 3
_STEPS_BETWEEN_DROPS = 16  # How often the genomes whose episodes have all ended are dropped.


class LockStepSnakes:
    """Many games of Snake as arrays, one for each seed.

    A board is a flat row of cells, with two cells of wall on every side. Headings count clockwise
    from north. The methods take `live` (n,), the indices of the games to act on.
    """

    def __init__(self, seeds: Array, size: int, hunger: int) -> None:
        self.size = size
        self.hunger = hunger
        self.stride = size + 4
        count = len(seeds)
        area = self.stride**2
        self.ahead = np.array([-self.stride, 1, self.stride, -1])
        forward, right = np.array(task.WINDOW).T
        self.window = forward * self.ahead[:, None] + right * np.roll(self.ahead, -1)[:, None]

        # For each heading and each offset to the fruit, the two last inputs.
        south, east = np.mgrid[-size : size + 1, -size : size + 1].reshape(2, -1)
        turned = np.array([(east, -south), (south, east), (-east, south), (-south, -east)])
        nearness = np.where(turned == 0, 1, 0.5 / np.where(turned == 0, 1, turned))
        self.nearness = nearness.transpose(0, 2, 1).astype(np.float32)
        rows, columns = np.divmod(np.arange(area), self.stride)
        self.place = rows * (2 * size + 1) + columns

        board = np.pad(np.zeros((size, size), np.int8), 2, constant_values=_WALL).ravel()
        middle = (size // 2 + 2) * (self.stride + 1)
        board[middle - 2 : middle + 1] = _BODY
        self.grid = np.tile(board, count)
        self.origin = np.arange(count) * area  # Where each game's board starts in `grid`.
        self.trail = np.zeros((size * size, count), np.int16)  # A ring of the head's past cells.
        self.trail[[0, -1, -2]] = middle - np.arange(_FIRST_LENGTH)[:, None]
        self.head = np.full(count, middle)
        self.heading = np.ones(count, int)
        self.length = np.full(count, _FIRST_LENGTH)
        self.fed_at = np.zeros(count, int)
        self.fruit = np.zeros(count, int)
        self.rng = seeds.astype(np.uint64)
        self.time = 0
        self._place_fruit(np.arange(count))

    def observe(self, live: Array) -> Array:
        """Return the net's inputs (n, 25): the window, and the fruit's nearness right and ahead."""
        head, heading = self.head[live], self.heading[live]
        inputs = np.empty((len(live), _INPUTS), np.float32)
        cells = self.window.take(heading, axis=0) + (self.origin[live] + head)[:, None]
        np.multiply(self.grid.take(cells), np.float32(0.5), out=inputs[:, :_WINDOW_CELLS])
        offset = self.place[self.fruit[live]] - self.place[head] + self.nearness.shape[1] // 2
        inputs[:, _WINDOW_CELLS:] = self.nearness[heading, offset]
        return inputs

    def step(self, live: Array, actions: Array) -> Array:
        """Turn left (0), go straight (1) or turn right (2). Return which games (n,) go on."""
        self.time += 1
        heading = self.heading[live] = (self.heading[live] + actions - 1) & 3
        head = self.head[live] = self.head[live] + self.ahead[heading]
        origin = self.origin[live]
        tail = self.trail[(self.time - self.length[live]) % len(self.trail), live]
        ate = head == self.fruit[live]
        self.grid[(origin + tail)[~ate]] = 0
        alive: Array = self.grid[origin + head] >= 0
        self.grid[origin + head] = _BODY
        self.trail[self.time % len(self.trail), live] = head
        self.length[live[ate]] += 1
        self.fed_at[live[ate]] = self.time
        alive &= (self.time - self.fed_at[live] < self.hunger) & (self.length[live] < self.size**2)
        self._place_fruit(live[ate & alive])
        return alive

    def _place_fruit(self, games: Array) -> None:
        """Draw cells with SplitMix64, as the compiled game does, until each game has a free one."""
        while len(games):
            bits = self.rng[games] = self.rng[games] + np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
            index = (((bits ^ (bits >> 31)) >> 32) * self.size**2 >> 32).astype(int)
            cell = self.fruit[games] = (
                (index // self.size + 2) * self.stride + index % self.size + 2
            )
            free = self.grid[self.origin[games] + cell] == 0
            self.grid[(self.origin[games] + cell)[free]] = _FRUIT
            games = games[~free]


def play(genomes: Array, seeds: Array) -> tuple[Array, Array]:
    """Return the fruits and the steps, each (genomes, seeds), of every genome on every seed."""
    snakes = LockStepSnakes(np.tile(seeds, len(genomes)), SIZE, HUNGER)
    layers = [(layer[:, :-1].copy(), layer[:, -1:].copy()) for layer in task.split(genomes)]
    steps = np.zeros(len(genomes) * len(seeds), int)
    live = rows = np.arange(len(steps))  # `rows`: where each live game is in `inputs`
    inputs = np.zeros((len(genomes), len(seeds), _INPUTS), np.float32)
    while len(live):
        inputs.reshape(-1, _INPUTS)[rows] = snakes.observe(live)
        values = inputs
        for number, (weights, bias) in enumerate(layers, 1):
            values = values @ weights
            values += bias
            if number < len(layers):
                np.maximum(values, 0, out=values)
        alive = snakes.step(live, values.reshape(-1, _ACTIONS)[rows].argmax(axis=1))
        steps[live[~alive]] = snakes.time
        live, rows = live[alive], rows[alive]
        if snakes.time % _STEPS_BETWEEN_DROPS == 0:
            kept, places = np.unique(rows // len(seeds), return_inverse=True)
            layers = [(weights[kept], bias[kept]) for weights, bias in layers]
            inputs = inputs[kept]
            rows = places * len(seeds) + rows % len(seeds)
    shape = (len(genomes), len(seeds))
    return (snakes.length - _FIRST_LENGTH).reshape(shape), steps.reshape(shape)


def train(seed: int, announce: task.Announce, **settings: Any) -> None:
    """Train until the process is ended, with evo's genetic algorithm, which is plain numpy too."""
    fitness = task.judge(play, seed, announce)
    algorithm = GeneticAlgorithm(genes=task.GENES, pop=task.POP, seed=seed, **settings)
    while True:
        algorithm.tell(fitness(algorithm.ask()))
