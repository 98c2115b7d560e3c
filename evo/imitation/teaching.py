"""From the keys of `evo.imitate` to a folder with a taught net."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evo.config import parts
from evo.config.compose import compose
from evo.config.schema import Test, refuse_unknown, section
from evo.config.tree import Tree, as_path, from_user, is_set, read_yaml, to_yaml
from evo.imitation.data_file import load_recording, save_recording
from evo.imitation.fitting import Epoch, StudentSettings, fit
from evo.imitation.losses import save_losses
from evo.imitation.recording import Recording, record
from evo.play.launch import Local, launch
from evo.play.player import Player
from evo.play.seeds import MAX_EPISODES, training_seeds
from evo.store import files
from evo.store.policy import Policy, load
from evo.store.run_folder import RunFolder, locked, new_folder
from evo.training.display import episode_display, say
from evo.training.evaluation import Evaluation, plan_evaluation
from evo.training.evaluation_sweep import keep
from games.contract import Game, Lesson
from games.errors import InputError, suggest
from games.registry import agents_of
from games.settings import Configurable, setting

_RECORDING_KEYS = ("teacher", "games", "explore", "moves", "lesson")


class Settings(Configurable):
    teacher: str | None
    data: str | None
    games: int = setting(low=2, high=MAX_EPISODES)
    explore: float = setting(low=0, high=1)
    moves: int = setting(low=1, high=1_000_000)
    seed: int = setting(low=0, high=2**64 - 1)
    out: str | None


@dataclasses.dataclass(frozen=True)
class Course:
    """What is to be taught, checked and ready."""

    settings: Settings
    lesson: Lesson
    student: StudentSettings
    test: Test
    pupil: Player
    source: Policy | Recording
    folder: Path

    def to_tree(self) -> Tree:
        tree = {
            "game": parts.describe(self.pupil.game),
            **{key: value for key, value in self.settings.settings.items() if key != "out"},
            "lesson": self.lesson.settings,
            "student": parts.plain(self.student.settings),
            "test": self.test.settings,
        }
        unused = _RECORDING_KEYS if self.settings.data else ("data",)
        return {key: value for key, value in tree.items() if key not in unused}


def plan_course(
    overrides: Mapping[str, Any], saved: Tree | None = None, folders: Sequence[Path] = ()
) -> Course:
    """Check everything, the teacher or the data file included. Nothing is written."""
    given, keys = from_user(overrides), Settings.setting_fields()
    for source in (given, saved or {}):
        refuse_unknown(source, ["game", *keys, "lesson", "student", "test"])
    if is_set(given.get("data")):
        for key in given.keys() & set(_RECORDING_KEYS):
            raise InputError(f"{key} is for recording, and data= is recorded already. Drop one.")
        saved = {**(saved or _recorded_rules(as_path(given["data"]))), "teacher": None}
    elif saved and is_set(given.get("teacher")):
        saved = {**saved, "data": None}
    tree = compose("imitate", given, saved, folders)
    asked, game = (
        Settings(**{key: tree[key] for key in keys}),
        parts.build_game(tree),
    )
    if game.lesson is None:
        raise InputError(f"game={game.name} has no lesson to record. Evolve it with evo.run.")
    lesson = game.lesson(game=game, **game.lesson.check(section(tree, "lesson"), "lesson."))
    student = StudentSettings(**StudentSettings.check(section(tree, "student"), "student."))
    test = Test(**Test.check(section(tree, "test"), "test."))
    net = {"name": "feedforward", "hidden": student.hidden, "activation": "relu"}
    pupil = parts.build_player(
        {"game": tree["game"], "observer": {"name": lesson.observer.name}, "net": net}
    )

    folder = as_path(asked.out) if asked.out else new_folder(f"{game.name}-taught")
    _require_free(folder, asked)
    if (asked.teacher is None) == (asked.data is None):
        names = ", ".join(agents_of(game))
        raise InputError(f"Give either teacher= ({names}, or a saved agent) or data=FILE.csv.")
    origin = (
        _teacher(asked.teacher, game)
        if asked.teacher
        else load_recording(as_path(asked.data), _names(lesson))
    )
    return Course(asked, lesson, student, test, pupil, origin, folder)


def teach(course: Course) -> Evaluation:
    """Record if need be, train, test, and save each as soon as it is done."""
    asked, folder = course.settings, RunFolder(course.folder)
    with locked(folder.path), launch(Local(), "auto") as backend:
        _require_free(folder.path, asked)
        recording = course.source
        if isinstance(recording, Policy):
            seeds = training_seeds(asked.seed, 0, asked.games)
            with episode_display(asked.games) as advance:
                recording = record(
                    recording, course.lesson, seeds, asked.explore, asked.moves, advance
                )
            save_recording(folder.path / "data.csv", recording, _names(course.lesson))
        files.write_text(folder.config, to_yaml(course.to_tree()))
        games = len(set(recording.games.tolist()))
        say(f"Training on {len(recording.labels):,} moves from {games:,} games")
        genome, epochs = fit(recording, course.student, asked.seed, _report)

        best = min(epochs, key=lambda epoch: epoch.held_out_loss)
        notes = {"taught": {"epoch": best.epoch, "held_out_loss": best.held_out_loss}}
        plan = plan_evaluation(Policy(course.pupil, genome, notes), course.test.settings)
        result = plan.carry_out(backend)
        save_losses(folder.path, epochs, best)
        Policy(course.pupil, genome, notes | {"test": result.to_tree()}).save(folder.best)
    keep(plan, result, folder.path)
    return result


def _teacher(name: str, game: Game) -> Policy:
    rules = {"game": parts.describe(game)}
    if name.lower() in agents_of(game):
        return plan_evaluation(None, {**rules, "agent": name}).policy
    if not as_path(name).exists():
        raise InputError(
            f"teacher={name} is no agent and no file. {suggest(name, agents_of(game))}"
        )
    return plan_evaluation(load(name), rules).policy


def _recorded_rules(data: Path) -> Tree:
    """Return the game that a data file was recorded in, if its config still lies beside it."""
    config = RunFolder(data.parent).config
    saved = read_yaml(config) if config.exists() else {}
    return {"game": saved["game"]} if {"game", "student"} <= saved.keys() else {}


def _names(lesson: Lesson) -> tuple[str, ...]:
    return lesson.observer(game=lesson.game).features


def _require_free(folder: Path, asked: Settings) -> None:
    """A folder with only data is that of a stopped command, and can be trained in from that."""
    if RunFolder(folder).checkpoint.exists():
        raise InputError(f"out={folder} holds a run. Choose another folder.")
    if RunFolder(folder).best.exists() or not _recorded_rules(folder / "data.csv"):
        RunFolder(folder).require_free()
    if asked.teacher and (folder / "data.csv").exists():
        raise InputError(
            f"out={folder} holds data.csv. Use data={folder / 'data.csv'} in place of teacher."
        )


def _report(epoch: Epoch) -> None:
    if epoch.epoch % 10 == 0:
        say(
            f"epoch {epoch.epoch}  training loss {epoch.train_loss:.5f}  "
            f"held-out loss {epoch.held_out_loss:.5f}"
        )
