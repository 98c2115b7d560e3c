"""The checked config of a run. `conf/config.yaml` explains each key and gives its default."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any, Literal, Protocol

import numpy as np

from evo.algorithms import ALGORITHMS, WITH_NEAT, algorithm_for_net
from evo.algorithms.archives.base import ArchiveAlgorithm
from evo.algorithms.base import Algorithm
from evo.algorithms.lineage import WithLineage
from evo.backends.gpu import Device
from evo.backends.launch import BACKENDS, BackendSettings
from evo.backends.task import MAX_WORKERS
from evo.config import parts
from evo.config.columns import RowReader, common_ranges, stats_and_traits
from evo.config.compose import LIMITS
from evo.config.criteria import Criteria, read_behaviours, read_objectives
from evo.config.function import (
    FUNCTION_KEYS,
    function_keys,
    function_player,
    is_for_function,
    with_calls_of,
)
from evo.config.grid import ZIP
from evo.config.memory import require_memory
from evo.config.objective import Objective, read_objective
from evo.config.opponents import SELF, HallSettings, Lineup, read_lineup, require_both_sides
from evo.config.players import PLAYER_SECTIONS, build_player, with_rules
from evo.config.row_formula import RowFormula
from evo.config.schedule import (
    Schedule,
    Target,
    blamed_on_schedule,
    number_targets,
    part_of,
    read_schedule,
)
from evo.config.training_rules import TrainingRules, read_training_rules
from evo.config.tree import PRIMARY, Tree, flatten, is_set
from evo.evaluation.request import Result
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import NamedFunction
from evo.plugins.saved import as_saved
from evo.policies.base import Individual, Player
from evo.policies.function import FUNCTION, FunctionPlayer
from evo.policies.map import MapPlayer
from evo.rollout.seeds import MAX_EPISODES, training_pairs, training_seeds
from games.core.contract import Array, Trial
from games.core.errors import InputError, look_up, require_extra, shortened, suggest
from games.core.settings import Configurable, UnknownSettingError, setting
from games.jit.hashing import digest, is_own

MAX_ISLANDS = 1024

_LIBRARIES = {"tensorboard": "tensorboardX", "mlflow": "mlflow", "wandb": "wandb"}
_MISTAKEN_KEYS = {
    "genes": "function=FILE.py:NAME genes=N",
    "population": "pop",
    "tensorboard": "log=[tensorboard]",
}
_MOST_BUILT = 20  # A game is built for about so many of a schedule's values, before the run starts.
_FIXED_SCALE = "Leave it out, or with game=gym use observer.scale=true."
_ISLAND_STREAM = 6  # Each use of the run's seed has a number of its own.


class Settings(Configurable):
    """The top-level keys that hold one plain value."""

    init: str | None
    init_population: bool
    member: int | None = setting(low=0)
    pop: int = setting(low=1)
    islands: int = setting(low=1, high=MAX_ISLANDS)
    episodes: int = setting(low=1, high=MAX_EPISODES)
    aggregate: Literal["mean", "median", "min"]
    race: bool
    seed: int = setting(low=0, high=2**64 - 1)
    generations: int | None = setting(low=1)
    minutes: float | None = setting(above=0)
    steps: int | None = setting(low=1)
    evaluations: int | None = setting(low=1)
    solve: str | None
    device: Device
    workers: int | Literal["auto"] = setting(low=1, high=MAX_WORKERS)
    log: tuple[Literal["tensorboard", "mlflow", "wandb"], ...]
    out: str | None
    resume: str | None


class Validation(Configurable):
    """The section `val`, but for its game settings."""

    episodes: int = setting(low=1, high=MAX_EPISODES)
    every: int = setting(low=1)


class Migration(Configurable):
    """The section `migrate`."""

    every: int = setting(low=1)
    count: int = setting(low=0)


class FrontSettings(Configurable):
    """The section `front`."""

    size: int = setting(low=2, high=1000)
    reference: tuple[float, ...]


class Test(Configurable):
    """The section `test`, but for its game settings."""

    episodes: int = setting(low=0, high=MAX_EPISODES)


class RunTest(Test):
    """The same section in a run, which may have an archive."""

    elite_episodes: int = setting(low=0, high=MAX_EPISODES)


class Reached(Protocol):
    """How far a run has come, in all that a limit counts."""

    @property
    def generations(self) -> int: ...

    @property
    def seconds(self) -> float: ...

    @property
    def steps(self) -> int: ...

    @property
    def evaluations(self) -> int: ...


_UNSAVED = ("out", "resume")
_SECTIONS = ("front", "hall", "migrate", "train", "val", "test", "algo", "backend", "schedule")
_OTHER_KEYS = (
    "fitness",
    "objectives",
    "opponent",
    "select",
    "stop",
    "experiment",
    "sources",
    *_SECTIONS,
)
WITHOUT_SEARCH = {"pop": 2, "islands": 1}
"""The keys for a config whose algorithm will never run, so that nothing about it is refused."""


@dataclasses.dataclass(frozen=True)
class Config:
    """Everything that decides a run."""

    run: Settings
    player: Player
    algorithm: type[Algorithm]
    algorithm_naming: dict[str, Any]
    """The keys of the section `algo` that say which class it is."""
    algorithm_settings: dict[str, Any]
    fitness: Objective
    select: Objective
    objectives: Criteria
    behaviours: Criteria
    front: FrontSettings
    migrate: Migration
    training_rules: TrainingRules
    val: Validation
    val_rules: dict[str, Any]
    test: RunTest
    test_rules: dict[str, Any]
    backend: BackendSettings
    sources: dict[str, str]
    """For each key that names a user's code or file, the hash of its content."""
    lineup: Lineup
    hall: HallSettings
    validating: Player | None = None
    """In a game of two players, the player against the opponents of validation."""
    testing: Player | None = None
    """Likewise for the test."""
    met: Tree = dataclasses.field(default_factory=dict)
    """What its genomes' files say of the opponents in training and validation."""
    stop: RowFormula | None = None
    schedule: Schedule = dataclasses.field(default_factory=Schedule)

    @property
    def trials(self) -> tuple[Trial, ...]:
        """Those that end the run, once a generation's fittest genome passes them all."""
        game, name = self.player.game, self.run.solve
        if name is not None and not game.rules_of_solving:
            raise InputError(f"game={game.name} has no rule for solve={name}. Use stop= instead.")
        return () if name is None else look_up("solve", name, game.rules_of_solving)

    @property
    def reads_history(self) -> bool:
        """Whether what comes after a generation depends on its row of the history."""
        return bool(self.stop or self.trials or self.schedule.columns)

    @property
    def waits_for_row(self) -> bool:
        """Whether no generation starts before the one before is recorded.

        A function's calls may be costly, so none is made that a `stop` could waste.
        """
        return bool(
            self.schedule.columns or (self.stop and isinstance(self.player, FunctionPlayer))
        )

    @property
    def is_exact(self) -> bool:
        """Whether training measures a genome without luck, so that nothing is validated."""
        return isinstance(self.player, FunctionPlayer) and not self.player.is_noisy

    @property
    def populations(self) -> int:
        """How many the run has: one, or one on each island."""
        return self.run.islands

    @functools.cached_property
    def trial_players(self) -> list[Player]:
        """The player under the rules of each trial."""
        return [with_rules(self.player, trial.rules, "game.") for trial in self.trials]

    @functools.cached_property
    def training_players(self) -> list[Player]:
        """The player in each variant of the game that `train.game` asks for."""
        return self.training_rules.players(self.player)

    @functools.cached_property
    def validation_player(self) -> Player:
        """The player under the rules of validation, and against its opponents."""
        return with_rules(self.validating or self.player, self.val_rules, "val.game.")

    @property
    def players(self) -> list[Player]:
        """All that it plays with: in training, in validation, in any trials and in the test."""
        players = [self.player, *self.training_players, self.validation_player, *self.trial_players]
        if self.test.episodes:
            players.append(with_rules(self.testing or self.player, self.test_rules, "test.game."))
        return list(dict.fromkeys(players))

    @property
    def first_players(self) -> list[Player]:
        """What to compile before the clock starts. In self-play they face their own kind."""
        splits = [(one, self.lineup.train) for one in self.training_players]
        splits.append((self.validation_player, self.lineup.val))
        players = [self.player]
        for player, opponents in splits:
            if SELF in opponents:
                itself = Individual(np.zeros(player.genes, np.float32), player.statistics)
                player = player.also_facing([itself])
            players.append(player)
        return list(dict.fromkeys(players))

    @property
    def self_play_mark(self) -> str | None:
        """In self-play, a hash of the settings that tell this run from others."""
        if not self.lineup.has_hall:
            return None
        tree, keys = self.to_tree(), ("seed", "pop", "episodes", "schedule", "hall")
        algorithm = [value for value in self.algorithm_settings.values() if not callable(value)]
        rules = [one for one in (tree["train"]["game"], tree["val"]["game"]) if one]
        return digest(f"{self.player.meaning} {algorithm} {[tree[key] for key in keys] + rules}")

    def training_seeds(self, generation: int, count: int) -> Array:
        """Return the seeds that every genome of a generation plays."""
        draw = training_pairs if self.lineup.train else training_seeds
        return draw(self.run.seed, generation, count, self.player.game.seed_bits)

    @property
    def is_compact(self) -> bool:
        """Whether its generations are recipes, and never held as genomes."""
        return self.algorithm.is_compact(self.algorithm_settings)

    @functools.cached_property
    def reads_stats(self) -> bool:
        """Whether training needs more of its episodes' stats than their fitness and their sums."""
        algorithm, player = self.algorithm, self.player
        by_algorithm = algorithm.reads_stats or not algorithm.is_unaltered()
        by_own_code = self.scorer is None or not is_own(type(player.game).traits)
        return by_algorithm or by_own_code or self.run.race or bool(player.statistics.size)

    def new_algorithm(self, start: Array | None = None, number: int = 0) -> Algorithm:
        """Return the algorithm of a run's population, before its first generation.

        Island 0 has the run's own seed, so until migrants come it is the run without islands.
        """
        seed = self.run.seed
        if number:
            sequence = np.random.SeedSequence([seed, _ISLAND_STREAM, number])
            seed = int(sequence.generate_state(1, np.uint64)[0])
        context: dict[str, Any] = {"in_run": True} if self.algorithm.has_objectives else {}
        if issubclass(self.algorithm, ArchiveAlgorithm):
            context["stat_ranges"] = common_ranges([one.game for one in self.training_players])
        if self.algorithm.brings_net:
            net = self.player.sight().net
            context |= {"inputs": net.inputs, "outputs": net.outputs}
        algorithm = self.algorithm(
            **context,
            genes=self.player.genes,
            pop=self.run.pop,
            seed=seed,
            start=start,
            **self.algorithm_settings,
        )
        if isinstance(algorithm, WithLineage):
            algorithm.island = number, self.populations
        return algorithm

    @property
    def scorer(self) -> Objective | None:
        """The fitness function, if each worker may apply it to the episodes that it has played."""
        return self.fitness if self.fitness.is_per_episode else None

    def scored(self, result: Result) -> Result:
        """Return a result with the fitness of each episode and each genome, unless it has that."""
        values = result.values
        if len(result.fitness):
            return result
        if values is None:
            values = self.fitness(result.stats)
        elif not np.isfinite(values).all():
            self.fitness.checked(values, result.stats)
        return dataclasses.replace(result, values=values, fitness=self.aggregate(values))

    def aggregate(self, values: Array) -> Array:
        """Reduce fitness per episode (genomes, episodes) to fitness per genome."""
        with np.errstate(over="ignore"):
            reduced: Array = getattr(np, self.run.aggregate)(values, axis=1)
        if not np.isfinite(reduced).all():
            raise InputError(f"fitness={self.fitness.text} is too large to average. Scale it down.")
        return reduced

    def is_spent(self, reached: Reached) -> bool:
        """Return whether a run that has come this far is over."""
        return self.share_spent(reached) >= 1

    def share_spent(self, reached: Reached) -> float:
        """Return how much of the nearest limit is used up."""
        return max(self.shares_spent(reached).values(), default=0)

    def shares_spent(self, reached: Reached) -> dict[str, float]:
        """Return how much is used up of each limit that is set, by its key."""
        used = {
            "generations": reached.generations,
            "minutes": reached.seconds / 60,
            "steps": reached.steps,
            "evaluations": reached.evaluations,
        }
        limits = {key: getattr(self.run, key) for key in used}
        return {key: used[key] / limit for key, limit in limits.items() if limit is not None}

    def to_tree(self) -> Tree:
        """Return the config as it is saved. The folder and the backend's settings are left out."""
        tree: Tree = self.player.sections()
        if isinstance(self.player, FunctionPlayer):
            tree = function_keys(self.player)
        tree["algo"] = self.algorithm_naming | as_saved(self.algorithm_settings)
        tree["fitness"] = self.fitness.text
        tree["objectives"] = self.objectives.names
        tree["select"] = self.select.text
        tree |= {
            key: one for key, one in as_saved(self.run.settings).items() if key not in _UNSAVED
        }
        tree["stop"] = self.stop.text if self.stop else None
        tree["schedule"] = self.schedule.to_tree()
        tree["front"] = as_saved(self.front.settings)
        tree["migrate"] = self.migrate.settings
        tree["train"] = {"game": self.training_rules.to_tree()}
        tree["val"] = self.val.settings | {"game": as_saved(self.val_rules)}
        tree["test"] = self.test.settings | {"game": as_saved(self.test_rules)}
        if self.lineup.train:
            tree["opponent"], tree["val"]["opponent"], tree["test"]["opponent"] = map(
                list, self.lineup
            )
        if self.lineup.has_hall:
            tree["hall"] = self.hall.settings
        tree["backend"] = {"name": self.backend.name}
        tree["sources"] = self.sources
        return tree


