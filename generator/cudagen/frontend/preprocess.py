"""Preprocessed text, cut into top-level declarations and the names of macros."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..diagnostics import InputError, Location
from ..toolchain import limits
from .attributes import ATTRIBUTE_KEYWORDS, Attribute, take_attributes
from .literals import string_bytes
from .tokens import split_tokens

_LINE_MARKER = re.compile(r'# (\d+) ("(?:[^"\\]|\\.)*")(.*)')
_DEFINE = re.compile(r"#define ([\w$]+)(\(?)(.*)")
_PRAGMA_PACK = re.compile(r"#\s*pragma\s+pack\s*\((.*)\)")
_UNSAFE_PRAGMA = re.compile(r"#\s*pragma\s+(scalar_storage_order|ms_struct|redefine_extname|options\s+align)")
_PRAGMA_REMEDY = "Put it, and the declarations that it covers, behind an #if that a -D option turns off."
_SPECIAL = frozenset("{}()[];") | ATTRIBUTE_KEYWORDS

# Given a file, whether the compiler marks it as a system header: is it part of the library being bound?
IsOwn = Callable[[str, bool], bool]


@dataclass(slots=True)
class Statement:
    """One top-level declaration. A function's body is left out."""

    tokens: list[str] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)
    # By the index of the token that follows them.
    attributes: dict[int, list[Attribute]] = field(default_factory=dict)
    own: bool = True
    pack: int | None = 0  # None if it changes inside the declaration
    has_body: bool = False


@dataclass(slots=True)
class Macro:
    location: Location
    function_like: bool
    body: str
    own: bool


@dataclass(slots=True)
class _Run:
    """Consecutive tokens under one `#pragma pack`, from files that are all ours or all foreign."""

    own: bool
    pack: int
    tokens: list[str] = field(default_factory=list)
    locations: list[Location] = field(default_factory=list)


def too_many_tokens(location: Location) -> InputError:
    return InputError(
        f"past the limit: more than {limits.TOKENS:,} tokens after preprocessing",
        location,
        "Look for a macro that doubles at each step, or split the header.",
    )


class Preprocessed:
    """Reads the output of `cc -E -dD`."""

    def __init__(self, text: str, is_own: IsOwn) -> None:
        self.macros: dict[str, Macro] = {}
        self.own_files: dict[str, None] = {}  # in the order of inclusion
        self._is_own = is_own
        self._owned = [True]  # the stack of includes
        self._pack = 0
        self._pushed_packs: list[tuple[str, int]] = []
        self._runs = [_Run(True, 0)]
        self._read(text)

    def _read(self, text: str) -> None:
        file, number, run, total = "", 0, self._runs[-1], 0
        for line in text.split("\n"):
            number += 1
            if not line or line.isspace():
                continue
            if line[0] != "#":
                tokens = split_tokens(line)
                if (total := total + len(tokens)) > limits.TOKENS:
                    raise too_many_tokens(Location(file, number))
                run.tokens += tokens
                run.locations += [Location(file, number)] * len(tokens)
                continue
            if define := _DEFINE.match(line):
                own = self._owned[-1] and not file.startswith("<")
                self.macros[define[1]] = Macro(Location(file, number), bool(define[2]), define[3], own)
                continue
            if marker := _LINE_MARKER.match(line):
                file, number = self._follow(marker[2], marker[3]), int(marker[1]) - 1
            else:
                self._pragma(line, Location(file, number))
            if (self._owned[-1], self._pack) != (run.own, run.pack):
                self._runs.append(run := _Run(self._owned[-1], self._pack))

    def _follow(self, quoted: str, flags: str) -> str:
        file = os.fsdecode(string_bytes(quoted)) if "\\" in quoted else quoted[1:-1]
        if "1" in flags:
            pseudo = file.startswith("<")
            self._owned.append(self._owned[-1] and (pseudo or self._is_own(file, "3" in flags)))
            if self._owned[-1] and not pseudo:
                self.own_files[file] = None
        elif "2" in flags and len(self._owned) > 1:
            self._owned.pop()
        return file

    def _pragma(self, line: str, location: Location) -> None:
        if unsafe := _UNSAFE_PRAGMA.match(line):
            raise InputError(f"#pragma {unsafe[1]} changes the ABI and is not supported", location, _PRAGMA_REMEDY)
        if not (pack := _PRAGMA_PACK.match(line)):
            return
        arguments = [argument.strip() for argument in pack[1].split(",")]
        action = arguments.pop(0) if arguments[0] in ("push", "pop") else ""
        label = arguments.pop(0) if action and arguments and arguments[0].isidentifier() else ""
        # gcc takes a macro here for a label and clang expands it, so they would disagree.
        if label in self.macros or arguments not in ([], [""], ["0"], ["1"], ["2"], ["4"], ["8"], ["16"]):
            raise InputError("#pragma pack needs a literal 1, 2, 4, 8 or 16", location, _PRAGMA_REMEDY)
        if action == "push":
            self._pushed_packs.append((label, self._pack))
        while action == "pop" and self._pushed_packs:
            popped, self._pack = self._pushed_packs.pop()
            if label in ("", popped):
                break
        if arguments:
            self._pack = int(arguments[0] or 0)

    def statements(self) -> Iterator[Statement]:
        tokens = [token for run in self._runs for token in run.tokens]
        locations = [location for run in self._runs for location in run.locations]
        runs = [run for run in self._runs for _ in run.tokens]
        for statement, first, last in _cut(tokens, locations):
            statement.own = runs[first].own
            unchanged = runs[first] is runs[last] or len({run.pack for run in runs[first:last]}) == 1
            statement.pack = runs[first].pack if unchanged else None
            yield statement


def _cut(tokens: list[str], locations: list[Location]) -> Iterator[tuple[Statement, int, int]]:
    """Each statement, with the indexes of its first and last tokens."""
    statement, depth = Statement(), 0
    first = copied = 0  # the tokens before `copied` have been dealt with

    def copy_up_to(end: int) -> None:
        if not statement.has_body:
            statement.tokens += tokens[copied:end]
            statement.locations += locations[copied:end]

    for index in [index for index, token in enumerate(tokens) if token in _SPECIAL]:
        token = tokens[index]
        if index < copied:
            continue
        if token in ATTRIBUTE_KEYWORDS or (token == "[" and tokens[index + 1 : index + 2] == ["["]):
            copy_up_to(index)
            found, copied = take_attributes(tokens, index)
            if not statement.has_body:
                statement.attributes.setdefault(len(statement.tokens), []).extend(found)
        elif token in "([{":
            if token == "{" and not depth:
                copy_up_to(index)
                copied = index
                statement.has_body = statement.tokens[-1:] == [")"] and "=" not in statement.tokens
            depth += 1
            if depth > limits.NESTING_DEPTH:
                message = f"past the limit: brackets nest more than {limits.NESTING_DEPTH} deep"
                raise InputError(message, locations[index], "Declare the inner parts on their own.")
        elif token != ";":
            depth -= 1
        if not depth and (token == ";" or (token == "}" and statement.has_body)):
            copy_up_to(index)
            statement.tokens.append(";")
            statement.locations.append(locations[index])
            if len(statement.tokens) > 1:
                yield statement, first, index
            statement, first, copied = Statement(), index + 1, index + 1
