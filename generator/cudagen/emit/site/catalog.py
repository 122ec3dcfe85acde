"""Every item that has a page, and the way from a name to its address.

All pages with comment text lie one folder deep, so the same link `../module/page.html` serves in each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from markupsafe import Markup

from ... import ir
from ..package import ModuleView
from . import doxygen
from .highlight import Highlighter
from .paths import Paths
from .snippets import signature_of

# In the order of the listings.
KINDS = {
    "function": "Functions",
    "struct": "Structs",
    "union": "Unions",
    "enum": "Enums",
    "handle": "Handles",
    "callback": "Callbacks",
    "typedef": "Typedefs",
    "constant": "Constants",
    "variable": "Variables",
}


@dataclass(eq=False)
class Entry:
    scope: "Scope"
    item: ir.Item
    kind: str
    path: str
    # The item behind any renames and typedefs, and all the entries that lead to it.
    root: "Entry" = field(init=False)
    family: list["Entry"] = field(default_factory=list)
    doc: ir.Doc = ir.Doc()

    @property
    def name(self) -> str:
        return self.item.name

    @cached_property
    def href(self) -> str:
        return f"../{self.path}"

    @cached_property
    def link(self) -> Markup:
        return Markup('<a class="{}" href="{}">{}</a>').format(self.kind, self.href, self.name)

    @cached_property
    def comment(self) -> doxygen.Comment:
        return self.scope.comment(self.doc)

    @cached_property
    def deprecated(self) -> bool:
        marks = (self.item.deprecated, self.root.item.deprecated, self.comment.deprecated)
        return any(mark is not None for mark in marks)

    @cached_property
    def principal(self) -> bool:
        """Whether people call it by this name, rather than by that of a typedef or a rename."""
        if isinstance(self.item, ir.Record | ir.Enum) and self.item.parent and not self.item.spelling:
            return False
        others = [other for other in self.root.family if other not in (self, self.root) and other.scope is self.scope]
        if self is self.root and isinstance(self.item, ir.Record | ir.Enum):
            return not any(isinstance(other.item, ir.Typedef) for other in others)
        return not any(self.name.startswith(other.name) for other in others)


def _target(item: ir.Item, view: ModuleView) -> str:
    """The item that this one is another name for, or ""."""
    match item:
        case ir.Alias(target=name) | ir.Typedef(type=ir.Named(name)):
            return name if name in view.spelling.items else ""
        case ir.Typedef(type=ir.Pointer(ir.Named(name)) as pointer) if view.spelling.handle(pointer):
            return name
    return ""


def _kind(item: ir.Item, view: ModuleView) -> str:
    items = view.spelling.items
    match item:
        case ir.Record():
            return item.keyword
        case ir.Enum() | ir.Function() | ir.Variable():
            return type(item).__name__.lower()
        case ir.Alias() if item.target in items:
            return _kind(items[item.target], view)
        case ir.Typedef():
            if behind := ir.definition(item.type, items):
                return _kind(behind, view)
            if view.spelling.handle(item.type):
                return "handle"
            return "callback" if signature_of(item, items) else "typedef"
    return "constant"


class Scope:
    """One module's view of the site. Its own names come first, then those of the other modules."""

    def __init__(self, view: ModuleView, scopes: Sequence["Scope"]) -> None:
        self.view, self.module, self.items = view, view.unit.module, view.unit.module.items
        self.name, self.title = self.module.name, view.unit.profile.title or self.module.header
        self.entries: dict[str, Entry] = {}  # with the shared types, whose pages are their owner's
        self.children: dict[str, list[Entry]] = {}  # each record's nested types
        self.topic_paths: dict[str, str] = {}
        self._scopes = scopes
        self.resolve = cache(self._resolve)
        self.parse = cache(lambda text: doxygen.parse(text, self.resolve))
        self.code = Highlighter(self._word_link)
        self.c, self.python = cache(self.code.c), cache(self.code.python)

    def comment(self, doc: ir.Doc) -> doxygen.Comment:
        return self.parse(doc.text)

    def field_comments(self, member: ir.Field) -> list[doxygen.Comment]:
        """Apart, and the leading one first: a trailing comment is sometimes about the next field."""
        leading, trailing, _ = member.doc
        inner = ir.definition(member.type, self.items) if isinstance(member.type, ir.Named) else None
        if not leading and isinstance(inner, ir.Record | ir.Enum) and inner.parent:
            leading = inner.doc.leading  # it stands above `struct { ... } name;`
        return [self.parse(text) for text in (leading, trailing) if text]

    def own_entries(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.scope is self]

    def address(self, name: str) -> str:
        """Of an item, an enumerator or a topic of this module."""
        if entry := self.entries.get(name):
            return entry.href
        if found := self.view.spelling.enumerators.get(name):
            return f"{self.entries[found[0].name].href}#variant.{name}"
        return f"../{self.topic_paths[name]}" if name in self.topic_paths else ""

    def _word_link(self, word: str) -> str:
        if word.isalpha() and word.islower():  # more likely a field or a parameter than the item of that name
            entry = self.entries.get(word)
            return entry.link if entry and entry.kind not in ("function", "variable", "constant") else ""
        if entry := self.entries.get(word):
            return entry.link
        return f'<a class="constant" href="{href}">{word}</a>' if (href := self.address(word)) else ""

    def _resolve(self, path: str) -> str:
        name, *members = path.replace(".", "::").split("::")
        for scope in (self, *self._scopes):
            if href := scope.address(name):
                return scope._member_address(name, members) or href
        return ""

    def _member_address(self, name: str, members: list[str]) -> str:
        href, holder = "", ir.definition(ir.Named(name), self.items)
        for wanted in members:
            if not isinstance(holder, ir.Record):
                return href or self.address(wanted)
            member = next((found for found, _ in ir.members(holder, self.items) if found.name == wanted), None)
            if member is None:
                break
            href, holder = f"{self.entries[holder.name].href}#field.{wanted}", ir.definition(member.type, self.items)
        return href


