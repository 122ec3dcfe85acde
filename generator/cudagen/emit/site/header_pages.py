"""Highlighted copies of the headers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...diagnostics import Location, read_source
from ..notice import notice_in
from .catalog import Scope
from .page import Link, Page, part
from .paths import Paths

_FOLDER = "header-files"  # no module can have this name
_CHUNK = 200  # lines that the browser lays out at a time


class _Header(NamedTuple):
    name: str
    path: str
    text: str
    scope: Scope
    notice: Link | None


def _locations(declared: Iterable[ir.Item | ir.LeftOut]) -> Iterator[Location]:
    for item in declared:
        yield item.location
        if isinstance(item, ir.Record):
            yield from (member.location for member in item.fields or ())
        elif isinstance(item, ir.Enum):
            yield from (member.location for member in item.enumerators)


class Sources:
    def __init__(self, scopes: Sequence[Scope], paths: Paths) -> None:
        self._headers: dict[str, _Header] = {}
        self._anchors: dict[str, set[int]] = {}
        for scope in scopes:
            declared: list[ir.Item | ir.LeftOut] = [
                *(entry.item for entry in scope.own_entries()),
                *scope.module.left_out,
            ]
            for location in _locations(declared):
                self._anchors.setdefault(location.file, set()).add(location.line)
            for file in dict.fromkeys(entry.location.file for entry in declared):
                if file not in self._headers and os.path.isfile(file):
                    name, text = Path(file).name, read_source(file)
                    path, notice = paths.claim(_FOLDER, name), notice_in(text).splitlines()
                    owner = next((line.strip() for line in notice if "copyright" in line.lower()), "")[:160]
                    self._headers[file] = _Header(name, path, text, scope, Link(owner, path) if notice else None)

    def link(self, location: Location) -> Link | None:
        header = self._headers.get(location.file)
        return header and Link(f"{header.name}:{location.line}", f"{header.path}#L{location.line}")

    def notice(self, item: ir.Item) -> Link | None:
        header = self._headers.get(item.location.file)
        return header.notice if header else None

    def of(self, scope: Scope) -> list[Link]:
        return [Link(header.name, header.path) for header in self._headers.values() if header.scope is scope]

    def pages(self) -> Iterator[Page]:
        for file, header in self._headers.items():
            # As plain strings: Markup would wrap each of the lines.
            marked = str.split(header.scope.code.c(header.text.removesuffix("\n")), "\n")
            for number in sorted(self._anchors.get(file, ())):
                at = min(max(number, 1), len(marked)) - 1  # `#line` can name a line that is not there
                marked[at] = f'<span id="L{number}">{marked[at]}</span>'
            chunks = []
            for start in range(0, len(marked), _CHUNK):
                chunk = marked[start : start + _CHUNK]
                numbers = "\n".join(map(str, range(start + 1, start + len(chunk) + 1)))
                chunks.append((len(chunk), numbers, Markup("\n".join(chunk))))
            crumbs = [Link(header.scope.name, f"{header.scope.name}/index.html")]
            columns = max(map(len, header.text.expandtabs(4).split("\n")))
            listing = part("overview.source", chunks=chunks, columns=columns)
            yield Page(header.path, header.name, (), "header", crumbs, listing)
