"""The search index: a script, since a page opened from a file may not fetch data."""

import json
from collections.abc import Iterator, Sequence

from ... import ir
from ...binding.spelling import reachable_fields
from .catalog import Entry, Scope
from .doxygen import plain_text
from .groups import Group
from .own_pages import OwnPages

# What comes first among equal matches. A number is most often a status that some call returned.
_STATUS, _USUAL, _OTHER_NAME, _LEFT_OUT = 0, 1, 2, 4
# Name, kind, path, summary, value and rank; then any members, and the names of their owner.
Row = list[object]


def _members(entry: Entry) -> Iterator[list[str]]:
    item, scope = entry.root.item, entry.root.scope
    if isinstance(item, ir.Enum):
        for variant in item.enumerators:
            yield [variant.name, plain_text(scope.comment(variant.doc).summary), str(variant.value)]
    elif isinstance(item, ir.Record):
        for field in reachable_fields(item, scope.items):
            if not field.member.anonymous:
                comments = scope.field_comments(field.member)
                yield [field.member.name, plain_text(comments[0].summary) if comments else ""]


def _row(entry: Entry) -> Row:
    item, scope = entry.root.item, entry.scope
    value = str(item.value) if isinstance(item, ir.Constant) and isinstance(item.value, int) else ""
    statuses = scope.entries.get(scope.view.unit.profile.status.type)
    rank = _USUAL if entry.principal else _OTHER_NAME
    if statuses and entry is statuses.root.public:
        rank = _STATUS
    row: Row = [entry.name, entry.kind, entry.path, plain_text(entry.comment.summary), value, rank]
    # The fields of an anonymous member are found on the record that holds it.
    is_anonymous = isinstance(item, ir.Record) and any(
        member.anonymous and item.name in ir.names_in(member.type)
        for member in getattr(scope.items.get(item.parent), "fields", None) or ()
    )
    if entry is entry.root.public and not is_anonymous and (members := list(_members(entry))):
        names = dict.fromkeys([entry.member_name or entry.name, *(other.name for other in entry.root.family)])
        row += [members, " ".join(names)]
    return row


def group_rows(scope: Scope, group: Group) -> list[Row]:
    rows = [_row(entry) for entry in group.entries if entry.scope is scope]
    if group.path:
        rows.append([group.title, "topic", group.path, plain_text(group.comment.summary), "", _USUAL])
    return rows


def search_index(of_groups: Sequence[Row], scopes: Sequence[Scope], own: OwnPages) -> str:
    rows = list(of_groups)
    for scope in scopes:
        for entry in scope.module.left_out:
            reason = f"{entry.kind}: {entry.reason}"
            rows.append([entry.name, "left-out", scope.left_out_paths[entry.name], reason, "", _LEFT_OUT])
    for page in own.all:
        rows.append([page.own.name, page.own.kind, page.path, plain_text(page.summary), "", _USUAL])
    return f"window.searchIndex = {json.dumps(rows, separators=(',', ':'))};\n"
