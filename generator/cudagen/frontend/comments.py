"""Ties Doxygen comments to the declarations that they describe.

It reads the header files themselves. Asking the preprocessor to keep comments would let them change
what it does, and exactness must never depend on a comment.
"""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, TypeVar

from .. import ir
from ..diagnostics import Location, read_source

_COMMENT_OR_STRING = re.compile(r"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){1,4}'""", re.S)
_OPENER = re.compile(r"(?:/\*[*!](?![*/])|//[/!](?!/))(<?)")
_MARGIN = re.compile(r"(?<=\n)[ \t]*+(?:\*+|//[/!]<?) ?")
_SPACED_MARGIN = re.compile(r"(?<=\n)[ \t]{0,2}+\*(?: |$|(?=\\))", re.MULTILINE)
_EXAMPLE = re.compile(r"([\\@]code\b.*?(?:[\\@]endcode|\Z))", re.S)
_WITHOUT_MARGIN = re.compile(r"\n[ \t]*+[^*/\s]")
_GROUP_COMMAND = re.compile(r"[\\@](?:(defgroup|addtogroup)[ \t]+(\w+)[ \t]*(.*)|([{}]))")
_ABOUT_NO_ITEM = re.compile(r"[\\@](?:file|mainpage|page|name)\b")
_IN_GROUP = re.compile(r"[\\@]ingroup[ \t]+(\w+)")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_NEXT_LINE = re.compile(r"[ \t]*+\n?[ \t]*+")
_WORD = re.compile(r"[\w$]+")
_FIRST_BRANCH = re.compile(r"#\s*+if")
_UP_TO_LAST_BRANCH = re.compile(r".*#\s*+(?:else|elif)", re.S)
_MOST_SIBLINGS = 64
_FARTHEST = 4000  # characters of code between a comment and its declaration
_Declared = TypeVar("_Declared", bound=ir.Declaration)


class Comment(NamedTuple):
    start: int
    end: int
    text: str
    trailing: bool


def scan(source: str) -> tuple[list[Comment], str]:
    """The documentation comments, and the source with every comment and string blanked out."""
    found: list[tuple[int, int, bool]] = []
    code, done = [], 0
    for match in _COMMENT_OR_STRING.finditer(source):
        start, end = match.span()
        code += [source[done:start], " " * (end - start)]
        if opener := _OPENER.match(source, start):
            gap = source[done:start]
            continues = found and found[-1][1] == done and gap.isspace() and gap.count("\n") == 1
            if continues and source[start + 1] == source[found[-1][0] + 1] == "/" and found[-1][2] == bool(opener[1]):
                start = found.pop()[0]
            found.append((start, end, bool(opener[1])))
        done = end
    comments = [Comment(start, end, _text(source[start:end], trailing), trailing) for start, end, trailing in found]
    return comments, "".join(code) + source[done:]


def _text(comment: str, trailing: bool) -> str:
    body = comment[4 if trailing else 3 :]
    first, newline, rest = (body.removesuffix("*/").rstrip("*") if comment[1] == "*" else body).partition("\n")
    pieces = _EXAMPLE.split(newline + rest)
    return (first.removeprefix(" * ") + "".join(map(_without_margin, pieces))).strip()


def _without_margin(piece: str) -> str:
    """In an example whose lines have no margin, a star at the start of one is C's."""
    if _EXAMPLE.match(piece) and _WITHOUT_MARGIN.search(piece.rpartition("\n")[0]):
        return _SPACED_MARGIN.sub("", piece)
    return _MARGIN.sub("", piece)


def _joined(comments: Sequence[Comment], source: str) -> Iterator[Comment]:
    """Leading comments on consecutive lines are one text, unless one is about a group or a page."""
    runs: list[list[Comment]] = []
    open_run = False
    for comment in comments:
        joins = not (comment.trailing or _GROUP_COMMAND.search(comment.text) or _ABOUT_NO_ITEM.search(comment.text))
        if joins and open_run and _NEXT_LINE.fullmatch(source, runs[-1][-1].end, comment.start):
            runs[-1].append(comment)
        else:
            runs.append([comment])
        open_run = joins
    for run in runs:
        yield run[0]._replace(end=run[-1].end, text="\n\n".join(comment.text for comment in run))


def _may_share_a_comment(one: ir.Declaration, other: ir.Declaration) -> bool:
    return {type(one), type(other)} in ({ir.Field}, {ir.Record, ir.Typedef})


