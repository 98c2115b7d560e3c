"""What a net sees at a position, and its activations."""

import base64
from typing import NamedTuple

import numpy as np

from evo.config.tree import Tree
from evo.nets.graph import ACTIVATIONS, Graph, Node
from evo.rollout.episode import Episode
from evo.store.policy import Policy
from games.core.contract import Array

_MOST_UNITS = 48
_MOST_MAPS = 32
_MOST_LINKS = 28


class _Place(NamedTuple):
    """Where the picture shows the values of a node."""

    column: int
    first_unit: int


class _Link(NamedTuple):
    source_unit: int
    unit: int
    adds: float
    source_column: int


def describe_net(policy: Policy, episode: Episode) -> Tree | None:
    """Return each layer's values and strongest links, for each row that the observer writes."""
    if not policy.player.shows_net or not episode.alive:
        return None
    observer, net = policy.player.sight()
    graph = net.graph_of(policy.genome)
    layers = _layers(graph)
    places = _places(graph, layers)
    maps = _shown_of_maps(graph)

    rows = []
    for name, inputs in zip(observer.row_names, episode.inputs(), strict=True):
        with np.errstate(all="ignore"):
            values = {node: _finite(of) for node, of in graph.compute(inputs).items()}
        columns = [_finite(inputs)] + [values[node] for node in layers]
        rows.append(
            {
                "name": name,
                "layers": [column[:_MOST_UNITS].round(3).tolist() for column in columns],
                "links": [_strongest_links(node, places, values) for node in layers],
                "maps": [values[node][:size].round(3).tolist() for node, size in maps.items()],
            }
        )
    chosen_row = episode.choice() if observer.per_move else 0
    return _labels(policy, graph, layers) | {"rows": rows, "row": chosen_row}


def plan_of(policy: Policy) -> Tree | None:
    """Return all that `static/engine/net_view.js` needs to do what `describe_net` does."""
    if not policy.player.shows_net:
        return None
    observer, net = policy.player.sight()
    graph = net.graph_of(policy.genome)
    layers = _layers(graph)
    places = _places(graph, layers)
    computed = graph.nodes()
    numbers = {node: number for number, node in enumerate([graph.inputs, graph.memory, *computed])}
    nodes = [
        {
            "operation": node.operation,
            "sources": [numbers[source] for source in node.sources],
            "window": node.window,
            "width": node.width,
            "parameters": [as_text(array, np.float32) for array in node.parameters],
        }
        for node in computed
    ]

    def feed(source: Node, weights: Array) -> Tree:
        column, first_unit = places[source]
        shown = as_text(weights[: max(_MOST_UNITS - first_unit, 0)], np.float32)
        return {
            "node": numbers[source],
            "column": column,
            "firstUnit": first_unit,
            "weights": shown,
        }

    columns = [
        {
            "node": numbers[node],
            "units": min(node.width, _MOST_UNITS),
            "feeds": [feed(*found) for found in _weights_into(node, places)],
        }
        for node in layers
    ]
    return {
        "labels": _labels(policy, graph, layers),
        "rowNames": observer.row_names,
        "features": net.inputs,
        "nodes": nodes,
        "columns": columns,
        "maps": [
            {"node": numbers[node], "size": size} for node, size in _shown_of_maps(graph).items()
        ],
        "mostUnits": _MOST_UNITS,
        "mostLinks": _MOST_LINKS,
    }


def as_text(numbers: Array, kind: type[np.floating]) -> str:
    """Return the bytes of an array, row by row, in base64."""
    return base64.b64encode(np.asarray(numbers, kind).tobytes()).decode()


def _labels(policy: Policy, graph: Graph, layers: list[Node]) -> Tree:
    """Return what is the same at every position. A net with evolved wiring shows all its links."""
    observer, net = policy.player.sight()
    memory, wiring = graph.memory.width, []
    if net.sizes_of(policy.genome[None]):
        wiring = _wiring(graph, layers)
        last_input = max((unit for column, unit, *_ in wiring if column == 0), default=0)
        memory = max(last_input + 1 - graph.inputs.width, 0)  # The rest is spare capacity.
    memory_names = [f"memory {number + 1}" for number in range(memory)]
    return {
        "inputs": [*observer.features, *memory_names][:_MOST_UNITS],
        "outputs": observer.outputs,
        "sizes": [graph.inputs.width + memory] + [node.width for node in layers],
        "wiring": wiring,
        "mapShapes": list(graph.feature_maps().values()),
        "mapNames": graph.map_names(),
        "legend": observer.legend,
        "perMove": observer.per_move,
    }


