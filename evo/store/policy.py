"""A genome with all that it needs to play, and the file that holds one."""

import dataclasses
import functools
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evo.config.players import PLAYER_SECTIONS, build_player, with_rules
from evo.config.tree import Tree, as_path
from evo.nets.base import Layer
from evo.nets.runner import Runner
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import NeedsCodeError
from evo.policies.base import Individual, Player
from evo.store import file_kinds, files, interface, weights
from evo.store.acting import ObservationActor, StateActor, match_of, require_observing
from evo.store.fit import require_fit
from evo.store.net_only import NetOnly, net_only
from evo.store.outputs import require_replaceable
from evo.store.paths import checked_path
from evo.store.torch_module import module_of
from games.core.contract import Array
from games.core.drawing import Frame
from games.core.errors import InputError
from games.core.preprocessing import Preprocessing, entries_of, preprocessing_of
from games.jit.hashing import digest

KIND = "genome"
BEST = "best.npz"
_OWN_KEYS = (
    "kind",
    "format",
    "evo",
    "rules_version",
    "caveats",
    "tuned",
    interface.KEY,
    *PLAYER_SECTIONS,
)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A genome, with the game, observer, agent and net that give it its meaning.

    `evo.load` and `Run.best` make one.

    Args:
        player: How the genome plays.
        genome: float32 (genes,). `forward` and `act` load it once, so it is read-only after either.
        notes: Where it came from, and how it did: `generation`, `val` and `test`.
        statistics: With `observer.scale=running`, the scale. None takes the player's own.
    """

    player: Player
    genome: Array
    notes: Tree = dataclasses.field(default_factory=dict)
    statistics: Array | None = None

    def __post_init__(self) -> None:
        player = self.player.after_training()
        if self.statistics is not None:
            player = player.with_statistics(self.statistics)
        vars(self).update(player=player, statistics=player.statistics)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the loaded net and the episode of `act`. A copy has its own."""
        loaded = ("_runner", "_observation_actor", "_state_actor")
        return {name: value for name, value in vars(self).items() if name not in loaded}

    def __repr__(self) -> str:
        return f"<Policy for {self.player.game.name} with {self.player.genes} genes>"

    @property
    def meta(self) -> Tree:
        """What is saved beside the genome, but for the words on its net's inputs and outputs."""
        content = {**self.player.sections(), "rules_version": self.player.game.version}
        remarks = {"caveats": self.player.caveats, "tuned": self.tuned}
        content |= {key: value for key, value in remarks.items() if value}
        return files.stamp(KIND, content | self.notes)

    @property
    def fingerprint(self) -> str:
        """A hash of the genome, and of any statistics."""
        return digest(as_stored(self.genome, self.player.statistics).tobytes())

    @property
    def test_rules(self) -> dict[str, Any]:
        """The game settings that its run changed for the test."""
        return dict(self.notes.get("test", {}).get("game", {}))

    def under_test_rules(self) -> "Policy":
        """Return the same genome in the game that its run tests it on."""
        if isinstance(self.player, NetOnly):
            return dataclasses.replace(self, player=self.player.under_rules(self.test_rules))
        player = with_rules(self.player, self.test_rules, "test.game.")
        return dataclasses.replace(self, player=player)

    def under_validation_rules(self) -> "Policy":
        """Return the same genome in the game that its run has chosen it on."""
        rules = self.notes.get("val", {}).get("game", {})
        return dataclasses.replace(self, player=with_rules(self.player, rules, "val.game."))

    @property
    def tuned(self) -> dict[str, float]:
        """The constants that the genome makes of a hand-made agent's settings."""
        return self.player.tuned(self.genome)

    def pictures(self) -> dict[str, Frame]:
        """Return drawings of what the genome holds, each by the name of its file."""
        return self.player.pictures(self.genome)

    @functools.cached_property
    def preprocessing(self) -> Preprocessing:
        """The steps from what `forward` takes to the net's inputs."""
        return preprocessing_of(self.player.sight().observer)

    def forward(self, inputs: Any) -> Array:
        """Run the net, to the bit as it plays.

        Args:
            inputs: The observer's features, of shape (..., inputs). For a Gymnasium or PettingZoo
                environment, observations as it gives them, each in its own shape or as one row.
                For a recurrent net, its memory follows in that row.

        Returns:
            The outputs: float32 (..., outputs).

        Raises:
            InputError: If there is no net, or the inputs have the wrong shape or are not finite.
        """
        runner, steps = self._runner, self.preprocessing
        if steps.paths and isinstance(inputs, dict | tuple):
            inputs = entries_of(inputs, steps.paths)
        given = np.asarray(inputs, np.float64)
        size = steps.size
        width = size + runner.carried
        shape = (width,) if runner.carried else steps.shape
        axes = len(shape) if given.shape[-len(shape) :] == shape else 1
        if axes == 1 and (given.shape or (1,))[-1] != width:
            expected = ", ".join(map(str, shape))
            raise InputError(f"Expected inputs of shape (..., {expected}), got {given.shape}.")
        rows = given.reshape(-1, width)
        if steps.steps:
            try:
                seen = steps.apply(rows[:, :size])
            except ValueError as error:
                raise InputError(str(error)) from None
            rows = np.hstack([seen, rows[:, size:]]) if runner.carried else seen
        outputs, _ = runner.run(rows)
        return outputs.reshape(given.shape[:-axes] + outputs.shape[1:])

    def act(self, observation: Any, mask: Any = None) -> Any:
        """Choose the next action of an episode, as `evo.evaluate` would.

        A recurrent net's memory, and stacked frames, carry over from the call before.

        Args:
            observation: As a `GameEnv`, or the policy's Gymnasium or PettingZoo environment, gives
                it. Or the `GameEnv` itself, whose state a search or a hand-made agent needs.
            mask: The choices that are allowed: `info["action_mask"]`, or that `info`. None allows
                all, unless a PettingZoo observation holds a mask. A `GameEnv` itself needs none.

        Returns:
            An action of the environment's action space.

        Raises:
            InputError: If the observation or the mask does not fit, or the player needs the state.
        """
        if not hasattr(observation, "unwrapped"):
            return self._observation_actor.act(observation, mask)
        if isinstance(self.player, NetOnly):
            self.player.refuse()
        match, actor = match_of(observation), vars(self).get("_state_actor")
        if actor is None or actor.match is not match:
            actor = vars(self)["_state_actor"] = StateActor(
                self.player, self._fixed_genome(), match
            )
        return actor.act()

    def reset(self) -> None:
        """Forget what `act` has carried over. Call it when an episode begins."""
        vars(self).pop("_observation_actor", None)

    @functools.cached_property
    def _observation_actor(self) -> ObservationActor:
        if isinstance(self.player, NetOnly):
            self.player.require_choice()
        require_observing(self.player)
        return ObservationActor(self.player, self._runner)

    @functools.cached_property
    def _runner(self) -> Runner:
        return Runner(self.player.sight().net, self._fixed_genome())

    def _fixed_genome(self) -> Array:
        """Make the genome read-only: what has loaded it would miss a change."""
        genome = vars(self)["genome"] = np.array(self.genome)
        genome.flags.writeable = False
        return genome

    def torch(self) -> Any:
        """Make a PyTorch module of the net.

        Returns:
            A new `torch.nn.Module` in eval mode, with the genome's parameters. For `evo.TorchNet`
            it is a copy of the module, and for a chain of layers an `nn.Sequential`. With
            `observer.scale`, a diagonal `nn.Linear` comes before it, in an `nn.Sequential`.

        Raises:
            InputError: For any other net, or if PyTorch is not installed.
        """
        return module_of(self.player.sight().net, self.genome, self.preprocessing.scaling)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a genome file.

        Args:
            path: Where to write. A name that ends in .json or .safetensors gives that format, and
                any other .npz.

        Raises:
            InputError: If the file cannot be written, is one of a run's own files, or exists and
                is no genome file.
        """
        path = checked_path(path, "path")
        require_replaceable(path, file_kinds.GENOME, "Choose another name.")
        write_policy(self, path)


def as_stored(genomes: Array, statistics: Array) -> Array:
    """Return genomes (..., genes) as a file holds each: its genes, and then the statistics."""
    for_each = np.broadcast_to(statistics, (*np.shape(genomes)[:-1], len(statistics)))
    return np.concatenate([genomes, for_each], axis=-1)


def write_policy(policy: Policy, path: Path) -> None:
    """Write a genome file as `Policy.save` does, over whatever is there. It is for a run's own."""
    stored = as_stored(policy.genome, policy.player.statistics)
    meta = policy.meta | _interface_entry(policy.player)
    if path.suffix.lower() == ".json":
        files.write_json(path, {**meta, "genome": stored.tolist()})
    elif weights.holds_weights(path):
        scaling = policy.preprocessing.scaling
        layers = weights.layers_of(policy.player.sight().net.graph_of(policy.genome), scaling)
        scale = policy.player.statistics.tolist()
        # The key says that the first layer only scales. The observer's own scale is no part of a
        # genome, so with that the list is empty.
        meta |= {"scale": scale} if scale or scaling else {}
        files.write_bytes(path, weights.to_bytes(weights.Weights(layers, meta)))
    else:
        files.write_archive(path, meta, {"genome": stored})


