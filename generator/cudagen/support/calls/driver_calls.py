"""The driver's functions that the package calls for itself, whichever library the user's call goes to.

They are found by symbol, so they need not be in the package's headers or subset.
"""

from __future__ import annotations

import ctypes
from ctypes import c_uint64

from ..errors import CudaError, UnavailableError
from ..loading.loader import driver_library
from ..memory.buffers import FunctionPointer, as_word
from ..types.ownership import subclass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

INVALID_VALUE, INVALID_CONTEXT, INVALID_HANDLE, NOT_SUPPORTED = 1, 201, 400, 801
_IS_MANAGED, _CAPTURE_ACTIVE = 8, 1
# Of an array's format: the bytes in each channel, or in all of them together.
_CHANNEL_BYTES = {0x01: 1, 0x02: 2, 0x03: 4, 0x08: 1, 0x09: 2, 0x0A: 4, 0x10: 2, 0x20: 4}
_ELEMENT_BYTES = {0x50: 4, **dict(zip(range(0xC0, 0xCC), (1, 2, 4, 2, 4, 8) * 2, strict=True))}
Word = c_uint64 * 1  # for any output of up to eight bytes
_plain_classes: dict[int, Any] = {}  # by the library's flags, which say whether ctypes saves errno


def plain_function(library: Any, symbol: str) -> Any:
    """Like `library[symbol]`, but with no `restype` at all. It returns a C int too, and takes a tenth less time."""
    if (flags := library._FuncPtr._flags_) not in _plain_classes:
        _plain_classes[flags] = subclass(FunctionPointer, "PlainFunction", {"_flags_": flags})
    return _plain_classes[flags]((symbol, library))


def _missing(*arguments: object) -> int:
    return NOT_SUPPORTED


class _Driver:
    def __getattr__(self, symbol: str) -> Any:
        try:
            function: Any = plain_function(driver_library().load(), symbol)
        except (AttributeError, UnavailableError):
            function = _missing
        setattr(self, symbol, function)
        return function


driver = _Driver()


def require(status: int, doing: str) -> None:
    if status not in (0, NOT_SUPPORTED):  # without a driver there is no work to wait for
        raise CudaError(f"{doing} failed with the driver's status {status}", status)


def never_free(value: object) -> None:
    """Not even at exit, when the driver may still be at work."""
    ctypes.pythonapi["Py_IncRef"](ctypes.py_object(value))


def captured_graph(stream: int) -> int:
    """The graph that this stream's work goes into, or 0."""
    if stream <= 1:  # the legacy stream, or another device's
        return 0
    state = Word()
    if driver.cuStreamIsCapturing(as_word(stream), state) or state[0] != _CAPTURE_ACTIVE:
        return 0
    graph = Word()
    if driver.cuStreamGetCaptureInfo_v3(as_word(stream), state, None, graph, None, None, None) == NOT_SUPPORTED:
        driver.cuStreamGetCaptureInfo_v2(as_word(stream), state, None, graph, None, None)
    return graph[0]


def is_managed(address: int) -> bool:
    answer = Word()
    return not driver.cuPointerGetAttribute(answer, _IS_MANAGED, as_word(address)) and bool(answer[0])


def element_size(*arrays: Any) -> int:
    """Of the first CUDA array that is not null. 1 where it is not certain, so that no legal copy is refused."""
    description = (ctypes.c_uint32 * 10)()  # CUDA_ARRAY3D_DESCRIPTOR: three sizes, then the format and the channels
    if not (array := next(filter(None, arrays), None)) or driver.cuArray3DGetDescriptor_v2(description, array):
        return 1
    form, channels = description[6:8]
    return _ELEMENT_BYTES.get(form) or _CHANNEL_BYTES.get(form, 0) * channels or 1


def parameter_sizes(function: Any, most: int) -> list[int] | None:
    """Of a CUfunction or a CUkernel, but at most so many. None if the driver cannot tell, as before 12.4."""
    offset, size, handle = Word(), Word(), as_word(function.value)
    for_kernel = driver.cuKernelGetParamInfo  # a CUkernel may also have come as an int
    for ask in (for_kernel,) if function._sort_ == "kernel" else (driver.cuFuncGetParamInfo, for_kernel):
        sizes: list[int] = []
        status = 0
        while len(sizes) < most and not (status := ask(handle, as_word(len(sizes)), offset, size)):
            sizes.append(size[0])
        if status in (0, INVALID_VALUE):  # which marks the end of the list
            return sizes
        if status != INVALID_HANDLE:
            break
    return None
