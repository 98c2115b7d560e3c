"""Plans a sweep of runs. Every job is checked, and matched with any run of it that exists."""

import collections
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evo.analysis.intervals import Estimate
from evo.config.arguments import expand
from evo.config.compose import Composer
from evo.config.grid import ZIP, Grid, combinations, job_name
from evo.config.operators import key_of_source
from evo.config.schema import Config
from evo.config.tree import (
    PLUGGABLE,
    SECTIONS,
    Tree,
    as_path,
    differences,
    flatten,
    is_set,
    spelled,
)
from evo.plugins.allowed import AllowedCode
from evo.plugins.fingerprint import IN_PYTHON, is_edited
from evo.plugins.named import HASH, holds_hash, reference_of
from evo.policies.function import FUNCTION, FunctionPlayer
from evo.rollout.seeds import held_out_seeds
from evo.store.checkpoint import Checkpoint, load_checkpoint, saved_config
from evo.store.files import damage_reported, require_writable
from evo.store.migrate import is_of_format_1, migrated_command
from evo.store.outputs import belongs_to_run
from evo.store.run_folder import RunFolder
from evo.store.saved_run import SavedRun
from evo.sweeps.jobs import Job, JobContext, blamed_on
from evo.training.listeners.base import Listener
from evo.training.plan import Plan, plan_run
from evo.training.resume import MAY_CHANGE, changes, require_resumable
from evo.training.train import is_finished, require_free, train
from games.core.errors import InputError
from games.core.settings import UnknownSettingError
from games.jit.hashing import digest

_SCALE = ("mean", "std")


def plan_sweep(
    grid: Grid, config_file: Path | None = None, composer: Composer | None = None
) -> tuple[Path, list[Job]]:
    """Return the sweep's folder and its jobs."""
    grid = {spelled(key): values for key, values in grid.items()}
    if "resume" in grid:
        raise InputError("A sweep takes no resume=. Run its first command again, and it goes on.")
    composer = composer or Composer()
    plans = _plan_jobs(grid, config_file, composer)
    outs = list(dict.fromkeys(plan.config.run.out for plan, *_ in plans.values()))
    if "out" in grid and len(outs) > 1:
        raise InputError(
            f"out={grid['out'][0]} is {outs[0]} for one job and {outs[1]} for another. A sweep has "
            "one folder, in which each job gets its own. Refer only to keys that are not swept."
        )
    folder = sweep_folder({**grid, "out": outs[:1], "files": [config_file, *composer.folders]})
    saved = {
        checkpoint.parent: saved_config(checkpoint, composer.code)
        for checkpoint in sorted(folder.glob("*/checkpoint.npz"))
        if RunFolder(checkpoint.parent).best.exists()
    }
    _refuse_edited_code(saved, [plan.config.to_tree() for plan, *_ in plans.values()])
    observers = [tree.get("observer", {}) for tree in saved.values()]
    is_old = any(map(_began_in_format_1, saved))
    jobs = []
    for name, (plan, swept_keys, overrides) in plans.items():
        wanted = plan.config.to_tree()
        own_first = sorted(saved, key=lambda path: path.name != name) if is_old else []
        keys = migrated_command(overrides, wanted, map(saved.__getitem__, own_first), composer.code)
        keys = _measured_before(wanted, observers) | keys
        if keys != overrides:
            plan = plan_run(keys, config_file, composer)
        path = folder / name
        if not path.exists():
            strays = {other: tree for other, tree in saved.items() if other.name not in plans}
            path = _earlier_run(strays, plan.config.to_tree(), swept_keys) or path
            saved.pop(path, None)
        with blamed_on(name):
            jobs.append(_job(plan, RunFolder(path), composer.code))
    return folder, jobs


class _Planned(NamedTuple):
    plan: Plan
    swept_keys: list[str]
    overrides: dict[str, Any]


def _began_in_format_1(run: Path) -> bool:
    """A resume writes the checkpoint again, but never the first champion."""
    folder = RunFolder(run)
    oldest = next(iter(folder.champions().values()), folder.checkpoint)
    with damage_reported(oldest):
        return is_of_format_1(oldest)


