"""The paragraphs, lists and tables of a stretch of comment text, as HTML.

Headers indent lists loosely, and often leave no blank line after one. A line in the wrong item changes a rule's
meaning, so the indent is read together with the sentences.
"""

import re
from dataclasses import dataclass

from .inline import BLOCK_TAGS, Inline

_BULLET = re.compile(r"(?:(?P<sign>[-+*]|[\\@](?:li|arg))|-#|(?P<number>\d{1,2})[.)])(?:\s+|$)")
_BLOCK_TAG = re.compile(rf"<(/?)(?:{'|'.join(BLOCK_TAGS)})[ >]", re.IGNORECASE)
_HAS_BLOCK = re.compile(rf"\0|<(?:{'|'.join(BLOCK_TAGS)}|p|hr)[ >]")
_TABLE_RULE = re.compile(r"(?=[^-]*+-)(?=[^|]*+\|)[\s|:-]++")
_BARE_NAME = re.compile(r"(?:::|\\[pc] )?\w++")
_DEEPEST = 12


@dataclass
class _List:
    indent: int
    sign: str  # "" if it is numbered
    number: int
    items: int = 1
    hangs: bool = False  # some item wraps, to the right of its bullet
    flush: bool = False  # some item wraps, below its bullet


class _Writer:
    def __init__(self, inline: Inline) -> None:
        self._inline = inline
        self._html: list[str] = []
        self._lines: list[str] = []
        self._lists: list[_List] = []
        self._open_tags = 0  # the comment's own tables and lists, in which lines mean nothing

    def line(self, line: str, following: str) -> None:
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if self._open_tags:
            self._lines.append(text)
        elif text in ("", "*"):
            self._flush()
        elif text == "." and self._lists:
            self._close(self._lists[-1].indent)
        elif (bullet := _BULLET.match(text)) and self._starts_item(bullet, indent):
            self._item(indent, bullet["sign"] or "", int(bullet["number"] or 1))
            self._lines.append(text[bullet.end() :])
        else:
            if self._lists:
                self._leave_lists(text, indent, following)
            self._lines.append(text)
        if "<" in text:
            self._open_tags = max(0, self._open_tags + sum(-1 if end else 1 for end in _BLOCK_TAG.findall(text)))

    def _sibling(self, indent: int, sign: str, number: int) -> _List | None:
        """The open list that a bullet goes on with. It may be one column off."""
        alike = [found for found in self._lists if found.sign == sign]
        if number > 1 and (counted := [found for found in alike if found.number + 1 == number]):
            return counted[-1]
        near = [found for found in alike if abs(found.indent - indent) <= 1]
        return min(near, key=lambda found: abs(found.indent - indent), default=None)

    def _starts_item(self, bullet: re.Match[str], indent: int) -> bool:
        """A wrapped sentence can have `+`, `- 1` or `32.` at the start of a line too."""
        if not self._lines or self._lines[-1].endswith(":"):
            return True
        sign, number = bullet["sign"] or "", int(bullet["number"] or 1)
        if self._sibling(indent, sign, number):
            return True
        if sign in ("+", "*"):
            return self._lines[-1].endswith(".")
        if sign == "-" and re.search(r"[\w)]$", self._lines[-1]):
            return not re.match(r"\d+\b(?! ?[-:=])", bullet.string[bullet.end() :])
        return number == 1

    def _item(self, indent: int, sign: str, number: int) -> None:
        sibling = self._sibling(indent, sign, number)
        self._close(sibling.indent + 1 if sibling else indent)
        if sibling or len(self._lists) == _DEEPEST:
            inner = self._lists[-1]
            skips = not inner.sign and number not in (1, inner.number + 1)
            self._html.append(f'</li></ol><ol start="{number}"><li>' if skips else "</li><li>")
            inner.items, inner.number = inner.items + 1, number
            return
        self._lists.append(_List(indent, sign, number))
        start = f' start="{number}"' if number != 1 else ""
        self._html.append("<ul><li>" if sign else f"<ol{start}><li>")

    def _leave_lists(self, text: str, indent: int, following: str) -> None:
        """Closes the lists that a line without a bullet is no part of."""
        if not self._lines:  # after a blank line
            self._close(indent)
            return
        inner, last = self._lists[-1], self._lines[-1]
        after_name = len(self._lines) == 1 and inner.items > 1 and bool(_BARE_NAME.fullmatch(last))
        begins = after_name or not (text[0].islower() or text[0] in "\0(" or last.endswith((":", ",")))
        if indent > inner.indent:
            inner.hangs = True
        elif indent < inner.indent and begins:
            self._close(indent + 1)
        elif begins and (after_name or self._ends_list(inner, text, following)):
            self._close(inner.indent)
        else:
            inner.flush = True

    def _ends_list(self, inner: _List, text: str, following: str) -> bool:
        """For a line right below the bullet, where some headers wrap an item and others go on after the list."""
        if inner.hangs and not inner.flush:
            return True
        if not self._lines[-1].endswith("."):
            return False
        leads_to_next_list = not text.endswith(".") and _BULLET.match(following, inner.indent)
        return bool(leads_to_next_list) or (inner.items > 2 and not inner.flush)

    def _close(self, indent: int) -> None:
        self._flush()
        while self._lists and self._lists[-1].indent >= indent:
            self._html.append("</li></ul>" if self._lists.pop().sign else "</li></ol>")

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        if len(lines) > 2 and "|" in lines[0] and _TABLE_RULE.fullmatch(lines[1]):
            rows = self._row(lines[0], "th") + "".join(self._row(line, "td") for line in lines[2:])
            self._html.append(f'<table tabindex="0">{rows}</table>')
        elif lines and (html := self._inline.html("\n".join(lines)).strip().removesuffix("<br>")):
            self._html.append(f'<div class="p">{html}</div>' if _HAS_BLOCK.search(html) else f"<p>{html}</p>")

    def _row(self, line: str, tag: str) -> str:
        cells = (self._inline.html(cell.strip()) for cell in line.strip("|").split("|"))
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"

    def finish(self) -> str:
        self._close(0)
        return "".join(self._html)


def blocks(text: str, inline: Inline) -> str:
    writer, lines = _Writer(inline), text.expandtabs(4).split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        writer.line(line, following)
    return writer.finish()
