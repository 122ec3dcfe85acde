"""Asks a handle for its stream or its pointer mode. That happens at each call, since anyone may have changed them."""

from __future__ import annotations

from ctypes import byref, c_void_p

from ..calls.driver_calls import Word
from ..memory.buffers import as_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..calls.linking import Linker

_MOST_HANDLES = 256


def _prepare(known: dict[int | None, Any], linker: Linker, handle: Any, *names: str) -> list[Any]:
    """For each getter: itself, its arguments, and the view of its answer.

    Making these takes as long as the call, so they are kept by the handle's address. Threads share the answer too.
    """
    is_address = isinstance(handle, c_void_p)
    prepared: list[Any] = []
    for name in names:
        stored = Word()
        arguments = as_word(handle.value) if is_address else handle, byref(stored)
        prepared += linker.link(name), arguments, memoryview(stored).cast("B").cast("Q")
    if len(known) >= _MOST_HANDLES:
        known.clear()
    if is_address:
        known[handle.value] = prepared
    return prepared


def asker(linker: Linker, name: str, unless: str = "") -> Callable[[Any], int | None]:
    """A function of a handle, which gives what the getter `name` stores. None if the getter `unless` stores no 0.

    A getter that fails counts as 0. The call itself will then say what is wrong with the handle.
    """
    known: dict[int | None, Any] = {}

    def ask(handle: Any) -> int:
        try:
            getter, arguments, answer = known[handle.value]
        except (AttributeError, KeyError):
            getter, arguments, answer = _prepare(known, linker, handle, name)
        return 0 if getter(*arguments) else answer[0]

    def ask_unless(handle: Any) -> int | None:
        try:
            getter, arguments, answer, other, its_arguments, its_answer = known[handle.value]
        except (AttributeError, KeyError):
            getter, arguments, answer, other, its_arguments, its_answer = _prepare(known, linker, handle, name, unless)
        if not other(*its_arguments) and its_answer[0]:
            return None
        return 0 if getter(*arguments) else answer[0]

    return ask_unless if unless else ask
