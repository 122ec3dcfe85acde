"""What a run says of the modules that it made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .. import ir
from ..passes.unit import Unit
from ..phrases import counted, some
from ..profiles.tables import Library
from ..toolchain.toolkit import release_order

MOST_NAMED = 12
_MOST_RELEASES_NAMED = 3
_SORTS = {
    ir.Function: "function",
    ir.Record: "record",
    ir.Enum: "enum",
    ir.Typedef: "typedef",
    ir.Constant: "constant",
    ir.Variable: "variable",
}


def module_summary(module: ir.StoredModule, unit: Unit, list_left_out: bool) -> Iterator[str]:
    most = None if list_left_out else MOST_NAMED
    sorts = Counter(type(item) for item in module.items.values())
    counts = [counted(sorts[sort], noun) for sort, noun in _SORTS.items() if sorts[sort]]
    if sorts[ir.Enum]:
        counts.append(counted(len(module.enumerators()), "enumerator"))
    yield f"{module.name} ({module.header}): {', '.join(counts) or 'nothing kept'}"
    yield from _oldest_library(module, unit.asked)
    kinds = Counter(entry.kind for entry in module.left_out if entry.kind != "skipped")
    if kinds:
        hint = "" if list_left_out else " (--list-left-out names them)"
        yield f"  left out: {', '.join(counted(count, kind) for kind, count in kinds.items())}{hint}"
    if skipped := [entry.name for entry in module.left_out if entry.kind == "skipped"]:
        yield f"  skipped: {some(skipped, most)}"
    for entry in module.left_out if list_left_out else ():
        yield f"    {entry.location}: {entry.kind} {entry.name}: {entry.reason}"
    if module.without_roles:
        yield f"  no roles, so pointers pass as in C: {some(module.without_roles, most)}"
    if sorts[ir.Function] and not (unit.library or unit.profile.library != Library()):
        yield f"  no library is named: pass --library, or set CUDAGEN_{module.name.upper()}_LIBRARY when it runs"


def _oldest_library(module: ir.StoredModule, asked: frozenset[str] | None) -> Iterator[str]:
    """Of a subset, the functions that were asked for: those that only serve others are used where they exist."""
    needing: dict[str, dict[str, str]] = defaultdict(dict)
    for name, item in module.items.items():
        function = module.items.get(item.target) if isinstance(item, ir.Alias) else item
        if isinstance(function, ir.Function) and function.since and (asked is None or name in asked):
            names = needing[function.since]
            names[function.name] = min(name, names.get(function.name, name), key=len)
    releases: Sequence[str] = sorted(needing, key=release_order, reverse=True)
    for position, release in enumerate(releases[: 1 if asked is None else _MOST_RELEASES_NAMED]):
        start = "    without those," if position else f"  needs a {module.name} of"
        names_shown = some(sorted(needing[release].values()), MOST_NAMED if asked else _MOST_RELEASES_NAMED)
        yield f"{start} CUDA {release} or later, for {names_shown}"
