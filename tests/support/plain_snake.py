"""Snake once more, slowly and from the rule sheet alone. Cells are (column, row)."""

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
