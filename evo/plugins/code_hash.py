"""A hash of users' code: its syntax trees, those of the code it calls, and the constants it reads.

Comments, layout and unused code do not count. Neither does a variable that the code itself
changes, such as a count of its calls or a log.
"""

import ast
import contextlib
import copyreg
import dataclasses
import functools
import inspect
import types
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from evo.plugins.files import is_installed, is_users_file, sources_of_import
from evo.plugins.importer import source_of
from evo.plugins.syntax import ANY_KEY, changed_paths, imported_names, syntax_tree
from games.bytecode import global_paths
from games.hashing import digest

_WRAPPED = ("py_func", "pyfunc", "__wrapped__", "func", "fget", "__func__")
_GENERATED = ("__annotate__", "__annotate_func__", "__replace__", "__getnewargs__")
_ANY_OBJECT = object()  # Stands for `self`, whichever object that is.


def code_hash(code: Any) -> str:
    """Return the hash of a function, a class, or any value that holds such."""
    changed: dict[tuple[int, Any], Any] = {}
    _Reader(changed).hash_of(code)  # The first reading finds out what the code changes.
    return _Reader(changed).hash_of(code)


class _Reader:
    """Describes a value and all that it holds, breadth first, so that any depth can be read.

    `changed` holds each namespace or container that the code changes, by its id and the key in it.
    """

    def __init__(self, changed: dict[tuple[int, Any], Any], is_inside_set: bool = False) -> None:
        self._changed = changed
        self._is_inside_set = is_inside_set
        self._holders: list[Any] = []
        self._numbers: dict[int, int] = {}

    def hash_of(self, value: Any) -> str:
        lines = [self._word(value)]
        for holder in self._holders:  # The list grows as it is read.
            lines.append(" ".join(map(self._word, self._parts(holder))))
        return digest("\n".join(lines))

    def _word(self, value: Any) -> str:
        """Return the text of a simple value. Any other gets a number, and is read later."""
        if (id(value), ANY_KEY) in self._changed:
            return "variable"
        if type(value) is int:
            return hex(value)  # Python refuses to write a huge number in decimal.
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
        return _Reader(self._changed, is_inside_set=True).hash_of(member)

    def _parts(self, value: Any) -> list[Any]:
        """Return what a value is made of."""
        match value:
            case ast.AST():
                fields = [one for one in ast.iter_fields(value) if one[1] not in (None, [])]
                return [type(value).__name__, *fields]
            case Mapping():
                factory = getattr(value, "default_factory", None)
                return [type(value), factory, *self._constants(value, value.items())]
            case list() | tuple():
                return [type(value), *(item for item in value if not _is_docstring(item))]
            case types.CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case types.FunctionType() if _is_users_function(value):
                return self._function_parts(value)
            case types.MethodType() | types.BuiltinFunctionType():
                return [getattr(value, "__func__", value.__name__), value.__self__]
            case functools.partial():
                return [value.func, value.args, value.keywords]
            case type() if not is_installed(value):
                members = self._constants(value, _written(value))
                return [value.__bases__, _field_defaults(value), *members]
            case types.ModuleType() if _is_users_module(value):
                return self._constants(vars(value), _written(value))
            case type() | types.ModuleType():
                return [value.__name__]
            case _ if _has_own_attributes(value):
                return [type(value), *self._constants(vars(value), vars(value).items(), True)]
        return _library_parts(value)

    def _constants(
        self, holder: Any, items: Iterable[tuple[Any, Any]], may_be_self: bool = False
    ) -> list[Any]:
        """Return those of a holder's keys and values that the code does not change."""
        ids = (id(holder), id(_ANY_OBJECT)) if may_be_self else (id(holder),)
        return [item for item in items if all((one, item[0]) not in self._changed for one in ids)]

    def _function_parts(self, function: types.FunctionType) -> list[Any]:
        code, module = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        tree = syntax_tree(code, function.__module__ or "")
        for name, *keys in changed_paths(tree) if tree else ():
            if name in cells:
                self._note_change(cells[name], ["cell_contents", *keys])
            elif name == "self" and keys and not code.co_name.endswith("init__"):
                self._note_change(_ANY_OBJECT, keys[:1])
            elif name not in code.co_varnames + code.co_cellvars:
                self._note_change(module, [name, *keys])
        used = [self._read(module, path) for path in global_paths(code)]
        used += [self._read(cell, ["cell_contents"]) for cell in cells.values()]
        if {"globals", "eval", "exec"} & set(code.co_names):
            used.append({name: value for name, value in module.items() if name[:1] != "_"})
        used += self._constants(function, vars(function).items())
        defaults = (function.__defaults__, function.__kwdefaults__)
        return [tree or code, used, defaults, _late_imports(function, tree) if tree else None]

    def _note_change(self, holder: Any, path: list[Any]) -> None:
        while len(path) > 1 and path[0] is not ANY_KEY:
            holder = _item(holder, path.pop(0))
        if not (inspect.ismodule(holder) and path[0] is ANY_KEY):  # `np.add(…)` changes nothing.
            self._changed[id(_namespace(holder)), path[0]] = holder

    def _read(self, holder: Any, path: Iterable[str]) -> Any:
        """Return the value of a variable, or just the used part of it if that has attributes.

        So `args.bonus` does not depend on `args.seed`.
        """
        for step, key in enumerate(path):
            is_open = _is_users_module(holder) or _has_own_attributes(holder)
            if step and not (is_open and key in vars(holder)):
                break
            if (id(_namespace(holder)), key) in self._changed or key in ("__file__", "__name__"):
                return None
            holder = _item(holder, key)
        return holder


def _item(holder: Any, key: str) -> Any:
    with contextlib.suppress(ValueError):  # A cell that has no value yet raises that.
        return holder.get(key) if isinstance(holder, Mapping) else getattr(holder, key, None)


def _namespace(holder: Any) -> Any:
    has_dict = inspect.ismodule(holder) or _has_own_attributes(holder)
    return vars(holder) if has_dict else holder


def _has_own_attributes(value: Any) -> bool:
    """Return whether a value is an object whose attributes the user has chosen."""
    is_plain = type(value).__name__ in ("Namespace", "SimpleNamespace")
    is_users = not is_installed(type(value)) and not hasattr(value, "__slots__")
    return (is_plain or is_users) and not isinstance(value, type | Mapping | list | tuple)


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
        with contextlib.suppress(TypeError):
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
