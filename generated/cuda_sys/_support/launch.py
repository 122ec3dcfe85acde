"""Prepared kernels: the fast way to launch through the driver."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, c_void_p, sizeof

from . import arguments
from .errors import CudaError, UnavailableError
from .kinds import Float, Integer, Simple, renamed
from .memory import allocate
from .records import alignment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .checked import Checked

_INVALID_VALUE = 1
_CONFIGURED = ("gridDimX", "gridDimY", "gridDimZ", "blockDimX", "blockDimY", "blockDimZ", "sharedMemBytes", "hStream")
# One `pack_into` range-checks and writes the configuration and every argument. Each launch in
# progress has a frame of its own, so threads and callbacks do not meet.
_LAUNCH = """\
def launch(grid, block, {parameters}*, stream=None, shared=0):
    if type(grid) is int:
        grid_x = grid
        grid_y = grid_z = 1
    else:
        grid_x, grid_y, grid_z = dimensions(grid, "grid")
    if type(block) is int:
        block_x = block
        block_y = block_z = 1
    else:
        block_x, block_y, block_z = dimensions(block, "block")
    if stream is None:
        stream = 0
    elif type(stream) is Stream:
        stream = stream.value or 0
    elif type(stream) is not int:
        stream = as_stream(stream)
{conversions}
    try:
        frame = frames.pop()
    except IndexError:
        frame = new_frame()
    space, configuration, pointers = frame
    try:
        pack_into(space, 0, {packed})
    except PackError as error:
        raise explain(error, ({packed})) from None
    status = launch_kernel(configuration, function, pointers, None)
    frames.append(frame)
    if status:
        raise failure(status, "cuLaunchKernelEx")
