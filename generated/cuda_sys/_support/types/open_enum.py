"""Enum classes that keep the values a newer library may return."""

from __future__ import annotations

import enum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .kinds import Integer

_TAKEN = frozenset({"name", "value", "mro", "ctype", *dir(int)})


def member_name(name: str) -> str:
    """An enumerator's name inside its class. `enum` gives leading underscores meanings of its own."""
    if name in _TAKEN or name.startswith("_"):
        return f"{name.lstrip('_') if name.lstrip('_').isidentifier() else 'm' + name}_"
    return name


def member_names(names: list[str]) -> list[str]:
    chosen: dict[str, None] = {}
    declared = set(names)
    for name in names:
        candidate = member_name(name)
        while candidate in chosen or (candidate != name and candidate in declared):
            candidate += "_"
        chosen[candidate] = None
    return list(chosen)


def _describe(self: Any) -> str:
    return f"<{type(self).__name__}{f'.{self._name_}' if self._name_ else ''}: {int(self)}>"


def build_enum(storage: Integer, members: tuple[tuple[str, int], ...], flags: bool, module: str) -> Any:
    width = storage.high - storage.low + 1

    def missing(cls: Any, value: object) -> Any:
        if not isinstance(value, int):
            return None
        if not -width // 2 <= value < width:
            raise OverflowError(f"{value} does not fit in {storage.name}")
        if flags:
            return enum.IntFlag._missing_.__func__(cls, value)  # type: ignore[attr-defined]
        unknown = int.__new__(cls, value)
        unknown._name_, unknown._value_ = None, int(value)
        return cls._value2member_map_.setdefault(value, unknown)

    base: Any = enum.IntFlag if flags else enum.IntEnum
    names = member_names([name for name, _ in members])
    cls = base(storage.name, [(name, value) for name, (_, value) in zip(names, members, strict=True)], module=module)
    cls.ctype = storage.ctype
    cls._missing_ = classmethod(missing)
    # The same on every Python, and also for values without a name.
    cls.__repr__, cls.__str__, cls.__format__ = _describe, int.__repr__, int.__format__
    cls.__reduce_ex__ = lambda self, protocol: (cls, (int(self),))
    return cls
