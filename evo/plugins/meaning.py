"""A hash of what a function or a class does: its instructions, and every value that they use."""

import argparse
import ast
import collections
import contextlib
import dataclasses
import dis
import enum
import functools
import inspect
import logging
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
_MADE_BY_PYTHON = ("__annotate__", "__annotate_func__", "__replace__", "__getnewargs__")
_WRAPPED_FUNCTIONS = ("py_func", "pyfunc", "__wrapped__", "func", "fget", "fset", "__func__")
_CALL_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_NAMESPACES = (types.SimpleNamespace, argparse.Namespace)


def meaning_hash(code: Any) -> str:
    """Return the hash of a function, a class, or any value that holds such."""
    return _Reader().hash_of(code)


class _Reader:
    """Describes a value and all that it holds, breadth first, so that any depth can be read.

    A value that holds others gets a number, by which it is referred to wherever it comes up.
    """

    def __init__(self, is_inside_set: bool = False) -> None:
        self._is_inside_set = is_inside_set
        self._numbered: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._member_hashes: dict[int, str] = {}

    def hash_of(self, value: Any) -> str:
        """Return a hash that differs whenever `value` would behave differently."""
        lines = [self._word(value)]
        for holder in self._numbered:  # The list grows as it is read.
            lines.append(" ".join(self._word(part) for part in _parts(holder)))
        return digest("\n".join(lines))

    def _word(self, value: Any) -> str:
        """Return the text of a simple value, or the number of any other."""
        if text := _simple_text(value):
            return text
        if isinstance(value, Set):
            return f"set {sorted(self._member_word(member) for member in value)}"
        may_be_interned = isinstance(value, tuple | types.CodeType)
        if may_be_interned or id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._numbered)
            self._numbered.append(value)
        return f"number {self._numbers[id(value)]}"

    def _member_word(self, member: Any) -> str:
        """Describe a member of a set on its own, because a set has no order to number them in."""
        if text := _simple_text(member):
            return text
        if self._is_inside_set and not isinstance(member, tuple | frozenset):
            return type(member).__name__  # Objects in sets may lead back to each other.
        if id(member) not in self._member_hashes:
            self._member_hashes[id(member)] = _Reader(is_inside_set=True).hash_of(member)
        return self._member_hashes[id(member)]


def _simple_text(value: Any) -> str | None:
    """Return the text of a value that holds no others, and None for any other value."""
    if type(value) is int:
        return hex(value)  # Python refuses to write a huge number in decimal.
    if isinstance(value, Number | str | bytes | np.dtype | None):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"{value.dtype} {value.shape} {digest(value.tobytes(), 32)}"
    return None


def _parts(value: Any) -> list[Any]:
    """Return what a value is made of."""
    match value:
        case Mapping():
            factory = value.default_factory if isinstance(value, collections.defaultdict) else None
            return ["mapping", _users_class(value), factory, *value.items()]
        case list() | tuple() | collections.deque():
            return [type(value).__name__, _users_class(value), *value]
        case types.CodeType():
            counts = (value.co_argcount, value.co_kwonlyargcount, value.co_flags & _CALL_FLAGS)
            return [counts, *_instructions(value)]
        case types.FunctionType() if _is_users_function(value):
            return _function_parts(value)
        case types.FunctionType():  # A library's wrapper may hold functions of the user's.
            held = [getattr(value, name, None) for name in ("__wrapped__", "registry")]
            return [_package_of(value), value.__qualname__, *held]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case types.BuiltinFunctionType():
            owner = None if inspect.ismodule(value.__self__) else value.__self__
            return [_package_of(value), value.__name__, owner]
        case re.Pattern():  # Its own text is cut short.
            return [value.pattern, value.flags]
        case logging.Logger():  # Its name is that of the module, which varies with the file.
            return ["logger"]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case types.ModuleType() if _is_users_module(value):
            return _written(value)
        case enum.Enum():
            return [value.name, value.value, type(value)]
        case type() if not is_installed(value):
            return [value.__bases__, _field_defaults(value), *_written(value)]
        case type() | types.ModuleType():
            return [value.__name__]
    if _is_record(value):
        return [type(value), getattr(value, "__dict__", None), _slot_values(value)]
    return _library_object_parts(value)


