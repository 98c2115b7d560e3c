"""Brings what earlier releases stored up to today's format, as it is read. No file is changed.

Nothing else knows of an older format. Where a function takes `code`, a user's subclass of one of
our parts is migrated as that part is. Without its code such a part cannot play, and stays as it is.
"""

import functools
import io
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from evo.algorithms.archives.archive import offset_below
from evo.algorithms.recipes.recipe import Rows
from evo.config.columns import EVALUATIONS
from evo.config.criteria import listed
from evo.config.tree import PLUGGABLE, Tree, flatten, is_set, merge, nest
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import FROM, HASH
from evo.store.history import cell
from games.core.contract import Array
from games.core.registry import all_games
from games.core.settings import Configurable

FORMAT = 2
"""The version of every saved file. Raise it, and add a migration, when a meaning changes."""
EXACT = "-exact"
"""After an opponent's depth, it ends each line of the search at that depth."""

# What format 1 may lack, with the values that were in effect.
_RUN_KEYS: Tree = {
    **{"islands": 1, "migrate": {"every": 10, "count": 5}},
    **{"init_population": False, "member": None, "stop": None, "solve": None, "log": []},
    **{"objectives": [], "front": {"size": 30, "reference": []}, "race": False},
}
_SETTINGS: dict[tuple[str, str | None], Tree] = {
    ("net", "feedforward"): {"bias": True},
    ("net", "recurrent"): {"bias": True},
    ("algo", "cma"): {"restart": None},
    ("game", "gym"): {"info": [], "seed_bits": 32},
    ("game", "pettingzoo"): {"cooperative": False, "seed_bits": 32},
}
_DROPPED_SETTINGS = {("algo", "es"): {"noise": "fresh"}}
"""What is gone since format 1, with its default."""
_CHECKPOINT_KEYS: Tree = {"islands": 1, "skipped_steps": 0, "reference": []}
_CHECKPOINT_ARRAYS = {"front_volumes": np.zeros(0), "island_history": np.frombuffer(b"\n", "u1")}
_SUMMARY_KEYS: Tree = {"stopped_by": None, "stop": None, "solved": None, "played": {}, "nodes": 1}

_LATER_KEYS: Tree = {"device": "cpu", "evaluations": None}
"""What a run's config of either format may lack."""

_LATER_SETTINGS: dict[str, Tree] = {
    **{name: {"bounds": []} for name in ("ga", "es", "ars", "novelty", "random")},
    "cma": {"bounds": [], "doublings": 0},
    "map_elites": {"bounds": [], "cells": None, "qd_offset": None},
}
"""What its algorithm may lack."""

_ELITE_EPISODES = 100
"""What its test may lack. It decides nothing about training, so it is the default."""

_CHANGED_DEFAULTS = ("seed_bits", "cooperative")
_CROSSOVER: Tree = {"algo.crossover": "one_point", "algo.crossover_rate": 0.7}
_MUTATION: Tree = {"algo.mutation_rate": 0.1, "algo.sigma": 0.2}
_HALF: Tree = {"algo.survivors": 0.5}
_ARS_STEPS: Tree = {"algo.sigma": 0.05, "algo.learning_rate": 0.02}
_FORMER_TUNING: dict[tuple[str, str], Tree] = {
    ("snake", "ga"): _HALF | _CROSSOVER | _MUTATION | {"episodes": 5, "generations": 200},
    ("snake", "ars"): _ARS_STEPS | {"algo.init_sigma": 0.1, "pop": 1000, "generations": 200},
    ("2048", "ga"): _HALF | _CROSSOVER,
    ("pacman", "ga"): _HALF | _CROSSOVER,
    ("poles", "ga"): _HALF | _MUTATION | {"algo.init_sigma": 0.4},
    ("poles", "novelty"): _HALF | _MUTATION | {"algo.init_sigma": 0.4},
    ("poles", "ars"): _ARS_STEPS,
}
"""By game and algorithm, the defaults of format 1 that `conf/tuned/` now replaces."""
_OPPONENT_KEYS = ("opponent", "val.opponent", "test.opponent")


class _Switch(Configurable):
    tensorboard: bool = False


