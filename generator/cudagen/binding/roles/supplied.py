"""Parameters that leave the Python signature, because the profile or another role gives their value."""

from ...ir.targets import SCALARS
from ...support.types.specs import CTYPES_NAMES
from ..draft import CParameter, Draft, Mistake
from .base import BaseRole


class _Given(BaseRole):
    template = "supplied"
    bits = 0  # set if the value may have more than these, so that it must be checked

    def give(self, value: str, scalar: str) -> None:
        self.value, self.spec, width = value, scalar, 8 * SCALARS[scalar].size
        if not value.lstrip("-").isdigit():
            self.bits = width - 1 if width < 64 else 0
        elif not -(1 << width - 1) <= int(value) < 1 << width:
            raise Mistake(f"{value} does not fit in {self.parameter.label}")


class Supplied(_Given):
    """A size or a count: a number, or a pointer to one, which the call may change."""

    def __init__(self, draft: Draft, parameter: CParameter, owner: BaseRole, value: str) -> None:
        require_free(parameter, owner)
        super().__init__(draft, parameter)
        target = draft.pointee(self.type)
        if not draft.is_integer(target or self.type):
            raise Mistake(f"{parameter.label} is neither a number nor a pointer to one")
        self.owner, self.wide = owner, draft.is_wide(self.type)
        self.box = CTYPES_NAMES.get(draft.scalar(target), "c_byte") if target else ""
        self.is_number = value == self.name and not self.box
        self.give(value, draft.scalar(target or self.type))
        owner.supplies.append(self)


class Filled(BaseRole):
    """A parameter whose argument is an attribute of another role's local."""

    template = "filled"

    def __init__(self, draft: Draft, parameter: CParameter, owner: BaseRole, attribute: str) -> None:
        require_free(parameter, owner)
        super().__init__(draft, parameter)
        self.owner, self.attribute = owner, attribute


class Fixed(_Given):
    names, arity, template = ("fixed",), (1, 1), "fixed"

    def resolve(self, *arguments: str) -> None:
        if not (self.draft.is_integer(self.type) or self.draft.pointee(self.type)):
            raise self.refuse("is neither an integer nor a pointer")
        self.wide = self.draft.is_wide(self.type)
        self.give(self.draft.expression(arguments[0]), self.draft.scalar(self.type) or "uint64_t")
        self.supplies.append(self)


def require_free(parameter: CParameter, owner: BaseRole) -> None:
    if parameter.role or parameter.entry.kind:
        raise Mistake(f"{owner.parameter.label} fills in {parameter.label}, which has another role already")


def counter(owner: BaseRole, label: str, start: str = "0") -> Supplied:
    """A count that the call stores. Several outputs may share one."""
    draft = owner.draft
    parameter = draft.parameter(label)
    if not (target := draft.pointee(parameter.type)) or draft.is_const(target):
        raise Mistake(f"{label} is not a pointer through which the call can store a count")
    if isinstance(parameter.role, Supplied) and parameter.role.value == start:
        return parameter.role
    return Supplied(draft, parameter, owner, start)
