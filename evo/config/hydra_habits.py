"""What users of Hydra may write, and that has no meaning here. Each is refused by its name."""

import re
from collections.abc import Mapping
from typing import Any

from games.core.errors import InputError, shortened

_USE_BACKEND = "Jobs run side by side on the backend: use backend= and workers=."
_ADVICE = {
    "hydra.run": "Name the folder with out=.",
    "hydra.sweep": "Name the sweep's folder with out=.",
    "hydra.launcher": _USE_BACKEND,
    "hydra.sweeper": "Sweep with -m, or with hydra.sweeper.params in an experiment's file.",
    "hydra.mode": "Sweep with -m.",
    "hydra.searchpath": "Add folders with --config-dir.",
}
_ALREADY_SO = {
    "hydra/launcher": ("basic",),
    "hydra/sweeper": ("basic",),
    "hydra/job_logging": ("default", "disabled", "none", "stdout"),
    "hydra/hydra_logging": ("default", "disabled", "none"),
    "hydra.job.chdir": ("false",),
    "hydra.output_subdir": ("null", "none"),
}
"""The values that ask for what happens anyway."""

OPTIONS = {
    "--config-path": "Use --config-dir FOLDER --config-name NAME.",
    "--package": "--cfg prints the whole config.",
    "--info": "--cfg prints the config, and --help the choices.",
    "--hydra-help": "Use --help.",
    "--run": "A command without -m is one run.",
    "--shell-completion": "--help lists the keys.",
    "--experimental-rerun": "Repeat a run by naming its config.yaml.",
}
"""Hydra's options that are not supported, each with advice."""

_FUNCTION = re.compile(r"(interval|sort|shuffle|tag|int|float|str|bool)\(.*\)", re.DOTALL)
_FORMULA_KEYS = ("fitness", "select")


def refuse_hydra_keys(values: Mapping[str, Any], place: str = "") -> None:
    """Refuse any dotted key of Hydra's own that has no effect here. `place` starts the message."""
    for key, value in values.items():
        words = re.split(r"[./]", key.lower())
        if words[0] == "hydra" and str(value).lower() not in _ALREADY_SO.get(key.lower(), ()):
            advice = _ADVICE.get(".".join(words[:2]), "Leave it out.")
            raise InputError(
                f"{place}{shortened(key)} is not supported: Hydra only composes the config "
                f"files here. {advice}"
            )


def refuse_function(key: str, text: str) -> None:
    """Raise InputError if a value calls one of Hydra's functions that are not supported."""
    call = _FUNCTION.fullmatch(text.strip())
    if call and key not in _FORMULA_KEYS:
        raise InputError(
            f"{key}={shortened(text)}: Hydra's {call[1]}() is not supported. "
            "List the values, or use choice(), range() or glob()."
        )
