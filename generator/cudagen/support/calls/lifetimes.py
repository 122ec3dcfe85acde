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
_held: dict[Key, dict[int, object]] = {}
_held_lock = RLock()
_tokens = count(1)


def _number(value: Any) -> int:
    if isinstance(value, (*POINTER_LIKE, ByRef)):
        return pointer_value(value)
    if isinstance(value, bytes):
        return pointer_value(ctypes.c_char_p(value))
    return ctypes.addressof(value) if isinstance(value, CData) else int(value or 0)


def hold(sort: str, key: Any, target: object) -> None:
    """`sort` is the key's type: a freed handle's address may come back as one of another type."""
    with _held_lock:  # or a release in another thread could drop the key's dict between these two steps
        _held.setdefault((sort, _number(key)), {})[next(_tokens)] = target


def held_for(sort: str, key: Any) -> tuple[Key, list[int]]:
    """Taken before the call that frees the key: right after it, another thread may be given the same key."""
    return (sort, _number(key)), list(_held.get((sort, _number(key)), ()))


def release(holding: tuple[Key, list[int]]) -> None:
    key, tokens = holding
    with _held_lock:
        held = _held.get(key, {})
        dropped = [held.pop(token, None) for token in tokens]
        if not held:
            _held.pop(key, None)
    dropped.clear()  # their finalizers may block, so they run outside the lock
