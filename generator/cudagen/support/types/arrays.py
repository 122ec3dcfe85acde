"""Arrays whose items are checked and aligned like fields."""

from __future__ import annotations

import ctypes
from ctypes import addressof, sizeof
from operator import index

from ..memory.buffers import encode
from .kinds import Kind, renamed
from .ownership import NATURAL_ALIGNMENT, allocate, copy_memory, subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Array: Any = ctypes.Array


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
        element: Any = type(self)
        lengths: list[Any] = []
        while issubclass(element, ctypes.Array):
            element, lengths = element._type_, [element._length_, *lengths]
        return _unpickle, (element, lengths, bytes(self))


def _unpickle(cls: Any, lengths: list[int], data: bytes) -> Any:
    for length in lengths:
        cls = cls * length
    if len(data) != sizeof(cls):
        raise ValueError(f"{cls.__name__} has {sizeof(cls)} bytes here, but {len(data)} were pickled")
    return cls.from_buffer_copy(data)


def aligned_new(cls: Any, /, *arguments: object, **keywords: object) -> Any:
    return allocate(cls, cls._kind_.align)


def multiply(cls: Any, length: int) -> Any:
    if cls._kind_.ctype is not cls:  # a user's subclass
        cls._kind_ = cls._kind_.for_subclass(cls)
    return array_kind(cls._kind_, index(length)).ctype


def multiplying(base: Any) -> Any:
    """A metaclass like that of `base`, whose `T * n` gives one of our arrays."""
    return subclass(type(base), f"{base.__name__}Type", {"__mul__": multiply, "__rmul__": multiply})


_ArrayType = multiplying(ctypes.Array)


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


def room_for(element: Kind, count: int) -> Any:
    """A zeroed array of at least this length. Lengths are rounded up, because each one costs a class."""
    key = element, count if count <= 16 else 1 << (count - 1).bit_length()
    return (_ARRAY_KINDS.get(key) or array_kind(*key)).ctype()


def array_of(element: Kind, values: Any) -> Any:
    array = room_for(element, len(values))
    start, size = addressof(array), sizeof(element.ctype)
    for position, value in enumerate(values):
        try:
            element.store(array, start + position * size, value)
        except Exception as error:
            raise renamed(error, f"item {position}") from None
    return array
