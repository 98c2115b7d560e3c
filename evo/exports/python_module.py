"""A net as a Python file that needs only numpy."""

import pprint
import textwrap

from evo.exports.meaning import meaning_of
from evo.store.policy import Policy
from games.contract import Array

FIRST_LINE = "# Exported by evo-games."

_ACTIVATIONS = {
    "relu": "np.maximum(x, 0)",
    "tanh": "np.tanh(x.astype(np.float64)).astype(np.float32)",
    "sigmoid": "(0.5 + 0.5 * np.tanh(0.5 * x.astype(np.float64))).astype(np.float32)",
}
_DENSE = '''
def dense(x, weights, bias):
    """x @ weights + bias, rounded as the agent rounds it: to float32 after each input."""
    total = bias
    for index, row in enumerate(weights.astype(np.float64)):
        total = (total + x[..., index, None] * row).astype(np.float32)
    return total
'''
_FORWARD = '''
def forward(inputs):
    """Return the outputs (..., len(OUTPUTS)) for inputs (..., len(INPUTS))."""
    x = checked(inputs)
    for layer in LAYERS[:-1]:
        x = activation(dense(x, *layer))
    return dense(x, *LAYERS[-1])
'''
_RECURRENT_FORWARD = '''
def forward(inputs, memory=0):
    """Return the outputs (..., len(OUTPUTS)) for inputs (..., len(INPUTS)), and the next memory."""
    x = checked(inputs)
    memory = np.broadcast_to(np.float32(memory), (*x.shape[:-1], len(LAYERS[0][1])))
    x = memory = activation(dense(np.concatenate([x, memory], axis=-1), *LAYERS[0]))
    for layer in LAYERS[1:-1]:
        x = activation(dense(x, *layer))
    return dense(x, *LAYERS[-1]), memory
'''
_CHECKED = """
def checked(inputs):
    x = np.asarray(inputs, np.float32)
    if x.shape[-1:] != (len(INPUTS),):
        raise ValueError(f"Expected inputs of shape (..., {len(INPUTS)}), got {x.shape}.")
    return x
"""


def to_python(policy: Policy) -> str:
    """Return the text of a module with `forward`, `INPUTS`, `OUTPUTS` and `META`."""
    net, inputs, outputs, usage = meaning_of(policy)
    layers = "".join(_layer(*layer) for layer in net.layers(policy.genome))
    parts = [
        f'{FIRST_LINE}\n"""{textwrap.fill(usage, 96)}\n"""\n\nimport numpy as np\n',
        f"INPUTS = {_labels(inputs)}\nOUTPUTS = {_labels(outputs)}\n",
        _RECURRENT_FORWARD if net.carried else _FORWARD,
        _CHECKED,
        _DENSE,
        f"\ndef activation(x):\n    return {_ACTIVATIONS[net.activation]}\n\n",
        f"META = {pprint.pformat(policy.meta, width=92, sort_dicts=False)}\n",
        f"# Each layer's weights (inputs, outputs) and bias.\nLAYERS = [\n{layers}]\n",
    ]
    return "\n".join(parts)


def _labels(labels: list[str]) -> str:
    return "[\n" + "".join(f"    {label!r},\n" for label in labels) + "]"


def _layer(weights: Array, bias: Array) -> str:
    rows = "".join(f"        {_row(row)},\n" for row in weights)
    return f"    (np.float32([\n{rows}    ]), np.float32({_row(bias)})),\n"


def _row(values: Array) -> str:
    return "[" + ", ".join(f"{value:.9g}" for value in values) + "]"
