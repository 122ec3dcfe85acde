"""Keeps Python objects alive for as long as the library may use them."""

from __future__ import annotations

import ctypes
from _thread import RLock
from itertools import count

from ..memory.buffers import POINTER_LIKE, ByRef, pointer_value
from ..types.ownership import CData

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Key = tuple[str, int]
HELD: dict[Key, dict[object, tuple[int, object]]] = {}
_held_lock = RLock()
_tokens = count(1)


def _number(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, ctypes.c_void_p):
        return value.value or 0
    if isinstance(value, (*POINTER_LIKE, ByRef)):
        return pointer_value(value)
    if isinstance(value, bytes):
        return pointer_value(ctypes.c_char_p(value))
    return ctypes.addressof(value) if isinstance(value, CData) else int(value or 0)


def hold(sort: str, key: Any, target: object, slot: object = None) -> None:
    """`sort` is the key's type: a freed handle's address may come back as one of another type.

    The target replaces an earlier one in the same `slot`, unless that is None.
    """
    token = next(_tokens)
    with _held_lock:  # or a release in another thread could drop the key's dict between these two steps
        held = HELD.setdefault((sort, _number(key)), {})
        replaced = held.get(slot)
        held[token if slot is None else slot] = token, target
    del replaced  # outside the lock, as in `release`


def held_by(sort: str, key: Any) -> tuple[object, ...]:
    """As one use, for work that must outlive a release of the key."""
    held = HELD.get((sort, _number(key)))
    return (list(held.values()),) if held else ()


def slots(sort: str, key: Any) -> dict[object, tuple[int, object]]:
    """What is held in each, behind its token."""
    return HELD.get((sort, _number(key)), {})


def held_for(sort: str, key: Any) -> tuple[Key, set[int]]:
    """Taken before the call that frees the key: right after it, another thread may be given the same key."""
    held = HELD.get(found := (sort, _number(key)))
    return found, {token for token, _ in list(held.values())} if held else set()


def release(holding: Any) -> None:
    """Takes what `held_for` gave."""
    key, tokens = holding
    if not tokens:
        return
    with _held_lock:
        held = HELD.get(key, {})
        dropped = [held.pop(slot) for slot, (token, _) in list(held.items()) if token in tokens]
        if not held:
            HELD.pop(key, None)
    dropped.clear()  # their finalizers may block, so they run outside the lock
