"""Prepared kernels: the fast way to launch through the driver."""

from __future__ import annotations

import ctypes
import struct
import sys
from ctypes import addressof, c_void_p, sizeof

from ..errors import UnavailableError
from ..memory.buffers import as_word
from ..memory.frameworks import FRAMEWORKS, Torch, plain_address
from ..types.kinds import renamed
from ..types.ownership import allocate
from .kernel_arguments import launchable, require_sizes
from .kernel_parameters import NumberParameter, Parameter, Pointer, parameter_for
from .work import LEGACY, PER_THREAD, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .linking import Linker

_SETTINGS = ("gridDimX", "gridDimY", "gridDimZ", "blockDimX", "blockDimY", "blockDimZ", "sharedMemBytes")
_SETTING_NAMES = ("grid", "grid", "grid", "block", "block", "block", "shared")
# A function that is written for one signature spares every launch a loop over its arguments. The words in capitals
# are replaced, and the lines stay where they are, so that a traceback shows them. One `pack` checks the range of
# every number and writes it. Each launch in progress has a frame of its own, so threads and callbacks do not meet.
_FIRST_LINE = sys._getframe().f_lineno + 2
_SOURCE = """\
def launch(PARAMETERS):
    if type(grid) is int: grid_x = grid; grid_y = grid_z = 1  # unbound
    else: grid_x, grid_y, grid_z = dimensions(grid, "grid")  # unbound
    if type(block) is int: block_x = block; block_y = block_z = 1  # unbound
    else: block_x, block_y, block_z = dimensions(block, "block")  # unbound
    named = stream if stream is None else stream_handle(stream)  # unbound
    try:
        frame = frames.pop()
    except IndexError:
        frame = new_frame()
    storage, configuration, pointers = frame
    try:
        if ONLY_ADDRESSES:
            pack(storage, start, SETTINGS named or 0, WITH_ADDRESSES)
        elif USUAL_TENSORS:
            pack(storage, start, SETTINGS chosen or legacy, WITH_TENSORS)
        elif not (framework := FIRST_FRAMEWORK):
            pack(storage, start, SETTINGS named or 0, WITHOUT_ARRAYS)
        elif (chosen := framework.settled(named)) is not None:
            READERS = readers.get(framework) or readers_for(framework, globals())
            pack(storage, start, SETTINGS chosen or legacy, WITH_ARRAYS)
        else:
            storage = None
    except Exception:
        storage = None
    if storage is None:
        status = the_long_way(frame, (SETTINGS), named, (ARGUMENTS))
    else:
        status = launch_kernel(configuration, function, pointers, None)
    frames.append(frame)
    if status:
        raise error(status, "cuLaunchKernelEx")
"""


def _three_sizes(given: Any, name: str) -> tuple[Any, ...]:
    if hasattr(given, "z"):  # a dim3
        return given.x, given.y, given.z
    sizes = tuple(given) if hasattr(given, "__len__") else (given,)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name}: expected 1 to 3 dimensions, not {len(sizes)}")
    return (*sizes, 1, 1)[:3]


def _packer(placed: Sequence[tuple[int, str]]) -> Any:
    """For values with these offsets and codes. It starts at the first."""
    layout = "<"
    for offset, code in placed:
        gap = offset - placed[0][0] - struct.calcsize(layout)
        layout += f"{gap}x{code}" if gap else code
    return struct.Struct(layout).pack_into


def _converted(parameter: Parameter, value: Any, name: str) -> tuple[Any, tuple[Any, ...]]:
    try:
        return parameter.convert(value)
    except Exception as error:
        raise renamed(error, name) from None


