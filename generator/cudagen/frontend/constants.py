"""Constant expressions, with C's types and arithmetic."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pycparser import c_ast

from .. import ir
from ..diagnostics import Unbindable
from ..ir.layout import shape_of
from ..ir.targets import POINTER, Scalar, Target
from . import literals
from .tokens import split_tokens

INT, SIZE_T = ir.Named("int"), ir.Named("size_t")
_PROMOTED = {(4, True): "int", (4, False): "unsigned int", (8, True): "long long", (8, False): "unsigned long long"}
_FLOATS = ("float", "double", "long double")
_Operator = Callable[[Any, Any], Any]
_COMPARISONS: dict[str, _Operator] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_FLOATING: dict[str, _Operator] = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_INTEGRAL: dict[str, _Operator] = _FLOATING | {
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_BUILTINS = {
    f"__builtin_{name}{suffix}": (type_name, value)
    for name, value in (("inf", math.inf), ("huge_val", math.inf), ("nan", math.nan))
    for suffix, type_name in (("f", "float"), ("", "double"))
}


class Value(NamedTuple):
    """`value` is None where C gives none, which is no fault under `sizeof` or in a branch not taken."""

    type: ir.Type
    value: int | float | str | None


class Evaluator:
    def __init__(
        self, target: Target, items: Mapping[str, ir.Item], read_type: Callable[[c_ast.Node], ir.Type]
    ) -> None:
        self._target, self._items, self._read_type = target, items, read_type
        self.names: dict[str, Value] = {}
        self._literals: dict[str, Value] = {}
        self._members: dict[str, dict[str, tuple[ir.Field, int]]] = {}

    def integer(self, node: c_ast.Node) -> int:
        value = self.evaluate(node).value
        if not isinstance(value, int):
            raise Unbindable("an expression in it is not an integer constant")
        return value

    def evaluate(self, node: c_ast.Node) -> Value:
        try:
            return self._value(node)
        except RecursionError:
            raise Unbindable("an expression in it is past the limit on nesting") from None

    def scalar(self, type_: ir.Type) -> tuple[str, Scalar]:
        resolved = ir.resolve(type_, self._items)
        if isinstance(resolved, ir.Pointer):
            return "pointer", POINTER
        if isinstance(resolved, ir.Named):
            item = self._items.get(resolved.name)
            name = item.storage if isinstance(item, ir.Enum) else resolved.name
            if name in self._target.scalars:
                return name, self._target.scalars[name]
        raise Unbindable("an operand is not a number")

    def convert(self, operand: Value, type_: ir.Type) -> Value:
        name, scalar = self.scalar(type_)
        value = operand.value
        if value is None or isinstance(value, str):
            return Value(type_, None)
        if name == "_Bool":
            return Value(type_, int(bool(value)))
        if scalar.floating:
            return Value(type_, literals.nearest(value, name))
        if isinstance(value, float):
            return Value(type_, int(value) if math.isfinite(value) and scalar.holds(int(value)) else None)
        return Value(type_, scalar.wrap(value))

    def _value(self, node: c_ast.Node) -> Value:
        match node:
            case c_ast.Constant():
                if node.value not in self._literals:
                    self._literals[node.value] = self._literal(node.value)
                return self._literals[node.value]
            case c_ast.ID() if node.name in self.names:
                return self.names[node.name]
            case c_ast.ID():
                raise Unbindable(f"{node.name} is not a constant")
            case c_ast.BinaryOp():
                # A long chain such as `A | B | C` nests to the left, deeper than Python's stack may go.
                chain = []
                while isinstance(node, c_ast.BinaryOp):
                    chain.append(node)
                    node = node.left
                result = self._value(node)
                for link in reversed(chain):
                    result = self._binary(link.op, result, self._value(link.right))
                return result
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.Cast():
                return self._cast(self._value(node.expr), self._read_type(node.to_type))
            case c_ast.TernaryOp():
                return self._choice(*map(self._value, (node.cond, node.iftrue, node.iffalse)))
            case c_ast.StructRef() | c_ast.ArrayRef():
                return Value(self._place(node).type, None)
            case c_ast.FuncCall(name=c_ast.ID(name="offsetof")):
                record, designator = node.args.exprs
                return Value(SIZE_T, self._place(designator, Value(self._read_type(record), 0)).value)
            case c_ast.FuncCall(name=c_ast.ID(name=name)) if name in _BUILTINS:
                return Value(ir.Named(_BUILTINS[name][0]), _BUILTINS[name][1])
        raise Unbindable("it is not a constant expression")

    def _literal(self, text: str) -> Value:
        if text[-1] not in "'\"":
            name, number = literals.number(text, self._target)
            return Value(ir.Named(name), number)
        element = "char" if text.startswith("u8") else literals.WIDE_CHARACTERS.get(text[0], "char")
        prefix = text[: text.index(text[-1])]
        pieces = (piece if piece[0] != '"' else prefix + piece for piece in split_tokens(text))
        units = [unit for piece in pieces for unit in literals.code_units(piece)]
        if text[-1] == '"':
            if any(unit > 0xFFFF for unit in units):
                raise Unbindable("a wide string's length differs between platforms")
            return Value(ir.Array(ir.Named(element), len(units) + 1), "".join(map(chr, units)))
        if len(units) == 1:
            character = self.convert(Value(INT, units[0]), ir.Named(element))
            return self.convert(character, INT) if element == "char" else character
        if not units or element != "char":
            raise Unbindable(f"{text} is not a character")
        return self.convert(Value(INT, int.from_bytes(bytes(units), "big")), INT)

    def _cast(self, operand: Value, type_: ir.Type) -> Value:
        if isinstance(operand.value, str) and self.scalar(type_)[0] == "pointer":
            return operand
        return self.convert(operand, type_)

    def _common_type(self, *operands: Value) -> ir.Named:
        """The usual arithmetic conversions. Types of one size and sign behave alike, so they share a name."""
        scalars = [self.scalar(operand.type) for operand in operands]
        if any(name == "pointer" for name, _ in scalars):
            raise Unbindable("arithmetic on pointers is not supported")
        if floats := [name for name, scalar in scalars if scalar.floating]:
            return ir.Named(max(floats, key=_FLOATS.index))
        size = max(4, *(scalar.size for _, scalar in scalars))
        return ir.Named(_PROMOTED[size, all(scalar.signed or scalar.size < size for _, scalar in scalars)])

    def _unary(self, node: c_ast.UnaryOp) -> Value:
        if node.op in ("sizeof", "_Alignof"):
            named = isinstance(node.expr, c_ast.Typename)
            type_ = self._read_type(node.expr) if named else self._value(node.expr).type
            shape = shape_of(type_, self._items, self._target)
            return Value(SIZE_T, shape.size if node.op == "sizeof" else shape.align)
        if node.op == "&":
            place = self._place(node.expr)
            return Value(ir.Pointer(place.type), place.value)
        if node.op == "*":
            return Value(self._place(node).type, None)
        operand = self._value(node.expr)
        if node.op == "!":
            return Value(INT, None if operand.value is None else int(not operand.value))
        type_ = self._common_type(operand)
        value = operand.value
        if node.op not in ("+", "-", "~") or isinstance(value, str) or (node.op == "~" and type_.name in _FLOATS):
            raise Unbindable("it is not a constant expression")
        if value is not None and node.op != "+":
            value = -value if node.op == "-" else ~int(value)
        return self.convert(Value(type_, value), type_)

    def _binary(self, op: str, left: Value, right: Value) -> Value:
        if op in ("&&", "||"):
            deciding = left if left.value is None or bool(left.value) == (op == "||") else right
            return Value(INT, None if deciding.value is None else int(bool(deciding.value)))
        if op in ("<<", ">>"):
            return self._shift(op, left, right)
        type_ = self._common_type(left, right)
        first, second = self.convert(left, type_).value, self.convert(right, type_).value
        known = first is not None and second is not None
        if op in _COMPARISONS:
            return Value(INT, int(_COMPARISONS[op](first, second)) if known else None)
        apply = (_FLOATING if type_.name in _FLOATS else _INTEGRAL).get(op)
        if apply is None or type_.name == "long double":
            raise Unbindable(f"'{op}' is not supported on {type_.name}")
        if not known or (op in "/%" and not second):
            return Value(type_, None)
        return self.convert(Value(type_, apply(first, second)), type_)

    def _shift(self, op: str, left: Value, right: Value) -> Value:
        type_, value, count = self._common_type(left), left.value, right.value
        if not (isinstance(value, int) and isinstance(count, int) and 0 <= count < 8 * self.scalar(type_)[1].size):
            return Value(type_, None)
        return self.convert(Value(type_, value << count if op == "<<" else value >> count), type_)

    def _choice(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        chosen = if_true if condition.value else if_false
        if condition.value is None:
            chosen = chosen._replace(value=None)
        if isinstance(ir.resolve(chosen.type, self._items), ir.Array | ir.Pointer):
            return chosen
        return self.convert(chosen, self._common_type(if_true, if_false))

    def _place(self, node: c_ast.Node, record: Value | None = None) -> Value:
        """An object's type and address. Inside `offsetof`, bare names are members of `record`."""
        match node:
            case c_ast.ID() if record:
                return self._member(record, node.name)
            case c_ast.StructRef(type="."):
                return self._member(self._place(node.name, record), node.field.name)
            case c_ast.StructRef():
                return self._member(self._pointee(self._value(node.name)), node.field.name)
            case c_ast.UnaryOp(op="*"):
                return self._pointee(self._value(node.expr))
            case c_ast.ArrayRef():
                array = self._place(node.name, record)
                if isinstance(resolved := ir.resolve(array.type, self._items), ir.Array):
                    size = shape_of(resolved.element, self._items, self._target).size
                    return self._moved(array, resolved.element, size * self.integer(node.subscript))
        raise Unbindable("it is not a constant expression")

    def _pointee(self, pointer: Value) -> Value:
        if not isinstance(resolved := ir.resolve(pointer.type, self._items), ir.Pointer):
            raise Unbindable("it is not a constant expression")
        return Value(resolved.target, pointer.value)

    def _member(self, place: Value, name: str) -> Value:
        if isinstance(record := ir.definition(place.type, self._items), ir.Record) and record.fields:
            if record.name not in self._members:
                placed = ir.members(record, self._items)
                self._members[record.name] = {pair[0].name: pair for pair in placed if pair[0].width is None}
            if found := self._members[record.name].get(name):
                return self._moved(place, found[0].type, found[1])
        raise Unbindable(f"there is no member {name}")

    @staticmethod
    def _moved(place: Value, type_: ir.Type, distance: int) -> Value:
        return Value(type_, POINTER.wrap(place.value + distance) if isinstance(place.value, int) else None)
