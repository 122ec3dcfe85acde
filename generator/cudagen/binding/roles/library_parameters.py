"""Small roles that only the math libraries have needed. templates/python/typed_arrays.j2 has the code."""

from ... import ir
from ..formulas import c_function
from .base import BaseRole
from .by_type import Integer
from .supplied import Supplied
from .typed import Attribute


class Letter(Integer):
    """A job, as LAPACK names it."""

    names, template, description = ("letter",), "letter", "a letter, or its code"
    stand_in = ('"N"',)

    def resolve(self, *arguments: str) -> None:
        if not self.draft.is_integer(self.type):
            raise self.refuse("is not an integer")
        super().resolve()
        self.takes(f"{self.hints.builtin('str')} | int", self.description)


class Ignored(BaseRole):
    """An output of up to eight bytes that says nothing."""

    names, template, box = ("ignored",), "ignored", "c_uint64"
    is_output = True

    def resolve(self, *arguments: str) -> None:
        self.data_pointee()


class Hook(BaseRole):
    """A callback without user data, of which the library has one at a time."""

    names, template = ("hook",), "hook"

    def resolve(self, *arguments: str) -> None:
        if not isinstance(ir.resolve(target := self.pointee(), self.draft.items), ir.Signature):
            raise self.refuse("is not a function pointer")
        self.spec, self.lifetime = self.draft.spec(self.type), "until it is replaced"
        self.takes(self.hints.callable(target), "a callable")


class MeasuredAttribute(Attribute):
    """A first call with the size 0 stores the size that it needs. The size and that output come last."""

    names, arity, template = ("measured_attribute",), (4, 4), "measured_attribute"
    for_libraries = True

    def resolve(self, *arguments: str) -> None:
        draft, (key, table, size, written) = self.draft, arguments
        if [entry.label for entry in draft.parameters[-3:]] != [self.parameter.label, size, written]:
            raise self.refuse(f"is not followed by just {size} and {written}")
        self.require_writable()
        self.key, self.table = draft.number(key).name, draft.table("attributes", table)
        self.held, self.getter = draft.local(f"{self.name}_storage"), c_function(draft, draft.function)
        Supplied(draft, draft.parameter(size), self, f"{self.held}.size")
        Ignored(draft, draft.parameter(written))
        self.returns("_typing.Any", f"a value of the type that {self.key} has")

    def review(self) -> None:
        self.asked = list(self.draft.roles())[:-3]
