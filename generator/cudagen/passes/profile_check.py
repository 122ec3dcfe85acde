"""Holds a profile against its header, and fills in what the profile takes from there.

A built-in profile serves many releases, so it may name what one of them lacks. A user's may not.
"""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from .. import ir
from ..diagnostics import Unbindable
from ..frontend.initializers import initial_values
from ..frontend.reader import Reading
from ..ir import c_syntax
from ..ir.targets import SCALARS
from ..profiles import Profile
from ..profiles.families import parse_rules
from ..profiles.role_syntax import family_entries, role_key, roles_of

# What the names under each key must be. A table has two sorts: for its keys, and for its values.
_SORTS = {
    "library.version_function": ("function",),
    "types.streams": ("opaque struct",),
    "types.device_pointers": ("type",),
    **{f"types.{use}_fields": ("char array field",) for use in ("text", "binary")},
    **{f"types.{use}_fields": ("field",) for use in ("argument", "pitched")},
    "types.defaults": ("record",),
    "types.all_ones": ("constant",),
    "types.initializers": ("record", "macro"),
    "status.type": ("type",),
    **{
        f"status.{key}": ("function",)
        for key in ("describe", "clear", "last_error", "capturing", "starts", "as_data", "leaves_behind")
    },
    **{f"status.{key}": ("constant",) for key in ("sticky", "after_fork", "counting")},
    "status.queries": ("function", "constant"),
    "status.logs": ("function", "function"),
    **{f"work.{key}": ("opaque struct",) for key in ("graph", "node", "executable")},
    "work.stream_fields": ("record", "field"),
    "work.node_record": ("record",),
    "work.copy_kinds": ("constant",),
}


def _names_by_sort(reading: Reading) -> Mapping[str, Collection[str]]:
    items = reading.module.items
    names = defaultdict(set, type=set(SCALARS), macro=set(reading.expansions))
    names["constant"].update(reading.module.enumerators())
    for name, item in items.items():
        behind = ir.definition(ir.Named(name), items)
        if isinstance(item, ir.Function):
            names["function"].update((name, role_key(name)))
        elif isinstance(item, ir.Constant) or (isinstance(item, ir.Alias) and item.target in names["constant"]):
            names["constant"].add(name)
        elif isinstance(item, ir.Record | ir.Enum | ir.Typedef):
            names["type"].add(name)
        if isinstance(behind, ir.Record) and behind.fields is not None:
            names["record"].add(name)
        if isinstance(item, ir.Record):
            if item.fields is None:
                names["opaque struct"].add(name)
            for member in item.fields or ():
                spellings = member.name, f"{name}.{member.name}"
                names["field"].update(spellings)
                if ir.is_char_array(member.type, items):
                    names["char array field"].update(spellings)
    return names


def _mentions(profile: Profile) -> Iterator[tuple[str, str, str]]:
    """Each key that names something in the header, that name, and what it should be."""
    for key, sorts in _SORTS.items():
        table, _, inner = key.partition(".")
        value: Any = getattr(getattr(profile, table), inner) or ()
        for name in [value] if isinstance(value, str) else value:
            yield f"{key}.{name}" if isinstance(value, Mapping) else key, name, sorts[0]
            if len(sorts) > 1:
                yield f"{key}.{name}", value[name], sorts[1]
    yield from ((f"roles.{name}", name, "function") for name in profile.calls.roles)
    for sort in ("attributes", "options"):
        for table, rows in getattr(profile.calls, sort).items():
            yield from ((f"{sort}.{table}.{name}", name, "constant") for name in rows)


def _check(profile: Profile, reading: Reading) -> None:
    items, names = reading.module.items, _names_by_sort(reading)
    for key, name, sort in _mentions(profile):
        item = items.get(name)
        if name not in names[sort] and not isinstance(item, ir.Unavailable):
            renamed = f". That is a macro: write {item.target}" if isinstance(item, ir.Alias) else ""
            raise profile.mistake(key, f"{profile.header} declares no {sort} {name}{renamed}")
    for key, patterns in profile.work._asdict().items():
        for pattern in patterns if f"work.{key}" not in _SORTS else ():
            if not fnmatch.filter(names["function"], pattern):
                raise profile.mistake(f"work.{key}", f"{profile.header} declares no function {pattern}")
    for key in ("fields", "owned"):
        for pattern in getattr(profile.calls, key):
            if not any(re.fullmatch(f"(?:{pattern})(?:_v[0-9]+)?", name) for name in items):
                raise profile.mistake(f"{key}.{pattern}", f"{profile.header} declares no such name")
    for name, item in items.items():
        if isinstance(item, ir.Function) and role_key(name) in profile.calls.roles and not roles_of(item, profile):
            declared = "; ".join(c_syntax.declaration(entry.type, entry.name) for entry in item.signature.parameters)
            raise profile.mistake(f"roles.{role_key(name)}", f"the types do not match the header's: {declared}")
    for text in idle_entries(items.values(), profile):
        raise profile.mistake("families", f"'{text}': no function of {profile.header} has a parameter that this names")


def idle_entries(items: Iterable[ir.Item], profile: Profile) -> list[str]:
    """The entries of [families] that apply nowhere."""
    calls = profile.calls
    functions = [item for item in items if isinstance(item, ir.Function)] if calls.families else []
    used = {id(entry) for function in functions for _, entry, _ in family_entries(function, profile)}
    rules = parse_rules(calls.family_names, tuple(calls.families.items())) if functions else []
    return [entry.text for rule in rules for entry in rule.entries if id(entry) not in used]


def _versions(profile: Profile, items: Mapping[str, ir.Item]) -> Iterator[tuple[str, dict[str, int]]]:
    for name, text in profile.replaced("types.versions", profile.types.versions, items):
        record, pairs = ir.definition(ir.Named(name), items), (pair.partition("=") for pair in text.split())
        values: dict[str, Any] = {field: getattr(items.get(constant), "value", None) for field, _, constant in pairs}
        if isinstance(record, ir.Record) and all(isinstance(value, int) for value in values.values()):
            if values.keys() <= {member.name for member in record.fields or ()}:
                yield record.name, values
        elif not profile.built_in:
            raise profile.mistake("types.versions", f"{name} is no record, or '{text}' names no integer constant")


def _defaults(profile: Profile, reading: Reading) -> dict[str, Mapping[str, Any]]:
    """By the record's own name, which may change with each release while its typedef stays."""
    defaults: dict[str, Mapping[str, Any]] = dict(_versions(profile, reading.module.items))
    for key in ("initializers", "defaults"):
        for name, given in getattr(profile.types, key).items():
            record = ir.definition(ir.Named(name), reading.module.items)
            if not isinstance(record, ir.Record) or (key == "initializers" and given not in reading.expansions):
                continue
            try:
                values = (
                    given if key == "defaults" else initial_values(record, reading.expansions[given], reading.scope)
                )
            except Unbindable as error:
                raise profile.mistake(f"types.{key}.{name}", f"cannot use {given}: {error}") from None
            defaults[record.name] = {**defaults.get(record.name, {}), **values}
    return defaults


def depends_on_header(profile: Profile) -> bool:
    return profile.path is not None and (
        not profile.built_in or bool(profile.types.initializers or profile.types.versions)
    )


def held_against_header(profile: Profile, reading: Reading) -> Profile:
    if not profile.built_in:
        _check(profile, reading)
    return profile._replace(types=profile.types._replace(defaults=_defaults(profile, reading)))
