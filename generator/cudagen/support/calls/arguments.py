"""Checks and converts the inputs of checked functions. `name` is the parameter, for messages."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, sizeof
from operator import index

from ..memory.buffers import ByRef, encode, writable_view
from ..memory.regions import HOST
from ..types.arrays import array_of, zeroed_array
from ..types.kinds import Kind, renamed
from ..types.ownership import CONSTANTS, NATURAL_ALIGNMENT, targets_of
from ..types.raw_calls import promoted
from ..types.records import RecordKind
from .memory_checks import check_items, region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def convert(kind: Kind, given: Any, name: str) -> Any:
    try:
        return kind.convert(given)
    except Exception as error:
        raise renamed(error, name) from None


def pointer(kind: Any, given: Any, name: str) -> Any:
    """A pointer that has no role."""
    if isinstance(given, (list, tuple)) and not kind.const:
        raise TypeError(f"{name}: the call may write here, which a list would not show; pass a ctypes array")
    return convert(kind, given, name)


def function_pointer(kind: Any, given: Any, name: str) -> Any:
    try:
        return kind.ctype.from_param(given)
    except TypeError as error:
        raise renamed(error, name) from None


def boxed(kind: Kind, given: Any, name: str) -> Any:
    """One value, as an array of one."""
    box = zeroed_array(kind, 1)
    try:
        kind.store(box, addressof(box), given)
    except Exception as error:
        raise renamed(error, name) from None
    return box


def behind(given: Any) -> Any:
    """A record may also come as `byref(record)`."""
    return given._obj if isinstance(given, ByRef) else given


def in_place(kind: Kind, given: Any, name: str) -> Any:
    """A record or a handle whose own address is passed."""
    if type(given) is kind.ctype and not addressof(given) % kind.align:
        return given
    converted = convert(kind, behind(given), name)
    _check_alignment(kind, converted, name)
    return converted


def changed_handle(kind: Kind, given: Any, name: str) -> Any:
    """A handle that the call may set to null. It may be a key in a dict."""
    handle = in_place(kind, given, name)
    if addressof(handle) in CONSTANTS:
        return handle.__copy__()
    handle._hash = hash(handle)
    return handle


def _check_alignment(kind: Kind, given: Any, name: str) -> None:
    if addressof(given) % kind.align:
        raise ValueError(f"{name}: {kind.name} must lie at a multiple of {kind.align} bytes; pass a copy.copy() of it")


def string(given: Any, name: str) -> bytes:
    if type(given) is str and given.isascii() and "\0" not in given:
        return given.encode()
    try:
        return encode(given)
    except Exception as error:
        raise renamed(error, name) from None


def writable_string(given: Any, name: str) -> Any:
    """For a `char *` without const, where C must not be given Python's own bytes."""
    return writable_view(bytearray(string(given, name) + b"\0"))


def variadic(values: tuple[Any, ...]) -> list[Any]:
    converted = []
    for position, given in enumerate(values):
        try:
            converted.append(promoted(given))
        except Exception as error:
            raise renamed(error, f"further argument {position + 1}") from None
    return converted


def image(given: Any, name: str) -> Any:
    """Python ends every `bytes` with a zero byte, which PTX needs."""
    if isinstance(given, bytes):
        return given
    if isinstance(given, str):
        return string(given, name)
    found = region(given, name, place=HOST)
    return ctypes.string_at(found, found.size or 0) if found.place else found


def data(given: Any, name: str) -> tuple[bytes, int]:
    """A whole buffer and its size. Linkers read PTX up to a zero byte, even one behind the size."""
    if isinstance(given, str):
        given = string(given, name) + b"\0"
    if not isinstance(given, bytes):
        if not (found := region(given, name, place=HOST)).place:
            raise TypeError(f"{name}: expected a buffer, whose size is known, not {type(given).__name__}")
        given = ctypes.string_at(found, found.size or 0)
    return given, len(given)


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
        if sizes is not None:
            check_items(targets_of(given), addressof(given), sizes, name, writable=written)
        return given
    if kind.ctype is ctypes.c_char_p:  # a field would also take None, or a buffer that no zero byte ends
        return (ctypes.c_char_p * len(given))(*[string(item, name) for item in given])
    if sizes is not None:
        given = _sized(given, sizes, written, name)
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
    view: Any = writable_view(storage := bytearray().join(given))
    if kind.is_record:
        view.storage = storage  # for `copy_back`
    return view


def _sized(given: Any, sizes: Any, written: bool, name: str) -> list[Any]:
    counts = [getattr(size, "value", size) for size in sizes]  # `sizes` has its own turn to be checked
    return [
        item
        if type(item) is int
        else region(item, f"{name}: item {position}", sum(counts[position : position + 1]), writable=written)
        for position, item in enumerate(given)
    ]


def copy_back(kind: RecordKind, given: Any, converted: Any) -> None:
    """Shows, in a list of records, what the call wrote to their copies."""
    if converted is None or converted is given:
        return
    if hasattr(converted, "storage") and converted.storage == b"".join(given):
        return
    for position, record in enumerate(given):
        if isinstance(record, kind.ctype):
            ctypes.memmove(addressof(record), addressof(converted) + position * sizeof(record), sizeof(record))


def limit(given: Any, name: str) -> int:
    try:
        if (number := index(given)) < 1:
            raise ValueError(f"expected 1 or more, not {number}")
    except Exception as error:
        raise renamed(error, name) from None
    return number


def require_tail(record: Any, start: int, length_field: str, name: str) -> None:
    """A copy of such a record has only the declared bytes."""
    if (needed := start + getattr(record, length_field)) > (size := ctypes.sizeof(record)):
        raise ValueError(
            f"{name}: {length_field} calls for {needed} bytes, but it has {size}. Pass it as it was returned"
        )
