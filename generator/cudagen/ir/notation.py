"""Types in the left-to-right notation of api.json and the generated tables. See support/notation.py."""

from collections.abc import Callable
from functools import cache

from .. import ir
from ..support.types.specs import split_signature


def write(type_: ir.Type, name_of: Callable[[str], str] = str) -> str:
    match type_:
        case ir.Named(name, const):
            return f"const {name_of(name)}" if const else name_of(name)
        case ir.Pointer(target, const):
            return f"{'const ' if const else ''}*{write(target, name_of)}"
        case ir.Array(element, length):
            return f"[{'' if length is None else length}]{write(element, name_of)}"
    listed = [f"{entry.name}: {write(entry.type, name_of)}" for entry in type_.parameters]
    if type_.variadic:
        listed.append("...")
    return f"({', '.join(listed)}) -> {write(type_.result, name_of)}"


@cache
def read(text: str) -> ir.Type:
    bare = text.removeprefix("const ")
    if bare[0] == "*":
        return ir.Pointer(read(bare[1:]), bare != text)
    if bare[0] == "[":
        length, _, element = bare[1:].partition("]")
        return ir.Array(read(element), int(length) if length else None)
    if bare[0] == "(":
        parameters, variadic, result = split_signature(bare)
        return ir.Signature(read(result), tuple(ir.Parameter(name, read(spec)) for name, spec in parameters), variadic)
    return ir.Named(bare, bare != text)