def _measured_before(wanted: Tree, observers: list[Tree]) -> dict[str, Any]:
    """Return the keys that give a job the observer's scale of the sweep's earlier runs, if need be.

    Another machine measures other last digits. The sweep goes on with the stored numbers, so that
    its runs still resume and form one group.
    """
    measured = [wanted.get("observer", {}).get(key) for key in _SCALE]
    for observer in observers if all(measured) else ():
        stored = [observer.get(key) or () for key in _SCALE]
        if np.shape(stored) == np.shape(measured) and np.allclose(stored, measured, 1e-4, 0):
            keys = {f"observer.{key}": observer[key] for key in _SCALE}
            return {} if np.array_equal(stored, measured) else keys
    return {}


def _plan_jobs(grid: Grid, config_file: Path | None, composer: Composer) -> dict[str, _Planned]:
    """Return the plan of each job, by the name of its folder.

    Where parts are swept, a setting goes to the jobs whose part has it. Some job must take it.
    """
    plans: dict[str, _Planned] = {}
    full_names = set()
    taken: set[str] = set()
    refusals: dict[str, str] = {}
    out = {"out": grid["out"][0]} if "out" in grid else {}
    for swept, overrides in _jobs({key: grid[key] for key in grid if key != "out"}, composer):
        full_name = job_name(swept)
        sweeps_parts = any(key.removesuffix(".name") in (*SECTIONS, "experiment") for key in swept)
        with blamed_on(full_name):
            if sweeps_parts:
                plan, left_out = _plan_what_fits(overrides | out, config_file, composer)
            else:
                plan, left_out = plan_run(overrides | out, config_file, composer), {}
            if full_name in full_names:
                raise InputError("It is in the sweep twice.")
        full_names.add(full_name)
        taken |= overrides.keys() - left_out.keys()
        for key, reason in left_out.items():
            refusals.setdefault(key, f"Job {full_name}: {reason}")
        # Jobs that differ only in a setting that they do not have are one job.
        named = {key: value for key, value in swept.items() if key not in left_out}
        used = {key: value for key, value in (overrides | out).items() if key not in left_out}
        plans.setdefault(job_name(named), _Planned(plan, list(named), used))
    if mistakes := [reason for key, reason in refusals.items() if key not in taken]:
        raise InputError(mistakes[0])
    for key in refusals:
        logging.getLogger("evo").warning(f"{key} is only set in the jobs that have that setting.")
    return plans


def _plan_what_fits(
    overrides: Mapping[str, Any], config_file: Path | None, composer: Composer
) -> tuple[Plan, dict[str, str]]:
    """Plan a job without the settings that its parts lack. Also return those, each with why."""
    left_out: dict[str, str] = {}
    while True:
        fitting = {key: value for key, value in overrides.items() if key not in left_out}
        try:
            return plan_run(fitting, config_file, composer), left_out
        except UnknownSettingError as error:
            beginnings = tuple(f"{key.lower()}." for key in error.keys)
            unknown = [key for key in fitting if f"{key.lower()}.".startswith(beginnings)]
            if not unknown:
                raise
            left_out |= dict.fromkeys(unknown, str(error))


def sweep_folder(grid: Grid) -> Path:
    """Return the folder that `out` names, or else one that the same sweep will find again."""
    if is_set(out := grid.get("out", [None])[0]):
        if "${" in str(out):
            raise InputError(f"out={out} cannot be resolved in this sweep. Write the name out.")
        folder = as_path(out)
    else:
        named = [
            job_name({key: value})
            for key in sorted(grid)
            if key not in (*MAY_CHANGE, "out")
            for value in grid[key]
        ]
        folder = Path("runs", f"sweep-{digest(' '.join(named), 8)}")
    require_writable(RunFolder(folder).summary)
    if belongs_to_run(folder):
        raise InputError(f"out={folder} is one of a run's own folders. Choose another.")
    if RunFolder(folder).checkpoint.exists() or RunFolder(folder).summary.exists():
        raise InputError(f"out={folder} holds a single result. A sweep needs a folder of its own.")
    return folder


def _jobs(grid: Grid, composer: Composer) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each job's swept values and all its overrides. An experiment may bring a sweep."""
    experiments = grid.get("experiment", [None])
    for experiment in dict.fromkeys(experiments):
        params = composer.sweep_of(experiment)
        whole = {key: expand(key, text, composer.folders) for key, text in params.items()}
        whole |= {key: list(values) for key, values in grid.items()}
        swept = [key for key, values in whole.items() if len(values) > 1 or key in params]
        for overrides in combinations({**whole, "experiment": experiments}):
            if overrides["experiment"] != experiment:
                continue
            values = {key: overrides[key] for key in swept if key != ZIP}
            yield values, {k: v for k, v in overrides.items() if k != "experiment" or is_set(v)}


