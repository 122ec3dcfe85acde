"""Enumerators' values, and the integer type that stores them."""

from collections.abc import Sequence

from pycparser import c_ast

from .. import ir
from ..diagnostics import Unbindable
from .attributes import deprecation
from .constants import INT, Value
from .scope import Scope

_SIGNED = ("signed char", "short", "int", "long long")
_UNSIGNED = ("unsigned char", "unsigned short", "unsigned int", "unsigned long long")


def read_enumerators(node: c_ast.Enum, packed: bool, scope: Scope) -> tuple[str, tuple[ir.Enumerator, ...]]:
    scalars, names = scope.target.scalars, scope.evaluator.names
    members = node.values.enumerators
    values: list[int] = []
    type_: ir.Type = INT
    for member in members:
        type_, value = scope.evaluator.evaluate(member.value) if member.value else (type_, _after(values))
        if not isinstance(value, int):
            raise Unbindable(f"the value of {member.name} is not an integer constant")
        type_ = INT if scalars["int"].holds(value) else type_
        names[member.name] = Value(type_, value)
        values.append(value)
    storage = _storage(values, packed, scope)
    if scope.target.microsoft_layout and scalars[storage].size != scalars["int"].size:
        # Every enum is an int there. Where the size agrees, the other platforms' sign is kept.
        storage, values = "int", [scalars["int"].wrap(value) for value in values]
    enumerators = []
    for member, value in zip(members, values, strict=True):
        names[member.name] = Value(INT if scalars["int"].holds(value) else ir.Named(storage), value)
        deprecated = deprecation(scope.attributes(member))
        enumerators.append(ir.Enumerator(member.name, value, location=scope.location(member), deprecated=deprecated))
    return storage, tuple(enumerators)


def _after(values: Sequence[int]) -> int:
    return values[-1] + 1 if values else 0


def _storage(values: Sequence[int], packed: bool, scope: Scope) -> str:
    low, high = min(values), max(values)
    for name in (_SIGNED if low < 0 else _UNSIGNED)[0 if packed else 2 :]:
        if scope.target.scalars[name].holds(low) and scope.target.scalars[name].holds(high):
            return name
    raise Unbindable("no integer type holds all its values")
