"""Settings declared as annotated class attributes, and checked against their annotations.

    class Snake(Configurable):
        size: int = setting(20, low=4, high=64)

A value may arrive as text from a command line. The annotation says how to read it.
"""

import copy
import dataclasses
import functools
import inspect
import json
import math
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from games.errors import InputError, suggest

_KINDS = (int, float, bool, str, NoneType, Literal, tuple, dict)
_TRUTH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


def setting(
    default: Any = dataclasses.MISSING,
    *,
    low: float | None = None,
    above: float | None = None,
    high: float | None = None,
    tune: float | None = None,
    file: bool = False,
    imports: bool = False,
) -> Any:
    """Declare a setting. `low` and `high` are inclusive bounds, and `above` an exclusive one.

    `tune` marks a constant of a hand-made agent that evolution may change: a gene of 1 moves it
    by this much. `file` marks text that names a file to read, unless it has several lines: then
    it is that file's name and content. A link may only give the second form. `imports` marks text
    that names a module to import if it has a colon. A saved file is not trusted with that.
    """
    limits = {"low": low, "above": above, "high": high, "tune": tune}
    limits |= {"file": file or None, "imports": imports or None}
    metadata = {name: limit for name, limit in limits.items() if limit is not None}
    return dataclasses.field(default=default, metadata=metadata)


def context(default: Any = dataclasses.MISSING) -> Any:
    """Declare a constructor argument that the program supplies, and that is no setting."""
    return dataclasses.field(default=default, repr=False, metadata={"context": True})


@dataclass_transform(kw_only_default=True)
class Configurable:
    """A base that makes each subclass a keyword-only dataclass with checked settings."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        """What a base declared stays a setting, or none, with or without a new annotation."""
        hints, inherited = inspect.get_annotations(cls), getattr(cls, "__dataclass_fields__", {})
        settings = cls.setting_fields() if inherited else {}
        for name, value in list(vars(cls).items()):
            if isinstance(value, dataclasses.Field) or name not in (*inherited, "name"):
                continue
            if name not in settings:
                hints.pop(name, None)
            elif "ClassVar" not in str(hints.get(name)):
                field = copy.copy(settings[name])
                field.default = value
                setattr(cls, name, field)
                hints.setdefault(name, field.type)
        cls.__annotations__ = hints
        dataclasses.dataclass(kw_only=True)(cls)

    def __post_init__(self) -> None:
        vars(self).update(self.check(self.settings))

    @classmethod
    def setting_fields(cls) -> dict[str, dataclasses.Field[Any]]:
        """Return the declaration of each setting."""
        fields = dataclasses.fields(cls)
        return {field.name: field for field in fields if "context" not in field.metadata}

    @classmethod
    def check(cls, values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """Return every setting, read from `values` or its default. Errors put `prefix` on keys."""
        fields, hints = cls.setting_fields(), _hints(cast(Any, cls))
        for key in values:
            if key not in fields:
                owner = f" of {cls.name}" if cls.name else ""
                choices = suggest(f"{prefix}{key}", [prefix + name for name in fields])
                raise InputError(f"{prefix}{key} is not a setting{owner}. {choices}")
        checked = {}
        for name, field in fields.items():
            value = values.get(name, field.default)
            if value is dataclasses.MISSING:
                raise InputError(f"{prefix}{name} needs a value.")
            checked[name] = _read(prefix + name, value, hints[name], field.metadata)
        return checked

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each setting."""
        return {name: getattr(self, name) for name in self.setting_fields()}


class Part(Configurable):
    """What a config chooses by name. Unless it gives one, that is its class's, in lower case."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name") or cls.__name__.lower()


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _read(key: str, value: Any, hint: Any, limits: Mapping[str, float]) -> Any:
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if not any((get_origin(kind) or kind) in _KINDS for kind in kinds):
        raise InputError(
            f"{key} is annotated as {getattr(hint, '__name__', hint)}, which no setting can be. "
            "Use int, float, bool, str, Literal or tuple[int, ...], or leave the annotation out."
        )
    for kind in sorted(kinds, key=lambda kind: kind is not NoneType):
        try:
            return _convert(value, kind, limits)
        except (ValueError, OverflowError, InvalidOperation):
            continue
    shown = "null" if value is None else value
    if get_origin(hint) is Literal:
        raise InputError(f"{key}={shown} is not known. {suggest(str(value), get_args(hint))}")
    expected = ", or ".join(_describe(kind, limits) for kind in kinds)
    raise InputError(f"{key}={shown} is not valid. Give {expected}.")


def _convert(value: Any, kind: Any, limits: Mapping[str, float]) -> Any:
    """Return `value` as a `kind`, or raise ValueError."""
    word = str(value).strip().lower()
    if kind is NoneType and word in ("null", "none"):
        return None
    if kind is bool and word in _TRUTH:
        return _TRUTH[word]
    if kind is str and isinstance(value, str | Real) and word:
        return str(value)
    if get_origin(kind) is Literal and word in get_args(kind):
        return word
    if get_origin(kind) is tuple:
        return tuple(_convert(item, get_args(kind)[0], limits) for item in _items(value))
    if get_origin(kind) is dict and isinstance(value, Mapping):
        return {str(key): _untyped(item) for key, item in value.items()}
    if kind in (int, float) and isinstance(value, str | Real) and not isinstance(value, bool):
        exact = Decimal(int(value) if isinstance(value, Integral) else word)
        if not math.isfinite(exact) or (kind is int and exact != int(exact)):
            raise ValueError
        number = kind(exact)
        within = limits.get("low", -math.inf) <= number <= limits.get("high", math.inf)
        if within and number > limits.get("above", -math.inf):
            return number
    raise ValueError


def _untyped(value: Any) -> Any:
    """Read a value that has no annotation: as JSON if it is that, and otherwise as text."""
    if not isinstance(value, str):
        try:
            return json.loads(json.dumps(value, allow_nan=False))
        except TypeError:
            raise ValueError from None
    words = {"true": True, "false": False, "null": None, "none": None}
    try:
        return (
            words[value.lower()]
            if value.lower() in words
            else json.loads(value, parse_constant=str)
        )
    except ValueError:
        return value


def _items(value: Any) -> list[Any]:
    if isinstance(value, list | tuple) or np.ndim(value):
        return list(value)
    text = str(value).strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1].strip()
        return [item.strip().strip("'\"") for item in text.split(",")] if text else []
    return [value]


def _describe(kind: Any, limits: Mapping[str, float]) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if get_origin(kind) is tuple:
        return f"a list in brackets, each item {_describe(get_args(kind)[0], limits)}"
    if get_origin(kind) is dict:
        return "further keys after a dot, each with a number, text or a list"
    if kind not in (int, float):
        return {NoneType: "null", bool: "true or false", str: "some text"}.get(kind, str(kind))
    words = {"low": "at least", "above": "above", "high": "at most"}
    bounds = " and ".join(f"{words[name]} {limits[name]}" for name in words if name in limits)
    noun = "a whole number" if kind is int else "a number"
    return f"{noun} that is {bounds}" if bounds else noun
