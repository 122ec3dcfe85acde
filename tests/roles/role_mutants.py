"""Every small way in which a role or a table's row could be wrong."""

import re

from role_uses import MEMORY

from cudagen import ir

_OTHER_DIRECTION = {
    **{"in": "out", "out": "in", "inout": "out", "report": "in", "address": "read"},
    **{"read": "write", "write": "read", "device": "device_write", "device_write": "device"},
    **{"host": "host_write", "host_write": "host"},
    **{"array": "list", "list": "array", "query": "array", "borrowed": "array"},
    **{"setting": "attribute", "attribute": "setting", "data": "write", "image": "write", "string": "write"},
    **{"text": "string", "bytes": "read", "sized_text": "string", "sized_bytes": "read", "query_text": "string"},
}
_OTHER_TYPE = {
    **{"text": "bytes", "sized_text": "sized_bytes", "query_text": "query_bytes"},
    **{"bytes": "text", "sized_bytes": "sized_text", "query_bytes": "query_text"},
    **{"read": "device", "write": "device_write", "device": "read", "device_write": "write"},
    **{"host": "device", "host_write": "device_write"},
    **{"array": "in", "list": "out", "query": "out", "borrowed": "out"},
}
_WITHOUT_ARGUMENTS = ("in", "out", "string")


def changed(use, kind, *arguments):
    return use._replace(role=use.role._replace(kind=kind, arguments=arguments))


def _as_kind(use, kind):
    arguments = () if kind in _WITHOUT_ARGUMENTS else use.role.arguments
    if {kind, use.kind} & {"array", "list"}:
        arguments = arguments[:1]
    return changed(use, kind, *arguments)


def _sizes(use):
    """Halved, one more, and with each other size among the parameters in the place of one that it names."""
    arguments = use.role.arguments
    if not arguments or use.kind not in MEMORY | {"array", "list", "text", "bytes", "data"}:
        return
    at = len(arguments) - 1 if use.kind == "text" else 0
    size, named = arguments[at], use.named_in(arguments[at])
    wrong = [] if use.kind == "data" else [f"({size}) // 2"]
    if named and use.kind != "data":  # a larger buffer of our own is no fault
        wrong.append(f"{size} + 1")
    for entry in named:
        others = (other for other in use.parameters if other.type == entry.type and other not in named)
        wrong += (
            re.sub(rf"\b{entry.alias}\b", other.alias, size) for other in others if isinstance(other.type, ir.Named)
        )
    for expression in wrong:
        yield changed(use, use.kind, *arguments[:at], expression, *arguments[at + 1 :])


def mutants_of_use(use):
    if use.kind in _OTHER_DIRECTION:
        yield "direction", _as_kind(use, _OTHER_DIRECTION[use.kind])
    if use.kind == "array" and len(use.role.arguments) > 1:
        yield "direction", changed(use, "array", *use.role.arguments[:2], *(() if use.writes_memory else ("write",)))
    if use.kind in _OTHER_TYPE:
        yield "type", _as_kind(use, _OTHER_TYPE[use.kind])
    for mutant in _sizes(use):
        yield "size", mutant


def mutants_of_row(row):
    """Types of another size or sort. They leave out what could not be told from the right one in memory."""
    is_wide = re.search(r"64|long|size_t|ptr|\*|buffer", row.type)
    for type_ in ("int" if is_wide else "unsigned long long", "short", "double"):
        yield "table", row._replace(type=type_)
