"""One checked function in the making: its signature, and the lines before and after the C call."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import ir
from ..ir.targets import SCALARS, WINDOWS_X64
from ..profiles.role_syntax import IDENTIFIER, Role, role_key
from ..support.types.specs import CTYPES_NAMES
from .annotations import Annotations
from .spelling import Spelling, parameter_names

_DIVISOR = re.compile(r"// *([A-Za-z]\w*)")


class DoesNotApply(Exception):
    """The roles name something that this release lacks."""


class Argument(NamedTuple):
    name: str
    annotation: str
    default: str = ""


@dataclass
class Slot:
    """One C parameter."""

    name: str
    type: ir.Type
    role: Role
    annotation: str = ""  # set if the caller gives it
    optional: bool = False
    passed: str = ""  # the C argument; set by whichever role fills this parameter
    counting: str = ""  # its replacement in the call that asks for a count
    result: tuple[str, str] | None = None  # expression and annotation


@dataclass
class Wrapper:
    function: ir.Function
    spelling: Spelling
    hints: Annotations
    slots: list[Slot] = field(default_factory=list)
    # In this order: counts that inputs supply, plain values, pointers, then what needs the counting call.
    counts: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    pointers: list[str] = field(default_factory=list)
    sized: list[str] = field(default_factory=list)
    always: list[str] = field(default_factory=list)  # after the call, whatever its status
    after: list[str] = field(default_factory=list)  # after success
    queried: str = ""  # the count that the counting call gives
    tables: set[tuple[str, str]] = field(default_factory=set)

    def add_slots(self, roles: list[Role]) -> None:
        signature = self.function.signature
        names = parameter_names(signature, {self.spelling.name(name) for name in ir.names_in(signature)})
        self.slots = [
            Slot(*parts) for parts in zip(names, (entry.type for entry in signature.parameters), roles, strict=True)
        ]

    @property
    def public_name(self) -> str:
        return self.spelling.public_names.get(self.function.name) or role_key(self.function.name)

    def slot(self, parameter: str) -> Slot:
        return next(slot for slot in self.slots if slot.role.parameter == parameter)

    def local(self, slot: Slot, purpose: str) -> str:
        name = f"{slot.name}_{purpose}"
        while any(name == other.name for other in self.slots):
            name += "_"
        return name

    def kind(self, type_: ir.Type) -> str:
        return f'_kinds["{self.spelling.spec(type_).removeprefix("const ")}"]'

    def target(self, slot: Slot, depth: int = 1) -> ir.Type:
        type_ = slot.type
        for _ in range(depth):
            resolved = ir.resolve(type_, self.spelling.items)
            if not isinstance(resolved, ir.Pointer):
                raise self.mistake(f"{slot.role.parameter} is not a pointer that can have the role {slot.role.kind}")
            type_ = resolved.target
        return type_

    def mistake(self, problem: str) -> Exception:
        return self.spelling.profile.mistake(f"roles.{role_key(self.function.name)}", problem)

    def number(self, expression: str) -> str:
        """A role's expression in the function's own names."""
        names = {slot.role.parameter: slot.name for slot in self.slots} | {"max": "_max"}
        text = IDENTIFIER.sub(lambda word: names.get(word[0]) or str(constant(word[0], self.spelling)), expression)
        if not text.isalnum():
            try:
                compile(text, "", "eval")
            except SyntaxError:
                raise self.mistake(f"cannot read '{expression}'") from None
        return _DIVISOR.sub(r'// _in.divisor(\1, "\1")', text)

    def called(self, name: str) -> str:
        """The declared name of another checked function."""
        item = self.spelling.items.get(name)
        if not isinstance(item, ir.Alias | ir.Function):
            raise DoesNotApply(name)
        return self.spelling.name(item.target if isinstance(item, ir.Alias) else name)

    def scalar(self, type_: ir.Type) -> str:
        """The scalar that stores a number or an enum, or ""."""
        resolved = ir.resolve(type_, self.spelling.items)
        if not isinstance(resolved, ir.Named):
            return ""
        item = self.spelling.items.get(resolved.name)
        return item.storage if isinstance(item, ir.Enum) else resolved.name if resolved.name in SCALARS else ""

    def integer(self, type_: ir.Type, expression: str) -> str:
        """Without `argtypes`, ctypes passes a Python int as a C int."""
        name = self.scalar(type_)
        return expression if name and SCALARS[name].size <= 4 else f"_word({expression})"

    def supply(self, slot: Slot, expression: str) -> None:
        """Fills in a size or count, be it a number or a pointer to one."""
        if self.scalar(slot.type):
            slot.passed = self.integer(slot.type, expression)
        elif ctype := CTYPES_NAMES.get(self.scalar(self.target(slot))):
            self.pointers.append(f"{slot.name} = _one_{ctype}({expression})")
            slot.passed = slot.name
        else:
            raise self.mistake(f"{slot.role.parameter} is neither a number nor a pointer to one")


def constant(name: str, spelling: Spelling) -> int:
    item = spelling.items.get(name)
    if isinstance(item, ir.Alias):
        return constant(item.target, spelling)
    if isinstance(item, ir.Constant) and isinstance(item.value, int):
        return item.value
    if name in spelling.enumerators:
        return spelling.enumerators[name][1].value
    raise DoesNotApply(name)


def safe_bits(scalar: str) -> int:
    """An int that has no bits above these fits the scalar on every platform."""
    size, signed, _ = WINDOWS_X64.scalars[scalar]
    return 1 if scalar == "_Bool" else 8 * size - (signed or scalar in ("char", "wchar_t"))
