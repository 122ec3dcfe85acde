"""What each name of a module stands for on one platform, behind aliases and typedefs."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from .. import ir
from ..passes.selection import reachable


def is_unnamed(item: object) -> bool:
    """A nested type whose name is only a number, which the next release may give to another."""
    return isinstance(item, ir.Record | ir.Enum) and bool(item.parent) and not item.spelling


class Names:
    def __init__(self, module: ir.StoredModule, platform: str) -> None:
        self.module, self.items = module, module.items_on(platform)
        self._declared: dict[str, ir.Declaration] = dict(self.items)
        self.enum_of: dict[str, str] = {}
        for item in self.items.values():
            for member in item.enumerators if isinstance(item, ir.Enum) else ():
                self._declared[member.name], self.enum_of[member.name] = member, item.name
        behind = {name: self._behind(entry) for name, entry in self._declared.items() if not is_unnamed(entry)}
        self.meanings = {name: entry for name, entry in behind.items() if not isinstance(entry, ir.Unavailable)}

    def _behind(self, entry: ir.Declaration) -> ir.Declaration:
        while isinstance(entry, ir.Alias) and entry.target in self._declared:
            entry = self._declared[entry.target]
        if isinstance(entry, ir.Typedef) and not entry.align:
            return ir.definition(entry.type, self.items) or entry
        return entry

    def deprecation(self, name: str) -> str | None:
        own = self._declared[name].deprecated
        return self.meanings[name].deprecated if own is None else own

    def written(self, names: Iterable[str]) -> str:
        """Of several names for one thing, the one that users write: `X` rather than `X_v2`, `X_st` or a synonym."""

        def rank(name: str) -> tuple[bool, bool, bool, int, str]:
            own, meaning = self._declared[name], self.meanings[name]
            is_stem = own is not meaning and meaning.name.startswith(name)
            is_type_macro = isinstance(own, ir.Alias) and not isinstance(meaning, ir.Function | ir.Variable)
            return not is_stem, is_type_macro, own is meaning, len(name), name

        return min(names, key=rank)

    @cached_property
    def _users(self) -> defaultdict[str, list[str]]:
        users = defaultdict(list)
        for item in self.items.values():
            for name in ir.references(item):
                users[name].append(item.name)
        return users

    def leading_to(self, names: Iterable[str]) -> frozenset[str]:
        """The functions and types that mention these, at any remove."""
        return frozenset(reachable(names, self._users.__getitem__))
