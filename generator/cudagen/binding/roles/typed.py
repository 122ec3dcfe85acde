"""`void *` parameters whose type an attribute or an option decides."""

from typing import ClassVar

from ...profiles.role_syntax import Role
from ..draft import Mistake
from ..value_tables import ValueTable
from .base import BaseRole
from .sequences import listed_numbers
from .supplied import Filled, Supplied


class _Tabled(BaseRole):
    table: ValueTable


class Attribute(_Tabled):
    names: ClassVar[tuple[str, ...]] = ("attribute", "setting")
    arity, template = (2, 3), "attribute"
    size = ""  # the parameter in which the caller gives it

    @classmethod
    def writes(cls, entry: Role) -> bool:
        return not entry.kind.endswith("setting")

    def resolve(self, *arguments: str) -> None:
        draft, (key, table, *sized) = self.draft, arguments
        self.key, self.table = draft.number(key).name, draft.table("attributes", table)
        self.held = draft.local(f"{self.name}_storage")
        if sized and self.table.has_open_arrays:
            self.size = draft.number(sized[0]).name
        elif sized:
            Supplied(draft, draft.parameter(sized[0]), self, f"{self.held}.size")
        elif self.table.has_open_arrays and self.word == "attribute":
            raise Mistake(f"the table {table} has an open array, so a third argument must name the size")
        if self.word == "setting":
            self.data_pointee()
            self.optional = False
            self.takes("_typing.Any", f"a value of the type that {self.key} has")
        else:
            self.require_writable()
            self.returns("_typing.Any", f"a value of the type that {self.key} has")


class Attributes(_Tabled):
    names, arity, template = ("attributes",), (2, 3), "attributes"
    is_output = True

    def resolve(self, *arguments: str) -> None:
        keys, table, *sizes = arguments
        self.require_addresses(self.parameter)
        self.lists = [listed_numbers(self, label) for label in (keys, *sizes)]
        self.table = self.draft.table("attributes", table)
        self.returns(f"{self.hints.builtin('list')}[_typing.Any]", f"a list with a value for each of {self.lists[0]}")


class Options(_Tabled):
    names, arity, template = ("options",), (3, 3), "options"

    def resolve(self, *arguments: str) -> None:
        draft, key, (values, count, table) = self.draft, self.pointee(), arguments
        if not draft.is_integer(key):
            raise self.refuse("does not point to integers or enums")
        self.require_addresses(draft.parameter(values))
        self.spec, self.table, self.held = draft.spec(key), draft.table("options", table), self.name
        Filled(draft, draft.parameter(values), self, "values")
        Supplied(draft, draft.parameter(count), self, f"{self.name}.count")
        self.takes(f"_typing.Mapping[{self.hints.output(key)}, _typing.Any]", "a dict from option to value")