def _compiled(parameters: Sequence[Parameter], bound: bool) -> Any:
    """The text gets nothing but positions and our own names."""
    pointers = {at: parameter for at, parameter in enumerate(parameters) if isinstance(parameter, Pointer)}
    usual_tensors = [Torch.usual(at, pointer.elements) for at, pointer in pointers.items()]

    def values(pointer: str) -> str:
        others = ("quick_{0}(argument_{0})" if parameter.quick else "argument_{0}" for parameter in parameters)
        return "".join(f"{(pointer if at in pointers else form).format(at)}, " for at, form in enumerate(others))

    arguments = "".join(f"argument_{at}, " for at in range(len(parameters)))
    replacements = {
        "PARAMETERS": arguments if bound else f"grid, block, {arguments}*, stream=None, shared=0",
        "ARGUMENTS": arguments,
        "SETTINGS": "" if bound else "grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,",
        "ONLY_ADDRESSES": " and ".join(f"type(argument_{at}) is int" for at in pointers) or "True",
        "USUAL_TENSORS": " and ".join([*usual_tensors, Torch.SETTLED]) if pointers else "False",
        "WITH_TENSORS": values(Torch.ADDRESS),
        "FIRST_FRAMEWORK": " or ".join(f"framework_of(type(argument_{at}))" for at in pointers) or "None",
        "READERS": f"[{', '.join(f'read_{at}' for at in pointers)}]",
        "WITH_ADDRESSES": values("argument_{0}"),
        "WITHOUT_ARRAYS": values("plain_address(argument_{0})"),
        "WITH_ARRAYS": values("read_{0}(argument_{0})"),
    }
    source = "\n".join("" if bound and line.endswith("# unbound") else line for line in _SOURCE.split("\n"))
    for word, text in replacements.items():
        source = source.replace(word, text)
    return compile("\n" * (_FIRST_LINE - 1) + source, _compiled.__code__.co_filename, "exec")


class _Kernel:
    """A frame holds the launch configuration, then the arguments."""

    def __init__(self, launcher: _Launcher, function: Any, parameters: list[Parameter]) -> None:
        self._launcher, self._parameters, self._function = launcher, parameters, as_word(function.value)
        config = launcher.linker.attribute("CUlaunchConfig")
        self._stream_at, self._offsets, self._size = config.hStream.offset, [], sizeof(config)
        for parameter in parameters:
            self._offsets.append(self._size + -self._size % parameter.align)
            self._size = self._offsets[-1] + parameter.size
        self._setting = NumberParameter(config.gridDimX.kind.ctype)
        settings = [(getattr(config, field).offset, self._setting.code) for field in _SETTINGS]
        rest = [(self._stream_at, "Q"), *zip(self._offsets, (parameter.code for parameter in parameters), strict=True)]
        self._pack_settings, self._pack_rest, self._pack_all = (
            _packer(settings),
            _packer(rest),
            _packer(settings + rest),
        )
        self._inline_names: dict[Any, dict[str, Any]] = {}
        self._bound_code: Any = None

    def _new_frame(self, settings: Sequence[int] = ()) -> tuple[Any, Any, Any]:
        align = max([8, *(parameter.align for parameter in self._parameters)])
        storage = allocate(ctypes.c_char * self._size, align)
        if settings:
            self._pack_settings(storage, 0, *settings)
        addresses = (c_void_p * len(self._offsets))(*(addressof(storage) + offset for offset in self._offsets))
        return memoryview(storage), ctypes.byref(storage), ctypes.byref(addresses)

    def _readers_for(self, framework: Any, namespace: dict[str, Any]) -> Any:
        """At a function's first launch with a framework's arrays."""
        pointers = {at: parameter for at, parameter in enumerate(self._parameters) if isinstance(parameter, Pointer)}
        if framework not in self._inline_names:
            self._inline_names[framework] = framework.inline_names({at: one.elements for at, one in pointers.items()})
        namespace.update(self._inline_names[framework])
        return namespace["readers"].setdefault(framework, [one.reader(framework) for one in pointers.values()])

    def _checked_settings(self, settings: Sequence[Any]) -> list[int]:
        return [_converted(self._setting, value, name)[0] for value, name in zip(settings, _SETTING_NAMES, strict=True)]

    def _the_long_way(self, frame: Any, settings: Sequence[Any], stream: int | None, arguments: Sequence[Any]) -> Any:
        """It says what is wrong, and sees to order and lifetimes."""
        (storage, configuration, pointers), launcher = frame, self._launcher
        if settings:
            self._pack_settings(storage, 0, *self._checked_settings(settings))
        values: list[Any] = []
        uses: list[Any] = []
        for position, parameter in enumerate(self._parameters):
            value, used = _converted(parameter, arguments[position], f"argument {position}")
            values.append(value)
            uses += used

        def start(chosen: int) -> Any:
            self._pack_rest(storage, self._stream_at, chosen or launcher.legacy, *values)
            return launcher.launch_kernel(configuration, self._function, pointers, None)

        return run(start, uses, stream, launcher.default) if uses else start(stream or launcher.default)

    def _function_from(self, code: Any, **names: Any) -> Any:
        launcher = self._launcher
        namespace = {
            **{name: globals().get(name) for name in ("__name__", "__loader__", "__spec__")},  # to find the source
            **{f"quick_{at}": parameter.quick for at, parameter in enumerate(self._parameters)},
            "dimensions": _three_sizes,
            "error": launcher.error,
            "frames": [],
            "framework_of": FRAMEWORKS.get,
            "function": self._function,
            "launch_kernel": launcher.launch_kernel,
            "legacy": launcher.legacy,
            "plain_address": plain_address,
            "readers": {},
            "readers_for": self._readers_for,
            "stream_handle": launcher.stream_handle,
            "tensors": (),
            "the_long_way": self._the_long_way,
            **names,
        }
        exec(code, namespace)
        return namespace.pop("launch")

    def unbound(self) -> Any:
        code = _compiled(self._parameters, bound=False)
        launch = self._function_from(code, pack=self._pack_all, start=0, new_frame=self._new_frame)
        launch.bind = self.bind
        return launch

    def bind(self, grid: Any, block: Any, *, stream: Any = None, shared: int = 0) -> Any:
        """Returns a quicker function, of the kernel's arguments alone."""
        settings = self._checked_settings((*_three_sizes(grid, "grid"), *_three_sizes(block, "block"), shared))
        self._bound_code = self._bound_code or _compiled(self._parameters, bound=True)
        bound = self._function_from(
            self._bound_code,
            pack=self._pack_rest,
            start=self._stream_at,
            new_frame=lambda: self._new_frame(settings),
            named=None if stream is None else self._launcher.stream_handle(stream),
        )
        bound.__name__ = "bound"
        bound.stream = stream  # another library's stream ends with its object
        return bound


