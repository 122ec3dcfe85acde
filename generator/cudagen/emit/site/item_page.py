"""The page of one item. A typedef or a rename shows all that the item behind it shows."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from markupsafe import Markup, escape

from ... import ir
from ...ir.c_syntax import declaration
from ..lines import bracketed
from . import notes
from .call_examples import checked_example, makers, raw_example
from .call_page import checked_sections
from .catalog import Entry, Scope
from .diagram import amount
from .enum_page import enum_sections
from .function_page import call_sections, closing_sections
from .header_pages import Sources
from .package_names import WIDTH
from .page import Link, Page, Section, part, sections
from .record_page import record_sections, usage_sections
from .relations import Relations
from .snippets import in_c, signature_of
from .twins import Twins
from .type_examples import type_example

_ANNOTATED_WIDTH = WIDTH + 10  # a stub's prefixes count, and do not show
_MOST_AT_A_GLANCE = 6  # parameters; a longer signature would only repeat their table
_SHORT_TEXT = 600  # a description up to this long stands above the declaration


def _difference(item: ir.Item, variant: ir.Item, scope: Scope) -> str:
    """How another platform's item differs from the one on the page."""
    if isinstance(variant, ir.Unavailable):
        return f"not available: {variant.reason}"
    if isinstance(item, ir.Record) and isinstance(variant, ir.Record):
        places = {member.name: (member.offset, member.bit) for member in item.fields or ()}
        moved = [
            f", {member.name} at {member.offset}{f'.{member.bit}' if member.width else ''}"
            for member in variant.fields or ()
            if places.get(member.name) != (member.offset, member.bit)
        ]
        return f"{amount(8 * variant.size)}, aligned to {variant.align}{''.join(moved)}"
    if isinstance(item, ir.Enum) and isinstance(variant, ir.Enum):
        changed = [
            f", {member.name} = {member.value}" for member in variant.enumerators if member not in item.enumerators
        ]
        return f"stored as {variant.storage}{''.join(changed)}"
    return in_c(variant, scope.items)


def _raw(entry: Entry) -> Markup:
    signature, view = signature_of(entry.root.item, entry.scope.items), entry.scope.view
    assert signature
    listed = [*view.hints.raw_parameters(signature), *(["*arguments"] if signature.variadic else [])]
    end = f" → {view.hints.output(signature.result)}"
    return entry.scope.annotation(bracketed(view.spelling.name(entry.name), listed, end, width=_ANNOTATED_WIDTH))


