"""The declarations that use a type."""

from collections import defaultdict
from collections.abc import Sequence

from ... import ir
from .catalog import Entry, Scope
from .snippets import signature_of

_USES = ("Taken by", "Returned by", "Held in", "Base of", "Constants and variables")


def _uses(entry: Entry) -> list[tuple[str, ir.Type]]:
    item = entry.item
    if plan := entry.scope.plans.get(item.name):
        passed = [("Returned by" if role.result and not role.input else "Taken by", role.type) for role in plan.roles]
        return [("Returned by", plan.function.signature.result), *passed]
    if called := signature_of(item, entry.scope.items):
        return [("Returned by", called.result), *(("Taken by", parameter.type) for parameter in called.parameters)]
    if isinstance(item, ir.Typedef) and isinstance(item.type, ir.Named):
        return [("Base of", item.type)]
    use = "Constants and variables" if isinstance(item, ir.Constant | ir.Variable) else "Held in"
    return [(use, type_) for type_ in ir.types_of(item)]


class Relations:
    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._users: dict[tuple[Entry, str], dict[Entry, None]] = defaultdict(dict)
        entries = [entry for scope in scopes for entry in scope.own_entries()]
        for entry in entries:
            for use, type_ in _uses(entry):
                for name in ir.names_in(type_):
                    if (used := entry.scope.entries.get(name)) and used.root is not entry.root:
                        self._users[used.root, use][entry.public] = None

    def users(self, entry: Entry) -> dict[str, list[Entry]]:
        found = ((use, self._users.get((entry.root, use))) for use in _USES)
        return {use: sorted(users, key=lambda user: user.name.lower()) for use, users in found if users}
