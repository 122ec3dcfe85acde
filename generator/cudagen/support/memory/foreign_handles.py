"""The handles inside other libraries' objects."""

from __future__ import annotations

from ctypes import c_void_p
from operator import attrgetter, index

from .readers import is_from_cuda_bindings, lineage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def sort_of(name: str) -> str:
    """What a handle is of, however an API spells it: `stream` for CUstream and for cudaStream_t."""
    bare = name.removeprefix("cuda") if name.startswith("cuda") else name.removeprefix("CU")
    return bare.removesuffix("_t").removesuffix("_const").lower().replace("memory", "mem")


# PyTorch's streams come from a pool, and never end.
torch_stream = attrgetter("cuda_stream")


def _torch_event(event: Any) -> int:
    if not event.cuda_event:  # PyTorch makes it when it is first recorded
        event.record()
    return event.cuda_event  # type: ignore[no-any-return]


def _probe(value: Any, sort: str, is_stream: bool) -> int | None:
    """For the classes that are not known by name, where each instance may differ."""
    if is_stream and (protocol := getattr(value, "__cuda_stream__", None)) is not None:
        return (protocol() if callable(protocol) else protocol)[1]  # type: ignore[no-any-return]
    if is_stream and hasattr(value, "cuda_stream"):
        return value.cuda_stream  # type: ignore[no-any-return]
    if is_stream and hasattr(value, "launch_host_func"):  # CuPy before 14; its events and memory have a `ptr` too
        return value.ptr  # type: ignore[no-any-return]
    if is_from_cuda_bindings(type(inner := getattr(value, "handle", None))):  # cuda.core and Numba
        return handle_reader(type(inner), sort, is_stream)(inner)
    return index(value) if hasattr(value, "__index__") and not hasattr(value, "__len__") else None


def handle_reader(cls: type, sort: str, is_stream: bool) -> Callable[[Any], int | None]:
    """A function that gives an instance's handle, or None if it has none of this sort."""
    bases = lineage(cls)
    if issubclass(cls, int):
        return int
    if cls is c_void_p or cls is type(None):
        return lambda value: value and value.value or 0
    if is_from_cuda_bindings(cls):
        return int if sort in {sort_of(name) for _, name in bases} else lambda value: None
    if is_stream and ("torch", "_CudaStreamBase") in bases:
        return torch_stream
    if is_stream and ("cupy", "_BaseStream") in bases or sort == "event" and ("cupy", "Event") in bases:
        return attrgetter("ptr")
    if sort == "event" and ("torch", "_CudaEventBase") in bases:
        return _torch_event
    return lambda value: _probe(value, sort, is_stream)
