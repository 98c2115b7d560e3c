"""Finds the syntax tree of a user's function, and reads from it what the function changes."""

import ast
import contextlib
import functools
import linecache
import types
from collections.abc import Iterator
from typing import Any

from evo.plugins.importer import text_of

_CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop"),
    *("popitem", "popleft", "remove", "setdefault", "sort", "update"),
}
ANY_KEY = ...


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


def changed_paths(tree: ast.AST) -> Iterator[tuple[Any, ...]]:
    """Yield the way to each thing that a function changes, starting from a variable's name.

    `counts["calls"] += 1` gives `("counts", "calls")`, and `log.append(x)` `("log", ANY_KEY)`.
    """
    for node in ast.walk(tree):
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                yield from ((name,) for name in names)
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store()):
                yield _path(node)
            case ast.Call(ast.Attribute(owner, method)) if method in _CHANGING_METHODS:
                yield (*_path(owner), ANY_KEY)


def _path(node: ast.AST) -> tuple[Any, ...]:
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(str(key))):
            return (*_path(owner), key)
        case ast.Subscript(owner):
            return (*_path(owner), ANY_KEY)
    return (None,)


def imported_names(tree: ast.AST) -> Iterator[str]:
    """Yield the dotted name of all that a function imports as it runs."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', None) or ''}.{one.name}" for one in node.names)