def migrated(content: Tree, code: AllowedCode | None = None) -> Tree:
    """Return the content of a JSON file, or the meta of an archive, in today's format."""
    content = _with_evaluations(_with_device(content))
    if content["kind"] == "checkpoint":
        content = content | {"config": _with_later_settings(content["config"], code)}
    if content["format"] == FORMAT:
        return content
    content = content | {"format": FORMAT}
    match content["kind"]:
        case "genome":
            content = _with_settings(content, code)
        case "checkpoint":
            config = migrated_config(content["config"], code)
            content = _CHECKPOINT_KEYS | content | {"config": config}
        case "run summary":
            content = merge(_SUMMARY_KEYS | {"totals": {"skipped_steps": 0}}, content)
        case "evaluation summary":
            content["config"] = _evaluation_config(content["config"], code)
    if test := content.get("test"):
        content["test"] = _test_result(test, content.get("game") or test["rules"], code)
    return content


def migrated_arrays(stored_meta: Tree, arrays: dict[str, Array]) -> dict[str, Array]:
    """Return the arrays of an archive in today's format."""
    if stored_meta["kind"] != "checkpoint":
        return arrays
    arrays = arrays | {"history": _counted_history(arrays["history"], stored_meta["config"])}
    for name in [name for name in arrays if name.endswith("samples.mean")]:
        prefix = name.removesuffix("samples.mean")
        stored = {key: arrays[f"{prefix}samples.{key}"] for key in _TableSamples.KEYS}
        arrays = arrays | {f"{prefix}genomes": cast(Array, _TableSamples(stored))}
    arrays = _with_archive_cells(arrays, stored_meta["config"]["algo"])
    if stored_meta["format"] == FORMAT:
        return arrays
    return _with_scales_apart(_CHECKPOINT_ARRAYS | arrays)


def migrated_config(config: Tree, code: AllowedCode | None = None) -> Tree:
    """Return a run's config in today's format. Only format 1 has the key `tensorboard`."""
    is_from_run = config.keys() >= {"game", "algo", "backend", "select"}
    if is_from_run:
        config = config | {key: one for key, one in _LATER_KEYS.items() if key not in config}
        config = _with_later_settings(config, code)
    if "tensorboard" not in config:
        return config
    config = dict(config)
    if _Switch.check({"tensorboard": config.pop("tensorboard")})["tensorboard"]:
        config["log"] = list(dict.fromkeys([*listed(config.get("log")), "tensorboard"]))
    if not is_from_run:
        return config
    for key in flatten(config).keys() & _OPPONENT_KEYS:
        names = _exact_opponents(listed(flatten(config)[key]), config["game"], code)
        config = merge(config, nest({key: names}))
    missing = {key: value for key, value in _RUN_KEYS.items() if key not in config}
    return _with_settings(config, code) | missing


def dropped_settings(stored: Tree) -> Tree:
    """Return the dotted keys that are gone, where they told a stored config from the default."""
    return {
        f"{key}.{setting}": stored[key][setting]
        for (key, name), defaults in _DROPPED_SETTINGS.items()
        for setting, default in defaults.items()
        if stored[key]["name"] == name and stored[key].get(setting, default) != default
    }


def is_of_format_1(archive: Path) -> bool:
    """Return whether a genome file or a checkpoint was written in format 1."""
    with np.load(archive, allow_pickle=False) as arrays:
        return bool(json.loads(str(arrays["meta"]))["format"] == 1)


def migrated_command(keys: Tree, wanted: Tree, stored: Iterable[Tree], code: AllowedCode) -> Tree:
    """Return the dotted keys of a repeated command, so that it goes on with its stored runs.

    The same words meant other settings, episodes, scores or searches in format 1.

    Args:
        keys: As they were given.
        wanted: The config that they come to today.
        stored: The configs of runs. The first that is for the same game counts.
        code: The user's.
    """
    game = wanted["game"]
    rules = game.keys() - {*_CHANGED_DEFAULTS, FROM, HASH}
    same_game = [one for one in stored if all(one["game"].get(key) == game[key] for key in rules)]
    then, now = flatten([*same_game, wanted][0]), flatten(wanted)
    keys = _former_tuning(keys, now, map(flatten, same_game)) | keys
    defaults = [f"game.{name}" for name in _CHANGED_DEFAULTS if f"game.{name}" in then]
    if is_set(then["init"]) and "agent.trained_depth" not in then:
        defaults.append("agent.trained_depth")
    keys = {key: then.get(key) for key in defaults if then.get(key) != now.get(key)} | keys
    for key in now.keys() & _OPPONENT_KEYS:
        if now[key] != then.get(key) == _exact_opponents(now[key], game, code):
            keys[key] = then[key]
    return keys


