"""The picture of a record's memory: rows of bytes for a struct, and a lane for each member of a union.

Positions and widths count bits, so that bit-fields need no case of their own.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...ir.layout import shape_of
from ...phrases import counted
from .page import breakable

_ROW = 64
_COLOURS = 6


class Span(NamedTuple):
    start: int
    end: int
    member: ir.Field | None  # None for padding


class Cell(NamedTuple):
    width: int
    css: str
    name: str  # "" for padding
    label: str
    size: str  # only on the largest piece of a field that crosses rows
    title: str


class Row(NamedTuple):
    offset: int
    cells: list[Cell]
    tall: bool  # stands for several rows


class Lane(NamedTuple):
    name: Markup
    href: str
    css: str
    percent: float
    size: str


class Overlay(NamedTuple):
    name: str  # "" if the record itself is the union
    start: int
    end: int
    lanes: list[Lane]


def amount(bits: int) -> str:
    return counted(bits, "bit") if bits % 8 else counted(bits // 8, "byte")


def bits_of(member: ir.Field, items: Mapping[str, ir.Item]) -> int:
    return 8 * shape_of(member.type, items).size if member.width is None else member.width


def label_of(member: ir.Field, items: Mapping[str, ir.Item]) -> str:
    """An anonymous member goes by the names that are used for it: those of its fields."""
    inner = ir.definition(member.type, items)
    if not (member.anonymous and isinstance(inner, ir.Record) and inner.fields):
        return member.name
    return (" | " if inner.keyword == "union" else ", ").join(label_of(field, items) for field in inner.fields)


def spans(record: ir.Record, items: Mapping[str, ir.Item]) -> Iterator[Span]:
    """The fields in order, with the padding between and after them."""
    done = 0
    for member in record.fields or ():
        start = 8 * member.offset + member.bit
        if start > done:
            yield Span(done, start, None)
        end = start + bits_of(member, items)
        yield Span(start, end, member)
        done = max(done, end)
    if done < 8 * record.size:
        yield Span(done, 8 * record.size, None)


def row_bytes(record: ir.Record) -> int:
    return min(_ROW // 8, record.size)


def rows(record: ir.Record, items: Mapping[str, ir.Item]) -> list[Row]:
    found: list[Row] = []
    width, colour = 8 * row_bytes(record), -1
    for start, end, member in spans(record, items) if width else ():
        if member:
            colour += 1
        css, name = (f"f{colour % _COLOURS}", member.name) if member else ("pad", "")
        label = label_of(member, items) if member else ""
        title = f"{label or 'padding'}: {amount(end - start)} at offset {start // 8}"
        # The rest of the first row, the whole rows as one, and the start of the last.
        first, last = min(end, start + -start % width), max(start, end - end % width)
        cuts = sorted({start, first, max(first, last), end})
        pieces = list(zip(cuts, cuts[1:], strict=False))
        for low, high in pieces:
            if low % width == 0:
                found.append(Row(low // 8, [], high - low > width))
            is_largest = (low, high) == max(pieces, key=lambda piece: piece[1] - piece[0])
            size = amount(end - start) if is_largest else ""
            found[-1].cells.append(Cell(min(high - low, width), css, name, label, size, title))
    if found and (rest := -8 * record.size % width):
        found[-1].cells.append(Cell(rest, "void", "", "", "", ""))
    return found


def overlays(record: ir.Record, items: Mapping[str, ir.Item], hrefs: Mapping[str, str]) -> Iterator[Overlay]:
    """The record itself if it is a union, or else each of its fields that is one. `hrefs` has their pages."""
    held = [
        (label_of(member, items), member.offset, ir.definition(member.type, items)) for member in record.fields or ()
    ]
    for name, offset, union in [("", 0, record)] if record.keyword == "union" else held:
        if isinstance(union, ir.Record) and union.keyword == "union" and union.size:
            lanes = []
            for at, member in enumerate(union.fields or ()):
                bits, href = bits_of(member, items), f"{hrefs[union.name] if name else ''}#field.{member.name}"
                percent = round(100 * bits / (8 * union.size), 2)
                lanes.append(Lane(breakable(label_of(member, items)), href, f"f{at % _COLOURS}", percent, amount(bits)))
            yield Overlay(name, offset, offset + union.size, lanes)
