"""The addresses of Python's buffers and of device arrays."""

from __future__ import annotations

import ctypes
from ctypes import addressof, c_void_p
from operator import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ByRef: Any = type(ctypes.byref(ctypes.c_int()))
FunctionPointer: Any = ctypes.CFUNCTYPE(None).__base__
POINTER_LIKE: tuple[Any, ...] = (c_void_p, ctypes.c_char_p, ctypes.c_wchar_p, ctypes._Pointer, FunctionPointer)
writable_view = (ctypes.c_char * 0).from_buffer  # refuses what is read-only or not in C order
_PYBUF_ANY_CONTIGUOUS = 0x98
_PY_BUFFER_WORDS = 10


class Address(c_void_p):
    """An address, with the object that owns the memory there and, if known, its size in bytes."""

    __slots__ = ("owner", "size")
    owner: object
    size: int | None


_OwnedNumber: Any = type("Address", (int,), {})


def as_number(given: Address) -> int:
    """An address as an integer, which keeps a temporary array alive until the call has returned."""
    number = _OwnedNumber(given.value or 0)
    number.owner = given.owner
    return number  # type: ignore[no-any-return]


def address(value: int | None, owner: object = None, size: int | None = None) -> Address:
    result = Address(value)
    result.owner, result.size = owner, size
    return result


def checked_address(value: Any) -> int:
    number = index(value)
    if number >> 64:
        raise OverflowError(f"{number} is not an address")
    return number


def pointer_value(pointer: Any) -> int:
    """The address in a ctypes pointer of any kind, or in the result of `byref`."""
    if isinstance(pointer, ByRef):
        return ctypes.cast(pointer, c_void_p).value or 0
    return ctypes.c_uint64.from_address(addressof(pointer)).value


def host_address(value: Any, writable: bool) -> Address:
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(f"expected a buffer or an address, not {type(value).__name__}") from None
    if writable and view.readonly:
        raise TypeError(f"the buffer may be written to, but this {type(value).__name__} is read-only")
    if not view.contiguous:
        raise ValueError("the buffer is not contiguous")
    if view.format == "O":
        raise TypeError("the buffer holds Python objects")
    if not view.readonly and view.c_contiguous:
        return address(addressof(writable_view(view)), view, view.nbytes)
    # ctypes gives no address for these, so ask as C code would. `view` keeps the memory in place.
    export = (c_void_p * _PY_BUFFER_WORDS)()
    ctypes.pythonapi["PyObject_GetBuffer"](ctypes.py_object(view), export, _PYBUF_ANY_CONTIGUOUS)
    start = export[0]
    release = ctypes.pythonapi["PyBuffer_Release"]
    release.restype = None
    release(export)
    return address(start, view, view.nbytes)


def device_address(value: Any, writable: bool = False) -> Address | None:
    """None if the object is no device array."""
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is None:
        return None
    start, read_only = interface["data"]
    if writable and read_only:
        raise TypeError("the device array may be written to, but it is read-only")
    shape, strides = interface["shape"], interface.get("strides")
    size = int(interface["typestr"][2:].partition("[")[0])
    for length, stride in sorted(zip(shape, strides, strict=True), key=lambda axis: axis[1]) if strides else ():
        if length > 1 and stride != size and 0 not in shape:
            raise ValueError("the device array is not contiguous; pass its address if that is meant")
        size *= length
    for length in () if strides else shape:
        size *= length
    return address(start, value, size)


def any_address(value: Any, writable: bool) -> Address:
    """From None, an integer, a ctypes pointer, a device array or a buffer."""
    if value is None or isinstance(value, int):
        return address(checked_address(value or 0))
    if isinstance(value, (*POINTER_LIKE, ByRef)):
        return address(pointer_value(value), value)
    if (on_device := device_address(value, writable)) is not None:
        return on_device
    if hasattr(value, "__index__") and not hasattr(value, "__len__"):  # a NumPy integer
        return address(checked_address(value))
    return host_address(value, writable)


def encode(value: Any) -> bytes:
    """A C string's bytes, from text, bytes or a path."""
    if hasattr(value, "__fspath__"):
        value = value.__fspath__()
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if not isinstance(value, (bytes, bytearray)):
        raise TypeError(f"expected str, bytes or a path, not {type(value).__name__}")
    if 0 in value.rstrip(b"\0"):
        raise ValueError("the string holds a zero byte, where C would cut it off")
    return bytes(value)


def decode(value: bytes | bytearray) -> str:
    return value.partition(b"\0")[0].decode("utf-8", "surrogateescape")
