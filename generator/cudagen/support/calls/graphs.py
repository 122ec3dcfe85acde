"""What a graph's nodes use lives as long as the graph, its clones and its executables.

Like work.on_stream, each function here wraps a C function.
"""

from __future__ import annotations

from ctypes import c_uint64

from ..memory.buffers import as_word
from .driver_calls import Word, driver
from .lifetimes import hold
from .pending import hold_in_graph
from .work import described

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_CHILD_GRAPH_NODE, _CONDITIONAL_NODE = 4, 13
# What nodes were given after they were made. A node does not say which graph it is in, so no user object can hold that.
BY_NODE: dict[int, dict[str, list[Any]]] = {}


def _then(function: Any, on_success: Callable[[], object]) -> Any:
    def call(*arguments: Any) -> Any:
        if not (status := function(*arguments)):
            on_success()
        return status

    return call


def in_graph(function: Any, uses: Sequence[Any], graph: Any) -> Any:
    return _then(function, lambda: hold_in_graph(int(graph or 0), described(uses)))


def in_node(function: Any, uses: Sequence[Any], node: Any, slot: str) -> Any:
    """The uses replace the node's earlier ones in the same slot."""
    return _then(function, lambda: BY_NODE.setdefault(int(node or 0), {}).update({slot: described(uses)}))


def in_executable(function: Any, uses: Sequence[Any], sort: str, executable: Any, node: Any, slot: str) -> Any:
    """An executable takes no user object. Each of its launches holds what it then has, so this may replace that."""
    return _then(function, lambda: hold(sort, executable, described(uses), (int(node or 0), slot)))


def _nodes(graph: int) -> dict[int, int]:
    """Each with its type, those of its child graphs too."""
    count = Word()
    if driver.cuGraphGetNodes(as_word(graph), None, count) or not count[0]:
        return {}
    listed, found = (c_uint64 * count[0])(), {}
    driver.cuGraphGetNodes(as_word(graph), listed, count)
    for node in listed[: count[0]]:
        sort, child = Word(), Word()
        driver.cuGraphNodeGetType(as_word(node), sort)
        found[node] = sort[0]
        if sort[0] == _CHILD_GRAPH_NODE and not driver.cuGraphChildGraphNodeGetGraph(as_word(node), child):
            found |= _nodes(child[0])
    return found


def child_in(node_record: Any) -> Any:
    return node_record.graph.graph if node_record.type == _CHILD_GRAPH_NODE else None


def copying(function: Any, graph: Any) -> Any:
    """For a call that makes a clone or an executable. The graph has a user object just for that long, to pass on."""
    nodes = _nodes(int(graph)) if graph else {}
    # The driver does not list the bodies of a conditional node, so any node may be in one.
    copied = list(BY_NODE if _CONDITIONAL_NODE in nodes.values() else nodes)
    uses = [dict(found) for node in copied if (found := BY_NODE.get(node))]

    def call(*arguments: Any) -> Any:
        user_object = hold_in_graph(int(graph), uses)
        try:
            return function(*arguments)
        finally:
            if user_object:
                driver.cuGraphReleaseUserObject(graph, user_object, 1)

    return call if uses else function


def destroying(function: Any, graph: Any = None, node: Any = None) -> Any:
    """The nodes are listed first, since their addresses may come back in another graph."""
    doomed = {one: found for one in (_nodes(int(graph)) if graph else [int(node or 0)]) if (found := BY_NODE.get(one))}
    return _then(function, lambda: [BY_NODE.pop(one) for one in doomed if BY_NODE.get(one) is doomed[one]])
