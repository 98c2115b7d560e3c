"""Play a saved genome or a hand-made agent on held-out episodes.

python -m evo.eval runs/first
python -m evo.eval runs/first/best.npz episodes=5000 game.size=12 out=games.csv
python -m evo.eval game=snake agent=random
"""

from collections.abc import Sequence
from pathlib import Path

from evo import command
from evo.analysis.intervals import number
from evo.config.arguments import Arguments
from evo.play.launch import launch
from evo.store.episodes import require_replaceable, write_episodes
from evo.store.policy import load
from evo.training.display import episode_display, say
from evo.training.evaluation import Evaluation, plan_evaluation
from games.errors import InputError


def main(words: Sequence[str]) -> int:
    return command.execute(_evaluate, _usage, words)


def _usage() -> str:
    return f"{__doc__}\nKeys:\n{command.keys_of('eval.yaml')}"


def _evaluate(arguments: Arguments) -> int:
    if len(arguments.paths) > 1:
        raise InputError(f"Name one run or genome, not {' and '.join(map(str, arguments.paths))}.")
    policy = load(arguments.paths[0]) if arguments.paths else None
    plan = plan_evaluation(policy, arguments.values(), arguments.folders)
    out = Path(plan.settings.out).expanduser() if plan.settings.out else None
    if out:
        require_replaceable(out)
    with launch(plan.backend, plan.settings.workers) as backend:
        backend.prepare(plan.policy.player)
        with episode_display(plan.settings.episodes) as advance:
            result = plan.carry_out(backend, advance)
    _print_result(result)
    if out:
        write_episodes(out, result.seeds, result.stats)
        say(f"\nSaved {out}")
    return 0


def _print_result(result: Evaluation) -> None:
    game = result.policy.player.game
    rules = ", ".join(f"{key}={value}" for key, value in game.settings.items())
    say(f"{game.name}: {rules}")
    say(f"Score {result.estimate()} over {len(result.seeds):,} {result.split} episodes\n")
    width = max(map(len, result.stats))
    say(f"{'':{width}} {'mean':>10} {'min':>10} {'max':>10}")
    for name, values in result.stats.items():
        figures = (values.mean(), values.min(), values.max())
        say(f"{name:{width}} " + " ".join(f"{number(figure):>10}" for figure in figures))


if __name__ == "__main__":
    command.leave(main)
