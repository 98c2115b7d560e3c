"""From the keys of `evo.imitate` to a folder with a taught net."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evo.backends.launch import Local, launch
from evo.config import parts
from evo.config.compose import Composer
from evo.config.players import build_player
from evo.config.schema import Test, refuse_unknown, section
from evo.config.tree import Tree, as_path, is_set, read_text, read_yaml, to_yaml
from evo.evaluation.evaluator import Evaluator
from evo.imitation.data_file import load_recording, save_recording
from evo.imitation.fitting import Epoch, StudentSettings, fit
from evo.imitation.losses import save_losses
from evo.imitation.recording import Recording, record
from evo.plugins.saved import as_saved
from evo.policies.base import Player
from evo.rollout.seeds import MAX_EPISODES, training_seeds
from evo.store import file_kinds, files
from evo.store.outputs import require_replaceable
from evo.store.policy import Policy, write_policy
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.sweeps.evaluations import keep
from evo.terminal import episode_display, say
from evo.training.held_out import Evaluation, plan_evaluation
from games.core.contract import Lesson
from games.core.errors import InputError, suggest
from games.core.registry import agents_of
from games.core.settings import Configurable, setting

_RECORDING_KEYS = ("teacher", "games", "explore", "moves", "lesson")


class Settings(Configurable):
    """The plain keys of `conf/imitate.yaml`."""

    teacher: str | None
    data: str | None
    games: int = setting(low=2, high=MAX_EPISODES)
    explore: float = setting(low=0, high=1)
    moves: int = setting(low=1, high=1_000_000)
    seed: int = setting(low=0, high=2**64 - 1)
    out: str | None


@dataclasses.dataclass(frozen=True)
class Course:
    """The checked config of an imitation. `pupil` is the player whose net is trained."""

    settings: Settings
    lesson: Lesson
    student: StudentSettings
    test: Test
    pupil: Player
    source: Policy | Recording
    folder: Path

    def to_tree(self) -> Tree:
        """Return the config as it is saved."""
        tree: Tree = {"game": self.pupil.sections()["game"]}
        tree |= {key: value for key, value in self.settings.settings.items() if key != "out"}
        tree["lesson"] = self.lesson.settings
        tree["student"] = as_saved(self.student.settings)
        tree["test"] = self.test.settings
        unused = _RECORDING_KEYS if self.settings.data else ("data",)
        return {key: value for key, value in tree.items() if key not in unused}


def plan_course(
    overrides: Mapping[str, Any], saved: Tree | None = None, composer: Composer | None = None
) -> Course:
    """Check everything, the teacher or the data file included. Nothing is written."""
    composer = composer or Composer()
    given = composer.read(overrides)
    keys = Settings.setting_fields()
    for asked_for in (given, saved or {}):
        refuse_unknown(asked_for, ["game", *keys, "lesson", "student", "test"])
    if is_set(given.get("data")):
        if clashing := [key for key in _RECORDING_KEYS if key in given]:
            verb = "is" if len(clashing) == 1 else "are"
            raise InputError(
                f"{' and '.join(clashing)} {verb} for recording, and data= is recorded already. "
                "Drop one."
            )
        saved = {**(saved or _recorded_rules(as_path(given["data"]))), "teacher": None}
    elif saved and is_set(given.get("teacher")):
        saved = {**saved, "data": None}
    tree = composer.compose("imitate", given, saved)
    asked = Settings(**{key: tree[key] for key in keys})
    game = parts.build_game(tree, composer.code)
    if game.lesson is None:
        raise InputError(f"game={game.name} has no lesson to record. Evolve it with evo.run.")
    lesson = game.lesson(game=game, **game.lesson.check(section(tree, "lesson"), "lesson."))
    student = StudentSettings(**StudentSettings.check(section(tree, "student"), "student."))
    test = Test(**Test.check(section(tree, "test"), "test."))
    if not test.episodes:
        raise InputError("test.episodes=0 is not valid here. Give at least 1.")
    net = {"name": "feedforward", "hidden": student.hidden, "activation": "relu"}
    sections = {"game": tree["game"], "observer": {"name": lesson.observer.name}, "net": net}
    pupil = build_player(sections, composer.code)

    folder = as_path(asked.out) if asked.out else new_folder(f"{game.name}-taught")
    _require_free(folder, asked)
    if (asked.teacher is None) == (asked.data is None):
        names = ", ".join(agents_of(game))
        raise InputError(f"Give either teacher= ({names}, or a saved agent) or data=FILE.csv.")
    source = (
        _teacher(asked.teacher, pupil, composer)
        if asked.teacher
        else load_recording(as_path(asked.data), _names(lesson))
    )
    return Course(asked, lesson, student, test, pupil, source, folder)


def teach(course: Course) -> Evaluation:
    """Record if need be, train, test, and save each as soon as it is done."""
    asked, folder = course.settings, RunFolder(course.folder)
    with locked(folder.path), launch(Local(), "auto") as backend:
        _require_free(folder.path, asked)
        recording = course.source
        if isinstance(recording, Policy):
            seeds = training_seeds(asked.seed, 0, asked.games, recording.player.game.seed_bits)
            with episode_display(asked.games) as advance:
                recording = record(
                    recording,
                    course.lesson,
                    seeds,
                    explore=asked.explore,
                    moves=asked.moves,
                    progress=advance,
                )
            save_recording(folder.path / "data.csv", recording, _names(course.lesson))
        files.write_text(folder.config, to_yaml(course.to_tree()))
        games = len(set(recording.games.tolist()))
        say(f"Training on {len(recording.labels):,} moves from {games:,} games")
        genome, epochs = fit(recording, course.student, asked.seed, _report)

        best = min(epochs, key=lambda epoch: epoch.held_out_loss)
        notes = {"taught": {"epoch": best.epoch, "held_out_loss": best.held_out_loss}}
        plan = plan_evaluation(Policy(course.pupil, genome, notes), course.test.settings)
        result = plan.run(Evaluator(backend))
        save_losses(folder.path, epochs, best)
        write_policy(Policy(course.pupil, genome, notes | {"test": result.to_tree()}), folder.best)
    keep(plan, result, folder.path)
    return result


def _teacher(name: str, pupil: Player, composer: Composer) -> Policy:
    """Return the agent or the saved genome of this name, in the pupil's game."""
    game = pupil.game
    rules = {"game": pupil.sections()["game"]}
    if name.lower() in agents_of(game):
        return plan_evaluation(None, rules | {"agent": name}, composer).policy
    if not as_path(name).exists():
        raise InputError(
            f"teacher={name} is no agent and no file. {suggest(name, agents_of(game))}"
        )
    return plan_evaluation(as_path(name), rules, composer).policy


