"""What a function's page says of the checked call. All of it comes from the plan, as the stub and `help()` do."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.descriptions import kept_alive, raised
from ...binding.plan import Plan
from ...binding.roles import BaseRole
from ...binding.value_tables import Row
from .catalog import Entry, Scope
from .function_page import ParameterView, chips, parameters_of
from .own_pages import added_path
from .package_names import public_href
from .page import Section, part, sections

_ROW_TYPE = re.compile(r"(?:(out|inout) )?(?:const )?([\w ]+?) ?(\**)([\[(]\w*[\])])?")


class PythonValue(NamedTuple):
    """A parameter or a result, beside the C parameter that it stands for."""

    name: str
    annotation: Markup
    sentence: Markup
    c: ParameterView | None
    fate: str = ""  # of a C parameter that the call does not take
    optional: bool = False


def _sentence(scope: Scope, text: str) -> Markup:
    return scope.code.prose(f"{text[:1].upper()}{text[1:]}." if text.split()[0].islower() else f"{text}.")


def _why_dropped(role: BaseRole) -> str:
    if owner := getattr(role, "owner", None):
        return f"filled in for {owner.name}"
    return f"always {role.value}" if hasattr(role, "value") else "filled in"


def _parameters(scope: Scope, plan: Plan, in_c: Sequence[ParameterView]) -> Iterator[PythonValue]:
    inputs = {given.name: given for given in plan.inputs}
    by_name = {role.name: c for role, c in zip(plan.roles, in_c, strict=False)}
    for name, given in inputs.items():
        annotation, sentence = scope.annotation(given.annotation), _sentence(scope, given.description)
        yield PythonValue(name, annotation, sentence, by_name.get(name), optional=given.default)
    for role in plan.roles:
        if not role.input:
            c = by_name[role.name]._replace(text=Markup()) if role.result else by_name[role.name]
            yield PythonValue(role.name, Markup(), Markup(), c, "returned" if role.result else _why_dropped(role))
    for c in in_c[len(plan.roles) :]:
        yield PythonValue(c.name, Markup(), Markup(), c, "only in the comment")


def _row_annotation(scope: Scope, row: Row) -> tuple[str, str]:
    """The Python type of an attribute or option, and its direction if the call writes it."""
    match = _ROW_TYPE.fullmatch(row.declared)
    assert match  # the table was made from it
    direction, base, stars, count = match.groups("")
    if base == "buffer":
        return "_h.Buffer", direction
    if base == "char" and (stars or count):
        return "list[str]" if stars and count else "str", direction
    one = "bool" if base in ("bool", "bool32") else "int" if stars else scope.view.hints.result(ir.Named(base))
    return f"list[{one}]" if count else one, direction


def _tables(scope: Scope, plan: Plan) -> Iterator[tuple[str, Markup]]:
    for role in plan.roles:
        if table := getattr(role, "table", None):
            typed = [(row, *_row_annotation(scope, row)) for row in table.rows]
            rows = [(scope.c(row.key), scope.annotation(type_), direction) for row, type_, direction in typed]
            title = "Option types" if role.word == "options" else "Attribute types"
            yield title, part("call.table", rows=rows, name=role.name, returned=bool(role.result))


def checked_sections(entry: Entry, plan: Plan) -> list[Section]:
    scope, in_c = entry.scope, parameters_of(entry, plan.function.signature)
    outputs = {role.name: c for role, c in zip(plan.roles, in_c, strict=False) if role.result}
    results = [
        PythonValue(name, scope.annotation(annotation), _sentence(scope, description), outputs.get(name))
        for name, annotation, description in (result[:3] for result in plan.results)
    ]
    # What the header says that C returns is a list of statuses, unless C returns a value.
    from_header, nothing = chips(entry.comment.returns), Markup()
    raises = part(
        "call.raises",
        failure=raised(plan).removeprefix("Error"),
        statuses=from_header if plan.failure else nothing,
        checks=bool(plan.inputs),
        error=f"../{added_path(scope, 'Error')}",
        unavailable=public_href("UnavailableError"),
    )
    parameters = list(_parameters(scope, plan, in_c))
    kept = [scope.code.prose(sentence) for sentence in kept_alive(plan)]
    return sections(
        ("Parameters", part("call.parameters", values=parameters, more=plan.variadic) if parameters else nothing),
        ("Returns", part("call.results", values=results, text=nothing if plan.failure else from_header)),
        *dict(_tables(scope, plan)).items(),
        ("Raises", raises),
        ("Kept alive", part("call.kept", sentences=kept) if kept or any(role.held for role in plan.roles) else nothing),
    )
