"""Each release of a package has pages of its own. These are the parts that show the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ..lines import bracketed
from .catalog import Entry, Scope
from .package_names import WIDTH
from .page import Section, part
from .snippets import in_c


class OtherRelease(NamedTuple):
    release: str
    top: str  # the way from this release's top folder to that one's
    scopes: Sequence[Scope]

    def entry(self, module: str, name: str) -> Entry | None:
        return next((scope.entries.get(name) for scope in self.scopes if scope.name == module), None)

    def section(self, html: Markup) -> Section:
        return Section(f"cuda-{self.release}", f"In CUDA {self.release}", html)


def _checked(entry: Entry) -> str:
    plan = entry.scope.plans.get(entry.root.name)
    return bracketed(entry.name, plan.typed_parameters, f" → {plan.returns}", width=WIDTH) if plan else ""


def _form(entry: Entry) -> tuple[object, ...]:
    root = entry.root.item
    layout = (
        (root.size, root.align, [member.offset for member in root.fields or ()]) if isinstance(root, ir.Record) else ()
    )
    return in_c(root, entry.scope.items), _checked(entry), layout, getattr(root, "enumerators", ())


def _values(enum: ir.Enum, other: ir.Enum) -> list[str]:
    """Those of the first that the second lacks."""
    pairs = {(member.name, member.value) for member in other.enumerators}
    return [
        f"{member.name} = {member.value}" for member in enum.enumerators if (member.name, member.value) not in pairs
    ]


def _blocks(entry: Entry, twin: Entry) -> Iterator[Markup]:
    here, there, scope = entry.root.item, twin.root.item, entry.scope
    if isinstance(here, ir.Enum) and isinstance(there, ir.Enum):
        for title, values in (("Only there", _values(there, here)), ("Only here", _values(here, there))):
            if values:
                yield part("item.signature", title=title, code=scope.code.c("\n".join(values)))
        return
    if signature := _checked(twin):
        yield part("item.signature", title="Signature", code=scope.annotation(signature))
    note = f"{there.size} bytes, aligned to {there.align}" if isinstance(there, ir.Record) and there.size else ""
    yield part("item.signature", title="C", note=note, code=scope.code.c(in_c(there, twin.scope.items)))


def item_sections(entry: Entry, others: Sequence[OtherRelease]) -> Iterator[Section]:
    """For each release in which the item is absent or has another form."""
    for other in others:
        if (twin := other.entry(entry.scope.name, entry.name)) is None:
            yield other.section(part("releases.absent", name=entry.name, release=other.release))
        elif _form(twin) != _form(entry):
            href, blocks = f"../{other.top}{twin.path}", list(_blocks(entry, twin))
            yield other.section(part("releases.form", name=entry.name, release=other.release, href=href, blocks=blocks))


def front_sections(scopes: Sequence[Scope], others: Sequence[OtherRelease]) -> Iterator[Section]:
    for other in others:
        only_there = [
            entry
            for scope, its_scope in zip(scopes, other.scopes, strict=True)
            for name, entry in its_scope.entries.items()
            if name not in scope.entries and entry.scope is its_scope
        ]
        yield other.section(part("releases.front", release=other.release, top=other.top, entries=only_there))
