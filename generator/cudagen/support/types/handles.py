"""Handles: pointers to opaque structs."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_void_p

from ..memory.buffers import checked_address
from .kinds import Kind
from .ownership import keep, subclass
from .pointers import AddressKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Handle(c_void_p):
    """A pointer to an opaque struct: a value that is compared, hashed and passed on."""

    __slots__ = ("_owner",)  # another library's stream object, which a call must not outlive
    _owner: object
    _is_stream_ = False

    def __init__(self, value: Any = None) -> None:
        if type(value) is int and not value >> 64:
            self.value = value
        elif value is not None:
            self.value = self.from_param(value.value if type(value) is c_void_p else value).value

    @classmethod
    def from_param(cls, value: Any) -> Any:
        if isinstance(value, cls):
            return value
        if value is None:
            return cls()
        number = _foreign_stream(value) if cls._is_stream_ and not isinstance(value, int) else value
        if not hasattr(number, "__index__") or hasattr(number, "__len__"):
            raise TypeError(f"expected {cls.__name__}, not {type(value).__name__}")
        handle = cls(checked_address(number))
        handle._owner = value
        return handle

    def __int__(self) -> int:
        return self.value or 0

    def __eq__(self, other: object) -> bool:
        return self.value == other.value if isinstance(other, type(self)) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({int(self):#x})"

    def __copy__(self, memo: object = None) -> Handle:
        return type(self)(self.value)

    __deepcopy__ = __copy__


def _foreign_stream(value: Any) -> Any:
    """The handle inside another library's stream object."""
    if (protocol := getattr(value, "__cuda_stream__", None)) is not None:
        pair: Any = protocol() if callable(protocol) else protocol
        return pair[1]
    if hasattr(value, "launch_host_func"):  # CuPy before 14; its events and memory have a `ptr` too
        return value.ptr
    return getattr(value, "cuda_stream", value)


class HandleKind(AddressKind):
    def __init__(self, name: str, module: str, stream: bool) -> None:
        super().__init__(name)
        self.ctype = subclass(Handle, name, {"__slots__": (), "__module__": module, "_is_stream_": stream})
        self.cls = self.ctype
        self.load = self.ctype.from_buffer_copy  # a view would change with its record

    def convert(self, value: Any) -> Any:
        return self.ctype.from_param(value)

    def store(self, view: Any, address: int, value: Any) -> None:
        c_void_p.from_address(address).value = self.convert(value).value
        keep(view, address, None if isinstance(value, (int, Handle)) else value)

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
