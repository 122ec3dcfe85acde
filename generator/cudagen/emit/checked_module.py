"""The checked module: a function written out for each plan."""

import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from .. import ir
from ..binding.descriptions import kept_alive, raised
from ..binding.plan import Plan
from ..binding.planner import Planner
from ..binding.roles import ROLES, BaseRole
from ..binding.scopes import Step
from ..binding.spelling import literal
from ..ir import c_syntax
from ..passes.unit import Unit
from .environment import environment, render
from .lines import WIDTH, bracketed, folded

_MACRO_FILES = ("list_variants", "roles", "work", "typed_arrays", "usual_call")


@cache
def _macros() -> dict[str, Callable[..., str]]:
    modules = (environment().get_template(f"python/{name}.j2").module for name in _MACRO_FILES)
    return {name: macro for module in modules for name, macro in vars(module).items()}


@cache
def _macros_for(stage: str) -> dict[str, Callable[..., str]]:
    """By the template of the role or the step."""
    return {name.removesuffix(f"_{stage}"): macro for name, macro in _macros().items() if name.endswith(f"_{stage}")}


def _stage(name: str, roles: Sequence[BaseRole | Step]) -> str:
    """The lines that the roles or the steps have for one stage of the call."""
    macros = _macros_for(name)
    return "".join([macros[role.template](role) for role in roles if role.template in macros])


def _expressions(name: str, roles: Sequence[BaseRole]) -> list[str]:
    """A role that has no macro for it passes, or returns, its own local."""
    macros = _macros_for("argument") | _macros_for(name) if name == "asking" else _macros_for(name)
    return [macros[role.template](role).strip() if role.template in macros else role.name for role in roles]


def _help_lines(plan: Plan, header_text: str) -> Iterator[str]:
    signature = plan.function.signature
    listed = [c_syntax.declaration(entry.type, entry.name) for entry in signature.parameters]
    start = c_syntax.declaration(signature.result, plan.function.name)
    prototype = bracketed(start, [*listed, "..."] if plan.variadic else listed, width=WIDTH - 10)
    yield from prototype.replace(",\n)", "\n)").split("\n")  # C allows no comma there
    sections = {
        "Takes": [f"{entry.name}: {entry.description}." for entry in plan.inputs],
        "Returns": [f"{result.name}: {result.description}." for result in plan.results],
        "Keeps alive": kept_alive(plan),
    }
    yield ""
    for title, entries in sections.items():
        if entries:
            yield f"{title}:"
        for entry in entries:
            if len(entry) <= WIDTH - 8:  # textwrap is slow
                yield f"    {entry}"
            else:
                yield from textwrap.wrap(entry, WIDTH - 4, initial_indent="    ", subsequent_indent="        ")
    if sentence := raised(plan):
        yield f"Raises {sentence}"
    if header_text:
        yield from ("", *map(_escaped, header_text.splitlines()))


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _help(plan: Plan, docstrings: bool) -> str:
    lines = _help_lines(plan, plan.function.doc.text if docstrings else "")
    text = "\n".join([f"    {line}".rstrip() for line in lines]).strip()
    return f'    """{text}\n    """' if "\n" in text else f'    """{text}"""'


def _status(planner: Planner) -> dict[str, object]:
    status = planner.spelling.profile.status
    arguments: dict[str, object] = {"type": planner.spelling.name(status.type)}
    for key, name in (("describe", status.describe), ("clear", status.clear), ("last_error", status.last_error)):
        if function := planner.function_named(name):
            arguments[key] = planner.spelling.name(function.name)
    lists = {"sticky": status.sticky, "after_fork": status.after_fork, "starts": status.starts}
    return arguments | {key: names for key, names in lists.items() if names}


def _extras(unit: Unit, planner: Planner) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """Each with its support module, and the declared name of each function that it needs."""
    for name in unit.extras:
        extra = unit.profile.extras[name]
        functions = {needed: planner.function_named(needed) for needed in extra.needs}
        declared = [(needed, literal(found.name)) for needed, found in functions.items() if found]
        yield name, extra.support, declared


def _aliases(planner: Planner, plans: Sequence[Plan]) -> Iterator[tuple[str, str]]:
    defined = {plan.function.name: plan.name for plan in plans}
    for name, item in planner.spelling.items.items():
        target = defined.get(item.target if isinstance(item, ir.Alias) else name)
        if target and planner.checked_name(name) != target:
            yield planner.checked_name(name), target


def is_for_libraries(unit: Unit, plans: Sequence[Plan]) -> bool:
    """Whether its code needs support/libraries/."""
    words = {role.parameter.entry.kind for plan in plans for role in plan.roles} - {""}
    return bool(unit.profile.work.starts_group or unit.profile.work.blocks) or any(
        ROLES[word].for_libraries for word in words
    )


def render_checked(unit: Unit, planner: Planner, plans: Sequence[Plan], heading: str, docstrings: bool) -> str:
    return render(
        "python/checked.py",
        heading=heading,
        module=unit.module.name,
        for_libraries=is_for_libraries(unit, plans),
        result_types={plan.declared: plan.result_type for plan in plans if plan.result_type},
        status=_status(planner),
        plans=plans,
        aliases=list(_aliases(planner, plans)),
        extras=list(_extras(unit, planner)),
        prefix=planner.c_prefix,
        askers=sorted(planner.askers.items()),
        classes=sorted(planner.classes.items()),
        boxes=sorted({role.box for plan in plans for role in plan.roles if role.box}),
        tables=[table for _, table in sorted(planner.tables.items())],
        record_checks=sorted(
            (check for check in planner.record_checks.values() if check.checks), key=lambda check: check.function
        ),
        field_check=_macros()["field_check"],
        usual_call=_macros()["usual_call"],
        help=lambda plan: _help(plan, docstrings),
        stage=_stage,
        expressions=_expressions,
        literal=literal,
        folded=folded,
    )
