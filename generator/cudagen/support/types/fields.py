"""The attributes of records: ctypes' own accessors, behind checks."""

from __future__ import annotations

import ctypes
from ctypes import addressof, sizeof
from operator import attrgetter

from .kinds import Integer, Kind, renamed
from .ownership import note_plain_address, subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Field(property):
    """`offset` and `size` count bytes. A bit-field has `bit_size` bits, `bit_offset` bits into them."""

    name: str
    kind: Kind
    offset: int
    size: int
    bit_offset: int
    bit_size: int
    is_bitfield: bool
    is_anonymous = False

    def __repr__(self) -> str:
        return f"<Field {self.name}: {self.kind.name} at {self.offset}>"


class BitsKind(Kind):
    """A bit-field. ctypes places and reads these wrongly in several cases, so it is not asked."""

    def __init__(self, base: Integer, bit: int, width: int) -> None:
        super().__init__(f"{base.name} : {width}")
        self.base, self.bit, self.width = base, bit, width
        self.ctype = ctypes.c_ubyte * ((bit + width + 7) // 8)
        self.least = -(1 << width - 1) if base.low else 0
        self.load = lambda storage: self.snapshot(addressof(storage))

    def _storage(self, address: int) -> int:
        return int.from_bytes(ctypes.string_at(address, sizeof(self.ctype)), "little")

    def snapshot(self, address: int) -> Any:
        number = ((self._storage(address) >> self.bit) - self.least) % (1 << self.width) + self.least
        return self.base.load(number) if self.base.load else self.base.ctype(number).value

    def store(self, view: Any, address: int, value: Any) -> None:
        number, mask = self.base.convert(value), (1 << self.width) - 1
        if not 0 <= number - self.least <= mask:
            raise OverflowError(f"{number} does not fit in {self.name} ({self.least} to {self.least + mask})")
        storage = self._storage(address) & ~(mask << self.bit) | (number & mask) << self.bit
        ctypes.memmove(address, storage.to_bytes(sizeof(self.ctype), "little"), sizeof(self.ctype))


def accessor_at(ctype: Any, offset: int) -> Any:
    """ctypes' accessor for a value at any offset. It works on every record, not only on its own."""
    fields = [("before", ctypes.c_ubyte * offset), ("value", ctype)]
    return subclass(ctypes.Structure, "Holder", {"_pack_": 1, "_layout_": "ms", "_fields_": fields}).value


def _setter(where: str, kind: Kind, offset: int) -> Any:
    """It assigns to `_unchecked_`, which stands for ctypes' own accessor."""
    low, high = kind.low, kind.high
    store = kind.store

    def set_checked(self: Any, value: Any) -> None:
        try:
            store(self, addressof(self) + offset, value)
        except Exception as error:
            raise renamed(error, where) from None

    def set_number(self: Any, value: Any) -> None:
        if type(value) is int and low <= value <= high or type(value) is kind.cls:
            self._unchecked_ = value
        else:
            set_checked(self, value)

    def set_address(self: Any, value: Any) -> None:
        if type(value) is int and low <= value <= high or type(value) is kind.cls:
            self._unchecked_ = value
            if self._objects or self._b_base_ is not None:  # it may have had a target
                note_plain_address(self, addressof(self) + offset, int(value))
        else:
            set_checked(self, value)

    if low > high and kind.cls is None:  # nothing may be stored as it is
        return set_checked
    return set_number if type(kind).store is Kind.store else set_address


def make_field(record: Any, name: str, kind: Kind, offset: int, accessor: Any) -> Field:
    # Going through an attribute takes a quarter less time than calling the accessor, whether to read or to
    # write. So the accessor gets one, whose name is put into the setter's code: `exec` would slow first use.
    unchecked, setter = f"_unchecked_{name}_", _setter(f"{record.__name__}.{name}", kind, offset)
    setattr(record, unchecked, accessor)
    names = [unchecked if used == "_unchecked_" else used for used in setter.__code__.co_names]
    setter.__code__ = setter.__code__.replace(co_names=tuple(names))
    stored, read = attrgetter(unchecked), kind.read
    field = Field((lambda self: read(stored(self))) if read else stored, setter, doc=kind.name)
    field.name, field.kind, field.offset, field.size = name, kind, offset, sizeof(kind.ctype)
    field.is_bitfield = isinstance(kind, BitsKind)
    field.bit_offset, field.bit_size = (kind.bit, kind.width) if isinstance(kind, BitsKind) else (0, 8 * field.size)
    return field
