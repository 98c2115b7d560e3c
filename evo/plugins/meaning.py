"""A hash of what a function or a class does: its instructions, and every value that they use."""

import ast
import dataclasses
import dis
import enum
import functools
import inspect
import re
import types
from collections.abc import Iterator, Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from evo.plugins.files import is_installed, is_users_file, sources_of_import
from evo.plugins.importer import source_of
from games.bytecode import global_paths
from games.hashing import digest

# These depend on how the lines are broken, or on whether the file also holds the imports.
_IDLE_INSTRUCTIONS = ("NOP", "EXTENDED_ARG", "PUSH_NULL", "NOT_TAKEN")
_LOOK_UP_BY_NAME = {"globals", "eval", "exec"}
_MADE_BY_PYTHON = ("__annotate__", "__annotate_func__", "__replace__", "__new__", "__getnewargs__")
_WRAPPED_FUNCTIONS = ("py_func", "pyfunc", "__wrapped__", "func", "fget", "fset", "__func__")
_CALL_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


def meaning_hash(code: Any) -> str:
    """Return the hash of a function, a class, or any value that holds such."""
    return digest(_Reader().describe(code))


class _Reader:
    """Describes values as text. One that comes up again is only referred to by its number."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self._kept_alive: list[Any] = []

    def describe(self, value: Any) -> str:
        """Return text that differs whenever `value` would behave differently."""
        if isinstance(value, Number | str | bytes | np.dtype | None):
            return repr(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return f"{value.dtype} {value.shape} {digest(value.tobytes(), 32)}"
        if isinstance(value, Set):
            return f"set {sorted(_Reader().describe(item) for item in value)}"
        if not isinstance(value, tuple | types.CodeType):
            if id(value) in self._numbers:
                return f"number {self._numbers[id(value)]}"
            self._numbers[id(value)] = len(self._numbers)
            self._kept_alive.append(value)
        return digest(" ".join(self.describe(part) for part in _parts(value)), 32)


def _parts(value: Any) -> list[Any]:
    """Return what a value is made of."""
    match value:
        case Mapping():
            return ["mapping", *value.items()]
        case list() | tuple():
            return [type(value).__name__, getattr(value, "_fields", None), *value]
        case types.CodeType():
            counts = (value.co_argcount, value.co_kwonlyargcount, value.co_flags & _CALL_FLAGS)
            return [counts, *_instructions(value)]
        case types.FunctionType() if _is_users_function(value):
            return _function_parts(value)
        case types.FunctionType():  # A library's wrapper may hold a function of the user's.
            return [value.__qualname__, getattr(value, "__wrapped__", None)]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case types.ModuleType() if _is_users_module(value):
            return _written(value)
        case enum.Enum():
            return [value.name, value.value, type(value)]
        case type() if not is_installed(value):
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            factories = [
                field.default_factory for field in fields if callable(field.default_factory)
            ]
            return [value.__bases__, factories, *_written(value)]
        case type() | types.ModuleType() | types.BuiltinFunctionType():
            return [value.__name__]
    return _object_parts(value)


def _object_parts(value: Any) -> list[Any]:
    if not is_installed(type(value)):
        slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
        return [type(value), getattr(value, "__dict__", None), slots]
    held = [getattr(value, name, None) for name in _WRAPPED_FUNCTIONS]
    if functions := [function for function in held if callable(function)]:
        return [type(value).__name__, *functions]  # A kernel, a property and their like
    if hasattr(type(value), "__array__"):
        array = np.asarray(value)
        return [array.tolist() if array.dtype.hasobject else array]
    return [re.sub(r" at 0x\w+", "", repr(value))]  # A path, a range, a date and their like


def _instructions(code: types.CodeType) -> list[tuple[str, Any]]:
    """Return the instructions, without the names of local variables or anything about lines."""
    kept = [one for one in dis.get_instructions(code) if one.opname not in _IDLE_INSTRUCTIONS]
    offsets = [instruction.offset for instruction in kept]
    instructions = []
    for instruction in kept:
        argument = instruction.argval
        if instruction.opcode in dis.hasjrel:
            argument = int(np.searchsorted(offsets, argument))
        elif "FAST" in instruction.opname:
            argument = instruction.arg
        instructions.append((instruction.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument))
    return instructions


def _function_parts(function: types.FunctionType) -> list[Any]:
    code = function.__code__
    used = [_global_value(path, function) for path in global_paths(code)]
    if _LOOK_UP_BY_NAME.intersection(path[0] for path in global_paths(code)):
        used.append({name: item for name, item in function.__globals__.items() if name[:1] != "_"})
    enclosed = inspect.getclosurevars(function).nonlocals
    defaults = (function.__defaults__, function.__kwdefaults__)
    return [code, used, enclosed, defaults, _late_imports(function)]


def _global_value(path: tuple[str, ...], function: types.FunctionType) -> Any:
    """Return what a global name stands for, or just the part of a user's module that is used."""
    name, *attributes = path
    value = None if name in ("__file__", "__name__") else function.__globals__.get(name)
    for attribute in attributes:
        if _is_users_module(value):
            value = getattr(value, attribute, None)
    return value


def _late_imports(function: types.FunctionType) -> list[str]:
    """Return the syntax of the user's files that a function imports as it runs."""
    file = function.__globals__.get("__file__")
    plugin = source_of(function.__module__ or "")
    folders = {Path(file).parent if file else Path()}
    if plugin:
        folders.add(plugin.folder)
    return [
        ast.dump(ast.parse(text))
        for name in _imported_names(function.__code__)
        for folder in sorted(folders)
        for text in sources_of_import(name, folder)
    ]


def _imported_names(code: types.CodeType) -> Iterator[str]:
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            module = instruction.argval
            yield module
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"
        elif isinstance(instruction.argval, types.CodeType):
            yield from _imported_names(instruction.argval)


def _written(holder: Any) -> list[tuple[str, Any]]:
    """Return the attributes of a class or a module that its author wrote, in order of name."""
    written = []
    for name, value in sorted(vars(holder).items()):
        if name.startswith("__"):
            is_written = inspect.isfunction(value) and not _is_generated(name, value)
        else:
            is_written = not name.startswith("_abc") and not inspect.isdatadescriptor(value)
        if is_written or isinstance(value, property):
            written.append((name, value))
    return written


def _is_generated(name: str, function: types.FunctionType) -> bool:
    """Return whether Python made a special method, as it does for a dataclass."""
    file = inspect.unwrap(function).__code__.co_filename
    is_dataclass_method = name in ("__init__", "__repr__", "__eq__") and file.startswith("<string>")
    return is_dataclass_method or name in _MADE_BY_PYTHON


def _is_users_function(function: types.FunctionType) -> bool:
    """Go by where its code is from. A decorator gives its wrapper the module of what it wraps."""
    origin = types.SimpleNamespace(__module__=function.__globals__.get("__name__"))
    return not is_installed(origin)


def _is_users_module(value: Any) -> bool:
    if not inspect.ismodule(value):
        return False
    file = getattr(value, "__file__", None) or next(iter(getattr(value, "__path__", [])), None)
    return source_of(value.__name__) is not None or (bool(file) and is_users_file(str(file)))
