"""PyTorch and CuPy, read through their own attributes. The protocols cost 10 to 30 times as much.

Neither is imported here: a module is looked at only after one of its arrays has been passed in.
"""

from __future__ import annotations

from ctypes import c_void_p

from .protocols import interface_region
from .regions import DEVICE, HOST, Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

# The framework of each class that has been seen to hold device memory.
FRAMEWORKS: dict[type, Framework] = {}
# In torch.cuda. A dense tensor on a device counts as an instance of the one for its element type. Asking that takes
# less time than reading either `is_cuda` or `dtype`.
_TENSOR_CLASSES = {
    "float16": "HalfTensor", "bfloat16": "BFloat16Tensor", "float32": "FloatTensor", "float64": "DoubleTensor",
    "int32": "IntTensor", "int64": "LongTensor",
}  # fmt: skip


def plain_address(value: Any, size: int = 0) -> int | None:
    if type(value) is int:
        return value
    if value is None:
        return 0
    return value.value or 0 if type(value) is c_void_p else None


class _InFramework(Region):
    framework: Framework
    device: int

    def stream(self) -> int | None:
        framework, device = self.framework, self.device
        stream = framework.stream_on(device)
        return stream if stream or framework.alone or device == framework.current_device() else ~device


class Framework:
    """This base class stands for no framework: it knows only plain addresses."""

    address: Callable[..., int | None] = staticmethod(plain_address)
    current_device: Callable[[], int]
    stream_on: Callable[[int], int]
    alone: bool  # whether there is only one device

    def reader(self, elements: Collection[str] | None) -> Callable[..., int | None]:
        """A function of an array and a size in bytes, which gives the address or else None.

        It gives one only for the usual array: contiguous, writable, on the current device, freed in stream order,
        large enough, and with one of these `elements` unless that is None.
        """
        return plain_address

    def inline_names(self, elements: dict[int, Collection[str] | None]) -> dict[str, Any]:
        """What its text for a prepared kernel needs, given the element types for each position."""
        return {}

    def current_stream(self) -> int:
        return self.stream_on(0 if self.alone else self.current_device())

    def memory_of(self, array: Any) -> object:
        """What keeps the memory of a usual array in place."""
        return array

    def on_host(self, array: Any, size: int) -> Region | None:
        """For the usual array in host memory, if it has this many bytes."""
        return None

    def settled(self, stream: int | None) -> int | None:
        """The framework's stream, if work on the usual arrays needs no ordering there, and nothing kept alive.

        Otherwise None: if `stream` is another, or if a graph is being captured.
        """
        return None


