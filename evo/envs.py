"""Our games as Gymnasium environments. Importing this registers them.

env = gymnasium.make("evo.envs:evo/Snake-v1", size=10, observer="rays")
env = evo.envs.GameEnv(evo.load("runs/first"))
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np

from evo.api import program_code
from evo.config import parts
from evo.config.compose import Composer
from evo.config.opponents import names_in
from evo.config.players import with_rules
from evo.config.tree import Tree
from evo.exports.picture import Painter
from evo.policies.with_net import WithNet
from evo.rollout.open_match import OpenMatch
from evo.rollout.seeds import seed_ranges
from evo.store.net_only import NetOnly
from evo.store.opponents import against, contender
from evo.store.policy import Policy
from games.core.contract import Array, Game, Observer
from games.core.errors import InputError, shortened
from games.core.look_ahead import LookAhead
from games.core.moves import move_finder
from games.core.registry import all_games, observers_of
from games.core.replay import picture

__all__ = ["GameEnv"]

_LARGEST = float(np.finfo(np.float32).max) / 2
_MOST_ILLEGAL = 1000
_WIDTH = 400


class GameEnv(gymnasium.Env[Array, Any]):
    """One of our games, or your own, as a Gymnasium environment.

    The observation is the observer's rows, flattened, and the reward is the change in score.
    `reset(seed=s)` deals the episode that has the seed s everywhere else in this project. An
    illegal action changes nothing, and 1,000 in a row truncate the episode.

    In a game for two, the environment plays the opponent, and the seed s gives you the side s % 2.
    Unless the sides are partners, the one reward is the score, at the end.

    Args:
        game: A name, a class or "file.py:Class". Or a `Policy`, for the game, the observer and the
            opponents that `evo.evaluate` would give it.
        observer: A name, a class or "file.py:Class". None is the policy's, or else the game's
            first that feeds a net directly.
        render_mode: "rgb_array" or None.
        opponent: In a game for two, an agent's name or a genome's path, or a list of those. None
            is those of the policy's test, or else "random".
        **settings: The game's settings.

    Raises:
        InputError: For a mistake in any of these.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self,
        game: Any,
        observer: Any = None,
        render_mode: str | None = None,
        opponent: Any = None,
        **settings: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode={render_mode} is not supported. Give rgb_array or None.")
        composer = Composer(code=program_code)
        if isinstance(game, Policy):
            policy = _as_evaluated(game, settings)
            tree = composer.read({"observer": observer})
            self._observer = _observer_for(policy, tree)
        else:
            keys = {f"game.{key}": value for key, value in settings.items()}
            tree = composer.read({"game": game, "observer": observer, **keys})
            policy = contender("random", parts.build_game(tree, program_code), program_code)
            self._observer = _chosen_observer(policy.player.game, tree)
        self._game: Game = policy.player.game
        opponents = against(policy, names_in(opponent), program_code).player.opponents
        self.match = OpenMatch(self._game, opponents)
        """The episode, from which `Policy.act` reads the state."""
        self._memory = self._observer.new_memory()
        self._find_allowed = move_finder(self._game, self._observer)
        self._painter = Painter(_WIDTH)

        size, actions = self._observer.rows * len(self._observer.features), len(self._game.actions)
        self._seen = np.zeros(size, np.float32)
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (size,), np.float32)
        self.action_space: Any = (
            gymnasium.spaces.Box(-np.inf, np.inf, (actions,), np.float32)
            if self._game.continuous
            else gymnasium.spaces.Discrete(actions)
        )
        self.render_mode = render_mode
        vars(self)["metadata"] = self.metadata | {"render_fps": self._game.moves_per_second}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: The episode's seed. Without one, a training episode is drawn.
            options: Not used.

        Returns:
            The observation, float32 (rows × features,), and the stats with the `action_mask`.
        """
        super().reset(seed=seed)
        bits = self._game.seed_bits
        if seed is None or seed >= 2**bits:
            seed = int(self.np_random.integers(len(seed_ranges(bits)["train"])))
        self.match.begin(seed)
        self._seen[:] = 0
        self._paid = 0.0 if self._game.is_for_two else self.match.stats()["score"]
        self._illegal_in_a_row = 0
        self._look()
        return self._seen.copy(), self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play an action.

        Args:
            action: The number of one of the game's actions. In a continuous game, a number for
                each of them, as a net's raw outputs are.

        Returns:
            The observation, the reward, whether the game is over, whether it is truncated, and
            the stats with the `action_mask`.

        Raises:
            InputError: If the action is outside the action space.
        """
        match, action = self.match, self._checked(action)
        self._require_reset()
        is_legal = match.goes_on if self._game.continuous else match.legal()[action]
        self._illegal_in_a_row = 0 if is_legal else self._illegal_in_a_row + 1
        if is_legal:
            match.play(action)
            self._look()
        info = self._info()
        is_undecided = self._game.scores_outcomes and match.goes_on
        paid, self._paid = self._paid, 0.0 if is_undecided else info["score"]
        is_truncated = match.is_cut_off or self._illegal_in_a_row >= _MOST_ILLEGAL
        return self._seen.copy(), self._paid - paid, match.is_over, is_truncated, info

    def action_masks(self) -> Array:
        """Say which actions a net may choose: the legal ones, unless the observer rules some out.

        Returns:
            bool (actions,). After the end, none is.
        """
        self._require_reset()
        match, allowed = self.match, self.match.legal()
        if self._observer.allowed is not None and match.goes_on and not self._game.continuous:
            self._find_allowed(match.state, match.tables, self._memory, allowed)
        return allowed

    def render(self) -> Any:
        """Draw the position.

        Returns:
            uint8 (height, width, 3), or None without a `render_mode`.
        """
        if self.render_mode is None:
            return None
        self._require_reset()
        frame = picture(self._game, self.match.tables, self.match.state)
        return np.array(self._painter.paint(frame))

    def close(self) -> None:
        """Close whatever the game keeps in its state."""
        if self._game.close_state is not None:
            self._game.close_state(self.match.state)

    def _require_reset(self) -> None:
        if not self.match.episodes:
            raise gymnasium.error.ResetNeeded("Call reset() first.")

    def _checked(self, action: Any) -> Any:
        """Return an action as the game's `step` takes it."""
        if self._game.continuous:
            values = np.asarray(action)
            is_row = values.shape == self.action_space.shape and values.dtype.kind in "fiu"
            if is_row and not np.isnan(values).any():
                return values.astype(np.float64)
        elif self.action_space.contains(action):
            return int(action)
        raise InputError(
            f"Expected an action in {self.action_space}, got {shortened(repr(action))}."
        )

    def _look(self) -> None:
        if self.match.is_over:  # An observer is never shown a game that is over.
            return
        rows = np.zeros((self._observer.rows, len(self._observer.features)), np.float32)
        self._observer.observe(self.match.state, self.match.tables, self._memory, rows)
        self._seen = rows.ravel()

    def _info(self) -> dict[str, Any]:
        return {**self.match.stats(), "action_mask": self.action_masks().astype(np.int8)}


