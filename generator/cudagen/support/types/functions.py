"""Function pointers: callbacks, and the functions of a library."""

from __future__ import annotations

import ctypes
from ctypes import c_void_p

from ..errors import UnavailableError
from ..memory.buffers import FunctionPointer, checked_address, pointer_value
from .kinds import Kind
from .ownership import subclass
from .pointers import AddressKind
from .records import RecordKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_INPUT = 1  # in ctypes' paramflags
_CDECL = 1  # and no flag that would hold the GIL


class _Routine:
    """Lets `help`, `inspect` and editors see a function with named parameters."""

    _signature: SignatureKind | None = None

    def __get__(self, instance: object, owner: object = None) -> _Routine:
        return self

    @property
    def __signature__(self) -> Any:
        from inspect import Parameter, Signature

        names, variadic = (self._signature.names, self._signature.variadic) if self._signature else ([], True)
        more = [Parameter("arguments", Parameter.VAR_POSITIONAL)] * variadic
        return Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names] + more)


_Function = type(FunctionPointer)("Function", (_Routine, FunctionPointer), {"_flags_": _CDECL})


class SignatureKind(Kind):
    """A function type. Its attribute in the module is the pointer's class, as in ctypes."""

    def __init__(self, name: str, parameters: list[tuple[str, Kind]], variadic: bool, result: Kind) -> None:
        super().__init__(name)
        self.names = [name for name, _ in parameters]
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

    def bind(self, name: str, symbol: str, library: Any) -> Any:
        prototype = subclass(
            _Function, name, {"_argtypes_": self.argtypes, "_restype_": self.result.restype, "_flags_": _CDECL}
        )
        # With parameter flags, ctypes takes keywords and counts the arguments.
        flags: Any = None if self.variadic else tuple((_INPUT, name) for name in self.names)
        function: Any = prototype((symbol, library), flags)
        function.__name__, function._signature = name, self
        return function


class CallbackKind(AddressKind):
    def __init__(self, signature: SignatureKind) -> None:
        super().__init__(f"*{signature.name}")
        self.signature = signature
        result = signature.result
        # ctypes lets a callback return only numbers and plain addresses.
        restype = (
            c_void_p
            if isinstance(result, AddressKind)
            else result.restype
            if isinstance(result, RecordKind)
            else result.ctype
        )
        argtypes = [kind.restype if isinstance(kind, RecordKind) else kind.ctype for kind in signature.parameters]
        prototype: Any = ctypes.CFUNCTYPE(restype, *argtypes)

        def new(cls: type, target: Any = 0, /) -> Any:
            return prototype.__new__(cls, self._adapted(target) if callable(target) else target)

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

        def adapter(*arguments: Any) -> Any:
            returned = function(*(load(value) if load else value for load, value in zip(loads, arguments, strict=True)))
            if result.ctype is None:
                return None
            converted = result.convert(returned)
            return pointer_value(converted) if converted and isinstance(result, AddressKind) else converted or 0

        return adapter

    def convert(self, value: Any) -> Any:
        if value is None or isinstance(value, self.prototype):
            return value
        if isinstance(value, int):
            return self.ctype(checked_address(value))
        if not callable(value) or isinstance(value, FunctionPointer):
            raise self.refuse(value, f"a callable or a function pointer of type {self.signature.name}")
        return self.ctype(value)


class Unavailable(_Routine):
    """Stands in for a function or variable that cannot be had. Each use looks again, and says why not."""

    def __init__(self, name: str, find: Callable[[], Any], signature: SignatureKind | None = None) -> None:
        self.__name__, self._find, self._signature = name, find, signature
        if signature:
            self.argtypes, self.restype = signature.argtypes, signature.result.restype

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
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
