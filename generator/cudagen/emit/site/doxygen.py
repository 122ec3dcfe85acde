"""A Doxygen comment, sorted into its sections and converted to HTML."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape, unescape

from markupsafe import Markup

from .blocks import blocks
from .highlight import example
from .inline import ALIASES, Inline, Resolve, sanitized

_VERBATIM = re.compile(
    r"[\\@](?<![\\\w].)(code|verbatim|(?:latex|man|rtf|xml|docbook)only)\b(?:\{[.\w+]{0,12}\})?(.*?)(?:[\\@]end\1|\Z)"
    r"|```\w*+(.*?)(?:```|\Z)"
    + "".join(rf"|{re.escape(start)}.*?(?:{re.escape(end)}|\Z)" for start, end in ALIASES["hidden"].items()),
    re.DOTALL,
)
# A comment cannot hold the marks of another, so a header escapes those in its examples.
_ESCAPED_MARK = re.compile(r"\\?/\\\*|\\?\*\\/")
_EXAMPLE = re.compile(r"\0(\d+)\0")
_CALLOUTS = {
    **dict.fromkeys(("note", "notes", "remark", "remarks"), "Note"),
    **dict.fromkeys(("warning", "attention"), "Warning"),
    **{"pre": "Before the call", "post": "After the call", "since": "Since", "todo": "To do", "bug": "Bug"},
}
_HEADINGS = ("section", "subsection", "subsubsection", "paragraph", "par")
# These tell Doxygen where a comment belongs. The first kind takes a word, the second the rest of the line.
_PLACING = ("ingroup", "anchor", "cond", "if", "ifnot", "relates", "memberof")
_NAMING = ("typedef", "struct", "union", "enum", "fn", "def", "var", "file", "page", "name", "defgroup", "addtogroup")
_SECTIONS = ("brief", "short", "details", "param", "return", "returns", "result", "retval", "sa", "see", "deprecated")
_COMMAND = re.compile(
    r"[\\@](?<![\\\w:].)(note\w*+|(?:" + "|".join((*_SECTIONS, *_CALLOUTS, *_HEADINGS, *_PLACING, *_NAMING)) + r")\b)"
)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_PARAMETER = re.compile(
    r"\s*+(?:\[([a-z, ]{1,12})\])?\s*+(?:\\ref\s++|::|#)?\**+(\w++(?:,\w++)*+|\.\.\.)?\s*+(?:[-:]\s)?"
)
_FIRST_WORD = re.compile(r"[ \t]*+\w*+")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)\.(?=\s+[^a-z\s]|<br>)|<br>|</p>|</div>|<(?:table|[uod]l|pre|p)\b")
_TAG = re.compile(r"<[^<>]*>")
_PLAIN_TAG = re.compile(r"<(?!/?(?:code|a)\b)[^<>]*>")
_LONGEST_SUMMARY = 220


@dataclass
class Comment:
    body: Markup = Markup()
    summary: Markup = Markup()
    # By name: the direction, if the comment gives one, and the text.
    parameters: dict[str, tuple[str, Markup]] = field(default_factory=dict)
    returns: Markup = Markup()
    notes: list[Markup] = field(default_factory=list)
    see: Markup = Markup()
    deprecated: Markup | None = None
    topic: str = ""  # the one that `\ingroup` names

    @property
    def whole(self) -> Markup:
        """For a member, which has no sections of its own to put the parts in."""
        parts = [self.body, *(f"<p><code>{name}</code></p>{text}" for name, (_, text) in self.parameters.items())]
        labelled = [("Deprecated", self.deprecated), ("Returns", self.returns), ("See also", self.see)]
        parts += [_callout(label, html) for label, html in (*labelled, *(("Note", n) for n in self.notes)) if html]
        return Markup("".join(parts))


def plain_text(html: str) -> str:
    return " ".join(unescape(_TAG.sub("", str(html))).split())


def _callout(label: str, html: str) -> str:
    return f'<div class="callout {label.split()[0].lower()}"><b>{label}</b>{html}</div>'


def _summary(html: str) -> Markup:
    """The first sentence, fit for one line of a table."""
    html = html[html.find(">") + 1 :].removeprefix("<li>").removeprefix("<p>")
    if end := _SENTENCE_END.search(html):
        html = html[: end.end() if end[0] == "." else end.start()]
    html = _PLAIN_TAG.sub("", html)
    if len(html) > _LONGEST_SUMMARY or html.count("</") * 2 != html.count("<"):
        text = plain_text(html)
        if len(text) > _LONGEST_SUMMARY:
            return Markup(escape(text[:_LONGEST_SUMMARY].rsplit(" ", 1)[0]) + "…")
        return Markup(sanitized(html))
    return Markup(html)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each command with its text; "" for running text. A command's text ends with its paragraph."""
    first, *pieces = _COMMAND.split(text)
    yield "", first
    for command, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if command in _PLACING:
            rest = _FIRST_WORD.sub("", piece, count=1)
            own = piece[: len(piece) - len(rest)].strip()
        elif command in _NAMING or command in _HEADINGS:
            own, _, rest = piece.partition("\n")
        elif command.startswith("note") and command not in _CALLOUTS:
            own, rest = "", piece
        else:
            # A bare `\return` may have a blank line before its list.
            start = len(piece) - len(piece.lstrip()) if command != "deprecated" else 0
            blank = _BLANK_LINE.search(piece, start)
            own, rest = (piece[: blank.start()], piece[blank.end() :]) if blank else (piece, "")
            if command not in ("param", "retval"):
                own = " " * (len(command) + 1) + own  # a list that starts on this line keeps its column
        yield command, own
        yield "", rest


