"""Evaluations that are kept in folders, so that a sweep can skip them and plots can show them."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

from evo.analysis.groups import settings_of
from evo.analysis.intervals import Estimate
from evo.analysis.picks import member_asked
from evo.config.compose import Composer
from evo.config.grid import Grid, combinations, job_name
from evo.config.tree import Tree, contrast, differences, headline
from evo.evaluation.evaluator import Evaluator
from evo.store import file_kinds, files
from evo.store.opponents import saved_genomes_among
from evo.store.outputs import require_replaceable, require_same_kind
from evo.store.run_folder import RunFolder, locked
from evo.store.saved_run import EVALUATION_KIND, SavedRun
from evo.store.search import runs_in
from evo.store.tables import write_columns
from evo.sweeps.jobs import Job, JobContext, blamed_on
from evo.sweeps.runs import sweep_folder
from evo.training.held_out import Evaluation, EvaluationPlan, plan_evaluation
from games.core.errors import InputError


def plan_evaluations(
    paths: Sequence[Path], grid: Grid, composer: Composer
) -> tuple[Path, list[Job]]:
    """Return the folder and the jobs that play each saved genome, if any, with each setting."""
    paths = [found for path in paths for found in runs_in(path)]
    grid = {"genome": paths, **grid} if paths else grid
    folder = sweep_folder(grid)
    if _is_table(folder):
        raise InputError(f"out={folder} must be a folder in a sweep. Each job gets a table in it.")
    jobs: dict[Path, Job] = {}
    for overrides in combinations(grid):
        named = [key for key in overrides if len(grid[key]) > 1 or key in ("agent", "genome")]
        path = folder / job_name({key: overrides[key] for key in named})
        with blamed_on(path.name):
            if path in jobs:
                raise InputError("It is in the sweep twice.")
            source = overrides.pop("genome") if paths else None
            plan = plan_evaluation(source, overrides, composer)
            run = _run_of(source, overrides)
            jobs[path] = Job(
                folder=path,
                work=functools.partial(_evaluate, plan, path, run),
                backend=plan.backend,
                workers=plan.settings.workers,
                device=plan.settings.device,
                finished=is_kept(plan, path, run),
                alone=True,
                player=plan.policy.player,
                players=[plan.policy.player],
            )
    return folder, list(jobs.values())


def _run_of(source: Path | None, overrides: Tree) -> Tree | None:
    """Return the seed and the settings of the run that a job plays, for plots to group it by."""
    if source is None or not RunFolder(source).config.is_file():
        return None
    run, member = SavedRun(source), member_asked(overrides)
    settings = settings_of(run) | ({} if member is None else {"member": member})
    return {"seed": run.config["seed"], "settings": json.loads(json.dumps(settings))}


def require_out(plan: EvaluationPlan) -> None:
    """Refuse now an `out` that the result of a single evaluation could not be saved at."""
    if out := plan.out:
        if _is_table(out):
            require_replaceable(out, file_kinds.EPISODES)
        else:
            is_kept(plan, out)


def save_out(plan: EvaluationPlan, result: Evaluation) -> None:
    """Write a table or a folder, if `out` asks for one."""
    if out := plan.out:
        if _is_table(out):
            _write_episodes(out, result)
        else:
            keep(plan, result, out)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def is_kept(plan: EvaluationPlan, folder: Path, run: Tree | None = None) -> bool:
    """Return whether `folder` holds this evaluation, with its run. Refuse any other result."""
    if RunFolder(folder).checkpoint.exists():
        raise InputError(f"out={folder} holds a run. Choose another folder.")
    summary = RunFolder(folder).summary
    if not summary.exists():
        require_replaceable(RunFolder(folder).episodes, file_kinds.EPISODES)
        require_replaceable(summary, None)
        return False
    saved = files.read_json(summary, EVALUATION_KIND, plan.policy.player.code)
    changes = [
        f"{key}={headline(old)}, not {contrast(new, old)}"
        for key, (old, new) in differences(saved.get("config", {}), _identity(plan)).items()
    ]
    if changes:
        raise InputError(
            f"{folder} holds an evaluation with {'; '.join(changes)}. Choose another out."
        )
    require_same_kind(RunFolder(folder).episodes, file_kinds.EPISODES)
    return saved.get("run") == run


def keep(plan: EvaluationPlan, result: Evaluation, folder: Path, run: Tree | None = None) -> None:
    """Write an evaluation's episodes and summary."""
    content = {"config": _identity(plan), "test": result.to_tree()} | ({"run": run} if run else {})
    with locked(folder):
        _write_episodes(RunFolder(folder).episodes, result)
        files.write_json(RunFolder(folder).summary, files.stamp(EVALUATION_KIND, content))


def _write_episodes(path: Path, result: Evaluation) -> None:
    write_columns(path, ["seed", *result.stats], [result.seeds, *result.stats.values()])


def _identity(plan: EvaluationPlan) -> Tree:
    """Return all that decides the result of an evaluation."""
    policy, asked = plan.policy, plan.settings
    opponents, saved = policy.player.opponents, saved_genomes_among(policy.player)
    return {
        **policy.player.sections(),
        "rules_version": policy.player.game.version,
        "genome": policy.fingerprint if policy.genome.any() else None,
        **({"opponent": ",".join(one.name for one in opponents)} if opponents else {}),
        **({"opponent_genomes": saved} if saved else {}),
        "episodes": asked.episodes,
        "split": asked.split,
        "seed": asked.seed,
    }


def _evaluate(
    plan: EvaluationPlan, folder: Path, run: Tree | None, context: JobContext
) -> Estimate:
    played = 0

    def count(episodes: int) -> None:
        nonlocal played
        played += episodes
        context.report(played / plan.settings.episodes)

    evaluator = Evaluator(context.backend)
    evaluator.prepare(plan.policy.player)
    result = plan.run(evaluator, count)
    keep(plan, result, folder, run)
    return result.estimate()
