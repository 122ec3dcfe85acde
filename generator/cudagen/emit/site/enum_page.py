"""The sections of an enum's page."""

from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.annotations import readable
from .catalog import Scope
from .header_pages import Sources
from .page import Link, Section, breakable, part, sections

_LARGEST_WITHOUT_HEX = 4095


class Variant(NamedTuple):
    name: str
    label: Markup
    value: int
    hex: str
    alias_of: str
    deprecated: bool
    text: Markup
    source: Link | None


def enum_sections(scope: Scope, enum: ir.Enum, sources: Sources) -> list[Section]:
    flags = scope.view.spelling.is_flag_set(enum)
    first_names: dict[int, str] = {}
    variants = []
    for member in enum.enumerators:
        first = first_names.setdefault(member.value, member.name)
        variants.append(
            Variant(
                member.name,
                breakable(member.name),
                member.value,
                f"{member.value:#x}" if member.value > (9 if flags else _LARGEST_WITHOUT_HEX) else "",
                "" if first == member.name else first,
                member.deprecated is not None,
                scope.comment(member.doc).whole,
                sources.link(member.location),
            )
        )
    ctype = readable(scope.view.hints.ctype(ir.Named(enum.storage)))
    return sections(
        ("Variants", part("enum.variants", variants=variants)),
        ("Operations", part("enum.operations", flags=flags, ctype=ctype)),
        ("Inherited members", part("enum.inherited", base="IntFlag" if flags else "IntEnum")),
    )
