"""What the words for memory ask of it, in a parameter's role or a field's rule."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from .. import ir
from .value_tables import Row, ValueTable

if TYPE_CHECKING:
    from .planner import Planner

MEMORY_WORDS = ("read", "write", "host", "host_write", "device", "device_write")


def memory_needs(word: str, beside: Mapping[str, ir.Type], planner: "Planner") -> list[str]:
    """Keywords for support/calls/memory_checks.py. One of the values `beside` it may be the kind of a copy."""
    writable, place = word.endswith("write"), word.partition("_")[0]
    needs = ["writable=True"] if writable else []
    if place in ("host", "device"):
        return [*needs, f'place="{place}"']
    kinds, items = planner.spelling.profile.work.copy_kinds, planner.spelling.items
    for value, type_ in beside.items() if kinds else ():
        enum = ir.definition(type_, items)
        if isinstance(enum, ir.Enum) and (members := [member for member in enum.enumerators if member.name in kinds]):
            side = "destination" if writable else "source"
            rows = tuple(Row(member.name, member.value, "", getattr(kinds[member.name], side)) for member in members)
            table = planner.tables.setdefault(("places", side), ValueTable(f"_{side.upper()}_PLACES", rows, False))
            return [*needs, f'place={table.variable}.get({value}, "")']
    return needs
