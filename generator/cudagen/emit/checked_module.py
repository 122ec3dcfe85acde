"""A checked module, around its functions."""

from collections.abc import Iterator, Sequence

from .. import ir
from ..binding.plan import Plan
from ..binding.planner import Planner
from ..binding.roles import ROLES
from ..binding.spelling import literal
from ..passes.unit import Unit
from .checked_functions import macros
from .environment import render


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


def render_start(unit: Unit, planner: Planner, plans: Sequence[Plan], heading: str) -> str:
    return render(
        "python/checked_start.py",
        heading=heading,
        module=unit.module.name,
        for_libraries=is_for_libraries(unit, plans),
        result_types={plan.declared: plan.result_type for plan in plans if plan.result_type},
        prefix=planner.c_prefix,
        status=_status(planner),
        literal=literal,
    )


def render_end(unit: Unit, planner: Planner, plans: Sequence[Plan]) -> str:
    return render(
        "python/checked_end.py",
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
        field_check=macros()["field_check"],
        literal=literal,
    )
