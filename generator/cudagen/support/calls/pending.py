"""Keeps objects alive until a stream's work is done, or until a graph and all that was made from it are gone.

No thread watches for that, and CUDA never calls back into Python for it: either could deadlock, or run finalizers
where CUDA must not be called. The checked calls look, when they hold more and after they have waited for work.
"""

from __future__ import annotations

import ctypes
import sys
from _thread import RLock

from ..memory.buffers import as_word
from .driver_calls import INVALID_CONTEXT, NOT_SUPPORTED, Word, driver, never_free

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NO_TIMING, _RELAXED_CAPTURE, _NO_DESTRUCTOR_SYNC, _MOVE_REFERENCE = 2, 2, 1, 1
# Looking costs several driver calls. So it waits for this many new bytes, and each hold counts as a sixteenth of that.
_BYTES_BETWEEN_LOOKS = 1 << 20
_LEAST_WEIGHT = _BYTES_BETWEEN_LOOKS // 16
_FLAGS_FOR_EACH_LOOK = 32
_MOST_SPARE_EVENTS = 64


class Context:
    """Events belong to a context and die with it. So they are touched only when it has just been seen alive."""

    def __init__(self, handle: int, number: int) -> None:
        self.handle, self.number = handle, number
        self.spare: list[Any] = []
        self.queues: dict[int, list[tuple[Any, object]]] = {}  # for each stream, events and what they hold

    def event(self) -> Any:
        try:
            return self.spare.pop()
        except IndexError:
            made = Word()
        driver.cuCtxPushCurrent_v2(as_word(self.handle))
        driver.cuEventCreate(made, _NO_TIMING)
        driver.cuCtxPopCurrent_v2(Word())
        return as_word(made[0])

    def take_finished(self) -> list[Any]:
        finished = []
        for stream, queue in list(self.queues.items()):
            done = 0
            while done < len(queue) and not driver.cuEventQuery(queue[done][0]):
                done += 1
            finished += queue[:done]
            del queue[:done]
            if not queue:
                del self.queues[stream]
        self.spare += [event for event, _ in finished]
        while len(self.spare) > _MOST_SPARE_EVENTS:
            driver.cuEventDestroy_v2(self.spare.pop())
        if not self.queues:
            HOLDING.discard(self)
        return finished


_lock = RLock()
_contexts: dict[int, Context] = {}
_in_graphs: dict[int, tuple[Any, object]] = {}  # by its address, a flag that CUDA sets and what it holds
# Empty if nothing is held, which is all that most calls need to know.
HOLDING: set[object] = set()
_unseen_bytes = _skipped_looks = 0
_latest: Context | None = None
never_free((_contexts, _in_graphs))


def _number_of(context: int) -> int | None:
    """A handle may come back for a later context, but its number does not. Before CUDA 12 there is none."""
    number = Word()
    return number[0] if driver.cuCtxGetId(as_word(context), number) in (0, NOT_SUPPORTED) else None


def context_of(stream: int) -> Context | None:
    """For a default stream, the current one."""
    handle = Word()
    if driver.cuStreamGetCtx(as_word(stream), handle) or (number := _number_of(handle[0])) is None:
        return None
    if (context := _contexts.get(handle[0])) is None or context.number != number:
        with _lock:
            if (context := _contexts.get(handle[0])) is None or context.number != number:
                HOLDING.discard(context)
                context = _contexts[handle[0]] = Context(handle[0], number)
    return context


def record_event(stream: int) -> tuple[int, Context | None, Any]:
    """A status, and if that is 0 the stream's context and one of its events, recorded there."""
    global _latest
    number, word = Word(), as_word(stream)
    # Most programs have one context, and asking whether that is still current takes one call instead of two.
    if (context := _latest) and not driver.cuCtxGetId(None, number) and number[0] == context.number:
        if not driver.cuEventRecord(event := context.event(), word):
            return 0, context, event
        context.spare.append(event)
    if not (context := context_of(stream)):
        return driver.cuStreamGetCtx(word, number) or INVALID_CONTEXT, None, None
    _latest = context
    status = driver.cuEventRecord(event := context.event(), word)
    return (status, None, None) if status else (0, context, event)


def hold_until_done(stream: int, objects: object, size: int) -> None:
    """Until the work that is now on the stream is done. `size` is how many bytes that keeps from being freed."""
    global _unseen_bytes
    _, context, event = record_event(stream)
    if not context:
        driver.cuStreamSynchronize(as_word(stream))  # the only other safe way
        return
    _unseen_bytes += max(size, _LEAST_WEIGHT)
    if _unseen_bytes >= _BYTES_BETWEEN_LOOKS and HOLDING:
        _release(context)
    with _lock:
        context.queues.setdefault(stream, []).append((event, objects))
        HOLDING.add(context)


def hold_in_graph(graph: int, objects: object) -> Any:
    """Gives the graph a user object, which CUDA passes on to its clones and executables. Returns that, or None."""
    flag, made = Word(), Word()
    # The destructor is C's `time`, which stores a number that is not 0 through its argument, and needs no GIL.
    set_flag = ctypes.cdll.ucrtbase._time64 if sys.platform == "win32" else ctypes.pythonapi["time"]
    _release_from_graphs(thorough=False)
    with _lock:
        _in_graphs[ctypes.addressof(flag)] = flag, objects
        HOLDING.add("graphs")
    # If either fails, the flag is never set: too long is better than too short.
    if driver.cuUserObjectCreate(made, flag, set_flag, 1, _NO_DESTRUCTOR_SYNC):
        return None
    user_object = as_word(made[0])
    return None if driver.cuGraphRetainUserObject(as_word(graph), user_object, 1, _MOVE_REFERENCE) else user_object


def _release_from_graphs(thorough: bool) -> None:
    """Many flags are looked at only now and then, so that a large graph does not slow every call."""
    global _skipped_looks
    _skipped_looks += 1
    if thorough or _skipped_looks * _FLAGS_FOR_EACH_LOOK >= len(_in_graphs):
        with _lock:
            _skipped_looks = 0
            gone = [_in_graphs.pop(address, None) for address, (flag, _) in list(_in_graphs.items()) if flag[0]]
            if not _in_graphs:
                HOLDING.discard("graphs")
        if gone:
            mode = _relax()
            gone.clear()
            driver.cuThreadExchangeStreamCaptureMode(mode)


def _relax() -> Any:
    """Otherwise a query, or a finalizer that frees memory, would spoil a capture that is going on elsewhere."""
    mode = Word(_RELAXED_CAPTURE)
    driver.cuThreadExchangeStreamCaptureMode(mode)
    return mode


def _release(context: Context) -> None:
    global _unseen_bytes
    _unseen_bytes, mode = 0, _relax()
    try:
        with _lock:
            finished = context.take_finished()
        finished.clear()  # finalizers may block, so they run outside the lock
    finally:
        driver.cuThreadExchangeStreamCaptureMode(mode)


def release_finished(stream: Any = None, thorough: bool = False) -> None:
    """After a call that has waited for work, on `stream` if it names one."""
    if _in_graphs:
        _release_from_graphs(thorough)
    if len(HOLDING) > bool(_in_graphs) and (context := context_of(int(stream or 0))) and context.queues:
        _release(context)


def wait_for_all() -> None:
    """Before a call that ends a context, after which its events could not be asked."""
    for context in list(_contexts.values()):
        if context.queues and _number_of(context.handle) == context.number:
            for queue in list(context.queues.values()):
                for event, _ in list(queue):
                    driver.cuEventSynchronize(event)
            _release(context)
