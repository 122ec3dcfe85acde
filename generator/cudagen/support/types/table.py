"""A raw module: a table of declarations, each of which becomes an attribute on first use."""

from __future__ import annotations

import ctypes
import os
import sys
from _thread import RLock

from ..errors import UnavailableError
from ..loading.loader import library_of
from .all_ones import AllOnes
from .arrays import BytesKind, array_kind
from .enums import EnumKind
from .functions import SignatureKind, Unavailable, or_unavailable
from .handles import OpaqueKind
from .kinds import Float, Integer, Kind, integer_class, number_kind
from .ownership import CONSTANTS, CData
from .pointers import ArgumentsKind, DevicePointer, PointerKind
from .raw_calls import bind
from .records import RecordKind, realigned
from .specs import CTYPES_NAMES, split_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

Entry = tuple["Any", ...]

if sys.platform == "win32":
    PLATFORM = "windows-x64"
else:
    PLATFORM = "linux-aarch64" if os.uname().machine == "aarch64" else "linux-x86_64"
_BY_PLATFORM = {
    "linux-x86_64": {"char": "c_byte", "wchar_t": "c_int32"},
    "linux-aarch64": {"char": "c_ubyte", "wchar_t": "c_uint32"},
    "windows-x64": {
        "char": "c_byte",
        "wchar_t": "c_uint16",
        "long": "c_int32",
        "unsigned long": "c_uint32",
        "long double": "c_double",
    },
}

# Types lead into one another across modules, so one lock covers building them all.
LOCK = RLock()
if sys.platform != "win32":  # a child must not inherit half a type, or a lock that no thread of its own holds
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)
_incomplete: list[Kind] = []
_scalars: dict[str, Kind] = {"void": Kind("void")}
_scalars["va_list"] = PointerKind("va_list", _scalars["void"], const=False)


def _scalar(name: str) -> Kind:
    if name not in _scalars:
        ctype = getattr(ctypes, _BY_PLATFORM[PLATFORM].get(name) or CTYPES_NAMES[name])
        _scalars[name] = number_kind(Float if ctype._type_ in "fdg" else Integer, name, ctype)
    return _scalars[name]


def _is_plain_integer(kind: Kind) -> bool:
    return isinstance(kind, Integer) and not isinstance(kind, EnumKind) and kind.ctype is not ctypes.c_bool


def _complete(record: Kind) -> None:
    """After a KeyboardInterrupt it stays on the list, and the next use finishes it."""
    try:
        record.complete()
    except UnavailableError:
        _incomplete.remove(record)
        raise
    if record in _incomplete:
        _incomplete.remove(record)


def _restore_layout_module() -> None:
    """From 3.14 on, ctypes imports a module for each record, and at exit `sys.modules` is empty.

    The package's own 16-bit floats have made ctypes load it.
    """
    sys.modules.update({"ctypes": ctypes, "ctypes._layout": vars(ctypes)["_layout"]})


