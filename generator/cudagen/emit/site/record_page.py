"""The sections of a struct's or a union's page."""

from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.field_uses import use_of
from ...binding.spelling import reachable_fields
from ...ir.c_syntax import declaration
from . import diagram
from .catalog import Entry, Scope
from .header_pages import Sources
from .package_names import public_href
from .page import Link, Section, breakable, part, sections
from .snippets import c_field


class FieldView(NamedTuple):
    name: str
    label: Markup
    offset: str
    size: str
    type: Markup
    c: Markup
    reads: Markup
    takes: Markup
    attribute: str  # its name in Python, if that differs
    anonymous: bool
    summary: Markup
    texts: list[Markup]
    deprecated: bool
    through: str  # "union" or "struct", if an anonymous one holds it
    source: Link | None


def _fields(record: ir.Record, scope: Scope, sources: Sources) -> Iterator[FieldView]:
    items, hints = scope.items, scope.view.hints
    keywords = {
        member.name: getattr(ir.definition(member.type, items), "keyword", "") for member in record.fields or ()
    }
    for label, member, owner, offset, through in reachable_fields(record, items):
        comments, takes = scope.field_comments(member), hints.input(member.type)
        if use_of(owner, member, scope.view.spelling) == "arguments":
            takes = "_h.KernelArguments | int | None"
        yield FieldView(
            member.name,
            breakable(member.name),
            f"{offset}" + ("" if member.width is None else f".{member.bit}"),
            diagram.amount(diagram.bits_of(member, items)),
            scope.c(declaration(member.type, "", items)),
            scope.c(c_field(member, items)),
            scope.annotation(hints.output(member.type)),
            scope.annotation(takes),
            "" if label == member.name else label,
            member.anonymous,
            comments[0].summary if comments else Markup(),
            [comment.whole for comment in comments],
            member.deprecated is not None,
            keywords.get(through, ""),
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
    fields = [field.label for field in reachable_fields(record, scope.items) if not field.member.anonymous]
    defaults = scope.view.unit.profile.types.defaults.get(record.name, {})
    held = list(ir.held_by_value(ir.Named(record.name), scope.items))
    ordered = all(getattr(ir.definition(type_, scope.items), "keyword", "") != "union" for type_ in held)
    pickles = not any(isinstance(type_, ir.Pointer) for type_ in held)
    hrefs = {name: public_href(name) for name in ("alignment", "copy_into", "snapshot", "zero")}
    operations = {"package": package, "hrefs": hrefs, "ordered": ordered, "pickles": pickles}
    is_union = record.keyword == "union"
    return sections(
        ("Constructors", part("record.constructors", name=name, fields=fields, defaults=defaults)),
        ("Operations", part("record.operations", union=is_union, **operations)),
        ("Inherited members", part("record.inherited", base="Union" if is_union else "Structure")),
    )