def _wiring(graph: Graph, layers: list[Node]) -> list[tuple[int, int, int, int]]:
    """Return each link that has a weight, as the column and unit of its source and its target."""
    places = _places(graph, layers)
    return [
        (places[source].column, places[source].first_unit + one, places[node].column, other)
        for node in layers
        for source, weights in _weights_into(node, places)
        for one, other in np.argwhere(weights).tolist()
    ]


def _shown_of_maps(graph: Graph) -> dict[Node, int]:
    """Return each node that is a picture, with how many of its values are shown."""
    shapes = graph.feature_maps().items()
    return {node: min(maps, _MOST_MAPS) * height * width for node, (maps, height, width) in shapes}


def _places(graph: Graph, layers: list[Node]) -> dict[Node, _Place]:
    places = {graph.inputs: _Place(0, 0), graph.memory: _Place(0, graph.inputs.width)}
    return places | {node: _Place(column, 0) for column, node in enumerate(layers, start=1)}


def _finite(values: Array) -> Array:
    return np.nan_to_num(values).astype(float)


def _layers(graph: Graph) -> list[Node]:
    """Return the nodes that get a column, the outputs last. Sums show through their activation."""
    nodes = graph.nodes()
    from_outputs = {graph.outputs}  # What follows from them is only for the next step.
    for node in nodes:
        if from_outputs.intersection(node.sources):
            from_outputs.add(node)
    activated = {node.sources[0] for node in nodes if node.operation in ACTIVATIONS}
    hidden = [
        node
        for node in nodes
        if node.operation != "join" and node not in activated and node not in from_outputs
    ]
    return [*hidden, graph.outputs]


def _strongest_links(
    node: Node, places: dict[Node, _Place], values: dict[Node, Array]
) -> list[tuple[float, ...]]:
    """Return the links that add most to a node, with the largest scaled to 1.

    Each is (from, to, what it adds), and then the column that it is from, unless that is the one
    just before.
    """
    links = []
    for source, weights in _weights_into(node, places):
        column, first_unit = places[source]
        adds = values[source][:, None] * weights
        shown = adds[: max(_MOST_UNITS - first_unit, 0), :_MOST_UNITS]
        for flat_index in np.argsort(-np.abs(shown), axis=None)[:_MOST_LINKS]:
            one, other = np.unravel_index(flat_index, shown.shape)
            links.append(_Link(first_unit + int(one), int(other), float(shown[one, other]), column))

    links = sorted(links, key=lambda link: -abs(link.adds))[:_MOST_LINKS]
    largest = max((abs(link.adds) for link in links), default=0) or 1
    scaled = [link._replace(adds=round(link.adds / largest, 2)) for link in links]
    column_before = places[node].column - 1
    return [link[:3] if link.source_column == column_before else tuple(link) for link in scaled]


def _weights_into(node: Node, places: dict[Node, _Place]) -> list[tuple[Node, Array]]:
    """Return the shown nodes that feed `node`, each with its weights (its width, shown units)."""
    found = []
    waiting = [(node, np.eye(node.width, min(node.width, _MOST_UNITS)))]
    while waiting:
        current, weights = waiting.pop()
        if current is not node and current in places:
            found.append((current, weights))
        elif current.operation == "dense":
            waiting.append((current.sources[0], current.parameters[0] @ weights))
        elif current.operation == "join":
            ends = np.cumsum([source.width for source in current.sources])
            waiting += zip(current.sources, np.split(weights, ends[:-1]), strict=True)
        elif current.operation not in ("conv", "glimpse", "lookup"):  # Those have no lines to draw.
            waiting += [(source, weights) for source in current.sources]
    return found
