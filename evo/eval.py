"""Play a saved genome or a hand-made agent on held-out episodes.

python -m evo.eval runs/first
python -m evo.eval runs/first/best.npz episodes=5000 game.size=12 out=games.csv
python -m evo.eval game=2048 agent=expectimax agent.depth=6 episodes=20
python -m evo.eval -m game=snake agent=random game.size=10,20 out=runs/baselines
"""

from evo import command
from evo.analysis.intervals import counted, number
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.tree import headline, to_yaml
from evo.evaluation.evaluator import Evaluator
from evo.sweeps.display import show_sweep
from evo.sweeps.evaluations import plan_evaluations, require_out, save_out
from evo.terminal import episode_display, say
from evo.training.held_out import Evaluation, EvaluationPlan, plan_evaluation
from evo.training.stoppable import StoppableEvaluation
from games.core.errors import InputError


@command.entry_point(__doc__, "eval.yaml")
def main(arguments: Arguments) -> int:
    composer = Composer(arguments.folders)
    if "--multirun" in arguments.flags:
        return _sweep(arguments, composer)
    if len(arguments.paths) > 1:
        raise InputError(f"Add -m to play each of {', '.join(map(str, arguments.paths))}.")
    path = arguments.paths[0] if arguments.paths else None
    plan = plan_evaluation(path, arguments.values(), composer)
    if "--cfg" in arguments.flags:
        say(to_yaml(plan.policy.player.sections() | plan.settings.settings).rstrip())
        return 0
    require_out(plan)
    evaluation = StoppableEvaluation(plan)
    try:
        with plan.launcher() as backend:
            evaluator = Evaluator(backend)
            evaluator.prepare(plan.policy.player)
            steps_under_way = evaluator.rollout_of(plan.policy.player).steps_under_way
            with episode_display(plan.settings.episodes, steps_under_way) as advance:
                evaluation.play(evaluator, backend.cores(), advance)
    except KeyboardInterrupt as stop:
        _report_stopped(evaluation, plan, stop)
        raise
    result = evaluation.result()
    _print_result(result)
    save_out(plan, result)
    if plan.out:
        say(f"\nSaved {plan.out}")
    return 0


def _report_stopped(
    evaluation: StoppableEvaluation, plan: EvaluationPlan, stop: KeyboardInterrupt
) -> None:
    """Print the result of the episodes that are done, and say how far it can be trusted."""
    if not evaluation.done:
        stop.add_note("No episode was done yet.")
        return
    _print_result(evaluation.result())
    if evaluation.done < plan.settings.episodes:
        say(
            f"\nOnly {evaluation.done:,} of {plan.settings.episodes:,} episodes were done. Those "
            "that finish first can be the shorter ones, so these figures may be biased."
        )
    if plan.out:
        stop.add_note(f"Nothing was saved in {plan.out}.")


def _sweep(arguments: Arguments, composer: Composer) -> int:
    folder, jobs = plan_evaluations(arguments.paths, arguments.sweep(), composer)
    if "--cfg" in arguments.flags:
        say("\n".join(str(job.folder) for job in jobs))
        return 0
    succeeded = show_sweep(folder, jobs)
    say(f"\nCompare them, or set them beside runs, with: {command.command_line('plot', folder)}")
    return 0 if succeeded else command.FAILED


def _print_result(result: Evaluation) -> None:
    player, game = result.policy.player, result.policy.player.game
    rules = ", ".join(f"{key}={headline(value)}" for key, value in game.settings.items())
    say(f"{game.name}: {rules}" if rules else game.name)
    settings = player.agent_settings | result.policy.tuned
    if settings:
        say(", ".join(f"{key}={value}" for key, value in settings.items()))
    for caveat in result.caveats:
        say(caveat)
    episodes = counted(len(result.seeds), f"{result.split} episode")
    say(f"Score {result.estimate()} over {episodes}")
    for opponent, scores in result.scores_by_opponent().items():
        sides = " and ".join(f"{number(score)} as {side}" for side, score in scores.items())
        say(f"  against {opponent}: {sides}")
    say()
    width = max(map(len, result.stats))
    say(f"{'':{width}} {'mean':>10} {'min':>10} {'max':>10}")
    for name, values in result.stats.items():
        figures = (values.mean(), values.min(), values.max())
        say(f"{name:{width}} " + " ".join(f"{number(figure):>10}" for figure in figures))
    if milestones := result.milestones():
        width = max(map(len, milestones))
        say(f"\n{'':{width}} {'reached':>9}   95% interval")
        for name, (share, low, high) in milestones.items():
            say(f"{name:{width}} {share:>9.1%}   {low:.1%} to {high:.1%}")


if __name__ == "__main__":
    command.leave(main)
