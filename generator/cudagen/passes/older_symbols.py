"""A function's older symbols, which a header declares only under a macro. Those that the user names are bound."""

import re
from collections.abc import Callable
from dataclasses import replace

from .. import ir
from . import selection
from .reading import read_sources
from .sources import Source

_SYMBOL = re.compile(r"(.*?)(_v\d+)?(_pt(?:ds|sz))?")
_VERSIONS = range(1, 10)


def _parts(symbol: str) -> tuple[str, str, str]:
    """The stem, the version's suffix and the stream's."""
    match = _SYMBOL.fullmatch(symbol)
    assert match
    return match[1], match[2] or "", match[3] or ""


def _functions(module: ir.Module) -> list[ir.Function]:
    return [item for item in module.items.values() if isinstance(item, ir.Function)]


def _may_be_named(module: ir.Module, is_named: Callable[[str], bool]) -> bool:
    """A quick test, which spares most runs a second reading."""
    names = {f"{_parts(function.name)[0]}_v{version}" for function in _functions(module) for version in _VERSIONS}
    return any(map(is_named, names - module.items.keys()))


def read_older(source: Source, module: ir.Module) -> tuple[Source, ir.Module]:
    """The header under the macro, with the functions that `module` lacks. A symbol without a version gets `_v1`."""
    command = (*source.compiler.command, f"-D{source.profile.older_symbols}")
    source = source._replace(compiler=source.compiler._replace(command=command))
    ((_, older),) = read_sources([source])
    streams = {stem: stream for stem, _, stream in (_parts(function.name) for function in _functions(module))}
    symbols = {function.symbol for function in _functions(module)}
    items: dict[str, ir.Item] = {
        name: item for name, item in older.items.items() if not isinstance(item, ir.Function | ir.Alias)
    }
    for function in _functions(older):
        stem, version, stream = _parts(function.name)
        name = stem + (version or "_v1")
        # The default stream must mean the same in the older function as in the others.
        if stream == streams.get(stem) and name not in module.items and function.symbol not in symbols:
            items[name] = replace(function, name=name)
    return source, replace(older, items=items)


def with_older(module: ir.Module, source: Source, is_named: Callable[[str], bool]) -> ir.Module:
    if not (source.profile.older_symbols and _may_be_named(module, is_named)):
        return module
    _, older = read_older(source, module)
    named = selection.closure(older, (function.name for function in _functions(older) if is_named(function.name)))
    added = {name: item for name, item in named.items.items() if name not in module.items}
    variants = {
        platform: {**items, **{name: item for name, item in named.variants[platform].items() if name in added}}
        for platform, items in module.variants.items()
    }
    return replace(module, items={**module.items, **added}, variants=variants)
