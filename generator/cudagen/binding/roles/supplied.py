"""Parameters that leave the Python signature, because the profile or another role gives their value."""

from ...ir.targets import SCALARS
from ...support.types.specs import CTYPES_NAMES
from ..draft import CParameter, Draft, Mistake
from .base import BaseRole


class Supplied(BaseRole):
    """A size or a count: a number, or a pointer to one, which the call may change."""

    template = "supplied"

    def __init__(self, draft: Draft, parameter: CParameter, owner: BaseRole, value: str) -> None:
        require_free(parameter, owner)
        super().__init__(draft, parameter)
        target = draft.pointee(self.type)
        if not draft.is_integer(target or self.type):
            raise Mistake(f"{parameter.label} is neither a number nor a pointer to one")
        self.owner, self.value, self.wide = owner, value, draft.is_wide(self.type)
        self.scalar = draft.scalar(target or self.type)
        self.box = CTYPES_NAMES.get(self.scalar, "c_byte") if target else ""
        self.is_number = value == self.name and not self.box
        require_fit(parameter, self.scalar, value)


class Filled(BaseRole):
    """A parameter whose argument is an attribute of another role's local."""

    template = "filled"

    def __init__(self, draft: Draft, parameter: CParameter, owner: BaseRole, attribute: str) -> None:
        require_free(parameter, owner)
        super().__init__(draft, parameter)
        self.owner, self.attribute = owner, attribute


class Fixed(BaseRole):
    words, arity, template = ("fixed",), (1, 1), "fixed"

    def resolve(self, *arguments: str) -> None:
        if not (self.draft.is_integer(self.type) or self.draft.pointee(self.type)):
            raise self.refuse("is neither an integer nor a pointer")
        self.value, self.wide = self.draft.expression(arguments[0]), self.draft.is_wide(self.type)
        require_fit(self.parameter, self.draft.scalar(self.type) or "uint64_t", self.value)


def require_free(parameter: CParameter, owner: BaseRole) -> None:
    if parameter.role or parameter.entry.kind:
        raise Mistake(f"{owner.parameter.label} fills in {parameter.label}, which has another role already")


def require_fit(parameter: CParameter, scalar: str, value: str) -> None:
    bits = 8 * SCALARS[scalar].size
    if value.lstrip("-").isdigit() and not -(1 << bits - 1) <= int(value) < 1 << bits:
        raise Mistake(f"{value} does not fit in {parameter.label}")


def counter(owner: BaseRole, label: str, start: str = "0") -> Supplied:
    """A count that the call stores. Several outputs may share one."""
    draft = owner.draft
    parameter = draft.parameter(label)
    if not (target := draft.pointee(parameter.type)) or draft.is_const(target):
        raise Mistake(f"{label} is not a pointer through which the call can store a count")
    if isinstance(parameter.role, Supplied) and parameter.role.value == start:
        return parameter.role
    return Supplied(draft, parameter, owner, start)
