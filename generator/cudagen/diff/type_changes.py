"""Whether an old type and a new one are the same to a caller, and how to say it where they are not."""

import difflib
from collections.abc import Iterator, Sequence

from .. import ir
from ..ir import c_syntax
from .names import Names, is_unnamed


class Types:
    def __init__(self, old: Names, new: Names) -> None:
        self.old, self.new = old, new
        # Records and enums succeed one another if any name leads from one to the other.
        self._successions = {
            (entry.name, new.meanings[name].name) for name, entry in old.meanings.items() if name in new.meanings
        }

    def same(self, before: ir.Type, after: ir.Type, pointed_to: bool = False) -> bool:
        """A record's insides are compared once, on their own. A target that loses `const` stops taking `bytes`."""
        match ir.resolve(before, self.old.items), ir.resolve(after, self.new.items):
            case ir.Named(old, was_const), ir.Named(new, is_const):
                both_unnamed = is_unnamed(self.old.items.get(old)) and is_unnamed(self.new.items.get(new))
                alike = old == new or both_unnamed or (old, new) in self._successions
                return alike and not (pointed_to and was_const and not is_const)
            case ir.Pointer(old_target), ir.Pointer(new_target):
                return self.same(old_target, new_target, pointed_to=True)
            case ir.Array(old_element, old_length), ir.Array(new_element, new_length):
                return old_length == new_length and self.same(old_element, new_element)
            case ir.Signature() as old_call, ir.Signature() as new_call:
                return (
                    (len(old_call.parameters), old_call.variadic) == (len(new_call.parameters), new_call.variadic)
                    and self.same(old_call.result, new_call.result)
                    and all(
                        self.same(a.type, b.type) for a, b in zip(old_call.parameters, new_call.parameters, strict=True)
                    )
                )
        return False

    def becomes(self, before: ir.Type, after: ir.Type, name: str = "") -> str:
        """Where both are written alike, the difference lies behind a typedef."""
        if before == after:
            before, after = _expanded(before, self.old), _expanded(after, self.new)
        return f"{c_syntax.declaration(before, name)} becomes {c_syntax.declaration(after, name)}"

    def signature_changes(self, before: ir.Signature, after: ir.Signature) -> Iterator[str]:
        if not self.same(before.result, after.result):
            yield f"the result {self.becomes(before.result, after.result)}"
        if before.variadic != after.variadic:
            yield f"{'adds' if after.variadic else 'drops'} ..."
        old, new = before.parameters, after.parameters
        matcher = difflib.SequenceMatcher(None, [entry.name for entry in old], [entry.name for entry in new])
        for verb, start, end, new_start, new_end in matcher.get_opcodes():
            gone, come = old[start:end], new[new_start:new_end]
            if verb == "equal":
                retyped = ((a, b) for a, b in zip(gone, come, strict=True) if not self.same(a.type, b.type))
                yield from (self.becomes(a.type, b.type, a.name) for a, b in retyped)
            elif verb == "insert":
                yield f"adds {_listed(come)} {f'after {new[new_start - 1].name}' if new_start else 'first'}"
            else:
                yield f"{_listed(gone)} becomes {_listed(come)}" if come else f"drops {_listed(gone)}"


def _listed(parameters: Sequence[ir.Parameter]) -> str:
    text = ", ".join(c_syntax.declaration(entry.type, entry.name) for entry in parameters)
    return f"({text})" if len(parameters) > 1 else text


def _expanded(type_: ir.Type, names: Names) -> ir.Type:
    match type_ := ir.resolve(type_, names.items):
        case ir.Pointer(target, const):
            return ir.Pointer(_expanded(target, names), const)
        case ir.Array(element, length):
            return ir.Array(_expanded(element, names), length)
    return type_
