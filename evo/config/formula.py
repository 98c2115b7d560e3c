"""Formulas over a game's stats, such as `fruits**2 - steps/100`.

Python's parser reads the text, and only arithmetic is taken from the tree. Nothing is executed.
"""

import ast
import keyword
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from games.core.contract import Array, FitnessFunction, Stats
from games.core.errors import InputError, find_name, suggest

MAX_LENGTH = 1000
MAX_DEPTH = 500

_Part = Callable[[Mapping[str, Array]], Array]
"""A part of a formula. It takes the value of each word that the formula uses, and the score."""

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


def parse_formula(text: str, names: Mapping[str, FitnessFunction]) -> FitnessFunction:
    """Return the fitness function that `text` describes, or raise InputError.

    `names` has a function for each word that the formula may use. The result takes stats of shape
    (genomes, episodes), and returns an array of that shape.
    """
    return parse_words(text, names, "a stat or a fitness")[0]


def parse_words(
    text: str, names: Mapping[str, FitnessFunction], noun: str
) -> tuple[FitnessFunction, tuple[str, ...]]:
    """As `parse_formula`, but also return the names that are used. `noun` says what a name is."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} characters. Use file.py:function.")
    source = _mark_keywords(" ".join(text.split()), names)
    builder = _Builder(source, names, noun)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
        _require_shallow(tree.body)
        formula = builder.build(tree.body)
    except SyntaxError as error:
        raise InputError(f"It is not a formula: {error.msg}.") from None
    except UnicodeError:
        raise InputError("It is not a formula: it holds bytes that are not text.") from None
    except (RecursionError, MemoryError, OverflowError):
        raise InputError("It is nested too deeply, or holds too large a number.") from None

    def fitness(stats: Stats) -> Array:
        words = {word: function(stats) for word, function in builder.words.items()}
        return formula({"score": stats["score"]} | words)

    return fitness, tuple(builder.words)


def _require_shallow(node: ast.expr) -> None:
    """Raise InputError if working out a formula could overflow Python's stack."""
    level = [node]
    for _ in range(MAX_DEPTH + 1):
        children = [child for parent in level for child in ast.iter_child_nodes(parent)]
        level = [child for child in children if isinstance(child, ast.expr)]
    if level:
        raise InputError(f"It is nested too deeply: over {MAX_DEPTH} operations within each other.")


def _mark_keywords(text: str, names: Mapping[str, FitnessFunction]) -> str:
    """Return `text` with a mark after each name that Python reserves, such as a stat `return`."""
    for name in names:
        if keyword.iskeyword(name) and name not in _FORMULA_KEYWORDS:
            text = re.sub(rf"\b{name}\b", name + _KEYWORD_MARK, text)
    return text


class _Builder:
    """Turns the nodes of a formula's syntax tree into functions. Each is worked out only once."""

    def __init__(self, source: str, names: Mapping[str, FitnessFunction], noun: str) -> None:
        self.source = source
        self.noun = noun
        self.names = names
        self.words: dict[str, FitnessFunction] = {}
        """Those of `names` that the formula uses."""

    def build(self, node: ast.expr) -> _Part:
        """Return the function that a node stands for."""
        match node:
            case ast.Constant(int() | float() as number):
                constant = float(number)
                return lambda words: np.broadcast_to(constant, words["score"].shape)
            case ast.Name():
                return self._word(node)
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                function, part = _OPERATORS[type(operator)], self.build(operand)
                return lambda words: np.asarray(function(part(words)), np.float64)
            case ast.BinOp(_, ast.BitXor(), _):
                raise InputError("Write a power as **, not as ^.")
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _fold(_OPERATORS[type(operator)], [self.build(left), self.build(right)])
            case ast.BoolOp(operator, operands):
                return _fold(_OPERATORS[type(operator)], self._build_all(operands))
            case ast.Compare(left, signs, rest) if all(type(sign) in _OPERATORS for sign in signs):
                return _compare(signs, self.build(left), self._build_all(rest))
            case ast.IfExp(test, body, otherwise):
                return _apply(np.where, self._build_all([test, body, otherwise]))
            case ast.Call(ast.Name(name), arguments, []):
                if name not in _FUNCTIONS:
                    raise InputError(f"{name} is not a function. {suggest(name, _FUNCTIONS)}")
                return _call(name, self._build_all(arguments))
        raise InputError(
            f"`{self._as_typed(node)}` is not allowed in a formula. Use stats, numbers, "
            f"arithmetic, comparisons and {', '.join(_FUNCTIONS)}."
        )

    def _build_all(self, nodes: list[ast.expr]) -> list[_Part]:
        return [self.build(node) for node in nodes]

    def _word(self, node: ast.Name) -> _Part:
        typed = self._as_typed(node)
        name = find_name(typed, self.names)
        if name is None:
            raise InputError(f"{typed} is not {self.noun}. {suggest(typed, self.names)}")
        self.words[name] = self.names[name]
        return lambda words: words[name]

    def _as_typed(self, node: ast.expr) -> str:
        """Return a node's own text. The tree has other signs for some, such as the micro sign."""
        segment = self.source.encode()[node.col_offset : node.end_col_offset]
        return segment.decode().replace(_KEYWORD_MARK, "")


def _compare(signs: list[ast.cmpop], first: _Part, rest: list[_Part]) -> _Part:
    """Return the function for a chain of comparisons: `a < b < c` means `a < b and b < c`."""

    def chain(words: Mapping[str, Array]) -> Array:
        left = first(words)
        all_hold = True
        for sign, part in zip(signs, rest, strict=True):
            right = part(words)
            all_hold = all_hold & _OPERATORS[type(sign)](left, right)
            left = right
        return np.asarray(all_hold, np.float64)

    return chain


def _call(name: str, arguments: list[_Part]) -> _Part:
    """Return the function for a call of one of _FUNCTIONS."""
    function, count = _FUNCTIONS[name]
    if count is None and len(arguments) >= 2:
        return _fold(function, arguments)
    if len(arguments) == count:
        return _apply(function, arguments)
    raise InputError(f"{name} takes {count or '2 or more'} values, and got {len(arguments)}.")


def _apply(function: Callable[..., Any], parts: list[_Part]) -> _Part:
    """Return a part that calls `function` with the value of each of `parts`.

    Its result is float64, so truth values become 0 and 1, and add and subtract as numbers.
    """
    return lambda words: np.asarray(function(*[part(words) for part in parts]), np.float64)


def _fold(function: Callable[..., Any], parts: list[_Part]) -> _Part:
    """Return a part that combines `parts` two at a time, from left to right."""

    def folded(words: Mapping[str, Array]) -> Array:
        result = parts[0](words)
        for part in parts[1:]:
            result = np.asarray(function(result, part(words)), np.float64)
        return result

    return folded
