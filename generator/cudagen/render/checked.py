"""The checked module: a function written out for each C function."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import ir
from ..pipeline import Unit
from ..profiles.roles import Role, role_key, roles_of
from ..targets import SCALARS
from .annotations import Annotations, readable
from .environment import render
from .inputs import INPUTS, plain, table_name
from .outputs import OUTPUTS
from .raw import is_void
from .spelling import Spelling, literal
from .wrappers import Argument, DoesNotApply, Slot, Wrapper

_ROW_TYPE = re.compile(r"(?:(out|inout) )?(const )?([\w ]+?) ?(\**)(?:[\[(](\w*)[\])])?")
_WIDTH = 120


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
    name, profile = spelling.profile.status.get("type"), spelling.profile
    if name and name not in spelling.items and name not in SCALARS and not profile.built_in:
        raise profile.mistake("status.type", f"the header does not declare {name}")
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


def _body(wrapper: Wrapper) -> tuple[list[str], str]:
    spelling, function, slots = wrapper.spelling, wrapper.function, wrapper.slots
    status, key = spelling.profile.status, role_key(function.name)
    callee = f"_c_{spelling.name(function.name)}"
    passed = [slot.passed for slot in slots] + ["*_more"] * function.signature.variadic
    results = [slot.result for slot in slots if slot.result]
    lines = [*wrapper.counts, *wrapper.values, *wrapper.pointers]
    status_type = ir.resolve(ir.Named(status["type"]), spelling.items)
    named_status = function.signature.result == ir.Named(status["type"])
    is_status = named_status or (
        ir.definition(status_type, spelling.items)
        and ir.resolve(function.signature.result, spelling.items) == status_type
    )
    if not is_status or key in status.get("as_data", ()):
        lines += [*_wrapped(f"_result = _r{callee[2:]}", passed, ""), *wrapper.always]
        if not is_void(function.signature.result, spelling.items):
            is_text = wrapper.hints.result(function.signature.result) != wrapper.hints.output(function.signature.result)
            results.insert(
                0, ("_out.returned(_result)" if is_text else "_result", wrapper.hints.result(function.signature.result))
            )
        return _finish(wrapper, lines, results)

    reported = [slot.result[0] for slot in slots if slot.result and slot.role.kind == "report"]
    if (log := status.get("logs", {}).get(key)) in spelling.items:
        reported.append(f"log=({wrapper.called(log)}, {slots[0].name})")
    failure = f"    raise _error({', '.join(['_status', literal(wrapper.public_name), *reported])})"
    if wrapper.queried:
        tolerated = literal([0, *map(wrapper.constant, status.get("counting", ()))])
        asking = [slot.counting or slot.passed for slot in slots]
        lines += [
            *_wrapped(f"_status = {callee}", asking, ""),
            f"if _status not in {tolerated}:" if "counting" in status else "if _status:",
            failure,
            *wrapper.sized,
        ]
    condition = f"{wrapper.queried} and " if wrapper.queried else ""
    pending = status.get("queries", {}).get(key)
    if wrapper.always or pending or condition:
        lines += [*_wrapped(f"_status = {condition}{callee}", passed, ""), *wrapper.always]
        lines += [f"if _status and _status != {wrapper.constant(pending)}:" if pending else "if _status:", failure]
    else:
        lines += [*_wrapped(f"if _status := {callee}", passed, ":"), failure]
    return _finish(wrapper, lines, [("not _status", wrapper.hints.builtin("bool"))] * bool(pending) + results)


def _finish(wrapper: Wrapper, lines: list[str], results: list[tuple[str, str]]) -> tuple[list[str], str]:
    lines += wrapper.after
    if len(results) < 2:
        return lines + [f"return {value}" for value, _ in results], results[0][1] if results else "None"
    annotation = f"{wrapper.hints.builtin('tuple')}[{', '.join(annotation for _, annotation in results)}]"
    return lines + _wrapped("return ", [value for value, _ in results], ""), annotation


def _table_rows(sort: str, name: str, wrapper: Wrapper) -> Iterator[str]:
    spelling = wrapper.spelling
    for key, text in spelling.profile.tables[sort][name].items():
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
                    wrapper.constant(count) if count else -1,
                )
            yield f"{wrapper.constant(key)}: {literal(row)},  # {key}"
        except DoesNotApply as missing:
            if not spelling.profile.built_in and key in spelling.enumerators:
                raise spelling.profile.mistake(f"{sort}.{name}.{key}", f"there is no {missing}") from None


def render_checked(unit: Unit, spelling: Spelling, functions: list[CheckedFunction], heading: str) -> dict[str, str]:
    name, profile = unit.module.name, unit.profile
    used = sorted({table for function in functions for table in function.tables})
    lookup = Wrapper(functions[0].function, spelling, Annotations(spelling)) if used else None
    status: dict[str, object] = {"type": spelling.name(profile.status["type"])}
    status |= {key: profile.status[key] for key in ("describe", "clear") if profile.status.get(key) in spelling.items}
    status |= {key: profile.status[key] for key in ("sticky", "after_fork") if key in profile.status}
    source = render(
        "python/checked_functions.py",
        heading=heading,
        module=name,
        status={key: literal(value) for key, value in status.items()},
        extras=literal({extra: profile.extras[extra].get("support", "") for extra in unit.extras}),
        tables={table_name(*table): list(_table_rows(*table, lookup)) for table in used if lookup},
        functions=functions,
    )
    return {
        f"checked/{name}.py": render("python/checked.py", heading=heading, module=name),
        f"checked/_{name}.py": source,
    }
