"""What a checked function needs to test PyTorch's usual tensors inline. binding/usual_calls.py says when it does.

Until `adopt` has run, no class is in CLASSES, and so nothing else here is used.
"""

from __future__ import annotations

from types import MethodType

from .elements import ELEMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..memory.frameworks import Torch


class _Tests(dict["str | None", "Callable[[Any], object]"]):
    """By element type: whether a tensor has it, and lies on the current device."""

    framework: Torch

    def __missing__(self, element: str | None) -> Callable[[Any], object]:
        items = ELEMENTS[element]
        return self.setdefault(element, self.framework.type_test(items.name, items.accepted))


CLASSES: set[type] = set()
FITS = _Tests()
current_stream: Any = None
is_capturing: Any = None


def adopt(framework: Torch) -> None:
    global current_stream, is_capturing
    FITS.framework, is_capturing = framework, framework.is_capturing
    current_stream = MethodType(framework.stream_on, 0) if framework.alone else framework.current_stream
    CLASSES.update(framework.classes)  # last, since it turns the others on
