"""Parameters that need no role, because their type says all. The usual value passes one inline test."""

from ... import ir
from ...ir.targets import SCALARS, WINDOWS_X64
from ...support.types.specs import CTYPES_NAMES
from ..draft import CParameter, Draft
from .base import BaseRole, c_name
from .references import Raw

_SIGNED_ONLY_HERE = ("char", "wchar_t")


def safe_bits(scalar: str) -> int:
    """An int that has no bits above these fits the scalar on every platform."""
    size, signed, _ = WINDOWS_X64.scalars[scalar]
    if scalar == "_Bool":
        return 1
    return 8 * size - 1 if signed or scalar in _SIGNED_ONLY_HERE else 8 * size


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
        self.bits, self.signed = safe_bits(scalar), SCALARS[scalar].signed and scalar not in _SIGNED_ONLY_HERE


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


class Record(_Plain):
    template, description = "record", "a {}, or a tuple of its fields"

    def resolve(self, *arguments: str) -> None:
        super().resolve()
        assert self.input
        self.cls, self.held = self.draft.class_of(self.type), self.name
        self.takes(f"{self.input.annotation} | {self.hints.builtin('tuple')}[_typing.Any, ...]", self.input.description)


def role_by_type(draft: Draft, parameter: CParameter) -> BaseRole:
    type_ = parameter.type
    cls: type[BaseRole] = Raw
    if draft.spelling.handle(type_):
        cls = Handle
    elif behind := ir.definition(type_, draft.items):
        cls = Member if isinstance(behind, ir.Enum) else Record
    elif scalar := draft.scalar(type_):
        cls = Floating if SCALARS[scalar].floating else Integer
    return cls(draft, parameter)
