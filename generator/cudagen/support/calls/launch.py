"""Prepared kernels: the fast way to launch through the driver."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, c_void_p, sizeof

from ..errors import CudaError, UnavailableError
from ..types.kinds import Float, Integer, Simple
from ..types.ownership import allocate
from ..types.records import alignment
from . import arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .linking import Linker

_INVALID_VALUE = 1
_CONFIGURED = ("gridDimX", "gridDimY", "gridDimZ", "blockDimX", "blockDimY", "blockDimZ", "sharedMemBytes", "hStream")
_SETTINGS = "grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, "
# Functions that are written for one signature spare every launch a loop over the arguments.
_LAUNCH = """\
def launch(grid, block, {arguments}*, stream=None, shared=0):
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
{with_settings}

def bound_to(frames, new_frame):
  def bound({arguments}):
{without_settings}
  return bound
"""
# One `pack_into` range-checks and writes all values. Each launch in progress has a frame of its own, so
# threads and callbacks do not meet.
_CALL = """\
{conversions}
    try:
        frame = frames.pop()
    except IndexError:
        frame = new_frame()
    space, configuration, pointers = frame
    try:
        {pack}(space, {offset}, {values})
    except PackError:
        {pack}(space, {offset}, *converted({values}))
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
    """How one value is packed. `struct` judges numbers, but addresses and records are converted first."""

    def __init__(self, declared: Any, name: str, kinds: Any) -> None:
        self._ctype = ctype = declared.ctype if hasattr(declared, "__members__") else declared
        self.name = name
        try:
            self.size, self.align = sizeof(ctype), alignment(ctype)
        except TypeError:
            raise TypeError(f"{name}: expected a ctypes type, such as c_int, not {declared!r}") from None
        self.convert: Callable[[Any], Any]
        # A device array of one item would pass for an integer, so addresses cannot be left to `struct`.
        self.code, self.condition = "Q", "type({}) is not int"
        if issubclass(ctype, c_void_p) and ctype is not c_void_p:
            self.convert = lambda value: ctype(value).value or 0
        elif issubclass(ctype, (c_void_p, ctypes._Pointer)):
            self.convert = self._address
        elif issubclass(ctype, kinds["CUdeviceptr"].ctype):
            self.convert = self._checked(kinds["CUdeviceptr"])
        elif issubclass(ctype, Simple) and ctype._type_ in "bBhHiIlLqQ?fd":
            kind = (Float if ctype._type_ in "fd" else Integer)(ctype.__name__, ctype)
            self.code, self.convert, self.condition = kind.code or "B", self._checked(kind), "" if kind.code else "True"
        else:
            self.code, self.convert, self.condition = f"{self.size}s", self._record, "True"

    def _address(self, value: Any) -> int:
        return 0 if value is None else arguments.device(value, 0, False, self.name).value or 0

    def _checked(self, kind: Any) -> Callable[[Any], Any]:
        return lambda value: arguments.value(kind, value, self.name)

    def _record(self, value: Any) -> bytes:
        if not isinstance(value, self._ctype):
            raise TypeError(f"{self.name}: expected {self._ctype.__name__}, not {type(value).__name__}")
        return bytes(value)


def _compare_with_driver(cu: Linker, function: Any, parameters: list[_Parameter]) -> None:
    query = "cuKernelGetParamInfo" if type(function).__name__ == "CUkernel" else "cuFuncGetParamInfo"
    sizes: list[int] = []
    try:
        while len(sizes) <= len(parameters):
            sizes.append(cu.namespace[query](function, len(sizes))[1])
    except (KeyError, UnavailableError):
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


def _packer(placed: list[tuple[int, _Parameter]], start: int) -> Any:
    layout = "<"
    for offset, parameter in placed:
        gap = offset - start - struct.calcsize(layout)
        layout += f"{gap}x{parameter.code}" if gap else parameter.code
    return struct.Struct(layout).pack_into


def bound(cu: Linker, failure: Any, cuLaunchKernelEx: str, **others: str) -> Any:
    def prepare_kernel(function: Any, argtypes: Sequence[Any]) -> Callable[..., None]:
        return _prepare(cu, failure, cu.link(cuLaunchKernelEx), function, argtypes)

    return prepare_kernel


