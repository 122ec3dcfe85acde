"""Compares two releases of one module on one platform, name by name."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..ir.targets import SCALARS
from ..toolchain.toolkit import release
from .changes import Change, Kind
from .function_changes import function_change, successor
from .names import Names
from .record_changes import Records
from .type_changes import Types

_VALUES = ir.Constant | ir.Enumerator


def _only_in(names: Names, other: Names) -> list[list[str]]:
    """Grouped by what they stand for."""
    groups = defaultdict(list)
    for name, entry in names.meanings.items():
        if name not in other.meanings:
            groups[name if isinstance(entry, _VALUES) else entry.name].append(name)
    return list(groups.values())


def _sort(entry: ir.Declaration) -> str:
    if isinstance(entry, ir.Record):
        return entry.keyword
    return "constant" if isinstance(entry, _VALUES) else type(entry).__name__.lower()


class Comparison:
    def __init__(self, old: ir.StoredModule, new: ir.StoredModule, platform: str) -> None:
        self._old, self._new = Names(old, platform), Names(new, platform)
        self._types = Types(self._old, self._new)
        self._records = Records(self._types)

    def __iter__(self) -> Iterator[Change]:
        yield from self._removed()
        groups = defaultdict(list)
        for name, before in self._old.meanings.items():
            if after := self._new.meanings.get(name):
                groups[before.name, after.name].append(name)
        for names in groups.values():
            yield from self._kept(self._old.written(names), tuple(names))
        yield from self._added()

    def _removed(self) -> Iterator[Change]:
        """An enum that goes takes its enumerators along, and a record its nested types."""
        old, new = self._old, self._new
        for names in _only_in(old, new):
            entry, parts = old.meanings[names[0]], []
            if (enum := old.enum_of.get(names[0])) in old.meanings and enum not in new.meanings:
                continue
            if isinstance(entry, ir.Enum) and entry.name in names:
                parts = [member.name for member in entry.enumerators if member.name not in new.meanings]
            elif isinstance(entry, ir.Record) and entry.name in names:
                parts = sorted(self._records.nested_names(entry))
            heir = self._heir(names[0], entry)
            yield Change(Kind.REMOVED, old.written(names), (*names, *parts), (f"use {heir}",) if heir else ())

    def _heir(self, name: str, entry: ir.Declaration) -> str:
        """What a removed function or enum is called now, if it lives on."""
        if isinstance(entry, ir.Function):
            return successor(name, entry, self._types)
        homes = {self._new.enum_of.get(member.name) for member in getattr(entry, "enumerators", ())}
        names = [name for name, meaning in self._new.meanings.items() if {meaning.name} == homes]
        return self._new.written(names) if names else ""

    def _added(self) -> Iterator[Change]:
        old, new = self._old, self._new
        for names in _only_in(new, old):
            entry = new.meanings[names[0]]
            if isinstance(entry, ir.Function):
                kind = Kind.NEW_FUNCTION
            else:
                kind = Kind.NEW_VALUE if isinstance(entry, _VALUES | ir.Variable) else Kind.NEW_TYPE
            yield Change(kind, new.written(names), tuple(names))
        for function in new.module.without_roles:
            names = [name for name, entry in new.meanings.items() if entry.name == function]
            if names and function not in old.module.without_roles:
                yield Change(Kind.NO_ROLES, new.written(names), tuple(names))

    def _kept(self, name: str, names: tuple[str, ...]) -> Iterator[Change]:
        before, after = self._old.meanings[name], self._new.meanings[name]
        if change := self._difference(before, after):
            reached_by = self._old.leading_to(names) if change.kind.breaking else frozenset()
            yield replace(change, name=name, names=names, reached_by=reached_by)
        if isinstance(before, ir.Record) and isinstance(after, ir.Record):
            yield from self._records.member_changes(before, after, name)
        deprecated = [n for n in names if self._old.deprecation(n) is None and self._new.deprecation(n) is not None]
        if deprecated:
            message = self._new.deprecation(deprecated[0])
            yield Change(
                Kind.DEPRECATED, self._old.written(deprecated), tuple(deprecated), (message,) if message else ()
            )

    def _difference(self, before: ir.Declaration, after: ir.Declaration) -> Change | None:
        match before, after:
            case ir.Function() as old, ir.Function() as new:
                return function_change(old, new, self._types)
            case ir.Record() as old_record, ir.Record() as new_record:
                return self._records.layout_change(old_record, new_record)
            case ir.Enum() as old_enum, ir.Enum() as new_enum:
                return self._enum(old_enum, new_enum)
            case ir.Variable(symbol=was), ir.Variable(symbol=now) if was != now:
                return _change(Kind.MOVED, f"{was} -> {now}", symbol=[was, now])
            case ir.Typedef(align=old_align), ir.Typedef(align=new_align) if old_align != new_align:
                return _change(Kind.RETYPED, f"alignment {old_align or 'as usual'} -> {new_align or 'as usual'}")
            case (ir.Typedef() | ir.Variable()) as a, (ir.Typedef() | ir.Variable()) as b if type(a) is type(b):
                same = self._types.same(a.type, b.type)
                return None if same else _change(Kind.RETYPED, self._types.becomes(a.type, b.type))
            case (ir.Constant() | ir.Enumerator()) as old_value, (ir.Constant() | ir.Enumerator()) as new_value:
                return self._value(old_value.value, new_value.value)
        return _change(Kind.RETYPED, f"{_sort(before)} becomes {_sort(after)}")

    def _enum(self, old: ir.Enum, new: ir.Enum) -> Change | None:
        details = []
        if SCALARS[old.storage].size != SCALARS[new.storage].size:
            details.append(f"{old.storage} becomes {new.storage}")
        before, after = self._old.module.flag_sets, self._new.module.flag_sets
        if before is not None and after is not None and (old.name in before) != (new.name in after):
            details.append("IntFlag becomes IntEnum" if old.name in before else "IntEnum becomes IntFlag")
        return _change(Kind.RETYPED, *details) if details else None

    def _value(self, old: float | str | bytes, new: float | str | bytes) -> Change | None:
        """The release's own number is in the report's heading, and would make every upgrade a breaking one."""
        versions = self._old.module.version, self._new.module.version
        is_release = isinstance(old, int) and isinstance(new, int) and (release(old), release(new)) == versions
        if repr(old) == repr(new) or (is_release and versions[0] != versions[1]):
            return None
        shown = (f"bytes {value.hex()}" if isinstance(value, bytes) else repr(value) for value in (old, new))
        return _change(Kind.VALUE, " -> ".join(shown))


def _change(kind: Kind, *details: str, **facts: object) -> Change:
    """The caller knows its names."""
    return Change(kind, "", (), details, facts)
