"""The pages that list items: the front page, a module, a topic, and the index of all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from ..notice import notice_of
from .catalog import KINDS, Entry, Scope
from .header_pages import Sources
from .page import Link, Page, Section, part, sections

_NEARBY = 11


class Group(NamedTuple):
    """The items under one of the header's topics, or those of one kind that are under none."""

    id: str
    title: str
    path: str
    text: str
    entries: list[Entry]


def _by_kind(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    ordered = sorted(entries, key=lambda entry: entry.name.lower())
    found = {title: [entry for entry in ordered if entry.kind == kind] for kind, title in KINDS.items()}
    return {title: listed for title, listed in found.items() if listed}


def _listed(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    return _by_kind(entry for entry in entries if entry.principal)


def groups_of(scope: Scope) -> list[Group]:
    topics = {
        topic.id: Group(f"topic.{topic.id}", topic.title, scope.topic_paths[topic.id], topic.text, [])
        for topic in scope.module.topics
    }
    rest: list[Entry] = []
    for name, entry in scope.entries.items():
        group = topics.get(entry.doc.topic if entry.scope is scope else scope.items[name].doc.topic)
        (group.entries if group else rest).append(entry)
    return [
        *topics.values(),
        *(
            Group(title.lower(), f"Other {title.lower()}" if topics else title, "", "", entries)
            for title, entries in _by_kind(rest).items()
        ),
    ]


def module_link(scope: Scope) -> Link:
    return Link(scope.name, f"{scope.name}/index.html")


def neighbours(group: Group) -> Iterator[tuple[Entry, list[Markup]]]:
    """Each entry, with the few around it that its sidebar shows."""
    for entries in _by_kind(group.entries).values():
        links = [part("overview.neighbour", entry=entry) for entry in entries if entry.principal]
        at = 0
        for entry in entries:
            start = max(0, min(at - _NEARBY // 2, len(links) - _NEARBY))
            yield entry, links[start : start + _NEARBY]
            at += entry.principal


def _counts(scope: Scope) -> list[tuple[int, str]]:
    counts = Counter(entry.kind for entry in scope.entries.values() if entry.principal)
    return [(counts[kind], kind + "s" * (counts[kind] != 1)) for kind in KINDS if counts[kind]]


def module_pages(scope: Scope, groups: Sequence[Group], package: str, sources: Sources) -> Iterator[Page]:
    module, notice = module_link(scope), notice_of(scope.module)
    footer = Link("", f"{module.path}#notice") if notice else None
    found = []
    for group in groups:
        kinds, comment = _listed(group.entries), scope.parse(group.text)
        listings = {title: part("overview.listing", entries=entries) for title, entries in kinds.items()}
        if listings or group.text:
            html = part("overview.group", path=group.path, summary=comment.summary, listings=listings)
            found.append(Section(group.id, group.title, html))
        if group.path:
            about = ("Overview", comment.whole and part("item.prose", html=comment.whole))
            yield Page(group.path, group.title, sections(about, *listings.items()), "topic", [module], notice=footer)
    left_out = [(entry.name, entry.kind, sources.link(entry.location)) for entry in scope.module.left_out]
    found += sections(
        ("Left out", part("overview.left_out", entries=left_out) if left_out else Markup()),
        ("Notice", part("overview.notice", text=notice) if notice else Markup()),
    )
    lead = part("overview.module", scope=scope, package=package, counts=_counts(scope), headers=sources.of(scope))
    yield Page(module.path, scope.name, found, "module", lead=lead, notice=footer)


def top_pages(scopes: Sequence[Scope], groups: Sequence[Sequence[Group]], package: str) -> Iterator[Page]:
    modules, everything = [], []
    for scope, own in zip(scopes, groups, strict=True):
        shown = [group for group in own if group.text or any(entry.principal for entry in group.entries)]
        html = part("overview.card", scope=scope, package=package, counts=_counts(scope), groups=shown)
        modules.append(Section(f"module.{scope.name}", scope.title, html))
        for title, entries in _by_kind(scope.entries.values()).items():
            index = part("overview.index", entries=entries)
            everything.append(Section(f"{scope.name}.{title.lower()}", f"{scope.name}: {title.lower()}", index))
    version = next((scope.module.version for scope in scopes if scope.module.version), "")
    yield Page("index.html", package, modules, "package", lead=part("overview.front", version=version))
    yield Page("all.html", "All items", everything, "index")
