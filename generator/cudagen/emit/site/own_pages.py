"""The pages of the names that cudagen adds: the package's, a checked module's, and those in annotations."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from markupsafe import Markup

from . import doxygen
from .catalog import Scope
from .highlight import Highlighter
from .package_names import FOLDER, OwnName, annotation_names, extra_name, public_names
from .page import Link, Page, Section, part, sections

_ERROR = """What a checked function of this module raises for a failing status. It is a `CudaError`, and its `status` is
a `{status}`."""


class OwnPage(NamedTuple):
    own: OwnName
    path: str
    summary: Markup
    scope: Scope | None = None


def added_path(scope: Scope, name: str) -> str:
    """Of a name that a checked module has, and the header has not."""
    return f"{FOLDER}/{scope.name}.{name}.html"


class OwnPages:
    def __init__(self, scopes: Sequence[Scope], package: str) -> None:
        self.package, self._scopes = package, scopes
        self._hrefs = {own.name: f"../{own.path}" for own in (*annotation_names().values(), *public_names())}
        added = [(own, scope) for scope in scopes for own in self._added_to(scope)]
        self._hrefs |= {own.name: f"../{added_path(scope, own.name)}" for own, scope in added if own.kind == "function"}
        self._code = Highlighter(self._link)
        self.all = [self._listed(own, None) for own in (*public_names(), *annotation_names().values())]
        self.all += [self._listed(own, scope) for own, scope in added]

    @staticmethod
    def _added_to(scope: Scope) -> Iterator[OwnName]:
        if scope.view.checked:
            status = scope.view.unit.profile.status.type
            yield OwnName("Error", "class", "class Error(CudaError)", _ERROR.format(status=status))
            yield from filter(None, map(extra_name, scope.view.unit.extras))

    def _listed(self, own: OwnName, scope: Scope | None) -> OwnPage:
        summary = doxygen.plain_text(doxygen.parse(own.doc, lambda name: "").summary)
        return OwnPage(own, added_path(scope, own.name) if scope else own.path, Markup(escape(summary)), scope)

    def _link(self, word: str) -> str:
        return f'<a href="{self._hrefs[word]}">{word}</a>' if word in self._hrefs and not word.islower() else ""

    def _text(self, doc: str) -> Markup:
        return doxygen.parse(doc, lambda name: self._hrefs.get(name) or self._scopes[0].resolve(name)).whole

    def of_module(self, scope: Scope) -> list[OwnPage]:
        return [page for page in self.all if page.scope is scope]

    def sections(self) -> list[Section]:
        """For the pages at the site's top."""
        hints = [page for page in self.all if page.own.kind == "annotation"]
        names = [page for page in self.all if page not in hints and not page.scope]
        return [
            Section("package-names", "The package's own names", part("own.listing", pages=names, top="")),
            Section("annotations", "Names in annotations", part("own.listing", pages=hints, top="")),
        ]

    def _example(self, own: OwnName, scope: Scope | None) -> str:
        if whole := self._scopes[0].whole_example(own.name, self.package):
            return whole
        if own.kind == "annotation":
            return ""
        return f"from {self.package}{f'.checked.{scope.name}' if scope else ''} import {own.name}"

    def pages(self) -> Iterator[Page]:
        for own, path, _, scope in self.all:
            example = self._example(own, scope)
            blocks = [part("item.signature", title="Declaration", code=self._code.python(own.declaration))]
            if example:
                blocks.insert(0, part("item.python", title="Python", code=self._code.python(example)))
            members = [
                (member.name, self._code.python(member.declaration), self._text(member.doc))
                for member in own.members
                if not member.name.startswith("_") or member.name == "__call__"
            ]
            title = "What it returns" if own.kind == "function" else "Members"
            found = sections(
                ("Usage", part("item.figures", blocks=blocks)),
                (title, part("own.members", members=members) if members else Markup()),
            )
            lead = part("own.lead", text=self._text(own.doc), annotation=own.kind == "annotation")
            crumbs = [Link(scope.name, f"{scope.name}/index.html")] if scope else []
            yield Page(path, own.name, found, own.kind, crumbs, lead)