def _recorded_rules(data: Path) -> Tree:
    """Return the game that a data file was recorded in, if its config still lies beside it."""
    config = RunFolder(data.parent).config
    saved = read_yaml(config) if config.exists() else {}
    return {"game": saved["game"]} if {"game", "student"} <= saved.keys() else {}


def _names(lesson: Lesson) -> tuple[str, ...]:
    return lesson.observer(game=lesson.game).features


def _require_free(folder: Path, asked: Settings) -> None:
    """Refuse a folder that is taken. One that a stopped command left with only data is free."""
    if RunFolder(folder).checkpoint.exists():
        raise InputError(f"out={folder} holds a run. Choose another folder.")
    if RunFolder(folder).best.exists() or not _recorded_rules(folder / "data.csv"):
        RunFolder(folder).require_free()
    kinds = {
        "config.yaml": file_kinds.Kind("config of evo.imitate", _is_saved_config),
        "losses.csv": file_kinds.LOSSES,
        "losses.png": file_kinds.LOSS_CURVES,
        "episodes.csv": file_kinds.EPISODES,
        "summary.json": None,
    }
    for name, kind in kinds.items():
        require_replaceable(folder / name, kind)
    if asked.teacher and (folder / "data.csv").exists():
        raise InputError(
            f"out={folder} holds data.csv. Use data={folder / 'data.csv'} in place of teacher."
        )


def _is_saved_config(path: Path) -> bool:
    """Return whether a config is as `teach` saves it: whole, and with no comments."""
    tree = read_yaml(path)
    return {"seed", "student", "test"} <= tree.keys() and read_text(path) == to_yaml(tree)


def _report(epoch: Epoch) -> None:
    if epoch.epoch % 10 == 0:
        say(
            f"epoch {epoch.epoch}  training loss {epoch.train_loss:.5f}  "
            f"held-out loss {epoch.held_out_loss:.5f}"
        )
