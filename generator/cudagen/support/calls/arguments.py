"""Checks and converts the inputs of checked functions. `name` is the parameter, for messages."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, sizeof

from ..memory import buffers
from ..memory.buffers import writable_view
from ..types.arrays import array_of, room_for
from ..types.kinds import Kind, Simple, renamed
from ..types.ownership import NATURAL_ALIGNMENT
from ..types.pointers import kernel_arguments
from ..types.records import RecordKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def value(kind: Kind, given: Any, name: str) -> Any:
    try:
        return kind.convert(given)
    except Exception as error:
        raise renamed(error, name) from None


def pointer(kind: Any, given: Any, name: str) -> Any:
    """A pointer that has no role."""
    if isinstance(given, (list, tuple)) and not kind.const:
        raise TypeError(f"{name}: the call may write here, which a list would not show; pass a ctypes array")
    return value(kind, given, name)


def function_pointer(kind: Any, given: Any, name: str) -> Any:
    try:
        return kind.ctype.from_param(given)
    except TypeError as error:
        raise renamed(error, name) from None


def boxed(kind: Kind, given: Any, name: str) -> Any:
    """One value, as an array of one."""
    box = room_for(kind, 1)
    try:
        kind.store(box, addressof(box), given)
    except Exception as error:
        raise renamed(error, name) from None
    return box


def behind(given: Any) -> Any:
    """A record may also come as `byref(record)`."""
    return given._obj if isinstance(given, buffers.ByRef) else given


def in_place(kind: Kind, given: Any, name: str) -> Any:
    """A record or a handle whose own address is passed."""
    if type(given) is kind.ctype and not addressof(given) % kind.align:
        return given
    converted = value(kind, behind(given), name)
    _check_alignment(kind, converted, name)
    return converted


def _check_alignment(kind: Kind, given: Any, name: str) -> None:
    if addressof(given) % kind.align:
        raise ValueError(f"{name}: {kind.name} must lie at a multiple of {kind.align} bytes; pass a copy.copy() of it")


def string(given: Any, name: str) -> bytes:
    if type(given) is str and given.isascii() and "\0" not in given:
        return given.encode()
    try:
        return buffers.encode(given)
    except Exception as error:
        raise renamed(error, name) from None


def writable_string(given: Any, name: str) -> Any:
    """For a `char *` without const, where C must not be given Python's own bytes."""
    return writable_view(bytearray(string(given, name) + b"\0"))


