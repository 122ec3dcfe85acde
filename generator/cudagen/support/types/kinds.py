"""A kind is one C type's rules for turning Python values into C values and back. These are the numbers."""

from __future__ import annotations

import ctypes
import sys
from ctypes import sizeof

from ..memory.readers import as_integer
from .ownership import detached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Simple: Any = ctypes._SimpleCData
_REFUSALS = (OverflowError, TypeError, ValueError)


def renamed(error: BaseException, where: str) -> BaseException:
    """The same refusal, naming the field or parameter."""
    for kind in _REFUSALS:
        if isinstance(error, kind):
            return kind(f"{where}: {error}")
    return error


def loaded(module: str) -> Any:
    """For an attribute that only this module asks for. Importing it would cost more than all of this package."""
    if sys.modules.get(module) is None:
        raise AttributeError(f"this attribute is for {module}, which is not imported")
    return sys.modules[module]


def signature_of(parameters: list[tuple[Any, ...]]) -> Any:
    """From each parameter's name, the name of its kind in `inspect`, and its default if it has one."""
    inspect = loaded("inspect")
    return inspect.Signature(
        inspect.Parameter(name, getattr(inspect.Parameter, sort), default=(*default, inspect.Parameter.empty)[0])
        for name, sort, *default in parameters
    )


class Kind:
    ctype: Any = None
    align = 1
    has_pointers = False
    is_record = False
    # Plain ints in this range, and instances of exactly this class, may be stored without `convert`.
    low, high = 1, 0
    cls: Any = None
    code = ""  # for `struct`, if that checks numbers as `convert` does
    # Turns what ctypes reads from a field or an array into what users get, if that differs.
    load: Callable[[Any], Any] | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    def complete(self) -> None:
        """Called before the type is used by value."""

    @property
    def public(self) -> Any:
        """The module's attribute."""
        return self.ctype

    @property
    def restype(self) -> Any:
        return self.ctype

    @property
    def read(self) -> Callable[[Any], Any] | None:
        """Like `load`, for a value that lies in a record or an array."""
        return self.load or (detached if issubclass(self.ctype, (ctypes._Pointer, ctypes._CFuncPtr)) else None)  # type: ignore[attr-defined]

    def convert(self, value: Any) -> Any:
        """A checked value that ctypes takes for this type."""
        raise TypeError(f"{self.name} has no values")

    def store(self, view: Any, address: int, value: Any) -> None:
        """Writes to an address inside the ctypes object `view`."""
        self.ctype.from_address(address).value = self.convert(value)

    def snapshot(self, address: int) -> Any:
        """The value there, in a form that hashes and compares."""
        return self.ctype.from_address(address).value

    def show(self, address: int) -> str:
        return repr(self.snapshot(address))

    def followed_pointers(self) -> list[int]:
        """The offsets of the pointers that Python can read through or call."""
        return [0] if self.has_pointers and not issubclass(self.ctype, ctypes.c_void_p) else []

    def for_subclass(self, ctype: Any) -> Kind:
        kind = object.__new__(type(self))
        kind.__dict__ = {**self.__dict__, "ctype": ctype}
        return kind

    def refuse(self, value: object, expected: str = "") -> TypeError:
        return TypeError(f"expected {expected or self.name}, not {type(value).__name__}")


class Number(Kind):
    def __init__(self, name: str, ctype: Any) -> None:
        super().__init__(name)
        self.ctype, self.align = ctype, ctypes.alignment(ctype)

    def __reduce__(self) -> tuple[Any, ...]:
        return number_kind, (type(self), self.name, self.ctype)


_numbers: dict[tuple[Any, ...], Kind] = {}


def number_kind(cls: type[Number], name: str, ctype: Any) -> Kind:
    key = cls, name, ctype
    return _numbers.get(key) or _numbers.setdefault(key, cls(name, ctype))


class Integer(Number):
    def __init__(self, name: str, ctype: Any) -> None:
        super().__init__(name, ctype)
        bits = 1 if ctype is ctypes.c_bool else 8 * sizeof(ctype)
        self.low = -(1 << bits - 1) if ctype(-1).value < 0 else 0
        self.high = self.low + (1 << bits) - 1
        code = {8: "b", 16: "h", 32: "i", 64: "q"}.get(bits, "")
        self.code = code if self.low else code.upper()

    def convert(self, value: Any) -> int:
        given = value
        if isinstance(value, Simple) and value._type_ in "bBhHiIlLqQ?":
            given = value.value
        elif self.name == "char" and isinstance(value, bytes) and len(value) == 1:
            given = self.ctype(value[0]).value
        number = as_integer(given)
        if not self.low <= number <= self.high:
            raise OverflowError(f"{number} does not fit in {self.name} ({self.low} to {self.high})")
        return number


class _IntegerType(type(Simple)):  # type: ignore[misc]
    """ctypes reads items and fields as plain ints only for a class whose base is `_SimpleCData` itself.

    So that is the base, and only the MRO makes the class a `c_int` too, which parameters ask for.
    """

    def mro(cls) -> list[type]:
        plain = vars(cls).get("_plain_")
        return [cls, _AsNumber, *plain.__mro__] if plain else super().mro()


class _AsNumber:
    __slots__ = ()

    def __index__(self: Any) -> int:
        return self.value  # type: ignore[no-any-return]

    __int__ = __index__


def integer_class(name: str, module: str, plain: Any, is_address: bool) -> Any:
    """The class for a typedef of an integer. Its instances work as numbers."""
    namespace = {"__module__": module, "_is_address_": is_address, "_type_": plain._type_, "_plain_": plain}
    return _IntegerType(name, (Simple,), namespace)


class Float(Number):
    def __init__(self, name: str, ctype: Any) -> None:
        super().__init__(name, ctype)
        self.cls = None if ctype is ctypes.c_float else float
        self.code = ctype._type_.replace("g", "")

    def convert(self, value: Any) -> float:
        number = ctypes.c_double(value.value if isinstance(value, Simple) else value).value
        if abs(self.ctype(number).value) == float("inf") != abs(number):
            raise OverflowError(f"{number} does not fit in {self.name}")
        return number
