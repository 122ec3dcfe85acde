"""Parameters that need no role, because their type says all. The usual value passes one inline test."""

from ... import ir
from ...ir.targets import SCALARS
from ...support.types.specs import CTYPES_NAMES
from ..draft import CParameter, Draft
from ..field_rules import checks_for
from .base import SIGNED_ONLY_HERE, BaseRole, c_name, safe_bits
from .extents import Memory
from .references import Raw


class _Plain(BaseRole):
    description = ""

    def resolve(self, *arguments: str) -> None:
        self.optional = False
        self.spec, self.wide = self.draft.spec(self.type), self.draft.is_wide(self.type)
        self.takes(self.hints.input(self.type), self.description.format(c_name(self.type)))


class Integer(_Plain):
    template, description, is_number = "integer", "an integer that fits {}", True

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        scalar = self.draft.scalar(self.type)
        self.bits, self.signed = safe_bits(scalar), SCALARS[scalar].signed and scalar not in SIGNED_ONLY_HERE


class Floating(_Plain):
    template, description = "floating", "a number, passed as a {}"

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        self.ctype = CTYPES_NAMES[self.draft.scalar(self.type)]


class Member(_Plain):
    template, description, is_number = "member", "a {}, or its value", True

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        self.cls = self.draft.class_of(self.type)


class Handle(_Plain):
    template, description = "handle", "a {}, its address, or None"

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        self.cls = self.draft.class_of(self.type)
        if self.draft.spelling.is_stream(self.type):
            self.takes(
                self.hints.input(self.type), f"a {c_name(self.type)}, another library's stream, its address, or None"
            )
        if any(getattr(role, "function", "") == self.name for role in self.draft.roles()):
            self.template = "launchable"
            self.takes(
                self.hints.input(self.type).replace(" | ", " | _h.Handle[_typing.Any] | ", 1), "a function or a kernel"
            )


class Record(_Plain):
    template, description = "record", "a {}, or a tuple of its fields"

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        assert self.input
        self.cls, self.held = self.draft.class_of(self.type), self.name
        self.follow_pointers(self.type)
        roots = {other.label: (other.name, other.type) for other in self.draft.parameters}
        checks = checks_for(self.draft.key, roots, self.draft.planner) if self.is_use else ()
        self.checks = [check for check in checks if check.path.partition(".")[0] == self.parameter.label]
        self.takes(f"{self.input.annotation} | {self.hints.builtin('tuple')}[_typing.Any, ...]", self.input.description)


def role_by_type(draft: Draft, parameter: CParameter) -> BaseRole:
    type_ = parameter.type
    cls: type[BaseRole] = Raw
    if draft.spelling.handle(type_):
        cls = Handle
    elif behind := ir.definition(type_, draft.items):
        cls = Member if isinstance(behind, ir.Enum) else Record
    elif draft.spelling.is_device_pointer(type_) and draft.is_wide(type_) and parameter not in draft.read_as_numbers:
        cls = Memory
    elif scalar := draft.scalar(type_):
        cls = Floating if SCALARS[scalar].floating else Integer
    return cls(draft, parameter)
