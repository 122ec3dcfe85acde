"""How a module's items are sorted into groups: by the header's topics, or else by kind and family."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from . import notes
from .catalog import KINDS, Entry, Scope
from .doxygen import Comment

_LONG_LISTING = 60
_WORD = re.compile(r"[A-Z]+[a-z0-9]*|[a-z0-9]+")
_VERBS = frozenset({"Create", "Destroy", "Get", "Set", "Const"})
_ROUTINE = re.compile(r"[A-Z]{1,3}([a-z][a-z0-9]{2,})")  # after the letters that give its precision


class Group(NamedTuple):
    """The items under one of the header's topics, or some of those that are under none."""

    id: str
    title: str
    entries: list[Entry]
    path: str = ""  # only a topic has a page
    comment: Comment = Comment()
    subtopics: Sequence["Group"] = ()


def by_kind(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    ordered = sorted(entries, key=lambda entry: entry.name.lower())
    found = {title: [entry for entry in ordered if entry.kind == kind] for kind, title in KINDS.items()}
    return {title: listed for title, listed in found.items() if listed}


def _words(entry: Entry) -> list[str]:
    return _WORD.findall(entry.name.removeprefix(entry.scope.view.unit.profile.prefix)) or [entry.name]


def _listed_routines(scope: Scope) -> dict[str, str]:
    """Each family that the notes have, with its section."""
    listed = notes.table("families").get(scope.name, {})
    return {routine: title for title, routines in listed.items() for routine in routines.split()}


def _routine(entry: Entry, routines: Mapping[str, str]) -> str:
    first = _words(entry)[0].lower()
    return max((routine for routine in routines if routine in first), key=len, default="")


def families(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """For functions that have no summaries to list, and are of known families or very many. Otherwise nothing."""
    if entries[0].kind != "function" or 4 * sum(1 for entry in entries if entry.comment.summary) > len(entries):
        return {}
    routines = _listed_routines(entries[0].scope)
    if len(entries) <= _LONG_LISTING and not routines:
        return {}
    firsts = Counter(_words(entry)[0] for entry in entries)
    plain = _VERBS | {word for word, count in firsts.items() if 2 * count > len(entries)}
    telling = {entry: next((word for word in _words(entry) if word not in plain), "") for entry in entries}
    bare = {word: match[1] for word in telling.values() if (match := _ROUTINE.fullmatch(word))}
    precisions = Counter(bare.values())
    found = defaultdict(list)
    for entry, word in telling.items():
        shared = bare[word] if precisions[bare.get(word, "")] > 1 else word
        found[_routine(entry, routines) or shared or "General"].append(entry)
    return dict(sorted(found.items(), key=lambda pair: pair[0].lower()))


def _topics(scope: Scope, entries: Mapping[str, list[Entry]]) -> Iterator[Group]:
    """Each before its subtopics. Those without a page are empty."""
    topics = {topic.id: topic for topic in scope.module.topics if topic.id in scope.topic_paths}
    groups = {
        name: Group(f"topic.{name}", topic.title, entries[name], scope.topic_paths[name], scope.parse(topic.text))
        for name, topic in topics.items()
    }
    for name, group in groups.items():
        yield group._replace(subtopics=[other for other in groups.values() if other.comment.topic == name])


def _without_topic(scope: Scope, entries: Sequence[Entry], has_topics: bool) -> Iterator[Group]:
    routines, rest = _listed_routines(scope), []
    sections: dict[str, list[Entry]] = {title: [] for title in routines.values()}
    for entry in entries:
        if routines and entry.kind == "function" and (routine := _routine(entry, routines)):
            sections[routines[routine]].append(entry)
        else:
            rest.append(entry)
    found = [Group(f"family.{at}", *section) for at, section in enumerate(sections.items(), 1) if section[1]]
    yield from found
    for title, listed in by_kind(rest).items():
        is_rest = has_topics or (found and listed[0].kind == "function")
        yield Group(title.lower(), f"Other {title.lower()}" if is_rest else title, listed)


def groups_of(scope: Scope) -> list[Group]:
    entries = defaultdict(list)
    for name, entry in scope.entries.items():
        topic = scope.topic_of(name)
        entries[topic if topic in scope.topic_paths else ""].append(entry)
    topics = list(_topics(scope, entries))
    return [*topics, *_without_topic(scope, entries[""], bool(topics))]
