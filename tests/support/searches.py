from evo.algorithms import ALGORITHMS

# Those that search any row of numbers, by its fitness alone.
SEARCHES = {
    name: kind
    for name, kind in ALGORITHMS.items()
    if kind.searches and not (kind.brings_net or kind.has_objectives or kind.behaviour_key)
}