class Torch(Framework):
    # The commonest case of `reader` and `settled`, as text for a prepared kernel: calling them would add a fifth to
    # a launch's overhead. {0} is the position of an argument, and `named` the launch's stream.
    _USUAL = (
        "type(argument_{0}) in tensors"
        " and (argument_{0}.is_cuda if torch_alone else argument_{0}.get_device() == torch_device())"
        " and argument_{0}.dtype in torch_types_{0} and is_contiguous(argument_{0})"
    )
    _OF_ONE_TYPE = "type(argument_{0}) in tensors and has_type_{0}(argument_{0}) and is_contiguous(argument_{0})"
    ADDRESS = "data_ptr(argument_{0})"
    SETTLED = (
        "((chosen := torch_stream(0 if torch_alone else torch_device())) == named or named is None)"
        " and not (chosen and torch_capturing())"
    )

    @classmethod
    def usual(cls, position: int, elements: Collection[str] | None) -> str:
        return (cls._OF_ONE_TYPE if _only_type(elements) else cls._USUAL).format(position)

    def __init__(self, torch: Any) -> None:
        self.torch, self.classes = torch, {torch.Tensor, torch.nn.Parameter}
        self._dtypes = {dtype for dtype in vars(torch).values() if type(dtype) is torch.dtype}
        # A complex tensor may be conjugated only in name, which `region` looks for.
        self._real, self._started = {dtype for dtype in self._dtypes if not dtype.is_complex}, False

    def _start(self) -> None:
        """Only once a tensor lies on a device: counting devices starts CUDA, after which a fork cannot use it."""
        torch = self.torch
        # The public forms make a Stream object, for 5 µs. Triton and PyTorch's compiler call these too.
        self.stream_on, self.current_device = torch._C._cuda_getCurrentRawStream, torch._C._cuda_getDevice
        self.is_capturing, self.alone = torch._C._cuda_isCurrentStreamCapturing, torch.cuda.device_count() == 1
        self.address, self._started = self.reader(None), True
        FRAMEWORKS.update(dict.fromkeys(self.classes, self))

    def reader(self, elements: Collection[str] | None) -> Callable[..., int | None]:
        tensor, classes, alone, current_device = self.torch.Tensor, self.classes, self.alone, self.current_device
        get_device, is_contiguous, data_ptr = tensor.get_device, tensor.is_contiguous, tensor.data_ptr
        dtypes = self._dtypes_of(elements)
        real = dtypes & self._real

        def address(array: Any, size: int = 0) -> int | None:
            if type(array) not in classes:
                return plain_address(array)
            if (
                (array.is_cuda if alone else get_device(array) == current_device())
                and (array.dtype in real or array.dtype in dtypes and not array.is_conj())
                and is_contiguous(array)
                and (not size or 0 < size <= array.nbytes)
            ):
                return data_ptr(array)  # type: ignore[no-any-return]
            return None

        return address

    def settled(self, stream: int | None) -> int | None:
        current = self.stream_on(0 if self.alone else self.current_device())
        return None if stream is not None and stream != current or current and self.is_capturing() else current

    def _dtypes_of(self, elements: Collection[str] | None) -> set[Any]:
        return {dtype for dtype in self._dtypes if elements is None or _torch_element(dtype) in elements}

    def type_test(self, element: str, accepted: Collection[str] | None) -> Callable[[Any], object]:
        """Whether a tensor lies on the current device and has `element`, or failing a class for that, one accepted."""
        cls: Any = getattr(self.torch.cuda, _TENSOR_CLASSES.get(element, ""), None)
        if cls is None:
            return self.reader(accepted)
        is_instance: Callable[[Any], bool] = cls.__instancecheck__
        current_device = self.current_device
        return (
            is_instance
            if self.alone
            else lambda tensor: is_instance(tensor) and tensor.get_device() == current_device()
        )

    def inline_names(self, elements: dict[int, Collection[str] | None]) -> dict[str, Any]:
        names = {f"torch_types_{at}": self._dtypes_of(wanted) & self._real for at, wanted in elements.items()}
        tests = {f"has_type_{at}": self.type_test(_only_type(wanted), wanted) for at, wanted in elements.items()}
        return {
            **names,
            **tests,
            "torch_alone": self.alone,
            "torch_device": self.current_device,
            "torch_stream": self.stream_on,
            "torch_capturing": self.is_capturing,
            "is_contiguous": self.torch.Tensor.is_contiguous,
            "data_ptr": self.torch.Tensor.data_ptr,
            "tensors": self.classes,  # last, since it turns the others on
        }

    def memory_of(self, array: Any) -> object:
        return array, array.untyped_storage()  # `tensor.data = ...` would let go of that

    def on_host(self, array: Any, size: int) -> Region | None:
        if not (array.is_cpu and array.dtype in self._real and array.is_contiguous() and 0 < size <= array.nbytes):
            return None
        region = Region(array.data_ptr())
        region.owner, region.size, region.place = self.memory_of(array), size, HOST
        return region

    def region(self, tensor: Any) -> Region:
        torch, device = self.torch, tensor.get_device()
        wraps_others = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
        if tensor.layout is not torch.strided or wraps_others or not (tensor.is_cuda or tensor.is_cpu):
            raise TypeError("expected a dense tensor on the CPU or on a CUDA device")
        if tensor.is_conj() or tensor.is_neg():
            raise ValueError("the tensor's memory does not hold its values; call resolve_conj() and resolve_neg()")
        region = (_InFramework if tensor.is_cuda else Region)(tensor.data_ptr())
        region.owner, region.element = self.memory_of(tensor), _torch_element(tensor.dtype)
        size = tensor.element_size()
        strides = None if tensor.is_contiguous() else [size * stride for stride in tensor.stride()]
        region.lay_out(size, tensor.shape, strides)
        region.place = HOST
        if isinstance(region, _InFramework):
            if not self._started:
                self._start()
            region.place, region.framework, region.device, region.freed_in_order = DEVICE, self, device, True
        return region


def _only_type(elements: Collection[str] | None) -> str:
    """Empty unless there is just one, and PyTorch has a class for it."""
    return next((name for name in _TENSOR_CLASSES if elements == {name}), "")


def _torch_element(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


class CuPy(Framework):
    def __init__(self, cupy: Any) -> None:
        self._cupy, self._stream = cupy, cupy.cuda.get_current_stream
        self.current_device, self.alone = cupy.cuda.runtime.getDevice, cupy.cuda.runtime.getDeviceCount() == 1
        self._pooled = cupy.cuda.memory.PooledMemory
        self.address = self.reader(None)
        self.stream_on = lambda device: self._stream(device).ptr
        FRAMEWORKS[cupy.ndarray] = self

    def reader(self, elements: Collection[str] | None) -> Callable[..., int | None]:
        ndarray, pooled, alone, current_device = self._cupy.ndarray, self._pooled, self.alone, self.current_device
        known = (self._cupy.dtype(code) for code in "?bhilqBHILQefdFD")
        dtypes = [dtype for dtype in known if elements and dtype.name in elements]  # a set would have to hash them

        def address(array: Any, size: int = 0) -> int | None:
            if type(array) is not ndarray:
                return plain_address(array)
            data = array.data
            if (
                array._c_contiguous  # `flags` builds an object, for eight times as much
                and type(data.mem) is pooled
                and (alone or data.device_id == current_device())
                and (elements is None or array.dtype in dtypes)
                and (not size or 0 < size <= array.nbytes)
            ):
                return data.ptr  # type: ignore[no-any-return]
            return None

        return address

    def settled(self, stream: int | None) -> int | None:
        own = self._stream(0 if self.alone else -1)
        current: int = own.ptr
        return None if stream is not None and stream != current or current and own.is_capturing() else current

    def region(self, array: Any) -> Region:
        described = interface_region(array, array.__cuda_array_interface__, DEVICE)
        region = _InFramework(described.value)
        vars(region).update(vars(described))
        region.framework, region.device = self, array.data.device_id
        region.freed_in_order = type(array.data.mem) is self._pooled
        return region