def _interface_entry(player: Player) -> Tree:
    tree = (
        player.meta.get(interface.KEY)
        if isinstance(player, NetOnly)
        else interface.interface_of(player)
    )
    return {interface.KEY: tree} if tree else {}


def load_policy(path: str | os.PathLike[str], code: AllowedCode, needs_game: bool = True) -> Policy:
    """Read a genome from an .npz, .json or .safetensors file, or the champion of a run folder.

    A file never runs code that it names. Raise NeedsCodeError if it needs any that `code` lacks.
    Unless it `needs_game`, a net whose game or observer is lacking is opened by itself.
    """
    path = as_path(path)
    if path.is_dir():
        if not (path / BEST).exists():
            raise InputError(
                f"{path} has no {BEST}: it is not a run folder, or has no champion yet."
            )
        path /= BEST
    with files.damage_reported(path):
        if path.suffix.lower() == ".json":
            meta = files.read_json(path, KIND, code)
            genome = meta.pop("genome")
        elif weights.holds_weights(path):
            layers, meta = _read_export(path, code)
        else:
            meta, arrays = files.read_archive(path, KIND, code)
            genome = arrays["genome"]
        sections = {key: meta[key] for key in PLAYER_SECTIONS if key in meta or key == "game"}
        try:
            player = build_player(sections, code)
        except NeedsCodeError as lack:
            if needs_game:
                raise
            stored = layers if weights.holds_weights(path) else np.asarray(genome)
            player = net_only(path, meta, stored, code, lack)
        if weights.holds_weights(path):
            scale = meta.pop("scale", None)  # It is exact, and the first layer is made from it.
            genome = player.sight().net.genome_of_layers(layers if scale is None else layers[1:])
            genome = np.concatenate([genome, scale or []])
        notes = {key: value for key, value in meta.items() if key not in _OWN_KEYS}
        if np.ndim(genome) == 1 and not isinstance(player, NetOnly):
            require_fit(len(genome) - len(player.statistics), player)
        genome, statistics = split_stored(genome, player)
        policy = Policy(player, genome, notes, statistics)
        policy.under_test_rules()  # It raises if those are not valid.
        if meta["rules_version"] != player.game.version:
            logging.getLogger("evo").warning(
                f"{path} was evolved under version {meta['rules_version']} of the rules, and will "
                f"play version {player.game.version}."
            )
    return policy


