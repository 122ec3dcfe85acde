"""One run of the generator: read, render, write, and say what happened."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from .. import ir
from ..diagnostics import InputError, Say
from ..ir import api_json
from ..passes.pipeline import read_units
from ..passes.unit import Unit
from ..phrases import counted, some
from ..profiles.tables import Library
from ..settings import Settings
from . import output

if TYPE_CHECKING:
    from ..emit.package import Rendered

_MOST_NAMED = 12
_SORTS = {
    ir.Function: "function",
    ir.Record: "record",
    ir.Enum: "enum",
    ir.Typedef: "typedef",
    ir.Constant: "constant",
    ir.Variable: "variable",
}


def _some(names: Sequence[str], everything: bool) -> str:
    return some(names, None if everything else _MOST_NAMED)


def _summary(module: ir.Module, unit: Unit, list_left_out: bool) -> Iterator[str]:
    sorts = Counter(type(item) for item in module.items.values())
    counts = [counted(sorts[sort], noun) for sort, noun in _SORTS.items() if sorts[sort]]
    if sorts[ir.Enum]:
        counts.append(counted(len(module.enumerators()), "enumerator"))
    yield f"{module.name} ({module.header}): {', '.join(counts) or 'nothing kept'}"
    kinds = Counter(entry.kind for entry in module.left_out if entry.kind != "skipped")
    if kinds:
        hint = "" if list_left_out else " (--list-left-out names them)"
        yield f"  left out: {', '.join(counted(count, kind) for kind, count in kinds.items())}{hint}"
    if skipped := [entry.name for entry in module.left_out if entry.kind == "skipped"]:
        yield f"  skipped: {_some(skipped, list_left_out)}"
    for entry in module.left_out if list_left_out else ():
        yield f"    {entry.location}: {entry.kind} {entry.name}: {entry.reason}"
    if module.without_roles:
        yield f"  no roles, so pointers pass as in C: {_some(module.without_roles, list_left_out)}"
    if sorts[ir.Function] and not (unit.library or unit.profile.library != Library()):
        yield f"  no library is named: pass --library, or set CUDAGEN_{module.name.upper()}_LIBRARY when it runs"


def _plans(rendered: "Rendered", settings: Settings, check: bool) -> list[output.Plan]:
    package, site = settings.output / settings.package, settings.output / "html"
    plans = []
    if files := rendered.files:
        # Stubs alone refresh the stubs of a package that is there.
        plans.append(
            output.plan(package, files, lambda name: "python" not in settings.emit and not name.endswith(".pyi"))
        )
    # The pages are not committed, so a fresh checkout that lacks them is not out of date.
    if "html" in settings.emit and (site.exists() or not (check and plans)):
        from ..emit.site import render_site

        plans.append(output.plan(site, render_site(rendered.views, settings.package)))
    return plans


def _changes(api: ir.Api, plans: Sequence[output.Plan]) -> list[str]:
    """The upgrade summary, against the package that is about to be replaced."""
    earlier = next((plan.folder for plan in plans if api_json.FILE_NAME in plan.changed), None)
    if earlier is None or not (earlier / api_json.FILE_NAME).exists():
        return []
    from ..diff import summarize

    try:
        return summarize(api_json.load(earlier), api)
    except InputError as error:
        return [f"Not compared with the earlier package: {str(error).splitlines()[0]}"]


def _usage_test(settings: Settings) -> Callable[[str], bool]:
    if not settings.used_in:
        return lambda name: False
    from ..binding.spelling import python_name
    from .usage import names_used_in

    used = names_used_in(settings.used_in)
    return lambda name: python_name(name) in used


def generate(settings: Settings, say: Say, *, check: bool = False, list_left_out: bool = False) -> ir.Api:
    units = read_units(settings, _usage_test(settings), say)
    from ..emit.package import render_package

    rendered = render_package(units, settings)
    api = rendered.api
    for module, unit in zip(api.modules, units, strict=True):
        say("\n".join(_summary(module, unit, list_left_out)))
    if check:
        plans = _plans(rendered, settings, check)
        if stale := [str(plan.folder / name) for plan in plans for name in plan.differences]:
            raise InputError(f"the output is out of date: {_some(stale, False)}", remedy="Run cudagen without --check.")
        say(f"{settings.output} is up to date")
        return api
    with output.exclusive(settings.output):
        for folder in (settings.package, "html"):
            output.recover(settings.output / folder)
        plans = _plans(rendered, settings, check)
        changes = _changes(api, plans)
        output.write(plans)
    for plan in plans:
        done = (
            f"{counted(len(plan.changed), 'file')} written, {len(plan.stale)} removed"
            if plan.differences
            else "unchanged"
        )
        say(f"{plan.folder}: {done}")
    for line in changes:
        say(line)
    return api
