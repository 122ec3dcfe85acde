"""Checks memory against what a call will do to it, also where a record's pointer was given it."""

from __future__ import annotations

import ctypes
from ctypes import addressof

from ..memory.buffers import as_word, read_only_view, writable_view
from ..memory.frameworks import FRAMEWORKS
from ..memory.readers import PLAIN_BUFFERS, as_integer, locate
from ..memory.regions import DEVICE, HOST, Region, span_of_rows
from ..types.handles import Handle
from ..types.kinds import renamed
from ..types.ownership import CONSTANTS, keep, target_at, targets_of
from .driver_calls import is_managed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Uses = tuple["Any", ...]


def take(
    given: Any,
    size: int,
    name: str,
    uses: Uses,
    writable: bool = False,
    place: str = "",
    later: bool = False,
    rows: tuple[int, ...] = (),
) -> tuple[Any, Uses]:
    """What C gets for `size` bytes, and `uses` with them. The usual arrays and buffers go without a Region.

    `later` is True if C may use even host memory after it has returned. An array with gaps must fit `rows`.
    """
    sort = type(given)
    if (
        (sort is bytearray or sort is bytes and not writable)
        and not later
        and place != DEVICE
        and 0 <= size <= len(given)
    ):
        return given if sort is bytes else writable_view(given), uses
    if framework := FRAMEWORKS.get(sort):
        if place != HOST and (address := framework.address(given, size)) is not None:
            return as_word(address), uses + (given,)
        if place != DEVICE and (on_host := framework.on_host(given, size)) is not None:
            return on_host, uses + (on_host,) if later else uses
    elif sort in PLAIN_BUFFERS and place != DEVICE:
        try:
            view = memoryview(given)
            if 0 <= size <= view.nbytes and "O" not in view.format:
                if not view.readonly:
                    return writable_view(view), uses + (view,) if later else uses
                if not writable and view.contiguous:
                    return given if sort is bytes else read_only_view(view), uses + (view,) if later else uses
        except (TypeError, ValueError, BufferError):
            pass  # the long way either finds its address or says why not
    elif (sort is ctypes.c_void_p or isinstance(given, Handle)) and given._objects is None:
        return given, uses
    found = region(given, name, *rows or (size,), writable=writable, place=place)
    return found, uses + used(found, later)


def take_rows(given: Any, rows: tuple[int, ...], name: str, uses: Uses, **needs: Any) -> tuple[Any, Uses]:
    """The same for rows: their width in bytes, their number and their pitch."""
    return take(given, span_of_rows(*rows), name, uses, rows=rows, **needs)


def region(given: Any, name: str, *extent: int, **needs: Any) -> Region:
    """See `_check`. Where only device memory will do, an integer of any class can only be an address."""
    try:
        if given is None:
            raise TypeError("expected a buffer, an array or an address, not None")
        found = locate(given, integers_are_addresses=needs.get("place") == DEVICE)
        _check(found, *extent, **needs)
    except Exception as error:
        raise renamed(error, name) from None
    return found


def _check(found: Region, *extent: int, writable: bool = False, place: str = "", **corner: int) -> None:
    """`extent` is a size in bytes, or else it and `corner` are the arguments of `Region.require_rows`."""
    if place and found.place not in ("", place) and not (place == HOST and is_managed(found.value or 0)):
        raise TypeError(f"expected {place} memory or an address, not {found.place} memory")
    if writable:
        require_writable(found)
    if len(extent) > 1:
        found.require_rows(*extent, **corner)
    else:
        found.require_bytes(sum(extent))


def require_writable(found: Region) -> None:
    if found.value in CONSTANTS:
        raise TypeError("it may be written to, but it is a module's constant: pass a copy")
    found.require_writable()


def used(target: Any, later: bool = True) -> Uses:
    """What the work itself touches through a converted pointer, or through what a record's pointer was given."""
    if not isinstance(target, Region):
        return () if target is None or isinstance(target, Handle) else (target,)
    if target.leads_to is not None:
        return tuple(use for item in target.leads_to for use in used_by(item, later))
    is_plain = target.owner is None or isinstance(target.owner, Handle)
    return () if is_plain or not (later or target.place == DEVICE) else (target,)


def used_by(value: Any, later: bool = True) -> Uses:
    """The same for all the pointers in a record or an array."""
    if value is None or isinstance(value, Region):
        return used(value, later)
    uses: Uses = ()
    for target in targets_of(value).values():
        uses += used(target, later)
    return uses


def used_through(pointer: Region | None) -> Uses:
    """For a pointer without a role. Nothing says when C reads what it leads to."""
    return used(pointer) if pointer is None or pointer.leads_to is None else (pointer, *used(pointer))


def keep_inside(record: Any, memory: Any) -> None:
    """For a record whose bytes hide an address."""
    keep(record, addressof(record), memory if isinstance(memory, Region) and used(memory) else None)


def used_by_addresses(converted: Any) -> Uses:
    return used_by(converted) if isinstance(converted, ctypes.Array) else ()


def used_by_items(given: Any, converted: Any, name: str, check: Callable[[Any, str], None] | None = None) -> Uses:
    """For a list of records or addresses. The quick way copies only their bytes, so then the list itself is asked."""
    if converted is None:
        return ()
    is_whole = hasattr(converted, "_kind_") or converted is given
    if is_whole and not targets_of(converted):
        return ()
    items = converted if is_whole else given
    uses = used_by(converted) if is_whole else ()
    for position in range(len(given)):
        item = items[position]
        if isinstance(item, (ctypes.Structure, ctypes.Union)) and (item._objects or item._b_base_ is not None):
            uses += () if is_whole else used_by(item)
            if check:
                check(item, f"{name}[{position}]")
    return uses


def given_to(record: Any, field: str) -> Region | None:
    """Unless the pointer has changed since, as through another member of a union."""
    slot = addressof(record) + getattr(type(record), field).offset
    target = target_at(record, slot)
    is_current = isinstance(target, Region) and ctypes.c_void_p.from_address(slot).value == target.value
    return target if is_current else None  # type: ignore[return-value]


def check_field(record: Any, field: str, name: str, *extent: int, **needs: Any) -> None:
    if (found := given_to(record, field)) is not None:
        try:
            _check(found, *extent, **needs)
        except Exception as error:
            raise renamed(error, name) from None


def check_list(record: Any, field: str, name: str, count: int, sizes: Any = None, **needs: Any) -> None:
    """`sizes` points to the number of bytes behind each item, if those are addresses."""
    if (found := given_to(record, field)) is None or found.size is None:
        return
    length = found.size // ctypes.sizeof(getattr(type(record), field).kind.target.ctype)
    if count > length:
        raise ValueError(f"{name}: the count is {count}, but there are only {length} items")
    if sizes and hasattr(found.owner, "_kind_"):
        check_items(targets_of(found.owner), found.value or 0, sizes[:count], name, **needs)


def check_items(targets: dict[int, Any], start: int, sizes: Any, name: str, **needs: Any) -> None:
    """For an array of addresses that lies at `start`."""
    for position, size in enumerate(sizes if targets else ()):
        if isinstance(target := targets.get(start + position * ctypes.sizeof(ctypes.c_void_p)), Region):
            region(target, f"{name}: item {position}", as_integer(getattr(size, "value", size)), **needs)
