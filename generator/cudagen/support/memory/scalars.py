"""The 16-bit floats, and the names of element types."""

from __future__ import annotations

import ctypes
import struct
from ctypes import sizeof

from .buffers import element_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SMALLEST_BFLOAT16 = -133  # as a power of two


class _Half(ctypes.Structure):
    """As a kernel's parameter type it takes floats. An instance passes by value, and `POINTER` of it takes arrays."""

    _fields_ = [("bits", ctypes.c_uint16)]

    def __init__(self, value: Any = 0.0) -> None:
        number = ctypes.c_double(value).value
        try:
            self.bits = self._rounded(number)
        except OverflowError:
            raise OverflowError(f"{number} does not fit in {type(self).__name__}") from None

    @property
    def value(self) -> float:
        return float(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value})"


class float16(_Half):
    """CUDA's `__half`. It rounds to the nearest value, and a tie to the even one."""

    def _rounded(self, number: float) -> int:
        return int.from_bytes(struct.pack("<e", number), "little")

    def __float__(self) -> float:
        return struct.unpack("<e", self)[0]  # type: ignore[no-any-return]


class bfloat16(_Half):
    """CUDA's `__nv_bfloat16`. It rounds to the nearest value, and a tie to the even one."""

    def _rounded(self, number: float) -> int:
        double = int.from_bytes(struct.pack("<d", number), "little")
        if number - number == 0:  # finite. By way of a float, it would be rounded twice
            step = 2.0 ** max((double >> 52 & 0x7FF) - 1023 - 7, _SMALLEST_BFLOAT16)
            number = round(number / step) * step
        return int.from_bytes(struct.pack("<f", abs(number))[2:], "little") | double >> 63 << 15

    def __float__(self) -> float:
        return struct.unpack("<f", bytes(2) + bytes(self))[0]  # type: ignore[no-any-return]


def _leaves(ctype: Any) -> list[Any]:
    if issubclass(ctype, ctypes.Array):
        array: Any = ctype
        return _leaves(array._type_) * int(array._length_)
    if issubclass(ctype, ctypes.Structure) and not issubclass(ctype, _Half):
        return [leaf for _, member, *_ in getattr(ctype, "_fields_", ()) for leaf in _leaves(member)]
    return [ctype]


def elements_for(ctype: Any) -> frozenset[str] | None:
    """The element types of the arrays that a pointer to this type takes. None if it takes any."""
    if ctype is None or ctype is ctypes.c_char or not (bits := 8 * sizeof(ctype)):
        return None
    if issubclass(ctype, _Half):
        return frozenset({ctype.__name__})
    if issubclass(ctype, (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer, ctypes.c_wchar)):
        return frozenset({f"int{bits}", f"uint{bits}", f"void{bits}"})
    if issubclass(ctype, ctypes._SimpleCData):
        simple: Any = ctype
        return frozenset({element_of(simple._type_, sizeof(ctype))})
    first, *others = _leaves(ctype)
    if others and set(others) == {first} and (scalar := elements_for(first)):  # a vector, such as float2
        pair = {f"complex{bits}"} if len(others) == 1 and min(scalar).startswith("float") else set()
        return frozenset({*scalar, *pair, f"void{bits}"})
    # Only the size is known. CUDA's small floats are structs around an integer.
    return frozenset(f"{family}{bits}" for family in ("void", "int", "uint", "float", "bfloat", "complex"))


def require_element(found: str, wanted: frozenset[str] | None, name: str) -> None:
    """`found` is empty for plain bytes, which stand for anything."""
    if found and wanted is not None and found.partition("_")[0] not in wanted:  # float8_e4m3fn is a float8
        raise TypeError(f"expected items of type {name}, not {found}")
