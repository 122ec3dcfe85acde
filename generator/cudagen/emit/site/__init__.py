"""The reference site: static pages that work from a file URL."""

from collections.abc import Iterator, Sequence

from ..environment import TEMPLATES
from ..package import ModuleView
from .catalog import Scope, catalog
from .header_pages import Sources
from .item_page import ItemPages
from .overview import groups_of, module_link, module_pages, neighbours, top_pages
from .page import Link, Page, render_page
from .paths import Paths
from .progress import with_progress
from .search_index import search_index

_ASSETS = {"site.css": ("site.css", "code.css", "layout.css"), "theme.js": ("theme.js",), "search.js": ("search.js",)}


def _pages(scopes: Sequence[Scope], package: str, sources: Sources) -> Iterator[Page]:
    groups = [groups_of(scope) for scope in scopes]
    items = ItemPages(scopes, package, sources)
    for scope, own in zip(scopes, groups, strict=True):
        for group in own:
            crumbs = [module_link(scope), *[Link(group.title, group.path)] * bool(group.path)]
            for entry, nearby in neighbours(group):
                if entry.scope is scope:
                    yield items.page(entry, crumbs)._replace(nearby=nearby, nearby_title=group.title)
        yield from module_pages(scope, own, package, sources)
    yield from top_pages(scopes, groups, package)
    yield from sources.pages()


def render_site(views: Sequence[ModuleView], package: str) -> dict[str, str]:
    """Each file's text, by its path in the site."""
    paths = Paths()
    scopes = catalog(views, paths)
    modules = [module_link(scope) for scope in scopes]
    pages = _pages(scopes, package, Sources(scopes, paths))
    total = sum(len(scope.entries) for scope in scopes)
    files = {page.path: render_page(page, package, modules) for page in with_progress(pages, total)}
    for name, parts in _ASSETS.items():
        files[name] = "\n".join((TEMPLATES / "static/site" / part).read_text(encoding="utf-8") for part in parts)
    return files | {"search-index.js": search_index(scopes), ".gitignore": "*\n"}