def variadic(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return values


def image(given: Any, name: str) -> Any:
    """Python ends every `bytes` with a zero byte, which PTX needs."""
    if isinstance(given, bytes):
        return given
    if isinstance(given, str):
        return string(given, name)
    converted = _address(given, False, name)
    return converted.owner.tobytes() if isinstance(converted.owner, memoryview) else converted


def data(given: Any, name: str) -> tuple[bytes, int]:
    """A whole buffer and its size. Linkers read PTX up to a zero byte, even one behind the size."""
    if isinstance(given, str):
        given = string(given, name) + b"\0"
    if not isinstance(given, bytes):
        view = _address(given, False, name).owner
        if not isinstance(view, memoryview):
            raise TypeError(f"{name}: expected a buffer, whose size is known, not {type(given).__name__}")
        given = view.tobytes()
    return given, len(given)


def _address(given: Any, writable: bool, name: str) -> buffers.Address:
    try:
        if given is None:
            raise TypeError("expected a buffer or an address, not None")
        return buffers.any_address(given, writable)
    except Exception as error:
        raise renamed(error, name) from None


def memory(given: Any, size: int, writable: bool, name: str) -> Any:
    """At least `size` bytes."""
    sort = type(given)
    if sort is bytearray and len(given) >= size:
        return writable_view(given)
    if sort is bytes and not writable and len(given) >= size:
        return given
    if hasattr(sort, "__len__"):  # an array, not a pointer or a number whose bytes Python also shows
        try:
            view = memoryview(given)
            if view.nbytes >= size and view.format != "O":
                return writable_view(view)
        except (TypeError, ValueError, BufferError):
            pass  # the long way either finds its address or says why not
    return _sized(_address(given, writable, name), size, name)


def _sized(converted: buffers.Address, size: int, name: str) -> buffers.Address:
    if converted.size is not None and converted.size < size:
        raise ValueError(f"{name}: the buffer has {converted.size} bytes, but the call needs {size}")
    return converted


def device(given: Any, size: int, writable: bool, name: str) -> Any:
    converted = _address(given, writable, name)
    if isinstance(converted.owner, memoryview):
        raise TypeError(f"{name}: expected an address or a device array, not a host {type(given).__name__}")
    return _sized(converted, size, name)


def device_number(kind: Kind, given: Any, size: int, writable: bool, name: str) -> Any:
    """The same for an address that C takes as an integer."""
    try:
        on_device = buffers.device_address(given, writable)
    except Exception as error:
        raise renamed(error, name) from None
    return value(kind, given, name) if on_device is None else buffers.as_number(_sized(on_device, size, name))


def divisor(given: int, name: str) -> int:
    if not given:
        raise ValueError(f"{name}: must not be 0")
    return given


def length(given: Any, name: str) -> int:
    if type(given) is list:
        return len(given)
    if isinstance(given, (str, bytes)) or not hasattr(given, "__len__"):
        raise TypeError(f"{name}: expected a sequence of items, not {type(given).__name__}")
    return len(given)


def array(
    kind: Kind, given: Any, count: int, name: str, mutable: bool = False, written: bool = False, sizes: Any = None
) -> Any:
    """`written` if the call may change the items or what they point to. `sizes` are the bytes behind each item."""
    if type(given) is list and 0 < len(given) == count and (packed := _packed(kind, given, mutable)) is not None:
        return packed
    if length(given, name) != max(count, 0):
        raise ValueError(f"{name}: expected {max(count, 0)} items, not {len(given)}")
    if isinstance(given, ctypes.Array) and given._type_ is kind.ctype:
        _check_alignment(kind, given, name)
        return given
    if kind.ctype is ctypes.c_char_p:  # a field would also take None, or a buffer that no zero byte ends
        return (ctypes.c_char_p * len(given))(*[string(item, name) for item in given])
    if sizes is not None:
        _check_sizes(given, sizes, written, name)
    try:
        return array_of(kind, given)
    except Exception as error:
        raise renamed(error, name) from None


def _packed(kind: Kind, given: list[Any], mutable: bool) -> Any:
    """The quick way, for items that all have the usual type. They outlive the call, so nothing is kept."""
    usual = type(given[0])
    for item in given:
        if type(item) is not usual:
            return None
    if kind.code and (usual is int or usual is float or usual is kind.cls):
        try:
            packed = struct.pack(f"<{len(given)}{kind.code}", *given)
            return writable_view(bytearray(packed)) if mutable else packed
        except (struct.error, OverflowError):
            return None
    if usual is not kind.ctype or kind.align > NATURAL_ALIGNMENT:
        return None
    if not mutable:
        return b"".join(given)
    view: Any = writable_view(space := bytearray().join(given))
    view.space = space
    return view


def _check_sizes(given: Any, sizes: Any, written: bool, name: str) -> None:
    for position, (item, size) in enumerate(zip(given, sizes, strict=False)):  # `sizes` has its own turn
        if not isinstance(item, (int, Simple)):
            where = f"{name}: item {position}"
            _sized(_address(item, written, where), getattr(size, "value", size), where)


def copy_back(kind: RecordKind, given: Any, converted: Any) -> None:
    """Shows, in a list of records, what the call wrote to their copies."""
    if converted is None or converted is given:
        return
    if hasattr(converted, "space") and converted.space == b"".join(given):
        return
    for position, record in enumerate(given):
        if isinstance(record, kind.ctype):
            ctypes.memmove(addressof(record), addressof(converted) + position * sizeof(record), sizeof(record))


def kernel(given: Any, name: str) -> Any:
    """The caller keeps `given` alive. A ctypes array of addresses passes as it is."""
    if type(given) is list or type(given) is tuple:
        try:
            return struct.pack(f"{len(given)}P", *map(addressof, given))
        except TypeError:
            pass  # not all are ctypes values
    if isinstance(given, (ctypes.Array, ctypes._Pointer)) and given._type_ is ctypes.c_void_p:
        return given
    length(given, name)
    try:
        pointers, owners = kernel_arguments(given)
    except Exception as error:
        raise renamed(error, name) from None
    pointers.owners = owners
    return pointers
