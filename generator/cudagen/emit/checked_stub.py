"""The type stub of a checked module."""

from .. import ir
from ..binding.annotations import Annotations
from ..binding.plan import Plan
from ..binding.spelling import Spelling
from ..passes.unit import Unit
from .environment import render
from .stubs import Definition, Stubs


def render_checked_stub(
    unit: Unit, spelling: Spelling, hints: Annotations, functions: list[Plan], heading: str, docstrings: bool
) -> str:
    stubs = Stubs(spelling, hints, docstrings)
    definitions = [Definition("class Error(CudaError): ...")]
    for checked in functions:
        definitions.append(stubs.function(checked.function, checked.typed_parameters, checked.returns))
    own = {spelling.name(checked.function.name) for checked in functions}
    for item in spelling.items.values():
        if isinstance(item, ir.Alias) and isinstance(spelling.items.get(item.target), ir.Function):
            definitions += stubs.definitions(item)
            own.add(spelling.name(item.name))
    definitions += [Definition(f"{extra}: _h.{extra.title().replace('_', '')}") for extra in unit.extras]
    raw = [name for name in sorted(spelling.exported) if name not in own and name not in ("CudaError", "Error")]
    imports = {"..": ["CudaError"], f"..{unit.module.name}": raw}
    exported = sorted([*raw, *own, *unit.extras, "CudaError", "Error"])
    return render(
        "stubs/module.pyi",
        heading=heading,
        top="..",
        module=unit.module.name,
        imports=imports,
        definitions=definitions,
        exported=exported,
    )
