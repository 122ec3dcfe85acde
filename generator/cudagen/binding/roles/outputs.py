"""Parameters that C writes and the Python function returns."""

from typing import ClassVar

from ... import ir
from ...support.types.specs import CTYPES_NAMES
from ..draft import Mistake
from ..spelling import field_names
from .base import BaseRole, c_name
from .supplied import Supplied, counter


class Out(BaseRole):
    """A `report` is also what an error has in its `outputs`."""

    names: ClassVar[tuple[str, ...]] = ("out", "report")
    arity, template = (0, 99), "out"
    is_output = True
    cls = enum = ""

    def resolve(self, *arguments: str) -> None:
        draft, target = self.draft, self.sized_pointee()
        self.require_writable()
        behind, self.spec = ir.definition(target, draft.items), draft.spec(target)
        self.box = CTYPES_NAMES.get(draft.scalar(target), "")
        if arguments and not isinstance(behind, ir.Record):
            raise Mistake(f"{self.parameter.label} is not a record, so it has no field to set")
        if draft.spelling.handle(target):
            self.template, self.cls = "out_handle", draft.class_of(target)
        elif isinstance(behind, ir.Record):
            self.template, self.cls = "out_record", draft.class_of(target)
            self.presets = dict(self._preset(behind, argument) for argument in arguments)
        elif self.box:
            self.template, self.enum = "out_number", self.spec if behind else ""
        elif (pointer := self.hints.ctype(ir.resolve(target, draft.items))) == "_ctypes.c_void_p":
            self.template, self.box = "out_number", "c_uint64"
        elif pointer == "_ctypes.c_char_p":
            self.template, self.box = "out_string", "c_char_p"
        self.returns(self.hints.result(target), "a str" if self.template == "out_string" else f"a {c_name(target)}")

    def _preset(self, record: ir.Record, argument: str) -> tuple[str, str]:
        field, equals, value = argument.partition("=")
        if not equals:
            raise Mistake(f"cannot read '{argument}'")
        labels = dict(zip((member.name for member in record.fields or ()), field_names(record), strict=True))
        if not any(member.name == field for member, _ in ir.members(record, self.draft.items)):
            raise Mistake(f"{record.name} has no field {field}")
        return labels.get(field, field), self.draft.expression(value)


class Address(BaseRole):
    names, template = ("address",), "out_number"
    is_output = True
    box, enum = "c_uint64", ""

    def resolve(self, *arguments: str) -> None:
        self.require_writable()
        if not ir.is_void(self.pointee(), self.draft.items):
            raise self.refuse("is not a void *")
        self.returns(self.hints.builtin("int"), "an address")


class _Several(BaseRole):
    """A list, text or bytes. The word says which, and the subclass how long it is."""

    capacity = ""
    counter: Supplied | None = None  # says how much the call has written
    template, is_output = "several", True

    def resolve(self, *arguments: str) -> None:
        self.require_writable()
        self.form = next((form for form in ("text", "bytes") if self.word.endswith(form)), "list")
        self.size(*arguments)
        if self.form == "list":
            element = self.sized_pointee()
            self.spec = self.draft.spec(element)
            self.returns(f"{self.hints.builtin('list')}[{self.hints.result(element)}]", f"a list of {c_name(element)}")
            return
        if self.form == "text":
            self.require_bytes()
        self.pointer = self.draft.local(f"{self.name}_pointer")
        self.returns(self.hints.builtin("str" if self.form == "text" else "bytes"), _FORMS[self.form])

    def size(self, *arguments: str) -> None:
        raise NotImplementedError


_FORMS = {"text": "a str", "bytes": "bytes"}


class Text(_Several):
    names, arity = ("text",), (1, 2)

    def size(self, *arguments: str) -> None:
        self.capacity = self.draft.expression(arguments[-1])
        if len(arguments) > 1:
            Supplied(self.draft, self.draft.parameter(arguments[0]), self, self.capacity)


class Bytes(_Several):
    names, arity = ("bytes",), (1, 1)

    def size(self, *arguments: str) -> None:
        self.capacity = self.draft.expression(arguments[0])


class List(_Several):
    names, arity = ("list",), (1, 2)

    def size(self, *arguments: str) -> None:
        self.capacity = self.draft.expression(arguments[0])
        if len(arguments) > 1:
            self.counter = counter(self, arguments[1], self.capacity)


class Query(_Several):
    """A first call with a null pointer asks for the count."""

    names: ClassVar[tuple[str, ...]] = ("query", "query_text", "query_bytes")
    arity, template = (1, 1), "query"

    def size(self, *arguments: str) -> None:
        self.counter = counter(self, arguments[0])
        self.capacity = f"{self.counter.name}[0]"


class Sized(_Several):
    """Another function, which takes the same inputs, gives the size."""

    names, arity, template = ("sized_list", "sized_text", "sized_bytes"), (1, 1), "sized"

    def size(self, *arguments: str) -> None:
        self.callee, self.capacity = self.draft.callee(arguments[0]), self.draft.local(f"{self.name}_size")

    def review(self) -> None:
        plan = self.draft.planner.plan(self.callee.function)
        self.inputs = [role.name for role in self.draft.roles() if role.input]
        if len(plan.inputs) < len(self.inputs):  # then it takes just those that have no role
            self.inputs = [role.name for role in self.draft.roles() if role.input and not role.word]
        required = [entry for entry in plan.inputs if not entry.default]
        if not len(required) <= len(self.inputs) <= len(plan.inputs):
            raise Mistake(f"{plan.name} does not take the same inputs")
        if [result.annotation for result in plan.results] != ["int"]:
            raise Mistake(f"{plan.name} does not return a size alone")


class Borrowed(BaseRole):
    """An array that the library owns, copied."""

    names, arity, template = ("borrowed", "borrowed_bytes"), (1, 1), "borrowed"
    is_output = True
    box, spec = "c_uint64", ""

    def resolve(self, *arguments: str) -> None:
        self.pointee(depth=2)
        self.require_writable()
        self.counter = counter(self, arguments[0])
        if self.word == "borrowed_bytes":
            self.returns(self.hints.builtin("bytes"), "bytes")
            return
        element = self.sized_pointee(depth=2)
        self.spec = self.draft.spec(element)
        self.returns(f"{self.hints.builtin('list')}[{self.hints.result(element)}]", f"a list of {c_name(element)}")
