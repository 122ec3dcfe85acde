"""The sections of a struct's or a union's page."""

from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.annotations import readable
from ...binding.spelling import field_names, reachable_fields
from ...ir.c_syntax import declaration
from . import diagram
from .catalog import Entry, Scope
from .header_pages import Sources
from .page import Link, Section, breakable, part, sections
from .snippets import c_field, call

_MOST_KEYWORDS = 6


class FieldView(NamedTuple):
    name: str
    label: Markup
    offset: str
    size: str
    type: Markup
    c: Markup
    python: Markup
    summary: Markup
    texts: list[Markup]
    deprecated: bool
    through: str  # the anonymous member that holds it
    source: Link | None


def _fields(record: ir.Record, scope: Scope, sources: Sources) -> Iterator[FieldView]:
    items = scope.items
    for label, member, _, offset, through in reachable_fields(record, items):
        comments = scope.field_comments(member)
        yield FieldView(
            member.name,
            breakable(member.name),
            f"{offset}" + ("" if member.width is None else f".{member.bit}"),
            diagram.amount(diagram.bits_of(member, items)),
            scope.c(declaration(member.type, "", items)),
            scope.c(c_field(member, items)),
            scope.python(readable(f"{label}: {scope.view.hints.output(member.type)}")),
            comments[0].summary if comments else Markup(),
            [comment.whole for comment in comments],
            member.deprecated is not None,
            through,
            sources.link(member.location),
        )


def _layout(record: ir.Record, scope: Scope) -> Markup:
    items = scope.items
    held = (ir.definition(member.type, items) for member in record.fields or ())
    hrefs = {inner.name: scope.entries[inner.name].href for inner in held if inner}
    padding = sum(span.end - span.start for span in diagram.spans(record, items) if not span.member)
    return part(
        "record.layout",
        rows=diagram.rows(record, items) if record.keyword == "struct" else (),
        columns=range(diagram.row_bytes(record)),
        overlays=list(diagram.overlays(record, items, hrefs)),
        padding=diagram.amount(padding) if padding else "",
    )


def record_sections(entry: Entry, record: ir.Record, sources: Sources) -> list[Section]:
    """The same for each of the record's names."""
    scope = entry.scope
    fields = list(_fields(record, scope, sources))
    nested = scope.children.get(record.name)
    return sections(
        ("Memory layout", _layout(record, scope) if record.size else Markup()),
        ("Field summary", part("record.summary", fields=fields) if fields else Markup()),
        ("Field details", part("record.details", fields=fields) if fields else Markup()),
        ("Nested types", part("overview.listing", entries=nested) if nested else Markup()),
    )


def usage_sections(entry: Entry, record: ir.Record, package: str) -> list[Section]:
    scope = entry.scope
    name = scope.view.spelling.name(entry.name)
    keywords = [f"{label}=…" for label in field_names(record) if not label.startswith("__")]
    keywords = keywords[:1] if record.keyword == "union" else keywords
    keywords = keywords[:_MOST_KEYWORDS] + ["…"] * (len(keywords) > _MOST_KEYWORDS)
    defaults = scope.view.unit.profile.types.defaults.get(record.name, {})
    held = list(ir.held_by_value(ir.Named(record.name), scope.items))
    ordered = all(getattr(ir.definition(type_, scope.items), "keyword", "") != "union" for type_ in held)
    pickles = not any(isinstance(type_, ir.Pointer) for type_ in held)
    operations = {"package": package, "ordered": ordered, "pickles": pickles}
    is_union = record.keyword == "union"
    return sections(
        ("Constructors", part("record.constructors", name=name, keywords=call(name, keywords), defaults=defaults)),
        ("Operations", part("record.operations", union=is_union, **operations)),
        ("Inherited members", part("record.inherited", base="Union" if is_union else "Structure")),
    )
