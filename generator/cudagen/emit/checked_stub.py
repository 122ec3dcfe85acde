"""The type stub of a checked module."""

from collections.abc import Mapping, Sequence

from .. import ir
from ..binding.annotations import Annotations
from ..binding.plan import Plan
from ..binding.spelling import Spelling
from ..passes.unit import Unit
from .environment import render
from .stub_forms import Forms, distinct
from .stubs import Definition, Stubs


def render_checked_stub(
    unit: Unit, forms: Forms, plans: Mapping[str, Sequence[Plan]], heading: str, docstrings: bool
) -> str:
    """`unit` has the names of all releases, and `plans` each release's functions."""
    spelling = Spelling(unit.module, unit.profile)
    stubs = Stubs(spelling, Annotations(spelling), docstrings)
    planned = {(release, plan.function.name): plan for release, its_plans in plans.items() for plan in its_plans}
    definitions = [Definition("class Error(CudaError): ...")]
    own = set()
    for item in sorted(spelling.items.values(), key=lambda item: isinstance(item, ir.Alias)):
        keys = ((release, function.name) for release, function in forms.functions(item.name).items())
        found = {key[0]: planned[key] for key in keys if key in planned}
        if not found:
            continue
        own.add(spelling.name(item.name))
        definitions += map(Definition, forms.note(item.name))
        if overloads := distinct({release: (plan.typed_parameters, plan.returns) for release, plan in found.items()}):
            definitions += stubs.overloads(item.name, overloads)
        elif isinstance(item, ir.Function):
            *_, plan = found.values()
            definitions.append(stubs.function(item, plan.typed_parameters, plan.returns))
        else:
            definitions += stubs.definitions(item)
    definitions += [Definition(f"{extra}: _h.{extra.title().replace('_', '')}") for extra in unit.extras]
    raw = [name for name in sorted(spelling.exported) if name not in own and name not in ("CudaError", "Error")]
    imports = {"..": ["CudaError"], f"..{unit.module.name}": raw}
    exported = sorted([*raw, *own, *unit.extras, "CudaError", "Error"])
    return render(
        "stubs/module.pyi",
        heading=heading,
        top="..",
        has_overloads=forms.several,
        module=unit.module.name,
        imports=imports,
        definitions=definitions,
        exported=exported,
    )
