"""Turns what a user asked for into a checked plan for a run. Nothing is written or started."""

import dataclasses
import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from evo.algorithms import algorithm_for_net
from evo.backends.dispatcher import Backend
from evo.backends.launch import launch
from evo.config.compose import LIMITS, Composer, lay_over
from evo.config.criteria import as_list, listed
from evo.config.function import listed_genome
from evo.config.hydra_habits import refuse_hydra_keys
from evo.config.operators import key_of_source, named_operators
from evo.config.pairing import compose_run
from evo.config.schema import Config, check_config
from evo.config.tree import (
    Tree,
    as_path,
    flatten,
    is_set,
    name_other_parts,
    nest,
    read_config,
    read_yaml,
)
from evo.config.unused import refuse_unused_keys
from evo.plugins.allowed import AllowedCode
from evo.plugins.fingerprint import IN_PYTHON, planning, same_code
from evo.plugins.named import NeedsCodeError, names_code, needs_code
from evo.policies.function import FUNCTION
from evo.store.checkpoint import Checkpoint, Population, load_checkpoint
from evo.store.migrate import migrated_command, migrated_config
from evo.store.policy import Policy, checked_genome
from evo.store.run_folder import RunFolder
from evo.training.device import require_kernels, require_ready
from evo.training.opponents import with_opponents
from evo.training.record import stopped_by
from evo.training.resume import require_resumable, unfit_change, without_limit_reached
from evo.training.revision import revision_of
from evo.training.schedule_correction import with_corrected_schedule
from evo.training.start import fingerprint_of, fitted, last_populations, read_named, read_origin
from games.core.contract import Array
from games.core.errors import InputError

_OBJECTIVES = ("fitness", "select")
_FIRST_GENOME_STREAM = 5  # Each use of the run's seed has a number of its own.


@dataclasses.dataclass(frozen=True)
class Plan:
    """A run that is ready to start or to go on."""

    config: Config
    folder: Path | None
    """None asks for a new folder in `runs/`."""
    resumed: bool = False
    start: Array | None = None
    """The genome that `init=` named, or else the player's own first genome, if it has one."""
    adopted: tuple[Population, ...] = ()
    """With `init_population`, each population's first genomes, with the fitness that they had."""

    def launcher(self) -> AbstractContextManager[Backend]:
        """Return what runs its backend for the length of a block. Refuse a device that cannot."""
        config, run = self.config, self.config.run
        require_ready(run.device, config.backend, config.players)
        return launch(config.backend, run.workers, [config.player], run.device)


@planning()
def plan_run(
    overrides: Mapping[str, Any], config_file: Path | None = None, composer: Composer | None = None
) -> Plan:
    """Plan a new run or a resume. `config_file` takes the place of the defaults."""
    composer = composer or Composer()
    given = composer.read(overrides)
    if (genes := listed_genome(given.get("init"))) is not None:
        given["init"] = str(list(genes))
    if "sources" in given:
        raise InputError("sources is a record that a run keeps, and cannot be set.")
    if is_set(given.get("resume")):
        if config_file:
            raise InputError(f"A resume takes its config from its folder. Leave out {config_file}.")
        return _plan_resume(given, composer)
    saved = _read_config(config_file, given, composer.code) if config_file else {}
    return _plan_new(given, saved, composer)


def _plan_new(given: Tree, saved: Tree, composer: Composer) -> Plan:
    """Plan a run from its first generation."""
    init = given.get("init", saved.get("init"))
    others = {key: value for key, value in given.items() if key != "init"}
    origin = read_origin(init, others, saved, composer)
    if isinstance(given.get("init"), Policy):
        if is_set(given.get("member")):
            raise InputError("member picks from a run folder, and init is a single genome.")
        given = given | {"init": f"{IN_PYTHON}genome"}
    below = _inherited(origin, given) if origin and not saved else saved
    tree = compose_run(composer, given, below)
    if origin is None and is_set(tree["init"]):
        # Only the composed config names the genome, which in turn decides on the group files.
        origin = read_named(str(tree["init"]), given, saved | {"member": tree["member"]}, composer)
        tree = compose_run(composer, given, saved or _inherited(origin, given))

    config = _checked(tree, composer.code)
    refuse_unused_keys(given, config)
    if is_set(config.run.resume):
        raise InputError("resume belongs on the command line, and not in a config file.")
    start = fitted(origin.player, origin.genome, config) if origin else _first_genome(config)
    adopted = last_populations(config, origin) if config.run.init_population else ()
    if origin:
        config.sources["init"] = fingerprint_of(origin, adopted)
        player = config.player.with_statistics(origin.player.statistics)
        config = dataclasses.replace(config, player=player)
    _warn_of_changed_sources(saved, tree, config)
    folder = as_path(config.run.out) if config.run.out else None
    return Plan(config, folder, start=start, adopted=adopted)


