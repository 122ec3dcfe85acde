"""Numbers that C takes or gives through a pointer. `device` is true if the library expects them on the device."""

from __future__ import annotations

import ctypes
import struct

from ..types.kinds import renamed
from .elements import ELEMENTS, Element
from .operands import take

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .operands import Uses

float32, float64 = struct.Struct("f").pack, struct.Struct("d").pack
_ON_DEVICE = "the library expects it on the device: pass a device array, or a c_void_p for an address"


class _Storage(ctypes.c_double * 8):  # type: ignore[misc]
    """For the numbers that a call gives back."""

    element: Element
    count: int


def _is_number(given: Any) -> bool:
    sort = type(given)
    return (hasattr(sort, "__float__") or isinstance(given, complex)) and not hasattr(sort, "__len__")


def _packed(given: Any, element: Element, count: int, device: Any) -> bytes | None:
    """None if it is memory."""
    if not (_is_number(given) or isinstance(given, (list, tuple))):
        return None
    if device:
        raise TypeError(_ON_DEVICE)
    numbers = given if isinstance(given, (list, tuple)) else [given]
    if len(numbers) != count:
        raise ValueError(f"expected {count} numbers, not {len(numbers)}")
    if type(given) is int and given >> 32 > 0 and "int64" not in element.name:
        raise TypeError(f"{given:#x} could be a number or an address: pass float() or c_void_p() of it")
    return element.pack(numbers)


def scalar(
    given: Any, name: str, uses: Uses, element: str | None, device: Any, count: int = 1, optional: bool = False
) -> tuple[Any, Uses]:
    items = ELEMENTS[element]
    try:
        if items.pack_parts and count == 1 and not device:
            if items.is_complex and type(given) in (complex, float):
                return items.pack_parts(given.real, given.imag), uses
            if type(given) is float:
                return items.pack_parts(given), uses
        if (packed := _packed(given, items, count, device)) is not None:
            return packed, uses
    except Exception as error:
        raise renamed(error, name) from None
    return take(given, name, uses, element, False, count, device=device, optional=optional)


def _storage_for(element: Element, count: int, content: bytes = b"") -> _Storage:
    storage = _Storage()
    storage.element, storage.count = element, count
    if count * element.size > ctypes.sizeof(storage):
        ctypes.resize(storage, count * element.size)
    ctypes.memmove(storage, content, len(content))
    return storage


def updated(given: Any, name: str, uses: Uses, element: str | None, device: Any, count: int = 1) -> tuple[Any, Uses]:
    try:
        if (packed := _packed(given, ELEMENTS[element], count, device)) is not None:
            return _storage_for(ELEMENTS[element], count, packed), uses
    except Exception as error:
        raise renamed(error, name) from None
    return take(given, name, uses, element, True, count, device=device)


def result(given: Any, name: str, uses: Uses, element: str | None, device: Any, count: int = 1) -> tuple[Any, Uses]:
    if given is not None:
        return take(given, name, uses, element, True, count, device=device)
    if device:
        raise TypeError(f"{name}: {_ON_DEVICE}")
    if not ELEMENTS[element].name:
        raise TypeError(f"{name}: its type is not known, so pass an array for it")
    return _storage_for(ELEMENTS[element], count), uses


def returned(passed: Any) -> Any:
    """None if the caller has brought the memory."""
    if type(passed) is not _Storage:
        return None
    numbers = passed.element.unpack(bytes(passed)[: passed.count * passed.element.size])
    return numbers if passed.count > 1 else numbers[0]
