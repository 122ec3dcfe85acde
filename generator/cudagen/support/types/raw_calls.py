"""A library's functions as ctypes function pointers that keep C's rules, but not ctypes' accidents."""

from __future__ import annotations

import ctypes
from ctypes import addressof, c_void_p, sizeof
from operator import index
from types import SimpleNamespace

from .. import TRACING
from ..memory.buffers import POINTER_LIKE, ByRef, FunctionPointer, as_word, pointer_value
from .kinds import Simple, signature_of
from .ownership import CONSTANTS, CData

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .functions import SignatureKind
    from .kinds import Kind

    _Converter = Callable[[Any], Any]

_INPUT = 1  # in ctypes' paramflags
_PlainArrayType = type(ctypes.Array)
_set_converters = FunctionPointer.argtypes.__set__

# Each converter lets its common cases through first. That spares them ctypes' own `from_param`, which starts
# with a slow `isinstance`, and so pays for most of the checks.


def _in_range(value: Any, bits: int) -> int:
    number = index(value)
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise OverflowError(f"{number} does not fit in {bits} bits")
    return number


def _integer(ctype: Any) -> _Converter:
    bits = 8 * sizeof(ctype)

    def convert(value: Any) -> Any:
        if hasattr(value, "__index__"):
            return ctype.from_param(_in_range(value, bits))
        return convert(value._as_parameter_) if hasattr(value, "_as_parameter_") else ctype.from_param(value)

    def convert_32(value: Any) -> Any:
        if isinstance(value, int) and not value >> 32:
            return value  # ctypes passes it as an `int`
        return convert(value)

    def convert_64(value: Any) -> Any:
        if isinstance(value, int) and not value >> 64:
            return as_word(value)
        return convert(value)

    return {32: convert_32, 64: convert_64}.get(bits, convert)


def _pointer(ctype: Any, const: bool, written: bool) -> _Converter:
    target = None if ctype is c_void_p else ctype._type_
    fitting = {target}

    def convert(value: Any) -> Any:
        if target is None and (isinstance(value, int) or getattr(value, "_is_address_", False)):
            return as_word(_in_range(value, 64))
        if target is None and isinstance(value, str):
            raise TypeError("expected bytes or an address, not str: encode it")
        if written and _is_immutable(value):
            raise TypeError("the function writes here, but the object is immutable: use create_string_buffer")
        if hasattr(value, "_as_parameter_"):
            return convert(value._as_parameter_)
        if not const and _address_passed(value, target) in CONSTANTS:
            raise TypeError("the function may write here, but this is a module's constant: pass a copy")
        return ctype.from_param(value)

    def convert_void(value: Any) -> Any:
        sort: Any = type(value)
        if sort is int and not value >> 64:
            return as_word(value)
        if value is None or type(sort) is _PlainArrayType or sort is ByRef and addressof(value._obj) not in CONSTANTS:
            return value
        if sort is bytes and not written or sort is c_void_p and value.value not in CONSTANTS:
            return value
        return convert(value)

    def convert_to_address(value: Any) -> Any:
        if type(value) is ByRef and type(value._obj) is target and addressof(value._obj) not in CONSTANTS:
            return value
        if value is None or type(type(value)) is _PlainArrayType and value._type_ is target:
            return value
        return convert(value)

    def convert_to_data(value: Any) -> Any:
        if type(value) is ByRef and type(value._obj) in fitting or value is None:
            return value
        converted = convert(value) if written else ctype.from_param(value)
        if type(value) is ByRef and getattr(value._obj, "_plain_", None) is target:  # a typedef of it
            fitting.add(type(value._obj))
        return converted

    if target is None:
        return convert_void
    return convert_to_address if issubclass(target, POINTER_LIKE) else convert_to_data


def _handle(ctype: Any) -> _Converter:
    def convert(value: Any) -> Any:
        if type(value) is ctype or value is None:
            return value
        if type(value) is int and not value >> 64:
            return as_word(value)
        return ctype.from_param(value)

    return convert


def _is_immutable(value: Any) -> bool:
    return isinstance(value._objects if isinstance(value, ctypes.c_char_p) else value, (bytes, str))


