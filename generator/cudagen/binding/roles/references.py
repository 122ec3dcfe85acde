"""Inputs that C takes by address: one value, or whatever a pointer without a role is given."""

from ... import ir
from ...support.types.ownership import NATURAL_ALIGNMENT
from .base import BaseRole, c_name


class Raw(BaseRole):
    names, template = ("raw",), "raw"

    def resolve(self, *arguments: str) -> None:
        target, hints = self.pointee(), self.hints
        self.spec, self.held = self.draft.spec(self.type), self.name
        self.is_function = isinstance(ir.resolve(target, self.draft.items), ir.Signature)
        if self.is_function:
            self.takes(hints.raw_input(self.type), "an instance of the callback type")
            return
        annotation = hints.input(self.type)
        self.use()
        if not self.draft.is_const(target):  # a list would not show what is written
            annotation = annotation.replace(f" | _typing.Sequence[{hints.input(target)}]", "")
        self.takes(annotation, "a ctypes pointer or array, a buffer, a device array or an address, as in C")


class In(BaseRole):
    names, template = ("in",), "boxed"
    usual = ""  # the class whose instances need no conversion

    def resolve(self, *arguments: str) -> None:
        draft, target = self.draft, self.sized_pointee()
        self.spec, self.held = draft.spec(target), self.name
        record = ir.definition(target, draft.items)
        if not (isinstance(record, ir.Record) or draft.spelling.handle(target)):
            self.takes(self.hints.input(target), f"a {c_name(target)}")
            return
        self.template, self.converter = (
            "in_place",
            "in_place" if record and not draft.spelling.handle(target) or draft.is_const(target) else "changed_handle",
        )
        self.follow_pointers(target)
        if self.parameter.entry.until and draft.holds_pointer(target):
            self.held = f"({self.name}, _calls.used_by({self.name}))"  # its fields may be given something else
        if isinstance(record, ir.Record) and record.align <= NATURAL_ALIGNMENT:
            self.usual = draft.class_of(target)
        changes = "" if draft.is_const(target) else ", which the call may change"
        self.takes(self.hints.output(target), f"a {c_name(target)}{changes}")


class InOut(BaseRole):
    names, template = ("inout",), "inout"
    is_output = True

    def resolve(self, *arguments: str) -> None:
        target = self.sized_pointee()
        self.require_writable()
        self.spec, self.held = self.draft.spec(target), self.name
        self.takes(self.hints.input(target), f"a {c_name(target)}")
        annotation = self.hints.result(target)
        self.returns(f"{annotation} | None" if self.optional else annotation, "its value after the call")
