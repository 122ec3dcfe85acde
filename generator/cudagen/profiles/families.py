"""Rules that give roles to whole families of functions, by each parameter's name and type. See docs/families.md."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

_ENTRY = re.compile(r"(?:<(?P<type>[^>]+)>)?(?P<name>\S*) +(?P<sign>\+?=) +(?P<role>.+)")
_ROLE = re.compile(r"(\w*)(?:\((.*?)\))?(\??(?: +until\(\w+\))?(?: *release)?)")
_GROUP = re.compile(r"\$(\d)")
_ALTERNATIVES = re.compile(r"\w+(?:\|\w+)+")


class Entry(NamedTuple):
    text: str
    type: re.Pattern[str]
    name: re.Pattern[str]
    adds: bool  # an argument, to the role that the parameter has by then
    role: str


class Rule:
    def __init__(self, functions: re.Pattern[str], entries: Sequence[Entry]) -> None:
        self.functions, self.entries = functions, entries
        self.entries_for = cache(self._entries_for)  # a family has the same parameters in hundreds of functions

    def _entries_for(self, type_: str, name: str) -> list[tuple[Entry, str]]:
        """Each with its role, in which the groups of the parameter's name are filled in."""
        return [
            (entry, _with_groups(entry.role, match))
            for entry in self.entries
            if (match := entry.name.fullmatch(name)) and entry.type.fullmatch(type_)
        ]


def _with_groups(role: str, match: re.Match[str]) -> str:
    return _GROUP.sub(lambda word: match[int(word[1])] or "", role)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}") from None


def _entry(text: str) -> Entry:
    if not (match := _ENTRY.fullmatch(text)):
        raise ValueError(f"'{text}' is neither 'PARAMETER = ROLE' nor 'PARAMETER += ARGUMENT'")
    name = _pattern(match["name"] or ".*")
    if any(int(word) > name.groups for word in _GROUP.findall(match["role"])):
        raise ValueError(f"'{text}' refers to a group that it does not have")
    return Entry(text, _pattern(match["type"] or ".*"), name, match["sign"] == "+=", match["role"])


def _rule(frame: str, functions: str, entries: str) -> Rule:
    texts = filter(None, map(str.strip, re.split(r"[;\n]", entries)))
    return Rule(_pattern(frame.replace("{}", f"(?:{functions})")), tuple(map(_entry, texts)))


@cache
def parse_rules(frame: str, families: tuple[tuple[str, str], ...]) -> list[Rule]:
    """`frame` is the pattern of a whole name, with `{}` where each family's own goes."""
    return [_rule(frame, functions, entries) for functions, entries in families]


def _filled(role: str, function: str, names: Sequence[str]) -> str:
    if "|" not in (text := role.replace("$f", function)):
        return text
    return _ALTERNATIVES.sub(
        lambda words: next((name for name in words[0].split("|") if name in names), words[0]), text
    )


def _with_argument(role: str, argument: str) -> str:
    if not (match := _ROLE.fullmatch(role)):
        return role  # whoever parses it says what is wrong
    return f"{match[1]}({', '.join(filter(None, (match[2], argument)))}){match[3]}"


def applied(
    rules: Sequence[Rule], function: str, parameters: Sequence[tuple[str, str]]
) -> Iterator[tuple[int, Entry, str]]:
    """Each entry that applies, with the position of its parameter and that one's role from then on.

    `parameters` are types and names.
    """
    names, roles = [name for _, name in parameters], dict[int, str]()
    matching = [rule for rule in rules if rule.functions.fullmatch(function)]
    for position, (type_, name) in enumerate(parameters):
        for entry, role in (found for rule in matching for found in rule.entries_for(type_, name)):
            text = _filled(role, function, names)
            if entry.adds:
                value = text.partition("=")[2]
                if position not in roles or "|" in value or value.isidentifier() and value not in (*names, "None"):
                    continue
                text = _with_argument(roles[position], text)
            roles[position] = text
            yield position, entry, text