def _checked(tree: Tree, code: AllowedCode, first_generation: int = 0) -> Config:
    config = with_opponents(check_config(tree, code, first_generation), code)
    if config.run.device == "gpu":
        require_kernels("gpu", config.players)
    return config


def _inherited(origin: Policy, given: Tree) -> Tree:
    """Return what a run takes from its first genome: the player, and unless asked, the rules."""
    sections = origin.player.sections()
    if "experiment" in given or "name" in given.get("game", {}):
        del sections["game"]
    if name_other_parts(sections.get("observer", {}), given.get("observer", {})):
        sections.pop("agent", None)  # The settings of a net's search go with its observer.
    if algorithm := algorithm_for_net(sections.get("net", {})):
        sections["algo"] = sections["net"] | {"name": algorithm.name}
    return sections


def _first_genome(config: Config) -> Array | None:
    rng = np.random.default_rng([config.run.seed, _FIRST_GENOME_STREAM])
    genome = config.player.first_genome(rng)
    try:
        return None if genome is None else checked_genome(genome, config.player)
    except ValueError as error:
        raise InputError(f"The net's `first_genome` is not valid: {error}.") from None


def _warn_of_changed_sources(saved: Tree, tree: Tree, config: Config) -> None:
    for name, source_hash in saved.get("sources", {}).items():
        key = key_of_source(name)
        value = flatten(tree).get(key)
        if value == flatten(saved).get(key) and not same_code(
            config.sources.get(name), source_hash
        ):
            logging.getLogger("evo").warning(
                f"{key}={value} has changed since the config was saved. "
                "This run will not repeat that one."
            )


def _plan_resume(given: Tree, composer: Composer) -> Plan:
    folder = RunFolder(as_path(given.pop("resume")))
    if folder.path.name == folder.checkpoint.name and folder.path.is_file():
        folder = RunFolder(folder.path.parent)
    if not folder.checkpoint.exists():
        raise InputError(
            f"resume={folder.path} is no run folder: it has no {folder.checkpoint.name}."
        )
    out = given.pop("out", None)
    if is_set(out) and as_path(out).resolve() != folder.path.resolve():
        raise InputError(
            f"out={out} cannot differ from resume={folder.path}. Copy the folder first."
        )

    checkpoint = load_checkpoint(folder.checkpoint, composer.code)
    config, checkpoint = _asked_of(checkpoint, given, folder, composer)
    revision = revision_of(config, checkpoint, given)
    if revision.keys:
        checkpoint = revision.entered(checkpoint)
        try:
            config, checkpoint = _asked_of(checkpoint, revision.over(given), folder, composer)
        except InputError as error:
            if not revision.changed:
                raise
            cause = f"The change would be a schedule, and that is refused: {error}"
            raise unfit_change(revision.changed, folder, cause) from None
    require_resumable(config, folder, checkpoint)
    if revision.changed and (ending := stopped_by(config, checkpoint)):
        cause = f"No generation is left for that: the run has ended by its key {ending}."
        raise unfit_change(revision.changed, folder, cause)
    revision.announce(checkpoint.generations)
    return Plan(config, folder.path, resumed=True)


