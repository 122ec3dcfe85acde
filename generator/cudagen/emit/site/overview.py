"""The pages that list items: the front page, a module, a topic, and the index of all."""

from collections import Counter
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from .catalog import KINDS, Entry, Scope
from .groups import Group, by_kind, families
from .header_pages import Sources
from .own_pages import OwnPages
from .page import Link, Page, Section, part, sections

_NEARBY = 11


def module_link(scope: Scope) -> Link:
    return Link(scope.name, f"{scope.name}/index.html")


def crumbs_of(scope: Scope, group: Group, groups: Sequence[Group]) -> list[Link]:
    """From the module down to the group, if that has a page."""
    links = [Link(group.title, group.path)] if group.path else []
    # Each at most once: a header can put two topics into each other.
    for _ in groups:
        parent = next((other for other in groups if other.id == f"topic.{group.comment.topic}"), None)
        if parent is None or Link(parent.title, parent.path) in links:
            break
        group, links = parent, [Link(parent.title, parent.path), *links]
    return [module_link(scope), *links]


def neighbours(group: Group) -> Iterator[tuple[Entry, list[Markup]]]:
    """Each entry, with the few around it that its sidebar shows."""
    for entries in by_kind(group.entries).values():
        ordered = [entry for family in families(entries).values() for entry in family] or entries
        links = [entry.link for entry in ordered if entry.principal]
        at = 0
        for entry in ordered:
            start = max(0, min(at - _NEARBY // 2, len(links) - _NEARBY))
            yield entry, links[start : start + _NEARBY]
            if entry.principal:
                at += 1


def _counts(scope: Scope) -> list[tuple[int, str]]:
    counts = Counter(entry.kind for entry in scope.entries.values() if entry.principal)
    return [(counts[kind], kind if counts[kind] == 1 else f"{kind}s") for kind in KINDS if counts[kind]]


def _listings(group: Group) -> dict[str, Markup]:
    listings = {"Subtopics": part("overview.subtopics", groups=group.subtopics)} if group.subtopics else {}
    for title, entries in by_kind(entry for entry in group.entries if entry.principal).items():
        found = families(entries)
        listings[title] = part("overview.families", found=found) if found else part("overview.listing", entries=entries)
    return listings


def _is_shown(group: Group) -> bool:
    return bool(group.path) or any(entry.principal for entry in group.entries)


def _notice_link(scope: Scope) -> Link | None:
    return Link("", f"{module_link(scope).path}#notice") if scope.notice else None


def group_overview(scope: Scope, group: Group, crumbs: Sequence[Link]) -> tuple[Section | None, list[Page]]:
    """Its section on the module's page, and its own page if it is a topic."""
    if not _is_shown(group):
        return None, []
    listings, text = _listings(group), group.comment.whole
    html = part("overview.group", path=group.path, summary=group.comment.summary, listings=listings)
    parts = sections(("Overview", text and part("item.prose", html=text)), *listings.items())
    pages = [Page(group.path, group.title, parts, "topic", crumbs[:-1], notice=_notice_link(scope))]
    return Section(group.id, group.title, html), pages if group.path else []


def module_pages(scope: Scope, groups: Sequence[Section], own: OwnPages, sources: Sources) -> Iterator[Page]:
    module, notice, found = module_link(scope), scope.notice, list(groups)
    left_out = [(entry, scope.left_out_paths[entry.name]) for entry in scope.module.left_out]
    for entry, path in {entry.name: (entry, path) for entry, path in left_out}.values():
        crumbs = [module, Link("Left out", f"{module.path}#left-out")]
        lead = part("overview.reason", entry=entry, module=f"{own.package}.{scope.name}")
        yield Page(path, entry.name, (), "left-out", crumbs, lead, sources.link(entry.location))
    added = own.of_module(scope)
    found += sections(
        ("Added by cudagen", part("own.listing", pages=added, top="../") if added else Markup()),
        ("Left out", part("overview.left_out", entries=left_out) if left_out else Markup()),
        ("Notice", part("overview.notice", text=notice) if notice else Markup()),
    )
    imports = [("Python, raw", f"from {own.package} import {scope.name}  # as in C")]
    if scope.view.checked:
        imports.insert(0, ("Python, checked", f"{scope.import_line(own.package)}  # raises, and returns outputs"))
    blocks = [part("item.python", title=title, code=scope.code.python(line)) for title, line in imports]
    lead = part("overview.module", scope=scope, blocks=blocks, counts=_counts(scope), headers=sources.of(scope))
    yield Page(module.path, scope.name, found, "module", lead=lead, notice=_notice_link(scope))


def top_pages(scopes: Sequence[Scope], groups: Sequence[Sequence[Group]], own: OwnPages) -> Iterator[Page]:
    modules, everything = [], []
    for scope, its_groups in zip(scopes, groups, strict=True):
        shown = list(filter(_is_shown, its_groups))
        html = part("overview.card", scope=scope, package=own.package, counts=_counts(scope), groups=shown)
        modules.append(Section(f"module.{scope.name}", scope.title, html))
        for title, entries in by_kind(scope.entries.values()).items():
            index = part("overview.index", entries=entries)
            everything.append(Section(f"{scope.name}.{title.lower()}", f"{scope.name}: {title.lower()}", index))
    listings = own.sections()
    version = next((scope.module.version for scope in scopes if scope.module.version), "")
    yield Page("index.html", own.package, modules + listings, "package", lead=part("overview.front", version=version))
    yield Page("all.html", "All items", everything + listings, "index")
