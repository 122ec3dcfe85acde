"""Storage for the outputs of checked functions, and the Python values that they become."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_void_p

from ..memory.buffers import decode, writable_view
from ..types.arrays import array_kind, zeroed_array
from ..types.kinds import Kind
from ..types.records import RecordKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

empty_array = zeroed_array


def empty_bytes(size: int) -> tuple[bytearray, Any]:
    """Bytes to be written, and the pointer to pass."""
    written = bytearray(size + 1)
    return written, writable_view(written)


def as_text(written: bytearray) -> str:
    return decode(written)


def as_bytes(written: bytearray, size: int) -> bytes:
    return bytes(written[: min(size, len(written) - 1)])


def returned(pointer: bytes | int | None) -> str | int | None:
    return pointer.decode("utf-8", "surrogateescape") if isinstance(pointer, bytes) else pointer


def as_items(kind: Kind, array: Any, count: int) -> list[Any]:
    """Values that share no memory with the array."""
    found: list[Any] = array[:count] if count > 0 else []
    if isinstance(kind, RecordKind):
        return [kind.ctype.from_buffer_copy(record) for record in found]
    if kind.ctype is c_void_p:
        return [address or 0 for address in found]
    if kind.ctype is c_char_p:
        return [None if string is None else decode(string) for string in found]
    return found


def borrowed(kind: Kind, address: int | None, count: int) -> list[Any]:
    if not address or not count:
        return []
    return as_items(kind, array_kind(kind, count).ctype.from_address(address), count)


def borrowed_bytes(address: int | None, size: int) -> bytes:
    return ctypes.string_at(address, size) if address else b""


def without(padding: int, found: list[Any]) -> list[Any]:
    return [item for item in found if int(item) != padding]


def long_record(kind: Kind, size: int) -> Any:
    record = kind.ctype()
    if (declared := ctypes.sizeof(record)) < size:
        ctypes.resize(record, size)
        ctypes.memset(ctypes.addressof(record) + declared, 0, size - declared)
    return record


def leave_room(*counters: Any) -> None:
    """The list may grow before the next call. Doubling also ends the race where a call does not say what it needs."""
    for counter in counters:
        counter[0] = 2 * counter[0] + 8
