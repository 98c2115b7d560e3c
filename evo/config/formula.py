"""Formulas over a game's stats, such as `fruits**2 - steps/100`.

Python's parser reads the text, and only arithmetic is taken from the tree. Nothing is executed.
"""

import ast
import functools
import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from games.contract import FitnessFunction
from games.errors import InputError, suggest

MAX_LENGTH = 1000

_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power},
    **{ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
    **{ast.And: np.logical_and, ast.Or: np.logical_or},
    **{ast.BitAnd: np.logical_and, ast.BitOr: np.logical_or},
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {  # None: two arguments or more
    "min": (np.minimum, None),
    "max": (np.maximum, None),
    "where": (np.where, 3),
    "clip": (np.clip, 3),
    **{name: (getattr(np, name), 1) for name in ("abs", "sqrt", "exp", "log", "log2", "log10")},
}


def parse_formula(text: str, names: Mapping[str, FitnessFunction]) -> FitnessFunction:
    """Return the function of the stats that `text` describes. `names` gives each word's value."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} characters. Use file.py:function.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(text.split()), mode="eval")
        return _build(tree.body, names)
    except SyntaxError as error:
        raise InputError(f"It is not a formula: {error.msg}.") from None
    except (RecursionError, MemoryError, OverflowError):
        raise InputError("It is nested too deeply, or holds too large a number.") from None


def _build(node: ast.expr, names: Mapping[str, FitnessFunction]) -> FitnessFunction:
    def build(*nodes: ast.expr) -> list[FitnessFunction]:
        return [_build(child, names) for child in nodes]

    match node:
        case ast.Constant(int() | float() as number):
            constant = float(number)
            return lambda stats: np.broadcast_to(constant, stats["score"].shape)
        case ast.Name(name):
            if name.lower() not in names and name not in names:
                raise InputError(f"{name} is not a stat or a fitness. {suggest(name, names)}")
            return names.get(name) or names[name.lower()]
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return _apply(_OPERATORS[type(operator)], build(operand))
        case ast.BinOp(_, ast.BitXor(), _):
            raise InputError("Write a power as **, not as ^.")
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _apply(_OPERATORS[type(operator)], build(left, right))
        case ast.BoolOp(operator, operands):
            return _fold(_OPERATORS[type(operator)], build(*operands))
        case ast.Compare(left, operators, rest) if all(type(o) in _OPERATORS for o in operators):
            pairs = zip(operators, itertools.pairwise(build(left, *rest)), strict=True)
            return _fold(np.logical_and, [_apply(_OPERATORS[type(o)], [*p]) for o, p in pairs])
        case ast.IfExp(test, body, otherwise):
            return _apply(np.where, build(test, body, otherwise))
        case ast.Call(ast.Name(name), arguments, []):
            return _call(name, build(*arguments) if name in _FUNCTIONS else [])
    raise InputError(
        f"`{ast.unparse(node)}` is not allowed in a formula. Use stats, numbers, arithmetic, "
        f"comparisons and {', '.join(_FUNCTIONS)}."
    )


def _call(name: str, arguments: list[FitnessFunction]) -> FitnessFunction:
    if name not in _FUNCTIONS:
        raise InputError(f"{name} is not a function. {suggest(name, _FUNCTIONS)}")
    function, count = _FUNCTIONS[name]
    if len(arguments) < 2 if count is None else len(arguments) != count:
        raise InputError(f"{name} takes {count or '2 or more'} values, and got {len(arguments)}.")
    return _fold(function, arguments) if count is None else _apply(function, arguments)


def _apply(function: Callable[..., Any], parts: list[FitnessFunction]) -> FitnessFunction:
    """Truth values become 0 and 1, so that they add and subtract as numbers."""
    return lambda stats: np.asarray(function(*[part(stats) for part in parts]), np.float64)


def _fold(function: Callable[..., Any], parts: list[FitnessFunction]) -> FitnessFunction:
    return functools.reduce(lambda left, right: _apply(function, [left, right]), parts)
