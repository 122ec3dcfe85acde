"""Tells NumPy a record's C fields. Left to ctypes, it would see our padding and fail on pointers."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_size_t, c_uint64, c_void_p, py_object

from ..memory.buffers import get_buffer, release_buffer
from .kinds import Number, loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PY_BUFFER_WORDS, _FORMAT_WORD, _PYBUF_FULL_RO = 10, 5, 0x11C
_allocate = ctypes.pythonapi["PyMem_Malloc"]
_allocate.restype = c_void_p


def _fields(record: Any) -> list[Any]:
    """NumPy has no bit-fields, so they are left out."""
    return [field for field in record.reachable if not field.is_bitfield and not field.is_anonymous]


def _code(kind: Any) -> str:
    return str(kind.ctype._type_) if isinstance(kind, Number) else "Q"


def _dimensions(kind: Any) -> tuple[tuple[int, ...], Any]:
    """The shape, which is empty unless this is an array, and the kind of the items."""
    shape: tuple[int, ...] = ()
    while hasattr(kind, "element"):
        shape, kind = (*shape, kind.length), kind.element
    if hasattr(kind, "text") and not kind.text:  # NumPy's strings would lose their last zero bytes
        return (*shape, kind.length), Number("byte", ctypes.c_ubyte)
    return shape, kind


def _data_type(kind: Any) -> Any:
    """As `numpy.dtype` takes it."""
    shape, item = _dimensions(kind)
    described: Any = f"S{item.length}" if hasattr(item, "text") else _code(item)
    if item.is_record:
        fields = _fields(item)
        described = {
            "names": [field.name for field in fields],
            "formats": [_data_type(field.kind) for field in fields],
            "offsets": [field.offset for field in fields],
            "itemsize": item.size,
        }
    return (described, shape) if shape else described


class DataType:
    """The attribute of a class in which `numpy.dtype` looks first. A field of that name goes before it."""

    def __get__(self, cls: Any, metaclass: object = None) -> Any:
        if not hasattr(cls, "_kind_"):
            raise AttributeError("dtype")
        return loaded("numpy").dtype(_data_type(cls._kind_))


def _buffer_format(kind: Any) -> str | None:
    """In the notation of PEP 3118. None if fields overlap, which that cannot say."""
    if isinstance(kind, Number):
        return _code(kind)
    shape, item = _dimensions(kind)
    text = f"{item.length}s" if hasattr(item, "text") else _code(item)
    if item.is_record:
        text, end = "T{", 0
        for field in _fields(item):
            if field.offset < end or (inner := _buffer_format(field.kind)) is None:
                return None
            text += f"{_padding(field.offset - end)}{inner}:{field.name}:"
            end = field.offset + field.size
        text += f"{_padding(item.size - end)}}}"
    return f"({','.join(map(str, shape))}){text}" if shape else text


def _padding(size: int) -> str:
    return f"{size}x" if size else ""


def describe_buffers(record: Any) -> None:
    """Replaces the format that the record's buffers report. `numpy.asarray` looks at nothing else.

    ctypes has no way to ask for that. It keeps the text's address in the class, or before Python 3.13 in the
    class's dictionary. "B" is its own word for what has no format, and makes NumPy ask `numpy.dtype`.
    """
    cls, described = record.ctype, _buffer_format(record)
    text = f"^{described}\0".encode() if described else b"B\0"
    export = (c_uint64 * _PY_BUFFER_WORDS)()
    get_buffer(py_object(cls.from_address(ctypes.addressof(export))), export, _PYBUF_FULL_RO)
    old = export[_FORMAT_WORD]
    release_buffer(export)
    holder = cls
    if sys.version_info < (3, 13):
        holder = py_object.from_address(id(cls) + type(cls).__dictoffset__).value
    words = ctypes.cast(id(holder), ctypes.POINTER(c_uint64))
    place = words[: type(holder).__basicsize__ // 8].index(old)
    words[place] = ctypes.memmove(_allocate(c_size_t(len(text))), text, len(text))  # ctypes frees it with the class
