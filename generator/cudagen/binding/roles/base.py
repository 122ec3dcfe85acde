"""What every role has. docs/development.md shows how to add one."""

from functools import cache
from typing import ClassVar, NamedTuple

from ... import ir
from ...ir import c_syntax
from ...ir.targets import WINDOWS_X64
from ...phrases import with_right_article
from ...profiles.role_syntax import Role
from ..draft import CParameter, Draft, Mistake
from ..field_rules import record_check

ROLES: dict[str, type["BaseRole"]] = {}


class Input(NamedTuple):
    """A parameter of the Python function."""

    name: str
    annotation: str
    description: str
    default: bool = False  # whether it may be left out, and is then None


class Result(NamedTuple):
    name: str
    annotation: str
    description: str


class BaseRole:
    """Fills one C parameter. The class decides, and its macros in templates/python/roles.j2 write the code.

    The macros are named `<template>_<stage>`. Without an `argument` or a `result`, its own local is
    passed or returned. The stages, in the order in which they run:

    count      takes from the input a count that other parameters need
    check      checks a plain value
    measure    asks another function for a size
    prepare    turns the input into what C takes
    allocate   makes room for an output
    asking     the C argument in a first call that only asks for a count
    resize     makes room for that count
    argument   the C argument
    finish     runs after the call, whatever its status
    succeed    runs after success
    result     the value to return
    """

    names: ClassVar[tuple[str, ...]] = ()  # how a profile names it
    arity: ClassVar[tuple[int, int]] = (0, 0)  # the least and the most arguments that it takes there
    for_libraries: ClassVar[bool] = False  # whether its code needs support/libraries/
    is_output: ClassVar[bool] = False
    template: str = ""
    input: Input | None = None
    result: Result | None = None
    # The local that holds what C was given, if C could go on using it. `until` keeps that.
    held: str = ""
    # Whether its local is an integer by the time that other roles prepare.
    is_number = False
    lifetime = ""  # in words, if its input outlives the call without `until`
    is_use = False  # whether what it is given must be ordered with the call's work, and outlive it
    collects_uses = False  # whether its macros add to `_uses`
    record_check = ""  # the module's function for the record that it is given
    keeps_callbacks = False  # until exit, since nothing says when C is done with them
    comes_last = False  # whether its input follows all others, wherever C has the parameter
    stand_in: tuple[str, ...] = ()  # for the pages: a value and a remark, if its annotation does not suggest one
    box = ""  # the ctypes class, if its local is an array of one

    def __init_subclass__(cls) -> None:
        ROLES.update(dict.fromkeys(vars(cls).get("names", ()), cls))

    def __init__(self, draft: Draft, parameter: CParameter) -> None:
        self.draft, self.parameter, self.hints = draft, parameter, draft.hints
        self.name, self.type, self.word = parameter.name, parameter.type, parameter.entry.kind
        self.optional = parameter.entry.optional
        self.supplies: list[BaseRole] = []  # the sizes and counts that it fills in
        parameter.role = self

    @classmethod
    def writes(cls, entry: Role) -> bool:
        """Whether C writes where the parameter points, unless that is const. The raw function then takes no `bytes`."""
        return cls.is_output

    def resolve(self, *arguments: str) -> None:
        """Checks that the role can work here, claims the parameters that it fills, and sets `input` or `result`."""

    def review(self) -> None:
        """Checks what depends on the other parameters' roles, once all have theirs."""

    def takes(self, annotation: str, description: str) -> None:
        if self.optional:
            annotation, description = f"{annotation.removesuffix(' | None')} | None", f"{description}, or None"
        self.input = Input(self.name, annotation, with_right_article(description))

    def use(self) -> None:
        """Its input is part of the work, if the call has any that outlives it."""
        if (scope := self.draft.scope) and not self.parameter.entry.until:
            self.is_use = self.collects_uses = True
            self.lifetime = scope.lifetime if scope.later else ""

    @property
    def later(self) -> bool:
        """Whether C may use even host memory after it has returned."""
        return self.is_use and bool(self.draft.scope and self.draft.scope.later)

    def follow_pointers(self, type_: ir.Type) -> None:
        """For a record that C is given: what its pointers lead to is checked, and is part of the work."""
        draft, record = self.draft, ir.definition(type_, self.draft.items)
        if isinstance(record, ir.Record) and draft.holds_pointer(type_):
            self.record_check = record_check(record, draft.planner)
            self.use()
            self.lifetime = self.lifetime and f"what it points to, {self.lifetime}"
            self.keeps_callbacks = not (self.is_use or self.parameter.entry.until) and draft.holds_callback(type_)

    def returns(self, annotation: str, description: str) -> None:
        self.result = Result(self.name, annotation, with_right_article(description))

    def refuse(self, reason: str) -> Mistake:
        return Mistake(f"{self.parameter.label} {reason}, so it cannot have the role {self.word}")

    def pointee(self, depth: int = 1) -> ir.Type:
        type_: ir.Type | None = self.type
        for _ in range(depth):
            if not type_ or not (type_ := self.draft.pointee(type_)):
                raise self.refuse("is not a pointer" if depth == 1 else "is not a pointer to a pointer")
        assert type_
        return type_

    def data_pointee(self) -> ir.Type:
        if isinstance(ir.resolve(target := self.pointee(), self.draft.items), ir.Signature):
            raise self.refuse("points to a function")
        return target

    def sized_pointee(self, depth: int = 1) -> ir.Type:
        resolved = ir.resolve(target := self.pointee(depth), self.draft.items)
        opaque = getattr(ir.definition(target, self.draft.items), "fields", ()) is None
        open_ended = isinstance(resolved, ir.Signature) or getattr(resolved, "length", 0) is None
        if opaque or open_ended or ir.is_void(target, self.draft.items):
            raise self.refuse("points to something whose size is not known")
        return target

    def require_writable(self) -> None:
        if self.draft.is_const(self.data_pointee()):
            raise self.refuse("points to const")

    def require_bytes(self) -> None:
        target = self.pointee()
        if not (ir.is_void(target, self.draft.items) or self.draft.scalar(target) in _BYTES):
            raise self.refuse("does not point to bytes")

    def require_addresses(self, parameter: CParameter) -> None:
        target = self.draft.pointee(parameter.type)
        if not (target and self.draft.pointee(target)):
            raise Mistake(f"{parameter.label} is not a pointer to pointers")


SIGNED_ONLY_HERE = ("char", "wchar_t")
_BYTES = ("char", "signed char", "unsigned char", "int8_t", "uint8_t")


def safe_bits(scalar: str) -> int:
    """An int that has no bits above these fits the scalar on every platform."""
    size, signed, _ = WINDOWS_X64.scalars[scalar]
    if scalar == "_Bool":
        return 1
    return 8 * size - 1 if signed or scalar in SIGNED_ONLY_HERE else 8 * size


@cache
def c_name(type_: ir.Type) -> str:
    return c_syntax.declaration(type_, parameter_names=False).removeprefix("const ")
