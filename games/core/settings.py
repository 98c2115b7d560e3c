"""Settings declared as annotated class attributes, and checked against their annotations.

    class Snake(Configurable):
        size: int = setting(20, low=4, high=64)

A value may arrive as text from a command line. The annotation says how to read it.
"""

import copy
import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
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

from games.core.errors import InputError, shortened, suggest
from games.core.free_values import read_free_values

_KINDS = (int, float, bool, str, NoneType, Literal, tuple, dict)
_TRUTH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_KIND_WORDS = {NoneType: "null", bool: "true or false", str: "some text"}
_BOUND_WORDS = {"low": "at least", "above": "above", "high": "at most"}


class UnknownSettingError(InputError):
    """A part was given settings that it does not have. `keys` holds their dotted names."""

    def __init__(self, message: str, keys: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.keys = keys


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
    """Declare a setting, as the value of an annotated class attribute.

    The annotation says how a value is read. A value that does not fit it, or the bounds, raises
    InputError when the class is instantiated. For a tuple, the bounds apply to each item.

    Args:
        default: The value to use if none is given. Without a default, one must be given.
        low: The lowest value allowed.
        above: A number that the value must exceed.
        high: The highest value allowed.
        tune: Marks a constant of a hand-made agent that evolution may change. A gene of 1 moves
            the constant by this much.
        file: Whether the value names a file to read. Text of several lines is instead that file's
            name and then its content. A link may only give this second form.
        imports: Whether a value with a colon names a module to import. Such a value is not
            trusted if it comes from a saved file.

    Returns:
        A dataclass field, which holds the default and the other arguments.
    """
    numbers = {"low": low, "above": above, "high": high, "tune": tune}
    metadata = {name: number for name, number in numbers.items() if number is not None}
    if file:
        metadata["file"] = file
    if imports:
        metadata["imports"] = imports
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
        """Make the subclass a dataclass, in which inherited attributes keep their role.

        A plain value for an inherited setting becomes its new default, within the same bounds,
        unless it is annotated as a ClassVar. A plain value for `name`, or for an inherited field
        that is no setting, does not become a setting even if it is annotated.
        """
        hints = inspect.get_annotations(cls)
        inherited = getattr(cls, "__dataclass_fields__", {})
        settings = cls.setting_fields() if inherited else {}
        for name, value in list(vars(cls).items()):
            is_inherited = name in inherited or name == "name"
            if isinstance(value, dataclasses.Field) or not is_inherited:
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
        """Return the value of every setting, read from `values` or else from its default.

        Raise InputError for an unknown key, or a missing or bad value. Its message puts `prefix`
        before each key.
        """
        fields = cls.setting_fields()
        hints = _hints(cast(Any, cls))
        values = cls.respelled(values, prefix)
        checked = {}
        for name, field in fields.items():
            value = values.get(name, field.default)
            if value is dataclasses.MISSING:
                raise InputError(f"{prefix}{name} needs a value.")
            checked[name] = _read(prefix + name, value, hints[name], field)
        return checked

    @classmethod
    def respelled(cls, values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """Return `values` with each key in the letter case that its setting is declared in.

        Raise InputError for an unknown key, or for two spellings of one.
        """
        fields = cls.setting_fields()
        by_lower_case = {name.lower(): name for name in fields}
        respelled = {}
        for key, value in values.items():
            name = key if key in fields else by_lower_case.get(key.lower())
            if name is None:
                owner = f" of {cls.name}" if cls.name else ""
                choices = suggest(f"{prefix}{key}", [prefix + known for known in fields])
                message = f"{prefix}{shortened(key)} is not a setting{owner}. {choices}"
                raise UnknownSettingError(message, [prefix + key])
            if name in respelled:
                raise InputError(f"{prefix}{name} is given in two letter cases. Write it as here.")
            respelled[name] = value
        return respelled

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each setting."""
        return {name: getattr(self, name) for name in self.setting_fields()}


class Part(Configurable):
    """Something that a config chooses by name, such as a game or an agent.

    A subclass that sets no `name` gets its class name in lower case.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name") or cls.__name__.lower()

    @classmethod
    def declares(cls, promise: str) -> bool:
        """Return whether this very class sets an attribute. A subclass could break its promise."""
        return bool(vars(cls).get(promise))


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def expected_value(owner: type[Configurable], name: str) -> str:
    """Return the words with which an error asks for a value of a setting."""
    limits = owner.setting_fields()[name].metadata
    return _describe_all(_kinds_of(_hints(cast(Any, owner))[name]), limits)


def _describe_all(kinds: Sequence[Any], limits: Mapping[str, float]) -> str:
    return ", or ".join(_describe(kind, limits) for kind in kinds)


def takes_function(owner: type[Configurable], name: str) -> bool:
    """Return whether a setting's annotation allows a function, beside its other kinds."""
    return _allows_function(_hints(cast(Any, owner))[name])


def _allows_function(hint: Any) -> bool:
    return any(get_origin(kind) is Callable for kind in _kinds_of(hint))


def _kinds_of(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _read(key: str, value: Any, hint: Any, field: dataclasses.Field[Any]) -> Any:
    """Return `value` as the type that the annotation `hint` asks for, or raise InputError."""
    limits = field.metadata
    if callable(value) and _allows_function(hint):
        return value
    kinds = tuple(kind for kind in _kinds_of(hint) if get_origin(kind) is not Callable)
    if not any((get_origin(kind) or kind) in _KINDS for kind in kinds):
        raise InputError(
            f"{key} is annotated as {getattr(hint, '__name__', hint)}, which no setting can be. "
            "Use int, float, bool, str, Literal or tuple[int, ...], or leave the annotation out."
        )
    if isinstance(value, Mapping) and any(get_origin(kind) is dict for kind in kinds):
        return read_free_values(key, value)
    is_blank = isinstance(value, str) and not value.strip()
    if is_blank and field.default != value and (NoneType in kinds or "file" in limits):
        raise InputError(f"{key} is empty. Give it a value, or leave it out.")
    # None is tried first, or `str | None` would read "null" as text.
    for kind in sorted(kinds, key=lambda kind: kind is not NoneType):
        try:
            return _convert(value, kind, limits)
        except (ValueError, OverflowError, InvalidOperation):
            continue
    shown = "null" if value is None else shortened(value)
    if len(kinds) == 1 and get_origin(kinds[0]) is Literal:
        other = " For one of your own, give FILE.py:FUNCTION." if _allows_function(hint) else ""
        raise InputError(f"{key}={shown} is not known. {suggest(shown, get_args(kinds[0]))}{other}")
    raise InputError(f"{key}={shown} is not valid. Give {_describe_all(kinds, limits)}.")


def _convert(value: Any, kind: Any, limits: Mapping[str, float]) -> Any:
    """Return `value` as a `kind`, or raise ValueError."""
    word = str(value).strip().lower()
    if kind is NoneType and word in ("null", "none"):
        return None
    if kind is bool and word in _TRUTH:
        return _TRUTH[word]
    if kind is str and isinstance(value, str | Real):
        return str(value)
    if get_origin(kind) is Literal and word in get_args(kind):
        return word
    if get_origin(kind) is tuple:
        item_kind = get_args(kind)[0]
        return tuple(_convert(item, item_kind, limits) for item in items_of(value))
    if kind in (int, float) and isinstance(value, str | Real) and not isinstance(value, bool):
        exact = Decimal(int(value) if isinstance(value, Integral) else word)
        if not math.isfinite(exact) or (kind is int and exact != int(exact)):
            raise ValueError
        number = kind(exact)
        within = limits.get("low", -math.inf) <= number <= limits.get("high", math.inf)
        if within and number > limits.get("above", -math.inf):
            return number
    raise ValueError


def items_of(value: Any) -> list[Any]:
    """Return the items of a sequence, or of text in brackets. Any other value is one item."""
    if isinstance(value, list | tuple) or np.ndim(value):
        return list(value)
    text = str(value).strip()
    first_and_last = text[:1] + text[-1:]
    if first_and_last not in ("[]", "()"):
        return [value]
    inside = text[1:-1].strip()
    if not inside:
        return []
    return [item.strip().strip("'\"") for item in split_commas(inside)]


def split_commas(text: str) -> list[str]:
    """Return the parts of `text` between the commas that are outside all brackets and quotes."""
    parts = [""]
    depth = 0
    open_quote = ""
    for character in text:
        follows_word = parts[-1][-1:].isalnum()  # There, a quote is only an apostrophe.
        if open_quote:
            if character == open_quote:
                open_quote = ""
        elif character in "'\"" and not follows_word:
            open_quote = character
        elif character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        elif character == "," and depth == 0:
            parts.append("")
            continue
        parts[-1] += character
    return parts


def _describe(kind: Any, limits: Mapping[str, float]) -> str:
    """Return the words with which an error asks for a value of this kind."""
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if get_origin(kind) is tuple:
        return f"a list in brackets, each item {_describe(get_args(kind)[0], limits)}"
    if get_origin(kind) is dict:
        return "further keys after a dot, each with a number, text or a list"
    if kind not in (int, float):
        return _KIND_WORDS.get(kind, str(kind))
    bounds = [f"{words} {limits[name]}" for name, words in _BOUND_WORDS.items() if name in limits]
    noun = "a whole number" if kind is int else "a number"
    return f"{noun} that is {' and '.join(bounds)}" if bounds else noun
