"""Every item that has a page, and the way from a name to its address.

All pages with comment text lie one folder deep, so the same link `../module/page.html` serves in each.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from markupsafe import Markup

from ... import ir
from ...binding.spelling import field_names
from ..notice import notice_of
from ..package import ModuleView
from . import doxygen, notes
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
_VERSION_OR_TAG = re.compile(r"_(?:v\d+|st|enum|union|t|ptsz|ptds)(?=_|$)")
_SHORTEST_ESSAY = 400  # a topic with less text only introduces its items


def stem(name: str) -> str:
    """What `thing_v2`, `thing_st` and `thing_t` share."""
    return _VERSION_OR_TAG.sub("", name).lower()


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

    @property
    def is_tag(self) -> bool:
        return isinstance(self.item, ir.Record | ir.Enum) and " " in self.item.spelling

    @cached_property
    def principal(self) -> bool:
        """Whether people call it by this name, rather than by that of a typedef or a rename."""
        if isinstance(self.item, ir.Record | ir.Enum) and self.item.parent and not self.item.spelling:
            return False
        others = [other for other in self.root.family if other not in (self, self.root) and other.scope is self.scope]
        if self.is_tag:
            return not any(isinstance(other.item, ir.Typedef) for other in others)
        shorter = (other.name for other in others if len(other.name) < len(self.name))
        return not any(self.name.startswith(name) or stem(name) == stem(self.name) for name in shorter)

    @cached_property
    def public(self) -> "Entry":
        """The nearest name that people use."""
        kin = sorted(self.root.family, key=lambda other: (other.kind != self.kind, stem(other.name) != stem(self.name)))
        return next((other for other in (self, *kin) if other.principal), self)

    @cached_property
    def holder(self) -> "tuple[Entry, list[str]] | None":
        """For a nested type: the outermost record, and the way from there to the member of this type."""
        item, items = self.root.item, self.scope.items
        parent = items.get(item.parent) if isinstance(item, ir.Record | ir.Enum) else None
        if not isinstance(parent, ir.Record):
            return None
        outer = self.scope.entries[parent.name]
        top, steps = outer.holder or (outer.public, [])
        for label, member in zip(field_names(parent), parent.fields or (), strict=True):
            type_ = member.type
            while isinstance(type_, ir.Array) and type_.length:
                type_, label = type_.element, f"{label}[0]"
            if isinstance(type_, ir.Named) and type_.name == item.name:
                return top, steps if member.anonymous else [*steps, label]
        return None

    @property
    def member_name(self) -> str:
        """Such as `outer.params.inner`; "" for a type that is not nested."""
        return ".".join([self.holder[0].name, *self.holder[1]]) if self.holder else ""


def _target(item: ir.Item, view: ModuleView) -> str:
    """The item that this one is another name for, or ""."""
    match item:
        case ir.Typedef(type=ir.Named(name)) if _kind(item, view) == "typedef" and stem(name) != stem(item.name):
            return ""  # typedefs of one integer stand for different things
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
        self.left_out_paths: dict[str, str] = {}
        self.alias: str = notes.table("modules").get(self.name, {}).get("alias", self.name)  # in examples
        self.plans = {plan.function.name: plan for plan in view.checked}
        self._scopes = scopes
        self.resolve = cache(self._resolve)
        self.parse = cache(lambda text: doxygen.parse(text, self.resolve))
        self.code = Highlighter(self._word_link)
        self.c, self.annotation = cache(self.code.c), cache(self.code.annotation)

    def comment(self, doc: ir.Doc) -> doxygen.Comment:
        return self.parse(doc.text)

    def field_comments(self, member: ir.Field) -> list[doxygen.Comment]:
        """Apart, and the leading one first: a trailing comment is sometimes about the next field."""
        leading, trailing, _ = member.doc
        inner = ir.definition(member.type, self.items) if isinstance(member.type, ir.Named) else None
        if not leading and isinstance(inner, ir.Record | ir.Enum) and inner.parent:
            leading = inner.doc.leading  # it stands above `struct { ... } name;`
        return [self.parse(text) for text in (leading, trailing) if text]

    @cached_property
    def notice(self) -> str:
        return notice_of(self.module)

    def own_entries(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.scope is self]

    def topic_of(self, name: str) -> str:
        entry = self.entries[name]
        return entry.doc.topic if entry.scope is self else self.items[name].doc.topic

    def whole_example(self, name: str, package: str) -> str:
        return notes.whole_example(name, package, self._offered)

    @cached_property
    def _offered(self) -> dict[str, frozenset[str]]:
        return {scope.name: scope.checked_names for scope in self._scopes}

    @cached_property
    def checked_names(self) -> frozenset[str]:
        return self.view.spelling.exported.union(["Error"], self.view.unit.extras) if self.view.checked else frozenset()

    def import_line(self, package: str) -> str:
        """The checked module has the types too. Both under one name would replace each other when pasted."""
        line = f"from {package}{'.checked' if self.view.checked else ''} import {self.name}"
        return line if self.alias == self.name else f"{line} as {self.alias}"

    def address(self, name: str) -> str:
        """Of an item, an enumerator or a topic of this module."""
        if entry := self.entries.get(name):
            return entry.href
        if found := self.view.spelling.enumerators.get(name):
            return f"{self.entries[found[0].name].public.href}#variant.{name}"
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
        return f"../{self.left_out_paths[name]}" if name in self.left_out_paths else ""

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
    """The nearest comment: its own, that of what it stands for, of a name for just the same, or of its field."""
    # A comment above a rename is about renaming, so the function's own comes first.
    kin: list[ir.Declaration] = [entry.root.item] if entry.kind == "function" else []
    kin += [other.item for other in _chain(entry)]
    kin += [other.item for other in entry.root.family if stem(other.name) == stem(entry.name)]
    if entry.root.is_tag:  # its first typedef is the same thing, where a later one may be a use of it
        typedefs = (other for other in entry.root.family if isinstance(other.item, ir.Typedef))
        kin += [other.item for other in typedefs if other.scope is entry.root.scope][:1]
    parent = entry.scope.items.get(entry.item.parent) if isinstance(entry.item, ir.Record | ir.Enum) else None
    if isinstance(parent, ir.Record):
        kin += [member for member in parent.fields or () if entry.name in ir.names_in(member.type)]
    if isinstance(entry.item, ir.Alias) and (found := entry.scope.view.spelling.enumerators.get(entry.item.target)):
        kin.append(found[1])
    doc = next((other.doc for other in kin if any(other.doc[:2])), ir.Doc())
    near = [entry.root.item, entry.item] if entry.kind == "function" else [entry.item]
    return doc._replace(topic=next((other.doc.topic for other in near if other.doc.topic), doc.topic))


def _filled_topics(scope: Scope) -> list[str]:
    """Those that hold items or a text worth a page, and those that they stand in."""
    comments = {topic.id: doxygen.parse(topic.text, lambda name: "") for topic in scope.module.topics}
    waiting = {scope.topic_of(name) for name, entry in scope.entries.items() if entry.principal}
    waiting |= {name for name, comment in comments.items() if len(comment.whole) >= _SHORTEST_ESSAY}
    filled = set()
    while waiting:
        if (name := waiting.pop()) in comments and name not in filled:
            filled.add(name)
            waiting.add(comments[name].topic)
    return [name for name in comments if name in filled]


def catalog(views: Sequence[ModuleView], paths: Paths) -> list[Scope]:
    scopes: list[Scope] = []
    scopes += [Scope(view, scopes) for view in views]
    owned: dict[tuple[str, str], Entry] = {}
    for scope in scopes:
        for name, item in scope.items.items():
            if name not in scope.module.shared:
                kind = _kind(item, scope.view)
                owned[scope.name, name] = Entry(scope, item, kind, paths.claim(scope.name, f"{kind}.{name}"))
        for left_out in scope.module.left_out:
            scope.left_out_paths[left_out.name] = paths.claim(scope.name, f"left_out.{left_out.name}")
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
    for scope in scopes:
        scope.topic_paths = {name: paths.claim(scope.name, f"topic.{name}") for name in _filled_topics(scope)}
    return scopes
