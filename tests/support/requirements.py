"""What pyproject.toml asks pip for."""

import tomllib

from packaging.requirements import Requirement

from tests.support.runs import ROOT


def requirements(*extras, **machine):
    """Return those that apply on this machine, or on one with these values for the markers."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = list(project["dependencies"])
    for extra in extras:
        lines += project["optional-dependencies"][extra]
    every = map(Requirement, lines)
    return [one for one in every if one.marker is None or one.marker.evaluate(machine)]


def lowest_versions(*extras):
    """Return `name==version` for the lower bound of each library."""
    return [
        f"{one.name}=={bound.version}"
        for one in requirements(*extras)
        for bound in one.specifier
        if bound.operator == ">="
    ]
