"""Enums that keep the values a newer library may return. A class is built only when a member is needed."""

from __future__ import annotations

import enum
import sys

from .kinds import Integer, Simple
from .ownership import subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_TAKEN = frozenset({"name", "value", "mro", "ctype", *dir(int)})


def member_name(name: str) -> str:
    """An enumerator's name inside its class. `enum` gives leading underscores meanings of its own."""
    if name in _TAKEN or name.startswith("_"):
        return f"{name.lstrip('_') if name.lstrip('_').isidentifier() else 'm' + name}_"
    return name


def member_names(names: list[str]) -> list[str]:
    declared = set(names)
    if len(declared) == len(names) and declared.isdisjoint(_TAKEN) and " _" not in f" {' '.join(names)}":
        return names
    chosen: dict[str, None] = {}
    for name in names:
        candidate = member_name(name)
        while candidate in chosen or (candidate != name and candidate in declared):
            candidate += "_"
        chosen[candidate] = None
    return list(chosen)


class _Members(dict[int, "Any"]):
    def __init__(self, kind: EnumKind) -> None:
        self._kind = kind

    def __missing__(self, value: int) -> Any:
        return self.setdefault(value, self._kind.public(value))


class EnumKind(Integer):
    """`rows` has a line `NAME = value` for each enumerator."""

    def __init__(self, name: str, storage: Any, rows: str, flags: bool, module: str, lock: Any) -> None:
        super().__init__(name, storage)
        self._rows, self._flags, self._module, self._lock = rows, flags, module, lock
        self.members = _Members(self)
        self.load = self.members.__getitem__
        self._restype: Any = None

    @property
    def public(self) -> Any:
        with self._lock:
            if self.cls is None:
                self.cls = self._build()
        return self.cls

    @property
    def restype(self) -> Any:
        # ctypes unwraps a direct subclass of _SimpleCData, and hands the int to `_check_retval_`.
        namespace = {"_type_": self.ctype._type_, "_check_retval_": self.load}
        self._restype = self._restype or subclass(Simple, self.name, namespace)
        return self._restype

    def holds(self, value: int) -> bool:
        """Whether it fits the storage, read as signed or as unsigned."""
        return -(self.high - self.low + 1) // 2 <= value <= self.high - self.low

    def is_one_bit(self, value: int) -> bool:
        return (int(value) & self.high - self.low).bit_count() == 1

    def convert(self, value: Any) -> int:
        if type(value) is not self.cls and isinstance(value, int) and hasattr(type(value), "ctype"):
            raise TypeError(f"expected {self.name}, not {value!r}; use int() if that is meant")
        return super().convert(value)

    def snapshot(self, address: int) -> Any:
        return self.members[super().snapshot(address)]

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.public, "_storage_")

    def _build(self) -> Any:
        words = self._rows.split()
        members = list(zip(member_names(words[::3]), map(int, words[2::3]), strict=True))
        make: Any = enum.IntFlag if self._flags else enum.IntEnum
        cls = make(self.name, [], module=self._module)
        _add_members(cls, members)
        if self._flags and sys.version_info >= (3, 11):  # from then on, a class of flags lists only the single ones
            cls._member_names_[:] = [name for name in cls._member_names_ if self.is_one_bit(cls[name])]
        for name, attribute in (_COMMON | (_FLAG_METHODS if self._flags else {})).items():
            type.__setattr__(cls, name, attribute)
        cls.ctype, cls._storage_ = self.ctype, self
        return cls


def _add_members(cls: Any, members: list[tuple[str, int]]) -> None:
    """`enum` takes several times as long, which is much of a first use, and it may alter a negative flag."""
    by_value, by_name, names = cls._value2member_map_, cls._member_map_, cls._member_names_
    for name, value in members:
        if value not in by_value:
            member = by_value[value] = int.__new__(cls, value)
            member._value_, member._name_, member.__objclass__, member._sort_order_ = value, name, cls, len(names)
            names.append(name)
        by_name[name] = by_value[value]
    for name, member in by_name.items():  # apart, since each change of the class makes Python forget its lookups
        type.__setattr__(cls, name, member)
    getattr(cls, "_hashable_values_", []).extend(by_value)  # from Python 3.13 on, `in` looks there


def _unnamed(cls: Any, value: object) -> Any:
    if not isinstance(value, int):
        return None
    if not cls._storage_.holds(value):
        raise OverflowError(f"{value} does not fit in {cls.__name__}")
    member = int.__new__(cls, value)
    member._name_, member._value_ = None, int(value)
    if issubclass(cls, enum.IntFlag) and value >= 0 and (flags := list(member)):
        rest = int(value) - sum(flags)
        member._name_ = "|".join([flag._name_ for flag in flags] + ([str(rest)] if rest else []))
    return cls._value2member_map_.setdefault(int(value), member)


def _describe(self: Any) -> str:
    return f"<{type(self).__name__}{f'.{self._name_}' if self._name_ else ''}: {int(self)}>"


def _single_flags(self: Any) -> Iterator[Any]:
    members = dict.fromkeys(type(self).__members__.values())
    return (member for member in members if self._storage_.is_one_bit(member) and int(member) & int(self))


def _as_flags(cls: Any, result: Any) -> Any:
    return cls(result) if result is not NotImplemented and cls._storage_.holds(result) else result


def _as_in_c(operation: Callable[..., Any]) -> Callable[..., Any]:
    """`enum` would drop the bits that have no name from `~FLAG`, and alter negative values."""

    def method(self: Any, other: Any) -> Any:
        return _as_flags(type(self), operation(self, other))

    return method


# The same on every Python, and also for values without a name.
_COMMON = {
    "_missing_": classmethod(_unnamed),
    "__repr__": _describe,
    "__str__": int.__repr__,
    "__format__": int.__format__,
    "__reduce_ex__": lambda self, protocol: (type(self), (int(self),)),
}
_OPERATORS = ("__and__", "__or__", "__xor__", "__rand__", "__ror__", "__rxor__")
_FLAG_METHODS = {name: _as_in_c(getattr(int, name)) for name in _OPERATORS} | {
    "__invert__": lambda self: _as_flags(type(self), ~int(self)),
    "__iter__": _single_flags,
}
