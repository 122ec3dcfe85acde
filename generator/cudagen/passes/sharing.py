"""Types that several modules declare alike become one class, defined in one of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .. import ir


def _alike(name: str, module: ir.Module, other: ir.Module) -> bool:
    item, twin = module.items[name], other.items.get(name)
    variants = (
        differing.get(name) == other.variants[platform].get(name) for platform, differing in module.variants.items()
    )
    return item == twin and all(variants)


def _same_types(module: ir.Module, other: ir.Module) -> set[str]:
    """Those that are alike, and whose parts all are."""
    types = (name for name in module.items.keys() & other.items.keys())
    same = {
        name
        for name in types
        if isinstance(module.items[name], ir.Record | ir.Enum | ir.Typedef) and _alike(name, module, other)
    }
    users, different = defaultdict(list), []
    for name in same:
        for part in ir.references(module.items[name]):
            users[part].append(name)
            if part in module.items and part not in same:
                different.append(name)
    while different:
        if (name := different.pop()) in same:
            same.remove(name)
            different += users[name]
    return same


def share_types(modules: Sequence[ir.Module]) -> list[ir.Module]:
    """The owner is the first module whose own headers define the type, or else the first that has it."""
    order = {module.name: position for position, module in enumerate(modules)}

    def rank(module: ir.Module, name: str) -> tuple[bool, int]:
        return name in module.foreign, order[module.name]

    result = []
    for module in modules:
        owners: dict[str, ir.Module] = {}
        for other in modules:
            for name in _same_types(module, other) if other is not module else ():
                if rank(other, name) < rank(owners.get(name, module), name):
                    owners[name] = other
        result.append(replace(module, shared={name: owners[name].name for name in module.items if name in owners}))
    return result
