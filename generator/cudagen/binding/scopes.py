"""Where a call's work goes, which decides how long its inputs must live. templates/python/work.j2 has the code."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .. import ir
from ..support.calls.work import PER_THREAD

if TYPE_CHECKING:
    from .draft import CParameter, Draft

_UNTIL_DONE = "until the work is done"
_WITH_GRAPH = "as long as the graph, its clones and its executables"


class Step(NamedTuple):
    """Something that a function does around its C call. The names are the function's own."""

    template: str
    stream: str = ""
    position: int | None = None  # of the stream among the C arguments, if it is one of them
    graph: str = ""
    node: str = ""
    executable: str = ""
    sort: str = ""  # of the executable
    slot: str = ""  # what the call replaces in a node
    default: int = 0  # the stream that null means
    later: bool = True  # whether C may use host memory after it has returned
    lifetime: str = _UNTIL_DONE
    handle: str = ""  # a library's handle or descriptor
    value: str = ""


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


def _listed(draft: "Draft", patterns: Sequence[str]) -> bool:
    return bool(patterns and _any_of(tuple(patterns)).match(draft.key))


def _first_handle(draft: "Draft", structs: Sequence[str]) -> "CParameter | None":
    return next((found for found in draft.parameters if found.opaque_struct in structs), None)


def _handle_name(draft: "Draft", struct: str) -> str:
    found = _first_handle(draft, [struct]) if struct else None
    return found.name if found else ""


def _stream_in_record(draft: "Draft") -> str:
    for parameter in draft.parameters:
        if parameter.entry.kind == "in" and not parameter.entry.optional and (target := draft.pointee(parameter.type)):
            record = ir.definition(target, draft.items)
            if record and (field := draft.profile.work.stream_fields.get(record.name)):
                return f"{parameter.name}.{field}"
    return ""


def scope_of(draft: "Draft") -> Step | None:
    """It follows from the types of the parameters."""
    work, default = draft.profile.work, 0 if draft.key == draft.function.name else PER_THREAD
    if stream := _first_handle(draft, draft.profile.types.streams):
        return Step("on_stream", stream.name, draft.parameters.index(stream), default=default)
    if field := _stream_in_record(draft):
        return Step("on_stream", field, default=default)
    if _listed(draft, work.blocks):
        return Step("blocking", later=False)
    if _listed(draft, work.default_stream):
        return Step("on_stream", "None", default=default, later=False)
    node, slot = _handle_name(draft, work.node), draft.planner.public_name(draft.function)
    if node and (executable := _handle_name(draft, work.executable)):
        lifetime = "until it is replaced or the executable is destroyed, and its launches are done"
        return Step(
            "in_executable", node=node, executable=executable, sort=work.executable, slot=slot, lifetime=lifetime
        )
    if graph := _handle_name(draft, work.graph):
        return Step("in_graph", graph=graph, lifetime=_WITH_GRAPH)
    return Step("in_node", node=node, slot=slot, lifetime=_WITH_GRAPH) if node else None


def steps_of(draft: "Draft", has_uses: bool) -> Iterator[Step]:
    work = draft.profile.work
    graphs = [found.name for found in draft.parameters if work.graph and found.opaque_struct == work.graph]
    if is_launch := draft.scope is not None and _listed(draft, work.launches_graph):
        yield Step("launch", executable=_handle_name(draft, work.executable), sort=work.executable)
    if _listed(draft, draft.profile.status.negative):
        yield Step("counting", value=draft.planner.public_name(draft.function))
    yield from draft.steps
    if draft.scope and (has_uses or is_launch):
        yield draft.scope
    if _listed(draft, work.starts_group):
        yield Step("starting_group")
    if _listed(draft, work.ends_group):
        yield Step("ending_group")
    if graphs and _listed(draft, work.copies_graph):
        yield Step("copying", graph=graphs[-1])
    for parameter in draft.parameters if work.node_record else ():
        record = ir.definition(draft.pointee(parameter.type) or ir.VOID, draft.items)
        if parameter.entry.kind == "in" and record and record.name == work.node_record:
            yield Step("copying", graph=f"_calls.child_in({parameter.name})")
    if _listed(draft, work.destroys_graph):
        if graphs or _handle_name(draft, work.node):
            yield Step("destroying", graph="".join(graphs[:1]), node=_handle_name(draft, work.node))
        yield Step("destroyed")
    if _listed(draft, work.ends_context):
        yield Step("ending_context")
    if _listed(draft, work.waits):
        stream = _first_handle(draft, draft.profile.types.streams)
        yield Step("waiting", stream.name if stream else "")
