"""For a call that reads or writes device memory itself, outside any stream, as file I/O does."""

from __future__ import annotations

from ..calls.driver_calls import driver, require
from ..calls.work import LEGACY, described, run
from ..memory.buffers import as_word
from ..memory.regions import DEVICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def wait_for_arrays(uses: Sequence[Any]) -> None:
    """Until the present work on their own streams is done."""
    if arrays := [use for use in described(uses) if getattr(use, "place", "") == DEVICE]:
        status = run(lambda stream: driver.cuStreamSynchronize(as_word(stream or LEGACY)), arrays, None)
        require(status, "waiting for an array's stream")
