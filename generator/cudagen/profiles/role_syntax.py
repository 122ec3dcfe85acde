"""Parameter roles: their syntax, and matching them to a function. docs/roles.md gives the format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from .. import ir
from ..ir import c_syntax
from ..phrases import outside_brackets
from . import Profile, element_tables
from .families import Entry, applied, parse_rules

_ROLE = re.compile(r"(?!until|inside|release)(\w*)(?:\((.*?)\))?(\?)?|", re.A)
_MODIFIERS = re.compile(r"(?:\s*\b(until|until_next|inside)\((\w+)\))?(\s*\brelease)?$")
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_VERSIONED = re.compile(r"(.*)_v(\d)")
_STREAM_SUFFIX = re.compile(r"_pt(?:ds|sz)$")
_VERSION = re.compile(r"_v\d+$")
# What does not change a parameter's type: its own const, the `int` in `unsigned int`, and spaces.
_NOISE = re.compile(r"(?<=\*)\s*const\s*$|^\s*const\s+(?=[^*]*$)|(?:(?<=unsigned)|(?<=long)|(?<=short)) int\b|\s")


class Role(NamedTuple):
    """The entry's own name for a parameter, and its role, if it has one."""

    parameter: str
    kind: str = ""
    arguments: tuple[str, ...] = ()
    optional: bool = False
    until: str = ""
    release: bool = False
    keeping: str = ""  # the word before the key of `until`


@cache
def _without_noise(type_: str) -> str:
    return _NOISE.sub("", type_)


@cache
def _parse_parameter(text: str) -> tuple[str, Role]:
    declared, _, role = (part.strip() for part in text.partition(" = "))
    type_, _, name = declared.replace("*", "* ").rpartition(" ")
    modifiers = _MODIFIERS.search(role)
    assert modifiers
    match = _ROLE.fullmatch(role[: modifiers.start()])
    if not type_ or not name.isidentifier():
        raise ValueError(f"'{declared}' is not a type and a name")
    if not match:
        raise ValueError(f"'{role}' is not a role")
    kind, arguments = match[1] or "", tuple(map(str.strip, outside_brackets(match[2] or "", ",")))
    keeping, until, release = modifiers.groups("")
    return _without_noise(type_), Role(name, kind, arguments, bool(match[3]), until, bool(release), keeping)


@cache
def _spelled(type_: ir.Type) -> str:
    if isinstance(type_, ir.Pointer) and isinstance(type_.target, ir.Signature):
        return "callback"
    return _without_noise(c_syntax.declaration(type_))


@cache
def _as_in_an_entry(type_: ir.Type) -> str:
    return "callback" if _spelled(type_) == "callback" else c_syntax.declaration(type_).replace(" *", "*")


@cache
def role_key(function: str) -> str:
    return _STREAM_SUFFIX.sub("", function)


def roles_of(function: ir.Function, profile: Profile) -> list[Role] | None:
    """One for each parameter, from the entry that was written for exactly this signature."""
    key = role_key(function.name)
    if key not in profile.calls.roles and (versioned := _VERSIONED.fullmatch(key)):
        # An older symbol may have an entry under its own name, or the same types as a later one.
        later = (f"{versioned[1]}_v{version}" for version in range(int(versioned[2]) + 1, 10))
        key = next(filter(profile.calls.roles.__contains__, (role_key(function.symbol), *later)), key)
    entries = profile.calls.roles.get(key, ())
    for entry in [entries] if isinstance(entries, str) else entries:
        try:
            parsed = [_parse_parameter(text) for text in entry.split(";")]
            if [type_ for type_, _ in parsed] == [_spelled(entry.type) for entry in function.signature.parameters]:
                return [role for _, role in parsed]
        except ValueError as error:
            raise profile.mistake(f"roles.{key}", str(error)) from None
    if not (profile.calls.families and (by_family := family_roles(function, profile))):
        return None
    try:
        return [_parse_parameter(text)[1] for text in written_out(function, by_family)]
    except ValueError as error:
        raise profile.mistake("families", f"{key}: {error}") from None


def family_entries(function: ir.Function, profile: Profile) -> Iterator[tuple[int, Entry, str]]:
    calls, parameters = profile.calls, function.signature.parameters
    try:
        rules = parse_rules(calls.family_names, tuple(calls.families.items()))
    except ValueError as error:
        raise profile.mistake("families", str(error)) from None
    return applied(rules, role_key(function.name), [(_spelled(entry.type), entry.name) for entry in parameters])


def family_roles(function: ir.Function, profile: Profile) -> dict[int, str]:
    """By the parameter's position."""
    return {position: role for position, _, role in family_entries(function, profile)}


def written_out(function: ir.Function, roles: Mapping[int, str], labels: Sequence[str] = ()) -> Iterator[str]:
    """Each parameter, as an entry of [roles] has it. Without `labels`, they have the header's names."""
    for position, entry in enumerate(function.signature.parameters):
        declared = (
            f"{_as_in_an_entry(entry.type)} {labels[position] if labels else entry.name or f'unnamed{position + 1}'}"
        )
        yield f"{declared} = {roles[position]}" if position in roles else declared


def matches(pattern: str, name: str) -> bool:
    """Most of a profile's patterns are plain names, which need not be compiled."""
    return pattern == name if pattern.isidentifier() else bool(re.fullmatch(pattern, name))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _first_match(patterns: tuple[str, ...], name: str) -> re.Match[str] | None:
    """One search rules out most names."""
    if not _any_of(patterns).fullmatch(name):
        return None
    return next((re.fullmatch(pattern, name) for pattern in patterns if matches(pattern, name)), None)


def counterpart_of(function: ir.Function, profile: Profile) -> tuple[str, str, list[str]] | None:
    """From [owned]: the entry's key, the function that destroys what this one makes, and its arguments."""
    name, pairs = _VERSION.sub("", role_key(function.name)), profile.calls.owned
    if not (match := _first_match(tuple(pairs), name)):
        return None
    pattern = match.re.pattern
    try:
        destroy, _, arguments = match.expand(pairs[pattern]).partition("(")
    except (re.error, IndexError) as error:
        raise profile.mistake(f"owned.{pattern}", str(error)) from None
    return pattern, destroy, arguments.removesuffix(")").replace(",", " ").split()


def needed_names(function: ir.Function, profile: Profile) -> Iterator[str]:
    """Words that the checked function may rely on. Those that name no item mean nothing."""
    status = profile.status
    yield from (status.type, status.describe, status.clear, status.last_error)
    yield status.logs.get(role_key(function.name), "")
    if destroy := counterpart_of(function, profile):
        yield destroy[1]
    tables: Mapping[str, Mapping[str, str]] = {**profile.calls.attributes, **profile.calls.options}
    for role in roles_of(function, profile) or ():
        if role.kind == "callback_once":
            yield status.capturing
        for argument in role.arguments:
            yield from IDENTIFIER.findall(argument)
            for row in tables.get(argument, {}).items():
                yield from IDENTIFIER.findall(" ".join(row))
            for word in IDENTIFIER.findall(argument):
                yield from element_tables(profile).get(word, ())
