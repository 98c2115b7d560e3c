"""Finds the syntax of a function, and the names that a piece of syntax uses."""

import ast
import collections
import functools
import linecache
import types

from games.core.errors import InputError

Definition = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class UntranslatableError(InputError):
    """Some Python cannot run in a browser."""


def syntax_of(function: types.FunctionType) -> Definition | None:
    """Return the definition of a function, or None if its source cannot be found."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    return found[0] if len(found) == 1 else None


@functools.lru_cache(maxsize=32)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    """Return the functions in a file, by their names and first lines."""
    found: dict[tuple[str, int], list[Definition]] = collections.defaultdict(list)
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Lambda):
            found["<lambda>", node.lineno].append(node)
        elif isinstance(node, ast.FunctionDef):
            first_line = min([node.lineno, *(one.lineno for one in node.decorator_list)])
            found[node.name, first_line].append(node)
    return found


def parameters_of(definition: Definition) -> list[str]:
    """Return the names of a function's parameters, without any that has a star."""
    given = definition.args
    return [one.arg for one in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


def assigned_names(node: ast.AST) -> list[str]:
    """Return each name that `node` assigns to in the function that it is in, once for each time."""
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    if isinstance(node, ast.FunctionDef):
        return [node.name]
    if isinstance(node, ast.Lambda):
        return []
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.comprehension):
        children.remove(node.target)
    return [name for child in children for name in assigned_names(child)]


def free_names(node: ast.AST) -> set[str]:
    """Return the names that an expression takes from around it."""
    if isinstance(node, ast.Name):
        return {node.id}
    used = {name for child in ast.iter_child_nodes(node) for name in free_names(child)}
    if isinstance(node, ast.Lambda):
        return used - set(parameters_of(node))
    if isinstance(node, Comprehension):
        own = {name for loop in node.generators for name in assigned_names(loop.target)}
        return (used - own) | free_names(node.generators[0].iter)
    return used