class _File:
    """The docs of one file's declarations, by location and name."""

    def __init__(self, source: str, declarations: Iterable[ir.Declaration], topics: dict[str, ir.Topic]) -> None:
        comments, self._code = scan(source)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._words: dict[int, dict[str, int]] = {}
        placed = sorted(((self._position(entry), entry) for entry in declarations), key=lambda pair: pair[0])
        self._positions = [position for position, _ in placed]
        self._declarations = [entry for _, entry in placed]
        self._leading: dict[int, str] = {}
        self._trailing: dict[int, str] = {}
        self._topics = topics
        self._defined = {group for group, topic in topics.items() if topic.text}
        self._open_topics: list[str] = []
        self._pending_topic = ""  # named, and waiting for its `@{`
        self._topic_changes = [(-1, "")]
        for comment in _joined(comments, source):
            if comment.trailing:
                for index in self._owners_before(comment):
                    self._trailing[index] = f"{self._trailing.get(index, '')}\n{comment.text}".strip()
            elif not self._follow_groups(comment) and not _ABOUT_NO_ITEM.search(comment.text):
                self._leading.update(dict.fromkeys(self._owners_after(comment), comment.text))

    def docs(self) -> Iterator[tuple[tuple[Location, str], ir.Doc]]:
        for index, (position, entry) in enumerate(zip(self._positions, self._declarations, strict=True)):
            leading = self._leading.get(index, "")
            named = _IN_GROUP.search(leading)
            topic = named[1] if named else self._topic_changes[bisect_right(self._topic_changes, (position,)) - 1][1]
            yield (entry.location, entry.name), ir.Doc(leading, self._trailing.get(index, ""), topic)

    def _position(self, entry: ir.Declaration) -> int:
        """Where its name stands; the start of its line if a macro or a missing tag hides that."""
        line = max(min(entry.location.line, len(self._line_starts) - 1), 1)
        start, end = self._line_starts[line - 1 : line + 1]
        if line not in self._words:  # once for each line, which may hold any number of declarations
            found = reversed(list(_WORD.finditer(self._code, start, end)))
            self._words[line] = {word[0]: word.start() for word in found}
            self._words[line][""] = max(start, end - 1 - len(self._code[start : end - 1].lstrip()))
        return self._words[line].get(entry.name, self._words[line][""])

    def _siblings(self, index: int, step: int) -> Iterator[int]:
        """This declaration and the others of its statement: `int left, right;` or `typedef struct tag *handle;`."""
        yield index
        for _ in range(_MOST_SIBLINGS):
            if not 0 <= index + step < len(self._positions):
                return
            pair = self._declarations[index], self._declarations[index + step]
            start, end = sorted((self._positions[index], self._positions[index + step]))
            if end - start > _FARTHEST or not _may_share_a_comment(*pair):
                return
            if re.search("[;{}]", self._code[start:end]):
                return
            index += step
            yield index

    def _owners_before(self, comment: Comment) -> Iterable[int]:
        index = bisect_right(self._positions, comment.start) - 1
        if index < 0 or comment.start - self._positions[index] > _FARTHEST:
            return ()
        between = self._code[self._positions[index] : comment.start].rstrip()
        if isinstance(self._declarations[index], ir.Enumerator) and "," in between.rstrip(",") and "(" not in between:
            return ()
        return () if ";" in between.rstrip(";") or "#" in between else self._siblings(index, -1)

    def _owners_after(self, comment: Comment) -> Iterable[int]:
        index = bisect_right(self._positions, comment.end - 1)
        if index == len(self._positions) or self._positions[index] - comment.end > _FARTHEST:
            return ()
        between = self._code[comment.end : self._positions[index]]
        # A comment above `#if A ... #else` describes both branches.
        if (first := _FIRST_BRANCH.search(between)) and (last := _UP_TO_LAST_BRANCH.match(between, first.end())):
            between = f"{between[: first.start()]}#{between[last.end() :]}"
        return () if re.search(r"[;}]", _DIRECTIVE.sub("", between)) else self._siblings(index, 1)

    def _follow_groups(self, comment: Comment) -> bool:
        """Whether the comment is about a group rather than about a declaration."""
        commands = _GROUP_COMMAND.findall(comment.text)
        prose = _GROUP_COMMAND.sub("", comment.text).strip() if commands else ""
        for command, group, title, brace in commands:
            if command:
                known = self._topics.get(group)
                if not known or (command == "defgroup" and group not in self._defined):
                    text = prose if command == "defgroup" else ""
                    # To stand inside another group is Doxygen's second way of saying `\ingroup`.
                    if self._open_topics and self._open_topics[-1] not in ("", group):
                        text = f"{text}\n\n\\ingroup {self._open_topics[-1]}".lstrip()
                    title = title.replace("@{", "").strip() or (known.title if known else group)
                    self._topics[group] = ir.Topic(group, title, text)
                    if command == "defgroup":
                        self._defined.add(group)
                self._pending_topic = group
            if brace == "{" or "@{" in title:
                self._open_topics.append(self._pending_topic or self._topic_changes[-1][1])
                self._pending_topic = ""
            elif brace == "}" and self._open_topics:
                self._open_topics.pop()
            self._topic_changes.append((comment.end, self._open_topics[-1] if self._open_topics else ""))
        return bool(commands)


def _parts(item: ir.Item) -> Sequence[ir.Declaration]:
    if isinstance(item, ir.Record):
        return [member for member in item.fields or () if not member.anonymous]
    return item.enumerators if isinstance(item, ir.Enum) else ()


class ModuleComments(NamedTuple):
    docs: dict[tuple[Location, str], ir.Doc]
    topics: tuple[ir.Topic, ...]


def read_comments(module: ir.Module) -> ModuleComments:
    by_file = defaultdict(list)
    for item in module.items.values():
        for entry in (item, *_parts(item)):
            by_file[entry.location.file].append(entry)
    topics: dict[str, ir.Topic] = {}
    docs: dict[tuple[Location, str], ir.Doc] = {}
    # Another library's header lends a few types, and not its topics.
    own_files = {item.location.file for name, item in module.items.items() if name not in module.foreign}
    for file, declarations in by_file.items():
        if os.path.isfile(file):
            docs.update(_File(read_source(file), declarations, topics if file in own_files else {}).docs())
    return ModuleComments(docs, tuple(topics.values()))


def attach_comments(module: ir.Module, comments: ModuleComments) -> ir.Module:
    def documented(entry: _Declared) -> _Declared:
        return replace(entry, doc=comments.docs.get((entry.location, entry.name), ir.Doc()))

    items: dict[str, ir.Item] = {}
    for name, item in module.items.items():
        if isinstance(item, ir.Record) and item.fields:
            item = replace(item, fields=tuple(map(documented, item.fields)))
        elif isinstance(item, ir.Enum):
            item = replace(item, enumerators=tuple(map(documented, item.enumerators)))
        items[name] = documented(item)
    return replace(module, items=items, topics=comments.topics)
