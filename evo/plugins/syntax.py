"""Finds the syntax tree of a user's function."""

import ast
import contextlib
import functools
import linecache
import types
from collections.abc import Iterator

from evo.plugins.importer import text_of


@functools.cache
def syntax_tree(code: types.CodeType, module: str) -> ast.AST | None:
    """Return a function's tree, or None if it has no source, or shares its line with another."""
    linecache.checkcache(code.co_filename)
    text = text_of(module) or "".join(linecache.getlines(code.co_filename))
    wanted = (code.co_name, code.co_firstlineno)
    found = [node for node in _functions_in(text) if _name_and_line(node) == wanted]
    return found[0] if len(found) == 1 else None


@functools.lru_cache(maxsize=16)
def _functions_in(text: str) -> list[ast.FunctionDef | ast.Lambda]:
    with contextlib.suppress(SyntaxError):
        nodes = ast.walk(ast.parse(text))
        return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]
    return []


def _name_and_line(node: ast.FunctionDef | ast.Lambda) -> tuple[str, int]:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, node.decorator_list[0].lineno if node.decorator_list else node.lineno


def imported_names(tree: ast.AST) -> Iterator[str]:
    """Yield the dotted name of all that a function imports as it runs."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', None) or ''}.{one.name}" for one in node.names)