def _read_export(path: Path, code: AllowedCode) -> tuple[list[Layer], Tree]:
    """Return the layers in a .safetensors file of ours, and what is saved beside them."""
    layers, meta = weights.read_weights(path)
    if meta is None:
        raise InputError(
            f"{path} does not say which game it plays. Start a run from it: "
            f"python -m evo.run game=NAME init={path}"
        )
    return list(layers.values()), files.check_stamp(path, meta, KIND, code)


def split_stored(values: ArrayLike, player: Player) -> Individual:
    """Return the genome and the statistics that a file holds in one row, or raise ValueError."""
    with np.errstate(over="ignore"):
        row = np.atleast_1d(np.asarray(values, np.float32))
    genome, statistics = np.split(row, [len(row) - len(player.statistics)])
    if not np.isfinite(statistics).all():
        raise ValueError("the genome holds NaN or infinity")
    return Individual(checked_genome(genome, player), statistics)


def checked_genome(values: ArrayLike, player: Player) -> Array:
    """Return `values` as a genome for `player`, or raise ValueError."""
    with np.errstate(over="ignore"):
        genome = np.asarray(values, np.float32)
    if genome.shape != (player.genes,):
        raise ValueError(f"expected a genome of shape ({player.genes},), got {genome.shape}")
    if not np.isfinite(genome).all():
        raise ValueError("the genome holds NaN or infinity")
    return genome
