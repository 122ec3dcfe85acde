"""Structs and unions, laid out exactly as the generator measured them."""

from __future__ import annotations

import ctypes
import operator
from ctypes import addressof, c_ubyte, sizeof

from ..errors import UnavailableError
from .arrays import Copyable, aligned_new, kind_of_class, metaclass_for
from .fields import BitsKind, Field, accessor_at, make_field
from .kinds import Integer, Kind, signature_of
from .numpy_layouts import describe_buffers
from .ownership import NATURAL_ALIGNMENT, copy_memory, forget, subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _T = TypeVar("_T")

_ALIGNED_LIKE = {ctypes.alignment(t): t for t in (ctypes.c_longdouble, ctypes.c_int64, ctypes.c_int32, ctypes.c_int16)}
_PASSED_AS: dict[str, Any] = {
    "B": c_ubyte, "H": ctypes.c_uint16, "I": ctypes.c_uint32, "Q": ctypes.c_uint64,
    "f": ctypes.c_float, "d": ctypes.c_double,
}  # fmt: skip


class _Signature:
    """A class's `__signature__`, for `inspect`, `help` and editors."""

    def __get__(self, cls: Any, metaclass: object = None) -> Any:
        if not hasattr(cls, "_kind_") or getattr(cls.__init__, "__module__", __name__) != __name__:
            raise AttributeError("__signature__")  # a user's own `__init__` has its own
        kind = cls._kind_
        inner = [field.name for field in kind.reachable if field not in kind.fields]
        parameters = [(name, "POSITIONAL_OR_KEYWORD", kind.defaults.get(name, 0)) for name in kind.names]
        return signature_of([*parameters, *((name, "KEYWORD_ONLY", 0) for name in inner)])


_StructType = metaclass_for(ctypes.Structure, __signature__=_Signature())
_UnionType = metaclass_for(ctypes.Union, __signature__=_Signature())


def _comparison(compare: Callable[[Any, Any], bool], ordering: bool = True) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, _Record) or other._kind_.fields is not self._kind_.fields:
            return NotImplemented
        if ordering and not self._kind_.ordered:
            raise TypeError(f"{type(self).__name__} has no order, because it is or holds a union")
        return compare(snapshot(self), snapshot(other))

    return method


class _Record(Copyable):
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __eq__ = _comparison(operator.eq, ordering=False)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))


def _initialize(self: Any, /, *values: Any, **named: Any) -> None:
    """For records where ctypes' own `__init__` would count padding among the fields, or miss defaults."""
    kind = self._kind_
    if not (values or named or kind.defaults):
        return
    if len(values) > len(kind.fields):
        raise TypeError("too many initializers")
    given = dict(zip(kind.names, values, strict=False))
    if twice := given.keys() & named.keys():
        raise TypeError(f"duplicate values for field {twice.pop()!r}")
    for name, value in (kind.defaults | given | named).items():
        setattr(self, name, value)


