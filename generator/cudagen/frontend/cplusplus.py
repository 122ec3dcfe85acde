"""Functions that a header shows only to C++. The C compiler never reports them, so they are sought in the text."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from .. import ir
from ..diagnostics import Location, read_source
from .attributes import ATTRIBUTE_KEYWORDS
from .parser import KEYWORDS
from .preprocess import Macro
from .tokens import DEPTH_CHANGE, OPENING, split_tokens

_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|elif|endif)")
_NOT_CODE = re.compile(r"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:[^"\\\n]|\\.)*+"?|^[ \t]*#(?:\\\n|[^\n])*+""", re.S | re.M)
_PROTOTYPE = re.compile(r"(?:\A|(?<=[;{}]))\s*+([\w\s*]*?\b(\w+)\s*\([^(){};]*\)\s*;)")
_NOT_NAMES = KEYWORDS | ATTRIBUTE_KEYWORDS | {"alignas", "decltype", "noexcept", "static_assert", "throw"}


def _groups(text: str) -> Iterator[tuple[int, str]]:
    """Each stretch from an `#if` that asks about C++ to its `#endif`, with the number of its first line."""
    end, counted, number = 0, 0, 1
    while (found := text.find("__cplusplus", end)) >= 0:
        start = text.rfind("\n", 0, found) + 1
        end = text.find("\n", found) + 1 or len(text)
        if not (opening := _CONDITIONAL.match(text, start)) or opening[1] == "endif":
            continue
        depth = 1
        while depth and end < len(text):
            if directive := _CONDITIONAL.match(text, end):
                depth += {"if": 1, "elif": 0, "endif": -1}[directive[1]]
            end = text.find("\n", end) + 1 or len(text)
        number, counted = number + text.count("\n", counted, start), start
        yield number, text[start:end]


def _code(group: str) -> str:
    return _NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), group)


def _functions(first_line: int, group: str, macros: Mapping[str, Macro]) -> Iterator[tuple[str, int]]:
    """In each declaration outside of classes and bodies, the first name that stands before a parenthesis."""
    head: list[str] = []
    depth, named = 0, False
    for number, line in enumerate(_code(group).split("\n"), first_line):
        for token in split_tokens(line):
            if depth:
                depth += DEPTH_CHANGE.get(token, 0)
                if not depth and token == "}":
                    head, named = [], False
            elif token in (";", "}") or (token == "{" and ("namespace" in head or head[-1:] == ["extern"])):
                head, named = [], False
            elif token in OPENING:
                depth = 1
                if token == "(" and not named and len(head) > 1 and _may_be_function(head[-1], macros):
                    named = True
                    if head[-2] not in (":", "~") and not {"typedef", "operator", "="}.intersection(head[-3:]):
                        yield head[-1], number
            else:
                head.append(token)


def _may_be_function(name: str, macros: Mapping[str, Macro]) -> bool:
    return name.isidentifier() and name not in _NOT_NAMES and not (name in macros and macros[name].function_like)


def as_c(file: str, functions: Sequence[str], types: Sequence[str]) -> str:
    """The hidden prototypes whose names fit these patterns, for C to read after the header. `types` come first."""
    lines, quoted = list[str](), json.dumps(file, ensure_ascii=False)
    for first_line, group in _groups(read_source(file)):
        code = _code(group)
        for found in _PROTOTYPE.finditer(code):
            if any(fnmatchcase(found[2], pattern) for pattern in functions):
                lines += (f"#line {first_line + code.count(chr(10), 0, found.start(1))} {quoted}", found[1])
    return "\n".join([lines[0], " ".join(types), *lines, '#line 1 "<stdin>"', ""]) if lines else ""


def cplusplus_only(files: Iterable[str], seen: Container[str], macros: Mapping[str, Macro]) -> Iterator[ir.LeftOut]:
    """`seen` holds the names that the C compiler has met."""
    for file in files:
        found: dict[str, int] = {}
        for first_line, group in _groups(read_source(file)) if os.path.isfile(file) else ():
            for name, line in _functions(first_line, group, macros):
                found.setdefault(name, line)
        for name, line in found.items():
            if name not in seen and not (name in macros and macros[name].body.strip() in seen):
                yield ir.LeftOut(name, "C++-only function", "the header hides it from C", Location(file, line))