def _former_tuning(keys: Tree, now: Tree, stored: Iterable[Tree]) -> Tree:
    """Return the defaults of format 1, if a stored run has all that the command leaves open."""
    former = _FORMER_TUNING.get((now["game.name"], now["algo.name"]), {})
    left_open = {
        key: one for key, one in former.items() if key not in keys and now[key] is not None
    }
    then = next((one for one in stored if one["algo.name"] == now["algo.name"]), {})
    return left_open if "experiment" not in keys and left_open.items() <= then.items() else {}


def _with_device(content: Tree) -> Tree:
    """A run of either format that names no device was played on the CPU."""
    if content["kind"] == "checkpoint" and "devices" not in content:
        devices = ["cpu"] if content["generations"] else []
        return content | {"devices": devices, "config": {"device": "cpu"} | content["config"]}
    if content["kind"] == "run summary" and "device" not in content and "totals" in content:
        return merge({"device": "cpu", "gpus": [], "totals": {"devices": ["cpu"]}}, content)
    return content


def _with_evaluations(content: Tree) -> Tree:
    """A summary without this limit has the count at its top, or else not at all."""
    if content["kind"] != "run summary" or not content.keys() >= {"limits", "totals"}:
        return content
    limits = content["limits"] | {EVALUATIONS: content["limits"].get(EVALUATIONS)}
    totals = {EVALUATIONS: content.get(EVALUATIONS)} | content["totals"]
    return content | {"limits": limits, "totals": totals}


def counted_evaluations(columns: Mapping[str, Any], config: Tree) -> Array:
    """Return the column `evaluations` for a history that lacks it. NaN is where it is not known."""
    generations = np.asarray(columns["generation"], float)
    try:
        genomes = float(config["pop"]) * float(config.get("islands", 1))
        if config.get("race"):
            each = np.asarray(columns["episodes_played"], float)
        elif "episodes" in (config.get("schedule") or {}):
            each = genomes * np.asarray(columns["schedule.episodes"], float)
        else:
            return np.asarray((generations + 1) * genomes * float(config["episodes"]))
    except (KeyError, TypeError, ValueError):
        return np.full(len(generations), np.nan)
    return np.where(generations == np.arange(len(generations)), np.cumsum(each), np.nan)


def _counted_history(stored: Array, config: Tree) -> Array:
    """Return a checkpoint's history with the column `evaluations`, which follows `seconds`."""
    header, _, body = stored.tobytes().decode().partition("\n")
    names = header.split(",")
    if not body or EVALUATIONS in names:
        return stored
    rows = [line.split(",") for line in body.splitlines()]
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    added = [EVALUATIONS, *map(cell, counted_evaluations(columns, config))]
    place = names.index("seconds") + 1
    lines = (
        ",".join([*row[:place], new, *row[place:]]) + "\n"
        for row, new in zip([names, *rows], added, strict=True)
    )
    return np.frombuffer("".join(lines).encode(), np.uint8)