class _Blind(Observer):
    """For a hand-made agent in a game that has no observer."""

    features = ()

    def observe(self, state: Any, tables: Any, memory: Any, rows: Array) -> None:
        """Write nothing."""


def _as_evaluated(policy: Policy, settings: Mapping[str, Any]) -> Policy:
    """Return a policy under the rules of its test, and then under these settings."""
    program_code.include(policy.player.code)
    policy = policy.under_test_rules()
    if isinstance(policy.player, NetOnly):
        policy.player.refuse()
    player = with_rules(policy.player, settings, "game.")
    if isinstance(player, WithNet) and player.observer.act is not None:
        raise InputError(
            f"This policy plays an environment of its own, as game={player.game.name}. "
            "Make that one, and pass its observations to policy.act."
        )
    return Policy(player, policy.genome, policy.notes)


def _observer_for(policy: Policy, tree: Tree) -> Observer:
    """Return a policy's own observer, unless `tree` names another or it writes no rows."""
    player = policy.player
    if not tree.get("observer"):
        if isinstance(player, WithNet) and hasattr(player.observer, "observe"):
            return player.observer
        if not _usable_observers(player.game):
            return _Blind(game=player.game)
    return _chosen_observer(player.game, tree)


def _usable_observers(game: Game) -> dict[str, type[Observer]]:
    """Return those that feed a net directly, and then those that show it one position."""
    known = observers_of(game).items()
    return {
        name: kind for agent in (None, LookAhead) for name, kind in known if kind.agent is agent
    }


def _chosen_observer(game: Game, tree: Tree) -> Observer:
    usable = _usable_observers(game)
    if (asked := tree.get("observer", {}).get("name")) in observers_of(game).keys() - usable.keys():
        raise InputError(
            f"observer={asked} feeds a search, and GameEnv needs one that feeds a net "
            f"directly. Choose from: {', '.join(usable)}."
        )
    return parts.build("observer", tree, usable, program_code, game=game)


def _register(kind: type[Game]) -> None:
    """Register a game, or each of a family: `gymnasium.make` could pass no keyword `id` on."""
    word = (kind.name.title() if " " in kind.title else kind.title or kind.name).replace("-", "")
    family = {f"{word}-{one.title().replace('_', '')}": {"id": one} for one in kind.family_ids}
    for name, settings in (family or {word: {}}).items():
        keywords = {"game": kind.name, **settings}
        gymnasium.register(f"evo/{name}-v{kind.version}", f"{__name__}:GameEnv", kwargs=keywords)


for _kind in all_games().values():
    if _kind.draw is not None:
        _register(_kind)
