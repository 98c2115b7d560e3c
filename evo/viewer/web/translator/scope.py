"""What the names in one function stand for."""

import ast
import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evo.viewer.web.translator.source import UntranslatableError, free_names
from games.core.errors import shortened

UNKNOWN: Any = object()
"""Stands for the value of an expression that only the page can work out."""


@dataclasses.dataclass
class Scope:
    """The names that vary in the page, and the values of all others."""

    file: str
    known: dict[str, Any]
    varying: set[str]

    def within(self, names: Iterable[str]) -> "Scope":
        """Return the scope of an inner function or comprehension that has these names."""
        return Scope(self.file, dict(self.known), self.varying | set(names))

    def evaluate(self, node: ast.expr) -> Any:
        """Return the value of an expression, or UNKNOWN if it has a varying name."""
        if free_names(node) & self.varying:
            return UNKNOWN
        return eval(compile(ast.Expression(node), self.file, "eval"), self.known)

    def place(self, node: ast.expr | ast.stmt) -> str:
        """Return the file and the line of a node."""
        return f"{Path(self.file).name}:{node.lineno}"

    def refusal(
        self, node: ast.expr | ast.stmt, reason: str = "which a browser cannot run"
    ) -> UntranslatableError:
        """Return the error for a node that cannot be translated."""
        words = shortened(ast.unparse(node).splitlines()[0])
        return UntranslatableError(f"{self.place(node)} has `{words}`, {reason}")


def variable(name: str) -> str:
    """Return the JavaScript name for a Python one. It cannot clash with any other."""
    return f"${name}"
