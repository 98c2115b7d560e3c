"""Places actors on a cluster's nodes, and asks an autoscaler for what is missing.

A `resource` is Ray's name for what the actors hold: "CPU" or "GPU". A GPU counts as one core.
"""

import collections
from collections.abc import Mapping
from typing import Any, NamedTuple

from evo.backends.ray.internals import available_resources


class Place(NamedTuple):
    """Room for one actor."""

    node: str
    cores: int


def free_on_nodes(resource: str, held: Mapping[str, int]) -> dict[str, int]:
    """Return how many nobody uses on each live node, given those that our actors hold."""
    import ray

    available = available_resources()
    free = {}
    for node in ray.nodes():
        if node["Alive"]:
            name = node["NodeID"]
            not_ours = node["Resources"].get(resource, 0) - held.get(name, 0)  # Ray's count lags.
            free[name] = int(min(available.get(name, {}).get(resource, 0), not_ours))
    return free


def cluster_has(resource: str) -> bool:
    """Return whether any live node has one, free or not."""
    import ray

    return any(node["Alive"] and node["Resources"].get(resource) for node in ray.nodes())


def choose_places(
    free: Mapping[str, int], held: Mapping[str, int], wanted: int | None, cores_each: int | None
) -> list[Place]:
    """Return the actors to add, so that ours are spread evenly over the nodes.

    Args:
        free: The free cores of each node.
        held: The cores that our actors have on each node.
        wanted: How many cores to have in all. None takes every free one.
        cores_each: The most cores for one actor. None allows a whole node.
    """
    missing = sum(free.values()) if wanted is None else wanted - sum(held.values())
    taken: collections.Counter[str] = collections.Counter()
    for _ in range(missing):
        with_room = [node for node in free if taken[node] < free[node]]
        if not with_room:
            break
        taken[min(with_room, key=lambda node: held.get(node, 0) + taken[node])] += 1
    places = []
    for node, cores in taken.items():
        size = cores_each or cores
        places += [Place(node, min(size, cores - first)) for first in range(0, cores, size)]
    return places


class Demand:
    """What is wanted and not there, as placement groups that wait where an autoscaler looks.

    An actor cannot wait there itself, for its size is only known with its node. Ray removes the
    groups when the driver ends, however it does.
    """

    def __init__(self, resource: str) -> None:
        self._resource = resource
        self._groups: list[Any] = []

    def ask_for(self, count: int) -> None:
        """Make the demand this many of the resource."""
        from ray.util import placement_group, remove_placement_group

        while len(self._groups) > count:
            remove_placement_group(self._groups.pop())
        while len(self._groups) < count:
            self._groups.append(placement_group([{self._resource: 1}]))

    def has_been_granted_any(self) -> bool:
        """Return whether a group has got its resource. It must be withdrawn for an actor to."""
        from ray.util import placement_group_table

        if not self._groups:
            return False
        table = placement_group_table()
        return any(table[group.id.hex()]["state"] == "CREATED" for group in self._groups)
