"""The search index: a script, since a page opened from a file may not fetch data."""

import json
from collections.abc import Iterator, Sequence

from ... import ir
from .catalog import Entry, Scope
from .doxygen import Comment, plain_text

_LONGEST_SUMMARY = 90


def _summary(comment: Comment) -> str:
    text = plain_text(comment.summary)
    return text if len(text) <= _LONGEST_SUMMARY else f"{text[: _LONGEST_SUMMARY - 1].rstrip()}…"


def _members(entry: Entry) -> Iterator[list[str]]:
    item, scope = entry.item, entry.scope
    if isinstance(item, ir.Enum):
        for variant in item.enumerators:
            yield [variant.name, _summary(scope.comment(variant.doc)), str(variant.value)]
    elif isinstance(item, ir.Record):
        for member in item.fields or ():
            if not member.anonymous:
                yield [member.name, next(map(_summary, scope.field_comments(member)), "")]


def search_index(scopes: Sequence[Scope]) -> str:
    """Rows of name, kind, path, summary, value, rank and members, as search.js reads them."""
    rows = []
    for scope in scopes:
        statuses = scope.entries.get(scope.view.unit.profile.status.type)
        for entry in scope.own_entries():
            item = entry.item
            value = str(item.value) if isinstance(item, ir.Constant) and isinstance(item.value, int) else ""
            # A number is most often a status that some call returned.
            rank = 0 if statuses and entry is statuses.root else 1 if entry.principal else 2
            rows.append([entry.name, entry.kind, entry.path, _summary(entry.comment), value, rank, [*_members(entry)]])
    return f"window.searchIndex = {json.dumps(rows, separators=(',', ':'))};\n"
