"""The second half of a run: render, write, and say what happened."""

from collections.abc import Iterator, Mapping, Sequence

from .. import ir
from ..diagnostics import InputError, Location, Say
from ..emit.package import Rendered, render_package
from ..ir import api_json
from ..passes.unit import Unit
from ..phrases import counted, some
from ..settings import Settings
from . import output
from .summary import MOST_NAMED, module_summary

_Used = Mapping[str, Sequence[Location]] | None


def _plans(rendered: Rendered, settings: Settings, check: bool) -> list[output.Plan]:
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


def _summary(api: ir.Api, releases: Sequence[Sequence[Unit]], used: _Used, list_left_out: bool) -> Iterator[str]:
    for release, units in zip(api.releases, releases, strict=True):
        if api.older:
            yield f"CUDA {release.cuda}:"
        for module, unit in zip(release.modules, units, strict=True):
            yield from (f"  {line}" if api.older else line for line in module_summary(module, unit, list_left_out))
    if api.older:
        from ..diff import summarize_releases

        yield from summarize_releases(api, used, MOST_NAMED if used is None else None)
        yield "cudagen diff PACKAGE says how they differ."


def deliver(
    releases: Sequence[Sequence[Unit]], settings: Settings, used: _Used, say: Say, check: bool, list_left_out: bool
) -> ir.Api:
    rendered = render_package(releases, settings)
    api = rendered.api
    say("\n".join(_summary(api, releases, used, list_left_out)))
    if check:
        plans = _plans(rendered, settings, check)
        if stale := [str(plan.folder / name) for plan in plans for name in plan.differences]:
            raise InputError(
                f"the output is out of date: {some(stale, MOST_NAMED)}", remedy="Run cudagen without --check."
            )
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
