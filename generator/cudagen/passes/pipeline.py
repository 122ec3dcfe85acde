"""The passes in their order."""

from collections.abc import Callable, Sequence

from .. import ir
from ..diagnostics import InputError, Say
from ..settings import Settings
from ..toolchain.second_core import on_second_core
from . import selection
from .reading import read_sources
from .sharing import share_types
from .sources import Source, sources_by_release
from .unit import Unit, cuda_of


def read_releases(
    settings: Settings, is_used: Callable[[str], bool], say: Say, while_waiting: Callable[[], object] = lambda: None
) -> list[list[Unit]]:
    """Each release's units, oldest first. `is_used` says whether the code under --used-in mentions a C name."""
    releases, warnings = [], []
    for sources in sources_by_release(settings, say):
        said: list[str] = []
        releases.append(_units(list(read_sources(sources, while_waiting)), settings, is_used, say, said.append))
        warnings.append(said)
    if len(releases) > 1 and not all(map(cuda_of, releases)):
        raise InputError("these headers do not use CUDA's, so one release is enough", remedy="Name only one.")
    for warning in warnings[0]:
        if all(warning in said for said in warnings):  # a name may be of one release only
            say(warning)
    if settings.subset and not any(unit.module.items for units in releases for unit in units):
        raise InputError("--allow and --used-in keep no name", remedy="A pattern must match a whole name: 'cuMem.*'.")
    return releases


def _units(
    read: Sequence[tuple[Source, ir.Module]], settings: Settings, is_used: Callable[[str], bool], say: Say, warn: Say
) -> list[Unit]:
    sources, modules = [source for source, _ in read], [module for _, module in read]
    _announce_toolkits(sources, modules, say)
    if settings.subset:
        from .older_symbols import with_older

        # A wide pattern such as cuMem.* does not name an older symbol.
        patterns = [pattern for pattern in settings.patterns() if "_v" in pattern.pattern]

        def is_named(name: str) -> bool:
            return is_used(name) or any(pattern.fullmatch(name) for pattern in patterns)

        modules = [with_older(module, source, is_named) for source, module in read]
    known = {
        name
        for module in modules
        for name in (*selection.all_names(module), *(entry.name for entry in module.left_out))
    }
    for name in sorted(set(settings.skip) - known):
        warn(f"warning: --skip {name} matches no declaration")
    units = [
        Unit(
            selection.skip(module, settings.skip),
            source.profile,
            settings.library if source.requested else "",
            tuple(name for name, extra in source.profile.extras.items() if module.items.keys() & extra.needs),
            {name: item.value for name, item in module.items.items() if isinstance(item, ir.Constant)},
        )
        for module, source in zip(modules, sources, strict=True)
    ]
    if settings.subset:
        from .subsets import subset

        units = subset(units, settings, is_used, warn)
    selection.refuse_unbindable([unit.module for unit in units])
    modules = share_types([unit.module for unit in units])
    if settings.docstrings or "html" in settings.emit:
        modules = _with_comments(modules)
    return [unit._replace(module=module) for unit, module in zip(units, modules, strict=True)]


def _with_comments(modules: Sequence[ir.Module]) -> list[ir.Module]:
    from ..frontend.comments import attach_comments, read_comments

    first, rest = modules[:1], modules[1:]
    declarations = sum(len(module.items) for module in rest)
    with on_second_core(lambda: list(map(read_comments, rest)), declarations) as of_rest:
        done = [attach_comments(module, read_comments(module)) for module in first]
        return [*done, *map(attach_comments, rest, of_rest())]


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
            "the headers come from different major versions of CUDA", remedy="Choose one with --cuda or --toolkit."
        )