def _with_archive_cells(arrays: dict[str, Array], settings: Tree) -> dict[str, Array]:
    """MAP-Elites used to keep its members cell by cell, with each cell's elite first.

    They keep those cells, and so their numbers, even where rounding now decides otherwise.
    """
    arrays = dict(arrays)
    for name in [name for name in arrays if name.endswith("algorithm.places")]:
        prefix = name.removesuffix("places")
        if f"{prefix}cells" in arrays or not settings.keys() >= {"axes", "bins", "ranges"}:
            continue
        places, ranges, bins = arrays[name], arrays[f"{prefix}ranges"], settings["bins"]
        low, high = ranges.T
        along = (places - low) / np.where(high > low, high - low, 1) * bins
        along = np.clip(along + arrays.pop(f"{prefix}edge_slack", 0), 0, bins - 1).astype(np.int64)
        cells = along @ bins ** np.arange(len(ranges))[::-1]
        added = {
            "cells": cells,
            "is_elite": np.isin(np.arange(len(cells)), np.unique(cells, return_index=True)[1]),
            "ranges": np.where(np.isfinite(ranges), ranges, np.nan),
            "grows": np.full(len(ranges), not settings["ranges"]),
            "may_grow": np.array(not settings["ranges"]),
            "centroids": np.zeros((0, len(ranges))),
            "qd_offset": np.array(offset_below(arrays[f"{prefix}fitness"])),
            "offset_moves": np.array(True),
        }
        arrays |= {prefix + key: one for key, one in added.items()}
    return arrays


def _with_later_settings(config: Tree, code: AllowedCode | None) -> Tree:
    if isinstance(test := config.get("test"), dict) and "elite_episodes" not in test:
        config = config | {"test": test | {"elite_episodes": _ELITE_EPISODES}}
    section = config["algo"]
    if not isinstance(section, dict):
        return config
    name = code.base_name("algo", section) if code and FROM in section else section.get("name")
    later = _LATER_SETTINGS.get(str(name), {})
    return config | {"algo": section | {key: later[key] for key in later if key not in section}}


def _with_settings(sections: Tree, code: AllowedCode | None) -> Tree:
    """Return sections with the settings that their parts have gained, and none they have lost."""
    sections = dict(sections)
    for key in sections.keys() & PLUGGABLE:
        section = sections[key]
        name = section.get("name")
        if FROM in section:
            name = code.base_name(key, section) if code else None
        gained = _SETTINGS.get((key, name), {})
        dropped = _DROPPED_SETTINGS.get((key, name), ())
        section = {one: value for one, value in section.items() if one not in dropped}
        sections[key] = section | {one: gained[one] for one in gained if one not in section}
    return sections


def _exact_opponents(names: list[str], game: Tree, code: AllowedCode | None) -> list[str]:
    """In format 1, a saved net at another depth searched just so many moves."""
    with_depth = [name for name in names if re.fullmatch(r".+@\d+", str(name), re.DOTALL)]
    if not with_depth:
        return names
    kind = all_games().get(game["name"])
    if FROM in game:
        kind = code.find("game", game) if code and not code.missing_from({"game": game}) else None
    declared = kind.agents if kind and isinstance(kind.agents, tuple | list) else ()
    agents = [agent.name for agent in declared]
    nets = [name for name in with_depth if name.rpartition("@")[0].lower() not in agents]
    return [name + EXACT if name in nets else name for name in names]


def _test_result(test: Tree, game: Tree, code: AllowedCode | None) -> Tree:
    """Return a result with its rules and its opponents as they are named today."""
    names = _exact_opponents(test.get("opponents", []), game, code)
    test = test | ({"opponents": names} if names else {})
    if "rules" in test:
        test["rules"] = _with_settings({"game": test["rules"]}, code)["game"]
    if "by_opponent" in test:
        scores = test["by_opponent"]
        renamed = _exact_opponents(list(scores), game, code)
        test["by_opponent"] = dict(zip(renamed, scores.values(), strict=True))
        test["rules"]["opponent"] = ",".join(names)
    return test


def _evaluation_config(config: Tree, code: AllowedCode | None) -> Tree:
    config = _with_settings(config, code)
    if "opponent" in config:
        names = _exact_opponents(config["opponent"].split(","), config["game"], code)
        config["opponent"] = ",".join(names)
        if "net" in config and "depth" in config["agent"]:
            config["agent"]["trained_depth"] = config["agent"]["depth"]
    return config


