"""Decides which items a module keeps, and stops the run at those that cannot be bound."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from .. import ir
from ..diagnostics import InputError, describe

_MOST_SHOWN = 20
Needs = Callable[[ir.Item], Iterable[str]]


def reachable(start: Iterable[str], successors: Callable[[str], Iterable[str]]) -> set[str]:
    reached, waiting = set(), list(start)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += successors(name)
    return reached


def _containers(module: ir.Module) -> dict[str, str]:
    return {name: enum.name for name, (enum, _) in module.enumerators().items()}


def only(module: ir.Module, kept: Collection[str]) -> ir.Module:
    def filtered(items: Mapping[str, ir.Item]) -> dict[str, ir.Item]:
        return {name: item for name, item in items.items() if name in kept}

    return replace(module, items=filtered(module.items), variants={k: filtered(v) for k, v in module.variants.items()})


def all_names(module: ir.Module) -> list[str]:
    return [*module.items, *module.enumerators()]


def closure(module: ir.Module, wanted: Iterable[str], also_needs: Needs = lambda item: ()) -> ir.Module:
    """The wanted names and what they need. The other names of a kept function or type come along."""
    containers = _containers(module)
    synonyms = defaultdict(list)
    for item in module.items.values():
        if item.name in module.foreign:
            continue
        if isinstance(item, ir.Alias) and item.target in module.items:
            synonyms[item.target].append(item.name)
        elif isinstance(item, ir.Typedef) and isinstance(item.type, ir.Named):
            is_tagged = isinstance(ir.definition(item.type, module.items), ir.Record | ir.Enum)
            if is_tagged:
                synonyms[item.type.name].append(item.name)

    def successors(name: str) -> Iterable[str]:
        if (item := module.items.get(name)) is None:
            return [containers[name]] if name in containers else ()
        if isinstance(item, ir.Unavailable):
            return [item.needs]
        return [*ir.references(item), *synonyms[name], *also_needs(item)]

    return only(module, reachable(wanted, successors))


def without_foreign(module: ir.Module) -> ir.Module:
    """From other libraries' headers, only what this one needs."""
    return closure(module, (name for name in module.items if name not in module.foreign)) if module.foreign else module


def _named_by(module: ir.Module, name: str) -> list[str]:
    """Skipping a rename skips its function, and skipping a typedef an unbindable record behind it."""
    item = module.items.get(name)
    if isinstance(item, ir.Alias) and isinstance(module.items.get(item.target), ir.Function | ir.Unavailable):
        return [name, item.target]
    behind = ir.definition(item.type, module.items) if isinstance(item, ir.Typedef) else None
    return [name, behind.name] if isinstance(behind, ir.Unavailable) else [name]


def skip(module: ir.Module, names: Collection[str]) -> ir.Module:
    """Leaves out these declarations, and all that cannot do without them. Records behind pointers turn opaque."""
    skipped = {found for name in names for found in _named_by(module, name)} & set(all_names(module))
    if not skipped:
        return module
    containers, needed_by, pointed_to = _containers(module), defaultdict(list), set()
    for item in module.items.values():
        for name, behind_pointer in _uses(item, module.items):
            if behind_pointer:
                pointed_to.add(name)
            else:
                needed_by[name].append(item.name)
                needed_by[containers.get(name, "")].append(item.name)
    needed_by.pop("", None)
    blamed = {
        name: cause for cause in sorted(skipped, reverse=True) for name in reachable([cause], needed_by.__getitem__)
    }
    items: dict[str, ir.Item] = {}
    left_out = list(module.left_out)
    for name, item in module.items.items():
        if name in blamed:
            reason = "by --skip" if name in skipped else f"it needs {blamed[name]}"
            left_out.append(ir.LeftOut(name, "skipped", reason, item.location))
            if name in pointed_to:
                items[name] = ir.Record(name, "struct", getattr(item, "spelling", ""), location=item.location)
        else:
            items[name] = _without_enumerators(item, skipped)
    left_out += [
        ir.LeftOut(name, "skipped", "by --skip", member.location)
        for name, (_, member) in module.enumerators().items()
        if name in skipped
    ]
    variants = {
        platform: {name: _without_enumerators(item, skipped) for name, item in differing.items() if name not in blamed}
        for platform, differing in module.variants.items()
    }
    return replace(module, items=items, variants=variants, left_out=tuple(left_out))


def _without_enumerators(item: ir.Item, skipped: Collection[str]) -> ir.Item:
    if isinstance(item, ir.Enum):
        return replace(item, enumerators=tuple(member for member in item.enumerators if member.name not in skipped))
    return item


def _uses(item: ir.Item, items: Mapping[str, ir.Item]) -> Iterable[tuple[str, bool]]:
    """Each name that the item mentions, and whether only as the target of a pointer."""
    if isinstance(item, ir.Alias | ir.Unavailable):
        yield item.target if isinstance(item, ir.Alias) else item.needs, False
    waiting = list(ir.types_of(item))
    while waiting:
        match waiting.pop():
            case ir.Named(name):
                yield name, False
            case ir.Pointer(ir.Named(name) as target) if isinstance(
                ir.definition(target, items), ir.Record | ir.Unavailable
            ):
                yield name, True
            case ir.Pointer(inner) | ir.Array(inner):
                waiting.append(inner)
            case ir.Signature(result, parameters):
                waiting += [result, *(entry.type for entry in parameters)]


def refuse_unbindable(modules: Sequence[ir.Module]) -> None:
    items = (item for module in modules for item in module.items.values())
    refused = {item.name: item for item in items if isinstance(item, ir.Unavailable) and not item.needs}
    if not refused:
        return
    shown = [describe(f"cannot bind {name} exactly: {item.reason}", item.location) for name, item in refused.items()]
    more = [f"and {len(shown) - _MOST_SHOWN} more"] if len(shown) > _MOST_SHOWN else []
    options = " ".join(f"--skip {name}" for name in refused)
    raise InputError("\n".join(shown[:_MOST_SHOWN] + more), remedy=f"To bind the rest, add: {options}")
