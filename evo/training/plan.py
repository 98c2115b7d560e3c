"""Turns what a user asked for into a checked plan for a run. Nothing is written or started."""

import dataclasses
import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from evo.algorithms import algorithm_for_net
from evo.algorithms.samples import Samples
from evo.backends.dispatcher import Backend
from evo.backends.launch import launch
from evo.config.compose import LIMITS, Composer, lay_over
from evo.config.criteria import as_list, listed
from evo.config.hydra_habits import refuse_hydra_keys
from evo.config.operators import key_of_source, named_operators
from evo.config.pairing import compose_run
from evo.config.schema import Config, check_config
from evo.config.stored import as_stored, kept_settings
from evo.config.tree import (
    Tree,
    as_path,
    contrast,
    differences,
    flatten,
    headline,
    is_set,
    name_other_parts,
    nest,
    read_config,
    read_yaml,
    with_newer_keys,
)
from evo.config.unused import refuse_unused_keys
from evo.plugins.allowed import AllowedCode
from evo.plugins.fingerprint import IN_PYTHON, is_edited, planning, same_code
from evo.plugins.named import HASH, NeedsCodeError, holds_hash, names_code, needs_code, reference_of
from evo.store.checkpoint import Checkpoint, Population, load_checkpoint
from evo.store.files import damage_reported
from evo.store.fit import require_fit
from evo.store.policy import Policy, checked_genome
from evo.store.run_folder import RunFolder
from evo.training.opponents import with_opponents
from evo.training.parts import restore
from evo.training.schedule_correction import with_corrected_schedule
from evo.training.start import fingerprint_of, fitted, last_populations, read_named, read_origin
from games.core.contract import Array
from games.core.errors import InputError

MAY_CHANGE = (*LIMITS, "stop", "backend", "workers", "log", "tensorboard")
_OBJECTIVES = ("fitness", "select")
_EDITED = "has been edited"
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
        """Return what runs its backend for the length of a block."""
        return launch(self.config.backend, self.config.run.workers, [self.config.player])


@planning()
def plan_run(
    overrides: Mapping[str, Any], config_file: Path | None = None, composer: Composer | None = None
) -> Plan:
    """Plan a new run or a resume. `config_file` takes the place of the defaults."""
    composer = composer or Composer()
    given = composer.read(overrides)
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

    config = with_opponents(check_config(tree, composer.code), composer.code)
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


def as_resume(plan: Plan, folder: RunFolder, checkpoint: Checkpoint) -> Plan:
    """Return `plan` as the continuation of a saved run, or refuse each difference by name."""
    config = plan.config
    with damage_reported(folder.checkpoint):
        refused = changes(as_stored(checkpoint.config, config.player.code), config.to_tree())
        is_only_edited = all(change.endswith(_EDITED) for change in refused)
        genomes = checkpoint.populations[0].genomes
        if is_only_edited and genomes.ndim == 2:  # Two sizes say more than "edited".
            require_fit(genomes.shape[1], config.player)
        if not refused:
            _try_out(config, checkpoint)
    if refused:
        perhaps = f", perhaps with init={folder.path}" if folder.best.exists() else ""
        is_about_test = all(change.startswith("test.") for change in refused)
        if all(change.startswith("schedule.") for change in refused):
            perhaps += f". If its schedule cannot go on, correct that with resume={folder.path}"
        test = f" To test its champion, run evo.eval on {folder.path}." if is_about_test else ""
        raise InputError(
            f"{folder.path} cannot go on with other settings: {'; '.join(refused)}. Only "
            f"{', '.join(MAY_CHANGE)} may change. Start a new run instead{perhaps}.{test}"
        )
    if checkpoint.rules_version != config.player.game.version:
        raise InputError(
            f"{folder.path} was trained under version {checkpoint.rules_version} of the rules, "
            f"which have changed since. Start a new run with init={folder.path}."
        )
    if config.run.generations is not None and config.run.generations < checkpoint.generations:
        raise InputError(
            f"generations={config.run.generations} counts from the start, and {folder.path} "
            f"already has {checkpoint.generations}. Give a larger number."
        )
    for key in _unchecked_code(checkpoint.config, config.to_tree()):
        logging.getLogger("evo").warning(
            f"{folder.path} was saved by an earlier release, whose fingerprint of your "
            f"{key.removeprefix('sources.').partition('.')[0]} cannot be checked. The run goes on "
            "with the code as it is now."
        )
    return Plan(config, folder.path, resumed=True)


