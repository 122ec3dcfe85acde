"""Work that is not yet on its stream when its call returns: NCCL's, inside a group or while it is in progress.

Ordering and holding need events on that stream, so they wait until the work is there.
"""

from __future__ import annotations

from _thread import get_ident

from ..calls.work import on_stream
from . import handle_notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .operands import Uses


class _Group:
    def __init__(self) -> None:
        self.depth = 0
        self.calls: list[tuple[Uses, Any, Any]] = []


OPEN: dict[int, _Group] = {}  # by thread


def started() -> None:
    OPEN.setdefault(get_ident(), _Group()).depth += 1


def in_group(function: Any, uses: Uses, stream: Any, position: int, communicator: Any) -> Any:
    if not (group := OPEN.get(get_ident())):
        return on_stream(function, uses, stream, position)
    group.calls.append((uses, stream, communicator))
    return function


def ending(function: Any) -> Any:
    """The outermost end starts the work of all the calls."""
    if not (group := OPEN.get(get_ident())):
        return function
    group.depth -= 1
    if group.depth:
        return function
    del OPEN[get_ident()]
    by_stream: dict[Any, list[Any]] = {}
    for uses, stream, _ in group.calls:
        by_stream.setdefault(stream, []).extend(uses)
    for stream, used in by_stream.items():
        function = on_stream(function, used, stream)

    def end(*arguments: Any) -> Any:
        if status := function(*arguments):
            for call in group.calls:
                postpone(*call)
        return status

    return end


def postpone(uses: Uses, stream: Any, communicator: Any) -> None:
    earlier = handle_notes.read(communicator, "postponed") or ()
    handle_notes.note(communicator, "postponed", (*earlier, (uses, stream)))


def caught_up(communicator: Any) -> None:
    """It has reported that nothing is in progress."""
    if postponed := handle_notes.read(communicator, "postponed"):
        handle_notes.note(communicator, "postponed", None)
        for uses, stream in postponed:
            on_stream(int, uses, stream)()