def _chain(entry: Entry) -> Iterator[Entry]:
    yield entry
    while name := _target(entry.item, entry.scope.view):
        entry = entry.scope.entries[name]
        yield entry


def _borrowed_doc(entry: Entry) -> ir.Doc:
    """The nearest comment: its own, that of what it stands for, of another of its names, or of its field."""
    kin: list[ir.Declaration] = [other.item for other in (*_chain(entry), *entry.root.family)]
    parent = entry.scope.items.get(entry.item.parent) if isinstance(entry.item, ir.Record | ir.Enum) else None
    if isinstance(parent, ir.Record):
        kin += [member for member in parent.fields or () if entry.name in ir.names_in(member.type)]
    if isinstance(entry.item, ir.Alias) and (found := entry.scope.view.spelling.enumerators.get(entry.item.target)):
        kin.append(found[1])
    doc = next((other.doc for other in kin if any(other.doc[:2])), ir.Doc())
    near = [entry.root.item, entry.item] if entry.kind == "function" else [entry.item]
    return doc._replace(topic=next((other.doc.topic for other in near if other.doc.topic), doc.topic))


def catalog(views: Sequence[ModuleView], paths: Paths) -> list[Scope]:
    scopes: list[Scope] = []
    scopes += [Scope(view, scopes) for view in views]
    owned: dict[tuple[str, str], Entry] = {}
    for scope in scopes:
        for name, item in scope.items.items():
            if name not in scope.module.shared:
                kind = _kind(item, scope.view)
                owned[scope.name, name] = Entry(scope, item, kind, paths.claim(scope.name, f"{kind}.{name}"))
        for topic in scope.module.topics:
            scope.topic_paths[topic.id] = paths.claim(scope.name, f"topic.{topic.id}")
    by_name = {scope.name: scope for scope in scopes}
    for scope in scopes:
        for name, item in scope.items.items():
            owner = scope
            while name in owner.module.shared:
                owner = by_name[owner.module.shared[name]]
            scope.entries[name] = owned[owner.name, name]
            if isinstance(item, ir.Record | ir.Enum) and item.parent:
                scope.children.setdefault(item.parent, []).append(scope.entries[name])
    for entry in owned.values():
        *_, entry.root = _chain(entry)
        entry.root.family.append(entry)
    for entry in owned.values():
        entry.doc = _borrowed_doc(entry)
    return scopes
