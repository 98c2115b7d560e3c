"""A net as a Python file that needs only numpy."""

import inspect
import pprint
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from evo.exports.meaning import meaning_of
from evo.exports.numpy_layers import Conv, Dense
from evo.nets.attention import glimpse
from evo.nets.graph import LIMIT, Graph, Node
from evo.store.file_kinds import MODULE_MARK
from evo.store.policy import Policy
from games.core.contract import Array
from games.core.preprocessing import Preprocessing, entries_of

_ACTIVATIONS = {
    "relu": "np.maximum(x, 0)",
    "tanh": "np.tanh(x.astype(np.float64)).astype(np.float32)",
    "sigmoid": "(0.5 + 0.5 * np.tanh(0.5 * x.astype(np.float64))).astype(np.float32)",
}
_LOOKUP = '''
def lookup(x):
    """Add up the rows of TABLE that the tuples pick, in the agent's order."""
    entries = (np.floor(np.clip(x, 0, HIGHEST)) @ STRIDES + STARTS).astype(np.int64)
    picked = np.moveaxis(TABLE[entries], -2, 0)
    whole = len(picked) - len(picked) % 4
    a, b, c, d = (sum(picked[first:whole:4]) for first in range(4))
    return sum(picked[whole:], (a + b) + (c + d))
'''
_FORWARD = '''
def forward(inputs):
    """Return the outputs (..., len(OUTPUTS)) for inputs (..., *SHAPE)."""
    inputs = checked(inputs)
'''
_RECURRENT_FORWARD = '''
def forward(inputs, memory=0):
    """Return the outputs (..., len(OUTPUTS)) for inputs (..., *SHAPE), and the next memory."""
    inputs = checked(inputs)
    memory = np.broadcast_to(np.float32(memory), (*inputs.shape[:-1], {width}))
'''
_CHECKED = """
def checked(inputs):
{entries}    x = np.asarray(inputs, np.float64)
    size = math.prod(SHAPE)
    axes = len(SHAPE) if x.shape[-len(SHAPE) :] == SHAPE else 1
    if axes == 1 and (x.shape or (1,))[-1] != size:
        expected = ", ".join(map(str, SHAPE))
        raise ValueError(f"Expected inputs of shape (..., {{expected}}), got {{x.shape}}.")
    rows = x.reshape(-1, size)
{steps}    return rows.astype(np.float32).reshape(*x.shape[:-axes], rows.shape[1])
"""
_ENTRIES = """\
    if isinstance(inputs, (dict, tuple)):
        inputs = entries_of(inputs, {paths!r})
"""


def to_python(policy: Policy) -> str:
    """Return the text of a module with `forward`, `SHAPE`, `INPUTS`, `OUTPUTS` and `META`."""
    graph, preprocessing, outputs, usage = meaning_of(policy)
    nodes = graph.nodes()
    layers = [node for node in nodes if node.operation in ("dense", "conv")]
    scales = [_scale(node) for node in nodes if node.operation == "standardise"]
    activations = [
        f"\ndef {name}(x):\n    return {formula}\n"
        for name, formula in _ACTIVATIONS.items()
        if any(node.operation == name for node in nodes)
    ]
    parts = [
        f"{MODULE_MARK}\n{_docstring(usage)}\n",
        "import math\nimport threading\nfrom typing import Any\n\nimport numpy as np\n",
        f"SHAPE = {preprocessing.shape}\nINPUTS = {_labels(list(preprocessing.labels))}",
        f"OUTPUTS = {_labels(outputs)}\n",
        _forward(graph),
        *_preprocessing(preprocessing),
        *([_source(Dense)] if layers else []),
        *([_source(Conv)] if any(node.operation == "conv" for node in nodes) else []),
        *([_source(glimpse)] if any(node.operation == "glimpse" for node in nodes) else []),
        *activations,
        f"\nMETA = {pprint.pformat(policy.meta, width=92, sort_dicts=False)}\n",
        *scales,
        *(_LOOKUP + _tables(node) for node in nodes if node.operation == "lookup"),
        "# Each layer's weights (inputs, outputs) and bias.",
        f"LAYERS = [\n{''.join(map(_parameters, layers))}]",
        "".join(_layer(number, node) for number, node in enumerate(layers)),
    ]
    return "\n".join(parts)