def check_config(tree: Tree, code: AllowedCode, first_generation: int = 0) -> Config:
    """Check a composed config, and build its parts. A resume has a later `first_generation`."""
    own_keys = FUNCTION_KEYS if is_for_function(tree) else ()
    refuse_unknown(tree, [*PLAYER_SECTIONS, *Settings.setting_fields(), *_OTHER_KEYS, *own_keys])
    function = function_player(tree) if own_keys else None
    tree = with_calls_of(function, tree) if function else tree
    run = Settings(**{key: tree[key] for key in Settings.setting_fields()})
    if all(run.settings[key] is None for key in LIMITS) and not is_set(tree["stop"]):
        raise InputError(
            "The run would never end. Give generations, minutes, steps or evaluations."
        )
    for tracker in run.log:
        require_extra(_LIBRARIES[tracker], f"log={tracker}")
    algorithm, algorithm_settings = parts.choose("algo", tree, ALGORITHMS, code)
    player = function or build_player(_with_net_of(algorithm, algorithm_settings, tree), code)
    if not player.genes:
        agent = f"agent={tree['agent']['name']}"
        command = f"python -m evo.eval game={player.game.name} {agent}"
        raise InputError(f"{agent} has nothing to evolve. Try: {command}")

    fitness = read_objective("fitness", tree["fitness"], player.game)
    select = read_objective("select", tree["select"], player.game, {"fitness": fitness})
    objectives = read_objectives(tree["objectives"], player, algorithm)
    test = section(tree, "test")
    val = section(tree, "val")
    test_rules, val_rules = _rules(test, "test.", player), _rules(val, "val.", player)
    lineup = read_lineup(tree, player.game)
    for settings, key in itertools.product((test, val), ("game", "opponent")):
        settings.pop(key, None)
    functions: dict[str, Any] = {"fitness": fitness, "objectives": objectives, "select": select}
    functions |= {FUNCTION: function.function} if function else {}
    functions |= {
        key: one for key, one in algorithm_settings.items() if isinstance(one, NamedFunction)
    }
    config = Config(
        run=run,
        player=player,
        algorithm=algorithm,
        algorithm_naming=code.describe_class(algorithm),
        algorithm_settings=algorithm_settings,
        fitness=fitness,
        select=select,
        objectives=objectives,
        behaviours=read_behaviours(algorithm, algorithm_settings, player),
        front=FrontSettings(**FrontSettings.check(section(tree, "front"), "front.")),
        migrate=Migration(**Migration.check(section(tree, "migrate"), "migrate.")),
        val=Validation(**Validation.check(val, "val.")),
        test=RunTest(**RunTest.check(test, "test.")),
        lineup=lineup,
        hall=HallSettings(**HallSettings.check(section(tree, "hall"), "hall.")),
        training_rules=_training_rules(section(tree, "train"), player),
        val_rules=val_rules,
        test_rules=test_rules,
        backend=parts.build("backend", tree, BACKENDS, code),
        sources={name: one.source_hash for name, one in functions.items() if one.source_hash},
    )
    _check_algorithm(config)
    _check_islands(config)
    _check_race(config)
    _require_episodes(run.race, len(lineup.train), run.episodes)
    _check_front(config)
    _check_lineup(config)
    _ = config.trial_players  # Building them checks their rules.
    _require_memory(config, run.episodes)
    return _with_steering(config, tree, first_generation)


