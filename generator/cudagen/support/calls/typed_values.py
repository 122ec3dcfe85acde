"""`void *` parameters whose type depends on an attribute or an option."""

from __future__ import annotations

import ctypes
from ctypes import addressof, c_void_p, sizeof

from ..memory.buffers import pointer_value
from ..memory.regions import HOST
from ..types.arrays import zeroed_array
from ..types.kinds import Integer, Kind, renamed
from .arguments import array, convert, length, string
from .memory_checks import region
from .results import as_items, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_BOOLEANS = {"bool": "unsigned char", "bool32": "int"}
_SPARE_BYTES = 16  # NVIDIA documents the width of some attributes loosely


def record_size(kinds: Mapping[str, Kind], table: dict[int, str], attribute: int) -> int:
    """0 unless the attribute's type is a record."""
    ctype = kinds[table[attribute]].ctype if attribute in table else c_void_p
    return sizeof(ctype) if issubclass(ctype, (ctypes.Structure, ctypes.Union)) else 0


class Value:
    """Room for one attribute's value."""

    def __init__(
        self, kinds: Mapping[str, Kind], table: dict[int, str], attribute: int, size: int | None = None
    ) -> None:
        if attribute not in table:
            raise ValueError(f"the type of attribute {attribute!r} is not known; use the raw function for it")
        self._spec = spec = table[attribute]
        declared, _, element = spec[1:].partition("]") if spec[0] == "[" else ("1", "", _BOOLEANS.get(spec, spec))
        self._kind = kinds[element]
        item_size = sizeof(self._kind.ctype)
        self.size = item_size * int(declared or 0) if size is None else size
        self._count = int(declared or self.size // item_size)
        self.pointer = zeroed_array(
            self._kind, max(self._count, self.size // item_size) + 1 + _SPARE_BYTES // item_size
        )

    def set(self, value: Any, name: str) -> Value:
        if self._spec.endswith("]char"):
            text = string(value, name)
            if len(text) >= self._count:
                raise ValueError(f"{name}: the text may have at most {self._count - 1} bytes")
            ctypes.memmove(self.pointer, text, len(text))
            self.size = len(text) + 1
        else:
            self.pointer[0] = convert(self._kind, bool(value) if self._spec in _BOOLEANS else value, name)
        return self

    def get(self) -> Any:
        if self._spec.endswith("]char"):
            return as_text(bytearray(self.pointer))
        found = as_items(self._kind, self.pointer, self._count)
        if self._spec in _BOOLEANS:
            return bool(found[0])
        return found if self._spec[0] == "[" else found[0]


class Values:
    def __init__(self, kinds: Mapping[str, Kind], table: dict[int, str], attributes: Any, sizes: Any = None) -> None:
        given = [None] * len(attributes) if sizes is None else [int(size) for size in sizes]
        self._values = [Value(kinds, table, int(key), size) for key, size in zip(attributes, given, strict=True)]
        self.pointer = (c_void_p * len(given))(*(addressof(value.pointer) for value in self._values))

    def get(self) -> list[Any]:
        return [value.get() for value in self._values]


class Options:
    """The two arrays for a dict of options. A table row is (direction, type, the option that counts it)."""

    def __init__(
        self, kinds: Mapping[str, Kind], key: Kind, table: dict[int, tuple[str, str, int]], given: Any, name: str
    ) -> None:
        if not hasattr({} if given is None else given, "items"):
            raise TypeError(f"{name}: expected a dict from option to value, not {type(given).__name__}")
        self._kinds, self._table, self._given = kinds, table, given
        self._owners: list[Any] = []
        self._slots: dict[int, int] = {}
        counts: dict[int, int] = {}
        for option, value in (given or {}).items():
            number = convert(key, option, name)
            if number not in table:
                raise ValueError(f"{name}: the type of option {option!r} is not known; use the raw function for it")
            try:
                self._slots[number] = self._slot(*table[number], value, counts)
            except Exception as error:
                raise renamed(error, f"{name}[{option!r}]") from None
        for option, most in counts.items():
            if self._slots.setdefault(option, most) > most:
                raise ValueError(f"{name}: {key.public(option)!r} is {self._slots[option]}, but there are only {most}")
        self.count = len(self._slots)
        self.keys = (key.ctype * self.count)(*self._slots) if self.count else None
        self.values = (ctypes.c_uint64 * self.count)(*self._slots.values()) if self.count else None

    def _slot(self, direction: str, spec: str, counter: int, value: Any, counts: dict[int, int]) -> int:
        if direction == "out":
            return 0
        if spec == "buffer":
            converted = region(value, "the value", writable=True, place=HOST)
            count = converted.size or 0
        elif spec[0] == "[":
            count = length(value, "the value")
            if counts.get(counter, count) != count:
                raise ValueError(f"expected {counts[counter]} items, not {count}")
            items = array(self._kinds[spec[2:]], value, count, "the value")
            self._owners.append(items)
            converted = region(items, "the value")
        elif isinstance(kind := self._kinds[spec], Integer):
            return kind.convert(value) % (1 << 64)
        else:
            self._owners.append(converted := kind.convert(value))
            return pointer_value(converted)
        counts[counter] = count
        self._owners.append(converted)
        return pointer_value(converted)

    def write_back(self) -> None:
        for position, option in enumerate(self._slots):
            direction, spec, _ = self._table[option]
            if direction != "in" and isinstance(self._given, dict) and option in self._given and self.values:
                self._given[option] = self._kinds[spec].snapshot(addressof(self.values) + 8 * position)