class Kinds(dict[str, Kind]):
    """Finished kinds by their notation. Reading needs no lock."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __missing__(self, spec: str) -> Kind:
        with LOCK:
            if sys.version_info >= (3, 14) and sys.is_finalizing():
                _restore_layout_module()
            kind = self._table.declare(spec)
            kind.complete()
            while _incomplete:
                _complete(_incomplete[-1])
            self[spec] = kind
            return kind


class Table:
    """templates/python/module.py.j2 describes the entries. `siblings` are the modules that own shared types."""

    def __init__(
        self,
        namespace: dict[str, Any],
        entries: dict[str, Entry],
        *,
        library: str,
        siblings: dict[str, Any] | None = None,
        variants: dict[str, dict[str, Entry]] | None = None,
        docs: dict[str, str] | None = None,
        exported_enumerators: Collection[str] | None = None,
        subset: bool = False,
    ) -> None:
        if ctypes.sizeof(ctypes.c_void_p) != 8:
            raise ImportError("these bindings are for 64-bit Python")
        self.module, self.entries = namespace["__name__"], entries
        entries.update((variants or {}).get(PLATFORM, {}))
        self.library = library_of(library)
        self.docs, self._subset, self._exported = docs or {}, subset, exported_enumerators
        self.kinds = Kinds(self)
        self._namespace, self._siblings = namespace, siblings or {}
        self._declared: dict[str, Kind] = {}
        self._enum_rows: dict[str, str] | None = None
        self._install()

    def _install(self) -> None:
        """After `importlib.reload`, old and new classes must not mix. If nothing has changed, the old table stays."""
        if old := self._namespace.get("__table__"):
            if (old.entries, old.docs, old.library) == (self.entries, self.docs, self.library):
                return
            for name in old.names():
                self._namespace.pop(name, None)
        self._namespace.update(__getattr__=self.attribute, __dir__=self.names, __table__=self)

    def _enums(self) -> dict[str, str]:
        """Each enum's lines, `NAME = value`."""
        if self._enum_rows is None:
            self._enum_rows = {
                name: entry[2]
                for name, entry in self.entries.items()
                if len(entry) == 3 and entry[0] in ("enum", "flags", "shared")
            }
        return self._enum_rows

    def _enumerator(self, name: str) -> tuple[str, int] | None:
        """Its enum and its value. Searching the text is quicker than indexing it first. Imports ask for a path."""
        if name == "__path__" or self._exported is not None and name not in self._exported:
            return None
        sought = f" {name} = "
        for owner, rows in self._enums().items() if name.isidentifier() else ():
            if sought in rows:
                return owner, int(rows.partition(sought)[2].partition("\n")[0])
        return None

    def names(self) -> list[str]:
        enumerators = " ".join(self._enums().values()).split()[::3] if self._exported is None else self._exported
        return sorted({*self.entries, *enumerators})

    def attribute(self, name: str) -> Any:
        if name in self._namespace:
            return self._namespace[name]
        if name == "__all__":
            return self.names()
        if self.is_made_anew(name):
            return self._build(name)
        if name in self.entries:
            with LOCK:
                if name not in self._namespace:
                    self._namespace[name] = self._build(name)
                return self._namespace[name]
        if found := self._enumerator(name):
            return self._namespace.setdefault(name, self.kinds[found[0]].public(found[1]))
        raise self.missing(self.module, name)

    def is_made_anew(self, name: str) -> bool:
        """Each use of a constant record gives a copy, as assigning it does in C, so that nothing can change it."""
        sort, target, *_ = self.entries.get(name, ("", ""))
        return bool(sort == "constant object" or sort == "alias" and self.is_made_anew(target))

    def missing(self, module: str, name: str) -> AttributeError:
        message = f"module {module!r} has no attribute {name!r}"
        if self._subset and not name.startswith("__"):
            message += (
                f". This package is a subset: add --allow {name} (or to `allow` in [tool.cudagen]) and run cudagen"
            )
        return AttributeError(message, name=name, obj=sys.modules.get(module))

    def _build(self, name: str) -> Any:
        sort, *detail = self.entries[name]
        if sort == "alias":
            return self.attribute(detail[0])
        if sort == "shared":
            return self._sibling(detail[0]).attribute(name)
        if sort == "constant":
            return self._constant(*detail)
        if sort == "all ones":
            return AllOnes(detail[0])
        if sort == "constant object":
            made, data = self.kinds[detail[0]].ctype(), bytes.fromhex(detail[1])
            ctypes.memmove(ctypes.addressof(made), data.ljust(ctypes.sizeof(made), b"\0"), ctypes.sizeof(made))
            return made
        if sort in ("function", "variable", "unavailable"):
            value = self._symbol(name, sort, detail[0])
        elif sort == "realigned":
            value = realigned(self.kinds[name], name, self.module, detail[1])
        elif sort in ("typedef", "device pointer") and _is_plain_integer(self.kinds[name]):
            value = self._integer_class(name, sort == "device pointer", detail[0].removeprefix("const "))
        else:
            value = self.kinds[name].public
        if name in self.docs and sort in ("function", "struct", "union", "enum", "flags"):
            value.__doc__ = self.docs[name]
        return value

    def _integer_class(self, name: str, is_address: bool, target: str) -> Any:
        if target in self.entries and (self.attribute(target)._is_address_ or not is_address):
            return self.attribute(target)
        return integer_class(name, self.module, self.kinds[name].ctype, is_address)

    def _constant(self, value: Any, spec: str = "") -> Any:
        if not spec:
            return value
        kind = self.kinds[spec]
        if isinstance(kind, Float):
            return float(value)
        constant = ctypes.cast(value, kind.ctype) if isinstance(kind, PointerKind) else kind.public(value)
        if isinstance(constant, CData):
            CONSTANTS[ctypes.addressof(constant)] = constant
        return constant

    def _symbol(self, name: str, sort: str, spec: str) -> Any:
        if sort == "unavailable":
            return Unavailable(name, lambda: self.kinds[name])
        try:
            kind = self.kinds[spec]
        except UnavailableError:  # one of its types is not to be had on this platform
            return Unavailable(name, lambda: self.kinds[spec])
        if isinstance(kind, SignatureKind):
            return or_unavailable(name, lambda: bind(kind, name, *self.locate(name)), kind)
        return or_unavailable(name, lambda: kind.ctype.in_dll(*self.locate(name)[::-1]))

    def locate(self, name: str) -> tuple[str, Any]:
        """The symbol for a function or variable, and the library, which is known to have it."""
        _, _, since, symbol = (*self.entries[name], "", "")[:4]
        return symbol or name, self.library.with_symbol(symbol or name, since)

    def _sibling(self, module: str) -> Table:
        table: Table = self._siblings[module].__table__
        return table

    def declare(self, spec: str, use: str = "") -> Kind:
        """The kind for a notation, under the lock. Records behind pointers may still lack their fields."""
        if use == "arguments":
            return ArgumentsKind(spec, self.declare("*void"), const=False)
        if use == "pitched":
            pointer: Any = self.declare(spec)
            return pointer.pitched()  # type: ignore[no-any-return]
        if use == "text":
            return self._array(self._resolved(spec), text=True)
        spec = spec.removeprefix("const ")
        if spec not in self._declared:
            kind = self._new_kind(spec)
            self._declared.setdefault(spec, kind)
        return self._declared[spec]

    def _resolved(self, spec: str) -> str:
        while self.entries.get(bare := spec.removeprefix("const "), ("",))[0] == "typedef":
            spec = spec[: -len(bare)] + self.entries[bare][1].removeprefix("const " if bare != spec else "")
        return spec

    def _new_kind(self, spec: str) -> Kind:
        if spec[0] == "*":
            target = self.declare(spec[1:])
            if isinstance(target, OpaqueKind):
                return target.handle
            if isinstance(target, SignatureKind):
                return target.pointer
            return PointerKind(spec, target, self._resolved(spec[1:]).startswith("const "))
        if spec[0] == "[":
            return self._array(spec, text=False)
        if spec[0] == "(":
            parameters, variadic, result = split_signature(spec)
            kinds = [(name, self.declare(type_)) for name, type_ in parameters]
            return SignatureKind(spec, kinds, variadic, self.declare(result))
        return self._named(spec, *self.entries[spec]) if spec in self.entries else _scalar(spec)

    def _array(self, spec: str, text: bool) -> Kind:
        length, _, element = spec.removeprefix("const ")[1:].partition("]")
        inner = self._resolved(element)
        kind = self._array(inner, text) if text and inner[0] == "[" else self.declare(element)
        return BytesKind(int(length or 0), text) if kind.name == "char" else array_kind(kind, int(length or 0))

    def _named(self, name: str, sort: str, *detail: Any) -> Kind:
        if sort in ("typedef", "alias", "realigned"):
            return self.declare(detail[0])
        if sort == "shared":
            return self._sibling(detail[0]).declare(name)
        if sort == "device pointer":
            return number_kind(DevicePointer, name, self.declare(detail[0]).ctype)
        if sort in ("enum", "flags"):
            return EnumKind(name, _scalar(detail[0]).ctype, detail[1], sort == "flags", self.module, LOCK)
        if sort in ("opaque", "stream"):
            return OpaqueKind(name, self.module, detail[0], sort == "stream")
        if sort == "unavailable":
            raise UnavailableError(f"{name} is not available on {PLATFORM}: {detail[0]}")
        record = RecordKind(name, self.module, self.declare, (sort, *detail))
        _incomplete.append(record)
        return record
