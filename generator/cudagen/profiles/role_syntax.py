"""Parameter roles: their syntax, and matching them to a function. docs/roles.md gives the format."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from .. import ir
from ..ir import c_syntax
from . import Profile

# For each role, its arguments: n is a number expression, p a parameter, a and o an attribute or option
# table, f a function, w the word `write`, k a list of keywords. A capital may be left out.
_ARGUMENTS = {
    **dict.fromkeys(("", "in", "inout", "string", "image", "arguments", "raw", "report", "address"), ""),
    **dict.fromkeys(("bytes", "fixed"), "n"),
    **dict.fromkeys(("read", "write", "device", "device_write"), "N"),
    **dict.fromkeys(("data", "query", "query_text", "query_bytes", "borrowed", "borrowed_bytes"), "p"),
    **dict.fromkeys(("sized_text", "sized_bytes", "sized_list"), "f"),
    **dict.fromkeys(("setting", "attribute", "attributes"), "paP"),
    "options": "ppo",
    "callback": "P",
    "callback_once": "pP",
    "out": "K",
    "text": "nN",
    "list": "nP",
    "array": "nPW",
}
_ROLE = re.compile(r"(?!until|release)(\w*)(?:\((.*?)\))?(\?)?|", re.A)
_MODIFIERS = re.compile(r"(?:\s*\buntil\((\w+)\))?(\s*\brelease)?$")
_NUMBER = re.compile(r"(?:\w+|[-+*(), ]|//)+", re.A)
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_STREAM_SUFFIX = re.compile(r"_pt(?:ds|sz)$")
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


def _split(text: str) -> tuple[str, ...]:
    """At the commas outside of parentheses."""
    arguments: list[str] = []
    for piece in text.split(",") if text else ():
        inside = arguments and arguments[-1].count("(") > arguments[-1].count(")")
        arguments.append(f"{arguments.pop()},{piece}" if inside else piece.strip())
    return tuple(arguments)


@cache
def _parse_parameter(text: str) -> tuple[str, Role]:
    declared, _, role = (part.strip() for part in text.partition(" = "))
    type_, _, name = declared.replace("*", "* ").rpartition(" ")
    modifiers = _MODIFIERS.search(role)
    assert modifiers
    match = _ROLE.fullmatch(role[: modifiers.start()])
    if not type_ or not name.isidentifier():
        raise ValueError(f"'{declared}' is not a type and a name")
    if not match or (match[1] or "") not in _ARGUMENTS:
        raise ValueError(f"'{role}' is not a role")
    kind, arguments = match[1] or "", _split(match[2] or "")
    expected = _ARGUMENTS[kind]
    if expected != "K" and not sum(map(str.islower, expected)) <= len(arguments) <= len(expected):
        raise ValueError(f"'{role}' has the wrong number of arguments")
    return _NOISE.sub("", type_), Role(name, kind, arguments, bool(match[3]), modifiers[1] or "", bool(modifiers[2]))


def _check_references(roles: list[Role], profile: Profile) -> None:
    names = {role.parameter for role in roles}
    known = {"p": names, "w": {"write"}, "a": profile.calls.attributes, "o": profile.calls.options}
    for role in roles:
        sorts = "k" * len(role.arguments) if role.kind == "out" else _ARGUMENTS[role.kind].lower()
        for sort, argument in [*zip(sorts, role.arguments, strict=False), *[("p", role.until)] * bool(role.until)]:
            if sort in known and argument not in known[sort]:
                raise ValueError(f"{role.parameter}: there is no {'parameter' if sort == 'p' else 'table'} {argument}")
            if not {"n": _NUMBER.fullmatch(argument), "k": re.fullmatch(r"\w+=\w+", argument)}.get(sort, True):
                raise ValueError(f"{role.parameter}: cannot read '{argument}'")


@cache
def _spelled(type_: ir.Type) -> str:
    if isinstance(type_, ir.Pointer) and isinstance(type_.target, ir.Signature):
        return "callback"
    return _NOISE.sub("", c_syntax.declaration(type_))


def role_key(function: str) -> str:
    return _STREAM_SUFFIX.sub("", function)


def roles_of(function: ir.Function, profile: Profile) -> list[Role] | None:
    """One for each parameter, from the entry that was written for exactly this signature."""
    key = role_key(function.name)
    entries = profile.calls.roles.get(key, ())
    for entry in [entries] if isinstance(entries, str) else entries:
        try:
            parsed = [_parse_parameter(text) for text in entry.split(";")]
            if [type_ for type_, _ in parsed] == [_spelled(entry.type) for entry in function.signature.parameters]:
                roles = [role for _, role in parsed]
                _check_references(roles, profile)
                return roles
        except ValueError as error:
            raise profile.mistake(f"roles.{key}", str(error)) from None
    return None


def needed_names(function: ir.Function, profile: Profile) -> Iterator[str]:
    """Words that the checked function may rely on. Those that name no item mean nothing."""
    status = profile.status
    yield from (status.type, status.describe, status.clear)
    yield status.logs.get(role_key(function.name), "")
    tables: Mapping[str, Mapping[str, str]] = {**profile.calls.attributes, **profile.calls.options}
    for role in roles_of(function, profile) or ():
        if role.kind == "callback_once":
            yield status.capturing
        for argument in role.arguments:
            yield from IDENTIFIER.findall(argument)
            for row in tables.get(argument, {}).items():
                yield from IDENTIFIER.findall(" ".join(row))
