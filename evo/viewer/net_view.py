"""What a net sees at a position, and its activations."""

import numpy as np

from evo.config.tree import Tree
from evo.play.episode import Episode
from evo.store.policy import Policy
from games.contract import Array

_MOST_UNITS, _MOST_LINKS = 48, 28


def describe_net(policy: Policy, episode: Episode) -> Tree | None:
    """Return each layer's values and strongest links, for each row that the observer writes."""
    net, observer = policy.player.net, policy.player.observer
    if net is None or observer is None or not hasattr(observer, "observe") or not episode.alive:
        return None
    matrices, rows = [weights for weights, _ in net.layers(policy.genome)], []
    for name, inputs in zip(observer.row_names, episode.inputs(), strict=True):
        with np.errstate(all="ignore"):
            layers = [
                np.nan_to_num(v).astype(float) for v in net.activations(policy.genome, inputs)
            ]
        links = list(map(_strongest, layers, matrices))
        shown = [values[:_MOST_UNITS].round(3).tolist() for values in layers]
        rows.append({"name": name, "layers": shown, "links": links})
    inputs_named = [*observer.features, *(f"memory {n + 1}" for n in range(net.carried))]
    return {
        **{"inputs": inputs_named[:_MOST_UNITS], "outputs": observer.outputs, "sizes": net.sizes},
        **{
            "legend": observer.legend,
            "rows": rows,
            "row": episode.choice() if observer.per_move else 0,
        },
        "perMove": observer.per_move,
    }


def _strongest(values: Array, weights: Array) -> list[tuple[int, int, float]]:
    """Return (from, to, what it adds) for the links that add most, with the largest scaled to 1."""
    adds = (values[:, None] * weights)[:_MOST_UNITS, :_MOST_UNITS]
    adds /= np.abs(adds).max() or 1
    order = np.argsort(-np.abs(adds), axis=None)[:_MOST_LINKS]
    pairs = zip(*np.unravel_index(order, adds.shape), strict=True)
    return [(int(one), int(other), round(adds[one, other], 2)) for one, other in pairs]