def _asked_of(
    checkpoint: Checkpoint, given: Tree, folder: RunFolder, composer: Composer
) -> tuple[Config, Checkpoint]:
    """Return a saved run's config with the keys that were given, and its checkpoint."""
    code = composer.code
    if "experiment" in given:  # The first command again: it says everything.
        config = _plan_new(given, {}, composer).config
        keys = migrated_command(flatten(given), config.to_tree(), [checkpoint.config], code)
        if keys != flatten(given):
            config = _plan_new(nest(keys), {}, composer).config
        return config, checkpoint
    saved = nest(checkpoint.config)
    if folder.config.exists():  # An edit to it counts as a change that was asked for.
        try:
            edited = _edited_config(folder.config, saved, code)
        except InputError as error:
            error.add_note("Delete that file: the checkpoint has the config too.")
            raise
        if not given.keys() & set(LIMITS):
            edited = without_limit_reached(edited, checkpoint)
        saved = lay_over(saved, edited)
    _require_code_named(saved, given, folder.path, code)
    tree = compose_run(composer, given, saved)
    tree, checkpoint = with_corrected_schedule(tree, checkpoint, code)
    if is_set(given.get("init")):
        given = given | {"schedule": tree.get("schedule", {})}
        return _plan_new(given, saved | {"sources": {}}, composer).config, checkpoint
    config = _checked(tree, code, checkpoint.generations)
    refuse_unused_keys(given, config)
    if "init" in saved.get("sources", {}):
        config.sources["init"] = saved["sources"]["init"]
    return config, checkpoint


def _edited_config(path: Path, saved: Tree, code: AllowedCode) -> Tree:
    """Return a run's config.yaml, without the sections that are still as the run wrote them."""
    edited, written = (migrated_config(read(path), code) for read in (read_config, read_yaml))
    untouched = [
        key for key in written if isinstance(written[key], dict) and written[key] == saved.get(key)
    ]
    return {key: value for key, value in edited.items() if key not in untouched}


def _read_config(path: Path, given: Tree, code: AllowedCode) -> Tree:
    if path.is_dir():
        raise InputError(
            f"{path} is a folder. Go on with a run by resume={path}, "
            f"or repeat it by naming {RunFolder(path).config}."
        )
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path} is neither KEY=VALUE nor a .yaml config file.")
    if "experiment" in given:
        raise InputError(f"Give either {path} or experiment={given['experiment']}, not both.")
    saved = migrated_config(read_config(path), code)
    if "defaults" in saved:
        raise InputError(
            f"{path} has a Hydra defaults list. "
            f"Run with --config-dir {path.parent} --config-name {path.stem}."
        )
    refuse_hydra_keys(flatten(saved), f"{path}: ")
    saved.pop("hydra", None)
    if is_set(saved.get("experiment")):
        raise InputError(f"{path}: experiment belongs on the command line, in place of this file.")
    if "${" in str(saved.get("out")) and "out" not in given:
        raise InputError(
            f"{path}: out={saved['out']} is not resolved in a file that is given as a path. "
            f"Run with --config-dir {path.parent} --config-name {path.stem}."
        )
    _require_code_named(saved, given, path, code)
    return saved


def _require_code_named(saved: Tree, given: Tree, path: Path, code: AllowedCode) -> None:
    """Refuse a saved config that names code or a cluster which the user has not named again."""
    address = saved.get("backend", {}).get("address")
    if is_set(address) and not given.get("backend", {}).get("address"):
        raise InputError(
            f"{path} names a cluster, whose workers can run code here. If you trust it, add "
            f"backend.address={address} to the command."
        )
    missing = code.missing_from(saved)
    for key in _OBJECTIVES:
        value = str(saved.get(key))
        if names_code(value) and key not in given:
            missing.append((key, value))
    if is_set(saved.get(FUNCTION)) and FUNCTION not in given:
        missing.append((FUNCTION, str(saved[FUNCTION])))
    objectives = [str(item) for item in listed(saved.get("objectives"))]
    if any(map(names_code, objectives)) and "objectives" not in given:
        missing.append(("objectives", as_list(objectives)))
    typed = {f"algo.{name.lower()}" for name in given.get("algo", {})}
    missing += [(key, text) for key, text in named_operators(saved).items() if key not in typed]
    if missing:
        raise NeedsCodeError(f"{path}: {needs_code(missing)}")
