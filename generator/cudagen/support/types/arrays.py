"""Arrays whose items are checked and aligned like fields."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, sizeof
from operator import index

from ..memory.buffers import encode
from .kinds import Kind, renamed
from .numpy_layouts import DataType
from .ownership import NATURAL_ALIGNMENT, allocate, copy_memory, subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Array: Any = ctypes.Array
_from_bytes = type(_Array).from_buffer_copy


class Copyable:
    """What records and their arrays share."""

    __slots__ = ()
    _kind_: Any

    @classmethod
    def from_buffer_copy(cls: Any, source: Any, offset: int = 0) -> Any:
        copied = type(cls).from_buffer_copy(cls, source, offset)
        if cls._kind_.align <= NATURAL_ALIGNMENT:
            return copied
        return copied.__copy__()

    def __copy__(self: Any, memo: object = None) -> Any:
        copied = self.__new__(self.__class__)
        copy_memory(copied, addressof(copied), self)
        return copied

    # Pointers are copied as addresses: C does not say how much lies behind them.
    __deepcopy__ = __copy__

    def __repr__(self: Any) -> str:
        return str(self._kind_.show(addressof(self)))

    def __reduce__(self: Any) -> tuple[Any, ...]:
        if self._kind_.has_pointers:
            raise TypeError(f"cannot pickle {type(self).__name__}: its pointers mean nothing to another process")
        return _unpickle, (kind_of_class(type(self)), bytes(self))

    def _reduce_without_targets_(self: Any) -> tuple[Any, ...]:
        """For an error's outputs, which must travel. Handles keep their values, and pointers become null."""
        data = bytearray(self)
        for offset in self._kind_.followed_pointers():
            data[offset : offset + sizeof(ctypes.c_void_p)] = bytes(sizeof(ctypes.c_void_p))
        return _unpickle, (kind_of_class(type(self)), bytes(data))


def _unpickle(kind: Kind, data: bytes) -> Any:
    if len(data) != sizeof(kind.ctype):
        raise ValueError(f"{kind.name} has {sizeof(kind.ctype)} bytes here, but {len(data)} were pickled")
    return kind.ctype.from_buffer_copy(data)


def kind_of_class(cls: Any) -> Any:
    if cls._kind_.ctype is not cls:  # a user's subclass
        cls._kind_ = cls._kind_.for_subclass(cls)
    return cls._kind_


def aligned_new(cls: Any, /, *arguments: object, **keywords: object) -> Any:
    return allocate(cls, cls._kind_.align)


def multiply(cls: Any, length: int) -> Any:
    return array_kind(kind_of_class(cls), index(length)).ctype


def metaclass_for(base: Any, **attributes: Any) -> Any:
    """One like that of `base`, whose `T * n` gives one of our arrays, and whose classes NumPy understands."""
    attributes.update(__mul__=multiply, __rmul__=multiply, dtype=DataType(), __numpy_dtype__=DataType())
    return subclass(type(base), f"{base.__name__}Type", attributes)


_ArrayType = metaclass_for(ctypes.Array)


class _Items(Copyable):
    __slots__ = ()

    def __iter__(self: Any) -> Any:
        return iter(self[:])

    def __setitem__(self: Any, position: Any, value: Any) -> None:
        element = self._kind_.element
        positions = range(len(self))[position]
        pairs = zip(positions, value, strict=True) if isinstance(positions, range) else [(positions, value)]
        for at, item in pairs:
            element.store(self, addressof(self) + at * sizeof(element.ctype), item)


def _load_item(self: Any, position: Any) -> Any:
    load, found = self._kind_.element.read, _Array.__getitem__(self, position)
    return list(map(load, found)) if type(position) is slice else load(found)


