"""The distances from points to their nearest neighbours, exactly, in any number of dimensions.

The points are split into compact blocks, as the leaves of a k-d tree are. In few dimensions, most
blocks are too far from a point to be looked at. In many, none is, but vector code measures a whole
block at once. There, a search down a tree is several times as slow.
"""

import numpy as np

from games.core.contract import Array
from games.jit.kernel import trusted_kernel

_BLOCK = 128
_UNROLLED = 4  # So many dimensions are summed in one pass over a block.


def nearest_distances(points: Array, asked: int, count: int) -> Array:
    """Return the `count` smallest distances from each of the first `asked` points to any point.

    `points` is (any, dimensions), and the result (asked, count), rising from a point's 0 to itself.
    """
    members = _blocks(points)
    padded = np.pad(np.asarray(points, np.float64), [(0, 0), (0, -points.shape[1] % _UNROLLED)])
    blocks = np.ascontiguousarray(padded[members].transpose(0, 2, 1))
    boxes = np.stack([blocks.min(axis=2), blocks.max(axis=2)], axis=1)
    blocks[-1, :, len(points) - _BLOCK * (len(members) - 1) :] = np.inf
    members.ravel()[len(points) :] = asked  # The repeats are neither found nor asked about.
    heaps = np.full((asked, count), np.inf)
    _search(padded, members, blocks, boxes, heaps, np.empty(_BLOCK))
    distances: Array = np.sqrt(np.sort(heaps, axis=1))
    return distances


def _blocks(points: Array) -> Array:
    """Return the points' numbers (blocks, _BLOCK). The last number is repeated to fill its row."""
    order = np.concatenate(_split(points, np.arange(len(points))))
    return np.pad(order, (0, -len(order) % _BLOCK), mode="edge").reshape(-1, _BLOCK)


def _split(points: Array, numbers: Array) -> list[Array]:
    """Cut some points in two across their widest dimension, and so on down to single blocks."""
    if len(numbers) <= _BLOCK:
        return [numbers]
    values = points[numbers]
    cut = 2 ** ((len(numbers) - 1).bit_length() - 1)  # So every block but the last is full.
    numbers = numbers[np.argpartition(values[:, np.ptp(values, axis=0).argmax()], cut)]
    return _split(points, numbers[:cut]) + _split(points, numbers[cut:])


@trusted_kernel
def _search(
    points: Array, members: Array, blocks: Array, boxes: Array, heaps: Array, squares: Array
) -> None:
    """Fill the heap of each asked point with its smallest squared distances, the largest on top.

    `blocks` is (blocks, dimensions, _BLOCK), and `boxes` has each one's lowest and highest corner.
    """
    for own in range(len(blocks)):
        reach = np.inf  # No point of its own block has any use for one that is further.
        for step in range(2 * len(blocks)):
            other = own ^ step  # Its own block, then its sibling in the tree, then its cousins.
            if other >= len(blocks) or _gap(boxes[own, 0], boxes[own, 1], boxes[other]) >= reach:
                continue
            reach = 0.0
            for number in members[own]:
                if number < len(heaps):
                    point, heap = points[number], heaps[number]
                    if _gap(point, point, boxes[other]) < heap[0]:
                        _squares_to_block(point, blocks[other], squares)
                        _keep_smallest(heap, squares)
                    reach = max(reach, heap[0])


@trusted_kernel
def _gap(lowest: Array, highest: Array, box: Array) -> float:
    """Return the squared distance between a box with these corners and another."""
    total = 0.0
    for axis in range(len(lowest)):
        total += max(box[0, axis] - highest[axis], lowest[axis] - box[1, axis], 0.0) ** 2
    return total


@trusted_kernel
def _squares_to_block(point: Array, block: Array, squares: Array) -> None:
    for place in range(_BLOCK):
        squares[place] = 0.0
    for group in range(len(point) // _UNROLLED):
        axis = _UNROLLED * group
        w, x, y, z = point[axis], point[axis + 1], point[axis + 2], point[axis + 3]
        ws, xs, ys, zs = block[axis], block[axis + 1], block[axis + 2], block[axis + 3]
        for place in range(_BLOCK):
            total = squares[place] + (ws[place] - w) ** 2 + (xs[place] - x) ** 2
            squares[place] = total + (ys[place] - y) ** 2 + (zs[place] - z) ** 2


@trusted_kernel
def _keep_smallest(heap: Array, squares: Array) -> None:
    nearer = 0
    for place in range(_BLOCK):  # Most often there is none, and this loop is vector code.
        nearer += squares[place] < heap[0]
    for place in range(_BLOCK if nearer else 0):
        if squares[place] < heap[0]:
            _replace_top(heap, squares[place])


@trusted_kernel
def _replace_top(heap: Array, value: float) -> None:
    parent, child = 0, 1
    while child < len(heap):
        if child + 1 < len(heap):
            child += heap[child + 1] > heap[child]
        if heap[child] <= value:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = value
