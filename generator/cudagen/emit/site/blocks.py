"""The paragraphs, lists and tables of a stretch of comment text, as HTML."""

import re

from .inline import BLOCK_TAGS, Inline

_BULLET = re.compile(r"(?:[-+*]|[\\@](?:li|arg)|(-#|(\d{1,2})[.)]))(?:\s+|$)")
_BLOCK_TAG = re.compile(rf"<(/?)(?:{'|'.join(BLOCK_TAGS)})[ >]", re.IGNORECASE)
_HAS_BLOCK = re.compile(rf"\0|<(?:{'|'.join(BLOCK_TAGS)}|p|hr)[ >]")
_TABLE_RULE = re.compile(r"(?=[^-]*+-)(?=[^|]*+\|)[\s|:-]++")
_DEEPEST = 12


class _Writer:
    def __init__(self, inline: Inline) -> None:
        self._inline = inline
        self._html: list[str] = []
        self._lines: list[str] = []
        self._lists: list[tuple[int, str]] = []  # each open list's indent and tag
        self._open_tags = 0  # the comment's own tables and lists, in which lines mean nothing
        self._after_blank = False

    def line(self, line: str) -> None:
        text = line.lstrip()
        indent = len(line) - len(text)
        if self._open_tags:
            self._lines.append(text)
        elif not text:
            self._flush()
        elif text.rstrip() == "." and self._lists:
            self._close(self._lists[-1][0])
        elif (bullet := _BULLET.match(text)) and self._starts_item(bullet):
            self._item(indent, "ol" if bullet[1] else "ul", bullet[2] or "1")
            self._lines.append(text[bullet.end() :])
        else:
            if self._after_blank:
                self._close(indent)
            self._lines.append(text)
        self._after_blank = not text
        if "<" in text:
            self._open_tags = max(0, self._open_tags + sum(-1 if end else 1 for end in _BLOCK_TAG.findall(text)))

    def _starts_item(self, bullet: re.Match[str]) -> bool:
        """A wrapped sentence can have `+` or `32.` at the start of a line too."""
        if not self._lines or self._lists or self._lines[-1].rstrip().endswith(":"):
            return True
        return bullet[2] == "1" if bullet[2] else bullet[0][0] not in "+*"

    def _item(self, indent: int, tag: str, number: str) -> None:
        self._close(indent + 1)
        if self._lists and self._lists[-1][0] == indent and self._lists[-1][1] != tag:
            self._close(indent)
        if self._lists and (self._lists[-1][0] == indent or len(self._lists) == _DEEPEST):
            self._html.append("</li><li>")
        else:
            self._lists.append((indent, tag))
            self._html.append(f"<{tag}><li>" if number == "1" else f'<{tag} start="{number}"><li>')

    def _close(self, indent: int) -> None:
        self._flush()
        while self._lists and self._lists[-1][0] >= indent:
            self._html.append(f"</li></{self._lists.pop()[1]}>")

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        if len(lines) > 2 and "|" in lines[0] and _TABLE_RULE.fullmatch(lines[1]):
            rows = self._row(lines[0], "th") + "".join(self._row(line, "td") for line in lines[2:])
            self._html.append(f'<table tabindex="0">{rows}</table>')
        elif lines and (html := self._inline.html("\n".join(lines)).strip().removesuffix("<br>")):
            self._html.append(f'<div class="p">{html}</div>' if _HAS_BLOCK.search(html) else f"<p>{html}</p>")

    def _row(self, line: str, tag: str) -> str:
        cells = (self._inline.html(cell.strip()) for cell in line.strip().strip("|").split("|"))
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"

    def finish(self) -> str:
        self._close(0)
        return "".join(self._html)


def blocks(text: str, inline: Inline) -> str:
    writer = _Writer(inline)
    for line in text.expandtabs(4).split("\n"):
        writer.line(line)
    return writer.finish()
