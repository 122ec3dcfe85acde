"""What a pointer takes, in a field, an array or a call."""

from __future__ import annotations

import ctypes
from ctypes import c_char, c_char_p, c_uint64, c_void_p, sizeof

from ..memory.buffers import POINTER_LIKE, ByRef, encode, pointee_of, pointer_value
from ..memory.readers import lineage, locate
from ..memory.regions import DEVICE, HOST, Region, region_at
from ..memory.scalars import elements_for, require_element
from .arrays import array_of
from .kinds import Integer, Kind, Simple, renamed
from .ownership import CONSTANTS, CData, keep, note_plain_address, target_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AddressKind(Kind):
    """Whatever is stored as an address."""

    align = sizeof(c_void_p)
    has_pointers = True

    def store(self, view: Any, address: int, value: Any) -> None:
        converted = None if value is None else self.convert(value)
        c_uint64.from_address(address).value = 0 if converted is None else pointer_value(converted)
        if value is None or isinstance(value, int):
            note_plain_address(view, address, value or 0)
        else:
            target = target_behind(value)
            keep(view, address, converted if target is None else target)

    def snapshot(self, address: int) -> int:
        return c_uint64.from_address(address).value

    def show(self, address: int) -> str:
        return hex(self.snapshot(address)) if self.snapshot(address) else "None"


class _MayBePitched(Kind):
    # Set for a field whose record has a pitch, or says where the memory lies. The checked call judges it by those.
    is_pitched = False

    def pitched(self) -> Kind:
        kind: Any = self.for_subclass(self.ctype)
        kind.is_pitched = True
        return kind  # type: ignore[no-any-return]


class DevicePointer(_MayBePitched, Integer):
    """An integer that is an address on the device."""

    def _region(self, value: Any) -> Region:
        if value is None:
            raise self.refuse(value, "a device array or an address")
        found = locate(value, integers_are_addresses=True)
        if not self.is_pitched and found is not value:  # a Region has been judged by its role
            if found.place == HOST:
                raise TypeError("expected device memory or an address, not host memory")
            found.require_whole()
        return found

    def convert(self, value: Any) -> int:
        return super().convert(value if isinstance(value, int) else self._region(value).value or 0)

    def store(self, view: Any, address: int, value: Any) -> None:
        found = value if isinstance(value, int) else self._region(value)
        super().store(view, address, found)
        keep(view, address, None if getattr(found, "owner", None) is None else found)


class PointerKind(_MayBePitched, AddressKind):
    def __init__(self, name: str, target: Kind, const: bool) -> None:
        super().__init__(name)
        self.target, self.const = target, const
        self._elements: Any = ()
        if target.ctype is None:
            self.ctype = c_void_p
            self.low, self.high, self.code = 0, (1 << 64) - 1, "Q"
        elif target.name == "char":
            self.ctype = c_char_p if const else ctypes.POINTER(c_char)
        elif target.name == "wchar_t":
            self.ctype = ctypes.c_wchar_p if const else ctypes.POINTER(ctypes.c_wchar)
        elif isinstance(target, PointerKind) and target.target.name == "char":
            self.ctype = ctypes.POINTER(c_char_p)
        else:
            self.ctype = ctypes.POINTER(target.ctype)

    @property
    def elements(self) -> frozenset[str] | None:
        """The element types of the arrays that it takes, or None for any."""
        if self._elements == ():
            self._elements = None if self.target.name == "char" else elements_for(self.target.ctype)
        return self._elements  # type: ignore[no-any-return]

    def convert(self, value: Any) -> Region:
        target = self.target
        if isinstance(value, (list, tuple)) and target.ctype is not None:
            items = array_of(target, value)
            return self._leading_to(items, len(value) * sizeof(target.ctype))
        if isinstance(value, Region):
            return value
        if self.ctype is c_char_p and (isinstance(value, str) or hasattr(value, "__fspath__")):
            value = encode(value)
        elif self.ctype is ctypes.c_wchar_p and isinstance(value, str):
            value = ctypes.create_unicode_buffer(value)
        if isinstance(value, (CData, ByRef)):
            found = self._from_ctypes(value)
        else:
            found = locate(value)
            if not self.const:
                found.require_writable()
            if not self.is_pitched:
                found.require_whole()
            require_element(found.element, self.elements, target.name)
        if not self.const and found.value in CONSTANTS:
            raise TypeError("it may be written to, but it is a module's constant: pass a copy")
        return found

    def _leading_to(self, items: Any, size: int | None) -> Region:
        found = region_at(ctypes.addressof(items), items, size)
        if self.target.is_record or self.target.has_pointers:
            found.leads_to = (items,)
        return found

    def _from_ctypes(self, value: Any) -> Region:
        target = self.target.ctype
        is_address = isinstance(value, POINTER_LIKE) or getattr(value, "_is_address_", False)
        if target is None and isinstance(value, Simple) and not is_address:
            raise TypeError(f"pass byref() of this {type(value).__name__} for its address, or its .value")
        if target is not None and isinstance(value, target):
            # A view may be the first of several.
            return self._leading_to(value, sizeof(value) if value._b_needsfree_ else None)
        if target is not None and type(value) is not c_void_p and not getattr(value, "_is_address_", False):
            self.ctype.from_param(value)  # ctypes knows which arrays and pointers fit
            if isinstance(value, ctypes.Array):
                return self._leading_to(value, sizeof(value))
        return locate(value)


class ArgumentsKind(PointerKind):
    """A kernel's `void **`: each item of a list is a value whose address the kernel wants."""

    def convert(self, value: Any) -> Region:
        if not isinstance(value, (list, tuple)):
            return super().convert(value)
        values = [kernel_value(item, position) for position, item in enumerate(value)]
        addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
        found = region_at(ctypes.addressof(addresses), addresses, sizeof(addresses))
        found.leads_to = values
        return found


def kernel_value(item: Any, position: int) -> Any:
    """A ctypes object with the bytes that the kernel gets."""
    try:
        if isinstance(item, (ByRef, *POINTER_LIKE)) and pointee_of(item) is not None:
            raise TypeError("pass the value itself, not a pointer to it")
        if isinstance(item, c_char_p) and item._objects is not None:
            raise TypeError("a kernel cannot read a string in host memory")
        if isinstance(item, CData):
            return item
        if hasattr(item, "itemsize") and ("numpy", "generic") in lineage(type(item)):
            return _from_numpy_scalar(item)
        if isinstance(item, (int, float, complex, str)) or item is None:
            raise TypeError("it needs a C type, as in c_int(1): its size is not known")
        found = locate(item)
        if found.place not in ("", DEVICE):
            raise TypeError("expected device memory or a ctypes value, not host memory")
        found.require_whole()
    except Exception as error:
        raise renamed(error, f"item {position}") from None
    return found


def _from_numpy_scalar(item: Any) -> Any:
    if item.dtype.hasobject or not item.dtype.isnative:
        raise TypeError(f"C cannot read a value of type {item.dtype}")
    return (c_char * item.itemsize).from_buffer_copy(item.tobytes())
