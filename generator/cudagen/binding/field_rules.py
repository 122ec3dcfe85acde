"""The profile's [fields] rules: what a call does with the memory that a record's pointers were given."""

import ast
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from .. import ir
from ..profiles.role_syntax import matches
from .draft import Mistake
from .memory_needs import MEMORY_WORDS, memory_needs
from .named_values import Absent, constant
from .spelling import field_names

if TYPE_CHECKING:
    from .planner import Planner

_FUNCTIONS = {"max": "_max", "element_size": "_calls.element_size"}
_CORNER = ("depth", "rows", "x", "y", "z")
_OPERATORS = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv)
_ALLOWED = (*_OPERATORS, ast.And, ast.Or, ast.Eq, ast.NotEq, ast.Load)
Roots = Mapping[str, tuple[str, ir.Type]]  # the names that a rule may start from: each in Python, and its type


class FieldCheck(NamedTuple):
    function: str
    target: list[str]  # the first arguments: a record, and which of its fields unless it is checked whole
    path: str  # for messages
    arguments: list[str]
    condition: str


class RecordCheck(NamedTuple):
    function: str
    checks: list[FieldCheck]


class _Translator(ast.NodeTransformer):
    def __init__(self, roots: Roots, planner: "Planner") -> None:
        self._roots, self._planner, self._items = roots, planner, planner.spelling.items

    def place(self, path: str) -> tuple[str, ir.Type]:
        first, *rest = path.split(".")
        if first not in self._roots:
            raise Absent(first)
        python, type_ = self._roots[first]
        for name in rest:
            if name not in (members := _members(ir.definition(type_, self._items), self._items, python)):
                raise Absent(path)
            python, type_ = members[name]
        return python, type_

    def text(self, node: ast.expr) -> str:
        return ast.unparse(self.visit(node))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._roots:
            return ast.Name(self._roots[node.id][0])
        return ast.Constant(constant(node.id, self._planner.spelling))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Name(self.place(ast.unparse(node))[0])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if (name := ast.unparse(node.func)) not in _FUNCTIONS or node.keywords:
            raise Mistake(f"{name} is not one of {', '.join(_FUNCTIONS)}")
        return ast.Call(ast.Name(_FUNCTIONS[name]), [self.visit(argument) for argument in node.args], [])

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not (isinstance(node, _ALLOWED) or isinstance(node, ast.Constant) and type(node.value) is int):
            raise Mistake("only integers, fields, constants and arithmetic can stand in a rule")
        return super().generic_visit(node)

    def check(self, path: str, text: str) -> FieldCheck:
        rule, condition = _parsed(text)
        word = ast.unparse(rule.func)
        python, type_ = self.place(path)
        holder, _, field = python.rpartition(".")
        target, is_pointer = [holder, f'"{field}"'], isinstance(ir.resolve(type_, self._items), ir.Pointer)
        if word == "record":
            record = ir.definition(type_, self._items)
            if not (isinstance(record, ir.Record) and (function := record_check(record, self._planner))):
                raise Absent(f"rule for the type of {path}")
            target, arguments = [python], []
        elif not holder or not (is_pointer or word in MEMORY_WORDS and self._planner.spelling.is_device_pointer(type_)):
            raise Mistake(f"{path} is not a pointer in a record")
        elif word in MEMORY_WORDS and len(rule.args) in (0, 1, 3) and all(key.arg in _CORNER for key in rule.keywords):
            function, arguments = "_calls.check_field", [self.text(argument) for argument in rule.args]
            arguments += (f"{key.arg}={self.text(key.value)}" for key in rule.keywords)
            arguments += memory_needs(word, dict(self._roots.values()), self._planner)
        elif word == "array" and 1 <= len(rule.args) <= 3:
            function, arguments = "_calls.check_list", [self.text(argument) for argument in rule.args[:2]]
            arguments += ["writable=True"] if rule.args[2:] else []
        elif word == "arguments" and rule.args:
            function = "_calls.check_kernel_field"
            names = (
                self.place(name)[0].rpartition(".")[2] for name in map(ast.unparse, rule.args) if name in self._roots
            )
            if not (arguments := [f'"{name}"' for name in names]):
                raise Absent(ast.unparse(rule.args[0]))
        else:
            raise Mistake(f"cannot read '{text}'")
        return FieldCheck(function, target, path, arguments, self.text(condition) if condition else "")


def _parsed(text: str) -> tuple[ast.Call, ast.expr | None]:
    """It reads as a comprehension, whose `if` needs no `else`."""
    try:
        parsed = ast.parse(f"[_ for _ in {text}]", mode="eval").body
    except (SyntaxError, ValueError):
        parsed = ast.Constant(None)
    if not isinstance(parsed, ast.ListComp) or len(parsed.generators) > 1 or len(parsed.generators[0].ifs) > 1:
        raise Mistake(f"cannot read '{text}'")
    rule, conditions = parsed.generators[0].iter, parsed.generators[0].ifs
    return rule if isinstance(rule, ast.Call) else ast.Call(rule, [], []), conditions[0] if conditions else None


def _members(record: object, items: Mapping[str, ir.Item], holder: str) -> Roots:
    if not isinstance(record, ir.Record):
        return {}
    placed = ir.placed_members(record, items, field_names)
    return {member.field.name: (f"{holder}.{member.label}", member.field.type) for member in placed}


def checks_for(name: str, roots: Roots, planner: "Planner") -> Iterator[FieldCheck]:
    """For the record or the function that has this name."""
    profile = planner.spelling.profile
    for pattern, rules in profile.calls.fields.items():
        for path, texts in rules.items() if matches(pattern, name) else ():
            for text in [texts] if isinstance(texts, str) else texts:
                try:
                    yield _Translator(roots, planner).check(path, text)
                except Mistake as mistake:
                    raise profile.mistake(f"fields.{pattern}.{path}", str(mistake)) from None
                except Absent as missing:
                    if not profile.built_in:
                        raise profile.mistake(f"fields.{pattern}.{path}", f"there is no {missing}") from None


def record_check(record: ir.Record, planner: "Planner") -> str:
    """The name of the module's function that checks such a record, or ""."""
    if record.name not in planner.record_checks:
        checks = list(checks_for(record.name, _members(record, planner.spelling.items, "record"), planner))
        function = planner.free_global(f"_check_{planner.spelling.name(record.name)}") if checks else ""
        planner.record_checks[record.name] = RecordCheck(function, checks)
    return planner.record_checks[record.name].function
