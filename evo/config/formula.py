"""Formulas over a game's stats, such as `fruits**2 - steps/100`.

Python's parser reads the text, and only arithmetic is taken from the tree. Nothing is executed.
"""

import ast
import functools
import keyword
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from games.core.contract import Array, FitnessFunction, Stats
from games.core.errors import InputError, find_name, suggest

MAX_LENGTH = 1000
MAX_DEPTH = 500

_Step = str | float | tuple[Callable[..., Any], int]
"""One step of a formula in postfix order: a name, a number, or a function of so many values."""

_FORMULA_KEYWORDS = ("and", "or", "not", "if", "else")
_KEYWORD_MARK = "\N{UNDERTIE}"  # Python allows it in a name, and nobody types it.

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


def parse_formula(
    text: str, names: Mapping[str, FitnessFunction], noun: str = "a stat or a fitness"
) -> tuple[FitnessFunction, tuple[str, ...]]:
    """Return the function that `text` describes and the names that it uses, or raise InputError.

    `names` has a function for each name that it may use, and `noun` says what those are. The
    result takes stats of shape (genomes, episodes), and returns an array of that shape.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} characters. Use file.py:function.")
    source = _mark_keywords(" ".join(text.split()), names)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
        steps = _postfix(tree.body, source, names, noun)
    except SyntaxError as error:
        raise InputError(f"It is not a formula: {error.msg}.") from None
    except UnicodeError:
        raise InputError("It is not a formula: it holds bytes that are not text.") from None
    except (RecursionError, MemoryError, OverflowError):
        raise InputError("It is nested too deeply, or holds too large a number.") from None
    used = {step: names[step] for step in steps if isinstance(step, str)}
    return functools.partial(_evaluate, steps, used), tuple(used)


def _evaluate(steps: list[_Step], used: Mapping[str, FitnessFunction], stats: Stats) -> Array:
    """Work a formula out in float64, so that truth values add and subtract as 0 and 1."""
    values = {name: function(stats) for name, function in used.items()}
    stack: list[Array] = []
    for step in steps:
        if isinstance(step, str):
            stack.append(values[step])
        elif isinstance(step, float):
            stack.append(np.broadcast_to(step, stats["score"].shape))
        else:
            function, count = step
            stack[-count:] = [np.asarray(function(*stack[-count:]), np.float64)]
    return stack[0]


def _mark_keywords(text: str, names: Mapping[str, FitnessFunction]) -> str:
    """Return `text` with a mark after each name that Python reserves, such as a stat `return`."""
    for name in names:
        if keyword.iskeyword(name) and name not in _FORMULA_KEYWORDS:
            text = re.sub(rf"\b{name}\b", name + _KEYWORD_MARK, text)
    return text


def _postfix(root: ast.expr, source: str, names: Collection[str], noun: str) -> list[_Step]:
    """Return the steps of a formula's syntax tree."""
    steps: list[_Step] = []

    def visit(node: ast.expr, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(
                f"It is nested too deeply: over {MAX_DEPTH} operations within each other."
            )
        # The tree has other signs for some letters, such as the micro sign, so we take the text.
        typed = source.encode()[node.col_offset : node.end_col_offset].decode()
        typed = typed.replace(_KEYWORD_MARK, "")
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            steps.append(float(node.value))
        elif isinstance(node, ast.Name):
            if (name := find_name(typed, names)) is None:
                raise InputError(f"{typed} is not {noun}. {suggest(typed, names)}")
            steps.append(name)
        else:
            function, operands = _operation(node, typed)
            for operand in operands:
                visit(operand, depth + 1)
            steps.append((function, len(operands)))

    visit(root, 0)
    return steps


def _operation(node: ast.expr, typed: str) -> tuple[Callable[..., Any], list[ast.expr]]:
    """Return the function that a node applies, and its operands."""
    match node:
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)], [operand]
        case ast.BinOp(_, ast.BitXor(), _):
            raise InputError("Write a power as **, not as ^.")
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)], [left, right]
        case ast.BoolOp(operator, operands):
            return functools.partial(_fold, _OPERATORS[type(operator)]), operands
        case ast.Compare(left, signs, rest) if all(type(sign) in _OPERATORS for sign in signs):
            return functools.partial(_compare, signs), [left, *rest]
        case ast.IfExp(test, body, otherwise):
            return np.where, [test, body, otherwise]
        case ast.Call(ast.Name(name), arguments, []):
            if name not in _FUNCTIONS:
                raise InputError(f"{name} is not a function. {suggest(name, _FUNCTIONS)}")
            function, count = _FUNCTIONS[name]
            if count is None and len(arguments) >= 2:
                return functools.partial(_fold, function), arguments
            if len(arguments) == count:
                return function, arguments
            wanted = count or "2 or more"
            raise InputError(f"{name} takes {wanted} values, and got {len(arguments)}.")
    raise InputError(
        f"`{typed}` is not allowed in a formula. Use stats, numbers, arithmetic, comparisons and "
        f"{', '.join(_FUNCTIONS)}."
    )


def _fold(function: Callable[..., Any], *values: Array) -> Any:
    return functools.reduce(function, values)


def _compare(signs: list[ast.cmpop], *values: Array) -> Any:
    """Work out a chain of comparisons: `a < b < c` means `a < b and b < c`."""
    links = zip(signs, values, values[1:], strict=False)
    return _fold(np.logical_and, *(_OPERATORS[type(sign)](a, b) for sign, a, b in links))