def _earlier_run(saved: dict[Path, Tree], wanted: Tree, swept: list[str]) -> Path | None:
    """Find a job's run under the name that an earlier sweep, over other keys, gave it.

    A limit may differ only if neither the job nor the run is named after it.
    """
    distances = {}
    for path, tree in saved.items():
        named = {*swept, *(word.partition("=")[0] for word in path.name.split(","))}
        differing = differences(tree, wanted).keys()
        has_other_code = any(map(holds_hash, differing))
        if not (changes(tree, wanted) or differing & named or has_other_code):
            distances[path] = len(differing)
    return min(distances, key=distances.__getitem__, default=None)


def _refuse_edited_code(saved: dict[Path, Tree], wanted: list[Tree]) -> None:
    hashes = collections.defaultdict(set)
    for tree in wanted:
        for setting, code in _sources(tree).items():
            hashes[setting].add(code)
    for path, tree in saved.items():
        for setting, code in _sources(tree).items():
            if setting in hashes and all(is_edited(code, one) for one in hashes[setting]):
                raise InputError(f"{setting} has been edited since {path} ran. Choose another out.")


def _sources(tree: Tree) -> dict[str, str]:
    """Return the hash of the user's code or file, for each `key=value` that names one."""
    plugged = {key: tree[key] for key in PLUGGABLE if HASH in tree.get(key, {})}
    named = {key_of_source(name): code for name, code in tree["sources"].items()}
    return {f"{key}={flatten(tree)[key]}": code for key, code in named.items()} | {
        f"{key}={reference_of(section)}": section[HASH] for key, section in plugged.items()
    }


def _job(plan: Plan, folder: RunFolder, code: AllowedCode) -> Job:
    config = plan.config
    finished = False
    if folder.has_begun():
        now = load_checkpoint(folder.checkpoint, code)
        require_resumable(config, folder, now, in_sweep=True)
        _require_same_function(config, now, folder)
        plan = Plan(config, folder.path, resumed=True)
        finished = is_finished(config, folder, now)
    else:
        require_free(config, folder)
    return Job(
        folder=folder.path,
        work=functools.partial(_train, plan, folder.path),
        backend=config.backend,
        workers=config.run.workers,
        device=config.run.device,
        finished=finished,
        alone=config.run.minutes is not None,
        player=config.testing or config.player,
        players=config.players,
    )


def _require_same_function(config: Config, now: Checkpoint, folder: RunFolder) -> None:
    """Refuse the run of another function, which a fingerprint can miss in an object's data."""
    player, champion = config.player, now.champion
    is_object = str(config.to_tree().get(FUNCTION)).startswith(IN_PYTHON)
    if not (isinstance(player, FunctionPlayer) and is_object and champion):
        return
    genome = champion.genome[None] if player.is_batched else champion.genome
    seeds = held_out_seeds("val", config.val.episodes).tolist()
    score = np.mean([player.measure(genome, seed)[..., 0] for seed in seeds])
    if not np.isclose(score, champion.score, rtol=1e-6, atol=0):
        raise InputError(
            f"The champion of {folder.path} had {champion.score:g}, and this function gives it "
            f"{score:g}. So that is the run of another function. Choose another out."
        )


def _train(plan: Plan, path: Path, context: JobContext) -> Estimate | None:
    launcher = contextlib.nullcontext(context.backend)
    # A worker makes the algorithm anew from its state for each epoch. A user's may keep more than
    # that, and would then give other genomes than it does in a run of its own.
    algorithm = plan.config.algorithm
    is_all_in_state = algorithm.is_unaltered() or algorithm.declares("is_functional")
    on_one_worker = context.is_crowded and is_all_in_state
    listeners = [_Progress(plan.config, context.report)]
    train(plan, path, listeners, launcher=launcher, on_one_worker=on_one_worker)
    summary: Mapping[str, Any] = SavedRun(path).summary or {}
    return Estimate.of_result(summary["test"]) if summary["test"] else None


@dataclasses.dataclass
class _Progress(Listener):
    """Reports the share of its budget that a run has spent."""

    config: Config
    report: Callable[[float], None]

    def update(self, now: Checkpoint) -> None:
        self.report(self.config.share_spent(now))
