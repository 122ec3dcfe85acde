"""How a prepared kernel packs the value for each type that it can be declared with."""

from __future__ import annotations

import ctypes
import struct
from ctypes import c_void_p, sizeof
from operator import index

from ..memory.frameworks import FRAMEWORKS, Framework
from ..memory.readers import locate
from ..memory.regions import DEVICE
from ..memory.scalars import bfloat16, elements_for, float16, require_element
from ..types.handles import Handle
from ..types.kinds import Float, Integer, Simple
from ..types.ownership import targets_of
from ..types.records import alignment
from .memory_checks import used, used_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BY_DTYPE: dict[str, Any] = {
    **{name: getattr(ctypes, f"c_{name}") for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")},
    **{"bool": ctypes.c_bool, "float32": ctypes.c_float, "float64": ctypes.c_double},
    **{"float16": float16, "bfloat16": bfloat16},
}


class Parameter:
    """`code` is for `struct`. `quick` is None if that can judge a value itself, or else it prepares the value for it.

    Either may fail without saying why. `convert` then gives the value with what it uses, or says what is wrong.
    """

    code: str
    quick: Any = None

    def __init__(self, ctype: Any) -> None:
        self.ctype, self.size, self.align = ctype, sizeof(ctype), alignment(ctype)

    def convert(self, value: Any) -> tuple[Any, tuple[Any, ...]]:
        return self.quick(value), ()


class NumberParameter(Parameter):
    def __init__(self, ctype: Any) -> None:
        super().__init__(ctype)
        self._kind = (Float if ctype._type_ in "fd" else Integer)(ctype.__name__, ctype)
        self.code = self._kind.code or "?"
        if not self._kind.code:  # `struct` would take anything for a bool
            self.quick = self._kind.convert
        elif self.code == "Q":
            self.quick = _not_an_array

    def convert(self, value: Any) -> tuple[Any, tuple[Any, ...]]:
        if self.code == "Q" and hasattr(value, "__len__"):
            raise TypeError("expected a number, not an array; declare an address as c_void_p")
        return self._kind.convert(value), ()


def _not_an_array(value: Any) -> int | None:
    """An array of one item would pass for its value, where its address may be meant."""
    return value if type(value) is int else None if hasattr(value, "__len__") else index(value)


class Pointer(Parameter):
    code = "Q"

    def __init__(self, ctype: Any) -> None:
        super().__init__(ctype)
        self._target = getattr(ctype, "_type_", None) if issubclass(ctype, ctypes._Pointer) else None
        self.elements = elements_for(self._target)
        self._readers: dict[Framework, Any] = {}

    def reader(self, framework: Framework) -> Any:
        return self._readers.get(framework) or self._readers.setdefault(framework, framework.reader(self.elements))

    def convert(self, value: Any) -> tuple[Any, tuple[Any, ...]]:
        if (framework := FRAMEWORKS.get(type(value))) and (address := self.reader(framework)(value)) is not None:
            return address, (value,)
        found = locate(value, integers_are_addresses=True)
        if found.place not in ("", DEVICE):
            raise TypeError("expected device memory or an address, not host memory")
        found.require_whole()
        require_element(found.element, self.elements, getattr(self._target, "__name__", ""))
        return found.value or 0, used(found)


class _HandleParameter(Parameter):
    code = "Q"

    def quick(self, value: Any) -> int:
        return self.ctype(value).value or 0


class _HalfParameter(Parameter):
    code = "H"

    def quick(self, value: Any) -> int:
        return self.ctype(value).bits  # type: ignore[no-any-return]


class _RecordParameter(Parameter):
    def __init__(self, ctype: Any) -> None:
        super().__init__(ctype)
        self.code = f"{self.size}s"

    def quick(self, value: Any) -> bytes | None:
        is_plain = isinstance(value, self.ctype) and not targets_of(value)
        return bytes(value) if is_plain else None

    def convert(self, value: Any) -> tuple[Any, tuple[Any, ...]]:
        if not isinstance(value, self.ctype):
            raise TypeError(f"expected {self.ctype.__name__}, not {type(value).__name__}")
        return bytes(value), used_by(value)


class _OtherDtype(Parameter):
    """A complex number, or a record."""

    def __init__(self, dtype: Any) -> None:
        self._dtype, self.size, self.code = dtype, dtype.itemsize, f"{dtype.itemsize}s"
        self.align = self.size if dtype.kind == "c" else dtype.alignment

    def quick(self, value: Any) -> bytes:
        if self._dtype.kind == "c" and not isinstance(value, str):
            number = complex(value)
            return struct.pack("2f" if self.size == 8 else "2d", number.real, number.imag)
        if getattr(value, "dtype", None) != self._dtype or getattr(value, "shape", None):
            raise TypeError(f"expected one item of type {self._dtype}, not {type(value).__name__}")
        item: Any = value
        return item.tobytes()  # type: ignore[no-any-return]


def parameter_for(declared: Any) -> Parameter:
    ctype = declared.ctype if hasattr(declared, "__members__") else declared
    is_numpy_class = isinstance(declared, type) and hasattr(declared, "itemsize")
    dtype = declared(0).dtype if is_numpy_class else declared
    if not isinstance(dtype, type) and getattr(dtype, "isnative", False) and not dtype.hasobject:
        if dtype.name not in _BY_DTYPE:
            return _OtherDtype(dtype)
        ctype = _BY_DTYPE[dtype.name]
    try:
        sizeof(ctype if isinstance(ctype, type) else None)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"expected a ctypes type such as c_int, or a NumPy dtype, not {declared!r}") from None
    if issubclass(ctype, Handle):
        return _HandleParameter(ctype)
    if issubclass(ctype, (c_void_p, ctypes._Pointer)) or getattr(ctype, "_is_address_", False):
        return Pointer(ctype)
    if issubclass(ctype, (float16, bfloat16)):
        return _HalfParameter(ctype)
    return (
        NumberParameter(ctype)
        if issubclass(ctype, Simple) and ctype._type_ in "bBhHiIlLqQ?fd"
        else _RecordParameter(ctype)
    )
