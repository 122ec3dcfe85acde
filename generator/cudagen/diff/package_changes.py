"""Compares two packages: every module on every platform, with each change told once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..ir.targets import OTHERS, PRIMARY
from ..passes.selection import all_names
from .changes import Change, Kind
from .module_changes import Comparison


def _on_all_platforms(old: ir.StoredModule, new: ir.StoredModule) -> list[Change]:
    changes = {(change.kind, change.name): change for change in Comparison(old, new, PRIMARY.name)}
    for platform in (target.name for target in OTHERS):
        for change in (
            Comparison(old, new, platform) if old.variants.get(platform) or new.variants.get(platform) else ()
        ):
            key = change.kind, change.name
            if (known := changes.get(key)) is None:
                changes[key] = replace(change, platforms=(platform,))
            elif own := [detail for detail in change.details if detail not in known.details]:
                changes[key] = replace(known, details=(*known.details, f"on {platform}: {', '.join(own)}"))
            elif known.platforms:
                changes[key] = replace(known, platforms=(*known.platforms, platform))
    return [replace(change, module=new.name) for change in changes.values()]


def _whole(kind: Kind, module: ir.StoredModule) -> Change:
    own = frozenset(all_names(module)) - module.shared.keys()
    return Change(kind, module.name, (module.name,), (module.header,), module=module.name, reached_by=own)


def _changes(old: ir.Api, new: ir.Api) -> Iterator[Change]:
    before, after = ({module.name: module for module in api.modules} for api in (old, new))
    yield from (_whole(Kind.MODULE_REMOVED, module) for name, module in before.items() if name not in after)
    yield from (_whole(Kind.MODULE_ADDED, module) for name, module in after.items() if name not in before)
    shared = {name for module in (*old.modules, *new.modules) for name in module.shared}
    alike = defaultdict(list)
    for name, module in after.items():
        for change in _on_all_platforms(before[name], module) if before.get(name, module) != module else ():
            alike["" if change.name in shared else name, change.kind, change.name, change.details].append(change)
    # A shared type is told in the module that defines it, with the users that it has in the others.
    for twins in alike.values():
        told = min(twins, key=lambda change: change.name in after[change.module].shared)
        yield replace(told, reached_by=frozenset(name for twin in twins for name in (*twin.names, *twin.reached_by)))


def compare_packages(old: ir.Api, new: ir.Api) -> list[Change]:
    """Breaking changes first, then by module and kind."""
    order = list(Kind)
    return sorted(
        _changes(old, new),
        key=lambda change: (not change.kind.breaking, change.module, order.index(change.kind), change.name),
    )
