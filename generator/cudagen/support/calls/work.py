"""Work on a stream: its order with the arrays' own streams, and holding what it uses until it is done.

A checked function collects in `uses` what its Python objects have given to C. If there is any, it lets one of
these functions wrap its C function.
"""

from __future__ import annotations

from ..memory.buffers import as_word
from ..memory.frameworks import FRAMEWORKS
from ..memory.readers import locate
from ..memory.regions import DEVICE, HOST, Region
from .driver_calls import INVALID_CONTEXT, Word, captured_graph, driver, require
from .pending import hold_in_graph, hold_until_done, record_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

LEGACY, PER_THREAD = 1, 2  # the default streams' own handles. In here, the legacy one is 0


def on_stream(function: Any, uses: Sequence[Any], stream: Any, position: int | None = None, default: int = 0) -> Any:
    """`position` is the stream's among the C arguments, if it is one. `default` is the stream that null means."""
    handle = stream is not None and stream.value or default
    # The usual calls need no order: they have host memory, and one framework's arrays on its current stream.
    framework, size = None, None
    for use in uses:
        if (own := FRAMEWORKS.get(type(use))) and (own is framework or not framework):
            framework = own
        elif type(use) is memoryview:
            size = (size or 0) + use.nbytes
        elif type(use) is Region and use.place == HOST:
            size = (size or 0) + (use.size or 0)
        else:
            return _ordered(function, uses, handle, position)
    if framework and framework.settled(handle) is None:
        return _ordered(function, uses, handle, position)
    return function if size is None else _holding(function, uses, handle, size, not framework)


def _holding(function: Any, uses: Sequence[Any], handle: int, size: int, only_host: bool) -> Any:
    """Beside a framework's arrays, it is known that there is no capture."""
    held = uses if only_host else [use for use in uses if type(use) not in FRAMEWORKS]

    def holding(*arguments: Any) -> Any:
        status = None
        try:
            status = function(*arguments)
        finally:  # Ctrl-C may come between the call and here
            if not status and only_host and (graph := captured_graph(handle)):
                hold_in_graph(graph, uses)
            elif not status:
                hold_until_done(handle, held, size)
        return status

    return holding


def _ordered(function: Any, uses: Sequence[Any], handle: int, position: int | None) -> Any:
    def ordered(*arguments: Any) -> Any:
        def start(chosen: int) -> Any:
            if position is None or chosen == handle:
                return function(*arguments)
            return function(*arguments[:position], as_word(chosen or LEGACY), *arguments[position + 1 :])

        return run(start, uses, handle, 0, position is not None)

    return ordered


def described(uses: Iterable[Any]) -> list[Any]:
    """The quick way has passed these arrays on as they are."""
    return [locate(use) if type(use) in FRAMEWORKS else use for use in uses]


def _sorted_out(uses: Iterable[Any]) -> tuple[list[Any], list[tuple[Any, int]], dict[int, None], list[Region]]:
    """What must be held; arrays that are freed in order on a stream; all arrays' streams; arrays that name none."""
    held, in_order, silent = [], [], []
    streams: dict[int, None] = {}
    latest, own = None, 0
    for use in uses:
        if framework := FRAMEWORKS.get(type(use)):
            if framework is not latest:
                latest, own = framework, framework.current_stream()
                streams[own] = None
            in_order.append((use, own))
        elif not isinstance(use, Region) or use.place != DEVICE:
            held.append(use)
        elif (named := use.stream()) is None:
            held.append(use)
            silent.append(use)
        else:
            streams[named] = None
            if use.freed_in_order:
                in_order.append((use, named))
            else:
                held.append(use)
    return held, in_order, streams, silent


def run(
    start: Callable[[int], Any], uses: Sequence[Any], stream: int | None, default: int = 0, movable: bool = True
) -> Any:
    """`start` makes the call on a stream, and returns its status. With None, it goes where the arrays' work goes."""
    held, in_order, others, silent = _sorted_out(uses)
    both_ways = stream is None or stream <= PER_THREAD
    if stream is None:
        stream = next((own for own in others if own >= 0), default)
    elif stream == LEGACY:
        stream = 0
    others.pop(stream, None)
    graph = captured_graph(stream)
    if others:
        if not graph and both_ways and movable:
            # A default stream cannot join a capture, so the work goes to the stream that is being captured.
            stream, graph = next(((own, found) for own in others if (found := captured_graph(own))), (stream, 0))
        if graph:  # captured work runs later, and cannot wait for work outside its graph
            others = {own: None for own in others if own != stream and captured_graph(own) == graph}
        for own in others:
            _wait(stream, own)
        if not both_ways:
            held += [array for array, own in in_order if own != stream]
    for array in () if graph else silent:
        array.make_ready(stream)
    status = None
    try:
        status = start(stream)
    finally:  # Ctrl-C may come between the call and here
        if graph and not status:
            hold_in_graph(graph, described(uses))
        elif held and not status:
            _hold(held, stream)
    for own in others if both_ways and not status else ():
        _wait(own, stream)
    return status


def _hold(held: list[Any], stream: int) -> None:
    size = 0
    for position, use in enumerate(held):
        if framework := FRAMEWORKS.get(type(use)):
            held[position] = framework.memory_of(use)
        size += use.size or 0 if isinstance(use, Region) else getattr(use, "nbytes", 0)
    hold_until_done(stream, held, size)


def _wait(waiting: int, awaited: int) -> None:
    """Later work on one stream waits for the present work on the other. The host does not wait."""
    status, context, event = _in_context(record_event, awaited, waiting)
    require(status, "recording an event on an array's stream")
    if context:
        (status,) = _in_context(lambda stream: (driver.cuStreamWaitEvent(as_word(stream), event, 0),), waiting, awaited)
        context.spare.append(event)
        require(status, "ordering the call with an array's stream")


def _in_context(step: Callable[[int], tuple[Any, ...]], stream: int, other: int) -> tuple[Any, ...]:
    """A default stream is the current context's. That may be another device's, and a new thread has none yet.

    `step` returns a status first.
    """
    if stream >= 0 and (result := step(stream))[0] != INVALID_CONTEXT:
        return result
    context = Word()
    if stream < 0:
        require(driver.cuDevicePrimaryCtxRetain(context, ~stream), "finding the context of an array's device")
    elif driver.cuStreamGetCtx(as_word(max(other, 0)), context):
        return step(stream)
    driver.cuCtxPushCurrent_v2(as_word(context[0]))
    try:
        return step(max(stream, 0))
    finally:
        driver.cuCtxPopCurrent_v2(Word())
        if stream < 0:
            driver.cuDevicePrimaryCtxRelease_v2(~stream)