def _prepare(
    cu: Linker, failure: Any, launch_kernel: Any, function: Any, argtypes: Sequence[Any]
) -> Callable[..., None]:
    """Returns `launch(grid, block, *arguments, stream=None, shared=0)` for a CUfunction or a CUkernel.

    `launch.bind(grid, block, stream=None, shared=0)` returns a quicker function of the arguments alone.
    """
    kinds, config = cu.table.kinds, cu.attribute("CUlaunchConfig")
    if type(function).__name__ != "CUkernel":
        function = arguments.value(kinds["CUfunction"], function, "function")
    parameters = [_Parameter(declared, f"argument {at}", kinds) for at, declared in enumerate(argtypes)]
    _compare_with_driver(cu, function, parameters)

    # A frame holds the launch configuration, then the arguments.
    names = zip(_CONFIGURED, [*["grid"] * 3, *["block"] * 3, "shared", "stream"], strict=True)
    fields = [(getattr(config, field), name) for field, name in names]
    settings = [(field.offset, _Parameter(field.kind.ctype, name, kinds)) for field, name in fields]
    placed, end = [], sizeof(config)
    for parameter in parameters:
        placed.append((end + -end % parameter.align, parameter))
        end = placed[-1][0] + parameter.size

    def new_frame(*configured: Any) -> tuple[Any, Any, Any]:
        space = allocate(ctypes.c_char * end, max([8, *(parameter.align for parameter in parameters)]))
        if configured:
            _packer(settings, 0)(space, 0, *configured)
        addresses = (c_void_p * len(placed))(*(addressof(space) + offset for offset, _ in placed))
        return memoryview(space), ctypes.byref(space), ctypes.byref(addresses)

    def converted(*values: Any) -> list[Any]:
        """The long way, which also says what is wrong. Records are bytes by now."""
        pairs = zip((settings + placed)[-len(values) :], values, strict=True)
        return [value if parameter.code[-1] == "s" else parameter.convert(value) for (_, parameter), value in pairs]

    def as_stream(stream: Any) -> int:
        return int(arguments.value(kinds["CUstream"], stream, "stream"))

    def bind(grid: Any, block: Any, *, stream: Any = None, shared: int = 0) -> Any:
        given = (*_dimensions(grid, "grid"), *_dimensions(block, "block"), shared, as_stream(stream))
        configured = [parameter.convert(value) for (_, parameter), value in zip(settings, given, strict=True)]
        bound = namespace["bound_to"]([], lambda: new_frame(*configured))
        bound.stream = stream  # another library's stream ends with its object
        return bound

    namespace: dict[str, Any] = {
        "Stream": kinds["CUstream"].ctype,
        "as_stream": as_stream,
        "dimensions": _dimensions,
        "frames": [],
        "new_frame": new_frame,
        "pack_all": _packer(settings + placed, 0),
        "pack_arguments": _packer(placed, sizeof(config)),
        "PackError": (struct.error, OverflowError, TypeError),
        "converted": converted,
        "launch_kernel": launch_kernel,
        "function": c_void_p.from_param(function.value),
        "failure": failure,
        **{f"convert_{at}": parameter.convert for at, parameter in enumerate(parameters)},
    }
    exec(_source(parameters, sizeof(config)), namespace)  # the text holds nothing but positions and our own names
    namespace["launch"].bind = bind
    launch: Callable[..., None] = namespace["launch"]
    return launch


def _source(parameters: list[_Parameter], arguments_start: int) -> str:
    listed = "".join(f"argument_{at}, " for at in range(len(parameters)))
    conversions = "\n".join(
        f"    if {parameter.condition.format(f'argument_{at}')}: argument_{at} = convert_{at}(argument_{at})"
        for at, parameter in enumerate(parameters)
        if parameter.condition
    )
    call = _CALL.replace("{conversions}", conversions)
    return _LAUNCH.format(
        arguments=listed,
        with_settings=call.format(pack="pack_all", offset=0, values=_SETTINGS + listed),
        without_settings=call.format(pack="pack_arguments", offset=arguments_start, values=listed),
    )
