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
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
}
# Each function, with the number of its arguments. None means two or more.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    "min": (np.minimum, None),
    "max": (np.maximum, None),
    "where": (np.where, 3),
    "clip": (np.clip, 3),
    "abs": (np.abs, 1),
    "sqrt": (np.sqrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "log2": (np.log2, 1),
    "log10": (np.log10, 1),
}


def parse_formula(text: str, names: Mapping[str, FitnessFunction]) -> FitnessFunction:
    """Return the fitness function that `text` describes, or raise InputError.

    `names` has a function for each word that the formula may use. The result takes stats of shape
    (genomes, episodes), and returns an array of that shape.
    """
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
    """Return the function of the stats that a node of the syntax tree stands for."""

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
            return _compare(operators, build(left, *rest))
        case ast.IfExp(test, body, otherwise):
            return _apply(np.where, build(test, body, otherwise))
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _FUNCTIONS:
                raise InputError(f"{name} is not a function. {suggest(name, _FUNCTIONS)}")
            return _call(name, build(*arguments))
    raise InputError(
        f"`{ast.unparse(node)}` is not allowed in a formula. Use stats, numbers, arithmetic, "
        f"comparisons and {', '.join(_FUNCTIONS)}."
    )


def _compare(operators: list[ast.cmpop], operands: list[FitnessFunction]) -> FitnessFunction:
    """Return the function for a chain of comparisons: `a < b < c` means `a < b and b < c`."""
    comparisons = []
    for operator, (left, right) in zip(operators, itertools.pairwise(operands), strict=True):
        comparisons.append(_apply(_OPERATORS[type(operator)], [left, right]))
    return _fold(np.logical_and, comparisons)


def _call(name: str, arguments: list[FitnessFunction]) -> FitnessFunction:
    """Return the function for a call of one of _FUNCTIONS."""
    function, count = _FUNCTIONS[name]
    if count is None and len(arguments) >= 2:
        return _fold(function, arguments)
    if len(arguments) == count:
        return _apply(function, arguments)
    raise InputError(f"{name} takes {count or '2 or more'} values, and got {len(arguments)}.")


def _apply(function: Callable[..., Any], parts: list[FitnessFunction]) -> FitnessFunction:
    """Return a fitness function that calls `function` with the value of each part.

    Its result is float64, so truth values become 0 and 1, and add and subtract as numbers.
    """
    return lambda stats: np.asarray(function(*[part(stats) for part in parts]), np.float64)


def _fold(function: Callable[..., Any], parts: list[FitnessFunction]) -> FitnessFunction:
    """Return a fitness function that combines the parts two at a time, from left to right."""
    return functools.reduce(lambda left, right: _apply(function, [left, right]), parts)