def _library_object_parts(value: Any) -> list[Any]:
    """Return what can be known of an object whose class is not the user's."""
    held = [getattr(value, name, None) for name in _WRAPPED_FUNCTIONS]
    if functions := [function for function in held if callable(function)]:
        return [type(value).__name__, *functions]  # A kernel, a property and their like
    if hasattr(type(value), "__array__"):
        array = np.asarray(value)
        labels = [list(axis) for axis in getattr(value, "axes", ())]  # Those of a pandas table
        return [array.tolist() if array.dtype.hasobject else array, labels]
    text = re.sub(r" at 0x\w+", "", repr(value))  # A path, a range, a date and their like
    # The text may leave out its data. Other attributes than rows of numbers may be mere state.
    attributes = getattr(value, "__dict__", {}).items()
    rows = {name: item for name, item in attributes if name[:1] != "_" and _is_numbers(item)}
    return [text, rows]


def _is_numbers(value: Any) -> bool:
    """Return whether a value is an array, or a tuple or a dict of nothing but numbers."""
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple):
        return all(isinstance(item, Number) for item in value)
    return isinstance(value, np.ndarray)


def _is_record(value: Any) -> bool:
    """Return whether a value is an object whose attributes are the user's own."""
    return isinstance(value, _NAMESPACES) or not is_installed(type(value))


def _users_class(value: Any) -> type | None:
    return None if is_installed(type(value)) else type(value)


def _package_of(function: Any) -> str:
    return str(function.__module__).partition(".")[0]


def _slot_values(value: Any) -> list[Any]:
    return [
        getattr(value, name, None)
        for kind in type(value).__mro__
        for name, slot in vars(kind).items()
        if isinstance(slot, types.MemberDescriptorType) and not name.startswith("__")
    ]


def _field_defaults(kind: type) -> list[Any]:
    """Return those defaults of a dataclass that are no attributes of it."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    factories = [field.default_factory for field in fields if callable(field.default_factory)]
    slots = vars(kind).get("__slots__", ())
    return [*factories, *(field.default for field in fields if field.name in slots)]


def _instructions(code: types.CodeType) -> list[tuple[str, Any]]:
    """Return the instructions, and those that each `try` covers. Local names do not count."""
    kept = [one for one in dis.get_instructions(code) if one.opname not in _IDLE_INSTRUCTIONS]
    offsets = [instruction.offset for instruction in kept]
    instructions = []
    for instruction in kept:
        argument = instruction.argval
        if instruction.opcode in dis.hasjrel:
            argument = int(np.searchsorted(offsets, argument))
        elif instruction.opcode in dis.haslocal or instruction.opcode in dis.hasfree:
            argument = instruction.arg
        elif instruction.opname == "KW_NAMES":  # Python 3.11 does not look these up for us.
            argument = code.co_consts[instruction.arg or 0]
        instructions.append((instruction.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument))
    for block in getattr(dis.Bytecode(code), "exception_entries", ()):
        places = np.searchsorted(offsets, [block.start, block.end, block.target])
        instructions.append(("try", places.tolist()))
    return instructions


def _function_parts(function: types.FunctionType) -> list[Any]:
    code = function.__code__
    used = [_global_value(path, function) for path in global_paths(code)]
    if _LOOK_UP_BY_NAME.intersection(path[0] for path in global_paths(code)):
        used.append({name: item for name, item in function.__globals__.items() if name[:1] != "_"})
    defaults = (function.__defaults__, function.__kwdefaults__)
    return [code, used, _enclosed(function), defaults, _late_imports(function)]


def _enclosed(function: types.FunctionType) -> dict[int, Any]:
    """Return the variables that a function takes from the functions around it, by position."""
    values = {}
    for position, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            values[position] = cell.cell_contents
    return values


def _global_value(path: tuple[str, ...], function: types.FunctionType) -> Any:
    """Return what a global name stands for, or just the used part of a module or a record.

    So `args.bonus` does not depend on `args.seed`.
    """
    name, *attributes = path
    value = None if name in ("__file__", "__name__") else function.__globals__.get(name)
    for attribute in attributes:
        if _is_users_module(value):
            value = getattr(value, attribute, None)
        elif _is_record(value) and _is_stored(value, attribute):
            value = vars(value)[attribute]
        else:
            break
    return value


def _is_stored(value: Any, attribute: str) -> bool:
    """Return whether an object merely holds an attribute, and runs no code to get it."""
    is_held = not isinstance(value, type) and attribute in getattr(value, "__dict__", ())
    return is_held and not inspect.isdatadescriptor(getattr(type(value), attribute, None))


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
            function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
            is_written = inspect.isfunction(function) and not _is_generated(name, function)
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