class _Launcher:
    def __init__(self, linker: Linker, error: Any, launch_name: str) -> None:
        self.linker, self.error, self._launch_name = linker, error, launch_name
        # What a null stream means to the launch function, and how to name the legacy stream to it.
        self.default, self.legacy = (PER_THREAD, LEGACY) if launch_name.endswith("_ptsz") else (0, 0)
        self._streams, self.functions = linker.lazy_class("CUstream"), linker.lazy_class("CUfunction")

    @property
    def launch_kernel(self) -> Any:
        try:
            return self.linker.link(self._launch_name)
        except UnavailableError:  # only a launch raises it
            return self.linker.stand_in(self._launch_name)

    def stream_handle(self, stream: Any) -> int:
        if type(stream) is not self._streams.usual:
            stream = self._streams.convert(stream, "stream")
        return stream.value or self.default


def bound_launch(linker: Linker, error: Any, cuLaunchKernelEx: str) -> Any:
    launcher = _Launcher(linker, error, cuLaunchKernelEx)

    def prepare_kernel(function: Any, argtypes: Sequence[Any]) -> Callable[..., None]:
        """Returns `launch(grid, block, *arguments, stream=None, shared=0)` for a CUfunction or a CUkernel.

        `argtypes` are ctypes types, NumPy dtypes, float16 or bfloat16. Without a stream, the kernel runs on the one
        that its arrays' library is working on. `launch.bind(grid, block, stream=None, shared=0)` returns a quicker
        function of the arguments alone.
        """
        function = launchable(launcher.functions, function, "function")
        if not function:
            raise ValueError("function: it is null")
        parameters = []
        for position, declared in enumerate(argtypes):
            try:
                parameters.append(parameter_for(declared))
            except Exception as problem:
                raise renamed(problem, f"argument {position}") from None
        require_sizes(function, [parameter.size for parameter in parameters], "argument")
        return _Kernel(launcher, function, parameters).unbound()  # type: ignore[no-any-return]

    prepare_kernel.__module__, prepare_kernel.__qualname__ = linker.namespace["__name__"], "prepare_kernel"
    return prepare_kernel
