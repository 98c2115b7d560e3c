"""Pac-Man in slow, plain Python: cells for tiles, and clocks that tick in every frame.

It takes a maze's rows, and shares nothing else with the compiled game.
"""

import dataclasses

MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]
SCARED = [6, 5, 4, 3, 2, 5, 2, 2, 1, 5, 2, 1, 1, 3, 1, 1, 0, 1]
BOOST = [20, 30] + [40] * 3 + [50] * 3 + [60] * 3 + [70] * 3 + [100] * 4
FRUIT = [100, 300, 500, 500, 700, 700, 1000, 1000, 2000, 2000, 3000, 3000]


def splitmix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield (z ^ z >> 31) >> 32


@dataclasses.dataclass
class Ghost:
    cell: tuple
    mode: str = "waiting"
    heading: int = 3
    scared: bool = False
    reverses: bool = False
    progress: int = 0
    speed: int = 0
    timer: int = 0


class PlainPacMan:
    def __init__(self, rows, seed, levels=21, noise=0.05):
        self.signs = {(x, y): sign for y, row in enumerate(rows) for x, sign in enumerate(row)}
        self.width, self.height, self.levels, self.noise = len(rows[0]), len(rows), levels, noise
        self.places = {sign: cell for cell, sign in self.signs.items()}
        self.draws = splitmix(seed)
        self.score = self.steps = self.level = self.dots = self.ghosts_eaten = self.deaths = 0
        self.to_door, front = {self.places["G"]: 0}, [self.places["G"]]
        for cell in front:
            for other in self.exits(cell).values():
                if other not in self.to_door:
                    self.to_door[other] = self.to_door[cell] + 1
                    front.append(other)
        self.next_level()

    def exits(self, cell):
        around = [((cell[0] + x) % self.width, (cell[1] + y) % self.height) for x, y in MOVES]
        return {d: c for d, c in enumerate(around) if self.signs[c] not in "#H-" and c != cell}

    def by_level(self, values, later):
        return values[self.level - 1] if self.level <= len(values) else later

    def speeds(self):
        """Pac-Man, energized, ghost, scared, in the tunnel."""
        rows = [(16, 18, 15, 10, 8)] + [(18, 19, 17, 11, 9)] * 3 + [(20, 20, 19, 12, 10)] * 16
        return self.by_level(rows, (18, None, 19, None, 10))

    def next_level(self):
        self.level += 1
        self.food = {cell: sign for cell, sign in self.signs.items() if sign in ".o"}
        self.eaten, self.died, self.suspended = 0, False, False
        self.next_life()

    def next_life(self):
        self.cell, self.heading, self.progress = self.places["P"], 3, 0
        self.ghosts = [Ghost(self.places["G"]) for _ in range(4)]
        self.scared = self.fruit = self.hunger = self.idle = self.clock = self.count = 0
        phases = [[7, 20, 7, 20, 5, 20, 5]] + [[7, 20, 7, 20, 5]] * 3
        self.phases, self.scatter = list(self.by_level(phases, [5, 20, 5, 20, 5])), True
        self.ghosts[0].mode = "roaming"
        self.arrive(0)
        self.release_by_dots()

    def boost(self, number):
        if number or self.suspended:
            return 0
        limit = self.by_level(BOOST, 120)
        return 2 if len(self.food) <= limit / 2 else 1 if len(self.food) <= limit else 0

    def arrive(self, number):
        """A ghost keeps the speed that it has on entering a tile, until the next."""
        ghost, (_, _, normal, scared, tunnel) = self.ghosts[number], self.speeds()
        if ghost.mode == "eaten":
            ghost.speed = 32
            if ghost.cell == self.places["G"]:
                ghost.mode, ghost.timer = "reviving", 64
        elif self.signs[ghost.cell] == "=":
            ghost.speed = tunnel
        else:
            ghost.speed = scared if ghost.scared else normal + self.boost(number)

    def waiting(self):
        return [number for number, ghost in enumerate(self.ghosts) if ghost.mode == "waiting"]

    def release(self, late=0):
        number = self.waiting()[0]
        self.ghosts[number].mode = "leaving"
        self.ghosts[number].timer = (48 if number == 1 else 80) + late
        self.count *= self.died

    def release_by_dots(self, late=0):
        limits = self.by_level([(0, 0, 30, 60), (0, 0, 0, 50)], (0, 0, 0, 0))
        limits = (0, 7, 17, 32) if self.died else limits
        while self.waiting() and self.count >= limits[self.waiting()[0]]:
            self.release(late)

    def reverse(self):
        for ghost in self.ghosts:
            ghost.reverses = ghost.mode == "roaming"

    def gain(self, points):
        self.score, self.hunger = self.score + points, 0

    def eat(self):
        if self.fruit > 0 and self.cell == self.places.get("F"):
            self.gain(self.by_level(FRUIT, 5000))
            self.fruit = 0
        sign = self.food.pop(self.cell, None)
        if sign is None:
            return 0
        self.gain(10 if sign == "." else 50)
        self.dots, self.eaten, self.count = self.dots + 1, self.eaten + 1, self.count + 1
        self.idle = 0
        self.release_by_dots()
        if self.eaten in (70, 170):
            self.fruit = 9 * 60
        if sign == ".":
            return 1
        self.reverse()
        if seconds := self.by_level(SCARED, 0):
            self.scared, self.worth = 60 * seconds, 200
            for ghost in self.ghosts:
                ghost.scared = ghost.mode in ("roaming", "waiting", "leaving")
        return 3

    def kills(self, number):
        ghost = self.ghosts[number]
        if ghost.mode != "roaming" or ghost.cell != self.cell:
            return False
        if not ghost.scared:
            return True
        self.gain(self.worth)
        self.worth, self.ghosts_eaten = 2 * self.worth, self.ghosts_eaten + 1
        ghost.mode, ghost.scared, ghost.reverses, ghost.progress = "eaten", False, False, 0
        self.arrive(number)
        return False

    def target(self, number):
        (x, y), (east, south) = self.cell, MOVES[self.heading]
        right, bottom = self.width - 1, self.height
        corner = [(right - 2, -3), (2, -3), (right, bottom), (0, bottom)][number]
        (bx, by), (cx, cy) = self.ghosts[0].cell, self.ghosts[3].cell
        if self.scatter and not self.boost(number):
            return corner
        return [
            (x, y),
            (x + 4 * east, y + 4 * south),
            (2 * (x + 2 * east) - bx, 2 * (y + 2 * south) - by),
            (x, y) if (cx - x) ** 2 + (cy - y) ** 2 >= 64 else corner,
        ][number]

    def direction(self, number):
        ghost = self.ghosts[number]
        exits, back = self.exits(ghost.cell), (ghost.heading + 2) % 4
        preferred = [d for d in (0, 3, 2, 1) if d in exits]
        if ghost.mode == "eaten":
            return min(preferred, key=lambda d: self.to_door[exits[d]])
        options = [d for d in preferred if d != back]
        if not options or (ghost.reverses and back in exits):
            return back
        if len(options) > 1 and (ghost.scared or next(self.draws) / 2**32 < self.noise):
            return sorted(options)[next(self.draws) * len(options) // 2**32]
        x, y = self.target(number)
        return min(options, key=lambda d: (exits[d][0] - x) ** 2 + (exits[d][1] - y) ** 2)

    def tick_clocks(self):
        self.fruit, self.hunger, self.idle = self.fruit - 1, self.hunger + 1, self.idle + 1
        if self.scared:
            self.scared -= 1
            for ghost in self.ghosts:
                ghost.scared &= self.scared > 0
        elif self.phases:
            self.clock += 1
            if self.clock == 60 * self.phases[0]:
                self.clock, self.phases, self.scatter = 0, self.phases[1:], not self.scatter
                self.reverse()
        if self.idle == (240 if self.level < 5 else 180):
            self.idle = 0
            if self.waiting():  # This frame is still to be taken off its timer.
                self.release(late=1)
                self.release_by_dots(late=1)

    def moves(self, number):
        ghost = self.ghosts[number]
        if ghost.mode in ("leaving", "reviving"):
            ghost.timer -= 1
            if ghost.timer:
                return False
            ghost.mode, ghost.heading, ghost.progress = "roaming", 3, 0
            self.suspended &= number != 3
        else:
            ghost.progress += 0 if ghost.mode == "waiting" else ghost.speed
            if ghost.progress < 128:
                return False
            ghost.progress -= 128
            ghost.heading = self.direction(number)
            ghost.cell, ghost.reverses = self.exits(ghost.cell)[ghost.heading], False
        self.arrive(number)
        return True

    def survives(self, frames):
        if any(map(self.kills, range(4))):
            return False
        speed = self.speeds()[1 if self.scared else 0]
        while self.progress < 128:
            self.progress, frames = self.progress + speed, frames + 1
        self.progress -= 128
        for _ in range(frames):
            self.tick_clocks()
            if any(self.moves(number) and self.kills(number) for number in range(4)):
                return False
        return self.hunger < 30 * 60

    def step(self, action):
        self.cell, self.heading, self.steps = self.exits(self.cell)[action], action, self.steps + 1
        stall = self.eat()
        if not self.food:
            if self.level == self.levels:
                return False
            self.next_level()
        elif not self.survives(stall):
            self.deaths += 1
            if self.deaths == (4 if self.score >= 10_000 else 3):
                return False
            self.died = self.suspended = True
            self.next_life()
        return True
