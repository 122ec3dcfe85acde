"""One function while its plan is being made: what a role may ask of it, and claim in it."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .. import ir
from ..ir.targets import SCALARS
from ..profiles.role_syntax import IDENTIFIER, Role, counterpart_of, role_key
from .named_values import Absent, constant
from .scopes import Step, scope_of
from .spelling import parameter_names
from .value_tables import ValueTable, value_table

if TYPE_CHECKING:
    from .planner import Planner
    from .roles.base import BaseRole

_DIVISOR = re.compile(r"// *([A-Za-z]\w*)")
_ARITHMETIC = (
    ast.Expression,
    ast.BinOp,
    ast.UnaryOp,
    ast.Name,
    ast.Load,
    ast.Add,
    ast.Sub,
    ast.Mult,
    ast.FloorDiv,
    ast.USub,
    ast.UAdd,
)


class Mistake(Exception):
    """The roles cannot work. The message says why."""


@dataclass(slots=True)
class CParameter:
    name: str  # in Python
    c_name: str
    type: ir.Type
    entry: Role  # what the profile says of it
    opaque_struct: str  # what it points to, if it is a handle
    role: "BaseRole | None" = None  # set once a role fills it

    @property
    def label(self) -> str:
        return self.entry.parameter


class Callee(NamedTuple):
    """Another checked function, which this one calls."""

    name: str
    function: ir.Function


class Question(NamedTuple):
    getter: ir.Function
    of: str  # the handle's local


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id == "_max" and len(node.args) > 1
    return type(node.value) is int if isinstance(node, ast.Constant) else isinstance(node, _ARITHMETIC)


class Draft:
    def __init__(self, function: ir.Function, entries: Sequence[Role], planner: "Planner") -> None:
        self.function, self.planner, self.hints, self.spelling = function, planner, planner.hints, planner.spelling
        self.items, self.profile = self.spelling.items, self.spelling.profile
        self.key = role_key(function.name)
        signature = function.signature
        self._taken = set(map(self.spelling.name, ir.names_in(signature)))
        # A parameter must not hide a function that this one calls.
        status, self.destroyer = self.profile.status, counterpart_of(function, self.profile)
        mentioned = [
            status.capturing,
            status.logs.get(self.key, ""),
            *(self.destroyer or ())[1:2],
            *(word for entry in entries for word in entry.arguments),
        ]
        self._taken.update(planner.public_name(found) for found in map(planner.function_named, mentioned) if found)
        named = zip(parameter_names(signature, self._taken), signature.parameters, entries, strict=True)
        self.parameters = [
            CParameter(name, declared.name, declared.type, entry, self.opaque_struct(declared.type))
            for name, declared, entry in named
        ]
        self._by_label = {parameter.label: parameter for parameter in reversed(self.parameters)}
        self._taken.update(parameter.name for parameter in self.parameters)
        # The parameters whose values the roles read. They must be numbers that the function has.
        self.read_as_numbers: list[CParameter] = []
        self.scope = scope_of(self)
        self.steps: list[Step] = []  # those that roles ask for

    def roles(self) -> Iterator["BaseRole"]:
        return (parameter.role for parameter in self.parameters if parameter.role)

    def find(self, label: str) -> CParameter | None:
        return self._by_label.get(label)

    def parameter(self, label: str) -> CParameter:
        if found := self.find(label):
            return found
        raise Mistake(f"there is no parameter {label}")

    def local(self, wanted: str) -> str:
        """A name that nothing else in the function has. The module's own names all start with an underscore."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def callee(self, name: str) -> Callee:
        if not (function := self.planner.function_named(name)):
            raise Absent(name)
        return Callee(self.planner.public_name(function), function)

    def table(self, sort: str, name: str) -> ValueTable:
        if name not in getattr(self.profile.calls, sort):
            raise Mistake(f"there is no table {name}")
        if (sort, name) not in self.planner.tables:
            self.planner.tables[sort, name] = value_table(sort, name, self.spelling)
        return self.planner.tables[sort, name]

    def class_of(self, type_: ir.Type) -> str:
        """The global that stands for a handle's, an enum's or a record's class."""
        return self.planner.class_variable(self.spelling.handle(type_) or self.spec(type_))

    def opaque_struct(self, type_: ir.Type) -> str:
        """What a handle points to. The driver's and the runtime's names for a handle have that in common."""
        target = self.pointee(type_)
        record = target and ir.definition(target, self.items)
        return record.name if isinstance(record, ir.Record) and record.fields is None else ""

    def holds_pointer(self, type_: ir.Type) -> bool:
        """Whether a record of this type may have been given memory or a callback."""
        while isinstance(resolved := ir.resolve(type_, self.items), ir.Array):
            type_ = resolved.element
        record, known = ir.definition(type_, self.items), self.planner.holding_pointers
        if not isinstance(record, ir.Record):
            return self.spelling.is_device_pointer(type_) or bool(self.pointee(type_) and not self.opaque_struct(type_))
        if record.name not in known:
            known[record.name] = any(self.holds_pointer(member.type) for member in record.fields or ())
        return known[record.name]

    def holds_callback(self, type_: ir.Type) -> bool:
        pointers = (held for held in ir.held_by_value(type_, self.items) if isinstance(held, ir.Pointer))
        return any(isinstance(ir.resolve(pointer.target, self.items), ir.Signature) for pointer in pointers)

    def spec(self, type_: ir.Type) -> str:
        return self.spelling.spec(type_).removeprefix("const ")

    def scalar(self, type_: ir.Type) -> str:
        """The scalar that stores a number or an enum, or ""."""
        resolved = ir.resolve(type_, self.items)
        if not isinstance(resolved, ir.Named):
            return ""
        if isinstance(item := self.items.get(resolved.name), ir.Enum):
            return item.storage
        return resolved.name if resolved.name in SCALARS else ""

    def is_integer(self, type_: ir.Type) -> bool:
        return bool(scalar := self.scalar(type_)) and not SCALARS[scalar].floating

    def is_wide(self, type_: ir.Type) -> bool:
        """Whether an int needs help to reach C whole: without `argtypes`, ctypes passes it as a C int."""
        return not (scalar := self.scalar(type_)) or SCALARS[scalar].size > 4

    def pointee(self, type_: ir.Type) -> ir.Type | None:
        resolved = ir.resolve(type_, self.items)
        return resolved.target if isinstance(resolved, ir.Pointer) else None

    def is_const(self, type_: ir.Type) -> bool:
        return ir.is_const(type_, self.items)

    def number(self, label: str) -> CParameter:
        """A parameter whose value a role reads."""
        self.read_as_numbers.append(parameter := self.parameter(label))
        return parameter

    def expression(self, text: str) -> str:
        """A role's integer expression, in the function's own names."""

        def renamed(word: re.Match[str]) -> str:
            if self.find(word[0]):
                return self.number(word[0]).name
            return "_max" if word[0] == "max" else str(constant(word[0], self.spelling))

        translated = IDENTIFIER.sub(renamed, text)
        if not translated.isidentifier() or translated == "_max":
            try:
                readable = translated != "_max" and all(
                    map(_is_arithmetic, ast.walk(ast.parse(translated, mode="eval")))
                )
            except SyntaxError:
                readable = False
            if not readable:
                raise Mistake(f"cannot read '{text}'")
        return _DIVISOR.sub(r'// _calls.divisor(\1, "\1")', translated)