def _preprocessing(preprocessing: Preprocessing) -> list[str]:
    """Return the function `checked`, which makes the net's inputs, and those that it calls."""
    steps, paths = preprocessing.steps, preprocessing.paths
    calls = constants = ""
    for function, arguments in steps:
        name = function.__name__
        keywords = "".join(f"    {key}={_literal(value)},\n" for key, value in arguments.items())
        constants += f"\n{name.upper()} = dict(\n{keywords})\n"
        calls += f"    rows = {name}(rows, **{name.upper()})\n"
    checked = _CHECKED.format(entries=_ENTRIES.format(paths=paths) if paths else "", steps=calls)
    functions = [*([entries_of] if paths else []), *(step.function for step in steps)]
    return [checked, *map(_source, functions), *([constants] if steps else [])]


def _source(function: Callable[..., Any]) -> str:
    return f"\n{inspect.getsource(function)}"


def _literal(value: object) -> str:
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _docstring(text: str) -> str:
    """Return a string literal that holds `text`, with its long lines wrapped."""
    lines = []
    for paragraph in text.split("\n"):
        for line in textwrap.wrap(paragraph, 96) or [""]:
            escaped = repr(line)[1:-1]  # This covers backslashes, and signs that cannot be printed.
            lines.append(escaped.replace('"', r"\""))
    return '"""' + "\n".join(lines) + '\n"""'


def _forward(graph: Graph) -> str:
    """Return the text of the function `forward`, with a line for each node."""
    names: dict[Node, str] = {graph.inputs: "inputs", graph.memory: "memory"}
    text = _RECURRENT_FORWARD.format(width=graph.memory.width) if graph.next_memory else _FORWARD
    layer = 0
    for number, node in enumerate(graph.nodes(), start=1):
        names[node] = f"x{number}"
        sources = [names[source] for source in node.sources]
        match node.operation:
            case "dense" | "conv":
                formula = f"layer{layer}({sources[0]})"
                layer += 1
            case "glimpse" if window := node.window:
                weights = f"np.float32({_row(node.parameters[0])})"
                formula = f"glimpse({sources[0]}, {weights}, {window[:3]}, {window.kernel})"
            case "lookup":
                formula = f"lookup({sources[0]})"
            case "standardise":
                formula = f"({sources[0]} - MEAN) * FACTOR"
            case "join":
                formula = f"np.concatenate([{', '.join(sources)}], axis=-1)"
            case "add":
                formula = " + ".join(sources)
            case "multiply":
                formula = " * ".join(sources)
            case "limit":
                formula = f"np.clip({sources[0]}, {-LIMIT}, {LIMIT})"
            case activation:
                formula = f"{activation}({sources[0]})"
        text += f"    {names[node]} = {formula}\n"
    if graph.next_memory:
        return f"{text}    return {names[graph.outputs]}, {names[graph.next_memory]}\n"
    return f"{text}    return {names[graph.outputs]}\n"


def _labels(labels: list[str]) -> str:
    return "[\n" + "".join(f"    {label!r},\n" for label in labels) + "]"


def _scale(node: Node) -> str:
    mean, factor = node.parameters
    return f"MEAN = np.float32({_row(mean)})\nFACTOR = np.float32({_row(factor)})\n"


def _tables(node: Node) -> str:
    table, strides, starts, highest = node.parameters
    return (
        f"\n\nHIGHEST = {float(highest)}\nSTARTS = np.float32({_row(starts)})\n"
        f"STRIDES = np.float32({_row(strides.ravel())}).reshape{strides.shape}\n"
        f"TABLE = np.float32({_row(table.ravel())}).reshape{table.shape}\n"
    )


def _parameters(node: Node) -> str:
    weights, bias = node.parameters
    rows = "".join(f"        {_row(row)},\n" for row in weights)
    return f"    (np.float32([\n{rows}    ]), np.float32({_row(bias)})),\n"


def _layer(number: int, node: Node) -> str:
    if window := node.window:
        moves = f"{window[:3]}, {window.kernel}, {window.stride}"
        return f"layer{number} = Conv(*LAYERS[{number}], {moves})\n"
    return f"layer{number} = Dense(*LAYERS[{number}])\n"


def _row(values: Array) -> str:
    return "[" + ", ".join(f"{value:.9g}" for value in values) + "]"
