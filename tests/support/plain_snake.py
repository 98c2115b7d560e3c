"""Snake once more, slowly and from the rule sheet alone. Cells are (column, row)."""

import heapq
import math

MASK = 2**64 - 1


class PlainSnake:
    def __init__(self, seed, size, hunger):
        self.rng, self.size, self.hunger = seed, size, hunger
        middle = size // 2
        self.body = [(middle - behind, middle) for behind in range(3)]
        self.facing = (1, 0)
        self.moves, self.since_fruit, self.ending = [], 0, None
        self.place_fruit()

    def place_fruit(self):
        self.fruit = self.body[0]
        while self.fruit in self.body:
            bits = self.rng = (self.rng + 0x9E3779B97F4A7C15) & MASK
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
            index = ((bits ^ bits >> 31) >> 32) * self.size**2 >> 32
            self.fruit = (index % self.size, index // self.size)

    def inside(self, cell):
        return 0 <= cell[0] < self.size and 0 <= cell[1] < self.size

    def turned(self, action):
        x, y = self.facing
        return [(y, -x), (x, y), (-y, x)][action]

    def target(self, action):
        (x, y), (dx, dy) = self.body[0], self.turned(action)
        return (x + dx, y + dy)

    def is_safe(self, action):
        return self.inside(self.target(action)) and self.target(action) not in self.body[:-1]

    def step(self, action):
        self.moves.append(action)
        head = self.target(action)
        if not self.is_safe(action):
            self.ending = "died_body" if self.inside(head) else "died_wall"
            return False
        self.facing = self.turned(action)
        self.body.insert(0, head)
        self.since_fruit += 1
        if head != self.fruit:
            self.body.pop()
            self.ending = "died_hunger" if self.since_fruit == self.hunger else None
        elif len(self.body) == self.size**2:
            self.ending = "won"
        else:
            self.since_fruit = 0
            self.place_fruit()
        return self.ending is None

    def stats(self):
        return {
            "score": len(self.body) - 3,
            "fruits": len(self.body) - 3,
            "length": len(self.body),
            "steps": len(self.moves),
            "left_turns": self.moves.count(0),
            "right_turns": self.moves.count(2),
            **{end: self.ending == end for end in ("won", "died_wall", "died_body", "died_hunger")},
        }

    def window(self):
        (x, y), (fx, fy), (rx, ry) = self.body[0], self.facing, self.turned(2)
        inputs = []
        for ahead in (2, 1, 0, -1, -2):
            for right in (-2, -1, 0, 1, 2):
                cell = (x + ahead * fx + right * rx, y + ahead * fy + right * ry)
                if right != 0 or ahead not in (0, -1):
                    value = -0.5 if cell in self.body else cell == self.fruit
                    inputs.append(value if self.inside(cell) else -1)
        dx, dy = self.fruit[0] - x, self.fruit[1] - y
        return inputs + [0.5 / n if n else 1 for n in (dx * rx + dy * ry, dx * fx + dy * fy)]

    def tour_move(self):
        """The move along a closed tour of an even board, which passes through the start."""
        x, y = self.body[0]
        last, flip = self.size - 1, self.size // 2 % 2
        y = last - y if flip else y
        if x == 0:
            dx, dy = (0, -1) if y else (1, 0)
        elif y % 2 == 0:
            dx, dy = (1, 0) if x < last else (0, 1)
        else:
            dx, dy = (-1, 0) if x > 1 or y == last else (0, 1)
        return [self.turned(action) for action in range(3)].index((dx, -dy if flip else dy))

    def line_of_sight(self, eighths):
        """The cells from the head to the wall, that many eighths of a turn to the right."""
        (x, y), (fx, fy), (rx, ry) = self.body[0], self.facing, self.turned(2)
        ahead, right = (round(f(eighths * math.pi / 4)) for f in (math.cos, math.sin))
        dx, dy = ahead * fx + right * rx, ahead * fy + right * ry
        return [cell for n in range(1, self.size) if self.inside(cell := (x + n * dx, y + n * dy))]

    def rays(self):
        lines = [self.line_of_sight(eighths) for eighths in range(8)]
        seen = [
            (1 / (len(line) + 1), self.fruit in line, any(c in self.body for c in line))
            for line in lines
        ]
        tail = (self.body[-2][0] - self.body[-1][0], self.body[-2][1] - self.body[-1][1])
        around = [self.facing, self.turned(2), (-self.facing[0], -self.facing[1]), self.turned(0)]
        return [
            *(value for ray in seen for value in ray),
            *(self.facing == side for side in ((0, -1), (1, 0), (0, 1), (-1, 0))),
            *(tail == side for side in around),
        ]

    def probe(self, action):
        lines = [self.line_of_sight(eighths) for eighths in range(-3, 4)]
        free = [
            next((n for n, c in enumerate(line) if c in self.body), len(line)) for line in lines
        ]
        dx, dy = self.fruit[0] - self.body[0][0], self.fruit[1] - self.body[0][1]
        right, ahead = (dx * x + dy * y for x, y in (self.turned(2), self.facing))
        move = [action == other for other in range(3)]
        return [*free, math.atan2(right, ahead) / math.pi, *move, abs(dx) + abs(dy)]

    def space(self, action):
        if not self.is_safe(action):
            return [1] + [0] * 19
        head, side, (dx, dy) = self.target(action), self.size, self.turned(action)
        eats = head == self.fruit
        body = [head, *(self.body if eats else self.body[:-1])]
        free = {(x, y) for x in range(side) for y in range(side)} - set(body)
        steps = distances(head, free)
        to_tail = distances(head, free | {body[-1]}).get(body[-1])
        regions, left = 0, set(free)
        while left:
            regions += 1
            left -= set(distances(min(left), free))
        open_sides = [len(neighbours(cell) & free) for cell in free]
        wait = next(n for n, cell in enumerate(body[::-1]) if neighbours(cell) & set(steps))
        gap = [abs(x - self.fruit[0]) + abs(y - self.fruit[1]) for x, y in body[:2]]
        return [
            *(0, eats, self.fruit in steps, 2 * steps.get(self.fruit, 0) / side, gap[0] < gap[1]),
            (len(steps) - 1) / len(free) if free else 1,
            *(to_tail is not None, (to_tail or 0) / side, regions / 2),
            *(sum(count <= 1 for count in open_sides) / 4, len(neighbours(head) & free) / 2),
            sum(4 - count for count in open_sides) / (2 * side),
            *(action - 1, action != 1, len(body) / side**2),
            0 if eats else 8 * (self.since_fruit + 1) / self.hunger,
            *(
                sum(self.inside((head[0] + n * x, head[1] + n * y)) for n in range(1, side)) % 2
                for x, y in ((-dy, dx), (dx, dy))
            ),
            *(
                5 * (len(steps) - 1 < wait),
                8 * min(wait / len(steps), 1),
            ),
        ]

    def timing(self, action):
        if not self.is_safe(action):
            return [*self.space(action), 0, 0, 0, 0, 0]
        steps = {move: self.steps_to_fruit(move) for move in range(3) if self.is_safe(move)}
        eats = self.target(action) == self.fruit
        taken = {self.target(action), *(self.body if eats else self.body[:-1])}
        room = [cell for cell in neighbours(self.fruit) - taken if self.inside(cell)]
        is_quickest = steps[action] == min(steps.values())
        space = self.space(action)
        wins = eats and len(self.body) + 1 == self.size**2
        is_out = space[6] or wins or self.gets_out([self.target(action)], iter(range(200)))
        of_fruit = [2 * steps[action] / self.size, is_quickest, len(room) / 2]
        return [*space, *of_fruit, 5 * (is_out is False), 2 * (is_out is None)]

    def gets_out(self, path, budget):
        """Try each way on after the cells of `path`. Return None once the budget is spent."""
        body = [*path[::-1], *self.body][: len(self.body) + (self.fruit in path)]
        x, y = path[-1]
        for cell in filter(self.inside, [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]):
            if cell in path or cell in body[:-1]:
                continue
            if cell in self.body:
                return True
            if next(budget, None) is None:
                return None
            if (outcome := self.gets_out([*path, cell], budget)) is not False:
                return outcome
        return False

    def steps_to_fruit(self, action):
        """Find the earliest arrival, for a walker who may wait until the body has left a cell."""
        opens = {cell: step for step, cell in enumerate(self.body[::-1])}
        queue, done = [(0, self.target(action))], set()
        while queue[0][1] != self.fruit:
            steps, cell = heapq.heappop(queue)
            for other in filter(self.inside, neighbours(cell) - done):
                done.add(other)
                heapq.heappush(queue, (max(steps + 1, opens.get(other, 0)), other))
        return queue[0][0]


def neighbours(cell):
    x, y = cell
    return {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}


def distances(start, through):
    found, queue = {start: 0}, [start]
    for cell in queue:
        for other in neighbours(cell) & through:
            if other not in found:
                found[other] = found[cell] + 1
                queue.append(other)
    return found
