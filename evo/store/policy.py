"""A genome with all that it needs to play, and the file that holds one."""

import dataclasses
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evo.config.players import PLAYER_SECTIONS, build_player, with_rules
from evo.config.tree import Tree, as_path
from evo.nets.base import Layer
from evo.plugins.allowed import AllowedCode
from evo.policies.base import Player
from evo.store import files, weights
from evo.store.fit import require_fit
from evo.store.paths import checked_path
from games.contract import Array
from games.drawing import Frame
from games.errors import InputError
from games.hashing import digest

KIND = "genome"
BEST = "best.npz"
_OWN_KEYS = ("kind", "format", "evo", "rules_version", "caveats", "tuned", *PLAYER_SECTIONS)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A genome, with the game, observer, agent and net that give it its meaning.

    `evo.load` and `Run.best` make one.

    Args:
        player: How the genome plays.
        genome: float32 (genes,).
        notes: Where it came from, and how it did: `generation`, `val` and `test`.
    """

    player: Player
    genome: Array
    notes: Tree = dataclasses.field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Policy for {self.player.game.name} with {self.player.genes} genes>"

    @property
    def meta(self) -> Tree:
        """All that is saved beside the genome."""
        content = {**self.player.sections(), "rules_version": self.player.game.version}
        remarks = {"caveats": self.player.caveats, "tuned": self.tuned}
        content |= {key: value for key, value in remarks.items() if value}
        return files.stamp(KIND, content | self.notes)

    @property
    def fingerprint(self) -> str:
        """A hash of the genome."""
        return digest(self.genome.tobytes())

    @property
    def test_rules(self) -> dict[str, Any]:
        """The game settings that its run changed for the test."""
        return dict(self.notes.get("test", {}).get("game", {}))

    def under_test_rules(self) -> "Policy":
        """Return the same genome in the game that its run tests it on."""
        player = with_rules(self.player, self.test_rules, "test.game.")
        return dataclasses.replace(self, player=player)

    @property
    def tuned(self) -> dict[str, float]:
        """The constants that the genome makes of a hand-made agent's settings."""
        return self.player.tuned(self.genome)

    def pictures(self) -> dict[str, Frame]:
        """Return drawings of what the genome holds, each by the name of its file."""
        return self.player.pictures(self.genome)

    def forward(self, inputs: ArrayLike) -> Array:
        """Run the net, to the bit as it plays.

        Args:
            inputs: Of shape (..., inputs). For a recurrent net, its memory follows the features.

        Returns:
            The outputs: float32 (..., outputs).

        Raises:
            InputError: If there is no net, or the inputs have the wrong shape or are not finite.
        """
        net = self.player.sight().net
        width = net.inputs + net.carried
        rows = np.asarray(inputs, np.float32)
        if rows.shape[-1:] != (width,):
            raise InputError(f"Expected inputs of shape (..., {width}), got {rows.shape}.")
        if not np.isfinite(rows).all():
            raise InputError("Expected finite inputs, got NaN or infinity.")
        flat_rows = rows.reshape(-1, width)
        outputs = net.run(self.genome, flat_rows).outputs[: len(flat_rows), : net.outputs]
        return outputs.copy().reshape((*rows.shape[:-1], net.outputs))

    def act(self, observation: Any) -> Any:
        """Choose the action for a Gymnasium observation. An action mask is not applied.

        Args:
            observation: As the environment gives it.

        Returns:
            An action of the environment's action space.

        Raises:
            InputError: Unless this is a net without memory that plays `game=gym`, or if the
                observation does not fit its space.
        """
        observer, net = self.player.sight()
        if observer.act is None or net.carried:
            raise InputError("act is for a feedforward net that plays game=gym. Use forward.")
        return observer.act(self.forward, observation)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a genome file.

        Args:
            path: Where to write. A name that ends in .json or .safetensors gives that format, and
                any other .npz.

        Raises:
            InputError: If the file cannot be written.
        """
        path = checked_path(path, "path")
        if path.suffix.lower() == ".json":
            files.write_json(path, {**self.meta, "genome": self.genome.tolist()})
        elif weights.holds_weights(path):
            layers = weights.layers_of(self.player.sight().net.graph_of(self.genome))
            files.write_bytes(path, weights.to_bytes(weights.Weights(layers, self.meta)))
        else:
            files.write_archive(path, self.meta, {"genome": self.genome})


def load_policy(path: str | os.PathLike[str], code: AllowedCode) -> Policy:
    """Read a genome from an .npz, .json or .safetensors file, or the champion of a run folder.

    A file never runs code that it names. Raise NeedsCodeError if it needs any that `code` lacks.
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
            meta = files.read_json(path, KIND)
            genome = meta.pop("genome")
        elif weights.holds_weights(path):
            layers, meta = _read_export(path)
        else:
            meta, arrays = files.read_archive(path, KIND)
            genome = arrays["genome"]
        sections = {key: meta[key] for key in PLAYER_SECTIONS if key in meta or key == "game"}
        player = build_player(sections, code)
        if weights.holds_weights(path):
            genome = player.sight().net.genome_of_layers(layers)
        notes = {key: value for key, value in meta.items() if key not in _OWN_KEYS}
        if np.ndim(genome) == 1:
            require_fit(len(genome), player)
        policy = Policy(player, checked_genome(genome, player), notes)
        policy.under_test_rules()  # It raises if those are not valid.
        if meta["rules_version"] != player.game.version:
            logging.getLogger("evo").warning(
                f"{path} was evolved under version {meta['rules_version']} of the rules, and will "
                f"play version {player.game.version}."
            )
    return policy


def _read_export(path: Path) -> tuple[list[Layer], Tree]:
    """Return the layers in a .safetensors file of ours, and what is saved beside them."""
    layers, meta = weights.read_weights(path)
    if meta is None:
        raise InputError(
            f"{path} does not say which game it plays. Start a run from it: "
            f"python -m evo.run game=NAME init={path}"
        )
    return list(layers.values()), files.check_stamp(path, meta, KIND)


def genomes_in(path: Path) -> list[Path]:
    """Return `path`, or if it is a sweep's folder, its runs."""
    runs = [] if (path / BEST).exists() else sorted(path.glob(f"*/{BEST}"))
    return [best.parent for best in runs] or [path]


def checked_genome(values: ArrayLike, player: Player) -> Array:
    """Return `values` as a genome for `player`, or raise ValueError."""
    with np.errstate(over="ignore"):
        genome = np.asarray(values, np.float32)
    if genome.shape != (player.genes,):
        raise ValueError(f"expected a genome of shape ({player.genes},), got {genome.shape}")
    if not np.isfinite(genome).all():
        raise ValueError("the genome holds NaN or infinity")
    return genome
