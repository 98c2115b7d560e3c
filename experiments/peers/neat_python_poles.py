"""Two poles with neat-python, written as quickly as plain Python allows."""

import configparser
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import neat

SOLVED_STEPS = 100_000
Motion = tuple[float, float, float, float, float, float]
Step = Callable[[Motion, float], Motion]

_WIDEST_ANGLE = math.radians(36)
_WEIGHTS = {"init_mean": 0, "init_stdev": 2, "max_value": 8, "min_value": -8}
_MUTATION = {"mutate_rate": 0.8, "mutate_power": 1.0, "replace_rate": 0.02}
_FIXED_AT_ONE = {"init_mean": 1, "max_value": 1, "min_value": 1}


def new_config(pop: int) -> Any:
    """Return settings that are as near to `experiment=poles_neat` as neat-python has them."""
    genome: dict[str, object] = {
        "num_inputs": 6,
        "num_outputs": 1,
        "num_hidden": 0,
        "feed_forward": True,
        "initial_connection": "full_direct",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.4,
        "conn_add_prob": 0.05,
        "conn_delete_prob": 0,
        "node_add_prob": 0.03,
        "node_delete_prob": 0,
        "single_structural_mutation": True,
        "structural_mutation_surer": "default",
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0,
        "enabled_rate_to_false_add": 0,
    }
    for gene, choice in (("activation", "identity"), ("aggregation", "sum")):
        genome |= {f"{gene}_default": choice, f"{gene}_options": choice, f"{gene}_mutate_rate": 0}
    evolving = _WEIGHTS | _MUTATION
    fixed = dict.fromkeys(evolving, 0) | _FIXED_AT_ONE
    for gene, values in (("weight", evolving), ("bias", evolving), ("response", fixed)):
        genome |= {f"{gene}_{key}": value for key, value in values.items()}
        genome[f"{gene}_init_type"] = "gaussian"
    parser = configparser.ConfigParser()
    sections: dict[str, dict[str, Any]] = {
        "NEAT": {
            "pop_size": pop,
            "fitness_criterion": "max",
            "fitness_threshold": SOLVED_STEPS,
            "reset_on_extinction": True,
            "no_fitness_termination": False,
        },
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3.0},
        "DefaultStagnation": {
            "species_fitness_func": "max",
            "max_stagnation": 15,
            "species_elitism": 1,
        },
        "DefaultReproduction": {"elitism": 1, "survival_threshold": 0.05, "min_species_size": 1},
    }
    parser.read_dict(sections)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "neat.cfg")
        with path.open("w") as file:
            parser.write(file)
        parts = (neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
        return neat.Config(neat.DefaultGenome, *parts, str(path))


def solve(config: Any, seed: int, step: Step, generations: int) -> int | None:
    """Evolve until a net balances. Return the evaluations that took, or None if none does."""

    def judge(genomes: Sequence[tuple[int, Any]], config: Any) -> None:
        for _, genome in genomes:
            net = neat.nn.FeedForwardNetwork.create(genome, config)
            genome.fitness = balance(net.activate, step)

    population = neat.Population(config, seed=seed)
    best = population.run(judge, generations)
    return (
        int((population.generation + 1) * config.pop_size) if best.fitness >= SOLVED_STEPS else None
    )


def balance(net: Callable[[Sequence[float]], Sequence[float]], step: Step) -> int:
    """Return the steps for which a net keeps both poles up."""
    motion: Motion = (0.0, 0.0, 0.07, 0.0, 0.0, 0.0)
    for steps in range(SOLVED_STEPS):
        x, speed, long, long_spin, short, short_spin = motion
        inputs = (x / 4.8, speed / 2, long / 0.52, long_spin / 2, short / 0.52, short_spin / 2)
        motion = step(motion, 10 * math.tanh(net(inputs)[0]))
        if abs(motion[0]) > 2.4 or abs(motion[2]) > _WIDEST_ANGLE or abs(motion[4]) > _WIDEST_ANGLE:
            return steps
    return SOLVED_STEPS


def plain_step(motion: Motion, force: float) -> Motion:
    """Return the motion 0.02 s later. The constants of `games.poles.rules` are multiplied out."""

    def accelerations(a: float, da: float, b: float, db: float) -> tuple[float, float, float]:
        sin_a, cos_a, sin_b, cos_b = math.sin(a), math.cos(a), math.sin(b), math.cos(b)
        pull_a, pull_b = 0.00004 * da - 9.8 * sin_a, 0.004 * db - 9.8 * sin_b
        push_a = 0.05 * da * da * sin_a + 0.075 * cos_a * pull_a
        push_b = 0.0005 * db * db * sin_b + 0.0075 * cos_b * pull_b
        cart = (force + push_a + push_b) / (1.11 - 0.075 * cos_a * cos_a - 0.0075 * cos_b * cos_b)
        return cart, -1.5 * (cart * cos_a + pull_a), -15 * (cart * cos_b + pull_b)

    x, v, a, da, b, db = motion  # The cart, the long pole and the short pole, each with its speed.
    whole, half, sixth = 0.01, 0.005, 0.01 / 6
    for _ in range(2):
        v1, a1, b1 = accelerations(a, da, b, db)
        da2, db2 = da + half * a1, db + half * b1
        v2, a2, b2 = accelerations(a + half * da, da2, b + half * db, db2)
        da3, db3 = da + half * a2, db + half * b2
        v3, a3, b3 = accelerations(a + half * da2, da3, b + half * db2, db3)
        da4, db4 = da + whole * a3, db + whole * b3
        v4, a4, b4 = accelerations(a + whole * da3, da4, b + whole * db3, db4)
        x += whole * (v + sixth * (v1 + v2 + v3))
        a += sixth * (da + 2 * (da2 + da3) + da4)
        b += sixth * (db + 2 * (db2 + db3) + db4)
        v += sixth * (v1 + 2 * (v2 + v3) + v4)
        da += sixth * (a1 + 2 * (a2 + a3) + a4)
        db += sixth * (b1 + 2 * (b2 + b3) + b4)
    return x, v, a, da, b, db
