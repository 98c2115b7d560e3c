"""Evolve a player for a game.

    python -m evo.run game=snake pop=1000
    python -m evo.run game=snake algo.selection=tournament minutes=2 out=runs/first
    python -m evo.run game=snake islands=8 migrate.every=10 migrate.count=5
    python -m evo.run game=snake "stop=score_val >= 40" "schedule.algo.sigma=0.4 * 0.99**generation"
    python -m evo.run game=flappy.py:Flappy
    python -m evo.run game=gym game.id=CartPole-v1
    python -m evo.run function=sphere.py:f genes=30 "bounds=[-5,5]"
    python -m evo.run resume=runs/first generations=500
    python -m evo.run runs/first/config.yaml seed=1
    python -m evo.run -m fitness=squared,both_turns "seed=range(1,6)" out=runs/study
    python -m evo.run -m algo=ga,es pop=1000,200 "zip=[algo,pop]" evaluations=1e6

Options:
  -m, --multirun     sweep: a run for each combination of values; the same command goes on
  --cfg              print the resolved config, with the settings of each part, and stop
  --config-dir DIR   look for further group files, such as DIR/experiment/mine.yaml
  --config-name NAME lay DIR/NAME.yaml over the defaults
"""

import math
from collections.abc import Sequence
from pathlib import Path

from evo import command
from evo.analysis.hand_made import best_hand_made
from evo.analysis.intervals import Estimate, counted, number
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.criteria import as_list
from evo.config.operators import named_operators
from evo.config.opponents import SELF
from evo.config.parts import code_words
from evo.config.schema import Config
from evo.config.tree import Tree, headline, to_yaml
from evo.exports.animation import renders_itself
from evo.exports.champion_gif import write_champion_gif
from evo.policies.function import FUNCTION, FunctionPlayer
from evo.store.policy import load_policy
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.sweeps.display import show_sweep
from evo.sweeps.runs import plan_sweep
from evo.terminal import say
from evo.training.listeners.display import run_display
from evo.training.plan import plan_run
from evo.training.train import folder_for, train
from games.core.errors import InputError


def main(words: Sequence[str]) -> int:
    """Run the command on its words, and return its exit status."""
    return command.execute(_run, _usage, words)


def _usage() -> str:
    choices = command.choices_of("game", "algo", "net", "backend", "experiment")
    keys = command.keys_of("config.yaml")
    ga = command.keys_of("algo/ga.yaml")
    return (
        f"{__doc__}\nChoices:\n{choices}\n\nKeys:\n{keys}\n\nKeys of the GA, as algo.KEY:\n{ga}\n\n"
        "A game replaces some of these defaults. --cfg prints what a command will use."
    )


def _run(arguments: Arguments) -> int:
    if len(arguments.paths) > 1:
        words = " ".join(map(str, arguments.paths))
        raise InputError(f"{words}: settings are KEY=VALUE, with quotes around any spaces.")
    config_file = arguments.paths[0] if arguments.paths else None
    composer = Composer(arguments.folders)
    if "--multirun" in arguments.flags or _is_study(arguments, composer):
        return _sweep(arguments, config_file, composer)
    plan = plan_run(arguments.values(), config_file, composer)
    config = plan.config
    if "--cfg" in arguments.flags:
        say(to_yaml(config.to_tree()).rstrip())
        return 0

    path = folder_for(plan)
    size = f"{counted(config.run.pop, 'genome')} of {counted(config.player.genes, 'gene')}"
    if config.run.islands > 1:
        size = f"{config.run.islands} islands, each with {size}"
    subject = config.to_tree().get(FUNCTION, config.player.game.name)
    say(
        f"{'Resuming' if plan.resumed else 'Evolving'} {subject} in {path}: "
        f"algo={config.algorithm.name}, {size}"
    )
    try:
        with run_display(config) as display:
            trained = train(plan, path, [display])
    except KeyboardInterrupt as stop:
        if RunFolder(path).checkpoint.exists():
            stop.add_note(f"Go on with: {_resume_command(path, config)}")
        raise
    run = SavedRun(path)
    if not trained and _met_stop(run, config):
        say("It has met its stop. To go on, give another, or stop=null.")
    elif not trained and not (run.summary or {}).get("solved"):
        say("It has used its budget, which counts from the start. Give a larger one to go on.")
    _print_summary(run, config)
    return 0