"""


def _dimensions(given: Any, name: str) -> tuple[Any, ...]:
    if hasattr(given, "z"):  # a dim3
        return given.x, given.y, given.z
    sizes = tuple(given) if hasattr(given, "__len__") else (given,)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name}: expected 1 to 3 dimensions, not {len(sizes)}")
    return (*sizes, 1, 1)[:3]


class _Parameter:
    """How one kernel argument is packed. Values of type `ready` need no conversion."""

    def __init__(self, declared: Any, name: str, kinds: Any) -> None:
        ctype = declared.ctype if hasattr(declared, "__members__") else declared
        self.name = name
        try:
            self.size, self.align = sizeof(ctype), alignment(ctype)
        except TypeError:
            raise TypeError(f"{name}: expected a ctypes type, such as c_int, not {declared!r}") from None
        self.ready: type | None = int
        self.convert: Callable[[Any], Any]
        if issubclass(ctype, c_void_p) and ctype is not c_void_p:
            self.code, self.convert = "Q", lambda value: int(ctype(value).value or 0)
        elif issubclass(ctype, (c_void_p, ctypes._Pointer)):
            self.code, self.convert = (
                "Q",
                self._address,
            )
        elif issubclass(ctype, Simple) and ctype._type_ in "fd":
            self.code, self.ready, self.convert = (ctype._type_, float, self._checked(Float(ctype.__name__, ctype)))
        elif issubclass(ctype, Simple) and ctype._type_ in "bBhHiIlLqQ?":
            kind = kinds["CUdeviceptr"] if ctype is kinds["CUdeviceptr"].ctype else Integer(ctype.__name__, ctype)
            self.code, self.convert = kind.code or "B", self._checked(kind)
            self.ready = int if kind.code else None
        else:
            self.code, self.ready, self._ctype, self.convert = f"{self.size}s", None, ctype, self._record

    def _address(self, value: Any) -> int:
        return 0 if value is None else arguments.device(value, 0, False, self.name).value or 0

    def _checked(self, kind: Any) -> Callable[[Any], Any]:
        return lambda value: arguments.value(kind, value, self.name)

    def _record(self, value: Any) -> bytes:
        if not isinstance(value, self._ctype):
            raise TypeError(f"{self.name}: expected {self._ctype.__name__}, not {type(value).__name__}")
        return bytes(value)


def _compare_with_driver(cu: Checked, function: Any, parameters: list[_Parameter]) -> None:
    query = "cuKernelGetParamInfo" if type(function).__name__ == "CUkernel" else "cuFuncGetParamInfo"
    sizes: list[int] = []
    try:
        while len(sizes) <= len(parameters):
            sizes.append(cu.attribute(query)(function, len(sizes))[1])
    except (AttributeError, UnavailableError):
        return  # the headers or the driver are older than 12.4
    except CudaError as error:
        if error.status != _INVALID_VALUE:  # which marks the end of the list
            raise
    if len(sizes) != len(parameters):
        has = "more" if len(sizes) > len(parameters) else len(sizes)
        raise TypeError(f"{len(parameters)} argument types are declared, but the kernel has {has} parameters")
    for parameter, size in zip(parameters, sizes, strict=True):
        if parameter.size != size:
            raise TypeError(f"{parameter.name} is declared with {parameter.size} bytes, but the kernel takes {size}")


def prepare_kernel(cu: Checked, function: Any, argtypes: Sequence[Any]) -> Callable[..., None]:
    """Returns `launch(grid, block, *arguments, stream=None, shared=0)` for a CUfunction or a CUkernel."""
    kinds, config = cu.kinds, cu.attribute("CUlaunchConfig")
    if type(function).__name__ != "CUkernel":
        function = arguments.value(kinds["CUfunction"], function, "function")
    parameters = [_Parameter(declared, f"argument {at}", kinds) for at, declared in enumerate(argtypes)]
    _compare_with_driver(cu, function, parameters)

    placed = [(getattr(config, name).offset, "Q" if name == "hStream" else "I") for name in _CONFIGURED]
    end = sizeof(config)
    for parameter in parameters:
        placed.append((end + -end % parameter.align, parameter.code))
        end = placed[-1][0] + parameter.size
    layout = "<"
    for offset, code in placed:
        gap = offset - struct.calcsize(layout)
        layout += f"{gap}x{code}" if gap else code

    def new_frame() -> tuple[Any, Any, Any]:
        space = allocate(ctypes.c_char * end, max([8, *(parameter.align for parameter in parameters)]))
        addresses = [addressof(space) + offset for offset, _ in placed[len(_CONFIGURED) :]]
        return memoryview(space), ctypes.byref(space), ctypes.byref((c_void_p * len(addresses))(*addresses))

    def explain(error: Exception, values: tuple[Any, ...]) -> BaseException:
        names = [*["grid"] * 3, *["block"] * 3, "shared", "stream", *(parameter.name for parameter in parameters)]
        for name, (_, code), value in zip(names, placed, values, strict=True):
            try:
                struct.pack(f"<{code}", value)
            except (struct.error, OverflowError) as own:
                numeric = hasattr(value, "__index__") or code == "f"
                return renamed(OverflowError(f"{value} does not fit: {own}") if numeric else TypeError(own), name)
        return error

    namespace: dict[str, Any] = {
        "Stream": kinds["CUstream"].ctype,
        "as_stream": lambda stream: int(arguments.value(kinds["CUstream"], stream, "stream")),
        "dimensions": _dimensions,
        "frames": [],
        "new_frame": new_frame,
        "pack_into": struct.Struct(layout).pack_into,
        "PackError": (struct.error, OverflowError),
        "explain": explain,
        "launch_kernel": cu.bare("cuLaunchKernelEx"),
        "function": c_void_p.from_param(function.value),
        "failure": cu.error,
        **{f"convert_{at}": parameter.convert for at, parameter in enumerate(parameters)},
    }
    exec(_source(parameters), namespace)  # the text holds nothing but positions and our own names
    launch: Callable[..., None] = namespace["launch"]
    return launch


def _source(parameters: list[_Parameter]) -> str:
    """A function written for this signature spares every launch a loop over the arguments."""
    names = [f"argument_{at}" for at in range(len(parameters))]
    conversions = []
    for at, (name, parameter) in enumerate(zip(names, parameters, strict=True)):
        condition = f"if type({name}) is not {parameter.ready.__name__}: " if parameter.ready else ""
        conversions.append(f"    {condition}{name} = convert_{at}({name})")
    configuration = "grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream"
    return _LAUNCH.format(
        parameters="".join(f"{name}, " for name in names),
        conversions="\n".join(conversions),
        packed=", ".join([configuration, *names]),
    )
