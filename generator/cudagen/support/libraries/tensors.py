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

# In torch.cuda. A dense tensor on a device counts as an instance of the one for its element type. Asking that takes
# less time than reading either `is_cuda` or `dtype`.
_TYPE_CLASSES = {
    "float16": "HalfTensor", "bfloat16": "BFloat16Tensor", "float32": "FloatTensor", "float64": "DoubleTensor",
}  # fmt: skip


class _Tests(dict["str | None", "Callable[[Any], object]"]):
    """By element type: whether a tensor has it, and lies on the current device."""

    framework: Torch

    def __missing__(self, element: str | None) -> Callable[[Any], object]:
        return self.setdefault(element, _test(self.framework, element))


def _test(framework: Torch, element: str | None) -> Callable[[Any], object]:
    cls: Any = getattr(framework.torch.cuda, _TYPE_CLASSES.get(ELEMENTS[element].name, ""), None)
    if cls is None:
        return framework.reader(ELEMENTS[element].accepted)
    is_instance: Callable[[Any], bool] = cls.__instancecheck__
    if framework.alone:
        return is_instance
    return lambda tensor: is_instance(tensor) and tensor.get_device() == framework.current_device()


CLASSES: set[type] = set()
FITS = _Tests()
current_stream: Any = None
is_capturing: Any = None


def adopt(framework: Torch) -> None:
    global current_stream, is_capturing
    FITS.framework, is_capturing = framework, framework.is_capturing
    current_stream = MethodType(framework.stream_on, 0) if framework.alone else framework.current_stream
    CLASSES.update(framework.classes)  # last, since it turns the others on
