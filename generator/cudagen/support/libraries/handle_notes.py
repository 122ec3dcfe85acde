"""What is known of a library's handle or descriptor, and the arrays that it keeps, until it is destroyed."""

from __future__ import annotations

from ..calls.lifetimes import held_for, hold, release, slots
from ..calls.work import described

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SORT = "noted"


class _Arrays:
    def __init__(self, uses: tuple[Any, ...]) -> None:
        # A tensor may be given other memory later, so its present memory is held too.
        self.uses, self.memory = uses, described(uses)


def note(handle: Any, name: str, value: object) -> None:
    hold(SORT, handle, value, name)


def read(handle: Any, name: str) -> Any:
    """None if the checked functions have not noted it."""
    return slots(SORT, handle).get(name, (0, None))[1]


def keep(handle: Any, slot: object, uses: tuple[Any, ...]) -> None:
    hold(SORT, handle, _Arrays(uses), ("arrays", slot))


def arrays(handle: Any) -> tuple[Any, ...]:
    """For the `uses` of work that is given this handle."""
    uses: tuple[Any, ...] = ()
    for _, held in list(slots(SORT, handle).values()):
        if type(held) is _Arrays:
            uses += held.uses
    return uses


def forget(handle: Any) -> None:
    """For a new handle. An earlier one with its address may have been destroyed by a raw call."""
    release(held_for(SORT, handle))
