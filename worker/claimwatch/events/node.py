"""A place in an event: its value, its JSON pointer, and look-up of keys however they are spelled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from pydantic import JsonValue

from claimwatch.core.errors import EventError
from claimwatch.events.values import parse_json
from claimwatch.settings.input import InputSettings

# No key that we look for is longer, and each pointer below a key holds a copy of it.
MAX_KEY_LENGTH = 64
_LIST_OF_OBJECTS = re.compile(r'\s*\[\s*\{\s*"')
_SEPARATORS = re.compile(r"[\s_.\-]+")


def fold(key: str) -> str:
    """One spelling for `actual_output`, `actualOutput` and `Actual Output`."""
    return _SEPARATORS.sub("", key).lower()


_fold_name = lru_cache(maxsize=1024)(fold)


def pointer_step(key: str | int) -> str:
    """The RFC 6901 step to a key or an index."""
    return "/" + str(key).replace("~", "~0").replace("/", "~1")


@dataclass(frozen=True)
class Node:
    """A node is false when its value is null or absent, so `a or b` picks the first that is there."""

    value: JsonValue
    settings: InputSettings
    pointer: str = ""
    is_derived: bool = False
    """The value was parsed or computed from what lies at `pointer`, so pointers go no deeper."""

    def __bool__(self) -> bool:
        return self.value is not None

    def __iter__(self) -> Iterator["Node"]:
        """The items of a list; any other value counts as a list of one."""
        if isinstance(self.value, list):
            yield from (self.child(index, item) for index, item in enumerate(self.value))
        elif self:
            yield self

    @cached_property
    def _keys(self) -> dict[str, str]:
        keys = reversed(self.value) if isinstance(self.value, dict) else ()
        return {_fold_name(key): key for key in keys if len(key) <= MAX_KEY_LENGTH}

    @cached_property
    def _absent(self) -> "Node":
        return Node(None, self.settings, self.pointer, self.is_derived)

    @property
    def text(self) -> str:
        """The value if it is a string, and otherwise the empty string."""
        return self.value if isinstance(self.value, str) else ""

    @property
    def name(self) -> str | None:
        """The value as an identifier, if it is a number or a string that is not blank."""
        if isinstance(self.value, bool) or not isinstance(self.value, str | int | float):
            return None
        return str(self.value) if str(self.value).strip() else None

    @property
    def is_cut_short(self) -> bool:
        """Whether a string starts as a JSON list of objects, and does not end as one."""
        return bool(_LIST_OF_OBJECTS.match(self.text)) and isinstance(self.parsed().value, str)

    def child(self, key: str | int, value: JsonValue) -> "Node":
        pointer = self.pointer if self.is_derived else self.pointer + pointer_step(key)
        return Node(value, self.settings, pointer, self.is_derived)

    def derived(self, value: JsonValue) -> "Node":
        return replace(self, value=value, is_derived=True)

    def has(self, *names: str) -> bool:
        """Whether any of the keys is present, even as null."""
        return isinstance(self.value, dict) and any(_fold_name(name) in self._keys for name in names)

    def get(self, *names: str) -> "Node":
        """The first of the keys that holds something; failing that, the first that is empty but not null."""
        found = None
        if not isinstance(fields := self.value, dict):
            return self if fields is None else self._absent
        for name in names:
            key = name if name in fields else self._keys.get(_fold_name(name))
            if key is None or (value := fields[key]) is None:
                continue
            if value not in ("", [], {}):
                return self.child(key, value)
            found = found or self.child(key, value)
        return found or self._absent

    def parsed(self) -> "Node":
        """The object or list that a string spells as JSON, and otherwise this node."""
        if self.text.lstrip()[:1] not in ("{", "["):
            return self
        try:
            return self.derived(parse_json(self.text, self.settings))
        except EventError as error:
            if error.reason != "invalid_json":
                raise
            return self
