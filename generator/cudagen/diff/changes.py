"""One line of the report, and the kinds that lines come in."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..diagnostics import Location


class Kind(enum.Enum):
    """In the report's order. Each has a noun to count, the rest of its heading, and whether it breaks code."""

    MODULE_REMOVED = "module", "removed", True
    REMOVED = "name", "removed", True
    MOVED = "name", "moved to another symbol", True
    PARAMETERS = "function", "with the same symbol and other parameters", True
    CHECKED = "function", "changed in the checked layer only", True
    RESIZED = "record", "resized", True
    REALIGNED = "record", "realigned", True
    MEMBERS = "record", "with members moved, removed or retyped", True
    HOLDS = "record", "changed through a nested type", True
    RENUMBERED = "nested type", "renumbered", True
    RETYPED = "name", "with another type", True
    VALUE = "value", "changed", True
    DEPRECATED = "name", "newly deprecated", False
    EXTENDED = "record", "extended in place", False
    COMPATIBLE = "function", "changed compatibly", False
    MODULE_ADDED = "module", "added", False
    NEW_FUNCTION = "function", "added", False
    NEW_TYPE = "type", "added", False
    NEW_VALUE = "value", "added", False
    NO_ROLES = "function", "without roles yet, so pointers pass as in C", False

    def __init__(self, noun: str, predicate: str, breaking: bool) -> None:
        self.noun, self.predicate, self.breaking = noun, predicate, breaking


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str  # the one that users write
    names: tuple[str, ...]  # all that stand for the same thing
    details: tuple[str, ...] = ()
    facts: Mapping[str, object] = field(default_factory=dict)  # the details in full, for JSON
    module: str = ""
    platforms: tuple[str, ...] = ()  # only if Linux x86-64 is not among them
    # Whose users are touched as well: what leads to a changed type, and that type's members that are gone or retyped.
    reached_by: frozenset[str] = frozenset()
    members: tuple[str, ...] = ()
    uses: tuple[tuple[Location, str], ...] = ()
