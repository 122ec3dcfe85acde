"""Work on a stream: its order with the arrays' own streams, and holding what it uses until it is done.

A checked function collects in `uses` what its Python objects have given to C. If there is any, it lets one of
these functions wrap its C function.
"""

from __future__ import annotations

from ..memory.buffers import as_word
from ..memory.frameworks import FRAMEWORKS
from ..memory.readers import locate
from ..memory.regions import DEVICE, Region
from .driver_calls import INVALID_CONTEXT, Word, captured_graph, driver, require
from .pending import context_of, hold_in_graph, hold_until_done

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

LEGACY, PER_THREAD = 1, 2  # the default streams' own handles. In here, the legacy one is 0


def on_stream(function: Any, uses: Sequence[Any], stream: Any, position: int | None = None, default: int = 0) -> Any:
    """`position` is the stream's among the C arguments, if it is one. `default` is the stream that null means."""
    handle = stream is not None and stream.value or default
    if framework := FRAMEWORKS.get(type(uses[0])):
        for use in uses:
            if FRAMEWORKS.get(type(use)) is not framework:
                break
        else:
            if framework.settled(handle) is not None:
                return function

    def ordered(*arguments: Any) -> Any:
        def start(chosen: int) -> Any:
            if position is None or chosen == handle:
                return function(*arguments)
            return function(*arguments[:position], as_word(chosen or LEGACY), *arguments[position + 1 :])

        return run(start, described(uses), handle, movable=position is not None)

    return ordered


def described(uses: Iterable[Any]) -> list[Any]:
    """The quick way has passed these arrays on as they are."""
    return [locate(use) if type(use) in FRAMEWORKS else use for use in uses]


def run(
    start: Callable[[int], Any], uses: list[Any], stream: int | None, default: int = 0, movable: bool = True
) -> Any:
    """`start` makes the call on a stream, and returns its status. With None, it goes where the arrays' work goes."""
    arrays = [(use, use.stream()) for use in uses if isinstance(use, Region) and use.place == DEVICE]
    others = list({own: None for _, own in arrays if own is not None})
    both_ways = stream is None or stream <= PER_THREAD
    if stream is None:
        stream = next((own for own in others if own >= 0), default)
    elif stream == LEGACY:
        stream = 0
    if not (graph := captured_graph(stream)) and both_ways and movable:
        # A default stream cannot join a capture, so the work goes to the stream that is being captured.
        stream, graph = next(((own, found) for own in others if (found := captured_graph(own))), (stream, 0))
    # Captured work runs later, and cannot wait for work outside its graph.
    others = [own for own in others if own != stream and not (graph and captured_graph(own) != graph)]
    for own in others:
        _wait(stream, own)
    for array, _ in () if graph else arrays:
        array.make_ready(stream)
    status = None
    try:
        status = start(stream)
    finally:  # Ctrl-C may come between the call and here
        if not status:
            _hold(uses, arrays, stream, graph, both_ways)
    for own in others if both_ways and not status else ():
        _wait(own, stream)
    return status


def _hold(uses: list[Any], arrays: list[tuple[Region, int | None]], stream: int, graph: int, both_ways: bool) -> None:
    if graph:
        hold_in_graph(graph, uses)
        return
    safe = {id(array) for array, own in arrays if array.freed_in_order and (both_ways or own == stream)}
    if held := [use for use in uses if id(use) not in safe]:
        hold_until_done(stream, held, sum(map(_size, held)))


def _size(use: Any) -> int:
    if isinstance(use, Region):
        return use.size or 0
    return len(use) if isinstance(use, bytes) else getattr(use, "nbytes", 0)


def _wait(waiting: int, awaited: int) -> None:
    """Later work on one stream waits for the present work on the other. The host does not wait."""
    recorded: list[Any] = []

    def record(stream: int) -> int:
        if not (context := context_of(stream)):
            return driver.cuStreamGetCtx(as_word(stream), Word()) or INVALID_CONTEXT
        recorded[:] = [context, context.event()]
        return driver.cuEventRecord(recorded[1], as_word(stream))  # type: ignore[no-any-return]

    require(_in_context(record, awaited, waiting), "recording an event on an array's stream")
    if recorded:
        context, event = recorded
        status = _in_context(lambda stream: driver.cuStreamWaitEvent(as_word(stream), event, 0), waiting, awaited)
        context.spare.append(event)
        require(status, "ordering the call with an array's stream")


def _in_context(step: Callable[[int], int], stream: int, other: int) -> int:
    """A default stream is the current context's. That may be another device's, and a new thread has none yet."""
    context = Word()
    if stream < 0:
        require(driver.cuDevicePrimaryCtxRetain(context, ~stream), "finding the context of an array's device")
    elif (status := step(stream)) != INVALID_CONTEXT or driver.cuStreamGetCtx(as_word(max(other, 0)), context):
        return status
    driver.cuCtxPushCurrent_v2(as_word(context[0]))
    try:
        return step(max(stream, 0))
    finally:
        driver.cuCtxPopCurrent_v2(Word())
        if stream < 0:
            driver.cuDevicePrimaryCtxRelease_v2(~stream)
