"""Modules that have the names of every release, for the stubs. Where releases differ, the newest form stands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .. import ir
from .unit import Unit


def united(releases: Sequence[Sequence[Unit]]) -> list[Unit]:
    """From each release's units, oldest first."""
    *older, units = map(list, releases)
    for others in reversed(older):
        units = [
            unit._replace(
                module=_with_older(unit.module, other.module), extras=tuple(dict.fromkeys(unit.extras + other.extras))
            )
            for unit, other in zip(units, others, strict=True)
        ]
    return units


def _with_older(module: ir.Module, older: ir.Module) -> ir.Module:
    enumerators = module.enumerators()
    taken = {*module.items, *enumerators}
    items = dict(module.items)
    for name, was in older.items.items():
        now = items.get(name)
        if isinstance(was, ir.Enum) and name not in enumerators:
            # An enum that has another tag now has kept its enumerators' names.
            gone = tuple(member for member in was.enumerators if member.name not in taken)
            if isinstance(now, ir.Enum):
                items[name] = replace(now, enumerators=now.enumerators + gone)
            elif now is None:
                items[name] = replace(was, enumerators=gone) if gone else _synonym(was, enumerators)
        elif isinstance(was, ir.Record) and isinstance(now, ir.Record) and was.fields and now.fields:
            reachable = {member.name for member in _members(now, module.items)}
            lost = [member for member in _members(was, older.items) if member.name not in reachable]
            items[name] = replace(now, fields=(*now.fields, *lost))
        elif name not in taken:
            items[name] = was
    shared = {name: owner for name, owner in older.shared.items() if name not in module.items}
    hidden = (module.unexported - older.enumerators().keys()) | (older.unexported - enumerators.keys())
    return replace(
        module,
        items=items,
        shared={**module.shared, **shared},
        unexported=hidden | (module.unexported & older.unexported),
    )


def _synonym(enum: ir.Enum, enumerators: Mapping[str, tuple[ir.Enum, ir.Enumerator]]) -> ir.Item:
    heirs = (enumerators[member.name][0].name for member in enum.enumerators if member.name in enumerators)
    return ir.Typedef(enum.name, ir.Named(next(heirs, enum.storage)))


def _members(record: ir.Record, items: Mapping[str, ir.Item]) -> list[ir.Field]:
    """The named ones, also from inside anonymous members."""
    return [member for member, _ in ir.members(record, items) if not member.anonymous]
