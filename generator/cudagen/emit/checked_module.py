"""The checked module: a function written out for each plan."""

from collections.abc import Callable, Sequence
from functools import cache

from ..binding.plan import Plan
from ..binding.planner import Planner
from ..binding.roles import BaseRole
from ..binding.spelling import literal
from ..passes.unit import Unit
from .environment import environment, render
from .lines import bracketed


@cache
def _macros() -> dict[str, Callable[[BaseRole], str]]:
    return vars(environment().get_template("python/roles.j2").module)


def _stage(name: str, roles: Sequence[BaseRole]) -> str:
    """The lines that the roles have for one stage of the call."""
    macros = _macros()
    return "".join([macro(role) for role in roles if (macro := macros.get(f"{role.template}_{name}"))])


def _expressions(name: str, roles: Sequence[BaseRole], otherwise: str = "") -> list[str]:
    macros = _macros()
    return [
        (macros.get(f"{role.template}_{name}") or macros[f"{role.template}_{otherwise}"])(role).strip()
        for role in roles
    ]


def render_checked(unit: Unit, planner: Planner, plans: Sequence[Plan], heading: str) -> dict[str, str]:
    name, profile, spelling = unit.module.name, unit.profile, planner.spelling
    status: dict[str, object] = {"type": spelling.name(profile.status.type)}
    status |= {key: value for key in ("describe", "clear") if (value := getattr(profile.status, key)) in spelling.items}
    status |= {key: value for key in ("sticky", "after_fork") if (value := getattr(profile.status, key))}
    source = render(
        "python/checked_functions.py",
        heading=heading,
        module=name,
        status=status,
        extras={extra: profile.extras[extra].support for extra in unit.extras},
        tables=[table for _, table in sorted(planner.tables.items())],
        plans=plans,
        declared=spelling.name,
        literal=literal,
        stage=_stage,
        expressions=_expressions,
        bracketed=bracketed,
    )
    return {
        f"checked/{name}.py": render("python/checked.py", heading=heading, module=name),
        f"checked/_{name}.py": source,
    }
