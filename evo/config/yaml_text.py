"""The one reader of YAML. It runs no code, and refuses a repeated key or a file past its limits."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from games.core.errors import MAX_DIGITS, InputError, shortened
from games.core.free_values import MAX_DEPTH, Typed

MAX_FILE_CHARACTERS = 10_000_000
MAX_REPEATED_CHARACTERS = 50_000
MAX_FILE_DEPTH = MAX_DEPTH + 4  # The deepest value lies under a key such as test.game.options.

_TAG = "tag:yaml.org,2002:"
_TYPED_TAG = "!typed"
_ALLOWED_TAGS = [_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map")]


def parse_yaml(text: str, path: Path, *, as_typed: bool) -> Any:
    """Return the data in the text of the file `path`, or raise InputError.

    With `as_typed`, a value without quotes stays text, as it does on a command line. YAML's own
    rules make 8 of `010`, 90 of `1:30`, and False of `no`.
    """
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(f"{path} has more than {MAX_FILE_CHARACTERS:,} characters.")
    stream = io.StringIO(text)
    stream.name = str(path)  # YAML's errors show it.
    try:
        return yaml.load(stream, _TypedLoader if as_typed else _Loader)
    except yaml.YAMLError as error:
        reason = " ".join(shortened(word) for word in str(error).split())
        raise InputError(f"{path} is not valid YAML: {reason}") from None


class _Extent(NamedTuple):
    """How large a node is, with each alias in it written out."""

    characters: int
    depth: int


class _Loader(yaml.SafeLoader):
    """Measures each node as it is read, before any alias is written out."""

    def __init__(self, stream: io.StringIO) -> None:
        super().__init__(stream)
        self._extents: dict[yaml.Node, _Extent] = {}
        self._depth = 0
        self._repeated = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        too_deep = f"it is nested more than {MAX_FILE_DEPTH} deep"
        if self._depth > MAX_FILE_DEPTH:
            raise self._mistake(event, too_deep)
        if getattr(event, "tag", None) not in (None, *_ALLOWED_TAGS):
            raise self._mistake(event, f"the tag {shortened(event.tag)} is not supported")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node is not None
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(event, node)
        else:
            self._check(node)
            self._extents[node] = self._measure(node)
        if self._depth + self._extents[node].depth > MAX_FILE_DEPTH:
            raise self._mistake(event, too_deep)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except InputError:
            raise
        except (ValueError, LookupError, OverflowError):
            kind = node.tag.removeprefix(_TAG)
            raise self._mistake(node, f"{shortened(node.value)} is no valid {kind}") from None

    def _count_alias(self, alias: yaml.AliasEvent, node: yaml.Node) -> None:
        if node not in self._extents:
            raise self._mistake(alias, "an alias refers to the value that holds it")
        self._repeated += self._extents[node].characters
        if self._repeated > MAX_REPEATED_CHARACTERS:
            raise self._mistake(
                alias, f"its aliases repeat more than {MAX_REPEATED_CHARACTERS:,} characters"
            )

    def _check(self, node: yaml.Node) -> None:
        if node.tag in (f"{_TAG}int", f"{_TAG}float") and len(node.value) > MAX_DIGITS + 1:
            raise self._mistake(node, f"a number has more than {MAX_DIGITS} digits")
        if isinstance(node, yaml.MappingNode):
            first_lines: dict[str, int] = {}
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise self._mistake(key, "a list or a section is used as a key")
                if key.value in first_lines:
                    first = first_lines[key.value]
                    problem = f"{shortened(key.value)} is given twice, first on line {first}"
                    raise self._mistake(key, f"{problem}. Keep one, or join them")
                first_lines[key.value] = key.start_mark.line + 1

    def _measure(self, node: yaml.Node) -> _Extent:
        if isinstance(node, yaml.ScalarNode):
            return _Extent(len(node.value) + 1, depth=0)
        children = node.value
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        extents = [self._extents[child] for child in children]
        return _Extent(
            characters=1 + sum(extent.characters for extent in extents),
            depth=1 + max((extent.depth for extent in extents), default=0),
        )

    def _mistake(self, place: Any, problem: str) -> InputError:
        return InputError(f"{self.name}, line {place.start_mark.line + 1}: {problem}.")


class _TypedLoader(_Loader):
    """Leaves each value without quotes as text, unless it is null."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag: str = super().resolve(kind, value, implicit)
        has_no_quotes = kind is yaml.ScalarNode and implicit[0]
        return _TYPED_TAG if has_no_quotes and tag not in (f"{_TAG}null", f"{_TAG}merge") else tag


_TypedLoader.add_constructor(_TYPED_TAG, lambda _, node: Typed(node.value))
