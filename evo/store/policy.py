"""A genome with all that it needs to play, and the file that holds one."""

import dataclasses
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evo.config.parts import CODE_KEYS, PLAYER_SECTIONS, build_player, describe_player, with_rules
from evo.config.tree import Tree, as_path, from_user
from evo.play.player import Player
from evo.store import files
from games.contract import Array
from games.drawing import Frame
from games.errors import InputError
from games.hashing import digest

KIND = "genome"
BEST = "best.npz"
_OWN_KEYS = ("kind", "format", "evo", "rules_version", "caveats", "tuned", *PLAYER_SECTIONS)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A genome, with the game, observer, agent and net that give it its meaning."""

    player: Player
    genome: Array
    """Flat float32."""
    notes: Tree = dataclasses.field(default_factory=dict)
    """Where it came from, and how it did: `generation`, `val` and `test`."""

    def __repr__(self) -> str:
        return f"<Policy for {self.player.game.name} with {self.player.genes} genes>"

    @property
    def meta(self) -> Tree:
        """All that is saved beside the genome."""
        content = {**describe_player(self.player), "rules_version": self.player.game.version}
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
        agent = self.player.agent
        if self.player.net or agent is None or agent.learns_map:
            return {}
        values = agent.params(self.genome)
        return {name: float(f"{v:.6g}") for name, v in zip(agent.constants(), values, strict=True)}

    def pictures(self) -> dict[str, Frame]:
        """Return the agent's drawings of what its genome holds, such as a death map."""
        agent = None if self.player.net else self.player.agent
        return agent.pictures(self.genome) if agent else {}

    def forward(self, inputs: ArrayLike) -> Array:
        """Return the net's outputs (..., outputs) for inputs (..., inputs), as it plays them."""
        from evo.nets.packed import run_net

        net, rows = self.player.net, np.asarray(inputs, np.float32)
        if net is None:
            raise InputError("This is a hand-made agent, and has no net.")
        if rows.shape[-1:] != net.sizes[:1]:
            raise InputError(f"Expected inputs of shape (..., {net.sizes[0]}), got {rows.shape}.")
        if not np.isfinite(rows).all():
            raise InputError("Expected finite inputs, got NaN or infinity.")
        outputs = run_net(net, self.genome, rows.reshape(-1, net.sizes[0]))
        return outputs.reshape(*rows.shape[:-1], net.outputs)

    def act(self, observation: Any) -> Any:
        """Return the action for a Gymnasium observation. An action mask is not applied."""
        observer, net = self.player.observer, self.player.net
        if observer is None or observer.act is None or net is None or net.carried:
            raise InputError("act is for a feedforward net that plays game=gym. Use forward.")
        return observer.act(self.forward, observation)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz file or, if the name ends so, a .json file."""
        path = as_path(path)
        if path.suffix.lower() == ".json":
            files.write_json(path, {**self.meta, "genome": self.genome.tolist()})
        else:
            files.write_archive(path, self.meta, {"genome": self.genome})


def load(path: str | os.PathLike[str], /, **code: Any) -> Policy:
    """Read a genome from an .npz or a .json file, or the champion of a run folder.

    A file never runs code that it names. If it needs your own, give that: `load(path, game=Mine)`.
    """
    if unknown := from_user(code).keys() - set(CODE_KEYS):
        raise InputError(f"load takes {', '.join(CODE_KEYS)}, and not {', '.join(unknown)}.")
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
        else:
            meta, arrays = files.read_archive(path, KIND)
            genome = arrays["genome"]
        sections = {key: meta[key] for key in PLAYER_SECTIONS if key in meta or key == "game"}
        player = build_player(sections)
        notes = {key: value for key, value in meta.items() if key not in _OWN_KEYS}
        policy = Policy(player, checked_genome(genome, player), notes)
        policy.under_test_rules()
        if meta["rules_version"] != player.game.version:
            logging.getLogger("evo").warning(
                f"{path} was evolved under version {meta['rules_version']} of the rules, and will "
                f"play version {player.game.version}."
            )
    return policy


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
