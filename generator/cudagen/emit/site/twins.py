"""The same item in another API."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations

from . import notes
from .catalog import Entry, Scope, stem

# Read without the Doxygen parser, so that each comment is parsed only on the core that writes its page.
_SEE_ALSO = re.compile(r"[\\@](?:sa|see)\b\s*+((?:.++\n?)*)")
_Pairs = Iterator[tuple[Entry, Entry]]


def _prefix(scope: Scope) -> str:
    return scope.view.unit.profile.prefix.lower()


def _listed(scopes: Sequence[Scope]) -> _Pairs:
    for one, other in permutations(scopes, 2):
        for name, twin in notes.table("twins").get(one.name, {}).get(other.name, {}).items():
            if name in one.entries and twin in other.entries:
                yield one.entries[name], other.entries[twin]
                yield other.entries[twin], one.entries[name]


def _referring_to_each_other(entries: Sequence[Entry]) -> set[tuple[Scope, Scope]]:
    functions = {entry.name: entry for entry in entries if entry.kind == "function"}
    refers = {
        (entry.scope, functions[name].scope)
        for entry in functions.values()
        for see in _SEE_ALSO.findall(entry.doc.text)
        for name in re.findall(r"\w+", see)
        if name in functions
    }
    return {(one, other) for one, other in refers if (other, one) in refers and _prefix(one) != _prefix(other)}


def _named_alike(scopes: Sequence[Scope]) -> _Pairs:
    """Any two libraries have a `Create`, so names count only between APIs that refer to each other."""
    entries = [entry for scope in scopes if _prefix(scope) for entry in scope.own_entries() if entry.principal]
    related = _referring_to_each_other(entries)
    alike = defaultdict(list)
    for entry in entries:
        name, prefix = entry.name.lower(), _prefix(entry.scope)
        if name.startswith(prefix):
            alike[entry.kind, name.removeprefix(prefix).removesuffix("_t").replace("_", "")].append(entry)
    for group in alike.values():
        for entry, other in permutations(group, 2):
            if (entry.scope, other.scope) in related and entry.root is not other.root:
                yield entry, other


class Twins:
    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._twins: dict[Entry, list[Entry]] = defaultdict(list)
        for entry, twin in dict.fromkeys((*_listed(scopes), *_named_alike(scopes))):
            self._twins[entry].append(twin)

    def of(self, entry: Entry) -> list[Entry]:
        """A tag or a versioned symbol has the twins of the name that people use."""
        kin = (other for other in entry.root.family if entry is entry.root or stem(other.name) == stem(entry.name))
        return next((self._twins[other] for other in (entry, *kin) if other in self._twins), [])
