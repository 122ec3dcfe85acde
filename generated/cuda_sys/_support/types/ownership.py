"""Aligned allocation, and keeping alive what a record's pointers point to.

ctypes has its own bookkeeping for the latter, but it forgets plain addresses and shares its entries
between copies. So ours are keyed by the address of the pointer, in the dictionary that ctypes keeps
for the object that owns the memory.
"""

from __future__ import annotations

import ctypes
from ctypes import addressof, memmove, sizeof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

CData: Any = ctypes.c_int.__mro__[-2]
NATURAL_ALIGNMENT = 8  # what ctypes' own allocations give on every platform


def subclass(base: Any, name: str, namespace: dict[str, Any]) -> Any:
    return type(base)(name, (base,), namespace)


def allocate(cls: Any, align: int) -> Any:
    space = bytearray(sizeof(cls) + align)
    return cls.from_buffer(space, -addressof(ctypes.c_char.from_buffer(space)) % align)


def _owner(view: Any) -> Any:
    while True:
        if view._b_base_ is not None:
            view = view._b_base_
        elif isinstance(view, ctypes._Pointer) and isinstance((view._objects or {}).get("1"), CData):
            view = dict(view._objects or {})["1"]  # from pointer(record).contents
        else:
            return view


def _ledger(view: Any) -> dict[object, object]:
    owner = _owner(view)
    if owner._objects is None:
        ctypes.POINTER(type(owner))(owner)  # makes ctypes create the dictionary
    ledger: dict[object, object] = {} if owner._objects is None else owner._objects
    return ledger


def keep(view: Any, slot: int, target: object) -> None:
    """`target` lives for as long as the pointer at the address `slot`, inside `view`, holds it."""
    if target is not None or _owner(view)._objects:
        _ledger(view)[slot] = target


def kept_by(view: Any) -> Iterator[tuple[object, object]]:
    """What is alive for the sake of `view`, with its keys."""
    owner = _owner(view)
    if isinstance(owner._objects, dict):
        own = range(addressof(view), addressof(view) + sizeof(view))
        around = range(addressof(owner), addressof(owner) + sizeof(owner))
        if len(owner._objects) > len(own) and owner is not view:  # one item of a long array
            yield from ((slot, owner._objects[slot]) for slot in own if slot in owner._objects)
            yield from (((id(owner),), owner),)
            return
        for key, target in list(owner._objects.items()):
            if isinstance(key, str):  # ctypes' own entry
                yield from (((id(leaf),), leaf) for leaf in _leaves(target, set()))
            elif not isinstance(key, int) or key in own or key not in around:
                yield key, target


def _leaves(target: object, seen: set[int]) -> Iterator[object]:
    if not isinstance(target, dict):
        if not isinstance(target, memoryview):  # that is the memory itself
            yield target
    elif id(target) not in seen:
        seen.add(id(target))
        for inner in list(target.values()):
            yield from _leaves(inner, seen)


def copy_memory(view: Any, address: int, source: Any) -> None:
    """Copies `source` to an address inside `view`, which then keeps alive what `source` does."""
    start, size = addressof(source), sizeof(source)
    kept = list(kept_by(source))
    memmove(address, start, size)
    if kept:
        ledger = _ledger(view)
        for key, target in kept:
            moves = isinstance(key, int) and start <= key < start + size
            ledger[key + address - start if moves and isinstance(key, int) else key] = target
