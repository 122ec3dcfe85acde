"""Handles: pointers to opaque structs."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_void_p

from ..memory.buffers import checked_address
from ..memory.foreign_handles import handle_reader, sort_of
from ..memory.regions import region_at
from .kinds import Kind
from .ownership import keep, subclass
from .pointers import AddressKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Handle(c_void_p):
    """A pointer to an opaque struct: a value that is compared, hashed and passed on."""

    __slots__ = ("_owner", "_hash", "_parameters")
    _owner: object  # another library's object, which a call must not outlive
    _hash: int  # from before a call changed the value
    _parameters: object  # of a kernel: what the driver has last agreed to
    _is_stream_, _sort_ = False, ""
    _readers_: dict[type, Callable[[Any], int | None]]

    def __init__(self, value: Any = None) -> None:
        if type(value) is int and not value >> 64:
            self.value = value
        elif value is not None:
            self.value = self.from_param(value).value

    @classmethod
    def from_param(cls, value: Any) -> Any:
        if isinstance(value, cls):
            return value
        if (read := cls._readers_.get(type(value))) is None:
            read = cls._readers_[type(value)] = handle_reader(type(value), cls._sort_, cls._is_stream_)
        if (number := read(value)) is None:
            raise TypeError(f"expected {cls.__name__}, not {type(value).__name__}")
        handle = cls(checked_address(number))
        handle._owner = value
        return handle

    def __int__(self) -> int:
        return self.value or 0

    def __eq__(self, other: object) -> bool:
        return self.value == other.value if isinstance(other, type(self)) else NotImplemented

    def __hash__(self) -> int:
        return getattr(self, "_hash", None) or hash(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({int(self):#x})"

    def __copy__(self, memo: object = None) -> Handle:
        return type(self)(self.value)

    __deepcopy__ = __copy__


class Stream(Handle):
    __slots__ = ()
    _is_stream_ = True

    def __cuda_stream__(self) -> tuple[int, int]:
        """The protocol through which CuPy and cuda.core take a stream: its version, and the handle."""
        return 0, self.value or 0


class HandleKind(AddressKind):
    def __init__(self, name: str, module: str, stream: bool) -> None:
        super().__init__(name)
        namespace = {"__slots__": (), "__module__": module, "_sort_": sort_of(name), "_readers_": {}}
        self.ctype = subclass(Stream if stream else Handle, name, namespace)
        self.cls = self.ctype
        self.load = self.ctype.from_buffer_copy  # a view would change with its record

    def convert(self, value: Any) -> Any:
        return self.ctype.from_param(value)

    def store(self, view: Any, address: int, value: Any) -> None:
        handle = self.convert(value)
        c_void_p.from_address(address).value = handle.value
        is_ours = value is None or isinstance(value, (int, Handle))
        keep(view, address, None if is_ours else region_at(handle.value, handle))

    def show(self, address: int) -> str:
        return repr(self.ctype(self.snapshot(address)))


class OpaqueKind(Kind):
    def __init__(self, name: str, module: str, handle: str, stream: bool) -> None:
        super().__init__(name)

        def refuse(cls: type) -> None:
            raise TypeError(f"{name} is opaque: only the library makes one. Use the handle type {handle}")

        namespace = {"__slots__": (), "__module__": module, "__new__": refuse}
        self.ctype = subclass(ctypes.Structure, name, namespace)
        self.handle = HandleKind(handle, module, stream)
        # So that POINTER(opaque), which people write for `T *`, is the handle too.
        if sys.version_info >= (3, 14):
            self.ctype.__pointer_type__ = self.handle.ctype
        else:
            ctypes._pointer_type_cache[self.ctype] = self.handle.ctype  # type: ignore[attr-defined]