def _met_stop(run: SavedRun, config: Config) -> bool:
    """Return whether the run's `stop` has ended it, and would do so again."""
    summary = run.summary or {}
    is_same = config.stop is not None and config.stop.text == summary.get("stop")
    return is_same and summary.get("stopped_by") == "stop"


def _is_study(arguments: Arguments, composer: Composer) -> bool:
    """Return whether the command names an experiment that sweeps by itself."""
    experiment = arguments.overrides.get("experiment", "null")
    names_several = "," in experiment or "(" in experiment
    return not names_several and bool(composer.sweep_of(experiment))


def _sweep(arguments: Arguments, config_file: Path | None, composer: Composer) -> int:
    folder, jobs = plan_sweep(arguments.sweep(), config_file, composer)
    if "--cfg" in arguments.flags:
        say("\n".join(str(job.folder) for job in jobs))
        return 0
    succeeded = show_sweep(folder, jobs)
    say(f"\nCompare them with: {command.command_line('plot', folder)}")
    return 0 if succeeded else command.FAILED


def _resume_command(path: Path, config: Config, *more: str) -> str:
    code = code_words(config.to_tree(), config.player.code)
    code += [f"{one.key}={one.text}" for one in (config.fitness, config.select) if one.source_hash]
    if function := config.to_tree().get(FUNCTION):
        code.append(f"{FUNCTION}={function}")
    if config.objectives.source_hash:
        code.append(f"objectives={as_list(config.objectives.names)}")
    code += [f"{key}={text}" for key, text in named_operators(config.to_tree()).items()]
    if address := config.backend.settings.get("address"):
        code.append(f"backend.address={address}")
    return command.command_line("run", command.path_setting("resume", path), *code, *more)


def _archive_words(archive: Tree, figures: Tree, kind: str, config: Config) -> str:
    title = "The archive" if config.is_exact else f"The {kind} archive"
    if episodes := figures.get("episodes"):
        title += f", on {counted(episodes, 'test episode')} for each elite,"
    size = counted(figures["elites"], "elite")
    if figures["coverage"] is not None:
        size += f", a coverage of {figures['coverage']:.1%}"
    score = math.inf if figures["qd_score"] is None else figures["qd_score"]
    offset = f" from an offset of {archive['qd_offset']:g}" if archive["qd_offset"] else ""
    return f"{title} has {size} and a QD score of {number(score)}{offset}"