def _with_scales_apart(arrays: dict[str, Array]) -> dict[str, Array]:
    """In format 1, a running scale followed the genes of each genome."""
    scale = arrays.pop("scale", np.zeros(0, np.float32))

    def split(name: str) -> Array:
        """Cut the scale off some genomes, and return it."""
        genes = arrays[name].shape[-1] - len(scale)
        arrays[name], scales = np.split(arrays[name], [genes], axis=-1)
        return scales

    if len(scale):  # Such a run has no islands.
        played = arrays["samples.tail"][None] if "samples.tail" in arrays else split("genomes")
        arrays["statistics"] = played[0] if len(played) else scale
        arrays["evaluator.scale"] = scale
    for name in [name for name in arrays if name.endswith("fitness") and "algorithm." not in name]:
        arrays.setdefault(name.removesuffix("fitness") + "statistics", scale)
    if "champion" in arrays:
        arrays["champion_statistics"] = split("champion")
    if "hall.genomes" in arrays:
        arrays["hall.statistics"] = split("hall.genomes")
        arrays["hall.champion_statistics"] = split("hall.champion")
    return {
        f"evaluator.{name}" if name.startswith("hall.") else name: array
        for name, array in arrays.items()
    }


class _TableSamples(Rows):
    """In format 1, a large generation of ES or ARS was a mean, and slices of a table of noise.

    It may not fit in memory. So a resume saves it as it was, until the next generation replaces it.
    """

    KEYS = ("mean", "seed", "places", "sizes")

    def __init__(self, stored: dict[str, Array]) -> None:
        places, genes = stored["places"], len(stored["mean"])
        self.shape, self._stored = (len(places), genes), stored
        self._starts = max(2**20, 8 * genes)
        is_within = ((places >= 0) & (places < self._starts)).all()
        if places.shape != stored["sizes"].shape or not is_within:
            raise ValueError("its samples do not fit their table")

    def to_arrays(self) -> dict[str, Array]:
        return {f"samples.{key}": array for key, array in self._stored.items()}

    @functools.cached_property
    def _directions(self) -> Array:
        rng, genes = np.random.default_rng([int(self._stored["seed"]), 7]), self.shape[1]
        table = rng.standard_normal(self._starts + genes, np.float32)
        return np.lib.stride_tricks.sliding_window_view(table, genes)

    def _rows(self, numbers: Array) -> Array:
        mean, _, places, sizes = self._stored.values()
        genomes: Array = self._directions[places[numbers]] * sizes[numbers, None] + mean
        return genomes


def is_unmarked_figure(data: bytes) -> bool:
    """Recognise one of our figures from format 1 by its grid, colours and size."""
    if data.startswith(b"%PDF"):
        streams = re.findall(rb"FlateDecode[^>]*>>\s*stream\n(.*?)\nendstream", data, re.DOTALL)
        text = b" ".join(b" ".join(map(zlib.decompress, streams)).split())
        signs = (b"0.6 w", b"0.9019607843 G", b"0.2 G", b"0 0.4470588235 0.6980392157")
        return all(sign in text for sign in signs)
    if data.startswith(b"<?xml"):
        signs = (b"stroke: #e6e6e6; stroke-width: 0.6", b"#333333", b"#0072b2", b"</svg>")
        return all(sign in data for sign in signs)
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        colours = image.convert("RGB").getcolors(image.width * image.height) or []
        counts = {colour: count for count, colour in colours}
        has_grid = counts.get((234, 234, 234), 0) > image.height
        is_curves = (0, 114, 178) in counts and (has_grid or _has_panels(image.size, (1280, 720)))
        is_archive = _has_panels(image.size, (1040, 840))
        return (is_curves or is_archive) and round(image.info["dpi"][0]) == 200


def _has_panels(size: tuple[int, int], panel: tuple[int, int]) -> bool:
    """Return whether a picture is made of panels of this size in pixels."""
    return all(side % unit == 0 for side, unit in zip(size, panel, strict=True))


def is_unmarked_film(film: Any) -> bool:
    """Recognise one of our GIFs from format 1: it rests for 2.5 seconds on its last frame alone."""
    from PIL import ImageSequence

    if film.width > 400 or film.info.get("loop") != 0:
        return False
    durations = [frame.info["duration"] for frame in ImageSequence.Iterator(film)]
    return bool(durations[-1] == 2500 > durations[0])
