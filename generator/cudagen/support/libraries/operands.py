"""Checks the arrays of the math libraries: their element type, their side, and what the call reaches in them.

`device` is true for device memory, false for host memory, and None if either may do.
"""

from __future__ import annotations

from ..calls.driver_calls import Word, driver, is_managed
from ..calls.memory_checks import require_writable, used
from ..memory.buffers import as_word
from ..memory.frameworks import FRAMEWORKS, Framework, Torch
from ..memory.readers import locate
from ..memory.regions import DEVICE, HOST, Region
from ..types.kinds import renamed
from . import tensors
from .elements import ELEMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Uses = tuple[Any, ...]
    Axes = Sequence[tuple[int, int]]  # how many steps the call takes along each, and of how many items

_DEVICE_POINTER = 3


class _Quick(dict["str | None", "tuple[Any, int]"]):
    """For each element type, a framework's reader of its usual arrays, and the size of an item."""

    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self.__missing__(None)  # so that it is true

    def __missing__(self, element: str | None) -> tuple[Any, int]:
        items = ELEMENTS[element]
        return self.setdefault(element, (self._framework.reader(items.accepted), items.size))


_QUICK: dict[type, _Quick] = {}  # by the class of the arrays


def take(
    given: Any,
    name: str,
    uses: Uses,
    element: str | None,
    written: bool,
    run: int,
    runs: int = 1,
    step: int = 0,
    batch: int = 1,
    stride: int = 0,
    device: Any = True,
    when: Any = True,
    optional: bool = False,
    held: bool = False,
) -> tuple[Any, Uses]:
    """What C gets for `batch` times, `stride` items apart, of `runs` runs, `step` items apart, of `run` items.

    And `uses`, with the array. `when` is false if the call does not touch it.
    """
    if (quick := _QUICK.get(type(given))) and device and step >= 0 <= stride:
        read, size = quick[element]
        if address := read(given, (run + (runs - 1) * step + (batch - 1) * stride) * size):
            return as_word(address), uses + (given,)
    # A vector's negative step only reverses its order. Where a negative stride leads, nobody has documented.
    axes = (run, 1), (runs, abs(step)), (batch, max(stride, 0))
    return take_strided(given, name, uses, element, written, axes, device, when, optional, held)


def take_strided(
    given: Any,
    name: str,
    uses: Uses,
    element: str | None,
    written: bool,
    axes: Axes | None,
    device: Any = True,
    when: Any = True,
    optional: bool = False,
    held: bool = False,
    contiguous: bool = False,
) -> tuple[Any, Uses]:
    """`axes` is None if the extent is not known. With `held`, C may use host memory after it has returned."""
    items = ELEMENTS[element]
    touched = bool(when) and all(count > 0 for count, _ in axes or ())
    try:
        if given is None:
            if touched and axes and not optional:
                raise TypeError("expected an array or an address, not None")
            return None, uses
        found = locate(given, integers_are_addresses=bool(device))
        items.require(found.element)
        if touched:
            _require_side(found, device)
            if written:
                require_writable(found)
            if axes and items.size:
                _require_extent(found, axes, items.size)
            elif contiguous:
                found.require_whole()
    except Exception as error:
        raise renamed(error, name) from None
    if (framework := FRAMEWORKS.get(type(given))) and found.place == DEVICE:
        if type(given) not in _QUICK:
            if isinstance(framework, Torch):
                tensors.adopt(framework)
            _QUICK[type(given)] = _Quick(framework)
        if found.freed_in_order and found.stream() == framework.settled(None):
            return found, uses + (given,)  # which spares the call the long way of ordering
    return found, uses + used(found, held or device is None or bool(device))


def _require_side(found: Region, device: Any) -> None:
    if device and found.place == HOST and not _device_reaches(found.value or 0):
        raise TypeError("expected device memory or an address, not host memory")
    if device is not None and not device and found.place == DEVICE and not is_managed(found.value or 0):
        raise TypeError("expected host memory or an address, not device memory")


def _device_reaches(address: int) -> bool:
    """As it does pinned and managed memory."""
    seen = Word()
    return not driver.cuPointerGetAttribute(seen, _DEVICE_POINTER, as_word(address)) and seen[0] == address


def _require_extent(found: Region, axes: Axes, item_size: int) -> None:
    if found.size is None:
        return
    if not found.axes:
        needed = 1 + sum((count - 1) * step for count, step in axes)
        if needed * item_size > found.size:
            unit = "items" if item_size > 1 else "bytes"
            raise ValueError(f"the array has {found.size // item_size} {unit}, but the call needs {needed}")
    elif not _stays_inside(found, axes, item_size):
        steps = ", ".join(f"{count} steps of {step * item_size}" for count, step in axes if count > 1)
        own = ", ".join(f"{length} steps of {stride}" for length, stride in found.axes)
        raise ValueError(
            f"the array is not contiguous, and the call reaches outside it: in bytes, the call takes {steps}, "
            f"and the array has {own} around runs of {found.run}"
        )


def _stays_inside(view: Region, axes: Axes, item_size: int) -> bool:
    """Each step of the call is so many steps along each axis of the view. None of those may run past its end."""
    own = [(view.run, 1)]
    for length, stride in view.axes:
        if stride < 0:
            return False
        if stride == own[-1][0] * own[-1][1]:  # as behind a broadcast axis
            own[-1] = (own[-1][0] * length, own[-1][1])
        elif stride:
            own.append((length, stride))
    furthest = [item_size - 1] + [0] * (len(own) - 1)
    for count, step in axes:
        left = step * item_size
        for position in reversed(range(len(own))):
            along, left = divmod(left, own[position][1])
            furthest[position] += (count - 1) * along
    return all(index < length for index, (length, _) in zip(furthest, own, strict=True))


def take_setting(given: Any, name: str, table: dict[int, str], attribute: int) -> Uses:
    """What a descriptor must keep of an attribute's value."""
    return take_strided(given, name, (), None, False, None)[1] if table[attribute] == "*void" else ()
