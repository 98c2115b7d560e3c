"""A hash of users' code: its syntax trees, those of the code it calls, and the constants it reads.

Comments, layout and unused code do not count.
"""

import ast
import contextlib
import copyreg
import dataclasses
import functools
import inspect
import types
from collections.abc import Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from evo.plugins.files import is_installed, is_users_file, sources_of_import
from evo.plugins.importer import source_of
from evo.plugins.syntax import imported_names, syntax_tree
from games.jit.bytecode import global_paths
from games.jit.hashing import digest

_WRAPPED = ("py_func", "pyfunc", "__wrapped__", "func", "fget", "__func__")
_GENERATED = ("__annotate__", "__annotate_func__", "__replace__", "__getnewargs__")


def code_hash(code: Any) -> str:
    """Return the hash of a function, a class, or any value that holds such."""
    return _Reader().hash_of(code)


class _Reader:
    """Describes a value and all that it holds, breadth first, so that any depth can be read."""

    def __init__(self, is_inside_set: bool = False) -> None:
        self._is_inside_set = is_inside_set
        self._holders: list[Any] = []
        self._numbers: dict[int, int] = {}

    def hash_of(self, value: Any) -> str:
        lines = [self._word(value)]
        for holder in self._holders:  # The list grows as it is read.
            lines.append(" ".join(map(self._word, _parts(holder))))
        return digest("\n".join(lines))

    def _word(self, value: Any) -> str:
        """Return the text of a simple value. Any other gets a number, and is read later."""
        if type(value) is int:
            return hex(value)  # Python refuses to write a huge number in decimal.
        if not hasattr(value, "__class__"):  # SWIG's globals, as in Box2D, break `isinstance`.
            return type(value).__name__
        if isinstance(value, Number | str | bytes | np.dtype | None):
            return repr(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return f"{value.dtype} {value.shape} {digest(value.tobytes(), 32)}"
        if isinstance(value, Set):
            return f"set {sorted(map(self._member_word, value))}"
        if isinstance(value, tuple) or id(value) not in self._numbers:  # Tuples may be interned.
            self._numbers[id(value)] = len(self._holders)
            self._holders.append(value)
        return f"number {self._numbers[id(value)]}"

    def _member_word(self, member: Any) -> str:
        """Describe a member of a set on its own, because a set has no order to number them in."""
        if self._is_inside_set and _equals_only_itself(member):
            return type(member).__name__  # Objects in sets may lead back to each other.
        return _Reader(is_inside_set=True).hash_of(member)


def _parts(value: Any) -> list[Any]:
    """Return what a value is made of."""
    match value:
        case ast.AST():
            fields = [one for one in ast.iter_fields(value) if one[1] not in (None, [])]
            return [type(value).__name__, *fields]
        case Mapping():
            return [type(value), getattr(value, "default_factory", None), *value.items()]
        case list() | tuple():
            return [type(value), *(item for item in value if not _is_docstring(item))]
        case types.CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case types.FunctionType() if _is_users_function(value):
            return _function_parts(value)
        case types.MethodType() | types.BuiltinFunctionType():
            return [getattr(value, "__func__", value.__name__), value.__self__]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case type() if not is_installed(value):
            return [value.__bases__, _field_defaults(value), *_written(value)]
        case types.ModuleType() if _is_users_module(value):
            return _written(value)
        case type() | types.ModuleType():
            return [value.__name__]
        case _ if _has_own_attributes(value):
            return [type(value), vars(value)]
    return _library_parts(value)


def _function_parts(function: types.FunctionType) -> list[Any]:
    code, module = function.__code__, function.__globals__
    tree = syntax_tree(code, function.__module__ or "")
    used = [_global_value(module, *path) for path in global_paths(code)]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            used.append(cell.cell_contents)
    if {"globals", "eval", "exec"} & set(code.co_names):
        used.append({name: value for name, value in module.items() if name[:1] != "_"})
    settings = (function.__defaults__, function.__kwdefaults__, vars(function))
    return [tree or code, used, settings, _late_imports(function, tree) if tree else None]


def _global_value(module: dict[str, Any], name: str, *attributes: str) -> Any:
    """Return what a global name stands for, or just the used part of a module or a record.

    So `args.bonus` does not depend on `args.seed`.
    """
    value = None if name in ("__file__", "__name__") else module.get(name)
    for attribute in attributes:
        if not (
            (_is_users_module(value) or _has_own_attributes(value)) and attribute in vars(value)
        ):
            break
        value = vars(value)[attribute]
    return value


def _has_own_attributes(value: Any) -> bool:
    """Return whether a value is an object whose attributes the user has chosen."""
    if not hasattr(value, "__dict__"):  # An object of a C extension may have none.
        return False
    is_plain = type(value).__name__ in ("Namespace", "SimpleNamespace")
    is_users = not is_installed(type(value)) and not hasattr(value, "__slots__")
    is_other_kind = isinstance(value, type | Mapping | list | tuple)
    return (is_plain or is_users) and not is_other_kind


def _library_parts(value: Any) -> list[Any]:
    """Return what a wrapper wraps, or what a piece of data holds. Of other objects, the arrays."""
    if wrapped := [one for name in _WRAPPED if callable(one := getattr(value, name, None))]:
        return [type(value).__name__, *wrapped]  # A kernel, a property and their like
    if callable(value) and hasattr(value, "__name__"):
        return [value.__name__]
    if hasattr(value, "to_numpy"):  # A pandas table
        return [value.to_numpy(), [list(axis) for axis in getattr(value, "axes", ())]]
    is_data = not _equals_only_itself(value) or not is_installed(type(value))
    if is_data:
        with contextlib.suppress(TypeError, RuntimeError):  # pybind11 raises the latter.
            reduce: Any = copyreg.dispatch_table.get(type(value))
            _, *contents = reduce(value) if reduce else value.__reduce_ex__(4)
            return [
                type(value),
                *(list(one) if hasattr(one, "__next__") else one for one in contents),
            ]
    attributes = getattr(value, "__dict__", {}).items()  # A file or a generator has only state.
    return [type(value), *(one for one in attributes if _is_public_numbers(*one))]


def _equals_only_itself(value: Any) -> bool:
    return inspect.getattr_static(type(value), "__eq__") is object.__eq__


def _is_public_numbers(name: str, value: Any) -> bool:
    items = tuple(value.values()) if isinstance(value, dict) else value
    are_numbers = isinstance(items, tuple) and all(isinstance(one, Number) for one in items)
    return name[:1] != "_" and (are_numbers or isinstance(value, np.ndarray))


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _field_defaults(kind: type) -> list[Any]:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return [(field.default, field.default_factory) for field in fields]


def _written(holder: Any) -> list[tuple[str, Any]]:
    """Return the attributes of a class or a module that its author wrote, in order of name."""
    written = []
    for name, value in sorted(vars(holder).items()):
        if name.startswith("__"):
            function = inspect.unwrap(getattr(value, "__func__", value))
            is_written = inspect.isfunction(function) and name not in _GENERATED
            is_written = is_written and not _is_from_dataclass(function)
        else:
            is_written = not name.startswith("_abc") and not inspect.isdatadescriptor(value)
        if is_written or isinstance(value, property):
            written.append((name, value))
    return written


def _is_from_dataclass(function: types.FunctionType) -> bool:
    return "__create_fn__" in function.__code__.co_qualname


def _late_imports(function: types.FunctionType, tree: ast.AST) -> list[ast.Module]:
    """Return the syntax trees of the user's files that a function imports as it runs."""
    plugin = source_of(function.__module__ or "")
    folder = plugin.folder if plugin else Path(function.__globals__.get("__file__", "cell")).parent
    texts = (text for name in imported_names(tree) for text in sources_of_import(name, folder))
    return [ast.parse(text) for text in texts]


def _is_users_function(function: types.FunctionType) -> bool:
    """Go by where its code is from. A decorator gives its wrapper the module of what it wraps."""
    return not is_installed(types.SimpleNamespace(__module__=function.__globals__.get("__name__")))


def _is_users_module(value: Any) -> bool:
    if not inspect.ismodule(value):
        return False
    file = getattr(value, "__file__", None) or next(iter(getattr(value, "__path__", [])), None)
    return source_of(value.__name__) is not None or (bool(file) and is_users_file(str(file)))
