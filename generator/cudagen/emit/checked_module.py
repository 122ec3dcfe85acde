"""The checked module: a function written out for each C function."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import ir
from ..binding.annotations import Annotations, readable
from ..binding.inputs import INPUTS, plain, table_name
from ..binding.outputs import OUTPUTS
from ..binding.spelling import Spelling, literal
from ..binding.wrappers import Argument, DoesNotApply, Slot, Wrapper, constant
from ..ir.targets import SCALARS
from ..passes.unit import Unit
from ..profiles.role_syntax import Role, role_key, roles_of
from .environment import render

_ROW_TYPE = re.compile(r"(?:(out|inout) )?(const )?([\w ]+?) ?(\**)(?:[\[(](\w*)[\])])?")
_WIDTH = 120
# The lines around the C call, and what it adds to the results: each an expression and its annotation.
_Call = tuple[list[str], list[tuple[str, str]]]


class CheckedFunction(NamedTuple):
    function: ir.Function
    name: str
    arguments: list[Argument]
    returns: str
    body: list[str]
    has_roles: bool
    tables: set[tuple[str, str]]

    @property
    def parameters(self) -> str:
        return ", ".join(f"{name}={default}" if default else name for name, _, default in self.arguments)

    @property
    def typed_parameters(self) -> list[str]:
        return [f"{name}: {hint}{f' = {default}' if default else ''}" for name, hint, default in self.arguments]

    @property
    def readable_signature(self) -> str:
        return readable(f"({', '.join(self.typed_parameters)}) -> {self.returns}")


def has_checked_layer(spelling: Spelling) -> bool:
    name = spelling.profile.status.type
    return name in spelling.items or name in SCALARS


def _needs_role(type_: ir.Type, spelling: Spelling) -> bool:
    return isinstance(ir.resolve(type_, spelling.items), ir.Pointer) and not spelling.handle(type_)


def check_function(function: ir.Function, spelling: Spelling, hints: Annotations) -> CheckedFunction:
    if roles := roles_of(function, spelling.profile):
        try:
            return _build(Wrapper(function, spelling, hints), roles)
        except DoesNotApply as missing:
            if not spelling.profile.built_in:
                raise spelling.profile.mistake(f"roles.{role_key(function.name)}", f"there is no {missing}") from None
    return _build(Wrapper(function, spelling, hints), [Role("") for _ in function.signature.parameters])


def _build(wrapper: Wrapper, roles: list[Role]) -> CheckedFunction:
    wrapper.add_slots(roles)
    slots = wrapper.slots
    for handlers in (INPUTS, OUTPUTS):
        for slot in slots:
            if slot.role.kind in handlers:
                slot.optional = slot.role.optional
                handlers[slot.role.kind](wrapper, slot)
    unclaimed = [slot for slot in slots if not slot.passed]
    for slot in unclaimed:
        plain(wrapper, slot)
    for slot in slots:
        _lifetime(wrapper, slot)
    has_roles = not any(_needs_role(slot.type, wrapper.spelling) for slot in unclaimed)
    body, returns = _body(wrapper)
    name = wrapper.spelling.name(wrapper.function.name)
    return CheckedFunction(wrapper.function, name, _arguments(wrapper), returns, body, has_roles, wrapper.tables)


def _arguments(wrapper: Wrapper) -> list[Argument]:
    arguments, trailing = [], True
    for slot in reversed([slot for slot in wrapper.slots if slot.annotation]):
        trailing = trailing and slot.optional
        annotation = slot.annotation.removesuffix(" | None") + " | None" if slot.optional else slot.annotation
        arguments.append(Argument(slot.name, annotation, "None" if trailing else ""))
    return arguments[::-1] + [Argument("*_more", "_typing.Any")] * wrapper.function.signature.variadic


def _lifetime(wrapper: Wrapper, slot: Slot) -> None:
    def key(owner: Slot) -> str:
        by_address = owner.role.kind in ("in", "out", "report")
        return f'"{wrapper.spelling.handle(wrapper.target(owner) if by_address else owner.type)}", {owner.name}'

    if slot.role.until:
        wrapper.after.append(f"_keep.hold({key(wrapper.slot(slot.role.until))}, {slot.name})")
    if slot.role.release:
        wrapper.pointers.append(f"{wrapper.local(slot, 'held')} = _keep.held_for({key(slot)})")
        wrapper.after.append(f"_keep.release({wrapper.local(slot, 'held')})")


def _wrapped(start: str, arguments: list[str], end: str) -> list[str]:
    line = f"{start}({', '.join(arguments)}){end}"
    return (
        [line] if len(line) + 4 <= _WIDTH else [f"{start}(", *(f"    {argument}," for argument in arguments), f"){end}"]
    )


def _raises_on_failure(function: ir.Function, spelling: Spelling) -> bool:
    status, items, result = spelling.profile.status, spelling.items, function.signature.result
    named = ir.Named(status.type)
    # A status that is only a typedef of a number says nothing of other functions that return that number.
    same_enum = ir.definition(named, items) and ir.resolve(result, items) == ir.resolve(named, items)
    return bool(result == named or same_enum) and role_key(function.name) not in status.as_data


def _body(wrapper: Wrapper) -> tuple[list[str], str]:
    passed = [slot.passed for slot in wrapper.slots] + ["*_more"] * wrapper.function.signature.variadic
    write_call = _status_call if _raises_on_failure(wrapper.function, wrapper.spelling) else _value_call
    call, results = write_call(wrapper, passed)
    results += [slot.result for slot in wrapper.slots if slot.result]
    lines = [*wrapper.counts, *wrapper.values, *wrapper.pointers, *call, *wrapper.after]
    if len(results) < 2:
        return lines + [f"return {value}" for value, _ in results], results[0][1] if results else "None"
    annotation = f"{wrapper.hints.builtin('tuple')}[{', '.join(annotation for _, annotation in results)}]"
    return lines + _wrapped("return ", [value for value, _ in results], ""), annotation


def _value_call(wrapper: Wrapper, passed: list[str]) -> _Call:
    function, hints, result = wrapper.function, wrapper.hints, wrapper.function.signature.result
    lines = [*_wrapped(f"_result = _r_{wrapper.spelling.name(function.name)}", passed, ""), *wrapper.always]
    if ir.is_void(result, wrapper.spelling.items):
        return lines, []
    is_text = hints.result(result) != hints.output(result)
    return lines, [("_out.returned(_result)" if is_text else "_result", hints.result(result))]


def _status_call(wrapper: Wrapper, passed: list[str]) -> _Call:
    spelling, function, slots = wrapper.spelling, wrapper.function, wrapper.slots
    status, key = spelling.profile.status, role_key(function.name)
    callee = f"_c_{spelling.name(function.name)}"
    lines: list[str] = []
    reported = [slot.result[0] for slot in slots if slot.result and slot.role.kind == "report"]
    if (log := status.logs.get(key, "")) in spelling.items:
        reported.append(f"log=({wrapper.called(log)}, {slots[0].name})")
    failure = f"    raise _error({', '.join(['_status', literal(wrapper.public_name), *reported])})"
    if wrapper.queried:
        tolerated = literal([0, *(constant(name, spelling) for name in status.counting)])
        asking = [slot.counting or slot.passed for slot in slots]
        lines += [
            *_wrapped(f"_status = {callee}", asking, ""),
            f"if _status not in {tolerated}:" if status.counting else "if _status:",
            failure,
            *wrapper.sized,
        ]
    condition = f"{wrapper.queried} and " if wrapper.queried else ""
    pending = status.queries.get(key)
    if wrapper.always or pending or condition:
        lines += [*_wrapped(f"_status = {condition}{callee}", passed, ""), *wrapper.always]
        lines += [f"if _status and _status != {constant(pending, spelling)}:" if pending else "if _status:", failure]
    else:
        lines += [*_wrapped(f"if _status := {callee}", passed, ":"), failure]
    return lines, [("not _status", wrapper.hints.builtin("bool"))] * bool(pending)


def _table_rows(sort: str, name: str, spelling: Spelling) -> Iterator[str]:
    for key, text in getattr(spelling.profile.calls, sort)[name].items():
        match = _ROW_TYPE.fullmatch(text)
        direction, const, base, stars, count = match.groups() if match else (None,) * 5
        known = base in spelling.items or base in SCALARS or base in ("void", "bool", "bool32", "buffer")
        try:
            if not known or base is None:
                raise DoesNotApply(text)
            spec = f"{stars}{const or ''}{spelling.name(base)}"
            if sort == "attributes":
                row: object = spec if count is None else f"[{count}]{spec}"
            else:
                row = (
                    direction or "in",
                    f"[]{spec}" if count and base != "buffer" else spec,
                    constant(count, spelling) if count else -1,
                )
            yield f"{constant(key, spelling)}: {literal(row)},  # {key}"
        except DoesNotApply as missing:
            if not spelling.profile.built_in and key in spelling.enumerators:
                raise spelling.profile.mistake(f"{sort}.{name}.{key}", f"there is no {missing}") from None


def render_checked(unit: Unit, spelling: Spelling, functions: list[CheckedFunction], heading: str) -> dict[str, str]:
    name, profile = unit.module.name, unit.profile
    used = sorted({table for function in functions for table in function.tables})
    status: dict[str, object] = {"type": spelling.name(profile.status.type)}
    status |= {
        key: getattr(profile.status, key)
        for key in ("describe", "clear")
        if getattr(profile.status, key) in spelling.items
    }
    status |= {key: getattr(profile.status, key) for key in ("sticky", "after_fork") if getattr(profile.status, key)}
    source = render(
        "python/checked_functions.py",
        heading=heading,
        module=name,
        status={key: literal(value) for key, value in status.items()},
        extras=literal({extra: profile.extras[extra].support for extra in unit.extras}),
        tables={table_name(*table): list(_table_rows(*table, spelling)) for table in used},
        functions=functions,
    )
    return {
        f"checked/{name}.py": render("python/checked.py", heading=heading, module=name),
        f"checked/_{name}.py": source,
    }