def _rules(split: Tree, prefix: str, player: Player) -> dict[str, Any]:
    """Return the game settings that the section `val` or `test` changes, as the game reads them."""
    rules = section(split, "game", prefix)
    game = with_rules(player, rules, f"{prefix}game.").game
    return {key: game.settings[key] for key in game.respelled(rules)}


def _training_rules(train: Tree, player: Player) -> TrainingRules:
    if unknown := [key for key in train if key != "game"]:
        key = shortened(unknown[0])
        advice = (
            f"Did you mean {key}?" if key in ("episodes", "opponent") else "Give train.game.KEY."
        )
        raise InputError(f"train.{key} is not a setting. {advice}")
    return read_training_rules(section(train, "game", "train."), player)


def _require_memory(config: Config, episodes: int) -> None:
    run, algorithm, settings = config.run, config.algorithm, config.algorithm_settings
    held = algorithm.survivor_genomes(settings, run.pop) if config.is_compact else run.pop
    made = min(run.pop * (run.generations or math.inf), run.pop + (run.evaluations or math.inf))
    archived = algorithm.archive_genomes(settings, config.player.genes, run.pop, made)
    growth = algorithm.most_growth(settings)
    require_memory(run.pop, run.islands, episodes, config.player, held, archived, growth)


def _with_net_of(algorithm: type[Algorithm], settings: dict[str, Any], tree: Tree) -> Tree:
    """Return a config with the net that its algorithm brings, if that brings one."""
    if algorithm.brings_net:
        return tree | {
            "net": {"name": algorithm.brings_net.name, **algorithm.net_settings(settings)}
        }
    if owner := algorithm_for_net(tree.get("net", {})):
        raise InputError(
            f"net={tree['net']['name']} has its wiring in its genome, which algo={algorithm.name} "
            f"would garble. Use algo={owner.name}, or one of {', '.join(WITH_NEAT)}."
        )
    return tree


