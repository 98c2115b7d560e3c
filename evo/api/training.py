"""Starts runs and sweeps."""

import atexit
import contextlib
import weakref
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from evo.api.generation import Generation
from evo.api.keys import check_paths, locally, plan_from_python, program_code
from evo.api.results import Run
from evo.config.compose import Composer
from evo.config.tree import flatten
from evo.plugins.fingerprint import running_users_code
from evo.store.checkpoint import Checkpoint
from evo.sweeps.jobs import Watcher, run_jobs
from evo.sweeps.runs import plan_sweep
from evo.training import train as engine
from evo.training.listeners.base import Listener
from evo.training.listeners.display import run_display
from evo.training.plan import Plan
from games.core.errors import InputError, shortened


@running_users_code()
def train(
    *, callback: Callable[[Generation], object] | None = None, progress: bool = False, **keys: Any
) -> Run:
    """Evolve a player, as `python -m evo.run` does, but quietly and with `backend="local"`.

    Args:
        callback: Is called with each `Generation` as it ends. If it returns True, that one is the
            last, and the champion is tested.
        progress: Whether to show how it goes: in a notebook as a bar, and elsewhere as the command
            does.
        **keys: The keys of the command. A section is a name or a dict, as in
            `train(game="snake", pop=200, net={"hidden": [16]})`. `fitness`, `select` and the GA's
            operators may be functions, `game`, `observer`, `agent`, `net` and `algo` classes, and
            `init` a Policy.

    Returns:
        The finished run.

    Raises:
        InputError: For a mistake in a key or a file.
        PlayError: If your own code raises an error or hangs as it plays.
    """
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, and got {shortened(repr(callback))}.")
    plan = plan_from_python(keys)
    path = engine.folder_for(plan)
    if callback:  # It may change the working folder.
        path = path.absolute()

    def should_stop(now: Checkpoint) -> bool:
        answer = callback(Generation(plan.config, now, path)) if callback else None
        return isinstance(answer, bool | np.bool_) and bool(answer)

    with _display(plan, progress) as display:
        engine.train(plan, path, [display], callback=should_stop if callback else None)
    return Run(path)


def maximize(f: Callable[..., Any], /, genes: int | None = None, **keys: Any) -> Run:
    """Maximise a plain function of a vector, as a run. Its `best.genome` is the result.

    Args:
        f: Takes a float64 array (genes,), or with `batched=True` a generation (pop, genes). It
            returns a number for each genome, or a dict of such stats, of which `score`, or else the
            first, is maximised. If it is noisy, it takes a `seed` too.
        genes: The length of a genome. A resume knows it.
        **keys: As for `train`, with CMA-ES as the default `algo`. Also `bounds`, the lowest and the
            highest gene, and `init` may be an array.

    Returns:
        The finished run.

    Raises:
        InputError: For a mistake in a key, or in what `f` returns.
        PlayError: If `f` raises an error, or returns NaN or infinity.
    """
    return train(function=f, **keys if genes is None else keys | {"genes": genes})


def iterate(*, progress: bool = False, **keys: Any) -> Generator[Generation, None, None]:
    """Evolve a player as `train` does, and hand out each generation as it ends.

    A loop that runs to its end leaves a finished run. A `break` leaves one that can be resumed.
    If you keep the iterator in a variable, that happens only when you call its `close`.

    Args:
        progress: As for `train`.
        **keys: As for `train`.

    Returns:
        An iterator over the generations. The run starts when the first is asked for.

    Raises:
        InputError: For a mistake in a key or a file.
        PlayError: If your own code raises an error or hangs as it plays.
    """
    plan = plan_from_python(keys)
    path = engine.folder_for(plan).absolute()  # The loop may change the working folder.

    def generations() -> Generator[Generation, None, None]:
        with running_users_code(), _display(plan, progress) as display:
            checkpoints = engine.training(plan, path, [display], is_watched=True)
            with contextlib.closing(checkpoints):
                for now in checkpoints:
                    yield Generation(plan.config, now, path)

    iterator = generations()
    _iterators.add(iterator)
    return iterator


_iterators: "weakref.WeakSet[Generator[Generation, None, None]]" = weakref.WeakSet()


@atexit.register
def _close_iterators() -> None:
    """Save the runs that a program has left in the middle, while Python still can."""
    for iterator in list(_iterators):
        with contextlib.suppress(ValueError):  # It is running in another thread.
            iterator.close()


def _display(plan: Plan, progress: bool) -> AbstractContextManager[Listener]:
    return run_display(plan.config) if progress else contextlib.nullcontext(Listener())


@running_users_code()
def sweep(over: Mapping[str, Iterable[Any]], /, **keys: Any) -> list[Run]:
    """Train every combination of the values in `over`, as `python -m evo.run -m` does.

    Args:
        over: The values of each swept key, as in `{"algo": ["ga", "es"], "seed": range(5)}`.
        **keys: The keys that all jobs share, as for `train`.

    Returns:
        A run for each combination. The last key changes fastest.

    Raises:
        InputError: For a mistake in any job, before the first one starts.
        ExceptionGroup: If jobs fail, once all the others have run.
    """
    if not isinstance(over, Mapping):
        raise InputError(
            f"over must be a dict of lists, and got an object of type {type(over).__name__}."
        )
    for key, values in over.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"{key} needs a list of values to sweep over, and got {values!r}.")
    fixed = {key: [value] for key, value in flatten(locally(keys)).items()}
    swept = {key: list(values) for key, values in over.items()}
    with_function = keys | {key: None for key in swept if key == "function"}
    check_paths(with_function)
    for key, values in swept.items():
        for value in values:
            check_paths(with_function | {key: value})
    folder, jobs = plan_sweep(fixed | swept, composer=Composer(code=program_code))
    if failures := run_jobs(folder, jobs, Watcher()):
        names = ", ".join(job.folder.name for job in failures)
        raise ExceptionGroup(f"These jobs in {folder} failed: {names}", list(failures.values()))
    return [Run(job.folder) for job in jobs]
