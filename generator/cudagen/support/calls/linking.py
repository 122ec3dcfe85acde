"""What joins a checked module to its raw one: C functions, classes and constants, each found when first needed."""

from __future__ import annotations

from types import MethodType

from .. import TRACING
from ..memory.foreign_handles import torch_stream
from ..types.kinds import Integer
from .arguments import convert
from .driver_calls import plain_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ..types.table import Table

_MOST_KNOWN_HANDLES = 256


def _for_enum(kind: Any) -> Any:
    low, high = kind.low, kind.high
    return lambda given, name: given if type(given) is int and low <= given <= high else convert(kind, given, name)


def _for_handle(kind: Any) -> Any:
    """An int and a PyTorch stream own nothing, so the handles for them can be used again. A kernel's remembers."""
    known: dict[int, Any] = {}
    readers, is_plain = kind.ctype._readers_, kind.ctype._sort_ not in ("function", "kernel")

    def convert_handle(given: Any, name: str) -> Any:
        if type(given) is int:
            number = given
        elif readers.get(type(given)) is torch_stream:
            number = given.cuda_stream
        else:
            return convert(kind, given, name)
        if (handle := known.get(number)) is None:
            handle = convert(kind, number, name)
            if len(known) >= _MOST_KNOWN_HANDLES:
                known.clear()
            if is_plain:
                known[number] = handle
        return handle

    return convert_handle


class LazyClass:
    """A handle's, an enum's or a record's class. Until it is built, no value has the class `usual`."""

    def __init__(self, table: Table, spec: str) -> None:
        self._kinds, self._spec = table.kinds, spec
        self.usual: Any = None

    def convert(self, given: Any, name: str) -> Any:
        """Later calls go through a quicker function, if there is one for this sort of class."""
        kind = self._kinds[self._spec]
        self.usual = kind.cls if isinstance(kind, Integer) else kind.ctype
        if quicker := _for_enum if isinstance(kind, Integer) else hasattr(kind.ctype, "_readers_") and _for_handle:
            self.convert = quicker(kind)  # type: ignore[method-assign]
        return convert(kind, given, name)

    def load(self) -> Any:
        """A handle's or a record's class itself."""
        self.usual = self._kinds[self._spec].ctype
        return self.usual


class Linker:
    """`namespace` is the checked module's. `results` has the result type of each function that returns no C int.

    The module's global for a C function is its name behind `prefix`.
    """

    def __init__(self, namespace: dict[str, Any], table: Table, results: Mapping[str, str], prefix: str) -> None:
        self.namespace, self.table, self._results, self._prefix = namespace, table, results, prefix
        self._linked: dict[str, Any] = {}
        # Makes a stand-in for a C function, which puts that in its place when it is called. A module has hundreds, so
        # making one takes no Python frame.
        self.stand_in = MethodType(MethodType, self._first_call)

    def finish(self) -> None:
        """Once the module has all its functions."""
        if TRACING:
            from ..tracing import trace_module

            trace_module(self.namespace)

    def _first_call(self, name: str, *arguments: Any) -> Any:
        return self.link(name)(*arguments)

    def link(self, name: str) -> Any:
        """It has no `argtypes`, because ctypes converts more slowly than the checked functions do."""
        if name not in self._linked:
            symbol, library = self.table.locate(name)
            function = plain_function(library, symbol)
            if name in self._results:
                kind = self.table.kinds[self._results[name]]
                function.restype = kind.ctype if isinstance(kind, Integer) else kind.restype
            self.namespace[self._prefix + name] = self._linked.setdefault(name, function)
        return self._linked[name]

    def lazy_class(self, spec: str) -> LazyClass:
        return LazyClass(self.table, spec)

    def attribute(self, name: str) -> Any:
        """The types and constants are the raw module's."""
        if name == "__all__":
            return self.names()
        try:
            value = self.table.attribute(name)
        except AttributeError:
            raise self.table.missing(self.namespace["__name__"], name) from None
        return value if self.table.is_made_anew(name) else self.namespace.setdefault(name, value)

    def names(self) -> list[str]:
        return sorted({*self.table.names(), *(name for name in self.namespace if not name.startswith("_"))})
