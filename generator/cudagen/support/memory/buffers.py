"""Python's buffers, ctypes' pointers, and C strings."""

from __future__ import annotations

import ctypes
import sys
from ctypes import addressof, c_void_p
from operator import index

from .regions import HOST, Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ByRef: Any = type(ctypes.byref(ctypes.c_int()))
FunctionPointer: Any = ctypes.CFUNCTYPE(None).__base__
POINTER_LIKE: tuple[Any, ...] = (c_void_p, ctypes.c_char_p, ctypes.c_wchar_p, ctypes._Pointer, FunctionPointer)
writable_view = (ctypes.c_char * 0).from_buffer  # refuses what is read-only or not in C order
# Without `argtypes`, ctypes passes an int as a C int. This is the quickest way to pass all 64 bits.
as_word = c_void_p.from_param
HOLDS_OBJECTS = "it holds Python objects"
_STRIDES = 0x18  # PyBUF_STRIDES
_Export = c_void_p * 10  # a Py_buffer, which starts with the address
get_buffer, release_buffer = ctypes.pythonapi["PyObject_GetBuffer"], ctypes.pythonapi["PyBuffer_Release"]
release_buffer.restype = None
FOREIGN_ORDER = ">!" if sys.byteorder == "little" else "<"
_FAMILIES = {"int": "bhilqn", "uint": "BHILQNP", "float": "efdg", "complex": "ZFDG"}
_FAMILY_OF = {code: family for family, codes in _FAMILIES.items() for code in codes}


def checked_address(value: Any) -> int:
    number = index(value)
    if number >> 64:
        raise OverflowError(f"{number} is not an address")
    return number


def pointer_value(pointer: Any) -> int:
    """The address in a ctypes pointer of any kind, or in the result of `byref`."""
    if isinstance(pointer, c_void_p):
        return pointer.value or 0
    if isinstance(pointer, ByRef):
        return ctypes.cast(pointer, c_void_p).value or 0
    return ctypes.c_uint64.from_address(addressof(pointer)).value


def pointee_of(pointer: Any) -> Any:
    """The ctypes object whose own memory a pointer or a `byref` leads into, if it was made from one. Otherwise None."""
    kept = {0: pointer._obj} if isinstance(pointer, ByRef) else pointer._objects
    for target in kept.values() if type(kept) is dict else ():
        owns_memory = getattr(target, "_b_needsfree_", False)
        if owns_memory and 0 <= pointer_value(pointer) - addressof(target) < ctypes.sizeof(target):
            return target
    return None


def start_of(view: memoryview) -> int:
    """ctypes gives no address for a buffer that is read-only or not in C order, so ask as C code would."""
    export = _Export()
    get_buffer(as_word(id(view)), export, _STRIDES)
    start = export[0]
    release_buffer(export)
    return start or 0


def read_only_view(view: memoryview) -> Region:
    region = Region(start_of(view))
    region.owner = view
    return region


def element_of(format: str, size: int) -> str:
    """From the notation of `struct`."""
    code = format.lstrip("@=<>!")
    if code == "?":
        return "bool"
    family = _FAMILY_OF.get(code[:1] if code[:1] == "Z" else code, "void")
    return f"{'byte-swapped ' if size > 1 and format[0] in FOREIGN_ORDER else ''}{family}{8 * size}"


def buffer_region(value: Any, view: memoryview) -> Region:
    if "O" in "".join(view.format.split(":")[::2]):  # the names of a record's fields stand between colons
        raise TypeError(HOLDS_OBJECTS)
    region = Region(start_of(view) if view.readonly or not view.c_contiguous else addressof(writable_view(view)))
    region.owner, region.place, region.read_only = view, HOST, view.readonly
    if view.itemsize > 1 or hasattr(value, "dtype"):
        region.element = element_of(view.format, view.itemsize)
    region.lay_out(view.itemsize, view.shape or (), None if view.contiguous else view.strides)
    return region


def encode(value: Any) -> bytes:
    """A C string's bytes, from text, bytes or a path."""
    if hasattr(value, "__fspath__"):
        value = value.__fspath__()
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if not isinstance(value, (bytes, bytearray)):
        raise TypeError(f"expected str, bytes or a path, not {type(value).__name__}")
    if 0 in value.rstrip(b"\0"):
        raise ValueError("the string holds a zero byte, where C would cut it off")
    return bytes(value)


def decode(value: bytes | bytearray) -> str:
    return value.partition(b"\0")[0].decode("utf-8", "surrogateescape")
