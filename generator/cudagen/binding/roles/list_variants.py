"""Outputs whose length has a rule of its own. templates/python/list_variants.j2 has the code."""

import keyword

from ... import ir
from .base import BaseRole, Input
from .outputs import List, Query
from .references import In
from .supplied import counter


def _new_parameter(role: BaseRole, name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise role.refuse(f"cannot have a parameter named '{name}'")
    return role.draft.local(name)


def _last_parameter(role: BaseRole, name: str) -> str:
    role.optional = role.comes_last = True
    return _new_parameter(role, name)


class PaddedList(List):
    """The call may fill only some items. The others hold the second argument, and are dropped."""

    names, arity, template = ("padded_list",), (2, 2), "padded_list"

    def size(self, *arguments: str) -> None:
        super().size(arguments[0])
        self.padding = self.draft.expression(arguments[1])


class SkippableList(List):
    """The second argument names a last parameter, which has the call made with a null pointer."""

    names, arity, template = ("skippable_list",), (2, 2), "skippable_list"

    def size(self, *arguments: str) -> None:
        super().size(arguments[0])
        self.switch = _last_parameter(self, arguments[1])
        annotation = f"{self.hints.builtin('bool')} | None"
        self.input = Input(self.switch, annotation, f"if true, C gets no {self.name}, and the list is empty")


class LimitedQuery(Query):
    """The second argument names a last parameter, with which the caller may ask for fewer."""

    names, arity, template = ("limited_query",), (2, 2), "limited_query"

    def size(self, *arguments: str) -> None:
        super().size(arguments[0])
        self.limit = _last_parameter(self, arguments[1])
        self.input = Input(self.limit, "int | None", "the most items to make, or None for as many as there can be")


class QueryRecord(Query):
    """A record that runs on past its declared size. The count is in bytes."""

    names, template = ("query_record",), "query_record"

    def resolve(self, *arguments: str) -> None:
        self.require_writable()
        if not isinstance(ir.definition(target := self.sized_pointee(), self.draft.items), ir.Record):
            raise self.refuse("does not point to a record")
        self.size(*arguments)
        self.spec = self.draft.spec(target)
        self.returns(self.hints.result(target), "a record, with the bytes that follow it")


class LongRecord(In):
    """Such a record as an input. The arguments are its last field, and the field that counts that one's bytes."""

    names, arity = ("long_record",), (2, 2)

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        record = ir.definition(self.pointee(), self.draft.items)
        offsets = {member.name: member.offset for member in getattr(record, "fields", None) or ()}
        if missing := [name for name in arguments if name not in offsets]:
            raise self.refuse(f"has no field {missing[0]}")
        self.template, self.start, self.length_field = "long_record", offsets[arguments[0]], arguments[1]


class ListUpTo(List):
    """The count says how much room there is, and then how much was filled. The second argument names the room."""

    names, arity, template = ("list_up_to",), (2, 2), "list_up_to"

    def size(self, *arguments: str) -> None:
        self.capacity = _new_parameter(self, arguments[1])
        self.counter = counter(self, arguments[0], self.capacity)
        self.input = Input(self.capacity, "int", f"the most items that {self.name} may have")