def _print_summary(run: SavedRun, config: Config) -> None:
    assert run.summary is not None
    summary = run.summary
    test, champion, totals = summary["test"], summary["champion"], summary["totals"]
    policy = load_policy(run.path, config.player.code)

    say()
    if _met_stop(run, config):
        say(f"Stopped by stop={summary['stop']}")
    if config.run.solve:
        state = "Solved" if summary.get("solved") else "Not solved"
        say(f"{state} by solve={config.run.solve}, after {summary['evaluations']:,} evaluations")
    if test:
        score = Estimate.of_result(test)
        rules = "".join(f", game.{key}={headline(one)}" for key, one in config.test_rules.items())
        # A trial under the test's rules has helped to pick the champion.
        is_unseen = all(trial.rules != config.test_rules for trial in config.trials)
        used = "" if is_unseen else " that solve= has also used"
        is_unseen &= not config.player.game.rules_of_solving  # Such games have few starts.
        episodes = counted(test["episodes"], "unseen episode" if is_unseen else "episode")
        say(f"Test score {score} over {episodes}{used}{rules}")
        if rival := best_hand_made(test):
            say(f"The best hand-made player, {rival[0]}, scores {rival[1]}")
    elif not config.is_exact:
        say("Not tested. The champion was chosen on validation, so that score flatters it")
    names = ["its hall" if name == SELF else name for name in config.lineup.val]
    panel = f" against {', '.join(names)}" if names else ""
    panel += "".join(f", game.{key}={headline(one)}" for key, one in config.val_rules.items())
    if config.is_exact:
        say(f"Best score {champion['val_score']:.10g}, in generation {champion['generation']}")
    else:
        say(
            f"Champion from generation {champion['generation']}: {number(champion['val_score'])} "
            f"on validation{panel}; that generation's best in training had "
            f"{number(champion['train_score'])}"
        )
    if better := summary.get("better_champion"):
        say(f"An earlier champion is better on validation: {run.path / better['file']}")
    evaluations = f", {totals['evaluations']:,} evaluations" if totals["evaluations"] else ""
    say(
        f"{counted(totals['generations'], 'generation')}{evaluations} and "
        f"{totals['steps']:,} steps in {totals['seconds']:.1f} s, on {_hardware(summary)}"
    )
    if others := [device for device in totals["devices"] if device != summary["device"]]:
        say(f"That includes generations with device={others[0]}, before the run was resumed")
    if skipped := totals.get("skipped_steps"):
        say(
            f"{skipped:,} of those steps only repeated a lap, and were counted without being played"
        )
    if summary["backend"] == "ray" and "local" in summary.get("played", {}):
        say(f"Local threads played {summary['played']['local']:.0%} of it, while Ray started")
    if policy.tuned:
        say("Tuned: " + " ".join(f"agent.{name}={value}" for name, value in policy.tuned.items()))
    tested = summary["test"] or {}
    for caveat in tested.get("caveats") or (config.testing or config.player).caveats:
        say(caveat)
    if front := run.front:
        members = counted(len(front.means), "member")
        say(f"The front has {members}, in front.csv. The champion is member={front.best}")
    for kind in ("optimistic", "corrected") if "archive" in summary else ():
        if figures := summary["archive"][kind]:
            say(_archive_words(summary["archive"], figures, kind, config))
    names = ["curves", *policy.pictures(), "front", "archive", "ends"]
    shown = [f"{name}.png" for name in names if (run.path / f"{name}.png").exists()]
    if write_champion_gif(run, policy):
        shown.insert(0, RunFolder(run.path).champion_gif.name)
    *others, last = shown
    pictures = f"{', '.join(others)} and {last}" if others else last
    say(f"Saved in {run.path}; see {pictures} there\n\nNext:")
    for line in _next_commands(run, config):
        say(f"  {line}")


def _hardware(summary: Tree) -> str:
    workers = f"workers={summary['workers']}"
    if summary["device"] == "gpu":
        workers = f"{counted(summary['workers'], 'GPU')} ({', '.join(summary['gpus'])})"
    nodes = f" on {summary['nodes']} nodes" if summary.get("nodes", 1) > 1 else ""
    return f"backend={summary['backend']} with {workers}{nodes}"


def _next_commands(run: SavedRun, config: Config) -> list[str]:
    player, path, summary = config.player, run.path, run.summary or {}
    words: list[str | Path] = [path, *code_words(player.sections(), player.code)]
    if player.game.draw or renders_itself(player.game):
        export_name = "game.gif"
    elif "net" in player.sections():
        export_name = "policy.py"
    else:
        export_name = "best.json"
    names = [] if isinstance(player, FunctionPlayer) else ["eval", "watch"]
    names += ["plot", *(["explain"] if player.shows_net else [])]
    commands = [command.command_line(name, *words) for name in names]
    if player.game.scores_outcomes:
        commands.append(command.command_line("tournament", *words))
    out = command.path_setting("out", path / export_name)
    commands.append(command.command_line("export", *words, out))
    longer = [f"generations={2 * summary['totals']['generations']}"]
    if _met_stop(run, config):
        longer.append("stop=null")
    if not summary.get("solved"):
        commands.append(_resume_command(path, config, *longer))
    return commands


if __name__ == "__main__":
    command.leave(main)
