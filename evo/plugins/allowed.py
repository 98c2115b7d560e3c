"""The code that a user has allowed to run, as a value that is passed to whatever opens a file.

`admit` loads what the user typed or passed. A saved section only ever goes through `find`, which
loads nothing. So opening a file never runs code that it names.
"""

import dataclasses
import functools
import logging
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from evo.plugins.code_hash import code_hash
from evo.plugins.files import is_installed, module_hash
from evo.plugins.fingerprint import (
    IN_PYTHON,
    describe_object,
    fingerprint_of,
    is_edited,
    load_code,
    same_code,
)
from evo.plugins.named import FROM, HASH, WRAP_MODULE, needs_code
from evo.plugins.saved import as_saved
from games.core.errors import InputError
from games.core.settings import Configurable
from games.jit.hashing import is_own

Section = dict[str, Any]


class NamedClass(NamedTuple):
    """A user's class, and the words that stand for it in a config."""

    key: str
    """What it was given as, such as "game"."""
    kind: type
    name: str
    reference: str
    source_hash: str

    def section(self) -> Section:
        """Return the keys by which a section names it."""
        return {"name": self.name, FROM: self.reference, HASH: self.source_hash}


@dataclasses.dataclass(eq=False)
class AllowedCode:
    """The classes that a user has named, and the settings that the user has typed."""

    classes: list[NamedClass] = dataclasses.field(default_factory=list)
    """The latest comes first."""
    typed: set[tuple[str, str]] = dataclasses.field(default_factory=set)
    """Each dotted key with its text. Only these may name a module to import."""
    _warned_of: set[tuple[str, str]] = dataclasses.field(default_factory=set)

    def admit(self, key: str, section: Section) -> Section:
        """Load the code of a section that comes from the user, and return it as it is saved."""
        texts = {name: value for name, value in section.items() if isinstance(value, str)}
        self.typed |= {(f"{key}.{name}", text) for name, text in texts.items()}
        origin = section.get(FROM)
        if origin is None or HASH in section or str(origin).startswith(IN_PYTHON):
            return section
        if isinstance(origin, str):
            reference = origin
            try:
                kind, source_hash = load_code(origin)
            except InputError as error:
                raise InputError(f"{key}={origin}: {error}") from error.__cause__
        else:
            kind = origin
            reference, source_hash = describe_object(origin)
        if not isinstance(kind, type):
            advice = f" {WRAP_MODULE}" if hasattr(kind, "state_dict") else ""
            raise InputError(f"{key}={reference} is not a class.{advice}")
        # A class that `evo.TorchNet` has made has one name, whichever variable holds it.
        name = vars(kind).get("_saved_name", section["name"])
        named = NamedClass(key, kind, name, reference, source_hash)
        self.classes = [named, *(other for other in self.classes if other != named)]
        return section | named.section()

    def include(self, other: "AllowedCode") -> None:
        """Also allow all that `other` does."""
        self.classes = self.classes + [one for one in other.classes if one not in self.classes]
        self.typed |= other.typed

    def needed_by(self, parts: Mapping[str, Configurable]) -> "AllowedCode":
        """Return just the code that it takes to build these parts again. Each has its key."""
        kinds = [type(part) for part in parts.values()]
        imports = {
            (f"{key}.{name}", value)
            for key, part in parts.items()
            for name, value in importing_settings(type(part), part.settings).items()
        }
        typed = {(key, value) for key, value in imports if self._is_typed(key, value)}
        return AllowedCode([one for one in self.classes if one.kind in kinds], typed)

    def find(self, key: str, section: Section) -> type:
        """Return the class of a saved section.

        That is the very one that it was saved with, or else, with a warning, the latest of its
        name. Raise NeedsCodeError if there is none.
        """
        namesakes = self._namesakes(key, section)
        if not namesakes:
            raise needs_code([(key, str(section[FROM]))])
        same_place_first = sorted(namesakes, key=lambda one: one.reference != section[FROM])
        for one in same_place_first:
            if HASH not in section or same_code(section[HASH], one.source_hash):
                return one.kind
        latest = namesakes[0]
        if (section[HASH], latest.source_hash) not in self._warned_of:
            self._warned_of.add((section[HASH], latest.source_hash))
            verb = "is not" if is_edited(section[HASH], latest.source_hash) else "may not be"
            logging.getLogger("evo").warning(
                f"{key}={latest.reference} {verb} the code that this was saved with, "
                "so results may differ."
            )
        return latest.kind

    def require_typed(self, key: str, value: str) -> None:
        """Refuse a setting that imports a module, unless the user gave that very value."""
        if not self._is_typed(key, value):
            raise needs_code([(key, value)])

    def missing_from(self, tree: Mapping[str, Any]) -> list[tuple[str, str]]:
        """Return the key and the reference of each section whose code has not been named."""
        return [
            (key, str(section[FROM]))
            for key, section in tree.items()
            if isinstance(section, dict) and FROM in section and not self._namesakes(key, section)
        ]

    def classes_for(self, key: str) -> list[Any]:
        """Return the classes that were named for a key, the latest last."""
        return [one.kind for one in reversed(self.classes) if one.key == key]

    def base_name(self, key: str, section: Section) -> str | None:
        """Return the name of our part that a section's class is a subclass of, if there is one."""
        namesakes = self._namesakes(key, section)
        if not namesakes:
            return None
        bases = [base for base in namesakes[0].kind.__mro__ if is_own(base)]
        return getattr(bases[0], "name", None) if bases else None

    def describe_class(self, kind: type[Configurable]) -> Section:
        """Return the keys of a section that say which class it is for."""
        for one in self.classes:
            if one.kind is kind:
                return one.section()
        return {"name": kind.name}

    def describe(self, part: Configurable) -> Section:
        """Return the section that builds `part`."""
        section = self.describe_class(type(part)) | as_saved(part.settings)
        hashes = [_hash_of_outside_code(part)]
        for name, field in part.setting_fields().items():
            module = str(section[name]).rpartition(":")[0] if "imports" in field.metadata else ""
            hashes.append(module_hash(module) if module else None)
        if any(hashes):
            section.setdefault(HASH, ".".join(filter(None, hashes)))
        return section

    def _is_typed(self, key: str, value: str) -> bool:
        """Return whether the user gave this value, with or without the version at its end."""
        unversioned = re.sub(r"-v\d+$", "", value)
        return (key, value) in self.typed or (key, unversioned) in self.typed

    def _namesakes(self, key: str, section: Section) -> list[NamedClass]:
        return [one for one in self.classes if one.key == key and one.name == section.get("name")]


def _hash_of_outside_code(part: Configurable) -> str | None:
    """Return the hash of the user's code that a part only refers to, such as an environment's."""
    maker, keywords = getattr(part, "outside_code", None) or (None, None)
    if is_installed(maker):
        return None
    return f"{_first_fingerprint(maker)}-{code_hash(keywords)}"


@functools.cache
def _first_fingerprint(maker: Any) -> str:
    """Return that of code as it was first seen, for a run asks again as it saves."""
    return fingerprint_of(maker)


def importing_settings(kind: type[Configurable], settings: Mapping[str, Any]) -> dict[str, str]:
    """Return the settings that name a module to import, other than by their default."""
    return {
        name: settings[name]
        for name, field in kind.setting_fields().items()
        if field.metadata.get("imports")
        and settings[name] != field.default
        and ":" in str(settings[name])
    }
