"""Headers → IR → selection → files, all in memory."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from . import ir, selection
from .calling import refuse_inexact_calls
from .diagnostics import InputError
from .frontend.jobs import start_jobs
from .profiles import Profile
from .profiles.roles import needed_names
from .profiles.since import with_since
from .settings import Settings
from .sharing import share_types
from .sources import Source, find_sources

Say = Callable[[str], None]


class Unit(NamedTuple):
    """A module, with what the renderers need to know beside its declarations."""

    module: ir.Module
    profile: Profile
    library: str  # replaces the profile's
    extras: tuple[str, ...]  # those of the profile that are kept
    constants: dict[str, object]  # all of the header's, also in a subset


def read_sources(sources: Sequence[Source]) -> Iterator[tuple[Source, ir.Module]]:
    """Everything that each header declares, bindable or not. The compiler works one header ahead."""
    with contextlib.ExitStack() as running:
        started = (running.enter_context(start_jobs(source.compiler)) for source in sources)
        upcoming = next(started, None)
        from .frontend.fitting import fit, needs_fitting
        from .frontend.reader import read

        for source in sources:
            assert upcoming
            jobs, upcoming = upcoming, next(started, None)
            reading = read(source.name, jobs, source.foreign_files)
            if needs_fitting(source.profile):
                source = source._replace(profile=fit(source.profile, reading))
            yield source, _finished(reading.module, source)


def _finished(module: ir.Module, source: Source) -> ir.Module:
    module = selection.without_foreign(refuse_inexact_calls(module))
    if not module.items:
        count = len(module.left_out)
        only = f" It has only {count} inline functions or macros that are not constants." if count else ""
        raise InputError(
            f"{source.found.path}:1: the header declares nothing to bind.{only}",
            remedy="Is it the right file? Does it need a -D option, or is it for C++ only?",
        )
    toolkit = source.found.toolkit
    files = {item.location.file for item in module.items.values()}
    uses_cuda = source.profile.built_in or any(
        Path(file).name.startswith(tuple(source.foreign_files)) for file in files
    )
    return replace(
        with_since(module, source.profile, source.found.folders), version=toolkit.version() if uses_cuda else ""
    )


def read_units(settings: Settings, say: Say) -> list[Unit]:
    read = list(read_sources(find_sources(settings)))
    sources, modules = [source for source, _ in read], [module for _, module in read]
    _announce_toolkits(sources, modules, say)
    known = {
        name
        for module in modules
        for name in (*selection.all_names(module), *(entry.name for entry in module.left_out))
    }
    for name in sorted(set(settings.skip) - known):
        say(f"warning: --skip {name} matches no declaration")
    units = [
        Unit(
            selection.skip(module, settings.skip),
            source.profile,
            settings.library if source.requested else "",
            tuple(
                name for name, extra in source.profile.extras.items() if module.items.keys() & extra.get("needs", ())
            ),
            {name: item.value for name, item in module.items.items() if isinstance(item, ir.Constant)},
        )
        for module, source in zip(modules, sources, strict=True)
    ]
    if settings.subset:
        units = _subset(units, settings, say)
    selection.refuse_unbindable([unit.module for unit in units])
    modules = share_types([unit.module for unit in units])
    if settings.docstrings or "html" in settings.emit:
        from .frontend.comments import attach_comments

        modules = [attach_comments(module) for module in modules]
    return [unit._replace(module=module) for unit, module in zip(units, modules, strict=True)]


def _announce_toolkits(sources: Sequence[Source], modules: Sequence[ir.Module], say: Say) -> None:
    used = {
        source.found.toolkit.folders: (source, module.version)
        for source, module in zip(sources, modules, strict=True)
        if module.version
    }
    for source, version in used.values():
        say(f"Using CUDA {version} from {source.found.toolkit.origin}: {source.found.toolkit.home}")
    if len({version.partition(".")[0] for _, version in used.values()}) > 1:
        raise InputError(
            "the headers come from different major versions of CUDA", remedy="Choose one with --toolkit DIR."
        )


def _subset(units: Sequence[Unit], settings: Settings, say: Say) -> list[Unit]:
    from .render.spelling import python_name
    from .usage import names_used_in

    used: Collection[str] = names_used_in(settings.used_in)
    patterns = settings.patterns()
    kept = []
    asked: set[str] = set()
    for unit in units:
        names = [*selection.all_names(unit.module), *unit.extras]
        wanted = {
            name for name in names if python_name(name) in used or any(found.fullmatch(name) for found in patterns)
        }
        asked |= wanted
        extras = tuple(name for name in unit.extras if name in wanted)
        wanted.update(name for extra in extras for name in unit.profile.extras[extra].get("needs", ()))

        def also_needs(item: ir.Item, profile: Profile = unit.profile) -> Iterable[str]:
            return needed_names(item, profile) if isinstance(item, ir.Function) else ()

        kept.append(unit._replace(module=selection.closure(unit.module, wanted, also_needs), extras=extras))
    every_name = [name for unit in units for name in (*selection.all_names(unit.module), *unit.extras)]
    for pattern in patterns:
        if not any(map(pattern.fullmatch, every_name)):
            say(f"warning: --allow {pattern.pattern} matches no whole name")
    if not any(unit.module.items for unit in kept):
        raise InputError("--allow and --used-in keep no name", remedy="A pattern must match a whole name: 'cuMem.*'.")
    if not settings.used_in:
        return kept
    # The code says which enumerators it uses. The others would make up most of the stubs.
    asked.update(item.target for unit in kept for item in unit.module.items.values() if isinstance(item, ir.Alias))
    return [
        unit._replace(module=replace(unit.module, unexported=frozenset(unit.module.enumerators().keys() - asked)))
        for unit in kept
    ]