def _try_out(config: Config, checkpoint: Checkpoint) -> None:
    """Raise ValueError unless the checkpoint's arrays fit the config."""
    if len(checkpoint.populations) != config.populations:
        raise ValueError(f"it does not hold {config.populations} populations")
    for population in checkpoint.populations:
        if population.statistics.shape != config.player.statistics.shape:
            raise ValueError("its statistics do not fit the observer")
        algorithm = restore(config, population)
        missing = algorithm.state.keys() - population.state.keys()
        if "generation" in missing or 0 < len(missing) == len(algorithm.state) - 1:
            raise ValueError(f"it does not hold the state of algo={algorithm.name}")
        rng = np.random.default_rng(0)
        genomes = algorithm.sample(rng) if config.sends_seeds else algorithm.propose(rng)
        numbers = genomes[:1] if isinstance(genomes, Samples) else genomes
        if genomes.shape != (config.run.pop, config.player.genes) or not np.isfinite(numbers).all():
            raise ValueError("its genomes have the wrong shape, or are not finite")
    if checkpoint.champion:
        checked_genome(checkpoint.champion.genome, config.player)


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

    checkpoint = load_checkpoint(folder.checkpoint)
    if "experiment" in given:  # The first command again: it says everything.
        plan = _plan_new(given, {}, composer)
        if kept := kept_settings(plan.config.to_tree(), [checkpoint.config], composer.code):
            plan = _plan_new(lay_over(nest(kept), given), {}, composer)
        return as_resume(plan, folder, checkpoint)
    saved = nest(checkpoint.config)
    if folder.config.exists():  # An edit to it counts as a change that was asked for.
        try:
            saved = lay_over(saved, _edited_config(folder.config, saved))
        except InputError as error:
            error.add_note("Delete that file: the checkpoint has the config too.")
            raise
    _require_code_named(saved, given, folder.path, composer.code)
    saved = as_stored(saved, composer.code)
    tree = compose_run(composer, given, saved)
    tree, checkpoint = with_corrected_schedule(tree, checkpoint, composer.code)
    if is_set(given.get("init")):
        given = given | {"schedule": tree["schedule"]}
        return as_resume(_plan_new(given, saved | {"sources": {}}, composer), folder, checkpoint)
    config = check_config(tree, composer.code, first_generation=checkpoint.generations)
    config = with_opponents(config, composer.code)
    refuse_unused_keys(given, config)
    if "init" in saved.get("sources", {}):
        config.sources["init"] = saved["sources"]["init"]
    return as_resume(Plan(config, folder.path), folder, checkpoint)


def _edited_config(path: Path, saved: Tree) -> Tree:
    """Return a run's config.yaml, without the sections that are still as the run wrote them."""
    edited = read_config(path)
    written = read_yaml(path)
    untouched = [
        key for key in written if isinstance(written[key], dict) and written[key] == saved.get(key)
    ]
    return {key: value for key, value in edited.items() if key not in untouched}


def changes(saved: Tree, wanted: Tree) -> list[str]:
    """Describe each difference that a resume cannot take."""
    saved = with_newer_keys(saved)
    found = differences(saved, wanted)
    for key in flatten(wanted).keys() - flatten(saved).keys():
        if not (holds_hash(key) or key.count(".") > 1 or key.startswith("schedule.")):
            found.pop(key, None)  # A setting that is newer than the run.
    for source, fingerprint in wanted["sources"].items():
        key = key_of_source(source)
        texts = (str(flatten(tree).get(key)) for tree in (saved, wanted))
        old_name, new_name = (text.rpartition(":")[2] for text in texts)
        before = saved["sources"].get(source)
        is_same = before and not is_edited(before, fingerprint)
        names_genomes = key == "init" or key.endswith("opponent")
        if is_same and (names_genomes or old_name == new_name):
            found.pop(key, None)  # The same file, in another place.
    for key in _unchecked_code(saved, wanted):
        found.pop(key, None)
    described = []
    for key, (old, new) in found.items():
        section, _, name = key.partition(".")
        if section == "sources" and (named := key_of_source(name)) not in found:
            described.append(f"{named}={flatten(wanted)[named]} {_EDITED}")
        elif name == HASH and old and new:
            described.append(f"{section}={reference_of(wanted[section])} {_EDITED}")
        elif section not in (*MAY_CHANGE, "sources"):
            described.append(f"{key} was {headline(old)} and is now {contrast(new, old)}")
    return described


def _unchecked_code(saved: Tree, wanted: Tree) -> list[str]:
    """Return the keys of the saved fingerprints that say nothing about today's code."""
    return [
        key
        for key, (old, new) in differences(saved, wanted).items()
        if holds_hash(key) and old and new and not is_edited(old, new)
    ]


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
    saved = read_config(path)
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
    objectives = [str(item) for item in listed(saved.get("objectives"))]
    if any(map(names_code, objectives)) and "objectives" not in given:
        missing.append(("objectives", as_list(objectives)))
    typed = {f"algo.{name.lower()}" for name in given.get("algo", {})}
    missing += [(key, text) for key, text in named_operators(saved).items() if key not in typed]
    if missing:
        raise NeedsCodeError(f"{path}: {needs_code(missing)}")
