"""Evolve a player for a game.

    python -m evo.run game=snake pop=1000
    python -m evo.run game=snake algo.selection=tournament minutes=2 out=runs/first
    python -m evo.run game=flappy.py:Flappy
    python -m evo.run game=gym game.id=CartPole-v1
    python -m evo.run resume=runs/first generations=500
    python -m evo.run runs/first/config.yaml seed=1
    python -m evo.run -m fitness=squared,both_turns "seed=range(1,6)" out=runs/study

Options:
  -m, --multirun     sweep: a run for each combination of values; the same command goes on
  --cfg              print the resolved config, with the settings of each part, and stop
  --config-dir DIR   look for further group files, such as DIR/experiment/mine.yaml
"""

from collections.abc import Sequence
from pathlib import Path

from evo import command
from evo.analysis.intervals import Estimate, counted, number
from evo.config.arguments import Arguments
from evo.config.compose import sweep_of_experiment
from evo.config.parts import code_words, describe_player
from evo.config.schema import Config
from evo.config.tree import headline, to_yaml
from evo.play.launch import launch
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.training.display import run_display, say
from evo.training.plan import plan_run
from evo.training.session import carry_out, folder_for
from evo.training.sweep import plan_sweep
from evo.training.sweep_display import show_sweep
from games.errors import InputError
from games.replay import is_watchable


def main(words: Sequence[str]) -> int:
    return command.execute(_run, _usage, words)


def _usage() -> str:
    choices = command.choices_of("game", "algo", "net", "backend", "experiment")
    keys, ga = command.keys_of("config.yaml"), command.keys_of("algo/ga.yaml")
    return f"{__doc__}\nChoices:\n{choices}\n\nKeys:\n{keys}\n\nKeys of the GA, as algo.KEY:\n{ga}"


def _run(arguments: Arguments) -> int:
    if len(arguments.paths) > 1:
        words = " ".join(map(str, arguments.paths))
        raise InputError(f"{words}: settings are KEY=VALUE, with quotes around any spaces.")
    config_file = arguments.paths[0] if arguments.paths else None
    if "--multirun" in arguments.flags or _is_study(arguments):
        return _sweep(arguments, config_file)
    plan = plan_run(arguments.values(), config_file, arguments.folders)
    config = plan.config
    if "--cfg" in arguments.flags:
        say(to_yaml(config.to_tree()).rstrip())
        return 0

    path = folder_for(plan)
    size = f"{counted(config.run.pop, 'genome')} of {counted(config.player.genes, 'gene')}"
    say(
        f"{'Resuming' if plan.resumed else 'Evolving'} {config.player.game.name} in {path}: "
        f"algo={config.algorithm.name}, {size}"
    )
    try:
        with run_display(config) as display:
            trained = carry_out(plan, path, launch(config.backend, config.run.workers), display)
    except KeyboardInterrupt as stop:
        if RunFolder(path).checkpoint.exists():
            stop.add_note(f"Go on with: {_resume_command(path, config)}")
        raise
    if not trained:
        say("It has used its budget, which counts from the start. Give a larger one to go on.")
    _print_summary(SavedRun(path), config)
    return 0


def _is_study(arguments: Arguments) -> bool:
    experiment = arguments.overrides.get("experiment", "null")
    return "," not in experiment and bool(sweep_of_experiment(experiment, arguments.folders))


def _sweep(arguments: Arguments, config_file: Path | None) -> int:
    folder, jobs = plan_sweep(arguments.sweep(), config_file, arguments.folders)
    if "--cfg" in arguments.flags:
        say("\n".join(str(job.folder) for job in jobs))
        return 0
    succeeded = show_sweep(folder, jobs)
    say(f"\nCompare them with: {command.command_line('plot', folder)}")
    return 0 if succeeded else command.FAILED


def _resume_command(path: Path, config: Config, *more: str) -> str:
    code = code_words(config.to_tree())
    code += [f"{one.key}={one.text}" for one in (config.fitness, config.select) if one.source_hash]
    if address := config.backend.settings.get("address"):
        code.append(f"backend.address={address}")
    return command.command_line("run", f"resume={path}", *code, *more)


def _print_summary(run: SavedRun, config: Config) -> None:
    assert run.summary is not None
    test, champion, totals = (run.summary[key] for key in ("test", "champion", "totals"))
    score = Estimate.of_result(test)
    rules = "".join(f", game.{key}={headline(value)}" for key, value in config.test_rules.items())
    tuned = " ".join(f"agent.{name}={value}" for name, value in run.best.tuned.items())
    lines = filter(None, [tuned and f"Tuned: {tuned}", *config.player.caveats])
    remarks = "".join(f"{line}\n" for line in lines)
    pictures = " and ".join(f"{name}.png" for name in ("curves", *run.best.pictures()))
    code, game = code_words(describe_player(config.player)), config.player.game
    out = run.path / (
        "game.gif" if game.draw else "policy.py" if config.player.net else "best.json"
    )
    commands = [
        command.command_line("eval", run.path, *code),
        *[command.command_line("watch", run.path, *code)] * is_watchable(game),
        command.command_line("plot", run.path, *code),
        command.command_line("export", run.path, *code, f"out={out}"),
        _resume_command(run.path, config, f"generations={2 * totals['generations']}"),
    ]
    nodes = f" on {run.summary['nodes']} nodes" if run.summary.get("nodes", 1) > 1 else ""
    say(f"""
Test score {score} over {test["episodes"]:,} unseen episodes{rules}
Champion from generation {champion["generation"]}: {number(champion["val_score"])} on validation; \
that generation's best in training had {number(champion["train_score"])}
{counted(totals["generations"], "generation")} and {totals["steps"]:,} steps \
in {totals["seconds"]:.1f} s, on backend={run.summary["backend"]} \
with workers={run.summary["workers"]}{nodes}
{remarks}Saved in {run.path}; see {pictures} there

Next:""")
    say("\n".join(f"  {line}" for line in commands))


if __name__ == "__main__":
    command.leave(main)
