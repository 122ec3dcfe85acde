"""Compares records member by member, under the paths that code writes: `res.linear.devPtr`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..phrases import counted, some
from .changes import Change, Kind
from .names import is_unnamed
from .type_changes import Types

_MOST_NAMED = 8
# Headers carve new members out of these, and no caller reads them.
_SPARE = re.compile(r"_*(internal_?)?(reserved|pad(ding)?|unused)_?\d*_*", re.IGNORECASE)


class _Member(NamedTuple):
    field: ir.Field
    offset: int
    nested: str  # its own type, if that is unnamed
    holder: ir.Field | None  # the anonymous member that it stands in


def _members(
    record: ir.Record, items: Mapping[str, ir.Item], prefix: str = "", base: int = 0
) -> Iterator[tuple[str, _Member]]:
    """Also those of members whose type has no name, because it is known only through them."""
    for label, field, _, offset, holders in ir.placed_members(record, items):
        if not field.anonymous:
            nested = next((name for name in ir.names_in(field.type) if is_unnamed(items.get(name))), "")
            yield prefix + label, _Member(field, base + offset, nested, holders[-1] if holders else None)
            if isinstance(inner := items.get(nested), ir.Record):
                yield from _members(inner, items, f"{prefix}{label}.", base + offset)


def _is_spare(path: str) -> bool:
    return any(map(_SPARE.fullmatch, path.split(".")))


def _outermost(paths: list[str]) -> list[str]:
    listed = set(paths)
    return [path for path in paths if path.rpartition(".")[0] not in listed]


class Records:
    def __init__(self, types: Types) -> None:
        self._types, self._old, self._new = types, types.old.items, types.new.items
        self._known: dict[tuple[str, str], Change | None] = {}

    def _both(self, old: ir.Record, new: ir.Record) -> tuple[dict[str, _Member], dict[str, _Member]]:
        return dict(_members(old, self._old)), dict(_members(new, self._new))

    def layout_change(self, old: ir.Record, new: ir.Record) -> Change | None:
        """One change for each record, of the gravest kind that applies."""
        if (key := (old.name, new.name)) not in self._known:
            self._known[key] = None
            self._known[key] = self._compare(old, new)
        return self._known[key]

    def _compare(self, old: ir.Record, new: ir.Record) -> Change | None:
        if (old.fields is None) != (new.fields is None):
            return Change(Kind.RETYPED, old.name, (), ("is now opaque" if old.fields else "is no longer opaque",))
        before, after = self._both(old, new)
        used = {path: (before[path], after[path]) for path in before if path in after and not _is_spare(path)}
        moved = {
            path: [a.offset, b.offset]
            for path, (a, b) in used.items()
            if (a.offset, a.field.bit) != (b.offset, b.field.bit)
        }
        removed = _outermost([path for path in before if path not in after and not _is_spare(path)])
        added = _outermost([path for path in after if path not in before and not _is_spare(path)])
        retyped = {path: text for path, (a, b) in used.items() if (text := self._retyping(path, a.field, b.field))}
        holds = [path for path, (a, b) in used.items() if path not in retyped and self._holds_change(a, b)]
        gravest = {
            Kind.RESIZED: old.size != new.size,
            Kind.REALIGNED: old.align != new.align,
            Kind.MEMBERS: moved or removed or retyped or old.keyword != new.keyword,
            Kind.HOLDS: holds,
            Kind.EXTENDED: added,
        }
        if (kind := next((kind for kind, applies in gravest.items() if applies), None)) is None:
            return None
        details = []
        if old.size != new.size:
            details.append(f"{old.size} -> {new.size} bytes")
        if old.align != new.align:
            details.append(f"alignment {old.align} -> {new.align}")
        if old.keyword != new.keyword:
            details.append(f"is now a {new.keyword}")
        if moved:
            details.append(f"moves {counted(len(moved), 'member')}, from {next(iter(moved))} on")
        if removed:
            details.append(f"drops {some(removed, _MOST_NAMED)}")
        details += retyped.values()
        if holds:
            details.append(f"through {some(holds, _MOST_NAMED)}")
        if added:
            details.append(f"adds {some(added, _MOST_NAMED // 2)}")
        facts = {"size": [old.size, new.size], "alignment": [old.align, new.align], "moved": moved}
        facts |= {"removed": removed, "retyped": list(retyped), "through": holds, "added": added}
        members = [path.rpartition(".")[2] for path in (*removed, *retyped)]
        vanished = [a.nested for path, a in before.items() if a.nested and path not in after]
        return Change(kind, old.name, (), tuple(details), facts, members=(*members, *vanished))

    def _retyping(self, path: str, old: ir.Field, new: ir.Field) -> str:
        if not self._types.same(old.type, new.type):
            return self._types.becomes(old.type, new.type, path)
        if old.width != new.width:
            return f"{path} has {'all its' if new.width is None else new.width} bits, not {old.width or 'all'}"
        return ""

    def _holds_change(self, before: _Member, after: _Member) -> bool:
        old, new = _held(before.field.type, self._old), _held(after.field.type, self._new)
        change = self.layout_change(old, new) if old and new and not before.nested else None
        return change is not None and change.kind.breaking

    def nested_names(self, record: ir.Record) -> set[str]:
        members = [member for _, member in _members(record, self._old)]
        holders = (name for member in members if member.holder for name in ir.names_in(member.holder.type))
        return {*holders, *(member.nested for member in members if member.nested)}

    def member_changes(self, old: ir.Record, new: ir.Record, name: str) -> Iterator[Change]:
        """A nested type is known by the member that has it; an anonymous one by the members that it has."""
        before, after = self._both(old, new)
        renumbered: dict[str, Change] = {}
        for path, a in before.items():
            if (b := after.get(path)) is None:
                continue
            if a.field.deprecated is None and b.field.deprecated is not None:
                yield Change(Kind.DEPRECATED, f"{name}.{path}", (a.field.name,))
            if old.name != new.name:  # a typedef went on to another record, and the numbers stay with each
                continue
            if a.nested and b.nested and a.nested != b.nested:
                renumbered[a.nested] = _renumbering(a.nested, b.nested, f"the type of {path}")
            if a.holder and b.holder and (a.holder.name, a.holder.type) != (b.holder.name, b.holder.type):
                was, now = (next(ir.names_in(holder.type)) for holder in (a.holder, b.holder))
                change = _renumbering(was, now, f"holds {path}, in {b.holder.name}")
                renumbered.setdefault(was, replace(change, names=(was, a.holder.name)))
        yield from renumbered.values()


def _renumbering(old: str, new: str, role: str) -> Change:
    shortened = new.removeprefix(old.partition("__bindgen_ty_")[0])
    return Change(Kind.RENUMBERED, old, (old,), (f"now {shortened}", role), {"now": new})


def _held(type_: ir.Type, items: Mapping[str, ir.Item]) -> ir.Record | None:
    """The record that a member holds by value, alone or in an array."""
    found = ir.definition(ir.innermost(type_, items), items)
    return found if isinstance(found, ir.Record) else None