class _Reader:
    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve
        self._examples: list[str] = []

    def _set_aside(self, match: re.Match[str]) -> str:
        code = match[2] if match[1] in ("code", "verbatim") else match[3]
        if not code or code.isspace():
            return ""
        code = _ESCAPED_MARK.sub(lambda mark: mark[0].replace("\\", ""), code)
        self._examples.append(textwrap.dedent(code).strip("\n").rstrip())
        return f"\0{len(self._examples) - 1}\0"

    def _html(self, text: str) -> str:
        inline = Inline(self._resolve)
        html = blocks(text, inline)
        if "\0" in html:
            html = _EXAMPLE.sub(lambda number: example(self._examples[int(number[1])]), html).replace("\0", "")
        return sanitized(html) if inline.tags else html

    def read(self, text: str) -> Comment:
        comment, brief, first = Comment(), "", ""
        body: list[str] = []
        returns: list[str] = []
        values: list[str] = []
        see: list[str] = []
        for command, own in _sections(_VERBATIM.sub(self._set_aside, text.replace("\0", ""))):
            if command in ("", "details", "brief", "short"):
                if own and not own.isspace():
                    body.append(html := self._html(own))
                    first, brief = first or html, brief or (html if command in ("brief", "short") else "")
            elif command in ("param", "retval"):
                match = _PARAMETER.match(own)
                assert match  # every part is optional
                name, html = match[2] or "", Markup(self._html(own[match.end() :]))
                if command == "retval":
                    values.append(f"<dt>{self._html(f'`{name}`' if name else '')}</dt><dd>{html}</dd>")
                else:
                    comment.parameters.update(dict.fromkeys(name.split(","), (match[1] or "", html)))
            elif command in ("return", "returns", "result"):
                returns.append(self._html(own))
            elif command in ("sa", "see"):
                see.append(self._html(own))
            elif command == "deprecated":
                comment.deprecated = Markup(self._html(own))
            elif command in _CALLOUTS:
                body.append(_callout(_CALLOUTS[command], self._html(own)))
            elif command in _HEADINGS:
                title = plain_text(self._html(own if command == "par" else _FIRST_WORD.sub("", own, count=1)))
                if title:
                    body.append(f"<h3>{escape(title[:1].upper() + title[1:])}</h3>")
            elif command == "ingroup":
                comment.topic = comment.topic or own
            elif command in ALIASES["notes"]:
                comment.notes.append(Markup(self._html(ALIASES["notes"][command])))
        if values:
            returns.append(f"<dl>{''.join(values)}</dl>")
        comment.body, comment.returns, comment.see = (Markup("".join(parts)) for parts in (body, returns, see))
        comment.summary = _summary(brief or first or str(comment.deprecated or ""))
        return comment


def parse(text: str, resolve: Resolve) -> Comment:
    return _Reader(resolve).read(text) if text else Comment()