class RecordKind(Kind):
    """The class exists at once, so that pointers can lead to it. `complete` gives it its fields."""

    is_record = True

    def __init__(self, name: str, module: str, kind_of: Callable[..., Kind], entry: tuple[Any, ...]) -> None:
        super().__init__(name)
        keyword, self.size, self.align, self._rows, *rest = entry
        options = rest[0] if rest else {}
        self.union = keyword == "union"
        self.defaults: dict[str, int] = options.get("defaults", {})
        self._passed_as: str = options.get("passed_as", "")
        self._kind_of = kind_of
        self.fields: list[Field] = []
        self.reachable: list[Field] = []  # with the fields of anonymous members
        namespace: dict[str, Any] = {"__slots__": (), "__module__": module, "_kind_": self}
        if self.align > NATURAL_ALIGNMENT:
            namespace |= {"__new__": aligned_new, "_align_": self.align}
        metaclass, base = (_UnionType, ctypes.Union) if self.union else (_StructType, ctypes.Structure)
        self.ctype = metaclass(name, (_Record, base), namespace)
        self.stand_in = self._make_stand_in() if self._passed_as else None
        self._accessors: dict[str, Any] | None = None
        self._completed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return kind_of_class, (self.ctype,)

    def complete(self) -> None:
        """Each step may be done again, so that a KeyboardInterrupt leaves nothing broken."""
        if self._completed:
            return
        members = [self._member(row) for row in self._rows.strip().splitlines()]
        native = self._native_fields(members)
        if "_fields_" not in vars(self.ctype):
            self.ctype._fields_ = native
        if sizeof(self.ctype) != self.size:
            raise UnavailableError(f"{self.name} has {self.size} bytes, but ctypes gives it {sizeof(self.ctype)} here")
        if self._accessors is None:
            self._accessors = {name: vars(self.ctype)[name] for name, _ in native}
        fields, reachable = [], []
        for name, kind, offset, anonymous in members:
            field = self._add_field(name, kind, offset, self._accessors.get(name))
            field.is_anonymous = anonymous
            fields.append(field)
            reachable.append(field)
            for inner in kind.reachable if anonymous and isinstance(kind, RecordKind) else ():
                if not inner.is_anonymous:
                    reachable.append(self._add_field(inner.name, inner.kind, offset + inner.offset, None))
        self.fields[:], self.reachable[:] = fields, reachable
        self.names = [field.name for field in fields]
        self.has_pointers = any(field.kind.has_pointers for field in fields)
        self.ordered = not self.union and all(_is_ordered(field.kind) for field in fields)
        if self.defaults or self.names != [name for name, _ in native]:
            self.ctype.__init__ = _initialize
        describe_buffers(self)
        self._completed = True

    def _member(self, row: str) -> tuple[str, Kind, int, bool]:
        """From `name: type @ offset`. Then may come `bits FIRST WIDTH`, `anonymous`, or a use that the table knows."""
        name, _, rest = " ".join(row.split()).partition(": ")
        spec, _, place = rest.partition(" @ ")
        offset, word, *bits = place.split() if " " in place else (place, "")
        kind = self._kind_of(spec, "" if word in ("anonymous", "bits") else word)
        kind.complete()
        if bits and isinstance(kind, Integer):
            kind = BitsKind(kind, *map(int, bits))
        return name, kind, int(offset), word == "anonymous"

    def _native_fields(self, members: list[tuple[str, Kind, int, bool]]) -> list[tuple[str, Any]]:
        """The members that ctypes can put in the right place, with bytes for all else."""
        native: list[tuple[str, Any]] = []
        end, align = 0, 1
        for name, kind, offset, _ in members:
            natural = ctypes.alignment(kind.ctype)
            if (
                isinstance(kind, BitsKind)
                or offset % natural
                or natural > self.align
                or (offset < end and not self.union)
            ):
                continue
            if offset > end + -end % natural:
                native.append((f"_padding_{end}_", c_ubyte * (offset - end)))
            native.append((name, kind.ctype))
            end, align = max(end, offset + sizeof(kind.ctype)), max(align, natural)
        if end + -end % align < self.size:
            native.append((f"_padding_{end}_", c_ubyte * (self.size if self.union else self.size - end)))
        reachable = max((step for step in _ALIGNED_LIKE if step <= self.align), default=1)
        if align < reachable:  # `_align_` counts only from Python 3.13 on
            native.append(("_alignment_", _ALIGNED_LIKE[reachable] * 0))
        return native

    def _add_field(self, name: str, kind: Kind, offset: int, accessor: Any) -> Field:
        if accessor is None or accessor.offset != offset:
            accessor = accessor_at(kind.ctype, offset)
        field = make_field(self.ctype, name, kind, offset, accessor)
        setattr(self.ctype, name, field)
        return field

    def _make_stand_in(self) -> Any:
        """A struct that libffi passes in the registers where C passes this record."""
        record = self.ctype
        count = self.size // sum(sizeof(_PASSED_AS[code]) for code in self._passed_as)
        fields = [(f"part_{at}", _PASSED_AS[code]) for at, code in enumerate(self._passed_as * count)]
        stand_in: Any = subclass(ctypes.Structure, self.name, {"_fields_": fields})
        copy = stand_in.from_buffer_copy

        def from_param(cls: type, value: Any, /) -> Any:
            return copy(value if type(value) is record else self.convert(value))

        record.from_param = stand_in.from_param = classmethod(from_param)
        stand_in._check_retval_ = staticmethod(record.from_buffer_copy)
        return stand_in

    @property
    def restype(self) -> Any:
        return self.stand_in or self.ctype

    def convert(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return self.ctype(*value)
        if not isinstance(value, self.ctype):
            raise self.refuse(value)
        return value

    def store(self, view: Any, address: int, value: Any) -> None:
        copy_memory(view, address, self.convert(value))

    def followed_pointers(self) -> list[int]:
        return [field.offset + offset for field in self.fields for offset in field.kind.followed_pointers()]

    def snapshot(self, address: int) -> Any:
        if self.union:
            return ctypes.string_at(address, max((field.offset + field.size for field in self.fields), default=0))
        return tuple(field.kind.snapshot(address + field.offset) for field in self.fields)

    def show(self, address: int) -> str:
        shown = (f"{field.name}={field.kind.show(address + field.offset)}" for field in self.fields)
        return f"{self.name}({', '.join(shown)})"


def _is_ordered(kind: Any) -> bool:
    return _is_ordered(kind.element) if hasattr(kind, "element") else getattr(kind, "ordered", True)


def snapshot(record: Any) -> Any:
    """The present values of a record or an array of them: hashable, and without padding."""
    return record._kind_.snapshot(addressof(record))


def copy_into(destination: _T, source: _T) -> None:
    """Overwrites a record with another of its type, as `*destination = *source` does."""
    view: Any = destination
    view._kind_.store(view, addressof(view), source)


def zero(record: Any) -> None:
    """Sets every byte of a record to 0."""
    ctypes.memset(addressof(record), 0, sizeof(record))
    forget(record, addressof(record), sizeof(record))


def alignment(type_or_value: Any) -> int:
    """C's `_Alignof`. Before Python 3.13, `ctypes.alignment` stops at 16."""
    kind = getattr(type_or_value, "_kind_", None)
    return int(kind.align) if kind else ctypes.alignment(type_or_value)


def realigned(kind: Kind, name: str, module: str, align: int) -> Any:
    """The class for a typedef that gives a record or an array a stricter alignment."""
    cls = subclass(kind.ctype, name, {"__slots__": (), "__module__": module, "__new__": aligned_new})
    cls._kind_ = kind.for_subclass(cls)
    cls._kind_.align = align
    return cls