class ItemPages:
    def __init__(self, scopes: Sequence[Scope], package: str, sources: Sources) -> None:
        self._package, self._sources, self._relations = package, sources, Relations(scopes)
        self._twins = Twins(scopes)
        self._makers = cache(makers)
        self._members, self._users = cache(self._member_sections), cache(self._user_sections)

    def _member_sections(self, root: Entry) -> list[Section]:
        if isinstance(root.item, ir.Enum):
            return enum_sections(root.scope, root.item, self._sources)
        return record_sections(root, root.item, self._sources) if isinstance(root.item, ir.Record) else []

    def _user_sections(self, root: Entry) -> list[Section]:
        users = self._relations.users(root)
        return sections(("Used by", part("item.users", users=users) if users else Markup()))

    def _facts(self, entry: Entry) -> Iterator[tuple[str, Markup]]:
        root, scope = entry.root.item, entry.root.scope
        if isinstance(root, ir.Record) and root.fields is not None:
            yield "Size", escape(amount(8 * root.size))
            demanded = entry.item.align if isinstance(entry.item, ir.Typedef) else 0
            yield "Alignment", escape(amount(8 * (demanded or root.align)))
        elif isinstance(root, ir.Enum):
            yield "Storage", scope.c(root.storage)
        elif isinstance(root, ir.Constant):
            yield "Type", scope.c(declaration(root.type, "", scope.items))
        elif isinstance(root, ir.Function | ir.Variable):
            yield "Symbol", escape(root.symbol)
        if isinstance(root, ir.Function) and root.since:
            yield "Since", escape(f"CUDA {root.since}")
        if isinstance(root, ir.Record | ir.Enum) and root.parent in scope.entries:
            if entry.holder:
                yield "Member", escape(entry.member_name)
            yield "Nested in", scope.entries[root.parent].link
        # A handle and the opaque struct behind it are one family, but not one type.
        if others := [other.link for other in entry.root.family if other is not entry and other.kind == entry.kind]:
            yield "Other names", Markup(", ").join(others)
        if handles := [other.link for other in entry.root.family if other.kind != entry.kind == "struct"]:
            yield "Handles", Markup(", ").join(handles)
        for module, twins in groupby(self._twins.of(entry), lambda twin: twin.scope.name):
            yield f"Twin in {module}", Markup(", ").join(twin.link for twin in twins)
        for platform, variants in scope.module.variants.items():
            if variant := variants.get(root.name):
                yield f"On {platform}", escape(_difference(root, variant, scope))

    def _declarations(self, entry: Entry) -> Iterator[Markup]:
        scope, root = entry.scope, entry.root
        shown = [entry] if root is entry or entry.kind == "handle" else [root, entry]
        # A chain of typedefs is shown in one step, as its middle adds nothing.
        items = [other.item for other in shown]
        if isinstance(entry.item, ir.Typedef) and isinstance(entry.item.type, ir.Named) and len(items) == 2:
            items[1] = ir.Typedef(entry.name, ir.Named(root.name, entry.item.type.const))
        if not isinstance(root.item, ir.Function):
            yield part("item.python", title="Python", code=scope.code.python(type_example(entry, self._package)))
        yield part("item.signature", title="C", code=scope.code.c("\n".join(in_c(item, scope.items) for item in items)))
        if isinstance(root.item, ir.Function):
            yield part("item.signature", title="Raw signature", note=f"{self._package}.{scope.name}", code=_raw(entry))

    def _opening(self, entry: Entry, function: ir.Function) -> Markup:
        """The call that a reader has come for."""
        scope, plan = entry.scope, entry.scope.plans.get(function.name)
        signature = Markup()
        if plan:
            code = checked_example(entry, plan, self._makers(scope), self._package)
        else:
            code = raw_example(entry, function, self._package)
        if plan and len(plan.inputs) <= _MOST_AT_A_GLANCE:
            text = bracketed(entry.name, plan.typed_parameters, f" → {plan.returns}", width=_ANNOTATED_WIDTH)
            signature = part("item.signature", title="Signature", code=scope.annotation(text))
        note = "" if code.endswith(f"{entry.name}()") else "values are stand-ins"
        first = scope.entries.get(notes.table("modules").get(scope.name, {}).get("first", ""))
        return part(
            "call.opening",
            example=part("item.python", title="Python", note=note, code=scope.code.python(code)),
            signature=signature,
            first=first.link if first and first.root is not entry.root else "",
        )

    def page(self, entry: Entry, crumbs: Sequence[Link]) -> Page:
        comment, root, scope = entry.comment, entry.root, entry.scope
        is_short = len(comment.body) <= _SHORT_TEXT
        summary = Markup("<p>{}</p>").format(comment.summary)
        lead = part(
            "item.lead",
            text=comment.body if is_short else summary,
            deprecated=entry.deprecated,
            reason=comment.deprecated or entry.item.deprecated or root.item.deprecated,
            opening=self._opening(entry, root.item) if isinstance(root.item, ir.Function) else "",
            facts=list(self._facts(entry)),
        )
        plan = scope.plans.get(root.name)
        found = checked_sections(entry, plan) if plan else call_sections(entry, signature_of(root.item, scope.items))
        if example := scope.whole_example(root.public.name, self._package):
            block = part("item.python", title="Python", note="a whole program", code=scope.code.python(example))
            found += sections(("Example", part("item.figures", blocks=[block])))
        if not is_short:
            found += sections(("Description", part("item.prose", html=Markup(str(comment.body).removeprefix(summary)))))
        declarations = part("item.figures", blocks=self._declarations(entry))
        if entry.kind == "function":
            found.append(Section("declaration", "In C and the raw layer", declarations))
        else:
            found.insert(0, Section("declaration", "In Python and in C", declarations))
        found += self._members(root)
        if entry.kind == "handle":
            found += sections(("Operations", part("item.handle", name=entry.scope.view.spelling.name(entry.name))))
        elif isinstance(root.item, ir.Record) and root.item.fields is not None:
            found += usage_sections(entry, root.item, self._package)
        found += closing_sections(entry) + self._users(root)
        # A rename is far from its function, and the prototype is what people look for.
        source = self._sources.link((root if entry.kind == "function" else entry).item.location)
        return Page(
            entry.path, entry.name, found, entry.kind, crumbs, lead, source, notice=self._sources.notice(root.item)
        )