def schedule_targets(config: Config) -> dict[str, Target]:
    """Return the settings that may change during a run, by their dotted keys."""
    run, game, algorithm = config.run, config.player.game, config.algorithm
    require_episodes = functools.partial(_require_episodes, run.race, len(config.lineup.train))
    targets = {
        "episodes": Target(Settings, run.settings, "episodes", require_episodes),
        **number_targets("algo", algorithm, config.algorithm_settings),
        **number_targets("game", type(game), game.settings),
    }
    fixed = {f"algo.{name}" for name in algorithm.read_only_at_start}
    return {key: target for key, target in targets.items() if key not in fixed}


def _with_steering(config: Config, tree: Tree, first_generation: int) -> Config:
    """Return a config with its `stop` and `schedule`, whose values are tried as far as known."""
    run, player, algorithm = config.run, config.player, config.algorithm
    read = RowReader(
        player.game, config.new_algorithm, len(config.objectives), config.behaviours.names, run.race
    )
    asked = section(tree, "schedule") if is_set(tree.get("schedule")) else {}
    for name, value in config.algorithm_settings.items():
        key, cause = f"schedule.algo.{name}", f"algo={algorithm.name} only starts from it"
        if not is_set(flatten(asked).get(f"algo.{name}")):
            continue
        if name in algorithm.read_only_at_start:
            raise UnknownSettingError(f"{key} cannot change during a run: {cause}.", [key])
        if value is None:
            raise InputError(f"{key} needs algo.{name} to be a number too, and that is null.")
    schedule = read_schedule(asked, schedule_targets(config), read)
    if twice := part_of(schedule.formulas, "game").keys() & config.training_rules.to_tree().keys():
        name = min(twice)
        raise InputError(
            f"train.game.{name} and schedule.game.{name} both set that in training. Leave out one."
        )
    foreseen = schedule.foreseen(first_generation, run.generations)
    for values in foreseen[:: len(foreseen) // _MOST_BUILT + 1] + foreseen[-1:]:
        with blamed_on_schedule():
            with_rules(player, part_of(values, "game"), "schedule.game.")
            settings = config.algorithm_settings | part_of(values, "algo")
            algorithm.check_fit(settings, player.genes, None)
    for values in foreseen[:1] + foreseen[-1:] if config.training_rules else ():
        with blamed_on_schedule():
            config.training_rules.players(
                with_rules(player, part_of(values, "game"), "schedule.game.")
            )
    most_episodes = max((values.get("episodes", 1) for values in foreseen), default=1)
    _require_memory(config, most_episodes)
    stop = read("stop", tree["stop"]) if is_set(tree["stop"]) else None
    if stop and not stop.columns:
        raise InputError(f'stop={stop.text} uses no column. Write it as "stop=score_val >= 40".')
    if stop and SELF in config.lineup.val and any(one.endswith("_val") for one in stop.columns):
        raise InputError(
            f"stop={stop.text} reads validation against the hall, which grows stronger with the "
            "run. Give a fixed val.opponent."
        )
    return dataclasses.replace(config, stop=stop, schedule=schedule)


def _check_algorithm(config: Config) -> None:
    algorithm, player = config.algorithm, config.player
    needs_search = not isinstance(player, MapPlayer)
    if algorithm.searches != needs_search:
        fitting = [name for name, kind in ALGORITHMS.items() if kind.searches == needs_search]
        raise InputError(
            f"algo={algorithm.name} does not fit {player.label}. Choose from: {', '.join(fitting)}."
        )
    if algorithm.brings_net and "net" not in player.parts():
        raise InputError(f"algo={algorithm.name} evolves nets, and {player.label} has none.")
    stats = stats_and_traits(player.game)
    if config.run.init_population and algorithm.adopt is Algorithm.adopt:
        fitting = [name for name, kind in ALGORITHMS.items() if kind.adopt is not Algorithm.adopt]
        raise InputError(
            f"init_population=true does not fit algo={algorithm.name}, which keeps no population. "
            f"Leave it out to start around the champion, or choose from: {', '.join(fitting)}. "
            "An algorithm of your own needs the method `adopt`."
        )
    algorithm.check_methods()
    algorithm.check_pop(config.run.pop, config.algorithm_settings)
    algorithm.check_fit(config.algorithm_settings, player.genes, stats)


def _check_islands(config: Config) -> None:
    run, count = config.run, config.migrate.count
    if run.islands == 1:
        return
    if not config.algorithm.can_migrate():
        fitting = ", ".join(name for name, kind in ALGORITHMS.items() if kind.can_migrate())
        raise InputError(
            f"islands={run.islands} does not fit algo={config.algorithm.name}, which keeps no "
            f"population for migrants to leave or join. Choose from: {fitting}. An algorithm of "
            "your own needs the methods `emigrants` and `take_in`."
        )
    if len(config.player.statistics):
        raise InputError(
            f"islands={run.islands} does not fit observer.scale=running: each island would scale "
            f"its inputs in its own way, which migrants do not know. {_FIXED_SCALE}"
        )
    if count >= run.pop:
        raise InputError(
            f"migrate.count={count} must be less than pop={run.pop}, the size of each island."
        )


def _check_race(config: Config) -> None:
    run = config.run
    if not run.race:
        return
    if not config.algorithm.can_race():
        fitting = ", ".join(name for name, kind in ALGORITHMS.items() if kind.can_race())
        raise InputError(
            f"race=true does not fit algo={config.algorithm.name}, which uses the results of more "
            f"than its fittest genomes. Choose from: {fitting}. An algorithm of your own needs "
            "the method `places`."
        )
    if run.aggregate != "mean":
        raise InputError(
            f"race=true does not fit aggregate={run.aggregate}: only means can be compared "
            "between genomes that have played different numbers of episodes."
        )


def _require_episodes(is_race: bool, opponents: int, episodes: int) -> None:
    """Refuse a number of training episodes that does not suit a race, or the opponents."""
    if opponents:
        require_both_sides("episodes", episodes, opponents)
    if is_race and episodes <= 2:
        raise InputError(
            f"race=true has nothing to share out with episodes={episodes}, since every genome "
            "plays 2 in the first round. Give more episodes."
        )


def _check_front(config: Config) -> None:
    reference, count = config.front.reference, len(config.objectives)
    if reference and count and len(reference) != count:
        raise InputError(f"front.reference needs a number for each of the {count} objectives.")
    if config.run.member is not None and (config.run.init is None or config.run.init_population):
        raise InputError("member picks the one genome to start from. Give it with init=RUN alone.")
    if config.objectives and config.run.solve:
        raise InputError(
            f"solve={config.run.solve} ends a run on one genome, and objectives ask for a front. "
            "Leave out one of them."
        )


def _check_lineup(config: Config) -> None:
    lineup = config.lineup
    if lineup.train:
        require_both_sides("val.episodes", config.val.episodes, len(lineup.val))
        require_both_sides("test.episodes", config.test.episodes, len(lineup.test))
    if lineup.has_hall and config.run.islands > 1:
        raise InputError(
            f"islands={config.run.islands} does not fit self-play: each island would have its own "
            "opponents, so a migrant's fitness would mean nothing. Name a fixed opponent."
        )
    if SELF in lineup.val and config.objectives:
        raise InputError("A front is chosen against a fixed panel. Give val.opponent.")


def require_fixed_fitness(config: Config) -> None:
    """Refuse a config for `evo.Problem` in which fitness depends on the generations before."""
    if config.player.statistics.size:
        raise InputError(
            "observer.scale=running changes between the generations of a run, and a Problem "
            f"has none. {_FIXED_SCALE}"
        )
    if config.training_rules:
        raise InputError("A Problem plays one game, and takes no train.game. Give game.KEY.")
    if SELF in config.lineup.train:
        raise InputError("A Problem keeps no hall for self-play. Give it a fixed opponent.")


def refuse_unknown(tree: Tree, known: Iterable[str]) -> None:
    """Refuse a top-level key that is not known. One that belongs in a section is pointed there."""
    known = list(known)
    for key in tree:
        if key not in known:
            if key == "experiment" and str(tree[key]).startswith(PRIMARY):
                raise InputError("Only evo.run takes --config-name.")
            if key == ZIP:
                raise InputError(f"{ZIP} pairs the values of a sweep. Add -m, or call evo.sweep.")
            nested = [name for name in flatten(tree) if name.endswith(f".{key}")]
            shown = [name for name in known if name != "sources"]
            if key in _MISTAKEN_KEYS and "pop" in known:
                nested = [_MISTAKEN_KEYS[key]]
            advice = f"Did you mean {nested[0]}?" if nested else suggest(key, shown)
            raise InputError(f"{shortened(key)} is not a setting. {advice}")


def section(tree: Tree, key: str, prefix: str = "") -> Tree:
    """Return a copy of the settings under `key`."""
    found = tree.get(key) or {}
    if not isinstance(found, dict):
        shown = shortened(found)
        raise InputError(f"{prefix}{key}={shown} is not valid. Write {prefix}{key}.KEY=VALUE.")
    return dict(found)
