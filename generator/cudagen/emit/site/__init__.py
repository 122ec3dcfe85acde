"""The reference site: static pages that work from a file URL."""

from collections.abc import Iterator, Sequence

from ..environment import TEMPLATES
from ..package import ModuleView
from .catalog import Scope, catalog
from .groups import Group, groups_of
from .header_pages import Sources
from .item_page import ItemPages
from .overview import crumbs_of, module_link, module_pages, neighbours, top_pages
from .own_pages import OwnPages
from .page import Page, render_page
from .paths import Paths
from .progress import with_progress
from .search_index import search_index

_ASSETS = {
    "site.css": ("site.css", "code.css", "layout.css"),
    "theme.js": ("theme.js",),
    "site.js": ("matching.js", "search.js", "copy.js"),
}


def _pages(scopes: Sequence[Scope], groups: Sequence[list[Group]], own: OwnPages, sources: Sources) -> Iterator[Page]:
    items = ItemPages(scopes, own.package, sources)
    for scope, its_groups in zip(scopes, groups, strict=True):
        for group in its_groups:
            crumbs = crumbs_of(scope, group, its_groups)
            for entry, nearby in neighbours(group):
                if entry.scope is scope:
                    yield items.page(entry, crumbs)._replace(nearby=nearby, nearby_title=group.title)
        yield from module_pages(scope, its_groups, own, sources)
    yield from top_pages(scopes, groups, own)
    yield from own.pages()
    yield from sources.pages()


def render_site(views: Sequence[ModuleView], package: str) -> dict[str, str]:
    """Each file's text, by its path in the site."""
    paths = Paths()
    scopes = catalog(views, paths)
    groups, own = [groups_of(scope) for scope in scopes], OwnPages(scopes, package)
    modules = [module_link(scope) for scope in scopes]
    pages = _pages(scopes, groups, own, Sources(scopes, paths))
    total = sum(len(scope.entries) for scope in scopes)
    files = {page.path: render_page(page, package, modules) for page in with_progress(pages, total)}
    for name, parts in _ASSETS.items():
        files[name] = "\n".join((TEMPLATES / "static/site" / part).read_text(encoding="utf-8") for part in parts)
    return files | {"search-index.js": search_index(scopes, groups, own), ".gitignore": "*\n"}
