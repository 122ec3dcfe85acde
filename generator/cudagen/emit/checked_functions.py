"""A checked function, written out from its plan."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..binding.descriptions import kept_alive, raised
from ..binding.plan import Plan
from ..binding.planner import Planner
from ..binding.roles import BaseRole
from ..binding.scopes import Step
from ..binding.spelling import escaped, literal
from ..ir import c_syntax
from .environment import environment, render
from .lines import WIDTH, bracketed

_MACRO_FILES = ("list_variants", "roles", "work", "typed_arrays", "usual_call")
# Those that write lines, of roles and then of steps.
_STAGES = ("count", "check", "measure", "prepare", "allocate", "resize", "finish", "succeed", "before", "wrap", "after")


class _Function(NamedTuple):
    plan: Plan
    help: str
    lines: dict[str, str]
    arguments: str
    asking_arguments: str  # for a first call that only asks for a count
    results: list[str]
    reported: list[str]


@cache
def macros() -> dict[str, Callable[..., str]]:
    modules = (environment().get_template(f"python/{name}.j2").module for name in _MACRO_FILES)
    return {name: macro for module in modules for name, macro in vars(module).items()}


@cache
def _macros_of(template: str) -> dict[str, Callable[..., str]]:
    """A role's or a step's, by stage."""
    return {stage: macros()[f"{template}_{stage}"] for stage in _STAGES if f"{template}_{stage}" in macros()}


def _lines(plan: Plan) -> dict[str, str]:
    """By stage. The checks that come before a usual call's inline test stand apart."""
    lines = dict.fromkeys((*_STAGES, "check_first"), "")
    parts: list[BaseRole | Step] = [*plan.roles, *plan.steps]
    checked_first = plan.usual.checked_first if plan.usual else []
    for part in parts:
        for stage, macro in _macros_of(part.template).items():
            lines["check_first" if stage == "check" and part in checked_first else stage] += macro(part)
    return lines


def _expression(role: BaseRole, *stages: str) -> str:
    """From the first stage that it has a macro for. Without one, a role passes or returns its own local."""
    for stage in stages:
        if macro := macros().get(f"{role.template}_{stage}"):
            return macro(role).strip()
    return role.name


def _arguments(plan: Plan, *stages: str) -> str:
    arguments = [_expression(role, *stages) for role in plan.roles]
    return ", ".join([*arguments, "*_calls.variadic(_more)"] if plan.variadic else arguments)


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
        yield from ("", *map(escaped, header_text.splitlines()))


def _help(plan: Plan, docstrings: bool) -> str:
    lines = _help_lines(plan, plan.function.doc.text if docstrings else "")
    text = "\n".join([f"    {line}".rstrip() for line in lines]).strip()
    return f'    """{text}\n    """' if "\n" in text else f'    """{text}"""'


def _prepared(plan: Plan, docstrings: bool) -> _Function:
    return _Function(
        plan,
        _help(plan, docstrings),
        _lines(plan),
        _arguments(plan, "argument"),
        _arguments(plan, "asking", "argument") if plan.counters else "",
        [_expression(role, "result") for role in plan.outputs],
        [_expression(role, "result") for role in plan.failure.reported] if plan.failure else [],
    )


def render_functions(planner: Planner, plans: Sequence[Plan], docstrings: bool) -> str:
    """Any run of a module's functions."""
    return render(
        "python/functions.py",
        functions=[_prepared(plan, docstrings) for plan in plans],
        prefix=planner.c_prefix,
        usual_call=macros()["usual_call"],
        literal=literal,
    )
