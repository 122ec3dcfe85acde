"""The reference site: static pages that work from a file URL."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ...toolchain.second_core import on_second_core
from ..environment import TEMPLATES
from ..package import ModuleView
from .catalog import Scope, catalog
from .groups import Group, groups_of
from .header_pages import Sources
from .item_page import ItemPages
from .other_releases import OtherRelease, front_sections, item_sections
from .overview import crumbs_of, group_overview, module_link, module_pages, neighbours, top_pages
from .own_pages import OwnPages
from .page import Page, Section, render_page
from .paths import Paths
from .progress import progress
from .search_index import Row, group_rows, search_index

_ASSETS = {
    "site.css": ("site.css", "code.css", "layout.css"),
    "theme.js": ("theme.js",),
    "site.js": ("matching.js", "search.js", "copy.js"),
}


class _Written(NamedTuple):
    """All of the site that needs the comments of a group's items."""

    files: dict[str, str]
    section: Section | None  # on the module's page
    rows: list[Row]  # in the search index


class _Site:
    def __init__(self, views: Sequence[ModuleView], package: str) -> None:
        paths = Paths()
        self._package, self.scopes = package, catalog(views, paths)
        self._groups = {scope: groups_of(scope) for scope in self.scopes}
        self._own, self._sources = OwnPages(self.scopes, package), Sources(self.scopes, paths)
        self._items = ItemPages(self.scopes, package, self._sources)
        self._modules = sorted(map(module_link, self.scopes))
        self.groups = [(scope, group) for scope, groups in self._groups.items() for group in groups]
        self.others: list[OtherRelease] = []

    def _files(self, pages: Iterable[Page]) -> dict[str, str]:
        return {page.path: render_page(page, self._package, self._modules) for page in pages}

    def of_group(self, scope: Scope, group: Group, step: Callable[[], None]) -> _Written:
        crumbs = crumbs_of(scope, group, self._groups[scope])
        section, topic_pages = group_overview(scope, group, crumbs)
        files = self._files(topic_pages)
        for entry, nearby in neighbours(group):
            if entry.scope is scope:
                page = self._items.page(entry, crumbs)._replace(nearby=nearby, nearby_title=group.title)
                files |= self._files([page._replace(sections=[*item_sections(entry, self.others), *page.sections])])
            step()
        return _Written(files, section, group_rows(scope, group))

    def outside_groups(self) -> dict[str, str]:
        front, index = top_pages(self.scopes, list(self._groups.values()), self._own)
        front = front._replace(sections=[*front.sections, *front_sections(self.scopes, self.others)])
        return self._files(chain((front, index), self._own.pages(), self._sources.pages()))

    def joined(self, written: Sequence[_Written]) -> dict[str, str]:
        """From what was written for each of the groups, in their order."""
        files = {path: text for found in written for path, text in found.files.items()}
        for scope in self.scopes:
            own = (found.section for (owner, _), found in zip(self.groups, written, strict=True) if owner is scope)
            files |= self._files(module_pages(scope, list(filter(None, own)), self._own, self._sources))
        rows = [row for found in written for row in found.rows]
        return files | {"search-index.js": search_index(rows, self.scopes, self._own)}


def _shares(sizes: Sequence[int]) -> tuple[list[int], list[int]]:
    """The indexes for each of two cores. The first takes the largest, since it is the one that shows progress."""
    ordered = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    shares: tuple[list[int], list[int]] = (ordered[:1], [])
    loads = [max(sizes, default=0), 0]
    for index in ordered[1:]:
        core = loads.index(min(loads))
        shares[core].append(index)
        loads[core] += sizes[index]
    return shares


def render_site(releases: Mapping[str, Sequence[ModuleView]], package: str) -> dict[str, str]:
    """Each file's text, by its path. The last release is at the top, and each other one has a folder."""
    sites = {release: _Site(views, package) for release, views in releases.items()}
    *older, newest = sites
    folders = {release: f"cuda-{release}/" for release in older} | {newest: ""}
    files = {".gitignore": "*\n"}
    for release, site in sites.items():
        up = "" if release == newest else "../"
        site.others = [
            OtherRelease(other, up + folders[other], sites[other].scopes) for other in sites if other != release
        ]
        files |= {folders[release] + path: text for path, text in _files_of(site).items()}
    return files


def _files_of(site: _Site) -> dict[str, str]:
    sizes = [len(group.entries) for _, group in site.groups]
    first, second = _shares(sizes)

    def write(share: Iterable[int], step: Callable[[], None] = lambda: None) -> dict[int, _Written]:
        return {index: site.of_group(*site.groups[index], step) for index in share}

    with on_second_core(lambda: write(second), sum(sizes[index] for index in second)) as from_second:
        with progress(sum(sizes[index] for index in first)) as step:
            written = write(first, step)
        files = site.outside_groups()
        written |= from_second()
    files |= site.joined([written[index] for index in sorted(written)])
    for name, parts in _ASSETS.items():
        files[name] = "\n".join((TEMPLATES / "static/site" / part).read_text(encoding="utf-8") for part in parts)
    return files
