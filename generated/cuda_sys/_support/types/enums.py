"""Open enums. The class is built only when a member is needed, because `enum` takes milliseconds."""

from __future__ import annotations

from .kinds import Integer, Simple
from .ownership import subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class _Members(dict[int, "Any"]):
    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build

    def __missing__(self, value: int) -> Any:
        return self.setdefault(value, self._build()(value))


class EnumKind(Integer):
    def __init__(
        self, name: str, storage: Any, members: tuple[tuple[str, int], ...], flags: bool, module: str, lock: Any
    ) -> None:
        super().__init__(name, storage)
        self._declared, self._flags, self._module, self._lock = members, flags, module, lock
        self.members = _Members(lambda: self.public)
        self.load = self.members.__getitem__
        # ctypes unwraps a direct subclass of _SimpleCData, and hands the int to `_check_retval_`.
        self._restype = subclass(Simple, name, {"_type_": storage._type_, "_check_retval_": self.load})

    @property
    def public(self) -> Any:
        with self._lock:
            if self.cls is None:
                from .open_enum import build_enum

                self.cls = build_enum(self, self._declared, self._flags, self._module)
        return self.cls

    @property
    def restype(self) -> Any:
        return self._restype

    def convert(self, value: Any) -> int:
        if type(value) is not self.cls and isinstance(value, int) and hasattr(type(value), "ctype"):
            raise TypeError(f"expected {self.name}, not {value!r}; use int() if that is meant")
        return super().convert(value)

    def snapshot(self, address: int) -> Any:
        return self.members[super().snapshot(address)]
