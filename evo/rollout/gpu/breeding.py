"""Builds a generation on the GPU from its recipe, with a thread for each member.

The GPU keeps the survivors as a node does, and builds the next from them. So only recipes cross the
bus.
"""

import math

import numpy as np

from evo.algorithms.recipes.breeding import COPY, Breeding, build
from evo.algorithms.recipes.recipe import Parents, Recipe, Rows
from evo.backends.gpu import WARP, Gpu
from evo.rollout.gpu import warp
from evo.rollout.gpu.program import GpuArray, Program, Room, Source
from evo.rollout.gpu.signature import Signature, Space
from games.core.contract import Array
from games.jit.kernel import trusted_kernel

_MOST_BYTES_AT_ONCE = 2**26  # Of the genomes that the host builds and sends.
_MOST_HELD = 4  # Sets of survivors, since islands and the jobs of a sweep take turns.


def row_length(genes: int) -> int:
    """Return the length of a genome's row on the GPU.

    That is an odd multiple of 4, so that threads can load 4 genes at a time, and those with
    different genomes from different banks of shared memory.
    """
    return 4 * (math.ceil(genes / 4) | 1)


@trusted_kernel
def _build_all(breeding: Breeding, genes: int, genomes: Array) -> None:
    member = warp.thread()
    if member < len(breeding.members):
        build(breeding, member, genomes[member][:genes])


def breeding_source() -> Source:
    """Return what the breeding program is compiled from. It serves every size of genome."""
    genomes = np.zeros((1, 1), np.float32)
    arguments = {"breeding": Recipe.of(genomes).breeding, "genes": 0, "genomes": genomes}
    spaces = dict.fromkeys(arguments, Space.GIVEN) | {"breeding.tables": Space.FIXED}
    return Source(_build_all, Signature(arguments, spaces))


def padded(genomes: Array) -> Array:
    """Return genomes (any, genes) in rows of the length that they have on the GPU."""
    rows = np.zeros((len(genomes), row_length(genomes.shape[1])), np.float32)
    rows[:, : genomes.shape[1]] = genomes
    return rows


class Breeder:
    """Builds generations of genomes of one length. Its parents take at most `most_bytes`."""

    def __init__(self, gpu: Gpu, genes: int, most_bytes: int) -> None:
        self._gpu = gpu
        self._genes = genes
        self.row_bytes = 4 * row_length(genes)
        self._most_parents = most_bytes // (_MOST_HELD + 2) // self.row_bytes
        self._program = Program(gpu, breeding_source)
        self._generation, self._unnamed, self._spare = Room(gpu), Room(gpu), Room(gpu)
        self._held: dict[str, Room] = {}
        """The survivors, by their name."""

    def build(self, recipe: Recipe) -> GpuArray:
        """Return the members (members, row length). The next call writes over them."""
        is_array = not recipe.parents.name and (recipe.members[:, 2] == COPY).all()
        if is_array or len(recipe.parents) > self._most_parents:
            self._send(recipe, self._generation)
        else:
            self._build(recipe, self._room_with(recipe.parents), self._generation)
        return self._rows_in(self._generation, len(recipe))

    def _room_with(self, parents: Parents) -> Room:
        if not parents.name:
            self._send(parents, self._unnamed)
            return self._unnamed
        if parents.name not in self._held:
            room, self._spare = self._spare, Room(self._gpu)
            if parents.origin and parents.origin[0] in self._held:
                self._spare = self._held.pop(parents.origin[0])
                self._build(parents.origin[1], self._spare, room)
            else:
                self._send(parents, room)
            self._held[parents.name] = room
            if len(self._held) > _MOST_HELD:
                del self._held[next(iter(self._held))]
        return self._held[parents.name]

    def _send(self, genomes: Rows, room: Room) -> None:
        address = room.holding(len(genomes) * self.row_bytes).address
        count = max(_MOST_BYTES_AT_ONCE // self.row_bytes, 1)
        for first in range(0, len(genomes), count):
            self._gpu.write(
                address + first * self.row_bytes, padded(genomes[first : first + count])
            )

    def _build(self, recipe: Recipe, parents: Room, room: Room) -> None:
        """Start building a recipe from the parents that are on the GPU, whatever its own are."""
        count = int(recipe.members[:, :2].max()) + 1
        breeding = recipe.breeding_from(
            self._rows_in(parents, count), np.arange(count, dtype=np.int32)
        )
        room.holding(len(recipe) * self.row_bytes)
        genomes = self._rows_in(room, len(recipe))
        words = self._program.bind(0, breeding=breeding, genes=self._genes, genomes=genomes)
        self._gpu.launch(self._program.function, math.ceil(len(recipe) / WARP), WARP, words)

    def _rows_in(self, room: Room, count: int) -> GpuArray:
        return GpuArray(room.buffer, (count, row_length(self._genes)))
