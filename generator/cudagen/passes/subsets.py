"""Keeps the names that --allow and --used-in ask for, and what those need."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .. import ir
from ..diagnostics import Say
from ..profiles import Profile
from ..profiles.role_syntax import needed_names
from ..settings import Settings
from . import selection
from .unit import Unit


def subset(units: Sequence[Unit], settings: Settings, is_used: Callable[[str], bool], say: Say) -> list[Unit]:

    patterns = settings.patterns()
    kept = []
    asked: set[str] = set()
    for unit in units:
        names = [*selection.all_names(unit.module), *unit.extras]
        wanted = {name for name in names if is_used(name) or any(found.fullmatch(name) for found in patterns)}
        asked |= wanted
        extras = tuple(name for name in unit.extras if name in wanted)
        unit = unit._replace(asked=frozenset(wanted))
        wanted.update(name for extra in extras for name in unit.profile.extras[extra].needs)

        def also_needs(item: ir.Item, profile: Profile = unit.profile) -> Iterable[str]:
            return needed_names(item, profile) if isinstance(item, ir.Function) else ()

        kept.append(unit._replace(module=selection.closure(unit.module, wanted, also_needs), extras=extras))
    every_name = [name for unit in units for name in (*selection.all_names(unit.module), *unit.extras)]
    for pattern in patterns:
        if not any(map(pattern.fullmatch, every_name)):
            say(f"warning: --allow {pattern.pattern} matches no whole name")
    if not settings.used_in:
        return kept
    # The code says which enumerators it uses. The others would make up most of the stubs.
    asked.update(item.target for unit in kept for item in unit.module.items.values() if isinstance(item, ir.Alias))
    return [
        unit._replace(module=replace(unit.module, unexported=frozenset(unit.module.enumerators().keys() - asked)))
        for unit in kept
    ]
