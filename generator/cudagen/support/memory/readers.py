"""Finds the memory of any object. How to read one is chosen once for each class."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_void_p
from operator import index

from .buffers import POINTER_LIKE, ByRef, buffer_region, checked_address, pointee_of, pointer_value
from .frameworks import CuPy, Torch
from .protocols import dlpack_region, interface_region
from .regions import DEVICE, HOST, Region, region_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_CLASSES = 512  # programs make classes too, such as one for each length of a ctypes array
# Classes whose instances are host buffers and nothing else.
PLAIN_BUFFERS: set[type] = {bytes, bytearray, memoryview}
_INTEGERS = (
    *("CUdevice", "cuuint", "CUtexObject", "CUsurfObject", "CUmemGenericAllocationHandle", "CUgraphConditionalHandle"),
    *("CUlogIterator", "cudaTextureObject", "cudaSurfaceObject", "cudaGraphConditionalHandle", "cudaLogIterator"),
)
_frameworks: dict[str, Any] = {}


def _module_of(cls: type) -> str:
    """A class that ctypes has made for code without a `__name__` has none."""
    return str(getattr(cls, "__module__", ""))


def lineage(cls: type) -> set[tuple[str, str]]:
    """The top package and the name of the class and of each base."""
    return {(_module_of(base).partition(".")[0], base.__name__) for base in cls.__mro__}


def is_from_cuda_bindings(cls: type) -> bool:
    return _module_of(cls).startswith(("cuda.bindings.", "cuda.cuda"))


def as_integer(value: Any) -> int:
    """Like `operator.index`, but also for NumPy's bool and the integer types of cuda.bindings, which lack that."""
    name = type(value).__name__
    is_number = name in ("bool", "bool_") or name.startswith(_INTEGERS) and is_from_cuda_bindings(type(value))
    return int(value) if is_number else index(value)


def _address(value: Any) -> Region:
    return Region(checked_address(int(value or 0)))


def _behind_pointer(value: Any) -> Region:
    region = region_at(pointer_value(value), value)
    if (target := pointee_of(value)) is not None:
        region.place, region.size = HOST, ctypes.addressof(target) + ctypes.sizeof(target) - (region.value or 0)
    region.read_only = isinstance(getattr(value, "_objects", None), bytes)  # a c_char_p
    return region


def _refuse(value: Any) -> Region:
    raise TypeError(f"expected a buffer, an array or an address, not {type(value).__name__}")


def _masked(value: Any) -> Region:
    raise TypeError("it has a mask, which C would not see")


def _number_or_data(value: Any) -> Region:
    name = type(value).__name__
    raise TypeError(f"this {name} could be data or an address: pass an array of one item, or int() of it")


def _host(value: Any) -> Region:
    try:
        view = memoryview(value)
    except (TypeError, ValueError, BufferError):  # NumPy has types without a buffer format
        if (interface := getattr(value, "__array_interface__", None)) is not None:
            return interface_region(value, interface, HOST)
        return dlpack_region(value) if hasattr(value, "__dlpack__") else _refuse(value)
    return buffer_region(value, view)


def _any_array(value: Any) -> Region:
    """An instance may have an interface that its class lacks, or that others of its class lack."""
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return interface_region(value, interface, DEVICE)
    return _host(value)


def _immutable(value: Any) -> Region:
    """JAX's. Its DLPack capsules do not say that they are read-only."""
    region = dlpack_region(value)
    region.read_only = True
    return region


def _framework(name: str, cls: type[Torch | CuPy]) -> Callable[[Any], Region]:
    framework = _frameworks.get(name) or _frameworks.setdefault(name, cls(sys.modules[name]))
    return framework.region  # type: ignore[no-any-return]


def _choose(cls: type) -> Callable[[Any], Region]:
    bases = lineage(cls)
    if issubclass(cls, Region):
        return lambda region: region
    if cls is type(None) or issubclass(cls, int) or getattr(cls, "_is_address_", False):
        return _address
    if issubclass(cls, (*POINTER_LIKE, ByRef)):
        return _behind_pointer
    if is_from_cuda_bindings(cls):
        return _address if cls.__name__.startswith("CUdeviceptr") else _refuse
    # At exit `sys.modules` is empty, and the protocols have to do.
    if ("torch", "Tensor") in bases and "torch" in sys.modules:
        return _framework("torch", Torch)
    if ("cupy", "ndarray") in bases and "cupy" in sys.modules:
        return _framework("cupy", CuPy)
    if ("jax", "Array") in bases:
        return _immutable
    if ("numpy", "MaskedArray") in bases:
        return _masked
    is_array = any(hasattr(cls, name) for name in ("__len__", "__cuda_array_interface__", "__dlpack__"))
    is_integer = hasattr(cls, "__index__") and not is_array and not issubclass(cls, ctypes._SimpleCData)
    if is_integer or ("numpy", "integer") in bases:  # newer NumPy gives its scalars DLPack
        return _number_or_data
    if (_module_of(cls), cls.__name__) in (("numpy", "ndarray"), ("array", "array"), ("mmap", "mmap")):
        PLAIN_BUFFERS.add(cls)
    return _host if cls in PLAIN_BUFFERS else _any_array


class _Readers(dict[type, "Callable[[Any], Region]"]):
    def __missing__(self, cls: type) -> Callable[[Any], Region]:
        if len(self) > _MOST_CLASSES:
            self.clear()
        return self.setdefault(cls, _choose(cls))


_readers = _Readers()


def locate(value: Any, integers_are_addresses: bool = False) -> Region:
    """With `integers_are_addresses`, ctypes' and NumPy's integers are too. Otherwise ctypes' are data."""
    reader = _readers[type(value)]
    if integers_are_addresses:
        if reader is _number_or_data:
            return Region(checked_address(value))
        if isinstance(value, ctypes._SimpleCData) and not isinstance(value, c_void_p) and type(value.value) is int:
            return Region(checked_address(value.value))
    return reader(value)
