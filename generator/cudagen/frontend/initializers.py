"""The values that a macro such as `{ sizeof(config), 0xcafe, NULL }` gives to a struct's fields."""

from collections.abc import Iterator, Sequence

from .. import ir
from ..diagnostics import Unbindable
from .scope import Scope
from .tokens import OPENING, partner


def _elements(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    start = index = 0
    while index < len(tokens):
        if tokens[index] == ",":
            yield tokens[start:index]
            start = index + 1
        index = (partner(tokens, index) if tokens[index] in OPENING else index) + 1
    if start < len(tokens):
        yield tokens[start:]


def initial_values(record: ir.Record, tokens: Sequence[str], scope: Scope) -> dict[str, int | float]:
    """Those that are not 0, which is what a new record holds anyway."""
    if not tokens or (tokens[0], tokens[-1]) != ("{", "}"):
        raise Unbindable("it is not a list in braces")
    fields, values, position = record.fields or (), {}, 0
    positions = {member.name: at for at, member in enumerate(fields)}
    for element in _elements(tokens[1:-1]):
        if len(element) > 3 and (element[0], element[2]) == (".", "="):
            position, element = positions.get(element[1], len(fields)), element[3:]
        if position >= len(fields):
            raise Unbindable(f"{record.name} has no field for '{' '.join(element)}'")
        member, position = fields[position], position + 1
        value = scope.evaluator.convert(scope.evaluator.evaluate(scope.parser.expression(element)), member.type).value
        if not isinstance(value, int | float):
            raise Unbindable(f"the value of {member.name} is not a number")
        values[member.name] = value
    return {name: value for name, value in values.items() if value}
