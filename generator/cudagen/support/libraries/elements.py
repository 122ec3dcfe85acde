"""The element types that the math libraries' roles name, such as "complex64 float32"."""

from __future__ import annotations

import struct

from ..memory.scalars import bfloat16

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_CODES = {"float16": "e", "float32": "f", "float64": "d", "complex32": "e", "complex64": "f", "complex128": "d"}
_CODES |= dict(zip("int8 uint8 int16 uint16 int32 uint32 int64 uint64".split(), "bBhHiIqQ", strict=True))  # noqa: SIM905


class Element:
    """The first of `names` is the type. Arrays of the others may stand for it.

    "" is a byte of an array of any type. None is a type that is not known, so that no size can be checked.
    """

    def __init__(self, names: str | None) -> None:
        self.name = (names or "").partition(" ")[0]
        self.size = 0 if names is None else int(self.name.partition("_")[0].lstrip("abcefilmnoptux") or 8) // 8
        # Records, such as cuComplex, show as void.
        self.accepted = frozenset({*names.split(), f"void{8 * self.size}"}) if names else None
        self.is_complex = self.name.startswith("complex")
        # Packs one float, or the two parts of a complex number. Others, such as bfloat16, need `pack`.
        code = _CODES.get(self.name, "") if self.is_complex or self.name.startswith("float") else ""
        self.pack_parts = struct.Struct(f"<{2 * code if self.is_complex else code}").pack if code else None

    def require(self, found: str) -> None:
        """`found` is empty for plain bytes, which stand for anything."""
        if found and self.accepted and found not in self.accepted:
            raise TypeError(f"expected items of type {self.name}, not {found}")

    def _code(self) -> str:
        if self.name not in _CODES:
            raise TypeError(f"a number cannot be converted to {self.name or 'a type that is not known'}; pass an array")
        return _CODES[self.name]

    def pack(self, numbers: Sequence[Any]) -> bytes:
        if self.is_complex:
            numbers = [part for number in map(complex, numbers) for part in (number.real, number.imag)]
        elif any("complex" in type(number).__name__ for number in numbers):  # NumPy's would lose their imaginary part
            raise TypeError(f"expected a real number, for {self.name}")
        if self.name == "bfloat16":
            return b"".join(map(bfloat16, numbers))
        try:
            return struct.pack(f"<{len(numbers)}{self._code()}", *numbers)
        except struct.error as error:
            raise TypeError(f"expected a number that fits {self.name}: {error}") from None

    def unpack(self, data: Any) -> list[Any]:
        parts = [part for (part,) in struct.iter_unpack(f"<{self._code()}", data)]
        return list(map(complex, parts[::2], parts[1::2])) if self.is_complex else parts


class _Elements(dict["str | None", Element]):
    def __missing__(self, names: str | None) -> Element:
        return self.setdefault(names, Element(names))


ELEMENTS = _Elements()
