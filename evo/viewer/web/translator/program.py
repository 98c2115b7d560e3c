"""Translates functions and the calls between them, and writes them out as one module."""

import ast
import contextlib
import functools
import inspect
import json
import sys
import types
from collections.abc import Callable, Hashable
from typing import Any

from evo.config.tree import Tree
from evo.viewer.web.files import Files
from evo.viewer.web.translator.expressions import Expressions
from evo.viewer.web.translator.library import ARRAY_ATTRIBUTES, FUNCTIONS, METHODS, Takes
from evo.viewer.web.translator.scope import UNKNOWN, Scope, variable
from evo.viewer.web.translator.source import UntranslatableError, syntax_of
from evo.viewer.web.translator.statements import body_lines, indented
from evo.viewer.web.translator.values import OpaqueError, Values
from games.jit.kernel import Kernel

_NUMERIC_LIBRARIES = ("numpy", "numba", "scipy")


class Program:
    """A JavaScript module in the making. Its `build` gives the page the exported functions."""

    def __init__(self, files: Files) -> None:
        self.values = Values(files)
        self._files = files
        self._expressions = Expressions(self.values, self)
        self._exports: dict[str, str] = {}
        self._names: dict[Hashable, str] = {}
        """Each function's name, by the function and the objects that are built into it."""
        self._kept: list[Any] = []
        """Those objects, whose ids must not be given to others."""
        self._lines: list[str] = []

    def export(self, name: str, function: Callable[..., Any]) -> None:
        """Translate a function and all that it calls. Raise UntranslatableError if that fails."""
        self._exports[name] = self._function(function, {})

    def write(self, bundle: Tree) -> str:
        """Add the module to the files, with `bundle` as its data, and return its name."""
        for name, refusal in self._expressions.attributes.items():
            if name not in self.values.field_names | ARRAY_ATTRIBUTES:
                raise refusal
        constants = [f"const {name} = {code};" for code, name in self.values.constants.items()]
        exports = ", ".join(f'"{name}": {function}' for name, function in self._exports.items())
        lines = [
            f"export const bundle = {json.dumps(bundle)};",
            f"export const fileNames = {json.dumps(sorted(self.values.file_names))};",
            "export function build(py, files, settings) {",
            *indented([*constants, *self._lines, f"return {{ {exports} }};"]),
            "}\n",
        ]
        return self._files.add_script("\n".join(lines))

    def call(self, node: ast.Call, scope: Scope) -> str:
        """Return the code for a call."""
        if any(keyword.arg is None for keyword in node.keywords):
            raise scope.refusal(node)
        expressions = self._expressions
        if isinstance(node.func, ast.Attribute):
            owner = node.func.value
            if expressions.opaque(owner, scope) is UNKNOWN:
                method = f"{expressions.code(owner, scope)}, {json.dumps(node.func.attr)}"
                arguments = self._arguments(node, METHODS.get(node.func.attr), scope)
                return f"py.callMethod({method}, {arguments})"
        callee = expressions.opaque(node.func, scope)
        if callee is UNKNOWN and not node.keywords:
            return f"{expressions.code(node.func, scope)}(...{expressions.items(node.args, scope)})"
        if _is_in_library(callee):
            name, takes = FUNCTIONS[callee]
            return f"{name}({self._arguments(node, takes, scope)})"
        if isinstance(callee, type) and issubclass(callee, tuple) and hasattr(callee, "_fields"):
            arguments = self._arguments(node, Takes(keywords=callee._fields), scope)
            return f"py.named({self.values.named_tuple(callee)}, {arguments})"
        return self._call_of_python(callee, node, scope)

    def reference(self, function: Any) -> str | None:
        """Return the code for a function as a value, or None if there is none."""
        if _is_in_library(function):
            return f"((...given) => {FUNCTIONS[function][0]}(given, {{}}))"
        plain, owners = _unwrapped(function)
        if plain is None:
            return None
        return self._function(plain, dict(zip(_parameters(plain), owners, strict=False)))

    def getter(self, function: Any, owner: Any) -> str:
        """Return the code that reads a property of a known object."""
        return f"{self._function(function, {next(iter(_parameters(function))): owner})}()"

    def _arguments(self, node: ast.Call, takes: Takes | None, scope: Scope) -> str:
        """Return an array of a call's plain arguments, and an object of its keywords."""
        keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
        if takes is None or len(node.args) > takes.most or keywords.keys() - set(takes.keywords):
            raise scope.refusal(node)
        pairs = [
            f"{json.dumps(name)}: {self._expressions.code(value, scope)}"
            for name, value in keywords.items()
        ]
        return f"{self._expressions.items(node.args, scope)}, {{{', '.join(pairs)}}}"

    def _call_of_python(self, callee: Any, node: ast.Call, scope: Scope) -> str:
        """Return the call of a translated function. An argument that cannot be sent is built in."""
        function, owners = _unwrapped(callee)
        if function is None:
            raise scope.refusal(node)
        names = list(_parameters(function))
        built_in = dict(zip(names, owners, strict=False))
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            if node.keywords:
                raise scope.refusal(node)
            arguments = self._expressions.items(node.args, scope)
            return f"{self._function(function, built_in)}(...{arguments})"

        try:
            keywords = {str(keyword.arg): keyword for keyword in node.keywords}
            inspect.signature(function, follow_wrapped=False).bind(*owners, *node.args, **keywords)
        except TypeError as error:
            raise scope.refusal(node, f"whose arguments do not fit ({error})") from None
        given = dict(zip(names[len(owners) :], node.args, strict=False))
        given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
        for name, argument in given.items():
            if (value := self._expressions.opaque(argument, scope)) is not UNKNOWN:
                built_in[name] = value
        codes = [
            self._expressions.code(given[name], scope) if name in given else "undefined"
            for name in names
            if name not in built_in
        ]
        return f"{self._function(function, built_in)}({', '.join(codes)})"

    def _function(self, function: Any, built_in: dict[str, Any]) -> str:
        """Translate a function whose arguments `built_in` are known, and return its name."""
        key = (function, *((name, id(value)) for name, value in sorted(built_in.items())))
        if key in self._names:
            return self._names[key]
        self._kept.append(built_in)
        definition = syntax_of(function)
        if definition is None:
            raise UntranslatableError(f"the source of {function.__qualname__} cannot be found")
        parameters = _parameters(function)
        varying = [name for name in parameters if name not in built_in]
        known = _surroundings(function, built_in) | built_in
        scope = Scope(function.__code__.co_filename, known, set(varying))
        for value in known.values():  # Code for a case that never comes may use their fields.
            if isinstance(value, type) and issubclass(value, tuple):
                self.values.field_names.update(getattr(value, "_fields", ()))
        if definition.args.vararg or definition.args.kwarg:
            raise scope.refusal(definition)
        try:
            heading = ", ".join(self._parameter(parameters[name]) for name in varying)
        except OpaqueError:
            raise scope.refusal(definition) from None

        name = self._names[key] = f"f{len(self._names)}_{function.__name__.strip('<>')}"
        body = body_lines(definition, scope, self._expressions)
        self._lines += [f"function {name}({heading}) {{", *body, "}"]
        return name

    def _parameter(self, parameter: inspect.Parameter) -> str:
        if parameter.default is parameter.empty:
            return variable(parameter.name)
        return f"{variable(parameter.name)} = {self.values.shared(parameter.default)}"


def _is_in_library(function: Any) -> bool:
    return isinstance(function, Hashable) and function in FUNCTIONS


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function, follow_wrapped=False).parameters)


def _unwrapped(callee: Any) -> tuple[types.FunctionType | None, list[Any]]:
    """Return the Python function behind a callable, and the object that it is a method of."""
    owners = []
    if isinstance(callee, types.MethodType):
        callee, owners = callee.__func__, [callee.__self__]
    if isinstance(callee, Kernel) or hasattr(callee, "cache_info"):
        callee = callee.__wrapped__
    if not isinstance(callee, types.FunctionType):
        return None, []
    package = callee.__module__.partition(".")[0]
    is_foreign = package in sys.stdlib_module_names or package in _NUMERIC_LIBRARIES
    return (None if is_foreign else callee), owners


def _surroundings(function: types.FunctionType, built_in: dict[str, Any]) -> dict[str, Any]:
    """Return the values of the names that a function takes from its module and its closure."""
    known = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The name has no value yet.
            known[name] = cell.cell_contents
    first = next(iter(_parameters(function)), None)
    if "__class__" in function.__code__.co_freevars and first in built_in:
        known["super"] = functools.partial(super, known["__class__"], built_in[first])
    return known