class ArrayKind(Kind):
    def __init__(self, element: Kind, length: int) -> None:
        super().__init__(f"{element.name}[{length}]")
        element.complete()
        self.element, self.length = element, length
        self.align, self.has_pointers = element.align, element.has_pointers
        namespace = {"_type_": element.ctype, "_length_": length, "_kind_": self}
        if element.read:
            namespace["__getitem__"] = _load_item
        if self.align > NATURAL_ALIGNMENT:
            namespace["__new__"] = aligned_new
        # It derives from the plain array type, so that ctypes takes it wherever that is declared.
        plain = _Array if hasattr(element.ctype, "_kind_") else element.ctype * length
        self.ctype = _ArrayType(f"{element.ctype.__name__}_Array_{length}", (_Items, plain), namespace)

    def __reduce__(self) -> tuple[Any, ...]:
        if self is _ARRAY_KINDS[self.element, self.length]:
            return array_kind, (self.element, self.length)
        return kind_of_class, (self.ctype,)

    def followed_pointers(self) -> list[int]:
        return [start + offset for offset in self.element.followed_pointers() for start in self._addresses(0)]

    def convert(self, value: Any) -> Any:
        if isinstance(value, self.ctype):
            return value
        if isinstance(value, (bytes, bytearray)) and sizeof(self.element.ctype) == 1 and len(value) <= self.length:
            return self.ctype.from_buffer_copy(value.ljust(self.length, b"\0"))
        if len(value) > self.length:
            raise ValueError(f"{len(value)} items do not fit in {self.name}")
        return self.ctype(*value)

    def store(self, view: Any, address: int, value: Any) -> None:
        copy_memory(view, address, self.convert(value))

    def _addresses(self, address: int) -> list[int]:
        return [address + at * sizeof(self.element.ctype) for at in range(self.length)]

    def snapshot(self, address: int) -> Any:
        return tuple(map(self.element.snapshot, self._addresses(address)))

    def show(self, address: int) -> str:
        return f"[{', '.join(map(self.element.show, self._addresses(address)))}]"


class BytesKind(Kind):
    """An array of plain `char`. Text reads up to its first zero byte; anything else reads whole."""

    def __init__(self, length: int, text: bool) -> None:
        super().__init__(f"char[{length}]")
        self.length, self.text = length, text
        self.ctype = ctypes.c_ubyte * length  # ctypes would cut a c_char array at a zero byte
        self.load = (lambda array: bytes(array).partition(b"\0")[0]) if text else bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return BytesKind, (self.length, self.text)

    def convert(self, value: Any) -> bytes:
        if isinstance(value, int):
            raise self.refuse(value, "bytes")
        data = encode(value) if isinstance(value, str) else bytes(value)
        if len(data) > self.length:
            raise ValueError(f"{len(data)} bytes do not fit in {self.name}")
        return data.ljust(self.length, b"\0")

    def store(self, view: Any, address: int, value: Any) -> None:
        ctypes.memmove(address, self.convert(value), self.length)

    def snapshot(self, address: int) -> bytes:
        data = ctypes.string_at(address, self.length)
        return data.partition(b"\0")[0] if self.text else data


_ARRAY_KINDS: dict[tuple[Kind, int], ArrayKind] = {}


def array_kind(element: Kind, length: int) -> ArrayKind:
    return _ARRAY_KINDS.get((element, length)) or _ARRAY_KINDS.setdefault((element, length), ArrayKind(element, length))


def _rounded_class(element: Kind, count: int) -> Any:
    key = element, count if count <= 16 else 1 << (count - 1).bit_length()
    return (_ARRAY_KINDS.get(key) or array_kind(*key)).ctype


def zeroed_array(element: Kind, count: int) -> Any:
    """A zeroed array of at least this length. Lengths are rounded up, because each one costs a class."""
    return _rounded_class(element, count)()


def array_of(element: Kind, values: Any) -> Any:
    """Records without targets and plain ints are written in one step, which is several times quicker."""
    cls = _rounded_class(element, len(values))
    if element.is_record and element.align <= NATURAL_ALIGNMENT:
        ctype = element.ctype
        for value in values:
            if type(value) is not ctype or value._objects or value._b_base_ is not None:
                break
        else:
            return _from_bytes(cls, b"".join(values).ljust(sizeof(cls), b"\0"))
    array = cls()
    if element.code and set(map(type, values)) == {int}:
        try:
            struct.pack_into(f"={len(values)}{element.code}", array, 0, *values)
            return array
        except (struct.error, OverflowError):
            pass  # the long way says which item is wrong
    start, size = addressof(array), sizeof(element.ctype)
    for position, value in enumerate(values):
        try:
            element.store(array, start + position * size, value)
        except Exception as error:
            raise renamed(error, f"item {position}") from None
    return array
