"""Function types, and callbacks that are safe when they raise, return memory or outlive the interpreter."""

from __future__ import annotations

import atexit
import ctypes
import sys
import time
from _weakref import ref
from ctypes import c_uint64, c_void_p

from ..errors import UnavailableError
from ..memory.buffers import FunctionPointer, checked_address, pointer_value
from .enums import EnumKind
from .kinds import Kind
from .ownership import subclass
from .pointers import AddressKind
from .raw_calls import Routine
from .records import RecordKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_RESULTS_KEPT = 1024
_EXIT_WAIT = 1.0  # seconds, for callbacks that other threads are in


class SignatureKind(Kind):
    """A function type. Its attribute in the module is the pointer's class, as in ctypes.

    `out` before a parameter's name says that C writes to the memory there.
    """

    def __init__(self, name: str, parameters: list[tuple[str, Kind]], variadic: bool, result: Kind) -> None:
        super().__init__(name)
        self.names = [name.removeprefix("out ") for name, _ in parameters]
        self.written = {name.removeprefix("out ") for name, _ in parameters if name.startswith("out ")}
        self.parameters = [kind for _, kind in parameters]
        self.variadic, self.result = variadic, result
        self._pointer: CallbackKind | None = None

    @property
    def pointer(self) -> CallbackKind:
        self._pointer = self._pointer or CallbackKind(self)
        return self._pointer

    @property
    def public(self) -> Any:
        return self.pointer.ctype

    @property
    def argtypes(self) -> tuple[Any, ...]:
        return tuple(kind.ctype for kind in self.parameters)


class CallbackKind(AddressKind):
    def __init__(self, signature: SignatureKind) -> None:
        super().__init__(f"*{signature.name}")
        self.signature = signature
        self._results: dict[object, Any] = {}
        result = signature.result
        # ctypes lets a callback return only numbers and plain addresses.
        restype = c_void_p if isinstance(result, AddressKind) else _as_passed(result)
        prototype: Any = ctypes.CFUNCTYPE(restype, *map(_as_passed, signature.parameters))

        def new(cls: type, target: Any = 0, /) -> Any:
            if not callable(target):
                return prototype.__new__(cls, target)
            callback = prototype.__new__(cls, self._adapted(target))
            callback._objects["thunk"] = _Thunk(callback)
            return callback

        def from_param(cls: type, value: Any, /) -> Any:
            if value is not None and not isinstance(value, prototype):
                raise TypeError("expected None or an instance of the callback type, which you keep alive")
            return value

        declared = {name: getattr(prototype, name) for name in ("_argtypes_", "_restype_", "_flags_")}
        namespace = declared | {"__new__": new, "from_param": classmethod(from_param)}
        self.prototype, self.ctype = prototype, subclass(prototype, "Callback", namespace)

    def _adapted(self, function: Callable[..., Any]) -> Callable[..., Any]:
        result = self.signature.result
        loads = [
            kind.ctype.from_buffer_copy if isinstance(kind, RecordKind) else kind.load
            for kind in self.signature.parameters
        ]

        def run_callback(*arguments: Any) -> Any:
            try:
                loaded = [load(value) if load else value for load, value in zip(loads, arguments, strict=True)]
                returned = function(*loaded)
                if result.ctype is None:
                    return None
                return self._lasting_address(returned) if isinstance(result, AddressKind) else result.convert(returned)
            except BaseException as error:  # ctypes would report it too, but leave C's result unset
                _report_unraisable(error)
                return self.failure

        return run_callback

    @property
    def failure(self) -> Any:
        """What C gets from a callback that raises. A status must not say success."""
        result = self.signature.result
        if isinstance(result, EnumKind):
            return int(max(result.public.__members__.values(), key=abs, default=0))
        return None if result.ctype is None else 0

    def _lasting_address(self, returned: Any) -> int:
        """Nothing says how long C reads what a callback returns, so the latest results are kept."""
        converted = self._results.pop(returned, None) if type(returned) is str else None
        converted = converted or self.signature.result.convert(returned)
        address = 0 if converted is None else pointer_value(converted)
        if address and not isinstance(returned, int):
            key = returned if type(returned) is str else address  # text is encoded anew each time
            self._results.pop(key, None)
            self._results[key] = converted
            if len(self._results) > _RESULTS_KEPT:
                self._results.pop(next(iter(self._results.copy())), None)
        return address

    def convert(self, value: Any) -> Any:
        if value is None or isinstance(value, self.prototype):
            return value
        if isinstance(value, int):
            return self.ctype(checked_address(value))
        if not callable(value) or isinstance(value, FunctionPointer):
            raise self.refuse(value, f"a callable or a function pointer of type {self.signature.name}")
        return self.ctype(value)


