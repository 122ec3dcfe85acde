"""What a pointer takes, in a field, an array or a call."""

from __future__ import annotations

import ctypes
from ctypes import c_char, c_char_p, c_uint64, c_void_p, sizeof

from ..memory import buffers
from ..memory.buffers import Address, as_number, device_address, pointer_value
from .arrays import array_of
from .kinds import Integer, Kind, Number, Simple
from .ownership import CData, keep, note_plain_address, target_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class AddressKind(Kind):
    """Whatever is stored as an address."""

    align = sizeof(c_void_p)
    has_pointers = True

    def store(self, view: Any, address: int, value: Any) -> None:
        converted = self.convert(value)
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


class DevicePointer(Integer):
    """An integer that is an address on the device."""

    def convert(self, value: Any) -> int:
        # Device arrays come first: one with a single item can also pass for an integer.
        if (on_device := device_address(value)) is not None:
            return as_number(on_device)
        return super().convert(pointer_value(value) if type(value) is ctypes.c_void_p else value)

    def store(self, view: Any, address: int, value: Any) -> None:
        super().store(view, address, value)
        keep(view, address, None if isinstance(value, int) else value)


class PointerKind(AddressKind):
    def __init__(self, name: str, target: Kind, const: bool) -> None:
        super().__init__(name)
        self.target, self.const = target, const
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

    def convert(self, value: Any) -> Address:
        target = self.target
        if self.ctype is c_char_p and (isinstance(value, str) or hasattr(value, "__fspath__")):
            value = buffers.encode(value)
        elif self.ctype is ctypes.c_wchar_p and isinstance(value, str):
            value = ctypes.create_unicode_buffer(value)
        elif isinstance(value, (list, tuple)) and target.ctype is not None:
            value = array_of(target, value)
        elif isinstance(value, (CData, buffers.ByRef)):
            return self._from_ctypes(value)
        converted = buffers.any_address(value, writable=not self.const)
        if isinstance(view := converted.owner, memoryview) and not self._takes_items(view):
            raise TypeError(f"expected items of type {target.name}, not a buffer of format {view.format!r}")
        return converted

    def _takes_items(self, view: memoryview) -> bool:
        target = self.target
        if target.ctype is None or view.itemsize == 1 and isinstance(target, Number) or target.name == "char":
            return True
        return view.itemsize == sizeof(target.ctype) and not (
            isinstance(target, Number) and isinstance(target, Integer) == (view.format[-1] in "efdg")
        )

    def _from_ctypes(self, value: Any) -> Address:
        target = self.target.ctype
        if target is None and isinstance(value, Simple) and not isinstance(value, buffers.POINTER_LIKE):
            raise TypeError(f"pass byref() of this {type(value).__name__} for its address, or its .value")
        if target is not None and isinstance(value, target):
            return buffers.address(ctypes.addressof(value), value)
        if target is not None and type(value) is not c_void_p:
            self.ctype.from_param(value)  # ctypes knows which arrays and pointers fit
        return buffers.any_address(value, writable=False)


class ArgumentsKind(PointerKind):
    """A kernel's `void **`: each item of a list is a value whose address the kernel wants."""

    def convert(self, value: Any) -> Address:
        if not isinstance(value, (list, tuple)):
            return super().convert(value)
        pointers, owners = kernel_arguments(value)
        return buffers.address(ctypes.addressof(pointers), (pointers, owners))


def kernel_arguments(values: Any) -> tuple[Any, list[Any]]:
    owners = []
    for position, value in enumerate(values):
        if not isinstance(value, CData):
            on_device = buffers.device_address(value)
            if on_device is None:
                raise TypeError(f"item {position} needs a C type, as in c_int(1): its size is not known")
            value = on_device
        owners.append(value)
    return (c_void_p * len(owners))(*map(ctypes.addressof, owners)), owners
