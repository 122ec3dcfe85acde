"""What leads to an item: the declarations that use a type, and its twin in another API."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

from ... import ir
from .catalog import Entry, Scope
from .snippets import signature_of

_HREF = re.compile(r'href="([^"#]*)"')
_USES = ("Taken by", "Returned by", "Held in", "Constants and variables")


def _public(entry: Entry) -> Entry:
    """The nearest name that people use."""
    return entry if entry.principal else next((other for other in entry.root.family if other.principal), entry)


def _uses(entry: Entry) -> list[tuple[str, ir.Type]]:
    item = entry.item
    if called := signature_of(item, entry.scope.items):
        return [("Returned by", called.result), *(("Taken by", parameter.type) for parameter in called.parameters)]
    use = "Constants and variables" if isinstance(item, ir.Constant | ir.Variable) else "Held in"
    return [(use, type_) for type_ in ir.types_of(item)]


def _prefix(entry: Entry) -> str:
    return entry.scope.view.unit.profile.prefix.lower()


def _mutual_references(entries: list[Entry]) -> dict[Entry, list[Entry]]:
    """For each function, those of another API that it names under "see also", and that name it."""
    roots = {entry.href: entry.root for entry in entries if entry.kind == "function"}
    seen = {root: [roots[href] for href in _HREF.findall(root.comment.see) if href in roots] for root in roots.values()}
    return {
        root: [other for other in others if _prefix(other) != _prefix(root) and root in seen[other]]
        for root, others in seen.items()
    }


def _twins(entries: list[Entry]) -> dict[Entry, dict[Entry, None]]:
    """Names that agree after the prefix, or else mutual references.

    Any two libraries have a `Create`, so names count only between APIs that refer to each other.
    """
    mutual = _mutual_references(entries)
    related = {(root.scope, other.scope) for root, others in mutual.items() for other in others}
    alike = defaultdict(list)
    for entry in entries:
        if entry.principal and entry.name.lower().startswith(_prefix(entry)):
            stem = entry.name.lower()[len(_prefix(entry)) :].removesuffix("_t").replace("_", "")
            alike[entry.kind, stem].append(entry)
    twins: dict[Entry, dict[Entry, None]] = defaultdict(dict)
    for group in alike.values():
        for entry, other in permutations(group, 2):
            if (entry.scope, other.scope) in related and entry.root is not other.root:
                twins[entry][other] = None
    named = {entry.root for entry in twins}
    return twins | {root: dict.fromkeys(map(_public, others)) for root, others in mutual.items() if root not in named}


class Relations:
    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._users: dict[tuple[Entry, str], dict[Entry, None]] = defaultdict(dict)
        entries = [entry for scope in scopes for entry in scope.own_entries()]
        for entry in entries:
            for use, type_ in _uses(entry):
                for name in ir.names_in(type_):
                    if (used := entry.scope.entries.get(name)) and used.root is not entry.root:
                        self._users[used.root, use][_public(entry)] = None
        self._twins = _twins([entry for entry in entries if _prefix(entry)])

    def users(self, entry: Entry) -> dict[str, list[Entry]]:
        found = ((use, self._users.get((entry.root, use))) for use in _USES)
        return {use: sorted(users, key=lambda user: user.name.lower()) for use, users in found if users}

    def twins(self, entry: Entry) -> list[Entry]:
        kin = (entry, *entry.root.family)
        return next((list(self._twins[other]) for other in kin if self._twins.get(other)), [])