def _as_passed(kind: Kind) -> Any:
    return kind.restype if isinstance(kind, RecordKind) else kind.ctype


def _report_unraisable(error: BaseException) -> None:
    """Only C code can make the argument of `sys.unraisablehook`, and ctypes does so for a callback."""
    errors = [error]

    def callback() -> None:
        raise errors.pop()

    ctypes.CFUNCTYPE(None)(callback)()


_thunks: set[Any] = set()  # weak references


class _Thunk:
    """The machine code that ctypes made for a callback. It lives as long as any copy of the callback."""

    def __init__(self, callback: Any) -> None:
        self._thunk, self._code = callback._objects["0"], pointer_value(callback)
        _thunks.add(ref(self, _thunks.discard))

    def disarm(self) -> None:
        """From now on it is never freed, and returns without entering Python.

        ctypes has no way to ask for that. Its thunk holds libffi's closure and then the address of the code.
        The closure holds the C function to call, and then that function's argument, which is the thunk.
        """
        thunk = self._thunk
        ctypes.pythonapi["Py_IncRef"](ctypes.py_object(thunk))
        words = (c_uint64 * (type(thunk).__basicsize__ // 8)).from_address(id(thunk))[:]
        code = max(at for at, word in enumerate(words) if word == self._code)  # the two addresses may be the same
        closure = ctypes.cast(words[code - 1], ctypes.POINTER(c_uint64))
        argument = next(at for at in range(1, 16) if closure[at] == id(thunk))
        closure[argument - 1] = pointer_value(ctypes.pythonapi["Py_IsInitialized"])  # harmless at any time


class _Shutdown:
    """A call into Python crashes or hangs once the interpreter shuts down, and a library may make one.

    `atexit` drops its handlers after it has run them all, so users' handlers can still wait for callbacks.
    """

    _exiting = False

    def note_exit(self) -> None:
        self._exiting = True

    def __del__(self) -> None:
        if not self._exiting or not _thunks:
            return
        for thunk in filter(None, [reference() for reference in _thunks.copy()]):
            thunk.disarm()
        deadline = time.monotonic() + _EXIT_WAIT
        time.sleep(0.002)
        while _is_callback_running() and time.monotonic() < deadline:
            time.sleep(0.002)


def _is_callback_running() -> bool:
    frames = sys._current_frames()
    for thread in sys._current_exceptions():  # which also has the threads that are on their way in or out
        frame = frames.get(thread)
        if frame is None:
            return True
        while frame:
            if frame.f_code.co_name == "run_callback" and frame.f_globals is globals():
                return True
            frame = frame.f_back
    return False


atexit.register(_Shutdown().note_exit)


class Unavailable(Routine):
    """Stands in for a function or variable that cannot be had. Each use looks again, and says why not."""

    def __init__(self, name: str, find: Callable[[], Any], signature: SignatureKind | None = None) -> None:
        self.__name__, self._find, self._signature = name, find, signature
        if signature:
            self.argtypes, self.restype = signature.argtypes, signature.result.restype

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._find()(*arguments, **keywords)

    @property
    def value(self) -> Any:
        return self._find().value

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<unavailable {self.__name__}>"


def or_unavailable(name: str, find: Callable[[], Any], signature: SignatureKind | None = None) -> Any:
    try:
        return find()
    except UnavailableError:
        return Unavailable(name, find, signature)
