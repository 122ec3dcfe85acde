"""Aligned allocation, and keeping alive what a record's pointers point to.

ctypes has its own bookkeeping for the latter, but it forgets plain addresses and shares its entries
between copies. So we keep a ledger, from the address of each pointer to its target. It lies in
`_objects`, the dictionary that ctypes keeps for the object that owns the memory.
"""

from __future__ import annotations

import ctypes
from ctypes import addressof, c_uint64, sizeof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

CData: Any = ctypes.c_int.__mro__[-2]
NATURAL_ALIGNMENT = 8  # what ctypes' own allocations give on every platform
_POINTER_SIZE = 8
# Keys of `_objects`. Under the last, ctypes keeps what `pointer()` was given.
_LEDGER, _TARGET, _POINTEE = "ledger", "target", "1"
# By their addresses: the ctypes objects that are a module's constants. C must not be let write to them.
CONSTANTS: dict[int, object] = {}


class _Possible(list[object]):
    """In a ledger: what a pointer may lead into, though it was not given it."""


def subclass(base: Any, name: str, namespace: dict[str, Any]) -> Any:
    return type(base)(name, (base,), namespace)


def allocate(cls: Any, align: int) -> Any:
    storage = bytearray(sizeof(cls) + align)
    return cls.from_buffer(storage, -addressof(ctypes.c_char.from_buffer(storage)) % align)


def _owner(view: Any) -> Any:
    while (base := view._b_base_) is not None:
        view = base
        if type(kept := view._objects) is dict and _POINTEE in kept and isinstance(view, ctypes._Pointer):
            view = kept[_POINTEE]
    return view


def _dictionary(owner: Any) -> dict[str, Any]:
    if owner._objects is None:
        ctypes.pointer(owner)  # makes ctypes create it
    kept = owner._objects
    return kept if type(kept) is dict else {}


def _ledger(view: Any) -> dict[int, object] | None:
    kept = (view if view._b_base_ is None else _owner(view))._objects
    return kept.get(_LEDGER) if type(kept) is dict else None


def _entries(ledger: dict[int, object], start: int, size: int) -> dict[int, object]:
    slots = range(start, start + size)
    if len(ledger) > size:  # one item of a long array
        return {slot: target for slot in slots if (target := ledger.get(slot)) is not None}
    return {slot: target for slot, target in ledger.copy().items() if slot in slots}


def keep(view: Any, slot: int, target: object) -> None:
    """`target` lives for as long as the pointer at the address `slot`, inside `view`, holds it. None ends that."""
    if target is not None:
        _dictionary(view if view._b_base_ is None else _owner(view)).setdefault(_LEDGER, {})[slot] = target
    elif ledger := _ledger(view):
        ledger.pop(slot, None)


def note_plain_address(view: Any, slot: int, address: int) -> None:
    """The pointer at `slot` has no target any more. After `record.field += 16`, the old one must still live."""
    if not (ledger := _ledger(view)) or slot not in ledger:
        return
    old: Any = ledger[slot]
    targets = old if type(old) is _Possible else [old]
    if still_used := _Possible(target for target in targets if _contains(target, address)):
        ledger[slot] = still_used
    else:
        del ledger[slot]


def _contains(target: Any, address: int) -> bool:
    start, size = getattr(target, "address", None) or getattr(target, "value", None), getattr(target, "size", None)
    return type(start) is int and type(size) is int and start <= address < start + size


def targets_of(view: Any) -> dict[int, object]:
    """What each pointer inside a record or an array was given through `keep`, by the pointer's own address.

    What C writes into the memory, or another member of a union, goes unnoticed here.
    """
    if view._objects is None and view._b_base_ is None or not (ledger := _ledger(view)):
        return {}
    entries = _entries(ledger, addressof(view), sizeof(view))
    return {slot: target for slot, target in entries.items() if type(target) is not _Possible}


def target_at(view: Any, slot: int) -> object:
    """One entry of the same, or None."""
    target = ledger.get(slot) if (ledger := _ledger(view)) else None
    return None if type(target) is _Possible else target


def kept_by(view: Any) -> Iterator[tuple[object, object]]:
    """All that is alive for the sake of `view`, also through ctypes, each with a key."""
    for slot, target in _entries(_ledger(view) or {}, addressof(view), sizeof(view)).items():
        yield from ((slot, one) for one in (target if type(target) is _Possible else [target]))
    yield from ((None, target) for target in _kept_by_ctypes(_owner(view)._objects))


def _kept_by_ctypes(kept: Any) -> _Possible:
    """It does not say for which pointer. Our records get such entries inside a user's own Structure."""
    found, seen = _Possible(), {id(kept)}
    pending = [value for key, value in kept.copy().items() if key != _LEDGER] if type(kept) is dict else []
    for value in pending:
        if id(value) not in seen and type(value) is not memoryview:  # which is the memory itself
            seen.add(id(value))
            if type(value) is dict:
                pending += value.copy().values()
            else:
                found.append(value)
    return found


def detached(pointer: Any) -> Any:
    """A pointer that is a view of a field. If it has a target, a copy that keeps that whatever the field is given."""
    if not (ledger := _ledger(pointer)) or (target := ledger.get(addressof(pointer))) is None:
        return pointer
    copied = type(pointer).from_buffer_copy(pointer)
    memory = getattr(target, "owner", None)
    memory = memory.obj if type(memory) is memoryview else memory
    holds_the_items = isinstance(memory, (ctypes.Array, ctypes.Structure, ctypes.Union))
    _dictionary(copied).update({_TARGET: target, _POINTEE: memory if holds_the_items else _owner(pointer)})
    return copied


def target_behind(value: Any) -> object:
    """For a pointer or callback that was read from a field, what the field had been given. Otherwise None."""
    kept = value._objects if isinstance(value, CData) else None
    return kept.get(_TARGET) if type(kept) is dict else None


def forget(view: Any, address: int, size: int) -> None:
    """Lets go of the targets of the pointers in these bytes of `view`."""
    if ledger := _ledger(view):
        for slot in _entries(ledger, address, size):
            ledger.pop(slot, None)


def copy_memory(view: Any, address: int, source: Any) -> None:
    """Copies `source` to an address inside `view`, which then keeps alive what `source` does."""
    start, size, kept = addressof(source), sizeof(source), _owner(source)._objects
    moved: dict[int, object] = {}
    if kept and type(kept) is dict:
        if possible := _kept_by_ctypes(kept):
            words = (c_uint64 * (size // _POINTER_SIZE)).from_address(start)
            moved = {address + at * _POINTER_SIZE: possible for at, word in enumerate(words) if word}
        for slot, target in _entries(kept.get(_LEDGER, {}), start, size).items():
            moved[slot - start + address] = target
    ctypes.memmove(address, start, size)
    forget(view, address, size)
    if moved:
        _dictionary(_owner(view)).setdefault(_LEDGER, {}).update(moved)