def _address_passed(value: Any, target: Any) -> int:
    if target and isinstance(value, target):  # ctypes passes it by reference
        return addressof(value)
    return pointer_value(value) if isinstance(value, (ByRef, *POINTER_LIKE)) else 0


_converters: dict[tuple[Kind, bool], Any] = {}


def _converter(kind: Kind, written: bool) -> Any:
    """Something with a `from_param`."""
    ctype = kind.ctype
    if (kind, written) not in _converters:
        if ctype is c_void_p or issubclass(ctype, ctypes._Pointer):
            converter = _pointer(ctype, getattr(kind, "const", False), written)
        elif issubclass(ctype, c_void_p):
            converter = _handle(ctype)
        elif issubclass(ctype, Simple) and ctype._type_ in "bBhHiIlLqQ":
            converter = _integer(ctype)
        else:
            converter = ctype.from_param
        _converters[kind, written] = SimpleNamespace(from_param=converter)
    return _converters[kind, written]


def promoted(value: Any) -> Any:
    """An argument for `...`. On every platform here it has a slot of 64 bits, whatever C reads from it."""
    if hasattr(value, "_as_parameter_"):
        return promoted(value._as_parameter_)
    if isinstance(value, str):
        raise TypeError("expected bytes, not str: encode it")
    if isinstance(value, (float, ctypes.c_float)):
        return ctypes.c_double(value if isinstance(value, float) else value.value)
    if isinstance(value, Simple) and value._type_ in "bBhH?":
        return ctypes.c_int(value.value)
    if hasattr(value, "__index__") and not isinstance(value, CData):
        return as_word(_in_range(value, 64))
    return value


class Routine:
    """Lets `help`, `inspect` and editors see a function with named parameters."""

    _signature: SignatureKind | None = None

    def __get__(self, instance: object, owner: object = None) -> Routine:
        return self

    @property
    def __signature__(self) -> Any:
        names, variadic = (self._signature.names, self._signature.variadic) if self._signature else ([], True)
        parameters: list[Any] = [(name, "POSITIONAL_OR_KEYWORD") for name in names]
        return signature_of([*parameters, ("arguments", "VAR_POSITIONAL")] if variadic else parameters)


class _Declared(Routine):
    _declared: Any = None

    @property
    def argtypes(self) -> Any:
        """The C types. ctypes itself is given their converters."""
        return self._declared

    @argtypes.setter
    def argtypes(self, declared: Any) -> None:
        _set_converters(self, declared)
        self._declared = declared

    def __repr__(self) -> str:
        return f"<C function {getattr(self, '__name__', '')}>"


def _call_variadic(self: Any, /, *arguments: Any) -> Any:
    converted = list(arguments)
    for at in range(len(self.argtypes or ()), len(arguments)):
        try:
            converted[at] = promoted(arguments[at])
        except (OverflowError, TypeError) as error:
            raise ctypes.ArgumentError(f"argument {at + 1}: {type(error).__name__}: {error}") from None
    return FunctionPointer.__call__(self, *converted)


_classes: dict[tuple[int, bool], Any] = {}


def _class_for(flags: int, variadic: bool) -> Any:
    """`flags` are the library's, which say whether ctypes saves errno."""
    if (flags, variadic) not in _classes:
        namespace = {"_flags_": flags, "__call__": _call_variadic} if variadic else {"_flags_": flags}
        _classes[flags, variadic] = type(FunctionPointer)("Function", (_Declared, FunctionPointer), namespace)
    return _classes[flags, variadic]


def bind(signature: SignatureKind, name: str, symbol: str, library: Any) -> Any:
    cls = _class_for(library._FuncPtr._flags_, signature.variadic)
    if TRACING:
        from ..tracing import traced_class

        cls = traced_class(cls)
    if signature.variadic:
        function: Any = cls((symbol, library))
    else:  # with parameter flags, ctypes takes keywords and counts the arguments
        function = cls((symbol, library), tuple((_INPUT, name) for name in signature.names))
    pairs = zip(signature.names, signature.parameters, strict=True)
    _set_converters(function, tuple(_converter(kind, label in signature.written) for label, kind in pairs))
    function.__name__, function._signature, function._declared = name, signature, signature.argtypes
    function.restype = signature.result.restype
    return function
